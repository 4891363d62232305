"""How far a framework's average or Lp norm may lie from ours through rounding alone."""

import functools
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conformance.casefile.case import Tolerance
from conformance.core.dtypes import FLOATS, Array, smallest_subnormal, unit_roundoff
from conformance.core.geometry import NONE, Adaptive, Sliding, pooled_axes, windows
from conformance.core.operation import AVERAGES, Operation

Block = tuple[slice, ...]


@dataclass(frozen=True)
class Rule:
    """The agreement rule, and what may vary it."""

    tolerance: Tolerance | None = None
    exact_sums: bool = False
    """The input is small whole numbers, so that summing adds no error."""
    narrow_sums: bool = False
    """Allow for sums kept in 16 bits where the output has 16, and for float64 computed in float32."""


def is_exact(operation: Operation, dtype: str, rule: Rule) -> bool:
    return rule.tolerance is None and (dtype not in FLOATS or operation.op not in (*AVERAGES, "lp_pool"))


def bounds(
    operation: Operation, x: Array, block: Block, expected: Array, dtype: str, rule: Rule, conventions: Set[str] = NONE
) -> Array:
    """The bound for each cell of a block of the output. `x` and the output have all their axes."""
    size = np.abs(expected.astype("float64"))
    if rule.tolerance:
        return np.asarray(rule.tolerance.atol + rule.tolerance.rtol * size)
    dtype = "float32" if dtype == "float64" and rule.narrow_sums else dtype
    u_out = unit_roundoff(dtype)
    u_sum = u_out if dtype == "float64" or rule.narrow_sums else unit_roundoff("float32")
    rounding = 2 * u_out * size + smallest_subnormal(dtype)
    if rule.exact_sums:
        return np.asarray(rounding)
    axes = pooled_axes(operation.plain(), x.shape, conventions)
    cells = _per_window("count", axes, block)
    if operation.op == "lp_pool":
        # The root divides the sum's relative error by p. Each power costs a few roundings, and as exp(p * log x) or
        # with a rounded 1/p, a relative error that grows with the logarithm.
        logarithm = np.abs(np.log(np.where(size > 0, size, 1)))
        if "lp_without_abs" in conventions:
            # A signed sum can cancel, so its error follows the magnitudes that went in, not what is left.
            p, powers = operation.p, np.abs(x.astype("float64")) ** operation.p
            error = (cells + 8) * _magnitudes(axes, powers, block, u_sum)
            above, below = (size**p + error) ** (1 / p), np.maximum(size**p - error, 0) ** (1 / p)
            rounding = rounding + np.maximum(above - size, size - below)
        return np.asarray(rounding + size * u_sum * ((cells + 8) / operation.p + 4 + 2 * logarithm))
    counted = _per_window("padded", axes, block) if operation.count_include_pad else cells
    divisor = abs(operation.divisor or 0) or np.maximum(counted, 1)
    return np.asarray(rounding + (cells + 2) * _magnitudes(axes, x, block, u_sum) / divisor)


def _per_window(column: str, axes: Sequence[Sliding | Adaptive], block: Block) -> Array:
    """The product of the axes' window tables, in a shape that broadcasts to the block's."""
    product = np.ones((1,) * len(axes), np.int64)
    for number, (axis, part) in enumerate(zip(axes, block, strict=True)):
        if _is_pooled(axis):
            product = product * getattr(windows(axis), column)[part].reshape(-1, *[1] * (len(axes) - 1 - number))
    return product


def _is_pooled(axis: Sliding | Adaptive) -> bool:
    return isinstance(axis, Adaptive) or (axis.length, axis.kernel, axis.stride, axis.begin) != (axis.size, 1, 1, 0)


class _Runs(NamedTuple):
    """Some windows of one axis, each as a run of neighbours once the cells that they cover are put in `order`."""

    covered: slice
    order: Array
    edges: Array
    """Each run's start, then its stop."""
    empty: Array


@functools.lru_cache(maxsize=256)
def _runs(axis: Sliding | Adaptive, first: int, last: int) -> _Runs:
    table = windows(axis)
    start, count = table.start[first:last], table.count[first:last]
    low = int(start.min(where=count > 0, initial=axis.size - 1))
    high = min(max(int((start + count * table.step).max()), low + 1), axis.size)
    order = np.argsort(np.arange(high - low) % table.step, kind="stable")
    begins = np.argsort(order)[np.maximum(start - low, 0)]
    # The cell after the last only lets a run stop there.
    return _Runs(
        slice(low, high), np.append(order, 0), np.c_[begins, begins + count].ravel(), np.flatnonzero(count == 0)
    )


def _magnitudes(axes: Sequence[Sliding | Adaptive], x: Array, block: Block, scale: float) -> Array:
    """`scale * sum|x|` for each window of the block, from just the input that the block covers."""
    if not x.size:
        return np.zeros([part.stop - part.start for part in block])
    pooled = {
        number: _runs(axis, part.start, part.stop)
        for number, (axis, part) in enumerate(zip(axes, block, strict=True))
        if _is_pooled(axis)
    }
    covered = tuple(pooled[number].covered if number in pooled else part for number, part in enumerate(block))
    total: Array = np.abs(x[covered], dtype="float64") * scale
    total[~np.isfinite(total)] = 0
    for number, runs in pooled.items():
        before = (slice(None),) * number
        total = np.add.reduceat(total.take(runs.order, number), runs.edges, number)[*before, ::2]
        total.swapaxes(0, number)[runs.empty] = 0
    return total
