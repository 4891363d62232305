"""What `conv` and `conv_transpose` share: channels and groups, weights, and sums of products."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from conformance.core.dtypes import Array, Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, NONE
from conformance.core.windows import Sliding
from conformance.kernels.taps import Taps
from conformance.operators.convolution.params import BIAS, DILATION, GROUPS, KERNEL, MIRRORED, OUT_CHANNELS, STRIDE
from conformance.operators.pooling.placement import check_steps
from conformance.operators.spatial import SpatialOperation


@dataclass(frozen=True, kw_only=True)
class Convolution(SpatialOperation):
    """The weights' shape and arrangement are held as `kernel`, `out_channels`, `weight_order` and `mirrored`."""

    has_windows = True
    pads_with_zeros: ClassVar[bool]
    """Whether a tap that finds no cell meets a 0. Otherwise it meets nothing."""

    kernel: Annotated[Shape, KERNEL]
    stride: Annotated[Shape, STRIDE]
    dilation: Annotated[Shape, DILATION]
    padding: str | Pairs
    groups: Annotated[int, GROUPS]
    out_channels: Annotated[int, OUT_CHANNELS]
    bias: Annotated[bool, BIAS]
    weight_order: str
    mirrored: Annotated[bool, MIRRORED]

    @abstractmethod
    def placed(self, entry: int, axis: Sliding, steps: Mapping[str, Any]) -> Sliding:
        """One of `axes` with its length and padding, and with the steps of the geometry that conventions replace."""

    @abstractmethod
    def taps(self, axis: Sliding, outputs: range, steps: Mapping[str, Any]) -> list[Taps]:
        """These outputs along one axis, parted by the taps that reach them. Those that none reaches are left out."""

    @abstractmethod
    def gradient_taps(self, axis: Sliding, steps: Mapping[str, Any]) -> tuple[list[Taps], Array | None]:
        """Likewise from `dy` to the input's gradient.

        Where padding repeats cells they lead to the padded input, and the array says which cell each of its is.
        """

    @abstractmethod
    def respellings(self, shape: Shape) -> Iterator[Self]:
        """Other paddings that may give the same answer at this shape."""

    @abstractmethod
    def essence(self, shape: Shape) -> list[tuple[object, ...]]:
        """All of the padding that the answer depends on."""

    def canonical(self) -> Self:
        """Unless weights say otherwise, each group has one output channel."""
        conv = super().canonical()
        return conv.but(out_channels=max(self.groups or 1, 1)) if self.out_channels is None else conv

    @property
    def moving_axes(self) -> Sequence[int]:
        return range(1, self.rank)

    @property
    def is_planewise(self) -> bool:
        return True

    @property
    def pads_same(self) -> bool:
        return self.padding in ("same", "same_lower")

    @property
    def is_unpadded(self) -> bool:
        return self.padding == "valid" if isinstance(self.padding, str) else not any(map(any, self.padding))

    @property
    def extents(self) -> Shape:
        return tuple((kernel - 1) * gap + 1 for kernel, gap in zip(self.kernel, self.dilation, strict=True))

    def in_channels(self, shape: Shape) -> int:
        return self.full_shape(shape)[self.channel_axis]

    def sliding(self, shape: Shape, conventions: Set[str] = NONE) -> list[Sliding]:
        """The geometry of each of `axes`."""
        sizes, steps, placed = self.full_shape(shape), self.geometry_steps(conventions), []
        for entry, number in enumerate(self.axes):
            axis = Sliding(sizes[number], 0, self.kernel[entry], self.stride[entry], self.dilation[entry])
            check_steps(axis)
            placed.append(self.placed(entry, axis, steps))
        return placed

    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        if self.groups is None or self.groups < 1:
            raise InvalidCase(f"groups must be at least 1, not {self.groups}")
        for side, channels in (("input", self.in_channels(shape)), ("output", self.out_channels)):
            if channels < 0 or channels % self.groups:
                raise InvalidCase(f"groups must divide the {side}'s {channels} channels, but is {self.groups}")
        batch, lengths = self.full_shape(shape)[0], [axis.length for axis in self.sliding(shape, conventions)]
        inner = (self.out_channels, *lengths) if self.layout == FIRST else (*lengths, self.out_channels)
        return (batch, *inner)[self.missing_axes :]

    def widths(self, shape: Shape) -> Pairs:
        return tuple((axis.begin, axis.end) for axis in self.sliding(shape))

    def largest_window(self, shape: Shape) -> int:
        return self.in_channels(shape) // self.groups * math.prod(self.kernel)

    def reads(self, shape: Shape, output: Shape) -> int:
        return math.prod(output) * self.largest_window(shape)

    def in_case_terms(self, shape: Shape) -> Self:
        return self.with_plain_weights()

    def with_plain_weights(self) -> Self:
        """With the weights arranged as a case file has them."""
        return self.but(weight_order=self.parameters["weight_order"].default, mirrored=False)

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        return (one for one in dict.fromkeys(self.respellings(shape)) if one != self and self.is_equivalent(one, shape))

    def is_equivalent(self, other: Self, shape: Shape) -> bool:
        try:
            return self.essence(shape) == other.essence(shape)
        except InvalidCase:
            return False

    def comparable(self) -> Self:
        plain = self.with_plain_weights()
        return plain.but(padding="valid") if self.is_unpadded else plain

    def behind(self, shape: Shape, at: Shape, spatial: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        """The input cells of every axis behind the output cell `at`, given those of the spatial axes."""
        at, width = (0,) * self.missing_axes + tuple(at), self.in_channels(shape) // self.groups
        first = at[self.channel_axis] // max(self.out_channels // self.groups, 1) * width
        cells: list[Sequence[int]] = [[at[0]], *spatial]
        cells.insert(self.channel_axis, range(first, first + width))
        return cells[self.missing_axes :]

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        axes = self.sliding(shape) if valid else []
        return {
            **super().traits(shape, valid=valid),
            "`same` padding": self.pads_same,
            "padding": any(axis.begin or axis.end for axis in axes),
            "uneven padding": any(axis.begin != axis.end for axis in axes),
            "negative widths": not isinstance(self.padding, str) and min(map(min, self.padding)) < 0,
            "a stride": max(self.stride) > 1,
            "stride above kernel": any(axis.stride > axis.extent for axis in axes),
        }
