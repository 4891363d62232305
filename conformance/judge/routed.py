"""Verdicts on a route. It is held to what its framework gives without it, and a departure has a step to blame."""

from dataclasses import replace

import msgspec
import numpy as np

from conformance.core.dtypes import FLOATS, dtype_name, unit_roundoff
from conformance.core.problem import Output
from conformance.judge import blame
from conformance.judge.agreement import alike, digest, disagreement, identical, same_shape
from conformance.judge.causes import predicts
from conformance.judge.judge import Judge, Judgement
from conformance.judge.subject import Subject
from conformance.lowering.plan import Plan
from conformance.results.changes import Evidence
from conformance.results.records import PASSING, WITHOUT_THE_ROUTE, Result
from conformance.runner.routed import Passage, RoutedSession
from conformance.runner.session import Session

_ROUNDINGS = 8
"""How many units of rounding may part two answers to an invalid case, which has no error bound."""


class RuntimeJudge(Judge):
    """For ONNX's own calls on some runtime. They are held to the reference, and there is no other step to blame."""

    def _confirmed(self, subject: Subject, plan: Plan, *, clean: bool, quick: bool) -> Judgement:
        judgement = super()._confirmed(subject, plan, clean=clean, quick=quick)
        if judgement.verdict == "rejected":
            judgement = replace(judgement, reason=f"the runtime refused it: {judgement.reason}")
        return judgement if judgement.verdict in PASSING else replace(judgement, blame="runtime")


