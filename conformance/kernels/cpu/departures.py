"""The reductions under conventions, which do in vectors what `cells` does for the general kernels.

Each merges a running state with one more cell, so a traversal must take a window's cells in row-major order.
"""

import math

from conformance.core.dtypes import FLOATS
from conformance.kernels.cpu.arithmetic import STORED_AS, narrowed, power, rounded, widened
from conformance.kernels.cpu.reductions import (
    INFINITY,
    NO_CELL,
    Reduction,
    Rule,
    WindowTally,
    first_maximum,
    larger_or_nan,
    root,
)
from conformance.kernels.cpu.vectors import F64, I32, I64, Number, State, Value, select, splat
from conformance.kernels.task import (
    EMPTY_AVERAGE_IS_NAN,
    LAST_NAN_INDEX,
    LP_SCALES_TO_KERNEL,
    LP_WITHOUT_ABS,
    MAX_PADS_WITH_ZERO,
    MAX_STARTS_FINITE,
    NAN_FIRST_ONLY,
    NAN_IGNORED,
    NAN_RESTARTS_MAX,
    NARROW_ACCUMULATOR,
)


def reduction(rule: Rule, p: Value, kernel_cells: Number) -> Reduction:
    return _maximum(rule) if "max" in rule.name else _sum(rule, p, kernel_cells)


def _count(number: Number, lanes: int) -> Value:
    return splat(number, I64, lanes)


def _maximum(rule: Rule) -> Reduction:
    """A state is a key, its position, and how many cells have that key: -1 before the first cell.

    Where tied cells share the gradient, several winners are given as minus their number.
    """
    plain, flags = first_maximum(rule.dtype), rule.flags
    floating = rule.dtype in FLOATS
    nan_key = 2 ** (INFINITY[rule.dtype][0].width - 1) - 1 if floating else None

    def empty(lanes: int) -> State:
        key, position = plain.empty(lanes)
        return key + 1 if floating and flags & MAX_STARTS_FINITE else key, position, splat(-1, I32, lanes)

    def merge(state: State, cell: State) -> State:
        (best, winner, tied), (key, position) = state, cell
        same = key.equals(best)
        replaces = (key > best) | (same if rule.ties == "last" else same & winner.equals(NO_CELL))
        if floating:
            is_nan, was_nan = key.equals(nan_key), best.equals(nan_key)
            replaces = select(is_nan | was_nan, _nan_replaces(flags, is_nan, was_nan, tied < 0), replaces)
            same &= ~is_nan
        counted = select(tied < 0, 0, tied)
        tied = select(same, counted + 1, select(replaces, 1, counted))
        return select(replaces, key, best), select(replaces, position, winner), tied

    def finish(state: State, tally: WindowTally) -> State:
        best, winner, tied = state
        if rule.ties in ("split", "all"):
            winner = select(tied > 1, 0 - tied, winner)
        if flags & MAX_PADS_WITH_ZERO:
            zero = plain.from_cells(splat(0, STORED_AS[rule.dtype], best.lanes), winner)[0]
            padding_wins = (_count(tally.padded, best.lanes) > tally.cells) & (best < zero)
            best, winner = select(padding_wins, zero, best), select(padding_wins, NO_CELL, winner)
        return plain.finish((best, winner), tally)[: 2 if rule.name == "argmax" else 1]

    return Reduction(empty=empty, from_cells=plain.from_cells, merge=merge, finish=finish)


def _nan_replaces(flags: int, is_nan: Value, was_nan: Value, is_first: Value) -> Value:
    """Whether a cell takes over, where it or the running maximum is NaN."""
    if flags & NAN_IGNORED:
        return is_nan & ~is_nan
    if flags & NAN_FIRST_ONLY:
        return is_first
    if flags & NAN_RESTARTS_MAX:
        return is_nan | was_nan
    return is_nan if flags & LAST_NAN_INDEX else ~was_nan


def _sum(rule: Rule, p: Value, kernel_cells: Number) -> Reduction:
    dtype, flags, largest = rule.dtype, rule.flags, rule.p == math.inf
    narrow = flags & NARROW_ACCUMULATOR and not largest

    def kept(value: Value) -> Value:
        return rounded(value, dtype) if narrow and dtype in FLOATS else value

    def from_cells(cells: Value, _: Value) -> State:
        cell = widened(cells, dtype)
        if rule.name == "average":
            return (cell,)
        cell = cell if flags & LP_WITHOUT_ABS else cell.apply("fabs")
        return (cell if largest else kept(power(cell, rule.p or p)),)

    def finish(state: State, tally: WindowTally) -> State:
        total, lanes = state[0], state[0].lanes
        if rule.name == "average":
            # An integer sum wraps to the same number whether it does so at each step or once.
            total = tally.divide(rounded(total, dtype) if narrow and dtype not in FLOATS else total)
        elif not largest:
            if flags & LP_SCALES_TO_KERNEL:
                total *= _count(kernel_cells, lanes).to(F64) / _count(tally.padded, lanes).to(F64)
            total = root(total, rule, p)
        of_none = math.nan if flags & EMPTY_AVERAGE_IS_NAN and dtype in FLOATS else 0.0
        return (narrowed(select(_count(tally.cells, lanes) > 0, total, of_none), dtype),)

    return Reduction(
        empty=lambda lanes: (splat(-math.inf if largest else 0.0, F64, lanes),),
        from_cells=from_cells,
        merge=lambda a, b: (larger_or_nan(a[0], b[0]) if largest else kept(a[0] + b[0]),),
        finish=finish,
    )
