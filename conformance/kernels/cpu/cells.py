"""One window of the general kernels, cell by cell in row-major order: where it lies, its winner and its sum."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.cpu.elements import load_float, load_integer, round_float
from conformance.kernels.cpu.jit import Kernel, part
from conformance.kernels.task import (
    ABSENT,
    BY_CELLS,
    BY_PADDED,
    LAST_NAN_INDEX,
    LP_WITHOUT_ABS,
    MAX_PADS_WITH_ZERO,
    NAN_FIRST_ONLY,
    NAN_IGNORED,
    NAN_RESTARTS_MAX,
    NARROW_ACCUMULATOR,
    Axis,
    PoolTask,
)

RANK = 5
SIZE, LENGTH, KERNEL, STRIDE, DILATION, BEGIN, END, PITCH, STEP = range(9)
"""The columns of `axes`: an `Axis`, then the distance in the flat input between neighbours, and between taps."""
_CELL_NS, _POWER_NS = 3, 20
NO_ROW = (-(2**62), 0, (0, 0, 0, 0), 0, 0)
"""The `row` for a first call of `window`. It lies so far back that the call works out a new one."""


def nanoseconds(task: PoolTask) -> int:
    """A guess at the time that one pass over all windows takes."""
    return task.work * (_CELL_NS if task.p in (0, 2, math.inf) else _POWER_NS)


@lru_cache(maxsize=256)
def table(axes: tuple[Axis, ...]) -> Array:
    rows, pitch = [], 1
    for axis in reversed((ABSENT,) * (RANK - len(axes)) + axes):
        rows.append((*axis, pitch, min(axis.dilation, axis.size) * pitch))
        pitch *= axis.size
    return np.array(rows[::-1])


@part
def _side(axes: Array, axis: int, output: int) -> Any:
    """A window along one axis: the offset of its first cell, its cells, and its cells with padding."""
    size, kernel, dilation = axes[axis, SIZE], axes[axis, KERNEL], axes[axis, DILATION]
    if kernel == 0:
        start = output * size // axes[axis, LENGTH]
        cells = -(-(output + 1) * size // axes[axis, LENGTH]) - start
        return start * axes[axis, PITCH], cells, cells
    start = output * axes[axis, STRIDE] - axes[axis, BEGIN]
    if start >= 0 and start + (kernel - 1) * dilation < size:
        return start * axes[axis, PITCH], kernel, kernel
    skipped = min(max(-(start // dilation), 0), kernel)
    cells = min(max(-((start - size) // dilation), 0), kernel) - skipped
    padded = min(max(-((start - size - axes[axis, END]) // dilation), 0), kernel)
    return (start + skipped * dilation if cells else 0) * axes[axis, PITCH], cells, padded


@part
def window(axes: Array, output: int, row: Any) -> Any:
    """The first cell, the cells along each axis, the cells in all and with padding, and `row` for the next call.

    `row` holds what the first four axes give, which changes only once in a row of outputs.
    """
    if output >= row[0] + axes[4, LENGTH]:
        rest = output // axes[4, LENGTH]
        row_start, origin, counts, cells, padded = rest * axes[4, LENGTH], 0, (0, 0, 0, 0), 1, 1
        for axis in range(3, -1, -1):
            offset, count, with_padding = _side(axes, axis, rest % axes[axis, LENGTH])
            rest, origin, counts = rest // axes[axis, LENGTH], origin + offset, (count, counts[0], counts[1], counts[2])
            cells, padded = cells * count, padded * with_padding
        row = row_start, origin, counts, cells, padded
    row_start, origin, counts, cells, padded = row
    offset, count, with_padding = _side(axes, 4, output - row_start)
    return (
        origin + offset,
        (counts[0], counts[1], counts[2], counts[3], count),
        cells * count,
        padded * with_padding,
        row,
    )


@part
def advance(axes: Array, counts: Any, cursor: Any) -> Any:
    """The next cell in row-major order. A cursor is a flat position and the window's last four coordinates."""
    at, c1, c2, c3, c4 = cursor
    if c4 + 1 < counts[4]:
        return at + axes[4, STEP], c1, c2, c3, c4 + 1
    at -= c4 * axes[4, STEP]
    if c3 + 1 < counts[3]:
        return at + axes[3, STEP], c1, c2, c3 + 1, 0
    at -= c3 * axes[3, STEP]
    if c2 + 1 < counts[2]:
        return at + axes[2, STEP], c1, c2 + 1, 0, 0
    at -= c2 * axes[2, STEP]
    if c1 + 1 < counts[1]:
        return at + axes[1, STEP], c1 + 1, 0, 0, 0
    return at - c1 * axes[1, STEP] + axes[0, STEP], 0, 0, 0, 0


