"""One target against another. It reads stored results only, so any run can be held to any of its targets later."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from conformance.core.dtypes import FLOATS, unit_roundoff
from conformance.operators import CONVENTIONS, OPERATORS
from conformance.results.parts import Cell
from conformance.results.records import Case, Pair, Result, Tensor
from conformance.results.store import Results

_BESIDE_THE_VALUES = {"infers_other_shape", "modifies_input", "other_dtype"}
"""Causes that say nothing against an answer's numbers."""
_STRAY = {"invents_values", "reads_outside_input"}
_ROUNDINGS = 8
"""How many units of rounding may part two sums that no known convention predicts."""


@dataclass(frozen=True)
class Pairing:
    """What a source and a target each made of one case."""

    case: Case
    source: Result | None
    candidates: Sequence[Result]
    """The target's results, in the order of its APIs."""

    @cached_property
    def target(self) -> Result | None:
        return _first(self.candidates)

    @property
    def source_answers(self) -> bool:
        return self.source is not None and self.source.output is not None

    @cached_property
    def agrees(self) -> bool | None:
        """None where either gave no answer."""
        if not (self.source and self.source.output and self.target and self.target.output):
            return None
        return same_answer(self.case, self.source, self.target)

    @cached_property
    def agreeing(self) -> list[Result]:
        """Those of the target's calls that give the source's answer."""
        return [result for result in self.candidates if self.source and same_answer(self.case, self.source, result)]

    @property
    def own_causes(self) -> tuple[list[str], list[str]]:
        """The source's causes that the target does not share, and the reverse."""
        ours, theirs = (_departures(side) if side else [] for side in (self.source, self.target))
        if set(ours) == set(theirs):
            # A cause that fixes only some cells can give each side other numbers.
            return [], theirs
        return [cause for cause in ours if cause not in theirs], [cause for cause in theirs if cause not in ours]

    @property
    def target_has_fault(self) -> bool:
        """Whether the target has a fault that the source does not share."""
        source, target = self.source, self.target
        if target is None or target.nature != "fault":
            return False
        return source is None or (source.verdict, source.causes) != (target.verdict, target.causes)

    @property
    def target_refuses(self) -> bool:
        """Whether the target gives no answer to a case that the source answers."""
        target = self.target
        return self.source_answers and target is not None and not target.output and target.verdict != "unsupported"

    @property
    def fails(self) -> bool:
        """Whether a model that makes the source's call would notice the move."""
        return self.agrees is False or self.target_refuses or self.target_has_fault


class Answers:
    """A run's results by target and case."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._by_target: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
        for result in results.results:
            self._by_target[result.target][result.case].append(result)

    def pairings(self, source: str, target: str) -> Iterator[Pairing]:
        """One for each case."""
        ours, theirs = self._by_target[source], self._by_target[target]
        for case in self._results.cases.values():
            results = ours.get(case.id, [])
            own = next((result for result in results if is_own_call(case, result)), None)
            yield Pairing(case, own or _first(results), theirs.get(case.id, []))


def pair_records(results: Results, source: str) -> Iterator[Pair]:
    answers = Answers(results)
    for target in (name for name in results.target_names if name != source):
        for pairing in answers.pairings(source, target):
            ours, theirs = pairing.own_causes if pairing.agrees is False else ([], [])
            yield Pair(case=pairing.case.id, source=source, target=target, agrees=pairing.agrees, causes=ours + theirs)


def is_own_call(case: Case, result: Result) -> bool:
    """Whether the result is that of the call that the case spells out."""
    return bool(case.call and result.api and case.call.startswith(f"{result.api}("))


def _first(results: Sequence[Result]) -> Result | None:
    """That of the first API which this version has on this device, if there is one."""
    return next((result for result in results if result.verdict != "unsupported"), results[0] if results else None)


def same_answer(case: Case, one: Result, other: Result) -> bool:
    """True only where the records show it. Two large answers that nothing explains must have the same digest."""
    ours, theirs = one.output, other.output
    if ours is None or theirs is None or (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return False
    if any(side.verdict == "unstable" or "reads_outside_input" in side.causes for side in (one, other)):
        return False
    if (prediction := _prediction(one)) is not None and prediction == _prediction(other):
        return True
    evidence = [side.evidence for side in (one, other) if side.evidence]
    if len(evidence) == 2 and evidence[0].digest and evidence[0].digest == evidence[1].digest:
        return True
    # A probe has shown a difference that the case's own numbers hide, and stray memory is often zeros on both sides.
    if any(found.probe for found in evidence) or _STRAY.intersection((*one.causes, *other.causes)):
        return False
    return _same_cells(case, ours, theirs)


def _prediction(result: Result) -> frozenset[str] | None:
    """The causes under which the reference gives every cell of the answer, if it does under any."""
    if result.verdict == "match" and result.quirks is None:
        return frozenset()
    # A wrong answer that nothing explains has this cause alone too, so only the evidence shows that it is right.
    if _departures(result) == ["modifies_input"] and (evidence := result.evidence):
        return None if evidence.count or evidence.expected_shape is not None else frozenset()
    causes = frozenset(_departures(result)) - _BESIDE_THE_VALUES
    exact = (cause.startswith("as_if ") or (cause in CONVENTIONS and not CONVENTIONS[cause].excuse) for cause in causes)
    return causes if _departures(result) and all(exact) else None


def _departures(result: Result) -> list[str]:
    """The causes of its difference from the reference. A route that matches has those of its framework."""
    return (result.quirks or []) if result.verdict == "match" else result.causes


def _same_cells(case: Case, ours: Tensor, theirs: Tensor) -> bool:
    if ours.values is None or theirs.values is None or len(ours.values) != len(theirs.values):
        return False
    return ours.indices == theirs.indices and first_unequal(case, ours, theirs) is None


def first_unequal(case: Case, ours: Tensor, theirs: Tensor) -> int | None:
    """The flat position of the first stored value in which two answers of one shape differ beyond rounding."""
    operator = OPERATORS.get(case.op)
    rounds = ours.dtype in FLOATS and operator is not None and (case.is_gradient or bool(operator.error_bound))
    share = _ROUNDINGS * unit_roundoff(ours.dtype) if rounds else 0

    def is_close(one: Cell, other: Cell) -> bool:
        if isinstance(one, str) or isinstance(other, str):
            return one == other
        return abs(one - other) <= share * max(abs(one), abs(other))

    cells = zip(ours.values or (), theirs.values or (), strict=False)
    return next((at for at, (one, other) in enumerate(cells) if not is_close(one, other)), None)
