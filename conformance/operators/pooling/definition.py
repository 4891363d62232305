"""Pooling in plain loops over Python numbers: slow, and easy to hold against the manual.

It shares no code with the window tables or the kernels, so that it can check them.
"""

import itertools
import math
from collections.abc import Callable, Set
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.numbers import is_integer, stored
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.adaptive import AdaptivePooling
from conformance.operators.pooling.sliding import SlidingPooling


@dataclass(frozen=True)
class _Span:
    """A window along one axis."""

    cells: list[int]
    padding: int = 0
    overhang: int = 0


@dataclass(frozen=True)
class Contents:
    """What one window holds."""

    places: list[Shape]
    cells: list[Any]
    padded: int
    """How many cells it has with its padding."""
    full: int
    """And with its overhang too."""


def each_window(pool: Pooling, problem: Problem, reduce: Callable[[Contents], tuple[Any, int]]) -> Output:
    """`reduce` gives a window's value and its index."""
    x = problem.x.reshape((1,) * pool.missing_axes + problem.x.shape)
    per_axis = [[_Span([cell]) for cell in range(size)] for size in x.shape]
    for entry, axis in enumerate(pool.axes):
        if isinstance(pool, SlidingPooling):
            per_axis[axis] = _sliding_windows(
                pool, entry, x.shape[axis], {known.name for known in pool.followed(problem.conventions)}
            )
        elif isinstance(pool, AdaptivePooling):
            per_axis[axis] = _adaptive_windows(x.shape[axis], pool.output_size[entry])
    numbers, values, indices = x.astype(np.int64 if is_integer(x.dtype) else np.float64), [], []
    for spans in itertools.product(*per_axis):
        places = list(itertools.product(*(span.cells for span in spans)))
        padded = math.prod(len(span.cells) + span.padding for span in spans)
        full = math.prod(len(span.cells) + span.padding + span.overhang for span in spans)
        value, index = reduce(Contents(places, [numbers.item(place) for place in places], padded, full))
        values.append(stored(value, x.dtype))
        indices.append(index)
    shape = [len(spans) for axis, spans in enumerate(per_axis) if axis not in pool.dropped_axes]
    numbered = np.array(indices, np.int64).reshape(shape) if pool.numbering else None
    return Output(np.array(values, numbers.dtype).astype(x.dtype).reshape(shape), numbered)


def _adaptive_windows(size: int, length: int | None) -> list[_Span]:
    length = size if length is None else length
    if length < 0:
        raise InvalidCase("the output size is negative")
    bounds = [(Fraction(i * size, length), Fraction((i + 1) * size, length)) for i in range(length)]
    return [_Span(list(range(math.floor(low), math.ceil(high)))) for low, high in bounds]


def _sliding_windows(pool: SlidingPooling, entry: int, size: int, conventions: Set[str]) -> list[_Span]:
    kernel, stride, dilation = pool.kernel[entry], pool.stride[entry], pool.dilation[entry]
    if kernel < 1 or stride < 1 or dilation < 1:
        raise InvalidCase("a kernel, stride or dilation is below 1")
    extent = (kernel - 1) * dilation + 1
    same = pool.padding in ("same", "same_lower")
    covered = kernel if "same_ignores_dilation" in conventions else extent
    length = math.ceil(Fraction(size, stride))
    if same:
        needed = max(0, (length - 1) * stride + covered - size)
        odd_first = needed % 2 if pool.padding == "same_lower" else 0
        begin = needed // 2 + odd_first
        end = needed - begin
    else:
        begin, end = (0, 0) if isinstance(pool.padding, str) else pool.padding[entry]
    if begin < 0 or end < 0:
        raise InvalidCase("the padding is negative")
    if same and "same_pads_negatively" in conventions and (spare := size - (length - 1) * stride - covered) > 0:
        begin = -((spare - (pool.padding == "same_lower")) // 2)
    if same and covered == extent and size and pool.ceil_mode and "same_rounds_up" in conventions:
        length = math.ceil(Fraction(size + begin + end - extent, stride)) + 1
    if not same or covered != extent:
        ceil_mode = pool.ceil_mode and (not same or "same_rounds_up" in conventions)
        steps = Fraction(size + begin + end - extent + (stride - 1 if ceil_mode else 0), stride)
        length = (math.trunc(steps) if "oversized_kernel_pools" in conventions else math.floor(steps)) + 1
        if length < 0:
            raise InvalidCase("the output length is negative")
        last_starts_beyond = length > 0 and (length - 1) * stride - begin >= size
        if ceil_mode and last_starts_beyond and "ceil_keeps_empty_window" not in conventions:
            length -= 1
    if "divisor_mirrors_begin_padding" in conventions:
        end = max(begin, 0)
    found = []
    for i in range(length):
        taps = [i * stride - begin + j * dilation for j in range(kernel)]
        cells = [tap for tap in taps if 0 <= tap < size]
        overhang = sum(tap >= size + end for tap in taps)
        found.append(_Span(cells, kernel - len(cells) - overhang, overhang))
    return found


def summed(terms: list[Any], dtype: Any, conventions: Set[str]) -> Any:
    total = 0
    for term in terms:
        total = stored(total + stored(term, dtype), dtype) if "narrow_accumulator" in conventions else total + term
    return total
