"""Pooling one output cell at a time: every geometry, dtype and convention in four compiled kernels."""

import math
from functools import cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.cpu import elements
from conformance.kernels.cpu.cells import (
    NO_ROW,
    RANK,
    SIZE,
    advance,
    denominator,
    float_total,
    float_winner,
    integer_winner,
    largest_of,
    nanoseconds,
    root,
    table,
    window,
)
from conformance.kernels.cpu.elements import load_integer, store_float, store_integer, write
from conformance.kernels.cpu.jit import FLOAT, INT, LIST, SOURCE, TABLE, TARGET, Kernel, compiled, part
from conformance.kernels.cpu.team import ScalarPlan
from conformance.kernels.task import (
    EMPTY_AVERAGE_IS_NAN,
    LP_SCALES_TO_KERNEL,
    LP_WITHOUT_ABS,
    NARROW_ACCUMULATOR,
    PoolTask,
)


def plan(task: PoolTask, indices: Array) -> ScalarPlan:
    """`indices` is flat bytes, and empty when they are not wanted."""
    axes, kind = table(task.axes), elements.KINDS[task.dtype_name]
    rest: tuple[Any, ...]
    if task.reduction == "max":
        weights = np.array((0,) * (RANK - len(task.shape)) + task.index_weights) if task.numbering else axes[0]
        kernel, rest = _maximum(task.floating), (task.start, indices, weights)
    elif task.floating:
        kernel, rest = _float_sum(), (task.divides_by, task.divisor, task.p, task.unscaled_limit)
    else:
        kernel, rest = _integer_sum(), (task.divides_by, task.divisor)
    return ScalarPlan(kernel, math.prod(task.output_shape), nanoseconds(task), (axes, kind, task.flags, *rest))


_SHARED = (SOURCE, TARGET, INT, INT, TABLE, INT, INT)


@cache
def _maximum(floating: bool) -> Kernel:
    winner_of, store = (float_winner, store_float) if floating else (integer_winner, store_integer)

    def maximum(
        x: Array, out: Array, first: int, last: int, axes: Array, kind: int, flags: int,
        start: Any, indices: Array, weights: Array,
    ) -> None:  # fmt: skip
        row = NO_ROW
        for output in range(first, last):
            found = window(axes, output, row)
            best, winner = winner_of(x, kind, axes, found, flags, start)
            row = found[4]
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
        x: Array, out: Array, first: int, last: int, axes: Array, kind: int, flags: int,
        divides_by: int, divisor: int, p: float, unscaled_limit: float,
    ) -> None:  # fmt: skip
        """An average where `p` is 0, else an Lp norm. `divisor` is the case's, or else the kernel's cells."""
        row, signed = NO_ROW, flags & LP_WITHOUT_ABS != 0
        for output in range(first, last):
            found = window(axes, output, row)
            origin, counts, cells, padded, row = found
            if p == math.inf and cells:
                store_float(out, output, kind, largest_of(x, kind, axes, origin, counts, cells, signed))
                continue
            result, scale = float_total(x, kind, axes, found, flags, p, unscaled_limit)
            if not cells:
                result = math.nan if flags & EMPTY_AVERAGE_IS_NAN else 0.0
            elif p:
                result *= divisor / padded if flags & LP_SCALES_TO_KERNEL else 1.0
                result = scale * root(result, p)
            else:
                result /= denominator(divides_by, cells, padded, divisor)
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
        row = NO_ROW
        for output in range(first, last):
            origin, counts, cells, padded, row = window(axes, output, row)
            cursor, high, low = (origin, 0, 0, 0, 0), 0, 0
            for _ in range(cells):
                term = load_integer(x, cursor[0], kind)
                # Unsigned, because the compiler may assume that a signed sum never wraps.
                added = np.uint64(low) + np.uint64(term)
                high, low = high + (term >> 63) + (added < np.uint64(low)), np.int64(added)  # type: ignore[assignment]
                cursor = advance(axes, counts, cursor)
            if flags & NARROW_ACCUMULATOR:
                low = elements.wrap_integer(low, kind)
                high = low >> 63
            by = denominator(divides_by, cells, padded, divisor) if cells else 1
            store_integer(out, output, kind, _quotient(high, low, by))

    return compiled(total, "integer", *_SHARED, INT, INT)
