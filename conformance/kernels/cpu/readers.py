"""What the outputs of a pool contribute in its backward vector kernel, and the ring in which the kernel finds that."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from conformance.kernels.cpu.arithmetic import divider, power, undivided, widened
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.reductions import LEAST_LANES
from conformance.kernels.cpu.runtime_axes import RowDivider, RuntimeAxis, cells_counted
from conformance.kernels.cpu.scratch import Buffer, Scratch
from conformance.kernels.cpu.statements import Memory, Variable, loop, vector_loop
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.vectors import (
    F64,
    I32,
    Number,
    State,
    Value,
    larger,
    only_where,
    select,
    smaller,
    splat,
)

LANES = LEAST_LANES
WIDE = VECTOR_BYTES
"""Eight registers of sums."""
UNROLLED_READERS = 9


class BackwardSetup(NamedTuple):
    """The numbers that arrive at run time, after the axes."""

    outer: Number
    channels: Number
    divisor: Number
    exponent_bits: Number
    """Of a norm: the distance of p from 1, as a float64."""
    tile: Number
    """Cells of an input row that are made together."""
    pitch: Number
    """Elements in one slot of the ring."""
    ring: Number
    """Slots for each level of depth: a power of two."""
    slots: Number
    margin: Number
    """Elements of a slot that lie before its first output, and contribute nothing."""
    buffer_bytes: Number
    line_bytes: Number


@dataclass(frozen=True)
class Readers:
    """The arguments of one call of the kernel."""

    dy: Memory
    winners: Memory
    """Of a max: the position in the plane of the cell that gets the gradient, or minus the number of tied cells."""
    values: Memory
    """The forward pass's: norms in float64, or maxima where ties share."""
    x: Memory
    """Read only where the values are."""
    dx: Stream
    scratch: Scratch
    axes: Sequence[RuntimeAxis]
    setup: BackwardSetup
    dtype: str
    sharing: str
    """`average`, `norm`, `winner`, or for ties `split` or `all`."""
    divides_by: int
    p: int | Literal["above 1", "below 1"]
    """Of a norm. Only a small whole number is compiled in."""
    phase: int | None
    """The width's leading padding modulo its stride, where lanes are neighbouring cells of the input."""

    @property
    def one_channel(self) -> bool:
        return isinstance(self.setup.channels, int)

    @property
    def shares_ties(self) -> bool:
        return self.sharing in ("split", "all")

    @property
    def goes_to_every_cell(self) -> bool:
        return self.sharing in ("average", "norm")

    @property
    def reads_cells(self) -> bool:
        return self.shares_ties or self.sharing == "norm"

    @property
    def outputs(self) -> Number:
        return math.prod(axis.length for axis in self.axes) * self.setup.outer * self.setup.channels

    def amount(self, dy: Value) -> Value:
        """A winner's float32 is widened only where a sum needs that."""
        return dy if self.sharing == "winner" and self.dtype == "float32" else widened(dy, self.dtype)

    def nothing(self, lanes: int) -> State:
        """A contribution is an amount, a max's winner, and the value of its tied cells."""
        parts = self.amount(splat(0, self.dy.element, lanes)), splat(-1, I32, lanes), splat(math.nan, F64, lanes)
        return parts[: 1 if self.goes_to_every_cell else 3 if self.shares_ties else 2]

    def contribution(self, output: Value, lanes: int, divide: Callable[[Value], Value] = undivided) -> State:
        self.dy.prefetch_ahead(output, lanes)
        amount = self.amount(self.dy.load_up_to(output, lanes, self.outputs))
        if self.sharing == "average":
            return (divide(amount),)
        if self.sharing == "norm":
            return (self._times_slope(amount, self.values.load_up_to(output, lanes, self.outputs), inverse=True),)
        winner = self.winners.load_up_to(output, lanes, self.outputs)
        if not self.shares_ties:
            return amount + 0.0, winner
        amount = amount / larger(0 - winner, 1).to(F64) if self.sharing == "split" else amount
        maximum = widened(self.values.load_up_to(output, lanes, self.outputs), self.dtype)
        return amount, winner, select(winner < 0, maximum, math.nan)

    def norm_gradient(self, total: Value, cells: Value) -> Value:
        """A cell's slope is `(|cell| / norm) ** (p - 1)`, and the contributions hold the norm's part."""
        amount = self._times_slope(select(cells < 0.0, 0.0 - total, total), cells.apply("fabs"), inverse=False)
        # Every norm is finite, so a cell that is not has no readers.
        return only_where(~(cells.equals(0.0) | total.equals(0.0)), amount)

    def _times_slope(self, amount: Value, size: Value, *, inverse: bool) -> Value:
        """`amount * size ** (p - 1)`, or over that power."""
        if self.p == 1:
            return amount
        factor = power(size, self.p - 1 if isinstance(self.p, int) else self.setup.exponent_bits.bits_as(F64))
        scaled: Value = amount * factor if inverse == (self.p == "below 1") else amount / factor
        return scaled

    def cells(self, element: Value, lanes: int) -> Value:
        depth, height, width = self.axes
        limit = self.setup.outer * depth.size * height.size * width.size * self.setup.channels
        return widened(self.x.load_up_to(element, lanes, limit), self.dtype)

    def received(self, contribution: State, positions: Value, cells: Value) -> Value:
        """What the cells at these positions in the plane get of a contribution."""
        if self.goes_to_every_cell:
            return contribution[0]
        is_winner = contribution[1].equals(positions)
        return only_where(is_winner | contribution[2].equals(cells) if self.shares_ties else is_winner, contribution[0])


