"""Verdicts on a route. It is held to what its framework gives without it, and a departure has a step to blame."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.comparing.answers import alike, compare
from conformance.core.probe import PROBES
from conformance.core.problem import Output
from conformance.judge import blame
from conformance.judge.examination import Examination
from conformance.judge.hypotheses import Hypothesis, Trial
from conformance.judge.judge import CaseCall, Group, Judge
from conformance.judge.judgement import Judgement
from conformance.judge.open_sizes import at_open_sizes, opened
from conformance.judge.prepared import PreparedCase
from conformance.judge.probing import Probing
from conformance.judge.refusals import Refusals
from conformance.operators.causes import FOLLOWS_DEFINITION, predicts
from conformance.results.records import PASSING
from conformance.workers.observing import Care, Observation
from conformance.workers.replies import Refusal, Reply, Request
from conformance.workers.routed import RoutedSession
from conformance.workers.session import Session


def judge_for(session: Session) -> Judge:
    if isinstance(session, RoutedSession):
        return _ExportJudge(session)
    return _RuntimeJudge(session) if session.target.route else Judge(session)


class _RuntimeJudge(Judge):
    """For ONNX's own calls on some runtime. They are held to the reference, and there is no other step to blame."""

    def _concluded(self, examination: Examination, seen: Observation) -> Judgement:
        judgement = examination.judgement(seen)
        if judgement.verdict == "rejected":
            judgement = replace(judgement, reason=f"the runtime refused it: {judgement.reason}")
        return judgement if judgement.verdict in PASSING else replace(judgement, blame="runtime")


class _ExportJudge(Judge):
    session: RoutedSession

    def __init__(self, session: RoutedSession) -> None:
        super().__init__(session)
        self._unrouted = Judge(session.unrouted)

    def as_written(self, call: CaseCall, care: Care = Care.CONFIRMED, reply: Reply | None = None) -> Judgement:
        own = _on_grids(call, self._unrouted.as_written(_in_floats(call), care))
        return _not_exported(own) or self._examined(
            _RouteExamination(self.session, self._refusals, call, own, care), reply
        )

    def all_as_written(self, calls: Sequence[CaseCall]) -> Iterator[Group]:
        exported: dict[CaseCall, Examination] = {}
        originals = {_in_floats(call): call for call in calls}
        for plain, found in itertools.chain.from_iterable(self._unrouted.all_as_written(list(originals))):
            call = originals[plain]
            own = _on_grids(call, found)
            if judgement := _not_exported(own):
                yield [(call, judgement)]
            else:
                exported[call] = _RouteExamination(self.session, self._refusals, call, own, Care.CONFIRMED)
        if self.session.target.exports == "both":
            self.session.export_together(list(filter(None, (opened(call.prepared, call.program) for call in exported))))
        yield from self._in_two_passes(exported)

    def _on_further_inputs(self, probing: Probing) -> Judgement:
        """A route that follows its framework everywhere also has the quirks that only probes show in that."""
        prepared, program = probing.own, probing.judgement.program
        found = super()._on_further_inputs(probing)
        if found.verdict == "match" and found.output and self.session.target.exports != "fixed":
            found = at_open_sizes(self.session, prepared, found, lambda one: self.as_written(CaseCall(one, program)))
        if found.verdict != "match" or found.unrouted is None or prepared.case.quantized:
            return found
        own = self._unrouted.probed(prepared, found.unrouted)
        finite = {name: outcome for name, outcome in own.probes.items() if PROBES[name].is_finite}
        return replace(found, unrouted=own, probes={**finite, **found.probes})

    def _unrouted_answers(self, probes: Sequence[PreparedCase], judgement: Judgement) -> dict[PreparedCase, Output]:
        if judgement.verdict != "match" or judgement.program.quantized:
            return {}
        finite = [one for one in probes if one.case.probe and one.case.probe.is_finite]
        replies = self.session.unrouted.run_all([Request(judgement.program, one.operands, repeats=1) for one in finite])
        return {one: reply.output for one, reply in zip(finite, replies, strict=True) if reply.output}

    def _concluded(self, examination: Examination, seen: Observation) -> Judgement:
        judgement = examination.judgement(seen)
        if judgement.verdict in PASSING:
            return judgement
        if seen.is_of_exporter:
            return replace(judgement, blame="export")
        return blame.assigned(self.session, examination.prepared, judgement)