class ExportJudge(Judge):
    session: RoutedSession

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._unrouted = Judge(self.session.unrouted)

    def _confirmed(self, subject: Subject, plan: Plan, *, clean: bool, quick: bool) -> Judgement:
        own = self._unrouted._confirmed(subject, plan, clean=clean, quick=quick)
        if own.verdict == "unsupported":
            return own
        if own.verdict != "match" and (own.output is None or own.erratic):
            return replace(own, reason=f"{WITHOUT_THE_ROUTE}: {own.reason}".removesuffix(": "))
        request = subject.request(plan)
        seen = self.session.run(request, clean=clean)
        judgement = self._held(subject, own, seen, quick)
        # A refusal of one call's own model owes nothing to the calls that were exported with it.
        is_in_doubt = self._surprising(judgement) or (seen.shared and judgement.verdict == "differs")
        if is_in_doubt and not quick:
            earlier, seen = seen, self.session.run(request, clean=True)
            judgement = self._again(subject, own, judgement, earlier, seen)
        if judgement.erratic:
            self.session.refresh()
        judgement = replace(judgement, unrouted=own, exported=tuple(seen.graph.nodes) if seen.graph else ())
        if judgement.verdict in PASSING or judgement.blame:
            return judgement
        return blame.assigned(self.session, subject, judgement, seen)

    def _again(self, subject: Subject, own: Judgement, first: Judgement, earlier: Passage, seen: Passage) -> Judgement:
        """The call's own export in fresh children decides, unless it shows that a step does not repeat itself."""
        if first.output and len(seen.answers) == 1 and seen.output and identical(first.output, seen.output):
            return first
        second = self._held(subject, own, seen, quick=False)
        if second.verdict == "rejected":
            self._refusal_seen(second)
        if not first.output or not second.output or subject.alike(own.plan, first.output, second.output):
            return second
        if not earlier.shared and earlier.graph and seen.graph and earlier.graph.nodes != seen.graph.nodes:
            reason = f"{self.session.exporter.title} wrote two models of the same call, with different answers"
            return Judgement(own.plan, "unstable", output=second.output, reason=reason, blame="export")
        if second.verdict == "match":
            shared = "differed in a model of many calls, but not in one of its own"
            return replace(second, reason=shared if earlier.shared else "differed once, but not in fresh processes")
        is_unexplained = second.verdict == "differs" and not second.accounted_for
        return _unstable(second.plan, second.output) if is_unexplained and not earlier.shared else second

    def _held(self, subject: Subject, own: Judgement, seen: Passage, quick: bool) -> Judgement:
        """`own` is the framework's judgement without the route: a steady answer, or the refusal of an invalid case."""
        plan = own.plan
        if seen.failure:
            return Judgement(plan, seen.failure, reason=seen.reason)
        errors = [answer for answer in seen.answers if isinstance(answer, str)]
        outputs = [answer for answer in seen.answers if not isinstance(answer, str)]
        if errors:
            return Judgement(plan, "rejected" if own.output else "match", reason=errors[0])
        actual = outputs[0]
        if not all(subject.alike(plan, actual, other) for other in outputs[1:]):
            return _unstable(plan, actual)
        if subject.case.invalid:
            if own.output and _are_close(own.output, actual):
                return Judgement(plan, "match", output=actual)
            evidence = Evidence(0, digest=digest(actual))
            return Judgement(plan, "differs", ("accepts_invalid",), actual, evidence, subject.case.invalid)
        assert own.output
        if own.verdict == "match":
            return self._compared(subject, plan, actual, seen.forward, quick)
        return self._against_quirks(subject, own, actual, seen.forward, quick)

    def _against_quirks(
        self, subject: Subject, own: Judgement, actual: Output, forward: Output | None, quick: bool
    ) -> Judgement:
        """Where the framework itself departs from the reference. Causes still speak of the reference."""
        plan, problem, wanted = own.plan, subject.problem(own.plan), own.output
        assert wanted
        if own.trial and own.hypothesis and own.probe is None:
            supposed = own.trial.under(own.hypothesis)
            rounded, allowance = supposed.problem, supposed.allowance
        else:
            rounded, allowance = problem, subject.allowance
        if alike(rounded, wanted, _in_dtype_of(wanted, actual, subject), allowance):
            return Judgement(plan, "match", output=actual)
        found = self._compared(subject, plan, actual, forward, quick)
        if found.causes == own.causes and predicts(found.causes):
            return Judgement(plan, "match", output=actual)
        evidence = disagreement(problem, wanted, actual, subject.allowance)
        if evidence is None:
            return found
        if found.verdict == "match":
            return Judgement(plan, "differs", ("follows_definition",), actual, evidence)
        return replace(found, evidence=evidence, probe=None)

    def _surprising(self, judgement: Judgement) -> bool:
        return judgement.causes != ("follows_definition",) and super()._surprising(judgement)

    def _record(self, subject: Subject, judgement: Judgement) -> Result:
        own, changes = judgement.unrouted, {"exported": list(judgement.exported), "uncorrected": None}
        if own is None or own.verdict == "match":
            return msgspec.structs.replace(super()._record(subject, judgement), **changes)
        # Beside the reference the answer is wrong, and so rules out no convention.
        evidence = own.evidence if judgement.verdict == "match" else judgement.evidence
        result = super()._record(subject, replace(judgement, verdict="differs", evidence=evidence))
        backward = judgement.is_of_backward_pass
        return msgspec.structs.replace(
            result, verdict=judgement.verdict, quirks=list(own.causes), backward=backward, **changes
        )


def _unstable(plan: Plan, output: Output) -> Judgement:
    return Judgement(plan, "unstable", output=output, reason="the same call gave different answers")


def _in_dtype_of(wanted: Output, actual: Output, subject: Subject) -> Output:
    """bfloat16 leaves a model as float32, so its own dtype is not seen."""
    is_unseen = subject.case.input.dtype == "bfloat16"
    return actual._replace(values=actual.values.astype(wanted.values.dtype)) if is_unseen else actual


def _are_close(one: Output, other: Output) -> bool:
    dtype = dtype_name(one.values)
    if not same_shape(one, other) or dtype != dtype_name(other.values):
        return False
    share = _ROUNDINGS * unit_roundoff(dtype) if dtype in FLOATS else 0
    close = np.allclose(one.values.astype("float64"), other.values.astype("float64"), share, 0, equal_nan=True)
    return close and (one.indices is None or np.array_equal(one.indices, other.indices))  # type: ignore[arg-type]
