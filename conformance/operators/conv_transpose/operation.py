"""A transposed convolution's geometry. Its padding crops the output."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from conformance.core.dtypes import Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Provenance, Reach
from conformance.core.param import Param
from conformance.core.windows import Sliding
from conformance.kernels.taps import Taps, gathering, scattering
from conformance.operators.convolution import Convolution
from conformance.operators.convolution.params import weight_order
from conformance.operators.pooling import sliding_params as pooling

PADDING = replace(
    pooling.PADDING,
    description="What is cropped from the output. Default: valid. A negative width adds zeros.",
    impossible=None,
)
OUTPUT_PADDING = Param(
    name="output_padding",
    description="Lengthens the output's end. Default: 0.",
    spelling="per_axis",
    default=0,
    idle=0,
    essential=True,
    trait="output padding",
    simpler=lambda extra: [0, extra - 1] if extra > 0 else [],
    others=lambda conv, shape: [(0,) * len(conv.kernel), conv.output_padding[::-1]],
    levels=lambda bound: range(min(bound, 2)),
    draw=lambda draw: draw.sometimes([draw.per_axis(0, 1, 1, 2), [1] * len(draw.spatial)], 7),
    impossible=-1,
)


@dataclass(frozen=True)
class Cropping:
    """The steps of the geometry that conventions replace."""

    same_dilation: Callable[[int], int] = lambda dilation: dilation
    same_crops: Callable[[Sliding], int] = lambda axis: axis.extent - axis.stride
    same_total: Callable[[int], int] = lambda cropped: cropped
    same_widths: Callable[[Sliding], tuple[int, int]] | None = None
    unpadded_end: Callable[[Sliding], int] = lambda axis: 0
    """What is cropped at the end, where there is no padding of either kind."""
    uncovers: bool = True
    """Whether output padding brings back cells that the padding crops."""


@dataclass(frozen=True, kw_only=True)
class ConvTranspose(Convolution):
    """In its geometry, `begin` and `end` are cropped from the output, whose `length` includes the output padding."""

    pads_with_zeros = False

    padding: Annotated[str | Pairs, PADDING]
    output_padding: Annotated[Shape, OUTPUT_PADDING]
    weight_order: Annotated[str, weight_order("IOK")]

    @property
    def reach(self) -> list[Reach]:
        """The stride is a period only of conventions such as `same_crops_as_forward`."""
        each = zip(self.kernel, self.stride, self.extents, self.crops, strict=True)
        return [Reach(kernel, max(stride, 1), ample=2 * extent + 1 + crop) for kernel, stride, extent, crop in each]

    @property
    def crops(self) -> list[int]:
        """How many cells explicit padding takes from each axis."""
        return [0] * len(self.kernel) if isinstance(self.padding, str) else [max(sum(pair), 0) for pair in self.padding]

    def placed(self, entry: int, axis: Sliding, steps: Mapping[str, Any]) -> Sliding:
        rules, extra = Cropping(**steps), self.output_padding[entry]
        if extra < 0:
            raise InvalidCase(f"output_padding must not be negative, but is {extra}")
        begin, end = (0, 0) if isinstance(self.padding, str) else self.padding[entry]
        if self.pads_same:
            axis = replace(axis, dilation=rules.same_dilation(axis.dilation))
            total = rules.same_total(rules.same_crops(axis))
            begin = max(total + (self.padding == "same_lower"), 0) // 2
            begin, end = rules.same_widths(axis) if rules.same_widths else (begin, total - begin)
        elif self.is_unpadded and not any(self.output_padding):
            end = rules.unpadded_end(axis)
        if (length := _uncropped(axis) - begin - end + extra) < 0:
            raise InvalidCase(f"padding {[begin, end]} crops more than the {_uncropped(axis) + extra} cells of an axis")
        return replace(axis, length=length, begin=begin, end=end)

    def taps(self, axis: Sliding, outputs: range, steps: Mapping[str, Any]) -> list[Taps]:
        return scattering(axis, range(outputs.start, min(outputs.stop, _reached(axis, steps))), range(axis.size))

    def gradient_taps(self, axis: Sliding, steps: Mapping[str, Any]) -> tuple[list[Taps], None]:
        return gathering(axis, range(axis.size), range(_reached(axis, steps))), None

    def reads(self, shape: Shape, output: Shape) -> int:
        """Only some taps reach each output."""
        each = zip(self.kernel, self.stride, self.dilation, strict=True)
        share = math.prod(min(stride // math.gcd(stride, gap), kernel) for kernel, stride, gap in each)
        return super().reads(shape, output) // share

    def provenance(self, shape: Shape, at: Shape) -> Provenance:
        full, spatial = (0,) * self.missing_axes + tuple(at), []
        for number, axis in zip(self.axes, self.sliding(shape), strict=True):
            reached = (
                divmod(full[number] + axis.begin - tap * axis.dilation, axis.stride) for tap in range(axis.kernel)
            )
            spatial.append(sorted(cell for cell, off in reached if not off and 0 <= cell < axis.size))
        return Provenance([[0, 0] for _ in shape], self.behind(shape, at, spatial))

    def larger_shape(self, shape: Shape) -> Shape:
        """The same one, because many calls spell the output's size."""
        return shape

    def respellings(self, shape: Shape) -> Iterator[Self]:
        axes = self.sliding(shape)
        ends = [_uncropped(axis) - axis.begin - axis.length for axis in axes]
        fewest = tuple((axis.begin, max(end, 0)) for axis, end in zip(axes, ends, strict=True))
        alone = tuple((axis.begin, end) for axis, end in zip(axes, ends, strict=True))
        for padding in (tuple((axis.begin, axis.begin) for axis in axes), fewest, alone, *pooling.PADDINGS):
            # Enough output padding that no length is negative, less what is then too much.
            ample = self.but(
                padding=padding, output_padding=tuple(a.extent + a.stride + 2 * abs(a.begin) for a in axes)
            )
            each = zip(axes, ample.sliding(shape), ample.output_padding, strict=True)
            yield ample.but(output_padding=tuple(extra + own.length - other.length for own, other, extra in each))

    def essence(self, shape: Shape) -> list[tuple[object, ...]]:
        return [(axis.length, axis.begin) for axis in self.sliding(shape)]

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        axes = self.sliding(shape)
        if self.pads_same:
            crops = [max(-(-(axis.extent - axis.stride) // 2), 0) for axis in axes]
            extra = tuple(axis.stride - axis.extent + 2 * crop for axis, crop in zip(axes, crops, strict=True))
            yield self.but(padding=tuple((crop, crop) for crop in crops), output_padding=extra)
        elif all(axis.length == axis.size * axis.stride for axis in axes):
            yield self.but(padding="same", output_padding=(0,) * len(axes))


def _uncropped(axis: Sliding) -> int:
    return (axis.size - 1) * axis.stride + axis.extent


def _reached(axis: Sliding, steps: Mapping[str, Any]) -> int:
    """No tap reaches an output from this one on."""
    return axis.length if Cropping(**steps).uncovers else min(axis.length, _uncropped(axis) - axis.begin - axis.end)
