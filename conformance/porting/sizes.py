"""The input sizes at which a port is tried.

Along one axis, geometry repeats with a period (the stride) once the axis is longer than its windows. So a finite list
stands for all sizes: every size up to that length, then one whole period.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput
from conformance.core.operation import Operation

MOST_SIZES = 512
"""Along one axis."""
_MOST_COMBINATIONS = 9
_MODEST_CELLS, _THINNED_CELLS, _LARGE_CELLS = 1 << 14, 1 << 16, 1 << 20
_NAMES = {1: ["length"], 2: ["height", "width"], 3: ["depth", "height", "width"]}


@dataclass(frozen=True)
class SizedAxis:
    number: int
    name: str
    """As a sentence calls it."""
    given: int
    ample: int
    """Beyond this size, the geometry repeats."""
    period: int
    telling: tuple[int, ...] = ()
    """Further sizes to try, which no period stands for."""

    def sizes(self, within: range, periods: int) -> list[int]:
        """Those that stand for the range, ascending: its small sizes, then so many whole periods."""
        stop = max(within.start, self.ample + 1) + periods * self.period
        return list(range(within.start, min(stop, within.stop, within.start + 2 * MOST_SIZES)))


_EVERY = range(1, 1 << 62)


@dataclass(frozen=True)
class Sizes:
    given: Shape
    axes: tuple[SizedAxis, ...]
    """Those that the call pools or pads."""
    free_axes: tuple[SizedAxis, ...]
    """The batch and the channels, unless weights fix those."""

    @classmethod
    def of(cls, operation: Operation, shape: Shape) -> Self:
        reach, skipped = dict(zip(operation.axes, operation.reach, strict=True)), operation.missing_axes
        moving = [axis for axis in operation.axes if axis in operation.moving_axes] or operation.axes
        has_weights = any(operand.implies for operand in operation.operands)
        axes, free_axes = [], []
        for number, size in enumerate(shape):
            axis, name = number + skipped, _name(operation, number + skipped)
            if axis in moving:
                telling = tuple(operation.telling_sizes(operation.axes.index(axis)))
                axes.append(SizedAxis(number, name, size, reach[axis].ample, reach[axis].period, telling))
            elif not (has_weights and axis == operation.channel_axis):
                free_axes.append(SizedAxis(number, name, size, ample=1, period=1))
        return cls(shape, tuple(axes), tuple(free_axes))

    @property
    def modest(self) -> Shape:
        """The given shape. If that is large: the smallest with its remainders at which the geometry repeats."""
        if math.prod(self.given) <= _MODEST_CELLS:
            return self.given
        spare = {axis: max(axis.given - axis.ample - 2, 0) for axis in self.axes}
        return self._with({axis: axis.given - cells // axis.period * axis.period for axis, cells in spare.items()})

    @property
    def distant(self) -> Shape:
        """With the given remainders, but too far away for a call that spells its output's size."""
        far = {axis: self.modest[axis.number] + min(3 * axis.period, MOST_SIZES) for axis in self.axes}
        is_near = any(abs(size - axis.given) < 3 * axis.period for axis, size in far.items())
        return self._with({axis: axis.given + min(3 * axis.period, MOST_SIZES) for axis in far} if is_near else far)

    @property
    def is_complete(self) -> bool:
        """Whether `sweep` stands for all sizes. It does not for a huge window."""
        return all(axis.ample + axis.period <= MOST_SIZES for axis in self.axes)

    def sweep(self) -> list[Shape]:
        """The given shape, its neighbours, every remainder, and last the small sizes, downwards."""
        near = [self._with({axis: self.modest[axis.number] + step for axis in self.axes}) for step in (1, -1)]
        # The user's own remainder comes first, as a search that cannot serve them all keeps the earlier shapes.
        shapes = [self._other_batch(), self.distant, *near, *self._telling(_EVERY)]
        if self.is_complete:
            shapes += [*self._mixed(_EVERY), *self._side_by_side([axis.sizes(_EVERY, 1) for axis in self.axes])]
        return _distinct([self.given, *sorted(shapes, key=lambda shape: not self.is_usual(shape))])

    def within(self, wanted: range) -> list[Shape]:
        """The given shape, and those that stand for a range of sizes on each axis."""
        lists = [[*axis.sizes(wanted, 2), wanted[-1]] for axis in self.axes]
        if any(len(sizes) > 2 * MOST_SIZES for sizes in lists):
            raise BadInput(f"with so large a window, --sizes can span at most {2 * MOST_SIZES - 1:,} sizes")
        shapes = [*self._mixed(wanted), *self._telling(wanted), *self._side_by_side(lists)]
        return _distinct([self.given, self._other_batch(), *shapes])

    def along(self, axis: SizedAxis) -> list[Shape]:
        """Shapes that differ from the given one on this axis alone: enough of them to see each remainder twice."""
        sizes = [*axis.sizes(_EVERY, 2), axis.given, axis.given + axis.period]
        return _distinct(self._with({axis: size}) for size in sizes)

    def apart(self, shape: Shape) -> list[Shape]:
        """The shape's size on each axis in turn, with the given sizes on the others."""
        return _distinct(self._with({axis: shape[axis.number]}) for axis in self.axes)

    def is_usual(self, shape: Shape) -> bool:
        """False where an axis is about as short as a window, and shorter than the user's."""
        return all(shape[axis.number] >= min(axis.given, axis.ample // 2 + 1) for axis in self.axes)

    def _other_batch(self) -> Shape:
        sizes = {axis.number: 3 if axis.given == 2 else 2 for axis in self.free_axes}
        return tuple(sizes.get(number, size) for number, size in enumerate(self.modest))

    def _side_by_side(self, lists: list[list[int]]) -> Iterator[Shape]:
        """Takes every axis down its list at once, as a call may cost a compile. Large shapes go an axis at a time."""
        for turn in reversed(range(max(map(len, lists), default=0))):
            each = zip(self.axes, lists, strict=True)
            shape = self._with({axis: sizes[min(turn, len(sizes) - 1)] for axis, sizes in each})
            yield from [shape] if math.prod(shape) <= _LARGE_CELLS else self.apart(shape)

    def _telling(self, within: range) -> Iterator[Shape]:
        """Each axis takes its own in turn, while the others are as short as they may be and still show a border."""
        short = {axis: min(max(axis.ample + 1, within.start), within[-1]) for axis in self.axes}
        return (self._with(short | {axis: size}) for axis in self.axes for size in axis.telling if size in within)

    def _mixed(self, within: range) -> Iterator[Shape]:
        """Every combination of the axes' remainders where there are few. Otherwise each axis one cell ahead."""
        starts = [max(axis.ample + 1, within.start) for axis in self.axes]
        steps: Iterable[Iterable[int]] = [[int(axis is ahead) for axis in self.axes] for ahead in self.axes]
        if 1 < math.prod(axis.period for axis in self.axes) <= _MOST_COMBINATIONS:
            steps = itertools.product(*(range(axis.period) for axis in self.axes))
        for step in steps:
            sizes = {axis: start + cells for axis, start, cells in zip(self.axes, starts, step, strict=True)}
            if all(size in within for size in sizes.values()) and math.prod(shape := self._with(sizes)) <= _LARGE_CELLS:
                yield shape

    def _with(self, sizes: Mapping[SizedAxis, int]) -> Shape:
        """The given shape with these sizes, and with a smaller batch and fewer channels if it is large."""
        changed = {axis.number: size for axis, size in sizes.items()}
        shape = tuple(changed.get(number, size) for number, size in enumerate(self.given))
        if math.prod(shape) <= _THINNED_CELLS:
            return shape
        free = {axis.number for axis in self.free_axes}
        return tuple(min(size, 2) if number in free else size for number, size in enumerate(shape))


def _name(operation: Operation, axis: int) -> str:
    if operation.has_channels and axis in operation.spatial_axes:
        return f"the {_NAMES[len(operation.spatial_axes)][operation.spatial_axes.index(axis)]}"
    if operation.has_channels:
        return "the number of channels" if axis else "the batch size"
    return f"x.shape[{axis - operation.missing_axes}]"


def _distinct(shapes: Iterable[Shape]) -> list[Shape]:
    return [shape for shape in dict.fromkeys(shapes) if min(shape, default=1) > 0]
