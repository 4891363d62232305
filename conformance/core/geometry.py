"""Where every output cell comes from: a window table per axis for pooling, an index map per axis for padding."""

import math
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from conformance.core.dtypes import FLOATS, Array, Shape, finite_range
from conformance.core.errors import InvalidCase
from conformance.core.operation import ADAPTIVE, Operation, Pairs

NONE: frozenset[str] = frozenset()
FILL = -1
"""The entry of an index map that stands for the fill value."""


@dataclass(frozen=True, slots=True)
class Sliding:
    """Evenly spaced windows on one axis. The defaults leave the axis alone."""

    size: int
    length: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    begin: int = 0
    end: int = 0

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def overreach(self) -> int:
        """How far the last window reaches past the input."""
        return max((self.length - 1) * self.stride + self.extent - self.begin - self.size, 0)


@dataclass(frozen=True, slots=True)
class Adaptive:
    size: int
    length: int


@dataclass(frozen=True, slots=True)
class Windows:
    """Window `i` holds the input cells `start[i] + step * j` for `j` below `count[i]`."""

    start: Array
    count: Array
    step: int
    padded: Array
    """Cells inside the padded extent, which leaves out a ceil overhang."""
    full: Array
    """Cells of the unclipped window."""
    origin: Array
    """Where the unclipped window starts; negative in the padding."""


def output_shape(operation: Operation, shape: Shape, conventions: Set[str] = NONE) -> Shape:
    """Raises `InvalidCase` for impossible geometry. Allocates nothing."""
    if operation.op == "pad":
        return _pad_shape(operation, shape, conventions)
    lengths = [axis.length for axis in pooled_axes(operation, shape, conventions)]
    dropped = operation.dropped_axes
    return tuple(n for axis, n in enumerate(lengths) if axis not in dropped)


def validate(operation: Operation, shape: Shape, dtype: str, conventions: Set[str] = NONE) -> Shape:
    """The output's shape, or `InvalidCase` with the reason why there is no output."""
    if operation.divisor == 0:
        raise InvalidCase("divisor must not be 0")
    if operation.op == "lp_pool":
        if dtype not in FLOATS:
            raise InvalidCase(f"lp_pool is defined for floats, not {dtype}")
        if not 0 < operation.p < math.inf:
            raise InvalidCase(f"p must be finite and above 0, not {operation.p}")
    if operation.op == "pad" and dtype not in FLOATS:
        low, high = finite_range(dtype)
        if not low <= operation.value <= high or operation.value != int(operation.value):
            raise InvalidCase(f"value {operation.value} does not fit {dtype}")
    return output_shape(operation, shape, conventions)


def explicit_padding(operation: Operation, shape: Shape) -> Pairs:
    """A windowed operation's padding at this shape, as a pair for each of `operation.axes`."""
    axes = pooled_axes(operation, shape)
    return tuple((axis.begin, axis.end) for i in operation.axes if isinstance(axis := axes[i], Sliding))


def pooled_axes(operation: Operation, shape: Shape, conventions: Set[str] = NONE) -> tuple[Sliding | Adaptive, ...]:
    """The geometry of every axis, batch, channels and `missing_axes` included."""
    return _pooled_axes(operation, tuple(shape), frozenset(conventions))


@lru_cache(maxsize=256)
def _pooled_axes(operation: Operation, shape: Shape, conventions: frozenset[str]) -> tuple[Sliding | Adaptive, ...]:
    sizes = operation.full_shape(shape)
    axes: list[Sliding | Adaptive] = [Sliding(size, size) for size in sizes]
    for entry, axis in enumerate(operation.axes):
        if operation.op not in ADAPTIVE:
            sliding = _sliding(operation, entry, sizes[axis], conventions)
            mirrored = "divisor_mirrors_begin_padding" in conventions and operation.op == "avg_pool"
            axes[axis] = replace(sliding, end=max(sliding.begin, 0)) if mirrored else sliding
        elif (length := operation.output_size[entry]) is not None:
            if length < 0:
                raise InvalidCase(f"output_size must not be negative, but is {length}")
            axes[axis] = Adaptive(sizes[axis], length)
    return tuple(axes)


