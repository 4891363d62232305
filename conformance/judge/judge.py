"""The judge of one target: it has each call observed, and examines what was seen. `routed.judge_for` makes one."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from conformance.casefile.case import Case
from conformance.core.errors import error_kind
from conformance.core.problem import Output
from conformance.judge import chains, full_precision
from conformance.judge.examination import Examination
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.probing import Probing, can_be_probed
from conformance.judge.refusals import Refusals
from conformance.programs.program import Program
from conformance.results.records import PASSING, Result
from conformance.workers import planning
from conformance.workers.observing import Care, Observation, Observer
from conformance.workers.replies import Reply
from conformance.workers.session import Session
from conformance.workers.starting import session_for


@dataclass(frozen=True)
class CaseCall:
    """One of the programs that a target runs for a case."""

    prepared: PreparedCase
    program: Program


Group = Iterable[tuple[CaseCall, Judgement]]
"""Calls that are on their way, and are judged as they are read. Each group must be read before the next is taken."""


class Judge:
    def __init__(self, session: Session) -> None:
        self.session, self.observer, self._refusals = session, Observer(session), Refusals(session)

    def judge(self, case: Case, program: Program, care: Care = Care.CONFIRMED) -> Judgement:
        """On the case's own numbers."""
        call = CaseCall(PreparedCase(case), program)
        return self._in_either_layout(call, self.as_written(call, care), care)

    def judge_fully(self, case: Case, program: Program, care: Care = Care.CONFIRMED) -> Judgement:
        """On its own numbers, and on the probes."""
        return self.probed(PreparedCase(case), self.judge(case, program, care), explains_all=care is Care.AFRESH)

    def judge_all(self, calls: Sequence[CaseCall]) -> Iterator[tuple[CaseCall, Judgement]]:
        """Fully, and in two passes, so not in their order."""
        unread: list[tuple[CaseCall, Probing]] = []
        for group in self.all_as_written(calls):
            # The worker has this group's calls to go on with, while the answers to the last one's probes are read.
            yield from ((call, self._with_probes_read(probing)) for call, probing in unread)
            judged = [(call, self._in_either_layout(call, judgement, Care.CONFIRMED)) for call, judgement in group]
            unread = [(call, self._probing(call.prepared, judgement)) for call, judgement in judged]
        yield from ((call, self._with_probes_read(probing)) for call, probing in unread)

    def probed(self, prepared: PreparedCase, judgement: Judgement, *, explains_all: bool = False) -> Judgement:
        """Given the judgement on the case's own numbers."""
        return self._with_probes_read(self._probing(prepared, judgement, explains_all=explains_all))

    @cached_property
    def at_float32(self) -> "Judge":
        """That of the same target with `precision=float32`."""
        session = session_for(self.session.target.at_float32, self.session.timeout)
        self.session.companions.append(session)
        session.start()
        return type(self)(session)

    def _probing(self, prepared: PreparedCase, judgement: Judgement, *, explains_all: bool = False) -> Probing:
        program = judgement.program
        probes = self._probes(prepared, program) if can_be_probed(prepared, judgement) else []

        def examine(probe: PreparedCase, reply: Reply) -> Judgement:
            return self.as_written(CaseCall(probe, program), reply=reply)

        return Probing(self.session, examine, prepared, judgement, probes, explains_all)

    def _with_probes_read(self, probing: Probing) -> Judgement:
        """The full judgement, given a call whose probes have been sent."""
        prepared, program = probing.own, probing.judgement.program
        found, setting = self._on_further_inputs(probing), self.session.target.keeping_float32
        if not setting or found.verdict != "differs" or prepared.case.invalid or found.fails_without_route:
            return found
        return full_precision.reconciled(prepared, found, self.at_float32.judge_fully(prepared.case, program), setting)

    def _on_further_inputs(self, probing: Probing) -> Judgement:
        return probing.run(self._unrouted_answers(probing.probes, probing.judgement))

    def _probes(self, prepared: PreparedCase, program: Program) -> list[PreparedCase]:
        return prepared.on_probes(program, is_exported=self.session.target.exporter is not None)

    def _unrouted_answers(self, probes: Sequence[PreparedCase], judgement: Judgement) -> dict[PreparedCase, Output]:
        return {}

    def record(self, case: Case, judgement: Judgement) -> Result:
        return judgement.result(self.session, PreparedCase(case))

    def as_written(self, call: CaseCall, care: Care = Care.CONFIRMED, reply: Reply | None = None) -> Judgement:
        """Without trying the other layout. `reply` is the first, where the call has been made already."""
        return self._examined(self._examination(call, care), reply)

    def all_as_written(self, calls: Sequence[CaseCall]) -> Iterator[Group]:
        return self._in_two_passes({call: self._examination(call, Care.CONFIRMED) for call in calls})

    def _in_two_passes(self, examinations: dict[CaseCall, Examination]) -> Iterator[Group]:
        """The first sends every call and compares its answer. The second investigates those that differed."""
        differing = []

        def judged(answered: Iterable[tuple[CaseCall, Reply]], *, only_if_right: bool) -> Group:
            for call, reply in answered:
                if only_if_right and not examinations[call].is_right(reply):
                    differing.append((call, reply))
                else:
                    yield call, self._examined(examinations[call], reply)

        yield from (judged(answered, only_if_right=True) for answered in self._sent(list(examinations)))
        yield from (judged([answered], only_if_right=False) for answered in differing)

    def _sent(self, calls: Sequence[CaseCall]) -> Iterator[Iterable[tuple[CaseCall, Reply]]]:
        """Case by case, so that one that hangs does not hold up the probes of the last.

        Exports gain by company, but are read one at a time: only the last model stays loaded for its probes.
        """

        def answered(together: Sequence[CaseCall]) -> Iterator[tuple[CaseCall, Reply]]:
            replies = self.session.run_all([call.prepared.request(call.program) for call in together])
            return zip(together, replies, strict=True)

        if self.session.target.exporter:
            every = answered(calls)
            return (itertools.islice(every, 1) for _ in calls)
        return (answered(list(together)) for _, together in itertools.groupby(calls, lambda call: call.prepared))

    def _examination(self, call: CaseCall, care: Care) -> Examination:
        return Examination(self.session, self._refusals, call.prepared, call.program, care)

    def _examined(self, examination: Examination, reply: Reply | None = None) -> Judgement:
        request = examination.prepared.request(examination.program)
        seen = self.observer.observe(request, examination.expectation, examination.care, reply)
        judgement = self._concluded(examination, seen)
        if not examination.program.links or judgement.verdict in PASSING:
            return judgement
        return chains.explained(examination.prepared, judgement, lambda *call: self.as_written(CaseCall(*call)))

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
            return replace(judgement, reason=f"{judgement.reason}\nThrough transposes: {retried.reason}")
        return retried
