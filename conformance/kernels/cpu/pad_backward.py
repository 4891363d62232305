"""The backward vector kernel of a pad. An input row sums the output rows that were made of it, in their order."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conformance.core.windows import FILL
from conformance.kernels.cpu.arithmetic import STORED_AS, narrowed, widened
from conformance.kernels.cpu.board import Piece
from conformance.kernels.cpu.pad_rows import TILE_CELLS, CellRun, pad_rows
from conformance.kernels.cpu.runtime_axes import Odometer
from conformance.kernels.cpu.scratch import Scratch, scratch_sizes
from conformance.kernels.cpu.statements import Memory, branch, loop, vector_loop
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.cpu.vectors import F64, Number, Value, larger, select, smaller, splat
from conformance.kernels.task import PadTask

LANES = 8
CELLS_PER_NS = 8


class PadBackwardSetup(NamedTuple):
    """The numbers that arrive at run time. After them come the runs, each row's first reader, and the readers."""

    rows: Number
    output_rows: Number
    """These two count within a group."""
    size: Number
    length: Number
    width: Number
    tile: Number
    runs: Number
    buffer_bytes: Number
    line_bytes: Number


@dataclass(frozen=True)
class PadBackwardForm:
    """The tensors are dy and dx. Items are (group, input row, tile)."""

    dtype: str
    traversal: str = "pad"

    def emit(self, piece: Piece) -> None:
        setup = PadBackwardSetup._make(map(piece.numbers.load, range(len(PadBackwardSetup._fields))))
        runs = piece.numbers.after(len(setup))
        first_readers = runs.after(len(CellRun._fields) * setup.runs)
        readers = first_readers.after(setup.rows + 1)
        scratch = Scratch(piece.scratch, setup.buffer_bytes, setup.line_bytes)
        dy, dx = (tensor.after(0, STORED_AS[self.dtype]) for tensor in piece.tensors[:2])
        stream, sums = Stream(dx, scratch), scratch.line(F64)
        odometer = Odometer(piece.first, [setup.rows, (setup.size + setup.tile - 1) // setup.tile])
        for at in loop(0, setup.tile * setup.width, LANES):
            sums.store(at, splat(0.0, F64, LANES))
        for _ in loop(piece.first, piece.last):
            group, row, tile = odometer.take()
            left, right = tile * setup.tile, smaller((tile + 1) * setup.tile, setup.size)
            for reader in loop(first_readers.load(row), first_readers.load(row + 1)):
                dy_row = dy.after((group * setup.output_rows + readers.load(reader)) * setup.length * setup.width)
                for number in loop(0, setup.runs):
                    self._add_run(sums, dy_row, _clipped(CellRun.at(runs, number), left, right), setup.width)
            stream.seek(((group * setup.rows + row) * setup.size + left) * setup.width, 0)
            for at in loop(0, (right - left) * setup.width, LANES):
                stream.here().store(at, narrowed(sums.load(at, LANES), self.dtype))
                sums.store(at, splat(0.0, F64, LANES))
            stream.advance((right - left) * setup.width)

    def _add_run(self, sums: Memory, dy: Memory, run: CellRun, width: Value) -> None:
        def add(output: Value, source: Value, count: Value) -> None:
            for at, lanes in vector_loop(count, (LANES,), slack=0):
                given = widened(dy.load(output + at, lanes), self.dtype)
                sums.store(source + at, sums.load(source + at, lanes) + given)

        for ascends in branch(run.slope > 0):
            if ascends:
                add(run.output * width, run.source * width, larger(run.cells, 0) * width)
            else:
                for cell in loop(0, run.cells):
                    add((run.output + cell) * width, (run.source + cell * run.slope) * width, width)


def _clipped(run: CellRun, left: Value, right: Value) -> CellRun:
    """The part whose sources lie in a tile, with those counted from its start. Its `cells` may be negative."""
    skipped = larger(select(run.slope > 0, left - run.source, run.source - (right - 1)), 0)
    stop = smaller(select(run.slope > 0, right - run.source, run.source - left + 1), run.cells)
    level_cells = select((run.source >= left) & (run.source < right), run.cells, 0)
    cells = select(run.slope.equals(0), level_cells, stop - skipped)
    return CellRun(run.output + skipped, run.source + skipped * run.slope - left, cells, run.slope)


@lru_cache(maxsize=16)
def plan(task: PadTask) -> VectorPlan | None:
    """None where only the general kernel will do."""
    if (view := pad_rows(task)) is None:
        return None
    readers = np.argsort(view.sources, kind="stable")
    first_readers = np.searchsorted(view.sources[readers], np.arange(view.rows + 1))
    runs = [run for run in view.runs if run.source != FILL]
    tile = min(view.axis.size, TILE_CELLS // view.width)
    buffer_bytes, line_bytes, scratch_bytes = scratch_sizes(0, TILE_CELLS)
    setup = PadBackwardSetup(
        rows=view.rows,
        output_rows=len(readers),
        size=view.axis.size,
        length=view.axis.length,
        width=view.width,
        tile=tile,
        runs=len(runs),
        buffer_bytes=buffer_bytes,
        line_bytes=line_bytes,
    )
    numbers = np.concatenate([np.array(setup), np.array(runs, np.int64).ravel(), first_readers, readers])
    items = view.groups * view.rows * -(-view.axis.size // tile)
    return VectorPlan(PadBackwardForm(task.dtype_name), numbers, items, scratch_bytes, task.cells // CELLS_PER_NS)
