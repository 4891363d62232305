"""The numbers of an input.

A cell depends only on its position, the seed, the dtype and the number of cells, through integer arithmetic. So a fill
is the same on every NumPy and platform, and can be made in pieces. Baselines depend on it: it can never change.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from conformance.casefile.arrays import read_npy
from conformance.casefile.case import Case, CaseInput
from conformance.core.dtypes import FLOATS, Array, finite_range, numpy_dtype
from conformance.core.dy import DY, counting
from conformance.core.problem import Problem
from conformance.operators import OPERANDS

_PIECE_CELLS, _CACHED_CELLS = 1 << 15, 1 << 12
_WORD = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15
_MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93)
# Bits of mantissa, the exponent's bias, and how many bits of the exponent may vary.
_FORMATS = {"float16": (10, 15, 4), "bfloat16": (7, 127, 6), "float32": (23, 127, 6), "float64": (52, 1023, 2)}


def materialise(input: CaseInput) -> Array:
    """A new, contiguous array."""
    dtype = numpy_dtype(input.dtype)
    if input.values is not None:
        return np.array(input.values, dtype, order="C").reshape(input.shape)
    if input.file is not None:
        return np.array(read_npy(input.file), dtype, order="C").reshape(input.shape)
    if not isinstance(input.fill, str):
        return np.full(input.shape, input.fill if input.dtype not in FLOATS else float(input.fill), dtype)
    count = math.prod(input.shape)
    if count <= _CACHED_CELLS:
        return _cached_fill(input.fill, input.dtype, input.seed, count).reshape(input.shape).copy()
    return _filled(input.fill, input.dtype, input.seed, count).reshape(input.shape)


def _filled(fill: str, dtype: str, seed: int, count: int) -> Array:
    cells = np.empty(count, numpy_dtype(dtype))
    for start in range(0, count, _PIECE_CELLS):
        stop = min(start + _PIECE_CELLS, count)
        cells[start:stop] = FILLS[fill](np.arange(start, stop, dtype=np.uint64), dtype, seed, count)
    if fill == "random" and 1 < count <= 64 and dtype != "uint8":
        _ensure_both_signs(cells)
    return cells


_cached_fill = lru_cache(maxsize=256)(_filled)
"""The cases of a matrix mostly share their input."""


def _ensure_both_signs(cells: Array) -> None:
    """If all cells share a sign, flips the one nearest to 0. No other has its new sign, so cells stay distinct."""
    numbers = cells.tolist()
    if (least := min(numbers)) >= 0:
        cells[numbers.index(least)] = -least or -1
    elif (most := max(numbers)) <= 0:
        cells[numbers.index(most)] = -most or 1


def _split_mix_64(word: int) -> int:
    word = (word + _GOLDEN) & _WORD
    word = (word ^ word >> 30) * _MULTIPLIERS[0] & _WORD
    word = (word ^ word >> 27) * _MULTIPLIERS[1] & _WORD
    return word ^ word >> 31


def _shuffled(positions: Array, bits: int, seed: int) -> Array:
    """A code below `2**bits` for each position. Within an aligned run of that many positions, no code repeats."""
    mask, half = np.uint64((1 << bits) - 1), np.uint64((bits + 1) // 2)
    runs = (positions >> bits) * np.uint64(_GOLDEN) if int(positions[-1]) >> bits else None
    codes, key = positions.copy(), _split_mix_64(seed & _WORD)
    for turn, multiplier in enumerate(_MULTIPLIERS):
        codes += np.uint64(key >> 3 * turn)
        if runs is not None:
            codes += runs >> 32 + 8 * turn
        codes *= np.uint64(multiplier)
        codes &= mask
        codes ^= codes >> half
    return codes


def _enough_bits(count: int, least: int, most: int) -> int:
    """The fewest bits, from `least` to `most`, that give every cell its own code. `least` if even `most` is too few."""
    needed = (count - 1).bit_length()
    return max(needed, least) if needed <= most else least


def _floats(positions: Array, dtype: str, seed: int, count: int, *, signed: bool) -> Array:
    """Floats with full mantissas and magnitudes from 0.25 up to 4, or smaller where that avoids a repeat."""
    mantissa, bias, exponent_bits = _FORMATS[dtype]
    width = numpy_dtype(dtype).itemsize * 8
    sign_bits = 1 if signed else 0
    bits = _enough_bits(count, least=mantissa + 2 + sign_bits, most=mantissa + exponent_bits + sign_bits)
    codes = _shuffled(positions, bits, seed)
    sign = np.uint64(1 << width - 1)
    patterns = np.uint64(((bias + 2) << mantissa) - 1) - (codes >> 1 if signed else codes)
    patterns |= (codes << width - 1) & sign if signed else sign
    return patterns.astype(f"uint{width}").view(numpy_dtype(dtype))


def _random(positions: Array, dtype: str, seed: int, count: int) -> Array:
    if dtype in FLOATS:
        return _floats(positions, dtype, seed, count, signed=True)
    bits = 8 if dtype.endswith("int8") else _enough_bits(count, least=11, most=32)
    return _shuffled(positions, bits, seed).view(np.int64) - (0 if dtype == "uint8" else 1 << bits - 1)


def _negative(positions: Array, dtype: str, seed: int, count: int) -> Array:
    if dtype in FLOATS:
        return _floats(positions, dtype, seed, count, signed=False)
    bits = 7 if dtype.endswith("int8") else _enough_bits(count, least=10, most=31)
    return -1 - _shuffled(positions, bits, seed).view(np.int64)


def _arange(positions: Array, dtype: str, seed: int, count: int) -> Array:
    """Starts again from 0 where the dtype can no longer count."""
    period = 2 << _FORMATS[dtype][0] if dtype in FLOATS else int(finite_range(dtype)[1]) + 1
    return positions & np.uint64(period - 1)


def _ties(positions: Array, dtype: str, seed: int, count: int) -> Array:
    """Four small whole numbers: maxima tie, and sums are exact."""
    return (_shuffled(positions, 32, seed) >> 30).view(np.int64) - (0 if dtype == "uint8" else 1)


def _specials(positions: Array, dtype: str, seed: int, count: int) -> Array:
    """`random` with three cells in every 16 replaced, and all three kinds present from four cells on."""
    specials = (math.nan, math.inf, -math.inf) if dtype in FLOATS else (*finite_range(dtype), 0)
    cells = _random(positions, dtype, seed, count)
    choice = _shuffled(positions, min(max(count.bit_length() - 1, 2), 4), seed + 1)
    for code, special in enumerate(specials):
        cells[choice == code] = special
    return cells


FILLS: dict[str, Callable[[Array, str, int, int], Array]] = {
    "random": _random,
    "arange": _arange,
    "negative": _negative,
    "ties": _ties,
    "specials": _specials,
}
SEEDED = ("random", "negative", "ties", "specials")


def operands_of(case: Case) -> dict[str, Array]:
    given = {name: operand_of(case, name) for name in case.operands}
    # A chain's later convolutions have generated ones.
    return dict(Problem(case.operation, given).on(given["x"]).operands) if case.links and case.operation else given


def operand_of(case: Case, name: str) -> Array:
    given = case.operands[name]
    if not given.is_generated:
        return materialise(given)
    if name == DY.name:
        return counting(given.shape, given.dtype)
    if case.links:
        return operand_of(next(link for link in case.links if name in link.others), name)
    if case.operation and given.shape == OPERANDS[name].shape(case.operation, case.input.shape):
        return OPERANDS[name].generate(case.operation, case.input.shape, given.dtype)
    # Nothing suits a case that is invalid in its very shapes.
    return np.zeros(given.shape, numpy_dtype(given.dtype))


def problem_of(case: Case) -> Problem:
    """For a case that has a neutral meaning."""
    assert case.operation
    return Problem(case.operation, operands_of(case), case.conventions, case.wrt, case.quantized)
