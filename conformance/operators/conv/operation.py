"""A convolution's geometry: a pool's windows, on an input that is padded as `pad` would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from conformance.core.dtypes import Array, Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Provenance, Reach
from conformance.core.param import Draw, misread_pairs
from conformance.core.windows import Sliding, index_map
from conformance.kernels.taps import Taps, gathering, scattering
from conformance.operators.convolution import Convolution
from conformance.operators.convolution.params import weight_order
from conformance.operators.pad.params import MODE
from conformance.operators.pooling import sliding_params as pooling
from conformance.operators.pooling.placement import Placement, place

_WORDS = (*pooling.PADDINGS, "causal")


def _draw_padding(draw: Draw) -> list[Any]:
    rare = ["causal", draw.per_axis(-1, 0, 1)] if draw.rng.random() < 0.2 else []
    return [*draw.rng.sample(rare, len(rare)), *pooling.PADDING.draw(draw)]


PADDING = replace(
    pooling.PADDING,
    description="Default: valid. A negative width crops.",
    words=_WORDS,
    others=lambda conv, shape: [*_WORDS, *misread_pairs(conv.widths(shape))],
    draw=_draw_padding,
    impossible=None,
)
PADDING_MODE = replace(
    MODE,
    name="padding_mode",
    description="What the padding holds. Default: constant, which is zeros.",
    trait="padding mode {}",
    simpler=lambda value: ["constant"],
    levels=lambda bound: (),
    draw=lambda draw: draw.sometimes(MODE.words[1:], 4),
)


@dataclass(frozen=True, kw_only=True)
class Conv(Convolution):
    pads_with_zeros = True

    padding: Annotated[str | Pairs, PADDING]
    padding_mode: Annotated[str, PADDING_MODE]
    weight_order: Annotated[str, weight_order("OIK")]

    def canonical(self) -> Self:
        conv = super().canonical()
        return conv.but(padding_mode="constant") if self.is_unpadded else conv

    @property
    def reach(self) -> list[Reach]:
        # Negative widths use up cells, and a mode that repeats cells needs as many as it adds.
        widths = [0] * len(self.kernel) if isinstance(self.padding, str) else [abs(b) + abs(e) for b, e in self.padding]
        each = zip(self.kernel, self.stride, self.extents, widths, strict=True)
        return [
            Reach(kernel, period=max(stride, 1), ample=extent + max(extent, width) + stride)
            for kernel, stride, extent, width in each
        ]

    def placed(self, entry: int, axis: Sliding, steps: Mapping[str, Any]) -> Sliding:
        rules, padding = dict(steps), self.padding if isinstance(self.padding, str) else self.padding[entry]
        if (dilation := rules.pop("same_dilation", None)) and self.pads_same:
            axis = replace(axis, dilation=dilation(axis.dilation))
        if (widths := rules.pop("same_widths", None)) and self.pads_same:
            padding = widths(axis)
        if not isinstance(padding, str) and axis.size + sum(padding) < 0:
            raise InvalidCase(f"padding {list(padding)} crops more than the {axis.size} cells of an axis")
        axis = place(axis, (axis.extent - 1, 0) if padding == "causal" else padding, Placement(**rules))
        if self.padding_mode != "constant" and axis.length and not _kept(axis):
            raise InvalidCase(f"an axis has no cell left for padding_mode {self.padding_mode} to repeat")
        return axis

    def taps(self, axis: Sliding, outputs: range, steps: Mapping[str, Any]) -> list[Taps]:
        return gathering(axis, outputs, _kept(axis), self.padding_mode)

    def gradient_taps(self, axis: Sliding, steps: Mapping[str, Any]) -> tuple[list[Taps], Array | None]:
        if self.padding_mode == "constant":
            return scattering(axis, _kept(axis), range(axis.length)), None
        padded = range((axis.length - 1) * axis.stride + axis.extent if axis.length else 0)
        copies = index_map(np.array(padded, np.int64) - axis.begin, _kept(axis), self.padding_mode)
        return scattering(replace(axis, begin=0), padded, range(axis.length)), copies

    def provenance(self, shape: Shape, at: Shape) -> Provenance:
        axes, full = self.sliding(shape), (0,) * self.missing_axes + tuple(at)
        starts = [full[number] * axis.stride - axis.begin for number, axis in zip(self.axes, axes, strict=True)]
        taps = [range(start, start + axis.extent, axis.dilation) for start, axis in zip(starts, axes, strict=True)]
        padding = [[0, 0], *([axis.begin, axis.end] for axis in axes)]
        padding.insert(self.channel_axis, [0, 0])
        return Provenance(padding[self.missing_axes :], self.behind(shape, at, taps))

    def larger_shape(self, shape: Shape) -> Shape:
        sizes = list(self.full_shape(shape))
        for number, axis in zip(self.axes, self.sliding(shape), strict=True):
            if axis.size >= max(axis.extent, axis.stride):
                sizes[number] += axis.stride
        return tuple(sizes[self.missing_axes :])

    def respellings(self, shape: Shape) -> Iterator[Self]:
        axes = self.sliding(shape)
        symmetric = tuple((axis.begin, axis.begin) for axis in axes)
        for padding in (self.widths(shape), *_WORDS, symmetric, tuple((a.begin, a.overreach) for a in axes)):
            yield self.but(padding=padding)

    def essence(self, shape: Shape) -> list[tuple[object, ...]]:
        repeats = self.padding_mode != "constant"
        return [(axis.length, axis.begin, repeats and _kept(axis)) for axis in self.sliding(shape)]

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        halves = tuple((extent // 2, extent // 2) for extent in self.extents)
        if self.padding == halves or self.padding == "causal":
            yield self.but(padding="same")
        elif self.pads_same:
            yield self.but(padding=halves)


def _kept(axis: Sliding) -> range:
    """The cells that a negative width leaves."""
    return range(max(-axis.begin, 0), axis.size + min(axis.end, 0))
