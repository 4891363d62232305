"""What a vector kernel sees as it is compiled: (outer, depth, height, width, channels) tensors and their windows."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from conformance.kernels.cpu.reductions import NO_CELL, Reduction
from conformance.kernels.cpu.statements import Memory, Variable, branch, repeat
from conformance.kernels.cpu.vectors import F64, I32, I64, Number, State, Value, iota, larger, select, smaller, splat
from conformance.kernels.task import BY_CELLS, BY_KERNEL, BY_PADDED

LANES = 8
WIDE = 32
"""Several registers at once hide the latency of a merge, and share the cost of a loop."""
UNROLLED_TAPS = 27
CACHE_LINE = 64
PREFETCH_BYTES = 16384
STATE_BYTES = 8
"""The most that one part of a state takes."""


class Track(NamedTuple):
    """An `Axis` whose numbers may be known only at run time."""

    size: Number
    length: Number
    kernel: Number
    """The constant 0 on an adaptive axis."""
    stride: Number
    dilation: Number
    begin: Number
    end: Number

    @property
    def adaptive(self) -> bool:
        return isinstance(self.kernel, int) and self.kernel == 0

    @property
    def absent(self) -> bool:
        """An axis that only fills the rank up to three. No other has a constant size."""
        return isinstance(self.size, int)

    def revisits(self, step: Number) -> bool:
        """Whether this tap is known to read what the window before has read."""
        known = all(isinstance(number, int) for number in (step, self.kernel, self.stride))
        return known and bool(step < self.kernel - self.stride)

    def origin(self, output: Value) -> Number:
        """Where the unclipped window starts."""
        return output * self.size // self.length if self.adaptive else output * self.stride - self.begin

    def stop(self, output: Value) -> Number:
        if self.adaptive:
            return ((output + 1) * self.size + self.length - 1) // self.length
        return self.origin(output) + (self.kernel - 1) * self.dilation + 1

    def taps_before(self, output: Value, limit: Number) -> Number:
        return smaller(larger(limit - self.origin(output) + self.dilation - 1, 0) // self.dilation, self.kernel)

    def window(self, output: Value, whole: bool = False) -> "AxisWindow":
        if self.adaptive:
            return AxisWindow(self.origin(output), self.stop(output) - self.origin(output))
        if whole or self.absent:
            return AxisWindow(0 if self.absent else self.origin(output), self.kernel)
        skipped = self.taps_before(output, 0)
        return AxisWindow(self.origin(output) + skipped * self.dilation, self.taps_before(output, self.size) - skipped)


class AxisWindow(NamedTuple):
    start: Number
    cells: Number


class Setup(NamedTuple):
    """The numbers that arrive at run time, after the axes."""

    outer: Number
    channels: Number
    divisor: Number
    tile: Number
    """Outputs of a row that are made together."""
    pitch: Number
    """Elements in one slot of the scratch buffer."""
    slots: Number
    index_scale: Number
    """What a step through the plane adds to an index; 0 where channels add nothing."""
    index_period: Number
    """After how many outer items the numbering starts again."""


@dataclass(frozen=True)
class Buffer:
    """States in scratch memory, one array for each part."""

    parts: tuple[Memory, ...]

    def load(self, position: Number, lanes: int) -> State:
        return tuple(part.load(position, lanes) for part in self.parts)

    def store(self, position: Number, state: State) -> None:
        for part, value in zip(self.parts, state, strict=True):
            part.store(position, value)


@dataclass(frozen=True)
class Frame:
    """The arguments of one call of a kernel, which makes the items from `first` up to `last`."""

    x: Memory
    values: Memory
    indices: Memory
    scratch: Memory
    first: Value
    last: Value
    axes: tuple[Track, Track, Track]
    setup: Setup
    reduction: Reduction
    divides_by: int
    itemsize: int

    @property
    def plane(self) -> Number:
        return self.axes[0].size * self.axes[1].size * self.axes[2].size

    @property
    def elements(self) -> Number:
        return self.setup.outer * self.plane * self.setup.channels

    def scratch_part(self, number: int, element: Any) -> Memory:
        """One of the equal parts into which the scratch memory is cut."""
        return self.scratch.after(number * STATE_BYTES * self.setup.slots * self.setup.pitch, element)

    def buffer(self) -> Buffer:
        return Buffer(tuple(self.scratch_part(i, part.element) for i, part in enumerate(self.reduction.empty(1))))

    def outputs(self) -> "Odometer":
        return Odometer(self.first, [axis.length for axis in self.axes])

    def cells_counted(self, axes: Sequence[Track], outputs: Sequence[Value]) -> Value:
        """These axes' factor in an average's denominator. Never 0, so that an empty window gives 0."""
        product: Number = 1
        for axis, output in zip(axes, outputs, strict=True):
            if self.divides_by == BY_CELLS:
                product *= axis.window(output).cells
            elif self.divides_by == BY_PADDED:
                product *= axis.taps_before(output, axis.size + axis.end)
            elif self.divides_by == BY_KERNEL:
                product *= axis.kernel
        return splat(larger(product, 1)).to(F64)

    def denominator(self, axes: Sequence[Track], outputs: Sequence[Value]) -> Value:
        return self.cells_counted(axes, outputs) * splat(self.setup.divisor).to(F64)

    def windows(self, axes: Sequence[Track], outputs: Sequence[Value]) -> Iterator[list[AxisWindow]]:
        """The outputs' window on each axis. A small constant kernel yields twice: whole, to unroll, and clipped."""
        places = list(zip(axes, outputs, strict=True))
        real = [(axis, output) for axis, output in places if not axis.absent]
        taps = math.prod(axis.kernel if isinstance(axis.kernel, int) else 0 for axis in axes)
        fits = [(axis.origin(output) >= 0) & (axis.stop(output) <= axis.size) for axis, output in real]
        for whole in branch(reduce(operator.and_, fits)) if fits and 0 < taps <= UNROLLED_TAPS else [False]:
            yield [axis.window(output, whole) for axis, output in places]

    def fold(self, lanes: int, counts: Sequence[Number], tap: Callable[..., State]) -> State:
        """Merge `tap(i, j, ...)` over a box."""

        def box(*chosen: Number) -> Iterator[tuple[Number, ...]]:
            if len(chosen) == len(counts):
                yield chosen
                return
            for step in repeat(counts[len(chosen)]):
                yield from box(*chosen, step)

        if not any(isinstance(count, Value) for count in counts):
            state, *others = (tap(*steps) for steps in box())
            for other in others:
                state = self.reduction.merge(state, other)
            return state
        total = Variable(*self.reduction.empty(lanes))
        for steps in box():
            total.set(*self.reduction.merge(total.get(), tap(*steps)))
        return total.get()

    def offset(self, steps: Sequence[Number], dilated: bool = True) -> Number:
        """The distance through the plane of some steps along the first axes."""
        distance: Number = 0
        for number, axis in enumerate(self.axes):
            step = steps[number] * (axis.dilation if dilated else 1) if number < len(steps) else 0
            distance = distance * axis.size + step
        return distance

    def corner(self, windows: Sequence[AxisWindow]) -> Number:
        return self.offset([window.start for window in windows], dilated=False)

    def along_width(self, outer: Value, cell: Number, lanes: int) -> State:
        """Neighbouring cells of a plane with one channel."""
        positions = splat(cell).to(I32) + iota(I32, lanes)
        return self.reduction.from_cells(self.x.load(outer * self.plane + cell, lanes), positions)

    def prefetch(self, memory: Memory, position: Number, lanes: int) -> None:
        """Fetches ahead by hand: the processor's own prefetcher misses several short rows read side by side."""
        for line in range(0, lanes if lanes > 1 else 0, CACHE_LINE // self.itemsize):
            memory.prefetch(position + (line + PREFETCH_BYTES // self.itemsize))

    def store(self, position: Value, state: State, denominator: Value, outer: Value, channel: Number = None) -> None:
        """Store outputs. With `channel` the lanes are channels, from that one on."""
        value, *winner = self.reduction.finish(state, denominator)
        self.values.store(position, value)
        if winner:
            setup = self.setup
            index = winner[0].to(I64)
            if channel is not None:
                counts_channels = setup.index_scale > 0
                index = select(counts_channels, index * setup.index_scale + iota(I64, index.lanes) + channel, index)
            index += outer % setup.index_period * self.plane * setup.channels
            self.indices.store(position, select(winner[0].equals(NO_CELL), -1, index))


class Odometer:
    """The coordinates (outer, ...) of consecutive outputs, without a division for each."""

    def __init__(self, start: Value, lengths: Sequence[Number]) -> None:
        self._lengths = lengths
        digits: list[Value] = []
        for length in reversed(lengths):
            start, digits = start // length, [start % length, *digits]
        self._digits = Variable(start, *digits)

    def take(self) -> State:
        """The current coordinates. Moves on to the next."""
        current = self._digits.get()
        carry, following = splat(1), []
        for digit, length in zip(current[:0:-1], reversed(self._lengths), strict=True):
            wraps = (digit + carry).equals(length)
            following.append(select(wraps, 0, digit + carry))
            carry = select(wraps, splat(1), 0)
        self._digits.set(current[0] + carry, *reversed(following))
        return current
