"""Pools whose windows are all alike and evenly spaced."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Annotated, Any, Self

from conformance.core.dtypes import Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import NONE, Reach
from conformance.core.param import is_list
from conformance.core.windows import Sliding
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.placement import Placement, check_steps, place
from conformance.operators.pooling.sliding_params import CEIL_MODE, DILATION, KERNEL, PADDING, PADDINGS, STRIDE


@dataclass(frozen=True, kw_only=True)
class SlidingPooling(Pooling):
    """The lists cover the spatial axes, or every axis when the window also moves over batch or channels."""

    kernel: Annotated[Shape, KERNEL]
    stride: Annotated[Shape, STRIDE]
    dilation: Annotated[Shape, DILATION]
    padding: Annotated[str | Pairs, PADDING]
    ceil_mode: Annotated[bool, CEIL_MODE]

    @classmethod
    def entries(cls, params: Mapping[str, Any], rank: int) -> int:
        return rank if is_list(params.get("kernel")) and len(params["kernel"]) == rank else rank - 2

    def canonical(self) -> Self:
        """Drops the batch and channel entries of a full-length window that leaves those axes alone."""
        if len(self.kernel) < self.rank:
            return self
        lists, spatial = self.lists(), slice(self.spatial_axes.start, self.spatial_axes.stop)
        for name, entries in lists.items():
            if {entries[0], entries[self.channel_axis]} != {self.parameters[name].idle}:
                return self
        return self.but(**{name: entries[spatial] for name, entries in lists.items()})

    @property
    def axes(self) -> range:
        return range(self.rank) if len(self.kernel) == self.rank else self.spatial_axes

    @property
    def pads_same(self) -> bool:
        return self.padding in ("same", "same_lower")

    @property
    def reach(self) -> list[Reach]:
        each = zip(self.kernel, self.stride, self.dilation, strict=True)
        return [Reach(kernel, period=max(stride, 1), ample=2 * kernel * gap + stride) for kernel, stride, gap in each]

    def placed(self, entry: int, size: int, steps: Mapping[str, Any]) -> Sliding:
        padding = self.padding if isinstance(self.padding, str) else self.padding[entry]
        axis = Sliding(size, 0, self.kernel[entry], self.stride[entry], self.dilation[entry])
        check_steps(axis)
        if not isinstance(padding, str) and min(padding) < 0:
            raise InvalidCase(f"pooling padding must not be negative, but is {min(padding)}")
        return place(axis, padding, Placement(**steps), ceil_mode=self.ceil_mode)

    def sliding(self, shape: Shape, conventions: Set[str] = NONE) -> list[Sliding]:
        """The geometry of each of `axes`."""
        every = self.geometry(shape, conventions)
        return [axis for number in self.axes if isinstance(axis := every[number], Sliding)]

    def larger_shape(self, shape: Shape) -> Shape:
        sizes = list(self.full_shape(super().larger_shape(shape)))
        for number, axis in zip(self.axes, self.sliding(shape), strict=True):
            if axis.size >= max(axis.extent, axis.stride):
                sizes[number] += axis.stride
        return tuple(sizes[self.missing_axes :])

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        variants = (variant for geometry in self._respellings(shape) for variant in geometry.variants())
        return (one for one in dict.fromkeys(variants) if one != self and self.is_equivalent(one, shape))

    def variants(self) -> list[Self]:
        """Itself, and with other options that may make no difference."""
        return [self]

    def _respellings(self, shape: Shape) -> Iterator[Self]:
        yield self
        axes = self.sliding(shape)
        # A window of one cell has no gaps.
        pool = self.but(dilation=tuple(axis.dilation if axis.kernel > 1 else 1 for axis in axes))
        yield pool
        floor, symmetric = pool.but(ceil_mode=False), tuple((axis.begin, axis.begin) for axis in axes)
        if self.ceil_mode:
            # Padding short of a whole window leaves out, at every size, the window that would start beyond the input.
            yield floor.but(padding=tuple((a.begin, min(a.end + a.stride - 1, a.extent - 1)) for a in axes))
        for padding in (self.widths(shape), tuple((a.begin, a.overreach) for a in axes), *PADDINGS, symmetric):
            yield floor.but(padding=padding)
        yield pool.but(padding=symmetric, ceil_mode=True)

    def is_equivalent(self, other: Self, shape: Shape) -> bool:
        try:
            return self.essence(shape) == other.essence(shape)
        except InvalidCase:
            return False

    def essence(self, shape: Shape) -> list[tuple[int, ...]]:
        """All of the padding and rounding that the answer depends on."""
        return [(axis.length, axis.begin) for axis in self.sliding(shape)]

    def comparable(self) -> Self:
        unpadded = not isinstance(self.padding, str) and not any(map(any, self.padding))
        return self.but(padding="valid") if unpadded else self

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        half_padded = all(max(axis.begin, axis.end) == axis.kernel // 2 > 0 for axis in self.sliding(shape))
        if self.padding != "same" and (self.ceil_mode or half_padded):
            yield self.but(padding="same")
        if self.pads_same:
            yield self.but(padding=tuple(((axis.extent - 1) // 2,) * 2 for axis in self.sliding(shape)))

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        axes = self.sliding(shape) if valid else []
        return {
            **super().traits(shape, valid=valid),
            "`same` padding": self.pads_same,
            "padding": any(axis.begin or axis.end for axis in axes),
            "uneven padding": any(axis.begin != axis.end for axis in axes),
            "stride above kernel": any(axis.stride > axis.kernel for axis in axes),
            "a window longer than the input": any(axis.extent > axis.size for axis in axes),
        }
