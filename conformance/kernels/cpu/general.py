"""Pooling one output cell at a time: every geometry, dtype and convention in four compiled kernels."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels import task as departs
from conformance.kernels.cpu import elements
from conformance.kernels.cpu.elements import load_float, load_integer, round_float, store_float, store_integer, write
from conformance.kernels.cpu.jit import FLOAT, INT, LIST, SOURCE, TABLE, TARGET, Kernel, compiled, part
from conformance.kernels.cpu.threads import spread
from conformance.kernels.task import ABSENT, BY_CELLS, BY_PADDED, Axis, PoolTask

RANK = 5
SIZE, LENGTH, KERNEL, STRIDE, DILATION, BEGIN, END, PITCH, STEP = range(9)
"""The columns of `axes`: an `Axis`, then the distance in the flat input between neighbours, and between taps."""
_CELL_NS, _POWER_NS = 3, 20
_NO_ROW = (-(2**62), 0, (0, 0, 0, 0), 0, 0)


def pool(task: PoolTask, x: Array, values: Array, indices: Array) -> None:
    """The tensors are flat bytes, and `indices` is empty when they are not wanted."""
    axes, kind = _table(task.axes), elements.KINDS[task.dtype_name]
    rest: tuple[Any, ...]
    if task.reduction == "max":
        weights = np.array((0,) * (RANK - len(task.shape)) + task.index_weights) if task.numbering else axes[0]
        kernel, rest = _maximum(task.floating), (task.start, indices, weights)
    elif task.floating:
        kernel, rest = _float_sum(), (task.divides_by, task.divisor, task.p, task.unscaled_limit)
    else:
        kernel, rest = _integer_sum(), (task.divides_by, task.divisor)
    count = len(values) // task.dtype.itemsize
    nanoseconds = task.work * (_CELL_NS if task.p in (0, 2, math.inf) else _POWER_NS)
    spread(lambda first, last: kernel(x, values, first, last, axes, kind, task.flags, *rest), count, nanoseconds)


@lru_cache(maxsize=256)
def _table(axes: tuple[Axis, ...]) -> Array:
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
def _window(axes: Array, output: int, row: Any) -> Any:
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
def _advance(axes: Array, counts: Any, cursor: Any) -> Any:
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
    if flags & departs.NAN_IGNORED:
        return False
    if flags & departs.NAN_FIRST_ONLY:
        return first
    if flags & departs.NAN_RESTARTS_MAX:
        return True
    return value != value and (best == best or flags & departs.LAST_NAN_INDEX != 0)


@part
def _denominator(divides_by: int, cells: int, padded: int, divisor: int) -> int:
    if divides_by == BY_CELLS:
        return cells
    return padded if divides_by == BY_PADDED else divisor


_SHARED = (SOURCE, TARGET, INT, INT, TABLE, INT, INT)


@cache
def _maximum(floating: bool) -> Kernel:
    load, store = (load_float, store_float) if floating else (load_integer, store_integer)

    def maximum(
        x: Array, out: Array, first: int, last: int, axes: Array, kind: int, flags: int,
        start: Any, indices: Array, weights: Array,
    ) -> None:  # fmt: skip
        row = _NO_ROW
        for output in range(first, last):
            origin, counts, cells, padded, row = _window(axes, output, row)
            cursor, best, winner = (origin, 0, 0, 0, 0), start, -1
            for cell in range(cells):
                value = load(x, cursor[0], kind)
                if _replaces(value, best, winner >= 0, cell == 0, flags):
                    best, winner = value, cursor[0]
                cursor = _advance(axes, counts, cursor)
            if flags & departs.MAX_PADS_WITH_ZERO and padded > cells and best < 0:
                best, winner = 0, -1
            store(out, output, kind, best)
            if len(indices):
                index = 0 if winner >= 0 else -1
                for axis in range(RANK - 1, -1, -1):
                    if winner > 0:
                        index += winner % axes[axis, SIZE] * weights[axis]
                        winner //= axes[axis, SIZE]
                write(indices, output, index)

    return compiled(maximum, "float" if floating else "integer", *_SHARED, FLOAT if floating else INT, TARGET, LIST)


@part
def _largest(x: Array, kind: int, axes: Array, origin: int, counts: Any, cells: int, signed: bool) -> float:
    """A window's largest magnitude, or largest cell if `signed`. NaN if it holds one."""
    cursor, largest = (origin, 0, 0, 0, 0), -math.inf
    for _ in range(cells):
        cell = load_float(x, cursor[0], kind)
        cell = cell if signed else abs(cell)
        if cell > largest or cell != cell:
            largest = cell
        cursor = _advance(axes, counts, cursor)
    return largest


