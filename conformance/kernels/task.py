"""What a kernel is given: a valid operation at one shape and dtype, as plain numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from conformance.core.dtypes import FLOATS, Array, Shape, finite_range, lowest, numpy_dtype, smallest_subnormal
from conformance.core.errors import InvalidCase
from conformance.core.windows import Adaptive, Sliding

PAD_MODES = ("constant", "reflect", "symmetric", "edge", "wrap")
TIES = ("first", "last", "split", "all")
BY_CELLS, BY_PADDED, BY_DIVISOR = range(3)
"""What an average divides by: its window's cells without or with their padding, or the task's `divisor`."""

# The conventions that the kernels can compute, as bits of `PoolTask.flags`.
NAN_IGNORED = 1 << 0
NAN_FIRST_ONLY = 1 << 1
NAN_RESTARTS_MAX = 1 << 2
LAST_NAN_INDEX = 1 << 3
MAX_PADS_WITH_ZERO = 1 << 4
MAX_STARTS_FINITE = 1 << 5
EMPTY_AVERAGE_IS_NAN = 1 << 6
NARROW_ACCUMULATOR = 1 << 7
LP_WITHOUT_ABS = 1 << 8
LP_SCALES_TO_KERNEL = 1 << 9

POWER_BITS = 900
"""A power between 2**-900 and 2**900 can be summed in float64 with neither overflow nor a loss to underflow."""


class Axis(NamedTuple):
    """The windows along one axis, as plain numbers. A kernel of 0 marks adaptive windows of uneven sizes."""

    size: int
    """Of the input."""
    length: int
    """Of the output."""
    kernel: int
    stride: int
    dilation: int = 1
    begin: int = 0
    end: int = 0

    @classmethod
    def of(cls, axis: Sliding | Adaptive) -> "Axis":
        if isinstance(axis, Sliding):
            return cls(axis.size, axis.length, axis.kernel, axis.stride, axis.dilation, axis.begin, axis.end)
        kernel = 0 if not axis.length or axis.size % axis.length else axis.size // axis.length
        return cls(axis.size, axis.length, kernel, kernel)

    @property
    def extent(self) -> int:
        """No window reaches further than this."""
        return (self.kernel - 1) * self.dilation + 1 if self.kernel else self.size // self.length + 2

    @property
    def pace(self) -> int:
        """No window starts further than this from the one before."""
        return self.stride or -(-self.size // self.length)


ABSENT = Axis(size=1, length=1, kernel=1, stride=1)
"""Stands in for an axis that the input lacks."""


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    shape: Shape
    """The input's, with all its axes."""
    output_shape: Shape
    dtype_name: str

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return numpy_dtype(self.dtype_name)

    @property
    def cells(self) -> int:
        """How many the input and the output hold together."""
        return math.prod(self.shape) + math.prod(self.output_shape)

    @property
    def floating(self) -> bool:
        return self.dtype_name in FLOATS


