"""The one comparison of two answers, and the difference that it finds. Large tensors are taken a block at a time."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from conformance.comparing.bounds import STANDARD, Allowance, bounds, cancelled_sums, is_exact
from conformance.core.dtypes import FLOATS, Array, Shape, dtype_name, unit_roundoff
from conformance.core.problem import Output, Problem
from conformance.core.tiling import contiguous_tiles
from conformance.core.windows import Block
from conformance.results.changes import Evidence, WrongCell
from conformance.results.tensors import cell

_BLOCK_CELLS = 1 << 20
_SHOWN_CELLS = 16
_LARGE_CELLS, _FAR_OFF = 1 << 13, 2.0**-15
_GOLDEN = 0.6180339887498949
"""Its multiples spread evenly, so that no two cells have the same weight."""

_Part = Literal["values", "indices"]
_WrongBlock = tuple[_Part, Block, Array, Array | None]
"""A block with a wrong cell among those that both shapes have, with its mask and any bounds."""


@dataclass(frozen=True, eq=False)
class Difference:
    """How an answer departs from the expected one. The details are worked out only when they are read."""

    problem: Problem | None
    expected: Output
    actual: Output
    allowance: Allowance
    only_in_dtype: bool
    """The shapes are equal, and the cells agree."""

    @property
    def in_shape(self) -> bool:
        return not same_shape(self.expected, self.actual)

    @property
    def in_dtype(self) -> bool:
        return self.expected.values.dtype != self.actual.values.dtype

    def cells(self) -> Iterator[WrongCell]:
        """Those that are wrong among the cells that both shapes have, the values first."""
        for block in self._wrong_blocks():
            yield from self._cells_of(*block)

    def _cells_of(self, part: _Part, block: Block, wrong: Array, bound: Array | None) -> Iterator[WrongCell]:
        for flat in np.flatnonzero(wrong):
            at = np.unravel_index(flat, wrong.shape)
            where = tuple(int(offset + piece.start) for offset, piece in zip(at, block, strict=True))
            ours, theirs = (_number(getattr(output, part)[where]) for output in (self.expected, self.actual))
            allowed = 0 if bound is None else cell(float(bound[at]))
            yield WrongCell(list(where), cell(ours), cell(theirs), allowed, part)

    @cached_property
    def count(self) -> int:
        return sum(int(wrong.sum()) for _, _, wrong, _ in self._wrong_blocks())

    @property
    def mask(self) -> Array:
        """For each cell of an answer with the expected number of axes: whether it is wrong, or should not be there."""
        marked = np.ones(self.actual.values.shape, bool)
        marked[tuple(map(slice, self.expected.values.shape))] = False
        for _, block, wrong, _ in self._wrong_blocks():
            if wrong.shape == marked[block].shape:
                marked[block] |= wrong
        return marked

    @cached_property
    def evidence(self) -> Evidence:
        """What a result keeps of it."""
        problem, expected, actual = self.problem, self.expected.values, self.actual.values
        rounds = problem is not None and not is_exact(problem, actual.dtype.name)
        count, shown = 0, list[WrongCell]()
        for block in self._wrong_blocks():  # In one pass, as each works out the bounds anew.
            count += int(block[2].sum())
            shown += itertools.islice(self._cells_of(*block), _SHOWN_CELLS - len(shown))
        return Evidence(
            count,
            shown,
            digest=digest(self.actual),
            sums=[cell(number) for number in _sums(problem, expected, actual)] if problem and rounds else None,
            expected_shape=list(expected.shape) if self.in_shape else None,
        )

    def _wrong_blocks(self) -> Iterator[_WrongBlock]:
        return _wrong_blocks(self.problem, self.expected, self.actual, self.allowance)


def compare(
    problem: Problem | None, expected: Output, actual: Output, allowance: Allowance = STANDARD
) -> Difference | None:
    """None if they agree in shape, dtype, indices and values, up to the rounding that the problem allows.

    An invalid call has no problem. Two answers to it may differ by a few roundings of their own size.
    """
    agree = same_shape(expected, actual) and (
        all(a is None or b is None or _same_bits(a, b) for a, b in zip(expected, actual, strict=True))
        or not any(
            next(_wrong_blocks(problem, expected, actual, allowance, within), None)
            for within in (*_worst_cell(expected.values, actual.values), None)
        )
    )
    if agree and expected.values.dtype == actual.values.dtype:
        return None
    return Difference(problem, expected, actual, allowance, only_in_dtype=agree)


def agrees(problem: Problem, expected: Output, actual: Output, allowance: Allowance = STANDARD) -> bool:
    """`compare` finds no difference, unless in the dtype."""
    difference = compare(problem, expected, actual, allowance)
    return difference is None or difference.only_in_dtype


def alike(problem: Problem | None, one: Output, other: Output, allowance: Allowance = STANDARD) -> bool:
    """`compare` for two frameworks' answers, right or wrong. Both are rounded, and both or neither has indices."""
    return same_shape(other, one) and compare(problem, one, other, replace(allowance, both_round=True)) is None


def identical(one: Output, other: Output) -> bool:
    """Bit for bit."""
    return all(
        a is b or (a is not None and b is not None and _same_bits(a, b)) for a, b in zip(one, other, strict=True)
    )


def same_shape(expected: Output, actual: Output) -> bool:
    return all(a is None or (b is not None and a.shape == b.shape) for a, b in zip(expected, actual, strict=True))