@part
def _replaces(value: float, best: float, found: bool, first: bool, flags: int) -> bool:
    """Whether a cell takes over the running maximum."""
    if value == value and best == best:
        return value > best or (value == best and not found)
    if flags & NAN_IGNORED:
        return False
    if flags & NAN_FIRST_ONLY:
        return first
    if flags & NAN_RESTARTS_MAX:
        return True
    return value != value and (best == best or flags & LAST_NAN_INDEX != 0)


@part
def denominator(divides_by: int, cells: int, padded: int, divisor: int) -> int:
    if divides_by == BY_CELLS:
        return cells
    return padded if divides_by == BY_PADDED else divisor


@part
def largest_of(x: Array, kind: int, axes: Array, origin: int, counts: Any, cells: int, signed: bool) -> float:
    """A window's largest magnitude, or largest cell if `signed`. NaN if it holds one."""
    cursor, largest = (origin, 0, 0, 0, 0), -math.inf
    for _ in range(cells):
        cell = load_float(x, cursor[0], kind)
        cell = cell if signed else abs(cell)
        if cell > largest or cell != cell:
            largest = cell
        cursor = advance(axes, counts, cursor)
    return largest


def _winner_by(load: Kernel) -> Kernel:
    @part
    def winner_of(x: Array, kind: int, axes: Array, found: Any, flags: int, start: Any) -> Any:
        """A window's maximum, and the flat position of the cell that gave it, or -1. `found` is from `window`."""
        origin, counts, cells, padded, _ = found
        cursor, best, winner = (origin, 0, 0, 0, 0), start, -1
        for cell in range(cells):
            value = load(x, cursor[0], kind)
            if _replaces(value, best, winner >= 0, cell == 0, flags):
                best, winner = value, cursor[0]
            cursor = advance(axes, counts, cursor)
        if flags & MAX_PADS_WITH_ZERO and padded > cells and best < 0:
            best, winner = 0, -1
        return best, winner

    return winner_of


float_winner, integer_winner = _winner_by(load_float), _winner_by(load_integer)


@part
def power(base: float, p: float) -> Any:
    """A square is a product, as in the CUDA kernels: `pow` may round it otherwise."""
    return base if p == 1 else base * base if p == 2 else base**p


@part
def float_total(x: Array, kind: int, axes: Array, found: Any, flags: int, p: float, unscaled_limit: float) -> Any:
    """A window's sum where `p` is 0, else its sum of powers. Also what each cell was divided by first."""
    origin, counts, cells, _, _ = found
    cursor, total, scale = (origin, 0, 0, 0, 0), 0.0, 1.0
    if unscaled_limit < math.inf:
        largest = largest_of(x, kind, axes, origin, counts, cells, False)
        if 0 < largest < 1 / unscaled_limit or unscaled_limit < largest < math.inf:
            scale = largest
    for _cell in range(cells):
        term = load_float(x, cursor[0], kind)
        if p:
            term = power((term if flags & LP_WITHOUT_ABS else abs(term)) / scale, p)
        if flags & NARROW_ACCUMULATOR:
            total = round_float(total + round_float(term, kind), kind)
        else:
            total += term
        cursor = advance(axes, counts, cursor)
    return total, scale


@part
def root(total: float, p: float) -> Any:
    return math.sqrt(total) if p == 2 else total ** (1 / p)
