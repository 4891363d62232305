"""What the vector kernels compute: how cells become a state, how two states merge, and what is stored.

A merge gives the same answer in any order (sums up to float64 rounding), so a kernel may split a window as it likes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from conformance.core.dtypes import FLOATS
from conformance.kernels.cpu.vectors import F32, F64, I8, I16, I32, I64, State, Value, larger, select, smaller, splat

STORED_AS = {
    "float16": I16, "bfloat16": I16, "float32": F32, "float64": F64, "int8": I8, "uint8": I8, "int32": I32, "int64": I64
}  # fmt: skip
NO_CELL = 2**31 - 1

# The integer type of a float's bits, and the bits of infinity.
_INFINITY = {
    "float16": (I16, 0x7C00),
    "bfloat16": (I16, 0x7F80),
    "float32": (I32, 0xFF << 23),
    "float64": (I64, 0x7FF << 52),
}


@dataclass(frozen=True)
class Reduction:
    empty: Callable[[int], State]
    """The state of no cells, for a number of lanes."""
    from_cells: Callable[[Value, Value], State]
    """The state of single cells, given with their positions in the plane."""
    merge: Callable[[State, State], State]
    finish: Callable[[State, Value], State]
    """From a state and an average's denominator to the value, followed by the winner's position if there is one."""


def reduction(name: str, dtype: str) -> Reduction:
    if name == "max":
        return _float_maximum(dtype) if dtype in ("float32", "float64") else _keyed_maximum(dtype)
    return _first_maximum(dtype) if name == "argmax" else _sum(name, dtype)


def _filled(number: float, element: Any) -> Callable[[int], State]:
    return lambda lanes: (splat(number, element, lanes),)


def _sum(name: str, dtype: str) -> Reduction:
    """An `average`, `l1` or `l2`, added up in float64."""

    def from_cells(cells: Value, _: Value) -> State:
        wide = _widened(cells, dtype)
        if name == "average":
            return (wide,)
        return (wide * wide if name == "l2" else wide.apply("fabs"),)

    def finish(state: State, denominator: Value) -> State:
        if name == "average":
            return (_narrowed(_quotient(state[0], denominator, dtype), dtype),)
        return (_narrowed(state[0].apply("sqrt") if name == "l2" else state[0], dtype),)

    # -0 is the sum that changes nothing, so the compiler drops the first addition.
    return Reduction(empty=_filled(-0.0, F64), from_cells=from_cells, merge=lambda a, b: (a[0] + b[0],), finish=finish)


def _quotient(total: Value, denominator: Value, dtype: str) -> Value:
    if denominator.lanes == total.lanes or dtype == "float64":
        return total / denominator
    # A reciprocal in two parts is good to about 103 bits, and a quotient by a count is never that close to a rounding
    # boundary: this equals the much slower division. Both parts have one sign, which keeps infinities.
    high = ((splat(1.0, F64) / denominator).bits_as(I64) - 1).bits_as(F64)
    low = (0.0 - high).apply("fma", denominator, 1.0) * high
    return total.apply("fma", high, total * low)


def _float_maximum(dtype: str) -> Reduction:
    element, bits = STORED_AS[dtype], _INFINITY[dtype][0]

    def merge(a: State, b: State) -> State:
        # `larger` hands on a NaN in its second argument. One in its first sets every bit, which is a NaN too.
        return ((larger(a[0], b[0]).bits_as(bits) | a[0].is_nan().to(bits)).bits_as(element),)

    empty = _filled(-math.inf, element)
    return Reduction(empty=empty, from_cells=lambda cells, _: (cells,), merge=merge, finish=lambda state, _: state)


def _keyed_maximum(dtype: str) -> Reduction:
    """A max over signed integers that are ordered as the cells are, with NaN on top."""
    bits, infinity = _INFINITY.get(dtype, (STORED_AS[dtype], 0))
    top = 2 ** (bits.width - 1) - 1

    def from_cells(cells: Value, _: Value) -> State:
        if dtype not in FLOATS:
            return (cells ^ ~top if dtype == "uint8" else cells,)
        magnitude = cells.bits_as(bits) & top
        return (select(magnitude > infinity, top, select(cells.bits_as(bits) < 0, 0 - magnitude, magnitude)),)

    def finish(state: State, _: Value) -> State:
        key = state[0]
        if dtype not in FLOATS:
            return (key ^ ~top if dtype == "uint8" else key,)
        return (select(key < 0, (0 - key) | ~top, key).bits_as(STORED_AS[dtype]),)

    empty = _filled(-infinity if dtype in FLOATS else ~top, bits)
    return Reduction(empty=empty, from_cells=from_cells, merge=lambda a, b: (larger(a[0], b[0]),), finish=finish)


def _first_maximum(dtype: str) -> Reduction:
    """The max and the position of its first occurrence."""
    keyed = _keyed_maximum(dtype)

    def merge(a: State, b: State) -> State:
        wins = (b[0] > a[0]) | (b[0].equals(a[0]) & (b[1] < a[1]))
        return larger(a[0], b[0]), select(wins, b[1], a[1])

    return Reduction(
        empty=lambda lanes: (*keyed.empty(lanes), splat(NO_CELL, I32, lanes)),
        from_cells=lambda cells, positions: (*keyed.from_cells(cells, positions), positions),
        merge=merge,
        finish=lambda state, denominator: (*keyed.finish(state, denominator), state[1]),
    )


def _widened(cells: Value, dtype: str) -> Value:
    if dtype == "uint8":
        cells = cells.to(I32) & 0xFF
    elif dtype == "bfloat16":
        cells = (cells.to(I32) << 16).bits_as(F32)
    elif dtype == "float16":
        bits = cells.to(I32)
        magnitude = bits & 0x7FFF
        # Subnormals go through an integer, since arithmetic on subnormal floats is very slow on some processors.
        normal = (magnitude << 13) + select(magnitude >= 0x7C00, splat(224 << 23, I32, bits.lanes), 112 << 23)
        unsigned = select(magnitude < 0x400, (magnitude.to(F32) * 2.0**-24).bits_as(I32), normal)
        cells = (unsigned | bits & -(2**31)).bits_as(F32)
    return cells.to(F64)


def _narrowed(value: Value, dtype: str) -> Value:
    """Rounded once to the dtype, or truncated toward zero."""
    if dtype not in FLOATS:
        return value.to(I64).to(STORED_AS[dtype])
    if dtype in ("float32", "float64"):
        return (value + 0.0).to(STORED_AS[dtype])
    digits, least = (10, -14) if dtype == "float16" else (7, -126)
    magnitude = smaller(value.apply("fabs"), 2.0 ** (2 - least))
    # Adding a power of two whose last place is the dtype's leaves the rounded significand in the low bits.
    exponent = larger(magnitude, 2.0**least).bits_as(I64) >> 52
    shifter = (exponent + (52 - digits)) << 52
    significand = (magnitude + shifter.bits_as(F64)).bits_as(I64) - shifter
    bits = select(value.is_nan(), 0x7FFF, ((exponent - (1023 + least)) << digits) + significand)
    return (bits | select(value < 0, splat(0x8000, I64, value.lanes), 0)).to(I16)
