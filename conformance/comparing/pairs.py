"""One target against another. It reads stored results only, so any run can be held to any of its targets later."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from conformance.comparing.recorded import RIGHT, RecordedAnswer, prediction_of, same_answer
from conformance.core.probe import PROBES
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL, OTHER_DTYPE, READS_OUTSIDE_INPUT, Cause, read_causes
from conformance.results.changes import Evidence
from conformance.results.records import CaseRecord, Pair, Result
from conformance.results.store import Results


@dataclass(frozen=True)
class Pairing:
    """What a source and a target each made of one case."""

    case: CaseRecord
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
        return give_the_same(self.case, self.source, self.target)

    @cached_property
    def agreeing(self) -> list[Result]:
        """Those of the target's calls that give the source's answer."""
        return [result for result in self.candidates if self.source and give_the_same(self.case, self.source, result)]

    @property
    def own_causes(self) -> tuple[list[str], list[str]]:
        """The source's causes that the target does not share, and the reverse."""
        ours, theirs = (_departures(side) if side else [] for side in (self.source, self.target))
        if set(ours) == set(theirs):
            # A cause that fixes only some cells can give each side other numbers.
            return [], theirs
        return [cause for cause in ours if cause not in theirs], [cause for cause in theirs if cause not in ours]

    @property
    def is_uncompared(self) -> bool:
        """Whether a case that should have two answers lacks one, though the target is not seen to fail it.

        None is due for an invalid case that the source does not answer, or for a case that both sides refuse.
        """
        if self.agrees is not None or self.fails or self.case.conventions:
            return False
        verdicts = {side and side.verdict for side in (self.source, self.target)}
        return self.source_answers or not (self.case.invalid or verdicts == {"rejected"})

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


def is_own_call(case: CaseRecord, result: Result) -> bool:
    """Whether the result is that of the call that the case spells out."""
    return bool(case.call and result.api and case.call.startswith(f"{result.api}("))


def _first(results: Sequence[Result]) -> Result | None:
    """That of the first API which this version has on this device, if there is one."""
    return next((result for result in results if result.verdict != "unsupported"), results[0] if results else None)


def give_the_same(case: CaseRecord, one: Result, other: Result) -> bool:
    ours, theirs = _recorded(one), _recorded(other)
    return ours is not None and theirs is not None and same_answer(ours, theirs, case) and _probe_alike(one, other)


def _probe_alike(one: Result, other: Result) -> bool:
    """Two answers that are wrong alike may yet part on other numbers."""

    def outcomes(result: Result) -> dict[str, list[str]]:
        finite = ((name, probed) for name, probed in result.probes.items() if name in PROBES and PROBES[name].is_finite)
        return {name: probed.causes or [probed.verdict] for name, probed in finite}

    return outcomes(one) == outcomes(other)


def _recorded(result: Result) -> RecordedAnswer | None:
    """None where it has no steady answer."""
    output, evidence, causes = result.output, result.evidence, read_causes(_departures(result))
    if output is None or result.verdict == "unstable" or READS_OUTSIDE_INPUT in causes:
        return None
    # A probe has shown a difference that the case's own numbers hide, and stray memory is often zeros on both sides.
    cells_mislead = (evidence and evidence.probe) or any(cause.is_garbage for cause in causes)
    return RecordedAnswer(
        shape=output.shape,
        dtype=output.dtype,
        prediction=_prediction(result, causes),
        digest=evidence.digest if evidence else None,
        tensor=None if cells_mislead else output,
    )


def _prediction(result: Result, causes: Sequence[Cause]) -> frozenset[Cause] | None:
    if result.verdict == "match" and result.quirks is None:
        return RIGHT
    if not causes or DEPENDS_ON_EARLIER_CALL in causes:
        return None
    if readings := [cause for cause in causes if not cause.is_beside_answer and cause != OTHER_DTYPE]:
        return prediction_of(readings)
    # A wrong answer that nothing explains may have such causes alone too, so the evidence must show that it is right.
    evidence = result.evidence or Evidence(0)
    is_wrong = OTHER_DTYPE not in causes and (evidence.count or evidence.expected_shape is not None)
    return None if is_wrong else RIGHT


def _departures(result: Result) -> list[str]:
    """The causes of its difference from the reference. A route that matches has those of its framework."""
    return (result.quirks or []) if result.verdict == "match" else result.causes
