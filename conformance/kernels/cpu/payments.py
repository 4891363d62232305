"""The walk of a pool's backward vector kernel. Each input cell gathers what the outputs pay it, in their order.

So it has the general kernel's bits, and no two threads write to one cell. A row of outputs is first turned into
float64 payments, in a ring of slots, from which every input row under it then reads. Items are (tile, input row).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

from conformance.kernels.cpu.arithmetic import divider, narrowed, undivided, widened
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.reductions import LEAST_LANES
from conformance.kernels.cpu.scratch import Buffer, Scratch
from conformance.kernels.cpu.statements import Memory, Variable, as_long_as, loop, repeat, vector_loop
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.tracks import Odometer, RowDivider, Track, cells_counted
from conformance.kernels.cpu.vectors import (
    F64,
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

LANES = LEAST_LANES
WIDE = VECTOR_BYTES
"""Eight registers of sums."""

Slots: TypeAlias = Callable[[], Iterator[Value]]
"""A loop over the output rows that pay an input row. It yields where each has its column 0 in the ring."""


class Setup(NamedTuple):
    """The numbers that arrive at run time, after the axes."""

    outer: Number
    channels: Number
    divisor: Number
    tile: Number
    """Cells of an input row that are made together."""
    pitch: Number
    """Elements in one slot of the ring."""
    ring: Number
    """Slots for each level of depth: a power of two."""
    slots: Number
    margin: Number
    """Elements of a slot that lie before its first output, and pay nothing."""
    past_cache: Number
    buffer_bytes: Number
    line_bytes: Number


@dataclass(frozen=True)
class Payers:
    """The arguments of one call of the kernel."""

    dy: Memory
    winners: Memory
    """Of a max: the position in the plane of the cell to pay, or minus the number of tied cells."""
    maxima: Memory
    x: Memory
    """This and the maxima are read only where ties share."""
    dx: Stream
    scratch: Scratch
    axes: Sequence[Track]
    setup: Setup
    dtype: str
    pays: str
    """`average`, `winner`, or for ties `split` or `all`."""
    divides_by: int
    phase: int | None
    """The width's leading padding modulo its stride, where lanes are neighbouring cells of the input."""

    @property
    def one_channel(self) -> bool:
        return isinstance(self.setup.channels, int)

    @property
    def shares_ties(self) -> bool:
        return self.pays in ("split", "all")

    def nothing(self, lanes: int) -> State:
        """A payment is an amount, a max's winner, and the value of its tied cells."""
        parts = splat(0.0, F64, lanes), splat(-1, I32, lanes), splat(float("nan"), F64, lanes)
        return parts[: 1 if self.pays == "average" else 3 if self.shares_ties else 2]

    def payment(self, output: Value, lanes: int, divide: Callable[[Value], Value]) -> State:
        depth, height, width = self.axes
        limit = self.setup.outer * depth.length * height.length * width.length * self.setup.channels
        amount = widened(self.dy.load_up_to(output, lanes, limit), self.dtype)
        if self.pays == "average":
            return (divide(amount),)
        winner = self.winners.load_up_to(output, lanes, limit)
        if not self.shares_ties:
            return amount, winner
        amount = amount / larger(0 - winner, 1).to(F64) if self.pays == "split" else amount
        maximum = widened(self.maxima.load_up_to(output, lanes, limit), self.dtype)
        return amount, winner, select(winner < 0, maximum, float("nan"))

    def cells(self, element: Value, lanes: int) -> Value:
        depth, height, width = self.axes
        limit = self.setup.outer * depth.size * height.size * width.size * self.setup.channels
        return widened(self.x.load_up_to(element, lanes, limit), self.dtype)

    def add(self, total: Variable, payment: State, positions: Value, cells: Value) -> None:
        """Adds to the sums of the cells at these positions in the plane."""
        (before,) = total.get()
        if self.pays == "average":
            total.set(before + payment[0])
            return
        is_paid = (
            payment[1].equals(positions) | payment[2].equals(cells)
            if self.shares_ties
            else payment[1].equals(positions)
        )
        total.set(select(is_paid, before + payment[0], before))


