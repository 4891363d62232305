"""The judge of one target: it has each call observed, and examines what was seen. `routed.judge_for` makes one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from conformance.casefile.case import Case
from conformance.judge import planning
from conformance.judge.examination import Examination
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.refusals import Refusals
from conformance.programs.program import Program
from conformance.results.records import Result
from conformance.workers.observing import Care, Observation, Observer
from conformance.workers.replies import Reply, error_kind
from conformance.workers.session import Session


@dataclass(frozen=True)
class CaseCall:
    """One of the programs that a target runs for a case."""

    prepared: PreparedCase
    program: Program


class Judge:
    def __init__(self, session: Session) -> None:
        self.session, self.observer, self._refusals = session, Observer(session), Refusals(session)

    def judge(self, case: Case, program: Program, care: Care = Care.CONFIRMED) -> Judgement:
        call = CaseCall(PreparedCase(case), program)
        return self._in_either_layout(call, self.as_written(call, care), care)

    def judge_all(self, calls: Sequence[CaseCall]) -> Iterator[tuple[CaseCall, Judgement]]:
        """In two passes, so not in their order."""
        for call, judgement in self.all_as_written(calls):
            yield call, self._in_either_layout(call, judgement, Care.CONFIRMED)

    def record(self, case: Case, judgement: Judgement) -> Result:
        return judgement.result(self.session, PreparedCase(case))

    def as_written(self, call: CaseCall, care: Care = Care.CONFIRMED) -> Judgement:
        """Without trying the other layout."""
        return self._examined(self._examination(call, care))

    def all_as_written(self, calls: Sequence[CaseCall]) -> Iterator[tuple[CaseCall, Judgement]]:
        return self._in_two_passes({call: self._examination(call, Care.CONFIRMED) for call in calls})

    def _in_two_passes(self, examinations: dict[CaseCall, Examination]) -> Iterator[tuple[CaseCall, Judgement]]:
        """The first sends every call and compares its answer. The second investigates those that differed."""
        requests = [call.prepared.request(call.program) for call in examinations]
        differing = []
        for (call, examination), reply in zip(examinations.items(), self.session.run_all(requests), strict=True):
            if examination.is_right(reply):
                yield call, self._examined(examination, reply)
            else:
                differing.append((call, reply))
        for call, reply in differing:
            yield call, self._examined(examinations[call], reply)

    def _examination(self, call: CaseCall, care: Care) -> Examination:
        return Examination(self.session, self._refusals, call.prepared, call.program, care)

    def _examined(self, examination: Examination, reply: Reply | None = None) -> Judgement:
        request = examination.prepared.request(examination.program)
        seen = self.observer.observe(request, examination.expectation, examination.care, reply)
        return self._concluded(examination, seen)

    def _concluded(self, examination: Examination, seen: Observation) -> Judgement:
        return examination.judgement(seen)

    def _in_either_layout(self, call: CaseCall, judgement: Judgement, care: Care) -> Judgement:
        refused = judgement.verdict in ("rejected", "unsupported")
        other = planning.other_layout(self.session, call.prepared.case, call.program) if refused else None
        if other is None:
            return judgement
        retried = self.as_written(replace(call, program=other), Care.CONFIRMED if care is Care.AFRESH else care)
        is_alike = (retried.verdict, error_kind(retried.reason)) == (judgement.verdict, error_kind(judgement.reason))
        if retried.verdict == "rejected" and retried.blame == judgement.blame and not is_alike:
            # Either refusal may be the one that is merely about the layout.
            return replace(judgement, reason=f"{judgement.reason[:480]}\nThrough transposes: {retried.reason}")
        return retried
