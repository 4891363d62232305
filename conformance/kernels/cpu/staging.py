"""Moving a band's cells between a tensor and float64 in scratch memory. `bands` makes the tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from conformance.kernels.cpu.arithmetic import STORED_AS, narrowed, widened
from conformance.kernels.cpu.bands import ANYWHERE
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.statements import Memory, loop
from conformance.kernels.cpu.vectors import Number, Value, concatenate, only_where, select, transposed

RUN_LANES = VECTOR_BYTES // 4
SQUARE = 8
"""So many channels of so many pixels are transposed at once."""


class TensorForm(NamedTuple):
    """What is compiled in of a tensor."""

    dtype: str
    step: int | None
    """Between the cells of a run. None where the channels are neighbours."""
    magnitudes: bool = False
    """Whether cells are read without their signs, and as 0 where they are not finite."""

    def widened(self, cells: Value) -> Value:
        wide = widened(cells, self.dtype)
        return only_where(wide.apply("fabs") < math.inf, wide.apply("fabs")) if self.magnitudes else wide


class TensorSetup(NamedTuple):
    """What arrives at run time."""

    batch_stride: Number
    channel_stride: Number
    step: Number
    table: Number
    """Where its table starts among the kernel's numbers."""
    entries: Number
    pitch: Number
    """Between two channels' lines."""


class Run(NamedTuple):
    """Neighbouring entries. The first so many `cells` lie a step apart from `place` on, and the others lie nowhere."""

    entry: Value
    place: Value
    cells: Value


@dataclass(frozen=True)
class Staged:
    """Some channels of one band of a tensor. Its two subclasses arrange them in scratch memory."""

    form: TensorForm
    setup: TensorSetup
    tensor: Memory
    numbers: Memory
    lines: Memory
    """With room for `SQUARE` more channels than are used."""
    spare: Memory
    """A vector that stands in for cells that lie nowhere: zeros to load, or a place to store to."""
    batch: Value
    band: Value
    channel: Value
    channels: Value

    @property
    def first(self) -> Memory:
        elements = self.tensor.after(0, STORED_AS[self.form.dtype])
        return elements.after(self.batch * self.setup.batch_stride + self.channel * self.setup.channel_stride)

    def runs(self) -> Iterator[Run]:
        table = self.numbers.after(self.setup.table)
        for run in loop(table.load(self.band), table.load(self.band + 1), len(Run._fields)):
            yield Run(*(table.load(run + field) for field in range(len(Run._fields))))

    def or_spare(self, exists: Value, cells: Memory) -> Memory:
        return Memory.at(select(exists, cells.address, self.spare.address), cells.element)


class Planar(Staged):
    """A line for each channel. The table holds runs of `RUN_LANES`, or with channels last each entry's place."""

    def load(self) -> None:
        if self.form.step:
            for cells, line, count in self._vectors():
                line.store(0, self.form.widened(cells.load_first(0, RUN_LANES, count, self.form.step)))
            return
        for pixels, lines, count in self._squares():
            for line, row in zip(lines, transposed([one.load_first(0, SQUARE, count) for one in pixels]), strict=True):
                line.store(0, self.form.widened(row))

    def store(self) -> None:
        if self.form.step:
            for cells, line, count in self._vectors():
                cells.store_first(0, narrowed(line.load(0, RUN_LANES), self.form.dtype), count, self.form.step)
            return
        for pixels, lines, count in self._squares():
            rows = [narrowed(line.load(0, SQUARE), self.form.dtype) for line in lines]
            for pixel, column in zip(pixels, transposed(rows), strict=True):
                pixel.store_first(0, column, count)

    def _vectors(self) -> Iterator[tuple[Memory, Memory, Value]]:
        """Loops over the runs of each channel: their cells, their part of the line, and the number of cells."""
        for channel in loop(0, self.channels):
            plane = self.first.after(channel * self.setup.channel_stride)
            line = self.lines.after(channel * self.setup.pitch)
            for run in self.runs():
                yield plane.after(run.place), line.after(run.entry), run.cells

    def _squares(self) -> Iterator[tuple[list[Memory], list[Memory], Value]]:
        """Loops over the squares: each pixel's cells, each channel's part of its line, and the channels left."""
        table, first = self.numbers.after(self.setup.table + self.band * self.setup.entries), self.first
        for entry in loop(0, self.setup.entries, SQUARE):
            for channel in loop(0, self.channels, SQUARE):
                places = [table.load(entry + pixel) for pixel in range(SQUARE)]
                pixels = [self.or_spare(place > ANYWHERE, first.after(place + channel)) for place in places]
                lines = [self.lines.after((channel + line) * self.setup.pitch + entry) for line in range(SQUARE)]
                yield pixels, lines, self.channels - channel


class Interleaved(Staged):
    """One line, whose entries are vectors of `RUN_LANES` channels. The table holds runs of `SQUARE`."""

    def load(self) -> None:
        for run in self.runs():
            if self.form.step:
                rows = [plane.load_first(0, SQUARE, run.cells, self.form.step) for plane in self._planes(run)]
                squares = [transposed(rows[at : at + SQUARE]) for at in range(0, RUN_LANES, SQUARE)]
                pixels = list(map(concatenate, zip(*squares, strict=True)))
            else:
                pixels = [pixel.load_first(0, RUN_LANES, self.channels) for pixel in self._pixels(run)]
            for number, cells in enumerate(pixels):
                self.lines.store((run.entry + number) * RUN_LANES, self.form.widened(cells))

    def store_run(self, run: Run, sums: Sequence[Value]) -> None:
        """Given a vector for each of its entries."""
        pixels = [narrowed(total, self.form.dtype) for total in sums]
        if not self.form.step:
            for pixel, cells in zip(self._pixels(run), pixels, strict=True):
                pixel.store_first(0, cells, self.channels)
            return
        squares = ([one.take_lanes(range(at, at + SQUARE)) for one in pixels] for at in range(0, RUN_LANES, SQUARE))
        rows = [row for square in squares for row in transposed(square)]
        for plane, row in zip(self._planes(run), rows, strict=True):
            plane.store_first(0, row, run.cells, self.form.step)

    def _planes(self, run: Run) -> list[Memory]:
        first, stride = self.first.after(run.place), self.setup.channel_stride
        return [self.or_spare(self.channels > lane, first.after(lane * stride)) for lane in range(RUN_LANES)]

    def _pixels(self, run: Run) -> list[Memory]:
        first = self.first.after(run.place)
        return [self.or_spare(run.cells > number, first.after(number * self.setup.step)) for number in range(SQUARE)]
