"""The vector kernel of a large pad."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from conformance.kernels.cpu.board import Piece
from conformance.kernels.cpu.pad_rows import TILE_CELLS, CellRun, pad_rows
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.runtime_axes import Odometer
from conformance.kernels.cpu.scratch import Scratch, scratch_sizes
from conformance.kernels.cpu.statements import Memory, branch, loop
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.cpu.vectors import Number, Value, larger, smaller, splat
from conformance.kernels.task import PadTask

BYTES_PER_NS = 64


class PadSetup(NamedTuple):
    """The numbers that arrive at run time. After them come the runs, and the source of each row."""

    elements: Number
    rows: Number
    output_rows: Number
    size: Number
    length: Number
    width: Number
    runs: Number
    fill_bits: Number
    buffer_bytes: Number
    line_bytes: Number


@dataclass(frozen=True)
class PadForm:
    """The tensors are x and the output. Items are (group, output row, run)."""

    itemsize: int
    one_element: bool
    """Whether a cell is known to hold just one element."""
    traversal: str = "pad"

    def emit(self, piece: Piece) -> None:
        setup = PadSetup._make(map(piece.numbers.load, range(len(PadSetup._fields))))
        setup = setup._replace(width=1) if self.one_element else setup
        runs = piece.numbers.after(len(setup))
        sources, element = runs.after(len(CellRun._fields) * setup.runs), ir.IntType(8 * self.itemsize)
        x, output = (tensor.after(0, element) for tensor in piece.tensors[:2])
        stream = Stream(output, Scratch(piece.scratch, setup.buffer_bytes, setup.line_bytes))

        def position_of(item: Value) -> Number:
            return (item // setup.runs * setup.length + CellRun.at(runs, item % setup.runs).output) * setup.width

        stream.seek(position_of(piece.first), position_of(piece.last))
        first_row = piece.first // setup.runs
        odometer, lanes = Odometer(first_row, [setup.output_rows]), VECTOR_BYTES // self.itemsize
        for number in loop(first_row * setup.runs, piece.last, setup.runs):
            group, row = odometer.take()
            source = sources.load(row)
            for position in loop(larger(piece.first - number, 0), smaller(piece.last - number, setup.runs)):
                run = CellRun.at(runs, position)
                for fills in branch((source < 0) | (run.source < 0)):
                    if fills:
                        for at in loop(0, run.cells * setup.width, lanes):
                            stream.here().store(at, splat(setup.fill_bits.to(element), element, lanes))
                    else:
                        start = ((group * setup.rows + source) * setup.size + run.source) * setup.width
                        self._copy_run(stream.here(), x, start, run, setup)
                stream.advance(run.cells * setup.width)

    def _copy_run(self, target: Memory, x: Memory, start: Value, run: CellRun, setup: PadSetup) -> None:
        def copy(to: Number, source: Value, count: Value) -> None:
            lanes = VECTOR_BYTES // self.itemsize
            for at in loop(0, count, lanes):
                x.prefetch_ahead(source + at, lanes)
                target.store(to + at, x.load_up_to(source + at, lanes, setup.elements))

        for ascends in branch(run.slope > 0):
            if ascends:
                copy(0, start, run.cells * setup.width)
                continue
            for cell in loop(0, run.cells):
                source = start + cell * run.slope * setup.width
                if self.one_element:
                    target.store(cell, x.load(source))
                else:
                    copy(cell * setup.width, source, setup.width)


@lru_cache(maxsize=16)
def plan(task: PadTask) -> VectorPlan | None:
    """None where only the general kernel will do."""
    if 0 in task.shape or (view := pad_rows(task)) is None:
        return None
    most, itemsize = TILE_CELLS // view.width, task.dtype.itemsize
    runs = [
        CellRun(run.output + at, run.source + at * run.slope, min(run.cells - at, most), run.slope)
        for run in view.runs
        for at in range(0, run.cells, most)
    ]
    buffer_bytes, line_bytes, scratch_bytes = scratch_sizes(0, TILE_CELLS)
    setup = PadSetup(
        elements=math.prod(task.shape),
        rows=view.rows,
        output_rows=len(view.sources),
        size=view.axis.size,
        length=view.axis.length,
        width=view.width,
        runs=len(runs),
        fill_bits=task.fill.view(f"i{itemsize}").item(),
        buffer_bytes=buffer_bytes,
        line_bytes=line_bytes,
    )
    numbers = np.concatenate([np.array(setup), np.ravel(runs), view.sources])
    items, nanoseconds = view.groups * len(view.sources) * len(runs), task.cells * itemsize // BYTES_PER_NS
    return VectorPlan(PadForm(itemsize, view.width == 1), numbers, items, scratch_bytes, nanoseconds)
