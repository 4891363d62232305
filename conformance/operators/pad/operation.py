"""A pad's geometry: an index map for each axis."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from conformance.core.dtypes import Array, Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, NONE, Operation, Provenance, Reach
from conformance.core.windows import FILL, index_map
from conformance.operators.pad.params import MODE, PADS, VALUE


@dataclass(frozen=True, kw_only=True)
class Pad(Operation):
    has_channels = False
    has_windows = False

    pads: Annotated[Pairs, PADS]
    mode: Annotated[str, MODE] = "constant"
    value: Annotated[float, VALUE] = 0

    def canonical(self) -> Self:
        return self if self.mode == "constant" else self.but(value=0)

    @property
    def axes(self) -> range:
        return range(self.rank)

    @property
    def moving_axes(self) -> Sequence[int]:
        return [axis for axis, pair in enumerate(self.pads) if any(pair)]

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("values",)

    @property
    def is_planewise(self) -> bool:
        return True

    @property
    def reach(self) -> list[Reach]:
        return [Reach(window=1, period=1, ample=abs(begin) + abs(end) + 2) for begin, end in self.pads]

    def kept(self, shape: Shape, conventions: Set[str] = NONE) -> list[range]:
        """For each axis, the cells that the mode draws on. Conventions may replace this step."""
        step = self.geometry_steps(conventions).get(
            "kept", lambda size, begin, end: range(max(-begin, 0), size + min(end, 0))
        )
        return [step(size, *pair) for size, pair in zip(shape, self.pads, strict=True)]

    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        lengths = tuple(size + sum(pair) for size, pair in zip(shape, self.pads, strict=True))
        for axis, kept in enumerate(self.kept(shape, conventions)):
            if lengths[axis] < 0:
                raise InvalidCase(f"pads {list(self.pads[axis])} leave axis {axis} with {lengths[axis]} cells")
            if self.mode != "constant" and 0 not in lengths and not kept:
                raise InvalidCase(f"axis {axis} has no cell left for mode {self.mode} to repeat")
        return lengths

    def index_maps(self, shape: Shape) -> list[Array]:
        """For each axis of a valid pad, the input cell behind every output cell, or `FILL`."""
        each = zip(shape, self.pads, self.kept(shape), strict=True)
        return [index_map(np.arange(-begin, size + end), kept, self.mode) for size, (begin, end), kept in each]

    def widths(self, shape: Shape) -> Pairs:
        return self.pads

    def largest_window(self, shape: Shape) -> int:
        return 1

    def provenance(self, shape: Shape, at: Shape) -> Provenance:
        each = zip(self.index_maps(shape), at, strict=True)
        cells: list[Sequence[int]] = [[cell for cell in cells[i : i + 1] if cell != FILL] for cells, i in each]
        return Provenance([list(pair) for pair in self.pads], cells)

    def larger_shape(self, shape: Shape) -> Shape:
        # An axis that is padded more widely than it is long stays so, as that is often the point.
        return tuple(size + 1 if size > max(*pair, 0) else size for size, pair in zip(shape, self.pads, strict=True))

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        # A pad means the same in both layouts, but an API that pads only spatial axes needs to be told one.
        yield self.but(layout=self.other_layout)

    def comparable(self) -> Self:
        return self.but(layout=FIRST, value="nan" if self.value != self.value else self.value)

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        yield from ()

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        each = zip(map(max, self.pads), map(len, self.kept(shape)), strict=True)
        return {
            "negative widths": any(min(pair) < 0 for pair in self.pads),
            "a width as large as the axis": any(width >= kept > 0 and width > 1 for width, kept in each),
            "several axes": len(self.moving_axes) > 1,
        }