def _in_floats(call: CaseCall) -> CaseCall:
    """A framework whose exporter quantises has no such kernels itself."""
    if call.program.quantized is None:
        return call
    case = call.prepared.case
    plain = replace(case, quantized=None, links=tuple(replace(link, quantized=None) for link in case.links))
    return CaseCall(PreparedCase(plain), call.program.on_grids(None))


def _on_grids(call: CaseCall, own: Judgement) -> Judgement:
    """Given the framework's judgement in floats: the answer that its rules give between the call's grids."""
    if call.program.quantized is None or own.output is None or call.prepared.case.invalid:
        return own
    if own.verdict != "match" and not (own.hypothesis and predicts(own.causes)):
        return replace(own, output=None, reason=own.reason or "in floats, it departs from the reference")
    problem = call.prepared.problem(call.program)
    output = (own.hypothesis or Hypothesis()).supposing(problem).answer()
    return replace(own, program=call.program, output=output, trial=Trial(problem, output))


def _not_exported(own: Judgement) -> Judgement | None:
    """The route's judgement, where the framework's own leaves nothing to hold the route to."""
    if own.verdict == "unsupported":
        return own
    if own.verdict != "match" and (own.output is None or own.erratic):
        reason = ": ".join(filter(None, ("fails without the route", own.reason)))
        return replace(own, reason=reason, fails_without_route=True)
    return None


class _RouteExamination(Examination):
    def __init__(self, session: Session, refusals: Refusals, call: CaseCall, own: Judgement, care: Care) -> None:
        """`own` is the framework's judgement without the route: a steady answer, or the refusal of an invalid case."""
        super().__init__(session, refusals, call.prepared, call.program, care)
        self._own = own

    def judgement(self, seen: Observation) -> Judgement:
        return replace(super().judgement(seen), unrouted=self._own, model=seen.reply.model)

    def _refused(self, refusal: Refusal) -> Judgement:
        is_right = self._own.output is None
        return Judgement(
            program=self.program, verdict="match" if is_right else "rejected", reason=str(refusal), refusal=refusal
        )

    def _answered_invalid(self, actual: Output) -> Judgement:
        if self._own.output and alike(None, self._own.output, actual):
            return self._matches(actual)
        return super()._answered_invalid(actual)

    def _compared(self, trial: Trial) -> Judgement:
        """Where the framework itself departs from the reference, causes still speak of the reference."""
        own, prepared, wanted, actual = self._own, self.prepared, self._own.output, trial.actual
        if own.verdict == "match":
            return super()._compared(trial)
        assert wanted
        problem = rounded = prepared.problem(self.program)
        allowance = prepared.allowance
        if own.trial and own.hypothesis:
            supposed = own.trial.under(own.hypothesis)
            rounded, allowance = supposed.problem, supposed.allowance
        # bfloat16 leaves a model as float32, so its own dtype is not seen.
        seen_dtype = wanted.values.dtype if prepared.case.input.dtype == "bfloat16" else actual.values.dtype
        if alike(rounded, wanted, actual._replace(values=actual.values.astype(seen_dtype, copy=False)), allowance):
            return self._matches(actual)
        found = super()._compared(trial)
        if found.causes == own.causes and predicts(found.causes):
            return self._matches(actual)
        if (difference := compare(problem, wanted, actual, prepared.allowance)) is None:
            return found
        if found.verdict == "match":
            return self._differs(actual, causes=(FOLLOWS_DEFINITION,), difference=difference)
        return replace(found, difference=difference)
