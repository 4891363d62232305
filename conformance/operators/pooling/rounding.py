"""What the error bounds of sums need to know of a block of windows."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.operator import Gradient
from conformance.core.problem import Problem
from conformance.core.windows import Adaptive, Block, Sliding, windows
from conformance.kernels.task import Axis
from conformance.operators.pooling import Pooling


def per_window(column: str, axes: Sequence[Sliding | Adaptive], block: Block) -> Array:
    """The product of one column of the axes' window tables, in a shape that broadcasts to the block's."""
    product = np.ones((1,) * len(axes), np.int64)
    for number, (axis, part) in enumerate(zip(axes, block, strict=True)):
        if _is_pooled(axis):
            product = product * getattr(windows(axis), column)[part].reshape(-1, *[1] * (len(axes) - 1 - number))
    return product


def _is_pooled(axis: Sliding | Adaptive) -> bool:
    return isinstance(axis, Adaptive) or (axis.length, axis.kernel, axis.stride, axis.begin) != (axis.size, 1, 1, 0)


class _Stretches(NamedTuple):
    """Some windows of one axis, each as a stretch of neighbours once the cells that they cover are put in `order`."""

    covered: slice
    order: Array
    edges: Array
    """Each stretch's start, then its stop."""
    empty: Array


@lru_cache(maxsize=256)
def _stretches(axis: Sliding | Adaptive, first: int, last: int) -> _Stretches:
    table = windows(axis)
    start, count = table.start[first:last], table.count[first:last]
    low = int(start.min(where=count > 0, initial=axis.size - 1))
    high = min(max(int((start + count * table.step).max()), low + 1), axis.size)
    order = np.argsort(np.arange(high - low) % table.step, kind="stable")
    begins = np.argsort(order)[np.maximum(start - low, 0)]
    # The cell after the last only lets a stretch stop there.
    return _Stretches(
        slice(low, high), np.append(order, 0), np.c_[begins, begins + count].ravel(), np.flatnonzero(count == 0)
    )


def magnitudes(axes: Sequence[Sliding | Adaptive], x: Array, block: Block, scale: float) -> Array:
    """`scale * sum|x|` for each window of the block, from just the input that the block covers."""
    if not x.size:
        return np.zeros([part.stop - part.start for part in block])
    pooled = {
        number: _stretches(axis, part.start, part.stop)
        for number, (axis, part) in enumerate(zip(axes, block, strict=True))
        if _is_pooled(axis)
    }
    covered = tuple(pooled[number].covered if number in pooled else part for number, part in enumerate(block))
    total: Array = np.abs(x[covered], dtype="float64") * scale
    total[~np.isfinite(total)] = 0
    for number, stretches in pooled.items():
        before = (slice(None),) * number
        total = np.add.reduceat(total.take(stretches.order, number), stretches.edges, number)[*before, ::2]
        total.swapaxes(0, number)[stretches.empty] = 0
    return total


def most_contributions(pool: Pooling, shape: Shape) -> int:
    """No input cell lies in more windows than this."""
    each = (Axis.of(axis) for axis in pool.geometry(shape))
    return math.prod(min(axis.kernel or axis.length // max(axis.size, 1) + 2, axis.length) for axis in each)


def summing_gradient(compute: Callable[[Any, Problem, Array], Array], further_roundings: int = 0) -> Gradient:
    """One in which each cell sums a term from every window that it lies in."""
    return Gradient(
        compute, lambda pool, shape, rounding: rounding.count(most_contributions(pool, shape)) + further_roundings
    )
