"""A valid operation at one shape and dtype, with its conventions turned into the numbers that kernels read."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from conformance.core.conventions import CONVENTIONS
from conformance.core.dtypes import FLOATS, Array, Shape, finite_range, lowest, numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.geometry import Adaptive, Sliding, pooled_axes, validate
from conformance.core.operation import FIRST, Operation

BITS = {name: 1 << position for position, name in enumerate(CONVENTIONS)}
"""Kernels get the conventions as one integer."""

_SHAPING = frozenset(
    {"same_rounds_up", "ceil_keeps_empty_window", "oversized_kernel_pools", "same_ignores_dilation", "crop_last"}
)
"""The conventions that the geometry has dealt with before a kernel runs."""
_LOPSIDED = frozenset({"divisor_mirrors_begin_padding", "same_pads_negatively"})
"""So has it with these, but they stay among the flags, because only the general kernels take their windows."""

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

    @property
    def pace(self) -> int:
        """No window starts further than this from the one before."""
        return self.stride or -(-self.size // self.length)


ABSENT = Axis(1, 1, 1, 1)


class Planes(NamedTuple):
    """A pooling input as (outer, depth, height, width, channels). With channels first, they are part of `outer`."""

    outer: int
    axes: tuple[Axis, ...]
    channels: int
    numbers_channels: bool
    """Whether an index counts the last axis."""
    index_period: int
    """After how many outer items the indices start again."""


class PadAxis(NamedTuple):
    """The mode draws on `kept` cells from `first` on, and the first of them lands at `margin` in the output."""

    size: int
    length: int
    first: int
    kept: int
    margin: int

    @classmethod
    def kept_whole(cls, size: int) -> "PadAxis":
        return cls(size, size, 0, size, 0)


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
        return finite_range(self.dtype_name)[0] if finite else lowest(self.dtype_name)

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
    def planes(self) -> Planes | None:
        """The view of the fast kernels. None where cells must be taken in order, or the view does not fit."""
        operation = self.operation
        ordered = self.flags & ~BITS["ceil_divides_by_kernel"]
        if ordered or len(operation.kernel) == operation.rank or operation.indices == "tensor_transposed":
            return None
        axes = [self.axes[axis] for axis in operation.spatial_axes]
        axes = [axis._replace(stride=axis.kernel) if axis.length == 1 else axis for axis in axes]
        # Trailing axes that one window covers whole, as in global pooling, become one.
        while len(axes) > 1 and all(axis == Axis(axis.size, 1, axis.size, axis.size) for axis in axes[-2:]):
            size = axes[-2].size * axes[-1].size
            axes[-2:] = [Axis(size, 1, size, size)]
        per_image, channels = (self.shape[1], 1) if operation.layout == FIRST else (1, self.shape[-1])
        outer = self.shape[0] * per_image
        period = {"tensor": outer, "image": per_image}.get(operation.indices or "", 1)
        return Planes(outer, (*[ABSENT] * (3 - len(axes)), *axes), channels, operation.indices != "plane", period)

    @property
    def padded_axes(self) -> tuple[tuple[PadAxis, ...], int]:
        """A pad's axes, without the trailing ones that stay as they are, and the elements in those."""
        crop_last, width = "crop_last" in self.conventions, 1
        axes = [_pad_axis(size, *pads, crop_last) for size, pads in zip(self.shape, self.operation.pads, strict=True)]
        while axes and axes[-1] == PadAxis.kept_whole(axes[-1].size):
            width *= axes.pop().size
        return tuple(axes), width


def _pad_axis(size: int, begin: int, end: int, crop_last: bool) -> PadAxis:
    first, stop = (0, size) if crop_last else (max(-begin, 0), size + min(end, 0))
    return PadAxis(size, size + begin + end, first, max(stop - first, 0), first + begin)


@lru_cache(maxsize=1024)
def task_for(operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]) -> Task:
    """Raises `InvalidCase` where there is no output."""
    conventions = frozenset(name for name in conventions if operation.op in CONVENTIONS[name].ops)
    output_shape, axes, work = _geometry(operation, shape, dtype, conventions & (_SHAPING | _LOPSIDED))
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
