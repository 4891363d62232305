"""Whether two answers are the same, from what results and baselines keep of them. Pairs and the gate both ask here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from conformance.comparing.answers import Difference, compare
from conformance.comparing.bounds import Allowance
from conformance.core.dtypes import DTYPES, numpy_dtype
from conformance.core.problem import Output
from conformance.operators.causes import Cause, predicts
from conformance.results.parts import Cell
from conformance.results.records import CaseRecord, Tensor

RIGHT: frozenset[Cause] = frozenset()
"""The prediction of an answer that agrees with the reference."""
_FAR_OUT = 16
"""A cell this many bounds from the reference is wrong however it is rounded."""
_COUNT_SHARE = 1000
"""Among many wrong cells, one in this many may lie so near its bound that rounding decides."""


class KeptCell(Protocol):
    """A wrong cell, as a result or a baseline holds it."""

    @property
    def at(self) -> list[int]: ...
    @property
    def of(self) -> str: ...
    @property
    def actual(self) -> Cell: ...
    @property
    def expected(self) -> Cell: ...
    @property
    def bound(self) -> Cell: ...


@dataclass(frozen=True)
class Summary:
    """What a baseline falls back on where an answer's last bits vary, so that it can keep no digest."""

    count: int
    cells: Sequence[KeptCell]
    sums: Sequence[Cell] | None


@dataclass(frozen=True, kw_only=True)
class RecordedAnswer:
    shape: list[int] | None
    dtype: str | None
    prediction: frozenset[Cause] | None
    """The causes under which the reference gave every cell, up to rounding. None if there are none."""
    digest: str | None
    rounds: bool = True
    """False where any other bit is another answer."""
    tensor: Tensor | None = None
    """Where all its cells can be trusted, if the record has them."""
    summary: Summary | None = None


def prediction_of(causes: Iterable[Cause]) -> frozenset[Cause] | None:
    """For a wrong answer."""
    readings = frozenset(cause for cause in causes if not cause.is_beside_answer)
    return readings if predicts(readings) else None


def same_answer(one: RecordedAnswer, other: RecordedAnswer, case: CaseRecord | None = None) -> bool:
    """True only where the records show it: by their bits, their prediction, their cells, or else their summaries."""
    if (one.shape, one.dtype) != (other.shape, other.dtype):
        return False
    if one.digest and one.digest == other.digest:
        return True
    predicted_alike = one.prediction is not None and one.prediction == other.prediction
    if one.summary and other.summary and not (one.digest and other.digest):
        return _same_summary(one, other, predicted_alike=predicted_alike)
    if predicted_alike:
        return one.rounds or not (one.digest and other.digest)
    if case is None or one.tensor is None or other.tensor is None:
        return False
    is_whole = all(map(_output, (one.tensor, other.tensor))) and one.tensor.indices == other.tensor.indices
    return is_whole and difference(case, one.tensor, other.tensor) is None


def difference(case: CaseRecord, one: Tensor, other: Tensor) -> Difference | None:
    """Between two answers whose cells are stored, by the comparison that a run makes. None also where they are not."""
    ours, theirs = _output(one), _output(other)
    if ours is None or theirs is None:
        return None
    # Few reports get this far, and the others should not wait for the frameworks' declarations to load.
    from conformance.casefile.recorded import recorded_problem

    problem, tolerance = recorded_problem(case)
    return compare(problem, ours, theirs, Allowance(tolerance, both_round=True))


def _output(tensor: Tensor) -> Output | None:
    """None where the record lacks some cells, or is damaged."""
    if tensor.values is None or tensor.dtype not in DTYPES:
        return None
    try:
        numbers = [float(cell) if isinstance(cell, str) else cell for cell in tensor.values]
        with np.errstate(over="ignore"):
            values = np.array(numbers, numpy_dtype(tensor.dtype)).reshape(tensor.shape)
        indices = None if tensor.indices is None else np.reshape(tensor.indices, tensor.indices_shape or tensor.shape)
    except (ValueError, OverflowError):
        return None
    return Output(values, indices)


def _same_summary(one: RecordedAnswer, other: RecordedAnswer, *, predicted_alike: bool) -> bool:
    old, new = one.summary, other.summary
    assert old and new
    # An equal sum is what shows that only our explanation has changed.
    if old.sums and new.sums and old.sums[0] != new.sums[0]:
        if (other if one.digest else one).prediction and not predicted_alike:
            return False
        if not _near(old.sums[0], new.sums[0], float(old.sums[1]) + float(new.sums[1])):
            return False
    return moved_cell(old.cells, new.cells) is None and not _count_moved(old, new)


def moved_cell(old: Sequence[KeptCell], new: Sequence[KeptCell]) -> KeptCell | None:
    """A new cell that was wrong before too, and not in the same way. Each may have been rounded to its own side."""
    pairs = ((a, b) for a in old for b in new if (a.of, a.at) == (b.of, b.at))
    return next((b for a, b in pairs if not _near(a.actual, b.actual, float(a.bound) + float(b.bound))), None)


def _count_moved(old: Summary, new: Summary) -> bool:
    """On a large tensor, the sum's allowance for rounding can hide a few cells that the count shows."""
    clear = all(not _near(c.actual, c.expected, _FAR_OUT * float(c.bound)) for c in (*old.cells, *new.cells))
    return clear and abs(old.count - new.count) > max(old.count, new.count) // _COUNT_SHARE


def _near(one: Cell, other: Cell, bound: float) -> bool:
    if one == other or isinstance(one, str) or isinstance(other, str):
        return one == other
    return abs(one - other) <= bound or math.isnan(bound)