@cache
def _float_sum() -> Kernel:
    def total(
        x: Array, out: Array, first: int, last: int, axes: Array, kind: int, flags: int,
        divides_by: int, divisor: int, p: float, unscaled_limit: float,
    ) -> None:  # fmt: skip
        """An average where `p` is 0, else an Lp norm. `divisor` is the case's, or else the kernel's cells."""
        row, signed = _NO_ROW, flags & departs.LP_WITHOUT_ABS != 0
        for output in range(first, last):
            origin, counts, cells, padded, row = _window(axes, output, row)
            if p == math.inf and cells:
                store_float(out, output, kind, _largest(x, kind, axes, origin, counts, cells, signed))
                continue
            cursor, result, scale = (origin, 0, 0, 0, 0), 0.0, 1.0
            if unscaled_limit < math.inf:
                largest = _largest(x, kind, axes, origin, counts, cells, False)
                if 0 < largest < 1 / unscaled_limit or unscaled_limit < largest < math.inf:
                    scale = largest
            for _ in range(cells):
                term = load_float(x, cursor[0], kind)
                if p:
                    term = (term if signed else abs(term)) / scale
                    term = term * term if p == 2 else term**p
                result = (
                    round_float(result + round_float(term, kind), kind)
                    if flags & departs.NARROW_ACCUMULATOR
                    else result + term
                )
                cursor = _advance(axes, counts, cursor)
            if not cells:
                result = math.nan if flags & departs.EMPTY_AVERAGE_IS_NAN else 0.0
            elif p:
                result *= divisor / padded if flags & departs.LP_SCALES_TO_KERNEL else 1.0
                result = scale * (math.sqrt(result) if p == 2 else result ** (1 / p))
            else:
                result /= _denominator(divides_by, cells, padded, divisor)
            store_float(out, output, kind, result)

    return compiled(total, "float", *_SHARED, INT, INT, FLOAT, FLOAT)


@part
def _quotient(high: int, low: int, divisor: int) -> Any:
    """The low 64 bits of a signed 128-bit number over `divisor`, truncated toward zero."""
    negative = (high < 0) != (divisor < 0)
    if high < 0:
        high, low = ~high + (low == 0), -low
    by, one, quotient = np.uint64(abs(divisor)), np.uint64(1), np.uint64(low)
    if high == 0:
        quotient //= by
    else:
        rest = np.uint64(high) % by
        for _ in range(64):
            rest, quotient = rest << one | quotient >> np.uint64(63), quotient << one
            if rest >= by:
                rest, quotient = rest - by, quotient | one
    return -np.int64(quotient) if negative else np.int64(quotient)


@cache
def _integer_sum() -> Kernel:
    def total(
        x: Array, out: Array, first: int, last: int, axes: Array, kind: int, flags: int,
        divides_by: int, divisor: int,
    ) -> None:  # fmt: skip
        row = _NO_ROW
        for output in range(first, last):
            origin, counts, cells, padded, row = _window(axes, output, row)
            cursor, high, low = (origin, 0, 0, 0, 0), 0, 0
            for _ in range(cells):
                term = load_integer(x, cursor[0], kind)
                # Unsigned, because the compiler may assume that a signed sum never wraps.
                added = np.uint64(low) + np.uint64(term)
                high, low = high + (term >> 63) + (added < np.uint64(low)), np.int64(added)  # type: ignore[assignment]
                cursor = _advance(axes, counts, cursor)
            if flags & departs.NARROW_ACCUMULATOR:
                low = elements.wrap_integer(low, kind)
                high = low >> 63
            by = _denominator(divides_by, cells, padded, divisor) if cells else 1
            store_integer(out, output, kind, _quotient(high, low, by))

    return compiled(total, "integer", *_SHARED, INT, INT)
