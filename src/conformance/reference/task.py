"""A valid operation at one shape and dtype, with its conventions turned into the numbers that kernels read."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from conformance.ops.conventions import CONVENTIONS
from conformance.ops.dtypes import FLOATS, Array, Shape, finite_range, lowest, numpy_dtype
from conformance.ops.errors import InvalidCase
from conformance.ops.geometry import Adaptive, Sliding, pooled_axes, validate
from conformance.ops.operation import Operation

BITS = {name: 1 << position for position, name in enumerate(CONVENTIONS)}
"""Kernels get the conventions as one integer."""

_SHAPING = frozenset({"ceil_keeps_empty_window", "oversized_kernel_pools", "same_ignores_dilation", "crop_last"})
"""The conventions that the geometry has dealt with before a kernel runs."""

BY_CELLS, BY_PADDED, BY_KERNEL, BY_DIVISOR = range(4)
"""What an average divides by."""


class Axis(NamedTuple):
    """The windows along one axis, as plain numbers. A kernel of 0 marks adaptive windows of uneven sizes."""

    size: int
    length: int
    kernel: int
    stride: int
    dilation: int = 1
    begin: int = 0
    end: int = 0

    @property
    def extent(self) -> int:
        """No window reaches further than this."""
        return (self.kernel - 1) * self.dilation + 1 if self.kernel else self.size // self.length + 2


ABSENT = Axis(1, 1, 1, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    operation: Operation
    shape: Shape
    """The input's, `missing_axes` included."""
    output_shape: Shape
    dtype_name: str
    dtype: np.dtype[Any]
    conventions: frozenset[str]
    """Only those that concern the operator."""
    flags: int
    """The `BITS` of the conventions that change a kernel's arithmetic."""
    axes: tuple[Axis, ...]
    """Empty for a pad."""
    work: int
    """About how many cells the windows hold in all."""

    @property
    def floating(self) -> bool:
        return self.dtype_name in FLOATS

    @property
    def divides_by(self) -> int:
        if self.operation.divisor is not None:
            return BY_DIVISOR
        if not self.operation.count_include_pad:
            return BY_CELLS
        return BY_KERNEL if "ceil_divides_by_kernel" in self.conventions else BY_PADDED

    @property
    def max_start(self) -> float:
        finite = "max_starts_finite" in self.conventions
        return _finite_range(self.dtype_name)[0] if finite else lowest(self.dtype_name)

    @property
    def fill(self) -> Array:
        """A pad's value, as one element of the dtype."""
        value = self.operation.value
        if not self.floating:
            whole = int(float(value) if "fill_through_double" in self.conventions else value)
            return np.array([whole % 2**64], np.uint64).astype(self.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array([value], np.float64).astype(self.dtype)

    @property
    def index_weights(self) -> Shape:
        """An index is the sum, over the axes, of the winning cell's coordinate times this weight."""
        operation = self.operation
        spatial, every = list(operation.spatial_axes), list(range(operation.rank))
        slowest_first = {
            None: [],
            "plane": spatial,
            "image": every[1:],
            "tensor": every,
            "tensor_transposed": [0, operation.channel_axis, *reversed(spatial)],
        }[operation.indices]
        weights, weight = [0] * operation.rank, 1
        for axis in reversed(slowest_first):
            weights[axis], weight = weight, weight * self.shape[axis]
        return tuple(weights)

    @property
    def pad_axes(self) -> list["PadAxis"]:
        crop_last = "crop_last" in self.conventions
        return [_pad_axis(size, *pads, crop_last) for size, pads in zip(self.shape, self.operation.pads, strict=True)]


class PadAxis(NamedTuple):
    """The mode draws on `kept` cells from `first` on, and the first of them lands at `margin` in the output."""

    size: int
    length: int
    first: int
    kept: int
    margin: int


def _pad_axis(size: int, begin: int, end: int, crop_last: bool) -> PadAxis:
    first, stop = (0, size) if crop_last else (max(-begin, 0), size + min(end, 0))
    return PadAxis(size, size + begin + end, first, max(stop - first, 0), first + begin)


_finite_range = lru_cache(finite_range)


@lru_cache(maxsize=1024)
def task_for(operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]) -> Task:
    """Raises `InvalidCase` where there is no output."""
    conventions = frozenset(name for name in conventions if operation.op in CONVENTIONS[name].ops)
    output_shape, axes, work = _geometry(operation, shape, dtype, conventions & _SHAPING)
    flags = sum(BITS[name] for name in conventions - _SHAPING)
    full_shape = operation.full_shape(shape)
    return Task(operation, full_shape, output_shape, dtype, numpy_dtype(dtype), conventions, flags, axes, work)


@lru_cache(maxsize=256)
def _geometry(
    operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]
) -> tuple[Shape, tuple[Axis, ...], int]:
    if len(shape) + operation.missing_axes != operation.rank:
        raise InvalidCase(f"the input needs {operation.rank - operation.missing_axes} axes, but has {len(shape)}")
    output_shape = validate(operation, shape, dtype, conventions)
    axes = () if operation.op == "pad" else tuple(map(_axis, pooled_axes(operation, shape, conventions)))
    reaches = [a.kernel * a.dilation + a.stride + a.begin + a.end for a in axes]
    widths = [abs(width) for pair in operation.pads for width in pair]
    if max([math.prod(operation.kernel), abs(operation.divisor or 0), *reaches, *widths]) >= 2**62:
        raise InvalidCase("a window, width or divisor is 2**62 or more")
    work = math.prod([a.length * min(a.kernel, a.size) or a.size + a.length for a in axes])
    return output_shape, axes, work + math.prod(output_shape)


def _axis(axis: Sliding | Adaptive) -> Axis:
    if isinstance(axis, Sliding):
        return Axis(axis.size, axis.length, axis.kernel, axis.stride, axis.dilation, axis.begin, axis.end)
    kernel = 0 if not axis.length or axis.size % axis.length else axis.size // axis.length
    return Axis(axis.size, axis.length, kernel, kernel)
