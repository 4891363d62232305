"""The vector kernel of a resize and of its gradient. It takes the two steps of `blending`, in that order.

Vectors lie along the channels. Where those are few, several output rows are made together and turned into lanes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conformance.kernels.cpu.arithmetic import STORED_AS, narrowed, widened
from conformance.kernels.cpu.board import Piece
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.runtime_axes import Odometer
from conformance.kernels.cpu.scratch import MOST_CELLS, rounded_up
from conformance.kernels.cpu.staging import RUN_LANES, SQUARE
from conformance.kernels.cpu.statements import Memory, Variable, loop, when
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.cpu.vectors import F64, I64, Number, State, Value, smaller, splat, transposed
from conformance.kernels.task import BLEND_HEADER, BlendTask

WIDE = VECTOR_BYTES // 2
"""Four registers of sums."""
_PRODUCTS_PER_NS = 8


class BlendSetup(NamedTuple):
    """The numbers that arrive at run time, before the task's table."""

    rows: Number
    channels: Number
    pitch: Number
    """Elements in a blended input row."""
    most_rows: Number
    """The most input rows behind an output row."""


class _Axis:
    """A `Blend` in the task's table."""

    def __init__(self, table: Memory, number: int) -> None:
        self.size, self.length, *columns = (table.load(number * BLEND_HEADER + field) for field in range(BLEND_HEADER))
        self._starts, self._cells, self._weights = map(table.after, columns)

    def taps(self, output: Value) -> Iterator[tuple[Value, Value]]:
        """Loops over the output's cells and their weights."""
        for tap in loop(self._starts.load(output), self._starts.load(output + 1)):
            yield self._cells.load(tap), self._weights.load(tap).bits_as(F64)


@dataclass(frozen=True)
class BlendForm:
    """What is compiled in. The tensors are the input and the output."""

    dtype: str
    rows_as_lanes: bool

    @property
    def traversal(self) -> str:
        return "rows as lanes" if self.rows_as_lanes else "channels as lanes"

    def emit(self, piece: Piece) -> None:
        (_Frame.rows_as_lanes if self.rows_as_lanes else _Frame.channels_as_lanes)(_Frame(self.dtype, piece))


def _total(terms: Iterator[tuple[Value, Value]], lanes: int) -> Value:
    total = Variable(splat(0.0, F64, lanes))
    for cells, weight in terms:
        total.set(cells.apply("fma", weight, total.get()[0]))
    return total.get()[0]


