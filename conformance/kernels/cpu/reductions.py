"""What the vector kernels compute: how cells become a state, how two states merge, and what is stored.

A merge here gives the same answer in any order (sums up to float64 rounding), so a traversal may split a window as it
likes. `departures` has those that need a window's cells one by one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from conformance.core.dtypes import FLOATS
from conformance.kernels.cpu.arithmetic import STORED_AS, narrowed, power, widened
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.vectors import F64, I16, I32, I64, Number, State, Value, larger, select, splat

NO_CELL = 2**31 - 1
"""The winner's position in a window that has none."""
LEAST_LANES = 8

# The integer type of a float's bits, and the bits of infinity.
INFINITY = {
    "float16": (I16, 0x7C00),
    "bfloat16": (I16, 0x7F80),
    "float32": (I32, 0xFF << 23),
    "float64": (I64, 0x7FF << 52),
}


class Rule(NamedTuple):
    """What is made of a window, as far as the compiled code depends on it."""

    name: str
    """`max`, `argmax`, `average` or `norm`."""
    dtype: str
    p: float | None = None
    """Of a norm. None is a run-time number."""
    in_order: bool = False
    flags: int = 0
    ties: str = "first"
    is_unrounded: bool = False

    @property
    def gives(self) -> str:
        """The dtype of the values."""
        return "float64" if self.is_unrounded else self.dtype

    @property
    def is_long(self) -> bool:
        """Whether one cell takes so many instructions that unrolling would only slow the compiler."""
        return self.name == "norm" and self.p is None

    @property
    def lanes(self) -> int:
        return max(self.register_lanes, LEAST_LANES)

    @property
    def register_lanes(self) -> int:
        """How many states fill a register."""
        size = {"int8": 1, "uint8": 1, "float16": 2, "bfloat16": 2, "float32": 4, "int32": 4}.get(self.dtype, 8)
        size = max(size, 4) if self.name == "argmax" or self.in_order else size
        return VECTOR_BYTES // (size if "max" in self.name else 8)


class WindowTally(NamedTuple):
    """What is known of a window beside its state. Only a traversal that goes in order gives the counts."""

    divide: Callable[[Value], Value]
    """By an average's denominator."""
    cells: Number = None
    padded: Number = None


@dataclass(frozen=True)
class Reduction:
    empty: Callable[[int], State]
    """The state of no cells, for a number of lanes."""
    from_cells: Callable[[Value, Value], State]
    """The state of single cells, given with their positions in the plane."""
    merge: Callable[[State, State], State]
    finish: Callable[[State, WindowTally], State]
    """The value, followed by the winner's position if there is one."""
    extend: Callable[[State, State], State] | None = None
    """A quicker merge, where neither state is empty and the second's cells come later."""


def reduction(rule: Rule, p: Value) -> Reduction:
    """`p` is a norm's, at run time, and otherwise 0."""
    if rule.name == "max":
        return _float_maximum(rule.dtype) if rule.dtype in ("float32", "float64") else _keyed_maximum(rule.dtype)
    if rule.name == "argmax":
        return argmax(rule.dtype)
    if rule.name == "average":
        return _average(rule, one=p + 1.0)
    return _largest_magnitude(rule.dtype) if rule.p == math.inf else _norm(rule, p)


def argmax(dtype: str) -> Reduction:
    return _first_float_maximum(dtype) if dtype in ("float32", "float64") else first_maximum(dtype)


def _filled(number: float, element: Any) -> Callable[[int], State]:
    return lambda lanes: (splat(number, element, lanes),)


def _sum(term: Callable[[Value], Value], finish: Callable[[Value, WindowTally], Value], rule: Rule) -> Reduction:
    return Reduction(
        # -0 is the sum that changes nothing, so the compiler drops the first addition.
        empty=_filled(-0.0, F64),
        from_cells=lambda cells, _: (term(widened(cells, rule.dtype)),),
        merge=lambda a, b: (a[0] + b[0],),
        finish=lambda state, tally: (narrowed(finish(state[0], tally), rule.gives),),
    )


def _average(rule: Rule, one: Value) -> Reduction:
    plain = _sum(lambda cell: cell, lambda total, tally: tally.divide(total), rule)
    # Widening cells keeps AMD's adders busy. A product with a 1 that the compiler cannot see adds on the multipliers.
    return replace(plain, extend=lambda a, b: (b[0].apply("fma", one, a[0]),))


def _norm(rule: Rule, p: Value) -> Reduction:
    def finish(total: Value, _: WindowTally) -> Value:
        return root(total + 0.0, rule, p)

    return _sum(lambda cell: power(cell.apply("fabs"), rule.p or p), finish, rule)


