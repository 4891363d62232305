"""The traversal of a pool's backward vector kernel. Each input cell sums what its `readers` contribute, in their order.

So no two threads write to one cell, and all but a norm have the general kernel's bits. Items are (tile, input row).
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from conformance.kernels.cpu.arithmetic import narrowed
from conformance.kernels.cpu.readers import LANES, WIDE, Readers, Ring, usual_counts
from conformance.kernels.cpu.runtime_axes import Odometer, RuntimeAxis
from conformance.kernels.cpu.statements import Memory, Variable, cases, loop, repeat, stepping, vector_loop
from conformance.kernels.cpu.vectors import (
    F32,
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


class Total:
    """The sum of a vector of cells' contributions. `unrolled` says that no run-time loop adds them."""

    def __init__(self, dtype: str, lanes: int, *, unrolled: bool) -> None:
        # -0 is the sum that changes nothing, so the compiler drops the first addition.
        self._dtype, self._sum = dtype, Variable(splat(-0.0 if unrolled else 0.0, F64, lanes))
        self._amounts: list[Value] | None = [] if unrolled else None

    @property
    def in_float64(self) -> Value:
        return self._sum.get()[0]

    def add(self, amount: Value) -> None:
        self._sum.set(self.in_float64 + amount.to(F64))
        if self._amounts is not None:
            self._amounts.append(amount)

    def rounded(self) -> Value:
        """Adding 0 turns -0 into 0, as if the sum had started there. Contributions in a ring are never -0."""
        amounts, total = self._amounts, self.in_float64
        zero = 0.0 if amounts == [] else -0.0
        if not amounts or amounts[0].element != F32:
            return narrowed(total + zero, self._dtype)
        # One addition in float32 rounds as it does by way of float64. The compiler then drops the wide sum.
        narrow: Value = (reduce(operator.add, amounts) if len(amounts) <= 2 else total.to(F32)) + zero
        return narrow


def _gradient(readers: Readers, total: Total, cells: Value) -> Value:
    """In the dtype. A norm's also depends on the cells themselves."""
    if readers.sharing == "norm":
        return narrowed(readers.norm_gradient(total.in_float64, cells) + 0.0, readers.dtype)
    return total.rounded()


@dataclass(frozen=True)
class InputRow:
    readers: Readers
    source: Ring
    outer: Value
    level: Value
    line: Value
    count: Value
    """Of the output rows that read it."""

    @property
    def position(self) -> Number:
        """Of its first cell in the plane."""
        return (self.level * self.readers.axes[1].size + self.line) * self.readers.axes[2].size

    def cells(self, column: Value, at: Number, lanes: int) -> Value:
        """Elements of x, from `at` after a column's first. They are read only where they matter."""
        if not self.readers.reads_cells:
            return splat(0.0, F64, lanes)
        cell = self.outer * math.prod(axis.size for axis in self.readers.axes) + self.position + column
        return self.readers.cells(cell * self.readers.setup.channels + at, lanes)

    def reading_rows(self, count: int | None) -> Iterator[Value]:
        """Where each has its column 0 in the source. The loop is unrolled if their count is given."""
        depth, height, _ = self.readers.axes
        for front in depth.holding(self.level, *depth.reaching(self.level)):
            for top in height.holding(self.line, *height.reaching(self.line), count):
                yield self.source.row(self.level, front, top)


