"""Pooling one output cell at a time: every geometry, dtype and convention in four compiled kernels."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from conformance.ops.dtypes import Array
from conformance.ops.geometry import Adaptive, Sliding, windows
from conformance.ops.operation import MAXIMA
from conformance.reference.cpu import elements
from conformance.reference.cpu.elements import load_float, load_integer, round_float, store_float, store_integer, write
from conformance.reference.cpu.jit import FLOAT, INT, LIST, SOURCE, TABLE, TARGET, Kernel, compiled, part
from conformance.reference.cpu.threads import spread
from conformance.reference.task import BITS, BY_CELLS, BY_KERNEL, BY_PADDED, Task

NAN_IGNORED = BITS["nan_ignored"]
NAN_FIRST_ONLY = BITS["nan_first_only"]
NAN_RESTARTS_MAX = BITS["nan_restarts_max"]
LAST_NAN_INDEX = BITS["last_nan_index"]
EMPTY_AVERAGE_IS_NAN = BITS["empty_average_is_nan"]
MAX_PADS_WITH_ZERO = BITS["max_pads_with_zero"]
NARROW_ACCUMULATOR = BITS["narrow_accumulator"]
LP_WITHOUT_ABS = BITS["lp_without_abs"]
LP_SCALES_TO_KERNEL = BITS["lp_scales_to_kernel"]

RANK = 5
SIZE, LENGTH, STEP, FIRST_ROW = range(4)
"""The columns of `axes`. Steps and offsets count elements of the flat input."""
OFFSET, CELLS, PADDED, FULL = range(4)
"""The columns of `table`, which has a row for each window of each axis."""


def pool(task: Task, x: Array, values: Array, indices: Array) -> None:
    """The tensors are flat bytes, and `indices` is empty when they are not wanted."""
    axes, table, work = _tables(task.axes)
    operation, kind = task.operation, elements.KINDS[task.dtype_name]
    rest: tuple[Any, ...]
    if operation.op in MAXIMA:
        weights = np.array((0,) * (RANK - operation.rank) + task.index_weights) if operation.indices else axes[0]
        kernel, rest = _maximum(task.floating), (task.max_start, indices, weights)
    elif task.floating:
        p = float(operation.p) if operation.op == "lp_pool" else 0.0
        kernel, rest = _float_sum(), (task.divides_by, operation.divisor or 0, p)
    else:
        kernel, rest = _integer_sum(), (task.divides_by, operation.divisor or 0)
    count = len(values) // task.dtype.itemsize
    spread(lambda first, last: kernel(x, values, first, last, axes, table, kind, task.flags, *rest), count, work)


@lru_cache(maxsize=64)
def _tables(pooled: tuple[Sliding | Adaptive, ...]) -> tuple[Array, Array, int]:
    pooled = (Sliding(1, 1),) * (RANK - len(pooled)) + pooled
    axes, blocks, rows, work = [], [], 0, 8
    for number, axis in enumerate(pooled):
        pitch = math.prod(later.size for later in pooled[number + 1 :])
        block, step, visits = _axis_table(axis, pitch)
        axes.append((axis.size, axis.length, step, rows))
        blocks.append(block)
        rows, work = rows + axis.length, work * visits
    return np.array(axes), np.concatenate(blocks), work


@lru_cache(maxsize=256)
def _axis_table(axis: Sliding | Adaptive, pitch: int) -> tuple[Array, int, int]:
    table = windows(axis)
    block = np.array((table.start * pitch, table.count, table.padded, table.full)).T.copy()
    return block, min(table.step, axis.size) * pitch, max(int(table.count.sum()), axis.length)


@part
def _window(axes: Array, table: Array, output: int) -> Any:
    """The first cell, the cells along each axis, and the number of cells: real, with padding, and unclipped."""
    output, r4 = output // axes[4, LENGTH], output % axes[4, LENGTH] + axes[4, FIRST_ROW]
    output, r3 = output // axes[3, LENGTH], output % axes[3, LENGTH] + axes[3, FIRST_ROW]
    output, r2 = output // axes[2, LENGTH], output % axes[2, LENGTH] + axes[2, FIRST_ROW]
    r0, r1 = output // axes[1, LENGTH], output % axes[1, LENGTH] + axes[1, FIRST_ROW]
    origin, cells, padded, full = 0, 1, 1, 1
    for row in (r0, r1, r2, r3, r4):
        origin += table[row, OFFSET]
        cells *= table[row, CELLS]
        padded *= table[row, PADDED]
        full *= table[row, FULL]
    counts = table[r0, CELLS], table[r1, CELLS], table[r2, CELLS], table[r3, CELLS], table[r4, CELLS]
    return origin, counts, cells, padded, full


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
    if flags & NAN_IGNORED:
        return False
    if flags & NAN_FIRST_ONLY:
        return first
    if flags & NAN_RESTARTS_MAX:
        return True
    return value != value and (best == best or flags & LAST_NAN_INDEX != 0)


@part
def _denominator(divides_by: int, cells: int, padded: int, full: int, divisor: int) -> int:
    if divides_by == BY_CELLS:
        return cells
    return padded if divides_by == BY_PADDED else full if divides_by == BY_KERNEL else divisor


_SHARED = (SOURCE, TARGET, INT, INT, TABLE, TABLE, INT, INT)


@cache
def _maximum(floating: bool) -> Kernel:
    load, store = (load_float, store_float) if floating else (load_integer, store_integer)

    def maximum(
        x: Array, out: Array, first: int, last: int, axes: Array, table: Array, kind: int, flags: int,
        start: Any, indices: Array, weights: Array,
    ) -> None:  # fmt: skip
        for output in range(first, last):
            origin, counts, cells, padded, _ = _window(axes, table, output)
            cursor, best, winner = (origin, 0, 0, 0, 0), start, -1
            for cell in range(cells):
                value = load(x, cursor[0], kind)
                if _replaces(value, best, winner >= 0, cell == 0, flags):
                    best, winner = value, cursor[0]
                cursor = _advance(axes, counts, cursor)
            if flags & MAX_PADS_WITH_ZERO and padded > cells and best < 0:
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


@cache
def _float_sum() -> Kernel:
    def total(
        x: Array, out: Array, first: int, last: int, axes: Array, table: Array, kind: int, flags: int,
        divides_by: int, divisor: int, p: float,
    ) -> None:  # fmt: skip
        """An average where `p` is 0, else an Lp norm."""
        for output in range(first, last):
            origin, counts, cells, padded, full = _window(axes, table, output)
            cursor, result = (origin, 0, 0, 0, 0), 0.0
            for _ in range(cells):
                term = load_float(x, cursor[0], kind)
                if p:
                    term = term if flags & LP_WITHOUT_ABS else abs(term)
                    term = term * term if p == 2 else term**p
                result = (
                    round_float(result + round_float(term, kind), kind) if flags & NARROW_ACCUMULATOR else result + term
                )
                cursor = _advance(axes, counts, cursor)
            if not cells:
                result = math.nan if flags & EMPTY_AVERAGE_IS_NAN else 0.0
            elif p:
                result *= full / padded if flags & LP_SCALES_TO_KERNEL else 1.0
                result = math.sqrt(result) if p == 2 else result ** (1 / p)
            else:
                result /= _denominator(divides_by, cells, padded, full, divisor)
            store_float(out, output, kind, result)

    return compiled(total, "float", *_SHARED, INT, INT, FLOAT)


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
        x: Array, out: Array, first: int, last: int, axes: Array, table: Array, kind: int, flags: int,
        divides_by: int, divisor: int,
    ) -> None:  # fmt: skip
        for output in range(first, last):
            origin, counts, cells, padded, full = _window(axes, table, output)
            cursor, high, low = (origin, 0, 0, 0, 0), 0, 0
            for _ in range(cells):
                term = load_integer(x, cursor[0], kind)
                # Unsigned, because the compiler may assume that a signed sum never wraps.
                added = np.uint64(low) + np.uint64(term)
                high, low = high + (term >> 63) + (added < np.uint64(low)), np.int64(added)  # type: ignore[assignment]
                cursor = _advance(axes, counts, cursor)
            if flags & NARROW_ACCUMULATOR:
                low = elements.wrap_integer(low, kind)
                high = low >> 63
            by = _denominator(divides_by, cells, padded, full, divisor) if cells else 1
            store_integer(out, output, kind, _quotient(high, low, by))

    return compiled(total, "integer", *_SHARED, INT, INT)