class _Frame:
    """The arguments of one call of the kernel."""

    def __init__(self, dtype: str, piece: Piece) -> None:
        self.dtype, self.piece = dtype, piece
        self.setup = setup = BlendSetup._make(map(piece.numbers.load, range(len(BlendSetup._fields))))
        self.depth, self.height, self.width = (_Axis(piece.numbers.after(len(setup)), axis) for axis in range(3))
        self.x, self.out = (tensor.after(0, STORED_AS[dtype]) for tensor in piece.tensors[:2])
        self.inputs, self.outputs = self.width.size * setup.channels, self.width.length * setup.channels
        self.weights = piece.scratch.after(0, F64)
        self.sources, self.blended = self.weights.after(setup.most_rows, I64), self.weights.after(2 * setup.most_rows)

    def blend_rows(self, place: State, into: Memory) -> None:
        (outer, level, line), count = place, Variable(0)
        for front, front_weight in self.depth.taps(level):
            for top, top_weight in self.height.taps(line):
                (number,) = count.get()
                self.sources.store(number, ((outer * self.depth.size + front) * self.height.size + top) * self.inputs)
                self.weights.store(number, front_weight * top_weight)
                count.set(number + 1)

        def terms(at: Value, lanes: int) -> Iterator[tuple[Value, Value]]:
            for number in loop(0, count.get()[0]):
                row = self.x.after(self.sources.load(number))
                cells = row.load(at, lanes) if lanes == WIDE else row.load_first(at, lanes, self.inputs - at)
                row.prefetch_ahead(at, lanes)
                yield widened(cells, self.dtype), self.weights.load(number)

        whole = self.inputs & -WIDE
        for start, stop, lanes in ((0, whole, WIDE), (whole, self.inputs, RUN_LANES // 2)):
            for at in loop(start, stop, lanes):
                into.store(at, _total(terms(at, lanes), lanes))

    def blend_cells(self, source: Memory, column: Value, pitch: Value, lanes: int) -> Value:
        terms = ((source.load(cell * pitch, lanes), weight) for cell, weight in self.width.taps(column))
        return narrowed(_total(terms, lanes), self.dtype)

    def channels_as_lanes(self) -> None:
        """Items are output rows."""
        channels, odometer = self.setup.channels, Odometer(self.piece.first, [self.depth.length, self.height.length])
        widths = [2 * WIDE, WIDE, SQUARE]
        edges = [0, *(channels & -lanes for lanes in widths[:-1]), channels]
        for row in loop(self.piece.first, self.piece.last):
            self.blend_rows(odometer.take(), self.blended)
            for lanes, start, stop in zip(widths, edges, edges[1:], strict=False):
                for _ in when(stop > start):
                    for column in loop(0, self.width.length):
                        pixel = self.out.after(row * self.outputs + column * channels)
                        for at in loop(start, stop, lanes):
                            cells = self.blend_cells(self.blended.after(at), column, channels, lanes)
                            pixel.store_first(at, cells, channels - at if lanes == SQUARE else splat(lanes))

    def rows_as_lanes(self) -> None:
        """Items are `RUN_LANES` output rows."""
        setup = self.setup
        turned = self.blended.after(SQUARE * setup.pitch)
        results = turned.after(RUN_LANES * setup.pitch, self.out.element)
        odometer = Odometer(self.piece.first * RUN_LANES, [self.depth.length, self.height.length])
        for first in loop(self.piece.first * RUN_LANES, self.piece.last * RUN_LANES, RUN_LANES):
            rows = smaller(setup.rows - first, RUN_LANES)
            for lane in loop(0, rows, SQUARE):
                for row in loop(0, smaller(rows - lane, SQUARE)):
                    self.blend_rows(odometer.take(), self.blended.after(row * setup.pitch))
                for at in loop(0, self.inputs, SQUARE):
                    square = [self.blended.load(row * setup.pitch + at, SQUARE) for row in range(SQUARE)]
                    for cell, lanes in enumerate(transposed(square)):
                        turned.store((at + cell) * RUN_LANES + lane, lanes)
            for channel in loop(0, setup.channels):
                source, pitch = turned.after(channel * RUN_LANES), setup.channels * RUN_LANES
                for column in loop(0, self.width.length):
                    results.store(
                        column * pitch + channel * RUN_LANES, self.blend_cells(source, column, pitch, RUN_LANES)
                    )
            for lane in loop(0, rows, SQUARE):
                for at in loop(0, self.outputs, SQUARE):
                    square = [results.load((at + cell) * RUN_LANES + lane, SQUARE) for cell in range(SQUARE)]
                    # Backwards, so that the last row's own cells replace those of the rows that do not exist.
                    for number, cells in reversed(list(enumerate(transposed(square)))):
                        target = self.out.after((first + smaller(lane + number, rows - 1)) * self.outputs)
                        target.store_first(at, cells, self.outputs - at)


@lru_cache(maxsize=64)
def plan(task: BlendTask) -> VectorPlan | None:
    """None where only `blending` will do, or where that is as quick."""
    (depth, height, width), form = task.axes, BlendForm(task.dtype_name, rows_as_lanes=task.channels < SQUARE)
    setup = BlendSetup(
        rows=task.outer * depth.length * height.length,
        channels=task.channels,
        pitch=rounded_up(width.size * task.channels, 2 * SQUARE) + SQUARE,
        most_rows=rounded_up(depth.most_taps * height.most_taps, SQUARE),
    )
    cells = 2 * setup.most_rows + setup.pitch
    if form.rows_as_lanes:
        cells += (SQUARE + RUN_LANES) * setup.pitch + RUN_LANES * (width.length * task.channels + SQUARE)
    if task.copies or not task.floating or 0 in task.shape or cells > MOST_CELLS:
        return None
    items = -(-setup.rows // RUN_LANES) if form.rows_as_lanes else setup.rows
    return VectorPlan(form, np.concatenate([setup, task.table]), items, 8 * cells, task.work // _PRODUCTS_PER_NS)