def root(total: Value, rule: Rule, p: Value) -> Value:
    return power(total, 1 / rule.p if rule.p in (0.5, 1, 2) else splat(1.0, F64) / p)


def larger_or_nan(a: Value, b: Value) -> Value:
    # `larger` hands on a NaN in its second argument. One in its first sets every bit, which is a NaN too.
    bits = I64 if a.element == F64 else I32
    either: Value = larger(a, b).bits_as(bits) | a.is_nan().to(bits)
    return either.bits_as(a.element)


def _float_maximum(dtype: str) -> Reduction:
    return Reduction(
        empty=_filled(-math.inf, STORED_AS[dtype]),
        from_cells=lambda cells, _: (cells,),
        merge=lambda a, b: (larger_or_nan(a[0], b[0]),),
        finish=lambda state, _: state,
    )


def _largest_magnitude(dtype: str) -> Reduction:
    return Reduction(
        empty=_filled(0.0, F64),
        from_cells=lambda cells, _: (widened(cells, dtype).apply("fabs"),),
        merge=lambda a, b: (larger_or_nan(a[0], b[0]),),
        finish=lambda state, _: (narrowed(state[0], dtype),),
    )


def _keyed_maximum(dtype: str) -> Reduction:
    """A max of integers or halves, over signed integers that are ordered as the cells are, with NaN on top."""
    element = STORED_AS[dtype]
    least = -(2 ** (element.width - 1))
    # With its magnitude flipped a negative NaN lies below -inf, and taking this off wraps it round to the top.
    nans = ~least - INFINITY[dtype][1] if dtype in FLOATS else 0

    def flipped(bits: Value) -> Value:
        flips = bits >> (element.width - 1) & ~least if dtype in FLOATS else least if dtype == "uint8" else 0
        key: Value = bits ^ flips
        return key

    return Reduction(
        empty=_filled(least, element),
        from_cells=lambda cells, _: (flipped(cells) - nans,),
        merge=lambda a, b: (larger(a[0], b[0]),),
        finish=lambda state, _: (flipped(state[0] + nans),),
    )


def _first_float_maximum(dtype: str) -> Reduction:
    """The max and the position of its first occurrence. The first NaN beats everything."""

    def beats(b: State, a: State) -> Value:
        wins: Value = ~(b[0] <= a[0]) & ~a[0].is_nan()
        return wins

    return Reduction(
        empty=lambda lanes: (splat(-math.inf, STORED_AS[dtype], lanes), splat(NO_CELL, I32, lanes)),
        from_cells=lambda cells, positions: (cells, positions),
        merge=lambda a, b: _chosen(beats(b, a) | (~beats(a, b) & (b[1] < a[1])), b, a),
        finish=lambda state, _: state,
        extend=lambda a, b: _chosen(beats(b, a), b, a),
    )


def _chosen(condition: Value, state: State, otherwise: State) -> State:
    return tuple(select(condition, *parts) for parts in zip(state, otherwise, strict=True))


def first_maximum(dtype: str) -> Reduction:
    """The max and the position of its first occurrence. Equal cells have one key, and so have all NaNs: the top one."""
    bits, infinity = INFINITY.get(dtype, (STORED_AS[dtype], 0))
    top = 2 ** (bits.width - 1) - 1

    def key_of(cells: Value) -> Value:
        if dtype not in FLOATS:
            return cells ^ ~top if dtype == "uint8" else cells
        magnitude = cells.bits_as(bits) & top
        return select(magnitude > infinity, top, select(cells.bits_as(bits) < 0, 0 - magnitude, magnitude))

    def cell_of(key: Value) -> Value:
        if dtype not in FLOATS:
            return key_of(key)
        return select(key < 0, (0 - key) | ~top, key).bits_as(STORED_AS[dtype])

    def merge(a: State, b: State) -> State:
        wins = (b[0] > a[0]) | (b[0].equals(a[0]) & (b[1] < a[1]))
        return larger(a[0], b[0]), select(wins, b[1], a[1])

    return Reduction(
        empty=lambda lanes: (splat(-infinity if dtype in FLOATS else ~top, bits, lanes), splat(NO_CELL, I32, lanes)),
        from_cells=lambda cells, positions: (key_of(cells), positions),
        merge=merge,
        finish=lambda state, _: (cell_of(state[0]), state[1]),
        extend=lambda a, b: (larger(a[0], b[0]), select(b[0] > a[0], b[1], a[1])),
    )
