"""An unpooling's output size, and how its indices count."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from conformance.core.dtypes import Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import NONE, Reach
from conformance.core.param import Draw, Param
from conformance.core.windows import Sliding
from conformance.operators.pooling import NUMBERINGS, adaptive
from conformance.operators.pooling import sliding_params as pooling
from conformance.operators.pooling.placement import check_steps
from conformance.operators.spatial import SpatialOperation


def _of_the_pool(param: Param, **changes: Any) -> Param:
    """Native calls describe the pool that they undo, and take the output's default size from that."""
    return replace(param, in_cases=False, others=lambda unpool, shape: (), **changes)


def _draw_size(draw: Draw) -> list[Any]:
    stride = draw.chosen.get("stride") or draw.chosen["kernel"]
    sizes = [
        draw.shape[axis] * step + draw.rng.randrange(step) for axis, step in zip(draw.spatial, stride, strict=True)
    ]
    return [*draw.sometimes([sizes], 6), None]


KERNEL = _of_the_pool(pooling.KERNEL, default=1, draw=lambda draw: [draw.per_axis(1, 2, 2, 3, 4)])
STRIDE = _of_the_pool(pooling.STRIDE)
PADDING = _of_the_pool(
    pooling.PADDING,
    words=("valid",),
    levels=lambda bound: [(width, width) for width in range(min(bound, 2))],
    draw=lambda draw: draw.sometimes([[length // 2 for length in draw.chosen["kernel"]]], 5),
)
OUTPUT_SIZE = replace(
    adaptive.OUTPUT_SIZE,
    description="The output's spatial sizes.",
    always_written=False,
    simpler=lambda length: [] if length == 1 else [None, *adaptive.OUTPUT_SIZE.simpler(length)],
    others=lambda unpool, shape: [(None,) * len(unpool.output_size)],
    levels=lambda bound: [None],
    draw=_draw_size,
)
NUMBERING = Param(
    name="numbering",
    description="How the indices count, as for max_pool. Default: plane.",
    spelling="word",
    words=NUMBERINGS,
    default="plane",
    simpler=lambda value: (),
    others=lambda unpool, shape: NUMBERINGS,
    levels=lambda bound: (),
    draw=lambda draw: draw.sometimes(NUMBERINGS, 8),
)


@dataclass(frozen=True, kw_only=True)
class MaxUnpool(SpatialOperation):
    """An output size of None is that of the smallest input which the pool would have made this one from."""

    has_windows = False

    kernel: Annotated[Shape, KERNEL]
    stride: Annotated[Shape, STRIDE]
    padding: Annotated[str | Pairs, PADDING]
    output_size: Annotated[tuple[int | None, ...], OUTPUT_SIZE]
    numbering: Annotated[str, NUMBERING]

    @property
    def counted_axes(self) -> list[int]:
        """The axes of the output that an index counts through, the slowest first."""
        return {
            "plane": list(self.axes),
            "image": list(range(1, self.rank)),
            "tensor": list(range(self.rank)),
            "tensor_transposed": [0, self.channel_axis, *reversed(self.axes)],
        }[self.numbering]

    @property
    def moving_axes(self) -> Sequence[int]:
        return range(self.rank)  # Not every axis moves, but the indices would have to be parted with the input.

    @property
    def is_planewise(self) -> bool:
        return self.numbering == "plane"

    @property
    def reach(self) -> list[Reach]:
        return [Reach(window=1, period=1, ample=3) for _ in self.axes]

    def default_lengths(self, shape: Shape) -> Shape:
        sizes, widths = self.full_shape(shape), self.widths(shape)
        each = zip(self.axes, self.kernel, self.stride, widths, strict=True)
        return tuple((sizes[axis] - 1) * stride + kernel - sum(pair) for axis, kernel, stride, pair in each)

    def lengths(self, shape: Shape) -> Shape:
        each = zip(self.output_size, self.default_lengths(shape), strict=True)
        return tuple(default if length is None else length for length, default in each)

    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        for kernel, stride, pair in zip(self.kernel, self.stride, self.widths(shape), strict=True):
            check_steps(Sliding(0, 0, kernel, stride))
            if min(pair) < 0:
                raise InvalidCase(f"pooling padding must not be negative, but is {min(pair)}")
        lengths, sizes = self.lengths(shape), list(self.full_shape(shape))
        if min(lengths) < (1 if math.prod(shape) else 0):
            raise InvalidCase(f"output_size must leave room for a cell, but is {list(lengths)}")
        sizes[self.axes.start : self.axes.stop] = lengths
        return tuple(sizes[self.missing_axes :])

    def widths(self, shape: Shape) -> Pairs:
        return ((0, 0),) * len(self.axes) if isinstance(self.padding, str) else self.padding

    def largest_window(self, shape: Shape) -> int:
        return 1

    def provenance(self, shape: Shape, at: Shape) -> None:
        """The indices decide it, and they are shown."""

    def larger_shape(self, shape: Shape) -> Shape:
        """The same one, because many calls spell the output's size."""
        return shape

    def in_case_terms(self, shape: Shape) -> Self:
        ones = (1,) * len(self.axes)
        return self.but(kernel=ones, stride=ones, padding="valid", output_size=self.lengths(shape))

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        sizes, lengths = self.full_shape(shape), self.lengths(shape)
        strides = tuple(max(length // max(sizes[axis], 1), 1) for axis, length in zip(self.axes, lengths, strict=True))
        rests = [length - (sizes[a] - 1) * step for a, length, step in zip(self.axes, lengths, strides, strict=True)]
        widths = [max(-((rest - 1) // 2), 0) for rest in rests]
        fitted = self.but(
            kernel=tuple(rest + 2 * width for rest, width in zip(rests, widths, strict=True)),
            stride=strides,
            padding=tuple((width, width) for width in widths),
            output_size=(None,) * len(lengths),
        )
        sized = (self, self.but(output_size=lengths), fitted, self.in_case_terms(shape))
        variants = (one.but(numbering=numbering) for numbering in (self.numbering, *NUMBERINGS) for one in sized)
        return (one for one in dict.fromkeys(variants) if one != self and self.is_equivalent(one, shape))

    def is_equivalent(self, other: Self, shape: Shape) -> bool:
        """Numberings differ only in the axes that have several cells."""
        try:
            mine, theirs = (self.full_shape(one.output_shape(shape)) for one in (self, other))
        except InvalidCase:
            return False
        counted, others = ([axis for axis in one.counted_axes if mine[axis] != 1] for one in (self, other))
        return (mine, counted) == (theirs, others)

    def comparable(self) -> Self:
        return self.but(padding=self.widths(()))

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        yield from ()

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        return {
            **super().traits(shape, valid=valid),
            "padding": any(map(any, self.widths(shape))),
            "an output size": self.lengths(shape) != self.default_lengths(shape),
        }