def gather(readers: Readers, first: Value, last: Value) -> None:
    (depth, height, width), setup = readers.axes, readers.setup
    rows = setup.outer * depth.size * height.size
    for tile in loop(first // rows, (last - 1) // rows + 1):
        left = tile * setup.tile
        right = smaller(left + setup.tile, width.size)
        source = Ring(readers, width.reaching(left)[0], width.reaching(right - 1)[1])
        along = _by_runs(readers, left, right) if readers.phase is None else partial(_by_phase, readers, left, right)
        start, stop = larger(first - tile * rows, 0), smaller(last - tile * rows, rows)
        end = select((right - left).equals(width.size), stop * width.size * setup.channels, 0)
        odometer = Odometer(start, [depth.size, height.size])
        for row in loop(start, stop):
            outer, level, line = odometer.take()
            top, bottom = height.reaching(line)
            source.prepare(outer, level, line)
            readers.dx.seek((row * width.size + left) * setup.channels, end)
            along(InputRow(readers, source, outer, level, line, splat(bottom - top)))


def _by_phase(readers: Readers, left: Value, right: Value, row: InputRow) -> None:
    """One channel, and a small stride. Cells a stride apart have their readers side by side, so they share a vector."""
    width, stride, phase = readers.axes[2], readers.axes[2].stride, readers.phase or 0
    first_output = (left + width.begin - phase) // stride
    usual = [] if readers.shares_ties else sorted({counts[:1] for counts in usual_counts(readers.axes)})
    for (rows,) in cases([row.count], usual):
        widths = (4 * LANES, LANES) if stride * 4 * LANES <= WIDE and not usual else (LANES,)
        for at, lanes in vector_loop((right - left + stride - 1) // stride, widths):
            column, count = left + at * stride, lanes * stride
            positions = (row.position + column).to(I32) + iota(I32, lanes) * stride
            cells = row.cells(column, 0, count)
            own_cells = [cells.take_lanes(range(offset, count, stride)) for offset in range(stride)]
            totals = [Total(readers.dtype, lanes, unrolled=rows is not None) for _ in own_cells]
            for start in row.reading_rows(rows):
                for step in repeat(width.kernel):
                    # Going back along a window, which is going on through the outputs.
                    offset, shift = tap_phase(width, phase, width.kernel - 1 - step)
                    contribution = row.source.load(start + first_output + at + shift, lanes)
                    totals[offset].add(readers.received(contribution, positions + offset, own_cells[offset]))
            gradients = [_gradient(readers, total, own) for total, own in zip(totals, own_cells, strict=True)]
            readers.dx.here().store(at * stride, interleaved(gradients))
    readers.dx.advance(right - left)


def tap_phase(width: RuntimeAxis, phase: int, tap: Number) -> tuple[int, Number]:
    """Which of a stride's worth of cells a window's tap can fall on, and that window's distance from their own."""
    distance = tap * width.dilation
    offset = (distance - phase) % width.stride if width.stride > 1 else 0
    return offset, (offset + phase - distance) // width.stride


def interleaved(parts: Sequence[Value]) -> Value:
    """The first cell of each, then the second of each, and so on."""
    stride, lanes = len(parts), parts[0].lanes
    return concatenate(parts).take_lanes([cell % stride * lanes + cell // stride for cell in range(lanes * stride)])


def _by_runs(readers: Readers, left: Value, right: Value) -> Callable[[InputRow], None]:
    """Vectors lie along a pixel's channels, or with one channel along a run of cells that have the same readers."""
    width, channels, one_channel = readers.axes[2], readers.setup.channels, readers.one_channel
    table, runs = _table_of_runs(readers, left, right)
    usual = [] if one_channel or readers.shares_ties else usual_counts(readers.axes)

    def load(row: InputRow, output: Value, at: Value, lanes: int) -> State:
        if one_channel:
            return tuple(splat(part, part.element, lanes) for part in row.source.load(output, 1))
        return row.source.load(output + at, lanes)

    def along(row: InputRow) -> None:
        for run in loop(0, runs):
            column, first, stop, end = (table.load(3 * run + number) for number in range(4))
            count = end - column if one_channel else channels
            for rows, columns in cases([row.count, stop - first], usual):
                for at, lanes in vector_loop(count, (2 * LANES,) if one_channel or usual else (WIDE, LANES)):
                    cells = row.cells(column, at, lanes)
                    total = Total(readers.dtype, lanes, unrolled=rows is not None)
                    positions = splat((row.position + column).to(I32), I32, lanes)
                    positions += at.to(I32) + iota(I32, lanes) if one_channel else 0
                    for start in row.reading_rows(rows):
                        for output in width.holding(column, first, stop, columns):
                            contribution = load(row, start + output * channels, at, lanes)
                            total.add(readers.received(contribution, positions, cells))
                    readers.dx.here().store(at, _gradient(readers, total, cells))
            readers.dx.advance(count)

    return along


def _table_of_runs(readers: Readers, left: Value, right: Value) -> tuple[Memory, Value]:
    """Each run's first column and range of readers, then where the last run ends. Also the number of runs."""
    width, table, runs = readers.axes[2], readers.scratch.line(I64), Variable(0)
    for column, cursor in stepping(left, right):
        (run,), (first, stop) = runs.get(), map(splat, width.reaching(column))
        for number, entry in enumerate((column, first, stop)):
            table.store(3 * run + number, entry)
        end = column + 1
        if readers.one_channel and width.is_dense:
            next_starts = select(stop < width.length, width.origin(stop), right)
            first_stops = select(first < stop, width.stop(first), right)
            end = smaller(smaller(next_starts, first_stops), right)
        cursor.set(end)
        runs.set(run + 1)
    table.store(3 * runs.get()[0], right)
    return table, runs.get()[0]