@dataclass(frozen=True, kw_only=True, eq=False)
class PoolTask(Task):
    reduction: Literal["max", "average", "norm"]
    axes: tuple[Axis, ...]
    channel_axis: int
    in_order: bool
    """Whether the task needs a kernel that reads each window cell by cell, in row-major order."""
    flags: int = 0
    numbering: str | None = None
    divides_by: int = BY_CELLS
    divisor: int = 1
    """The divisor that was asked for, or else the number of cells in the kernel."""
    p: float = 0.0
    """The order of a norm, and 0 for a max or an average."""
    ties: Literal["first", "last", "split", "all"] = "first"
    """Which of a window's equal maxima get its gradient. It changes no forward answer."""

    def __post_init__(self) -> None:
        _check_fits([self.divisor, *(a.kernel * a.dilation + a.stride + a.begin + a.end for a in self.axes)])

    @property
    def ties_share(self) -> bool:
        """Whether several cells of a window may get the gradient of its maximum."""
        return self.ties in ("split", "all")

    @property
    def start(self) -> float:
        """Where a max starts."""
        return finite_range(self.dtype_name)[0] if self.flags & MAX_STARTS_FINITE else lowest(self.dtype_name)

    @cached_property
    def unscaled_limit(self) -> float:
        """A norm first divides by its window's largest magnitude, if that is above this or below its reciprocal.

        Infinite where no number of the dtype is small enough to need that.
        """
        if self.p <= 1 or self.flags & NARROW_ACCUMULATOR:
            return math.inf
        limit = math.exp2(POWER_BITS / self.p)
        return limit if smallest_subnormal(self.dtype_name) * limit < 1 else math.inf

    @cached_property
    def work(self) -> int:
        """About how many cells the windows hold in all."""
        reads = math.prod([a.length * min(a.kernel, a.size) or a.size + a.length for a in self.axes])
        return reads + math.prod(self.output_shape)

    @property
    def separate_groups(self) -> int:
        """Into how many equal runs the outputs fall, of which no two read the same cell."""
        return math.prod(axis.length for axis in takewhile(lambda axis: 0 < axis.extent <= axis.stride, self.axes))

    @property
    def spatial_axes(self) -> list[int]:
        return [axis for axis in range(1, len(self.shape)) if axis != self.channel_axis]

    @property
    def index_weights(self) -> Shape:
        """An index is the sum, over the axes, of the winning cell's coordinate times this weight."""
        every = list(range(len(self.shape)))
        slowest_first = {
            None: [],
            "plane": self.spatial_axes,
            "image": every[1:],
            "tensor": every,
            "tensor_transposed": [0, self.channel_axis, *reversed(self.spatial_axes)],
        }[self.numbering]
        weights, weight = [0] * len(every), 1
        for axis in reversed(slowest_first):
            weights[axis], weight = weight, weight * self.shape[axis]
        return tuple(weights)

    @property
    def planes(self) -> Planes | None:
        """The view of the fast kernels. None where windows lie over batch or channels."""
        if any(self.axes[axis] != Axis(self.shape[axis], self.shape[axis], 1, 1) for axis in (0, self.channel_axis)):
            return None
        axes = [self.axes[axis] for axis in self.spatial_axes]
        axes = [axis._replace(stride=axis.kernel) if axis.length == 1 else axis for axis in axes]
        # Trailing axes that one window covers whole, as in global pooling, become one.
        while len(axes) > 1 and all(axis == Axis(axis.size, 1, axis.size, axis.size) for axis in axes[-2:]):
            size = axes[-2].size * axes[-1].size
            axes[-2:] = [Axis(size, 1, size, size)]
        per_image, channels = (self.shape[1], 1) if self.channel_axis == 1 else (1, self.shape[-1])
        outer = self.shape[0] * per_image
        period = {"tensor": outer, "image": per_image}.get(self.numbering or "", 1)
        return Planes(outer, (*[ABSENT] * (3 - len(axes)), *axes), channels, self.numbering != "plane", period)


def in_order(task: PoolTask) -> PoolTask:
    """For a convention whose windows the fastest kernels cannot take."""
    return replace(task, in_order=True)


def flagged(bit: int) -> Callable[[PoolTask], PoolTask]:
    """For a convention that changes what the kernels make of a window."""
    return lambda task: replace(task, flags=task.flags | bit, in_order=True)


