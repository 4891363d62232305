"""The operators in plain loops over Python numbers: slow, and easy to hold against the manual.

It shares no code with the window tables or the kernels, so that it can check them.
"""

import itertools
import math
from collections.abc import Set
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import ml_dtypes
import numpy as np

from conformance.core.dtypes import Array, Shape, finite_range
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation, Output


@dataclass(frozen=True)
class _Window:
    cells: list[int]
    """The input cells along one axis."""
    padding: int = 0
    overhang: int = 0
    ends_outside: bool = False
    adjoins: bool = False
    """Whether it ends just before the input, or starts just after it."""


def define(operation: Operation, x: Array, conventions: Set[str] = frozenset()) -> Output:
    """What `compute` must return or raise."""
    x = x.reshape((1,) * operation.missing_axes + x.shape)
    if operation.op == "pad":
        return Output(_pad(operation, x, conventions))
    if operation.divisor == 0:
        raise InvalidCase("the divisor is 0")
    if operation.op == "lp_pool" and (_is_integer(x.dtype) or not 0 < operation.p < math.inf):
        raise InvalidCase("Lp needs floats and a finite p above 0")
    per_axis = [[_Window([cell]) for cell in range(size)] for size in x.shape]
    for entry, axis in enumerate(operation.axes):
        if operation.op.startswith("adaptive"):
            per_axis[axis] = _adaptive_windows(x.shape[axis], operation.output_size[entry])
        else:
            per_axis[axis] = _sliding_windows(operation, entry, x.shape[axis], conventions)
    numbers = x.astype(np.int64 if _is_integer(x.dtype) else np.float64)
    values, indices = [], []
    for window in itertools.product(*per_axis):
        places = list(itertools.product(*(side.cells for side in window)))
        cells = [numbers.item(place) for place in places]
        padded = math.prod(len(side.cells) + side.padding for side in window)
        full = math.prod(len(side.cells) + side.padding + side.overhang for side in window)
        if "max" in operation.op:
            value, winner = _maximum(cells, padded, x.dtype, conventions)
            if "padding_clears_nan" in conventions and value != value and any(side.ends_outside for side in window):
                value, winner = _maximum([], 0, x.dtype, conventions)
            floor = -math.inf
            if "max_starts_at_float32_lowest" in conventions and x.dtype == np.float64:
                floor = float(np.finfo(np.float32).min)
            if "integer_max_starts_at_zero" in conventions and _is_integer(x.dtype):
                floor = 0
            value, winner = (floor, None) if value < floor else (value, winner)
            indices.append(-1 if winner is None else _index(operation, x.shape, places[winner]))
        elif operation.op == "lp_pool":
            value = _norm(operation.p, cells, padded, full, x.dtype, conventions)
            value = 0 if "lp_nan_is_zero" in conventions and value != value else value
        elif "divisor_rescales_average" in conventions and operation.divisor and not _is_integer(x.dtype):
            plain = _average(replace(operation, divisor=None), cells, padded, full, x.dtype, conventions)
            value = _stored(plain, x.dtype) * (full / operation.divisor)
        else:
            value = _average(operation, cells, padded, full, x.dtype, conventions)
        if "adjacent_empty_average_is_nan" in conventions and operation.op == "avg_pool" and not _is_integer(x.dtype):
            value = math.nan if any(side.adjoins for side in window) else value
        values.append(_stored(value, x.dtype))
    kept = [axis for axis in range(x.ndim) if operation.keepdims or axis not in operation.spatial_axes]
    shape = [len(per_axis[axis]) for axis in kept if axis >= operation.missing_axes]
    numbered = np.array(indices, np.int64).reshape(shape) if operation.indices else None
    return Output(np.array(values, numbers.dtype).astype(x.dtype).reshape(shape), numbered)