def usual_counts(axes: Sequence[RuntimeAxis]) -> list[tuple[int, ...]]:
    """How many rows and columns of windows may hold a cell that is far from the borders. Empty where they are many."""
    depth, *counts = axes[0], *(axis.usual_readers for axis in axes[1:])
    if not depth.absent or not all(counts) or math.prod(map(max, counts)) > UNROLLED_READERS:
        return []
    return list(itertools.product(*counts))


class Ring:
    """Contributions in scratch memory. A row of outputs is turned into them once, for all the input rows under it."""

    def __init__(self, readers: Readers, first: Number, stop: Number) -> None:
        """It holds the columns from `first` up to `stop`."""
        self._readers, self._first, self._staged = readers, first, Variable(0)
        self._buffer = readers.scratch.buffer(readers.nothing(1))
        for at in loop(0, readers.setup.slots * readers.setup.pitch, LANES):
            self._buffer.store(at, readers.nothing(LANES))
        self._stage = _stager(readers, self._buffer, first, stop)

    def prepare(self, outer: Value, level: Value, line: Value) -> None:
        """Readies the contributions to an input row."""
        depth, height, _ = self._readers.axes
        levels, first = depth.reaching(level), height.reaching(line)[0]
        # One row ahead, because a load that straddles two recent stores would stall.
        ahead = height.reaching(smaller(line + 1, height.size - 1))[1]
        for top in loop(larger(select(line > 0, self._staged.get()[0], 0), first), ahead):
            for front in depth.holding(level, *levels):
                self._stage(self._slot(front - levels[0], top), outer, splat(front), top)
        self._staged.set(splat(ahead))

    def row(self, level: Value, front: Number, top: Number) -> Number:
        """Where an output row that reads this level has its column 0."""
        slot = self._slot(front - self._readers.axes[0].reaching(level)[0], splat(top))
        return slot - self._first * self._readers.setup.channels

    def load(self, position: Value, lanes: int) -> State:
        return self._buffer.load(position, lanes)

    def _slot(self, level: Number, line: Number) -> Number:
        setup = self._readers.setup
        return (level * setup.ring + (line & (setup.ring - 1))) * setup.pitch + setup.margin


def _stager(
    readers: Readers, ring: Buffer, first: Number, stop: Number
) -> Callable[[Value, Value, Value, Value], None]:
    """What turns these columns of an output row into contributions."""
    (depth, height, width), setup, divides_by = readers.axes, readers.setup, readers.divides_by
    count, row_divider = splat(stop - first), None
    if readers.sharing == "average" and readers.one_channel:
        tables = [readers.scratch.line(F64) for _ in range(3)]
        row_divider = RowDivider(
            tables,
            count,
            lambda at: cells_counted([width.window(larger(first + at, 0))], divides_by, setup.divisor),
            readers.dtype,
        )

    def stage(slot: Value, outer: Value, level: Value, line: Value) -> None:
        above = [depth.window(level), height.window(line)]
        source = (((outer * depth.length + level) * height.length + line) * width.length + first) * setup.channels
        if readers.sharing == "average" and not readers.one_channel:
            for column in loop(0, count):
                windows, start = [*above, width.window(first + column)], column * setup.channels
                divide = divider(cells_counted(windows, divides_by, setup.divisor), readers.dtype)
                for at, lanes in vector_loop(setup.channels, (4 * LANES, LANES)):
                    ring.store(slot + start + at, readers.contribution(source + start + at, lanes, divide))
            return
        if row_divider:
            row_divider.begin_row(cells_counted(above, divides_by))
        for at, lanes in vector_loop(count * setup.channels, (LANES,) if row_divider else (2 * LANES, LANES)):
            ring.store(
                slot + at, readers.contribution(source + at, lanes, row_divider.at(at) if row_divider else undivided)
            )
        ring.store(slot + count * setup.channels, readers.nothing(LANES))

    return stage
