"""The backward pass of a small max in one pass over memory, so that the winners never leave the cache.

Each row of outputs is put in a ring of slots, as dy and the number of the winning tap. Then the input rows that no
later window holds collect from the ring. Items are (plane, group), and a group is a stride's worth of input rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from conformance.kernels.cpu.gathering import Total, interleaved, tap_phase
from conformance.kernels.cpu.readers import Readers
from conformance.kernels.cpu.reductions import Reduction, Rule, argmax
from conformance.kernels.cpu.runtime_axes import RuntimeAxis
from conformance.kernels.cpu.scratch import Buffer
from conformance.kernels.cpu.statements import Memory, branch, loop, stepping, when
from conformance.kernels.cpu.traversals import quickest_order
from conformance.kernels.cpu.vectors import I32, Number, State, Value, iota, larger, select, smaller, splat
from conformance.kernels.task import Axis

OVERRUN = 128
"""A bound on how far a vector reads beyond a row. It exceeds 16 lanes of the largest stride, plus two kernels."""


def groups(axis: Axis | RuntimeAxis) -> Number:
    """How many runs of `stride` cells cover the axis and its leading padding."""
    return (axis.size + axis.begin + axis.stride - 1) // axis.stride


def traversal(readers: Readers, first: Value, last: Value) -> None:
    (_, height, width), setup, count = readers.axes, readers.setup, groups(readers.axes[1])
    spares = [readers.scratch.line(readers.x.element) for _ in ("x", "dy")]
    carried = Buffer(tuple(readers.scratch.line(part.element) for part in argmax(readers.dtype).empty(1)))
    ring = _Ring(readers, readers.scratch.buffer(readers.nothing(1)), spares, carried, Rule("argmax", readers.dtype))
    ring.clear(0, setup.slots * setup.pitch)

    def first_element(item: Value) -> Number:
        return (item // count * height.size + larger(height.origin(item % count), 0)) * width.size * setup.channels

    readers.dx.seek(first_element(first), first_element(last))
    for plane in loop(first // count, (last - 1) // count + 1):
        start, stop = larger(first - plane * count, 0), smaller(last - plane * count, count)
        # The ring is filled one row ahead, because a load that straddles two recent stores would stall.
        top = start - (height.kernel - 1) // height.stride
        for line in loop(top, stop + 1):
            for exists in branch((line >= 0) & (line < smaller(stop, height.length)), usually=True):
                if exists:
                    ring.fill(plane, line, is_first=line.equals(larger(top, 0)))
                else:
                    ring.clear(ring.slot(line), width.length * setup.channels)
            for _ in when(line > start):
                for reader_rows in _cells_of_group(height, line - 1):
                    (ring.add_to_row if readers.one_channel else ring.add_to_pixels)(reader_rows)


def _cells_of_group(axis: RuntimeAxis, group: Value) -> Iterator[list[tuple[Value, int]]]:
    """For each of its cells that exists: the outputs whose windows hold it, in order, and as which tap."""
    for offset in range(axis.stride):
        cell = axis.origin(group) + offset
        for _ in when((cell >= 0) & (cell < axis.size), usually=True):
            yield [(group - tap // axis.stride, tap) for tap in reversed(range(offset, axis.kernel, axis.stride))]


def _nearest_cells(axis: RuntimeAxis, output: Value) -> list[Value]:
    """For each tap of a window that is not empty. Reading a real cell again in place of padding changes no winner."""
    return [smaller(larger(axis.origin(output) + tap, 0), axis.size - 1) for tap in range(axis.kernel)]


@dataclass(frozen=True)
class _Ring:
    readers: Readers
    buffer: Buffer
    spares: Sequence[Memory]
    """For the rows of x and dy that lie too near their tensor's ends for whole vectors."""
    carried: Buffer
    """With one channel: the best cells of the row that two rows of windows share."""
    rule: Rule

    @property
    def reduction(self) -> Reduction:
        return argmax(self.rule.dtype)

    def slot(self, line: Value) -> Number:
        setup = self.readers.setup
        return (line & (setup.slots - 1)) * setup.pitch + setup.margin

    def clear(self, start: Number, count: Number) -> None:
        for at in loop(0, count, self.rule.lanes):
            self.buffer.store(start + at, self.readers.nothing(self.rule.lanes))

    def best(self, states: Sequence[State]) -> State:
        return reduce(self.reduction.extend or self.reduction.merge, states)

    def fill(self, plane: Value, line: Value, *, is_first: Value) -> None:
        readers, lanes = self.readers, self.rule.lanes
        (_, height, width), channels = readers.axes, readers.setup.channels
        inputs, outputs, lines = width.size * channels, width.length * channels, _nearest_cells(height, line)
        start = (plane * height.size + lines[0]) * inputs - (width.begin if readers.one_channel else 0)
        elements = readers.setup.outer * height.size * inputs
        x = readers.x.readable(start, height.kernel * inputs + OVERRUN, elements, self.spares[0])
        dy = readers.dy.readable(
            (plane * height.length + line) * outputs, outputs + lanes, readers.outputs, self.spares[1]
        )
        # Each row of the windows, and the number of its first tap.
        rows = [(x.after((each - lines[0]) * inputs), (each - height.origin(line)) * width.kernel) for each in lines]
        for at, winners in (
            self._winners_of_row(rows, is_first) if readers.one_channel else self._winners_of_pixels(rows)
        ):
            self.buffer.store(self.slot(line) + at, (readers.amount(dy.load(at, lanes)) + 0.0, winners))
        self.buffer.store(self.slot(line) + outputs, readers.nothing(lanes))

    def _winners_of_pixels(self, rows: Sequence[tuple[Memory, Value]]) -> Iterator[tuple[Value, Value]]:
        """Yields positions in the row of outputs, and the winning taps there."""
        width, channels, lanes = self.readers.axes[2], self.readers.setup.channels, self.rule.lanes
        for column in loop(0, width.length):
            for at in loop(0, channels, lanes):
                bests = []
                for step, (row, first_tap) in enumerate(rows):
                    states = []
                    if not self.readers.axes[1].revisits(step):
                        ahead = ((step - 1) * width.size + column * width.stride) * channels + at * width.stride
                        self.readers.dx.here().prefetch_ahead(ahead, lanes * width.stride)
                    for cell in _nearest_cells(width, column):
                        tap = splat((cell - width.origin(column)).to(I32), I32, lanes)
                        states.append(self.reduction.from_cells(row.load(cell * channels + at, lanes), tap))
                    key, tap = self.best(states)
                    bests.append((key, tap + first_tap.to(I32)))
                yield column * channels + at, self.best(bests)[1]

    def _winners_of_row(self, rows: Sequence[tuple[Memory, Value]], is_first: Value) -> Iterator[tuple[Value, Value]]:
        """Likewise for one channel, where a row starts with its padding and the lanes are neighbouring windows."""
        (_, height, width), lanes = self.readers.axes, self.rule.lanes
        order = quickest_order(self.rule, width.stride, lanes)
        carries = height.kernel == height.stride + 1
        for _ in when(carries and is_first, usually=False):
            for column in loop(0, width.length, lanes):
                self.carried.store(column, self._best_along(rows[0][0], column, order, whole=False))
        # No vector of windows that starts before this column has one that ends in the padding.
        inner_stop = select(width.stop(width.length - 1) <= width.size, width.length, width.whole_until() - lanes + 1)
        for first, cursor in stepping(0, width.length):
            for whole in branch((width.origin(first) >= 0) & (first < inner_stop)):
                for column in loop(first, inner_stop, lanes) if whole else [first]:
                    bests = []
                    for step, (row, first_tap) in enumerate(rows):
                        if not height.revisits(step):
                            row.prefetch_ahead(column * width.stride, lanes * width.stride)
                        if carries and step == 0:
                            key, tap = self.carried.load(column, lanes)
                        else:
                            key, tap = self._best_along(row, column, order, whole=whole)
                        bests.append((key, tap + first_tap.to(I32)))
                    if carries:
                        self.carried.store(column, (key, tap))
                    yield column, self.best(bests)[1].take_lanes(order)
                    cursor.set(column + lanes)

    def _best_along(self, row: Memory, column: Value, order: Sequence[int], *, whole: bool) -> State:
        width, lanes, states = self.readers.axes[2], self.rule.lanes, []
        origins = width.origin(column).to(I32) + iota(I32, lanes).take_lanes(order) * width.stride
        for step in range(width.kernel):
            # The taps within one stride share a load.
            shift = step % width.stride
            loaded = row.load(column * width.stride + step - shift, lanes * width.stride)
            cells = loaded.take_lanes([lane * width.stride + shift for lane in order])
            key, tap = self.reduction.from_cells(cells, splat(step, I32, lanes))
            inside = (origins + step >= 0) & (origins + step < width.size.to(I32))
            states.append((key if whole else select(inside, key, self.reduction.empty(lanes)[0]), tap))
        key, tap = self.best(states)
        # Padding wins only where all cells are -inf, and then the first real one should.
        return key, tap if whole else larger(tap, 0 - origins)

    def _passed_back(self, line: Value, at: Number, down: int, across: int) -> Value:
        """What a row of outputs, from `at` on, contributes to the cells that are this tap of their windows."""
        tap = splat(down * self.readers.axes[2].kernel + across, I32, self.rule.lanes)
        return self.readers.received(self.buffer.load(self.slot(line) + at, self.rule.lanes), tap, tap)

    def add_to_pixels(self, reader_rows: Sequence[tuple[Value, int]]) -> None:
        """Rows are long here. So this prefetches x for the next `fill`, which prefetches dx for this."""
        readers, (_, height, width), channels = self.readers, self.readers.axes, self.readers.setup.channels
        ahead = (height.kernel + height.stride) * width.size * channels
        for group in loop(0, groups(width)):
            for reader_columns in _cells_of_group(width, group):
                for at in loop(0, channels, self.rule.lanes):
                    total = Total(readers.dtype, self.rule.lanes, unrolled=True)
                    for line, down in reader_rows:
                        for column, across in reader_columns:
                            total.add(self._passed_back(line, column * channels + at, down, across))
                    readers.x.prefetch_ahead(readers.dx.position + ahead + at, self.rule.lanes)
                    readers.dx.here().store(at, total.rounded())
                readers.dx.advance(channels)

    def add_to_row(self, reader_rows: Sequence[tuple[Value, int]]) -> None:
        """One channel. Cells a stride apart have their readers side by side, so they share a vector."""
        readers, width, phase, lanes = self.readers, self.readers.axes[2], self.readers.phase or 0, self.rule.lanes
        first_output = (width.begin - phase) // width.stride
        for at in loop(0, (width.size + width.stride - 1) // width.stride, lanes):
            totals = [Total(readers.dtype, lanes, unrolled=True) for _ in range(width.stride)]
            for line, down in reader_rows:
                for across in reversed(range(width.kernel)):
                    cell, shift = tap_phase(width, phase, across)
                    totals[cell].add(self._passed_back(line, first_output + at + shift, down, across))
            readers.dx.here().prefetch_ahead(at * width.stride, lanes * width.stride)
            readers.dx.here().store(at * width.stride, interleaved([total.rounded() for total in totals]))
        readers.dx.advance(width.size)