def _adaptive_windows(size: int, length: int | None) -> list[_Window]:
    length = size if length is None else length
    if length < 0:
        raise InvalidCase("the output size is negative")
    bounds = [(Fraction(i * size, length), Fraction((i + 1) * size, length)) for i in range(length)]
    return [_Window(list(range(math.floor(low), math.ceil(high)))) for low, high in bounds]


def _sliding_windows(operation: Operation, entry: int, size: int, conventions: Set[str]) -> list[_Window]:
    kernel, stride, dilation = operation.kernel[entry], operation.stride[entry], operation.dilation[entry]
    if kernel < 1 or stride < 1 or dilation < 1:
        raise InvalidCase("a kernel, stride or dilation is below 1")
    extent = (kernel - 1) * dilation + 1
    same = operation.padding in ("same", "same_lower")
    covered = kernel if "same_ignores_dilation" in conventions else extent
    length = math.ceil(Fraction(size, stride))
    if same:
        needed = max(0, (length - 1) * stride + covered - size)
        odd_first = needed % 2 if operation.padding == "same_lower" else 0
        begin = needed // 2 + odd_first
        end = needed - begin
    else:
        begin, end = (0, 0) if isinstance(operation.padding, str) else operation.padding[entry]
    if begin < 0 or end < 0:
        raise InvalidCase("the padding is negative")
    if same and "same_pads_negatively" in conventions and (spare := size - (length - 1) * stride - covered) > 0:
        begin = -((spare - (operation.padding == "same_lower")) // 2)
    if same and covered == extent and size and operation.ceil_mode and "same_rounds_up" in conventions:
        length = math.ceil(Fraction(size + begin + end - extent, stride)) + 1
    if not same or covered != extent:
        ceil_mode = operation.ceil_mode and (not same or "same_rounds_up" in conventions)
        steps = Fraction(size + begin + end - extent + (stride - 1 if ceil_mode else 0), stride)
        length = (math.trunc(steps) if "oversized_kernel_pools" in conventions else math.floor(steps)) + 1
        if length < 0:
            raise InvalidCase("the output length is negative")
        if ceil_mode and length and (length - 1) * stride - begin >= size:
            length -= "ceil_keeps_empty_window" not in conventions
    if "divisor_mirrors_begin_padding" in conventions and operation.op == "avg_pool":
        end = max(begin, 0)
    found = []
    for i in range(length):
        taps = [i * stride - begin + j * dilation for j in range(kernel)]
        cells = [tap for tap in taps if 0 <= tap < size]
        overhang = sum(tap >= size + end for tap in taps)
        adjoins = taps[-1] == -1 or taps[0] == size
        found.append(_Window(cells, kernel - len(cells) - overhang, overhang, taps[-1] >= size, adjoins))
    return found


def _maximum(cells: list[Any], padded: int, dtype: Any, conventions: Set[str]) -> tuple[Any, int | None]:
    """The value, and which of the cells holds it."""
    floor: Any = np.iinfo(dtype).min if _is_integer(dtype) else -math.inf
    if "max_starts_finite" in conventions and not _is_integer(dtype):
        floor = finite_range(dtype.name)[0]
    nans = [i for i, cell in enumerate(cells) if math.isnan(cell)]
    rivals = [i for i, cell in enumerate(cells) if cell >= floor]
    if nans and "nan_ignored" not in conventions:
        if "nan_first_only" in conventions:
            if nans[0] == 0:
                return math.nan, 0
        elif "nan_restarts_max" in conventions:
            rivals = list(range(nans[-1] + 1, len(cells)))
            if not rivals:
                return math.nan, nans[-1]
        else:
            return math.nan, nans[-1 if "last_nan_index" in conventions else 0]
    winner = max(rivals, key=cells.__getitem__, default=None)
    value = floor if winner is None else cells[winner]
    if "max_pads_with_zero" in conventions and padded > len(cells) and value < 0:
        return 0, None
    return value, winner


def _index(operation: Operation, shape: Shape, place: tuple[int, ...]) -> int:
    spatial = list(operation.spatial_axes)
    if operation.indices == "tensor_transposed":
        order = [0, operation.channel_axis, *spatial[::-1]]
    else:
        order = spatial if operation.indices == "plane" else list(range(operation.indices == "image", len(shape)))
    index = 0
    for axis in order:
        index = index * shape[axis] + place[axis]
    return index


def _sum(terms: list[Any], dtype: Any, conventions: Set[str]) -> Any:
    total = 0
    for term in terms:
        total = _stored(total + _stored(term, dtype), dtype) if "narrow_accumulator" in conventions else total + term
    return total


def _average(operation: Operation, cells: list[Any], padded: int, full: int, dtype: Any, conventions: Set[str]) -> Any:
    if not cells:
        return math.nan if "empty_average_is_nan" in conventions and not _is_integer(dtype) else 0
    inclusive = full if "ceil_divides_by_kernel" in conventions else padded
    divisor = operation.divisor or (inclusive if operation.count_include_pad else len(cells))
    total = _sum(cells, dtype, conventions)
    return math.trunc(Fraction(total, divisor)) if _is_integer(dtype) else total / divisor


def _norm(p: float, cells: list[float], padded: int, full: int, dtype: Any, conventions: Set[str]) -> float:
    if not cells:
        return 0.0
    with np.errstate(all="ignore"):
        terms = [float(np.float64(cell if "lp_without_abs" in conventions else abs(cell)) ** p) for cell in cells]
        total = _sum(terms, dtype, conventions) * (full / padded if "lp_scales_to_kernel" in conventions else 1)
        return float(np.float64(total) ** (1 / p))


def _pad(operation: Operation, x: Array, conventions: Set[str]) -> Array:
    value: Any = operation.value
    if _is_integer(x.dtype):
        if not np.iinfo(x.dtype).min <= value <= np.iinfo(x.dtype).max or value % 1:
            raise InvalidCase("the value does not fit the dtype")
        value = int(float(value) if "fill_through_double" in conventions else value)
    shape = [size + begin + end for size, (begin, end) in zip(x.shape, operation.pads, strict=True)]
    if any(length < 0 for length in shape):
        raise InvalidCase("the output length is negative")
    out = np.full(shape, _stored(value, x.dtype), x.dtype)
    for place in itertools.product(*map(range, shape)):
        source: Any = tuple(
            _source(cell - begin, size, begin, end, operation.mode, conventions)
            for cell, size, (begin, end) in zip(place, x.shape, operation.pads, strict=True)
        )
        if None not in source:
            out[place] = x[source]
    return out.reshape(shape[operation.missing_axes :])


def _source(cell: int, size: int, begin: int, end: int, mode: str, conventions: Set[str]) -> int | None:
    """Walk a position outside the input back into it. None stands for the fill."""
    first, last = 0, size - 1
    if "crop_last" not in conventions:
        first, last = first + max(0, -begin), last - max(0, -end)
    if mode == "constant":
        return cell if first <= cell <= last else None
    if first > last:
        raise InvalidCase("no cell is left to repeat")
    while not first <= cell <= last:
        edge, outward = (first, -1) if cell < first else (last, 1)
        if mode == "edge" or first == last:
            cell = edge
        elif mode == "wrap":
            cell -= outward * (last - first + 1)
        else:
            cell = 2 * edge - cell + (outward if mode == "symmetric" else 0)
    return cell


def _is_integer(dtype: Any) -> bool:
    return dtype.kind in "iu"


def _stored(value: Any, dtype: Any) -> Any:
    """The number as the dtype holds it: integers wrap, and floats round once, ties to even."""
    if _is_integer(dtype):
        low = int(np.iinfo(dtype).min)
        return (value - low) % 256**dtype.itemsize + low
    if not math.isfinite(value) or dtype == np.float64:
        return float(value)
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    last_place = 2.0 ** (max(math.frexp(value)[1] - 1, info.minexp) - info.nmant)
    rounded = round(value / last_place) * last_place
    return rounded if abs(rounded) <= float(info.max) else math.copysign(math.inf, value)