def _sliding(operation: Operation, entry: int, size: int, conventions: Set[str]) -> Sliding:
    kernel, stride, dilation = operation.kernel[entry], operation.stride[entry], operation.dilation[entry]
    for name, number in (("kernel", kernel), ("stride", stride), ("dilation", dilation)):
        if number < 1:
            raise InvalidCase(f"{name} must be at least 1, not {number}")
    extent = (kernel - 1) * dilation + 1
    ceil_mode = operation.ceil_mode and (
        operation.padding not in ("same", "same_lower") or "same_rounds_up" in conventions
    )
    if not isinstance(operation.padding, str):
        begin, end = operation.padding[entry]
        if min(begin, end) < 0:
            raise InvalidCase(f"pooling padding must not be negative, but is {min(begin, end)}")
    elif operation.padding == "valid":
        begin = end = 0
    else:
        undilated = "same_ignores_dilation" in conventions and extent != kernel
        length = -(-size // stride)
        total = (length - 1) * stride + (kernel if undilated else extent) - size
        total = total if "same_pads_negatively" in conventions else max(total, 0)
        begin = math.trunc((total + (operation.padding == "same_lower")) / 2)
        end = max(total - begin, 0)
        if ceil_mode and not undilated:
            length += size > 0 and size + begin + end > (length - 1) * stride + extent
        if not undilated:
            return Sliding(size, length, kernel, stride, dilation, begin, end)
    room = size + begin + end - extent + (stride - 1 if ceil_mode else 0)
    length = (-(-room // stride) if room < 0 and "oversized_kernel_pools" in conventions else room // stride) + 1
    if length < 0:
        raise InvalidCase(f"a window of {extent} cells on an axis of {size + begin + end} gives {length} outputs")
    starts_beyond = length > 0 and (length - 1) * stride - begin >= size
    if ceil_mode and starts_beyond and "ceil_keeps_empty_window" not in conventions:
        length -= 1
    return Sliding(size, length, kernel, stride, dilation, begin, end)


@lru_cache(maxsize=256)
def windows(axis: Sliding | Adaptive) -> Windows:
    """The table for one axis. Its arrays are shared, so leave them unchanged."""
    position = np.arange(axis.length, dtype=np.int64)
    if isinstance(axis, Adaptive):
        start = position * axis.size // max(axis.length, 1)
        count = -(-(position + 1) * axis.size // max(axis.length, 1)) - start
        return Windows(start, count, 1, count, count, start)
    origin = position * axis.stride - axis.begin

    def cells_before(limit: int) -> Array:
        return np.minimum(np.maximum(-((origin - limit) // axis.dilation), 0), axis.kernel)

    skipped = cells_before(0)
    count = cells_before(axis.size) - skipped
    start = np.where(count > 0, origin + skipped * axis.dilation, 0)
    return Windows(
        start, count, axis.dilation, cells_before(axis.size + axis.end), np.full_like(count, axis.kernel), origin
    )


def _kept(size: int, begin: int, end: int, conventions: Set[str]) -> range:
    """The cells that a pad's mode draws on."""
    return range(size) if "crop_last" in conventions else range(max(-begin, 0), size + min(end, 0))


def _pad_shape(operation: Operation, shape: Shape, conventions: Set[str]) -> Shape:
    lengths = tuple(size + begin + end for size, (begin, end) in zip(shape, operation.pads, strict=True))
    for axis, (size, (begin, end)) in enumerate(zip(shape, operation.pads, strict=True)):
        if lengths[axis] < 0:
            raise InvalidCase(f"pads [{begin}, {end}] leave axis {axis} with {lengths[axis]} cells")
        if operation.mode != "constant" and 0 not in lengths and not _kept(size, begin, end, conventions):
            raise InvalidCase(f"axis {axis} has no cell left for mode {operation.mode} to repeat")
    return lengths


def index_maps(operation: Operation, shape: Shape, conventions: Set[str] = NONE) -> tuple[Array, ...]:
    """For each axis of a valid pad, the input cell behind every output cell, or `FILL`."""
    return tuple(
        _index_map(np.arange(-begin, size + end, dtype=np.int64), _kept(size, begin, end, conventions), operation.mode)
        for size, (begin, end) in zip(shape, operation.pads, strict=True)
    )


def _index_map(position: Array, kept: range, mode: str) -> Array:
    offset, size = position - kept.start, len(kept)
    if mode == "constant" or not size:
        return np.where((offset >= 0) & (offset < size), position, FILL)
    if mode == "edge":
        return np.asarray(np.clip(position, kept.start, kept.stop - 1))
    if mode == "wrap":
        return np.asarray(offset % size + kept.start)
    mirror = 2 * size - (2 if mode == "reflect" else 1)
    offset %= 2 * size if mode == "symmetric" else max(mirror, 1)
    return np.where(offset < size, offset, mirror - offset) + kept.start
