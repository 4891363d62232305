"""A pad as its vector kernels see it: rows that are made of one input row each, in a few runs of cells."""

import math
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.windows import FILL
from conformance.kernels.cpu.statements import Memory
from conformance.kernels.cpu.vectors import Number
from conformance.kernels.task import PadAxis, PadTask

TILE_CELLS = 2048
"""The most elements that a kernel makes at once."""
MOST_RUNS = 1024


class CellRun(NamedTuple):
    """Neighbouring output cells along an axis, whose sources lie `slope` apart: 1, 0 or -1."""

    output: Number
    source: Number
    """Of its first cell, or `FILL`."""
    cells: Number
    slope: Number

    @classmethod
    def at(cls, table: Memory, position: Number) -> "CellRun":
        return cls._make(table.load(len(cls._fields) * position + field) for field in range(len(cls._fields)))


class PadRows(NamedTuple):
    groups: int
    """The items of the leading axes that stay as they are."""
    rows: int
    """Of a group of the input."""
    sources: Array
    """For each row of a group of the output: its input row, or `FILL`."""
    axis: PadAxis
    """The one along the rows."""
    runs: list[CellRun]
    width: int
    """The elements in a cell, along trailing axes that stay as they are."""


def pad_rows(task: PadTask) -> PadRows | None:
    """None where an axis is repeated so often that it has too many runs."""
    padded, width = task.padded_axes
    if width > TILE_CELLS or not padded:
        padded, width = (*padded, PadAxis.kept_whole(width)), 1
    leading = list(takewhile(lambda axis: axis == PadAxis.kept_whole(axis.size), padded[:-1]))
    *outer, inner = axes = padded[len(leading) :]
    runs = [list(islice(_runs(axis, task.mode), MOST_RUNS)) for axis in axes]
    if MOST_RUNS in map(len, runs):
        return None
    sources = np.zeros(1, np.int64)
    for axis, own_runs in zip(outer, runs, strict=False):
        own = np.concatenate([run.source + run.slope * np.arange(run.cells) for run in own_runs])
        sources = np.where((sources[:, None] < 0) | (own < 0), FILL, sources[:, None] * axis.size + own).ravel()
    groups, rows = (math.prod(axis.size for axis in some) for some in (leading, outer))
    return PadRows(groups, rows, sources, inner, runs[-1], width)


def _runs(axis: PadAxis, mode: str) -> Iterator[CellRun]:
    """In the order of the outputs."""
    output, kept = 0, axis.kept
    while output < axis.length:
        cell, left = output - axis.margin, axis.length - output
        if 0 <= cell < kept:
            source, cells, slope = cell, kept - cell, 1
        elif mode in ("constant", "edge") or kept == 1:
            source, cells, slope = (0, -cell, 0) if cell < 0 else (kept - 1, left, 0)
        else:
            period = {"wrap": kept, "reflect": 2 * kept - 2, "symmetric": 2 * kept}[mode]
            phase = cell % period
            mirrored = period - phase - (mode == "symmetric")
            source, cells, slope = (phase, kept - phase, 1) if phase < kept else (mirrored, period - phase, -1)
        yield CellRun(
            output, FILL if mode == "constant" and not slope else axis.first + source, min(cells, left), slope
        )
        output += cells
