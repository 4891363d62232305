"""What a forward vector kernel sees as it is compiled: (outer, depth, height, width, channels) tensors and windows."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

from conformance.kernels.cpu.arithmetic import divider
from conformance.kernels.cpu.reductions import NO_CELL, Reduction, Rule, WindowTally
from conformance.kernels.cpu.runtime_axes import AxisWindow, Odometer, RuntimeAxis, cells_counted
from conformance.kernels.cpu.scratch import Scratch
from conformance.kernels.cpu.statements import Memory, Variable, branch, loop, repeat
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.vectors import (
    I32,
    I64,
    Number,
    State,
    Value,
    concatenate,
    iota,
    larger,
    select,
    smaller,
    splat,
)

UNROLLED_TAPS = 27


class PoolSetup(NamedTuple):
    """The numbers that arrive at run time, after the axes."""

    outer: Number
    channels: Number
    divisor: Number
    p_bits: Number
    tile: Number
    """Outputs of a row that are made together."""
    pitch: Number
    """Elements in one slot of the scratch buffer."""
    slots: Number
    index_scale: Number
    """What a step through the plane adds to an index; 0 where channels add nothing."""
    index_period: Number
    """After how many outer items the numbering starts again."""
    buffer_bytes: Number
    line_bytes: Number


@dataclass(frozen=True)
class Frame:
    """The arguments of one call of a kernel, which makes the items from `first` up to `last`."""

    x: Memory
    values: Stream | None
    indices: Stream | None
    """In the task's numbering if they are 64 bits wide, else as the reduction gives them."""
    scratch: Scratch
    first: Value
    last: Value
    axes: Sequence[RuntimeAxis]
    setup: PoolSetup
    rule: Rule
    reduction: Reduction
    divides_by: int

    @property
    def plane(self) -> Number:
        return self.axes[0].size * self.axes[1].size * self.axes[2].size

    @property
    def elements(self) -> Number:
        return self.setup.outer * self.plane * self.setup.channels

    @property
    def streams(self) -> list[Stream]:
        return [stream for stream in (self.values, self.indices) if stream]

    def seek(self, position: Value, stop: Number) -> None:
        for stream in self.streams:
            stream.seek(position, stop)

    def advance(self, count: Number) -> None:
        for stream in self.streams:
            stream.advance(count)

    def output_rows(self) -> Iterator[tuple[Value, Value, Value, Value, Value]]:
        """For items that are outputs: a loop over their rows. Yields outer, level, line and the range of columns."""
        length = self.axes[2].length
        self.seek(self.first * self.setup.channels, self.last * self.setup.channels)
        odometer = Odometer(self.first // length, [axis.length for axis in self.axes[:2]])
        for row in loop(self.first // length, (self.last - 1) // length + 1):
            outer, level, line = odometer.take()
            yield outer, level, line, larger(self.first - row * length, 0), smaller(self.last - row * length, length)

    def tally(self, windows: Sequence[AxisWindow]) -> WindowTally:
        divide = divider(cells_counted(windows, self.divides_by, self.setup.divisor), self.rule.dtype)
        return WindowTally(
            divide, math.prod(each.cells for each in windows), math.prod(each.padded for each in windows)
        )

    def windows(self, axes: Sequence[RuntimeAxis], outputs: Sequence[Value]) -> Iterator[list[AxisWindow]]:
        """The outputs' window on each axis. A small constant kernel yields twice: whole, to unroll, and clipped."""
        places = list(zip(axes, outputs, strict=True))
        real = [(axis, output) for axis, output in places if not axis.absent]
        taps = math.prod(axis.kernel if isinstance(axis.kernel, int) else 0 for axis in axes)
        fits = [(axis.origin(output) >= 0) & (axis.stop(output) <= axis.size) for axis, output in real]
        unrolls = fits and 0 < taps <= UNROLLED_TAPS and not self.rule.is_long
        for whole in branch(reduce(operator.and_, fits), usually=True) if unrolls else [False]:
            yield [axis.window(output, whole) for axis, output in places]

    def widths(self, counts: Sequence[Number]) -> tuple[int, ...]:
        """Of the vectors for a `fold`. Several registers at once share the cost of its loops, and hide its latency."""
        lanes = self.rule.lanes
        # With masks that span several registers, LLVM spends more on packing them than that saves.
        if self.rule.is_long or self.rule.name == "argmax" or not any(isinstance(count, Value) for count in counts):
            return (lanes,)
        return 4 * lanes, 2 * lanes, lanes

    def fold(self, lanes: int, counts: Sequence[Number], tap: Callable[..., State], *, of_cells: bool = False) -> State:
        """Merge `tap(i, j, ...)` over a box, in row-major order. `of_cells` says that each tap is one real cell."""
        if not self.rule.in_order and not any(isinstance(count, Value) for count in counts):
            merge = self.reduction.extend if of_cells and self.reduction.extend else self.reduction.merge
            return _in_pairs(merge, [partial(tap, *steps) for steps in box(counts)])
        total = Variable(*self.reduction.empty(lanes))
        for steps in box(counts):
            total.set(*self.reduction.merge(total.get(), tap(*steps)))
        return total.get()

    def only(self, wanted: Value, state: State) -> State:
        """The state with its other lanes emptied."""
        nothing = self.reduction.empty(wanted.lanes)
        return tuple(select(wanted, part, empty) for part, empty in zip(state, nothing, strict=True))

    def across(self, states: Sequence[State]) -> State:
        """Merges the lanes of each state. The answer has a lane for each, and they are a power of two."""
        size = states[0][0].lanes
        while size > 1:
            # Each vector holds groups of `size` lanes. Two vectors become one, whose groups are half as long.
            joined = [tuple(map(concatenate, zip(*states[i : i + 2], strict=True))) for i in range(0, len(states), 2)]
            size //= 2
            low = [lane for lane in range(joined[0][0].lanes) if lane // size % 2 == 0]
            halves = (low, [lane + size for lane in low])
            states = [
                self.reduction.merge(*(tuple(part.take_lanes(half) for part in state) for half in halves))
                for state in joined
            ]
        return tuple(map(concatenate, zip(*states, strict=True)))

    def offset(self, steps: Sequence[Number], dilated: bool = True) -> Number:
        """The distance through the plane of some steps along the first axes."""
        distance: Number = 0
        for number, axis in enumerate(self.axes):
            step = steps[number] * (axis.dilation if dilated else 1) if number < len(steps) else 0
            distance = distance * axis.size + step
        return distance

    def corner(self, windows: Sequence[AxisWindow]) -> Number:
        return self.offset([window.start for window in windows], dilated=False)

    def neighbours(self, outer: Value, first: Number, lanes: int, offset: Number = 0) -> State:
        """Neighbouring elements of a plane, `offset` after the first. Their positions are right with one channel."""
        cells = self.x.load(outer * self.plane * self.setup.channels + first + offset, lanes)
        return self.reduction.from_cells(cells, splat(first).to(I32) + iota(I32, lanes) + splat(offset).to(I32))

    def store(self, at: Number, state: State, tally: WindowTally, outer: Value, along_channels: bool = False) -> None:
        """Stores outputs, `at` elements after those that the streams have advanced over."""
        value, *winner = self.reduction.finish(state, tally)
        if self.values:
            self.values.here().store(at, value)
        if self.indices and self.indices.element == I32:
            self.indices.here().store(at, winner[0])
        elif self.indices:
            setup, index = self.setup, winner[0].to(I64)
            if along_channels:
                index = select(setup.index_scale > 0, index * setup.index_scale + iota(I64, index.lanes) + at, index)
            index += outer % setup.index_period * self.plane * setup.channels
            self.indices.here().store(at, select(winner[0].equals(NO_CELL), -1, index))


def _in_pairs(merge: Callable[[State, State], State], taps: Sequence[Callable[[], State]]) -> State:
    """As a tree, in which fewer merges wait for each other than in a chain."""
    half = len(taps) // 2
    return merge(_in_pairs(merge, taps[:half]), _in_pairs(merge, taps[half:])) if half else taps[0]()


def box(counts: Sequence[Number], *chosen: Number) -> Iterator[tuple[Number, ...]]:
    """Nested loops, of which those with a constant count are unrolled."""
    if len(chosen) == len(counts):
        yield chosen
        return
    for step in repeat(counts[len(chosen)]):
        yield from box(counts, *chosen, step)