@dataclass(frozen=True, kw_only=True, eq=False)
class PadTask(Task):
    axes: tuple[PadAxis, ...]
    mode: str
    value: float

    def __post_init__(self) -> None:
        _check_fits([number for axis in self.axes for number in axis])

    @property
    def work(self) -> int:
        return math.prod(self.output_shape)

    @property
    def fill(self) -> Array:
        """The value, as one element of the dtype."""
        if not self.floating:
            return np.array([int(self.value) % 2**64], np.uint64).astype(self.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array([self.value], np.float64).astype(self.dtype)

    @property
    def separate_groups(self) -> int:
        """Into how many equal runs the outputs fall, of which no two read the same cell."""
        return math.prod(
            a.length
            for a in takewhile(lambda a: self.mode == "constant" or (a.margin, a.length) == (0, a.kept), self.axes)
        )

    @property
    def padded_axes(self) -> tuple[tuple[PadAxis, ...], int]:
        """The axes up to the last one that is padded or cropped, and the product of the sizes after it."""
        axes, width = list(self.axes), 1
        while axes and axes[-1] == PadAxis.kept_whole(axes[-1].size):
            width *= axes.pop().size
        return tuple(axes), width


@dataclass(frozen=True, eq=False)
class Blend:
    """Along one axis, output `i` sums `weights[k] * x[cells[k]]` for `k` from `starts[i]` to `starts[i + 1]`."""

    size: int
    """Of the input."""
    starts: Array
    cells: Array
    weights: Array

    @classmethod
    def of(cls, size: int, cells: Array, weights: Array) -> "Blend":
        """From a row of each for every output. A cell whose weight is 0 takes no part."""
        used = weights != 0
        return cls(size, np.concatenate([[0], used.sum(1).cumsum()]), cells[used], weights[used])

    @classmethod
    def picking(cls, size: int, cells: Array) -> "Blend":
        return cls(size, np.arange(len(cells) + 1), cells, np.ones(len(cells)))

    @property
    def length(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def most_taps(self) -> int:
        return int(np.diff(self.starts).max(initial=0))

    @cached_property
    def transposed(self) -> "Blend":
        """What takes the outputs' gradient to the input's."""
        order, outputs = np.argsort(self.cells, kind="stable"), np.repeat(np.arange(self.length), np.diff(self.starts))
        starts = np.searchsorted(self.cells[order], np.arange(self.size + 1))
        return Blend(self.length, starts, outputs[order], self.weights[order])

    def part(self, outputs: slice) -> tuple[slice, "Blend"]:
        """The input cells that these outputs draw on, and the blend from just those cells to just these outputs."""
        starts = self.starts[outputs.start : outputs.stop + 1]
        cells, weights = (column[starts[0] : starts[-1]] for column in (self.cells, self.weights))
        first, stop = (int(cells.min()), int(cells.max()) + 1) if len(cells) else (0, 0)
        return slice(first, stop), Blend(stop - first, starts - starts[0], cells - first, weights)


HALVES_TO_EVEN, HALVES_UP, TRUNCATED = range(3)
"""How a blend of integers becomes an integer."""
INTEGER_GRID = 2.0**24
"""Such a blend is first rounded to so many parts of 1, so that float64's own error cannot move it off a half."""


@dataclass(frozen=True, kw_only=True, eq=False)
class BlendTask(Task):
    """A resize, or its gradient. The input is (outer, depth, height, width, channels), as in `Planes`."""

    outer: int
    axes: tuple[Blend, ...]
    channels: int
    copies: bool
    """Each output is one cell, bit for bit."""
    integers: int = HALVES_TO_EVEN

    @classmethod
    def of(cls, shape: Shape, dtype: str, first: int, blends: Sequence[Blend], *, copies: bool = False) -> "BlendTask":
        """With a blend for each of the axes from `first` on."""
        before, after = shape[:first], shape[first + len(blends) :]
        return cls(
            shape=shape,
            output_shape=(*before, *(blend.length for blend in blends), *after),
            dtype_name=dtype,
            outer=math.prod(before),
            axes=(*[_UNIT_BLEND] * (3 - len(blends)), *blends),
            channels=math.prod(after),
            copies=copies,
        )

    @cached_property
    def transposed(self) -> "BlendTask":
        axes = tuple(blend.transposed for blend in self.axes)
        return replace(self, shape=self.output_shape, output_shape=self.shape, axes=axes, copies=False)

    @property
    def work(self) -> int:
        """About how many products it takes to blend whole rows first, and then the cells of each."""
        depth, height, width = self.axes
        rows = len(depth.cells) * len(height.cells) * width.size + depth.length * height.length * len(width.cells)
        return self.outer * rows * self.channels

    @cached_property
    def table(self) -> Array:
        """All that a kernel reads, in int64: `BLEND_HEADER` numbers for each axis, and then the columns."""
        columns = [column for one in self.axes for column in (one.starts, one.cells, one.weights.view(np.int64))]
        places = np.cumsum([3 * BLEND_HEADER, *map(len, columns[:-1])]).reshape(3, 3)
        header = [(blend.size, blend.length, *own) for blend, own in zip(self.axes, places, strict=True)]
        return np.concatenate([np.ravel(header), *columns], dtype=np.int64)

    @property
    def integer_range(self) -> tuple[float, float]:
        """The lowest and the highest float64 that the dtype holds."""
        low, high = (0, 0) if self.floating else finite_range(self.dtype_name)
        return float(low), float(high) if float(high) <= high else math.nextafter(high, 0)


class ScatterTask(NamedTuple):
    """An unpooling, as parts that write to no common output. A part's input is `[images, middle, inner]`."""

    shape: Shape
    output_shape: Shape
    parts: int
    counts: tuple[int, int, int]
    strides: tuple[int, int, int]
    """In the input. These three are in the order of writing."""
    lanes: int
    """Channels that lie side by side in the output, and that an index does not count."""


BLEND_HEADER = 5
"""An axis's size and length, and where its starts, cells and weights begin."""
_UNIT_BLEND = Blend.picking(1, np.zeros(1, np.int64))
AnyTask: TypeAlias = PoolTask | PadTask | BlendTask


def _check_fits(numbers: Iterable[int]) -> None:
    if max(map(abs, numbers), default=0) >= 2**62:
        raise InvalidCase("a window, width or divisor is 2**62 or more")
