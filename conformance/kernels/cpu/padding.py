"""The general kernel of a pad. It copies bytes, so that it is compiled once for every rank, mode and dtype."""

from functools import cache, lru_cache

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.cpu.elements import copy_bytes, read, write
from conformance.kernels.cpu.jit import INT, SOURCE, TABLE, TARGET, Kernel, compiled, part
from conformance.kernels.cpu.team import ScalarPlan
from conformance.kernels.task import PAD_MODES, PadAxis, PadTask

CONSTANT, REFLECT, EDGE, WRAP = (PAD_MODES.index(mode) for mode in ("constant", "reflect", "edge", "wrap"))
SIZE, LENGTH, FIRST, KEPT, MARGIN = range(5)
"""The columns of `axes`, as in `PadAxis`."""
FILL_ELEMENTS = 256
_BYTES_PER_NS = 8


@lru_cache(maxsize=256)
def plan(task: PadTask) -> ScalarPlan:
    (axes, elements), size = task.padded_axes, task.work * task.dtype.itemsize
    table, cell_bytes = np.array([*[PadAxis.kept_whole(1)] * 2, *axes]), elements * task.dtype.itemsize
    arguments = table, cell_bytes, PAD_MODES.index(task.mode), task.fill.repeat(FILL_ELEMENTS).view(np.uint8)
    return ScalarPlan(_kernel(), size // cell_bytes, size // _BYTES_PER_NS, arguments)


@part
def source_cell(axes: Array, axis: int, output: int, mode: int) -> int:
    """The input cell behind an output cell, or -1 for the fill."""
    cell, kept = output - axes[axis, MARGIN], axes[axis, KEPT]
    if cell < 0 or cell >= kept:
        if mode == CONSTANT:
            return -1
        if mode == EDGE or kept == 1:
            cell = 0 if cell < 0 else kept - 1
        elif mode == WRAP:
            cell = cell + kept if -kept <= cell < 0 else cell - kept if kept <= cell < 2 * kept else cell % kept
        else:
            repeated = 0 if mode == REFLECT else 1
            mirror = 2 * kept - 2 + repeated
            cell = cell if cell >= 0 else -cell - repeated
            cell = cell if cell <= mirror else cell % (mirror + repeated)
            cell = cell if cell < kept else mirror - cell
    return int(cell + axes[axis, FIRST])


@part
def _fill(out: Array, start: int, stop: int, fill: Array) -> None:
    while start < stop:
        copy_bytes(out, start, fill, 0, min(stop - start, len(fill)))
        start += len(fill)


@part
def _border(
    x: Array, out: Array, axes: Array, mode: int, width: int, source: int, row: int, first: int, last: int
) -> None:
    for column in range(first, last):
        cell = source + source_cell(axes, len(axes) - 1, column, mode)
        if width == 4:
            write(out, row + column, read(x, cell, np.uint32))
        else:
            copy_bytes(out, (row + column) * width, x, cell * width, width)


@cache
def _kernel() -> Kernel:
    def copy_rows(x: Array, out: Array, first: int, last: int, axes: Array, width: int, mode: int, fill: Array) -> None:
        inner = len(axes) - 1
        length, margin, rows = axes[inner, LENGTH], axes[inner, MARGIN], axes[inner - 1, LENGTH]
        line, plane = rows, 0
        for number in range(first // length, (last - 1) // length + 1):
            if line == rows:
                rest, line, plane, pitch = number // rows, number % rows, 0, axes[inner - 1, SIZE]
                for axis in range(inner - 2, -1, -1):
                    cell = source_cell(axes, axis, rest % axes[axis, LENGTH], mode)
                    plane = plane + cell * pitch if min(plane, cell) >= 0 else -1
                    rest, pitch = rest // axes[axis, LENGTH], pitch * axes[axis, SIZE]
            cell, row = source_cell(axes, inner - 1, line, mode), number * length
            line += 1
            start, stop = max(first - row, 0), min(last - row, length)
            if min(plane, cell) < 0:
                _fill(out, (row + start) * width, (row + stop) * width, fill)
                continue
            source = (plane + cell) * axes[inner, SIZE]
            left, right = min(max(margin, start), stop), min(max(margin + axes[inner, KEPT], start), stop)
            kept = source + axes[inner, FIRST] + left - margin
            if left < right:
                copy_bytes(out, (row + left) * width, x, kept * width, (right - left) * width)
            for begin, end in ((start, left), (right, stop)):
                if mode == CONSTANT:
                    _fill(out, (row + begin) * width, (row + end) * width, fill)
                else:
                    _border(x, out, axes, mode, width, source, row, begin, end)

    return compiled(copy_rows, "bytes", SOURCE, TARGET, INT, INT, TABLE, INT, INT, SOURCE)