def _worst_cell(ours: Array, theirs: Array) -> list[Block]:
    """The block of a large answer's worst cell, if that is far off. One cell's bound then mostly shows it wrong."""
    if ours.size < _LARGE_CELLS or not ours.dtype == theirs.dtype == np.float32:
        return []
    first = next(blocks(ours.shape))
    with np.errstate(all="ignore"):
        errors = np.abs(ours[first] - theirs[first])
    at = np.unravel_index(errors.argmax(), errors.shape)
    return [tuple(slice(int(i), int(i) + 1) for i in at)] if errors[at] > _FAR_OFF * np.abs(ours[first]).max() else []


def _wrong_blocks(
    problem: Problem | None, expected: Output, actual: Output, allowance: Allowance, within: Block | None = None
) -> Iterator[_WrongBlock]:
    dtype = _coarser(dtype_name(expected.values), dtype_name(actual.values))
    parts: tuple[_Part, _Part] = ("values", "indices")
    for part, ours, theirs in zip(parts, expected, actual, strict=True):
        if ours is None or theirs is None or ours.ndim != theirs.ndim:
            continue
        shared = tuple(map(min, ours.shape, theirs.shape))
        for block in [within] if within else blocks(shared, problem.x.size if problem else 0):
            with np.errstate(all="ignore"):
                left, right = _in_one_dtype(np.asarray(ours[block]), np.asarray(theirs[block]), dtype)
                wrong, bound = np.asarray((left != right) & ((left == left) | (right == right))), None
                if part == "values" and not is_exact(problem, dtype, allowance) and wrong.any():
                    if problem and allowance.both_round and (np.isnan(left) != np.isnan(right)).any():
                        cancelled = cancelled_sums(problem, block, dtype, allowance)
                        left, right = (np.where(cancelled & np.isnan(side), 0, side) for side in (left, right))
                    bound = bounds(problem, block, left, dtype, allowance)
                    close = np.abs(left.astype("float64") - right.astype("float64")) <= bound
                    wrong &= ~(close & np.isfinite(left) & np.isfinite(right))
            if wrong.any():
                yield part, block, wrong, bound


def blocks(shape: Shape, input_cells: int = 0) -> Iterator[Block]:
    """Slices that tile a shape in row-major order, smaller where each cell stands for many cells of input."""
    total = math.prod(shape)
    return contiguous_tiles(shape, _BLOCK_CELLS * total // max(input_cells, total, 1))


def _coarser(ours: str, theirs: str) -> str:
    return max(ours, theirs, key=unit_roundoff) if ours in FLOATS and theirs in FLOATS else ours


def _in_one_dtype(ours: Array, theirs: Array, dtype: str) -> tuple[Array, Array]:
    """Both in one dtype that NumPy can compare. An answer in a coarser float is held to that float."""
    if ours.dtype == theirs.dtype and dtype_name(ours) != "bfloat16":
        return ours, theirs
    if ours.dtype.kind in "iu" and theirs.dtype.kind in "iu":
        return ours.astype("int64"), theirs.astype("int64")
    if ours.dtype.name in FLOATS and theirs.dtype.name == dtype:
        ours = ours.astype(theirs.dtype)
    wide = np.longdouble if "int64" in (ours.dtype.name, theirs.dtype.name) else np.float64
    return ours.astype(wide), theirs.astype(wide)


def _same_bits(one: Array, other: Array) -> bool:
    if one.dtype != other.dtype or one.shape != other.shape:
        return False
    if one.size <= _BLOCK_CELLS:
        return one.tobytes() == other.tobytes()
    return all(one[block].tobytes() == other[block].tobytes() for block in blocks(one.shape))


def _number(scalar: np.generic) -> float:
    return int(scalar) if scalar.dtype.kind in "biu" else float(scalar)


def digest(output: Output) -> str:
    """Equal for answers that agree exactly: every NaN is one NaN, -0 is 0, and the indices' width is left out."""
    hashed = hashlib.sha256(f"{output.values.dtype.name}{output.values.shape}".encode())
    for array in output:
        for block in () if array is None else blocks(array.shape):
            piece = np.asarray(array[block])  # type: ignore[index]
            if piece.dtype.kind in "biu":
                hashed.update(piece.astype("<i8").tobytes())
            else:
                with np.errstate(invalid="ignore"):
                    hashed.update(np.where(piece != piece, np.nan, piece.astype("<f8") + 0.0).tobytes())
    return hashed.hexdigest()[:16]


def _sums(problem: Problem, expected: Array, values: Array) -> tuple[float, float]:
    """A weighted sum of an inexact answer, and how far rounding alone could move it."""
    dtype, total, slack, done = values.dtype.name, 0.0, 0.0, 0
    with np.errstate(all="ignore"):
        each = (
            bounds(problem, block, np.asarray(expected[block]), dtype, STANDARD)
            for block in blocks(expected.shape, problem.x.size)
        )
        widest = max((float(bound.max(where=np.isfinite(bound), initial=0)) for bound in each), default=0.0)
        for block in blocks(values.shape):
            piece = np.asarray(values[block]).astype("float64").ravel()
            weights = 1 + (np.arange(done, done + piece.size) * _GOLDEN) % 1
            done += piece.size
            finite = np.where(np.isfinite(piece), np.abs(piece), 0)
            total += float(weights @ np.nan_to_num(piece, nan=1009.0, posinf=2003.0, neginf=-3001.0))
            slack += float(weights @ (widest + 8 * unit_roundoff(dtype) * finite))
    return total, slack