def gather(payers: Payers, first: Value, last: Value) -> None:
    (depth, height, width), setup = payers.axes, payers.setup
    rows, ring = setup.outer * depth.size * height.size, payers.scratch.buffer(payers.nothing(1))
    for tile in loop(first // rows, (last - 1) // rows + 1):
        left = tile * setup.tile
        right = smaller(left + setup.tile, width.size)
        outputs = width.reaching(left)[0], width.reaching(right - 1)[1]
        for at in loop(0, setup.slots * setup.pitch, LANES):
            ring.store(at, payers.nothing(LANES))
        stage = _stager(payers, ring, *outputs)
        along = (
            partial(_by_phase, payers, ring, left, right)
            if payers.phase is not None
            else _by_runs(payers, ring, left, right)
        )
        start, stop = larger(first - tile * rows, 0), smaller(last - tile * rows, rows)
        odometer, staged = Odometer(start, [depth.size, height.size]), Variable(0)
        for row in loop(start, stop):
            outer, level, line = odometer.take()
            levels, lines = depth.reaching(level), height.reaching(line)
            # One row ahead, because a load that straddles two recent stores would stall.
            ahead = height.reaching(smaller(line + 1, height.size - 1))[1]
            for top in loop(larger(select(line > 0, staged.get()[0], 0), lines[0]), ahead):
                for front in depth.holding(level, *levels):
                    stage(_slot(setup, front - levels[0], top), outer, splat(front), top)
            staged.set(splat(ahead))
            slots = partial(_paying_slots, payers, level, line, outputs[0])
            payers.dx.seek((row * width.size + left) * setup.channels)
            along(slots, row * width.size, (level * height.size + line) * width.size)
    payers.dx.close()


def _slot(setup: Setup, level: Number, line: Number) -> Number:
    return (level * setup.ring + (line & (setup.ring - 1))) * setup.pitch + setup.margin


def _paying_slots(payers: Payers, level: Value, line: Value, first_output: Number) -> Iterator[Value]:
    depth, height, _ = payers.axes
    levels, lines = depth.reaching(level), height.reaching(line)
    for front in depth.holding(level, *levels):
        for top in height.holding(line, *lines):
            yield _slot(payers.setup, front - levels[0], splat(top)) - first_output * payers.setup.channels


def _stager(payers: Payers, ring: Buffer, first: Number, stop: Number) -> Callable[[Value, Value, Value, Value], None]:
    """What turns these columns of an output row into payments."""
    (depth, height, width), setup, divides_by = payers.axes, payers.setup, payers.divides_by
    count, row_divider = splat(stop - first), None
    if payers.pays == "average" and payers.one_channel:
        tables = [payers.scratch.line(F64) for _ in range(3)]
        row_divider = RowDivider(
            tables,
            count,
            lambda at: cells_counted([width.window(larger(first + at, 0))], divides_by, setup.divisor),
            payers.dtype,
        )

    def stage(slot: Value, outer: Value, level: Value, line: Value) -> None:
        above = [depth.window(level), height.window(line)]
        source = (((outer * depth.length + level) * height.length + line) * width.length + first) * setup.channels
        if payers.pays == "average" and not payers.one_channel:
            for column in loop(0, count):
                windows, start = [*above, width.window(first + column)], column * setup.channels
                divide = divider(cells_counted(windows, divides_by, setup.divisor), payers.dtype)
                for at, lanes in vector_loop(setup.channels, (4 * LANES, LANES)):
                    ring.store(slot + start + at, payers.payment(source + start + at, lanes, divide))
            return
        if row_divider:
            row_divider.begin_row(cells_counted(above, divides_by))
        for at, lanes in vector_loop(count * setup.channels, (LANES,) if row_divider else (2 * LANES, LANES)):
            ring.store(slot + at, payers.payment(source + at, lanes, row_divider.at(at) if row_divider else undivided))
        ring.store(slot + count * setup.channels, payers.nothing(LANES))

    return stage


def _by_phase(
    payers: Payers, ring: Buffer, left: Value, right: Value, slots: Slots, row: Value, position: Value
) -> None:
    """One channel, and a small stride. Cells a stride apart have their payers side by side, so they share a vector."""
    width, stride, phase = payers.axes[2], payers.axes[2].stride, payers.phase or 0
    widths = (4 * LANES, LANES) if stride * 4 * LANES <= WIDE else (LANES,)
    for at, lanes in vector_loop((right - left + stride - 1) // stride, widths):
        column = left + at * stride
        output = (column + width.begin - phase) // stride
        totals = [Variable(splat(-0.0, F64, lanes)) for _ in range(stride)]
        positions = (position + column).to(I32) + iota(I32, lanes) * stride
        cells = payers.cells(row + column, lanes * stride) if payers.shares_ties else splat(0.0, F64, lanes * stride)
        for slot in slots():
            for step in repeat(width.kernel):
                # Going back along a window, which is going on through the outputs.
                distance = (width.kernel - 1 - step) * width.dilation
                offset = (distance - phase) % stride if stride > 1 else 0
                payment = ring.load(slot + output + (offset + phase - distance) // stride, lanes)
                payers.add(
                    totals[offset], payment, positions + offset, cells.take_lanes(range(offset, lanes * stride, stride))
                )
        parts = concatenate([narrowed(total.get()[0], payers.dtype) for total in totals])
        interleaved = parts.take_lanes([cell % stride * lanes + cell // stride for cell in range(lanes * stride)])
        payers.dx.here().store(at * stride, interleaved)
    payers.dx.advance(right - left)


def _by_runs(payers: Payers, ring: Buffer, left: Value, right: Value) -> Callable[[Slots, Value, Value], None]:
    """Vectors lie along a pixel's channels, or with one channel along a run of cells that have the same payers."""
    width, channels = payers.axes[2], payers.setup.channels
    table, runs = _table_of_runs(payers, left, right)

    def along(slots: Slots, row: Value, position: Value) -> None:
        for run in loop(0, runs):
            column, first, stop, end = (table.load(3 * run + number) for number in range(4))
            count = end - column if payers.one_channel else channels
            for at, lanes in vector_loop(
                count, (2 * LANES,) if payers.one_channel else (WIDE, 4 * LANES, LANES)[WIDE == 4 * LANES :]
            ):
                total = Variable(splat(-0.0, F64, lanes))
                positions = splat((position + column).to(I32), I32, lanes)
                positions += at.to(I32) + iota(I32, lanes) if payers.one_channel else 0
                cells = payers.cells((row + column) * channels + at, lanes) if payers.shares_ties else total.get()[0]
                for slot in slots():
                    for output in width.holding(column, first, stop):
                        if payers.one_channel:
                            payment = tuple(splat(part, part.element, lanes) for part in ring.load(slot + output, 1))
                        else:
                            payment = ring.load(slot + output * channels + at, lanes)
                        payers.add(total, payment, positions, cells)
                payers.dx.here().store(at, narrowed(total.get()[0], payers.dtype))
            payers.dx.advance(count)

    return along


def _table_of_runs(payers: Payers, left: Value, right: Value) -> tuple[Memory, Value]:
    """Each run's first column and range of payers, then where the last run ends. Also the number of runs."""
    width, table, cursor = payers.axes[2], payers.scratch.line(I64), Variable(left, 0)
    for _ in as_long_as(lambda: cursor.get()[0] < right):
        column, run = cursor.get()
        first, stop = map(splat, width.reaching(column))
        for number, entry in enumerate((column, first, stop)):
            table.store(3 * run + number, entry)
        end = column + 1
        if payers.one_channel and width.is_dense:
            next_starts, first_stops = (
                select(stop < width.length, width.origin(stop), right),
                select(first < stop, width.stop(first), right),
            )
            end = smaller(smaller(next_starts, first_stops), right)
        cursor.set(end, run + 1)
    table.store(3 * cursor.get()[1], right)
    return table, cursor.get()[1]
