"""From observations to verdicts. Nothing surprising is believed until a fresh process has shown it again."""

import math
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

import msgspec

from conformance.casefile.case import Case, Input
from conformance.casefile.fills import materialise
from conformance.core.conventions import MAY_BE_STRAY
from conformance.core.dtypes import Array
from conformance.core.operation import Operation, Output
from conformance.judge import planning
from conformance.judge.agreement import agrees, disagreement
from conformance.judge.causes import Hypothesis, invents_values
from conformance.judge.experiments import LARGE_CELLS, Trial, explanation, explanation_after_cast, hidden_fault
from conformance.judge.subject import Subject
from conformance.kernels.compute import compute
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.lowering.sampling import sample_plans
from conformance.results.records import Evidence, Result, Verdict
from conformance.runner.session import Observation, Request, Session

_CLEAN_REPEATS = 4
"""Stray memory is all zeros in a fresh process, and shows only once some has been used."""
CASES_AHEAD = _CALM_CASES = 16
"""Any further call for a case costs what was sent ahead and a fresh child, so only a calm run looks ahead."""
_TINY_CELLS = 4096


@dataclass(frozen=True)
class Judgement:
    plan: Plan
    verdict: Verdict
    causes: tuple[str, ...] = ()
    output: Output | None = None
    evidence: Evidence | None = None
    reason: str = ""
    hypothesis: Hypothesis | None = None
    """What explains the values, where something does."""
    probe: Array | None = None
    """The input that showed the fault, where the case's own did not."""

    @property
    def accounted_for(self) -> bool:
        return self.hypothesis is not None and MAY_BE_STRAY.isdisjoint(self.causes)

    @property
    def erratic(self) -> bool:
        return self.verdict in ("crash", "unstable") or "invents_values" in self.causes


class _Planned(NamedTuple):
    subject: Subject
    entries: list[Plan | planning.Unsupported]
    requests: list[Request]


class Judge:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._known_refusals: set[tuple[str, str]] = set()
        self._controls: dict[tuple[object, ...], bool] = {}
        self._calm = 0
        """Cases in a row that took no call beyond their plans."""
        self._queue: deque[_Planned] = deque()

    def subject(self, case: Case) -> Subject:
        """What `results` will work with, if this case is its next."""
        if not self._queue or self._queue[0].subject.case is not case:
            self._queue = deque([self._planned(case)])
        return self._queue[0].subject

    def results(self, case: Case, upcoming: Sequence[Case] = ()) -> list[Result]:
        """A result for each API of the target that can express the case. `upcoming` ones may be started early."""
        self.subject(case)
        session, queue = self.session, self._queue
        if upcoming and self._calm >= _CALM_CASES and 2 * len(queue) <= CASES_AHEAD:
            tiny = takewhile(lambda later: math.prod(later.input.shape) <= _TINY_CELLS, upcoming[len(queue) - 1 :])
            queue += map(self._planned, tiny)
            session.send_ahead([request for planned in queue for request in planned.requests])
        subject, entries, requests = queue.popleft()
        before = session.calls
        results = [
            entry.result(case, session)
            if isinstance(entry, planning.Unsupported)
            else self._record(subject, self._in_either_layout(subject, entry, clean=False, quick=False))
            for entry in entries
        ]
        self._calm = self._calm + 1 if session.calls - before == len(requests) else 0
        return results

    def _planned(self, case: Case) -> _Planned:
        subject, entries = Subject(case), planning.plans(self.session, case)
        return _Planned(subject, entries, [subject.request(entry) for entry in entries if isinstance(entry, Plan)])

    def judge(self, case: Case, plan: Plan, *, clean: bool = False, quick: bool = False) -> Judgement:
        """With `clean`, starts in a fresh child. With `quick`, confirms nothing: for searches that do so later."""
        return self._in_either_layout(Subject(case), plan, clean=clean, quick=quick)

    def record(self, case: Case, judgement: Judgement) -> Result:
        return self._record(Subject(case), judgement)

    def _record(self, subject: Subject, judgement: Judgement) -> Result:
        plan, session = judgement.plan, self.session
        informative = judgement.verdict == "match" and judgement.output and plan.via == "direct"
        return Result(
            subject.case.id,
            session.target.name,
            plan.api,
            code.shown(session.framework, session.dialect, plan),
            "direct" if plan.via == "direct" else "recipe",
            judgement.verdict,
            list(judgement.causes),
            judgement.output and subject.tensor(judgement.output),
            judgement.evidence,
            judgement.reason[:1000],
            plan.transposed,
            subject.exercises(plan.meaning) if informative and plan.meaning else [],
        )

    def _in_either_layout(self, subject: Subject, plan: Plan, *, clean: bool, quick: bool) -> Judgement:
        judgement = self._confirmed(subject, plan, clean, quick)
        refused = judgement.verdict in ("rejected", "unsupported")
        other = planning.other_layout(self.session, subject.case, plan) if refused else None
        retried = self._confirmed(subject, other, False, quick) if other else judgement
        if retried.verdict == "rejected" and _refusal(retried) != _refusal(judgement):
            # Either refusal may be the one that is merely about the layout.
            return replace(judgement, reason=f"{judgement.reason[:480]}\nThrough transposes: {retried.reason}")
        return retried

    def _confirmed(self, subject: Subject, plan: Plan, clean: bool, quick: bool) -> Judgement:
        session, symbolic = self.session, subject.request(plan).symbolic
        first = self._read(subject, plan, session.run(plan, subject.x, clean=clean, symbolic=symbolic), quick)
        if quick or not self._surprising(first):
            if first.erratic or "accepts_invalid" in first.causes:
                session.refresh()
            return first
        again = session.run(plan, subject.x, clean=True, repeats=_CLEAN_REPEATS, symbolic=symbolic)
        second = self._read(subject, plan, again, quick)
        if first.verdict in ("differs", "unstable") and second.verdict == "differs" and not second.accounted_for:
            varies = first.verdict == "unstable" or not self._alike(subject, plan, first.output, second.output)
            second = _unstable(second) if varies else second
        if again.output is None and not again.failure and second.verdict != "unstable":
            self._known_refusals.add(_refusal(second))
        elif second.verdict != "match":
            # Whatever went wrong may have damaged the child.
            session.refresh()
        return second

    def _surprising(self, judgement: Judgement) -> bool:
        if judgement.verdict == "match":
            return False
        if judgement.verdict in ("rejected", "unsupported"):
            # A child that an earlier case has broken refuses in words of its own, so known words need no fresh child.
            return _refusal(judgement) not in self._known_refusals
        return not judgement.accounted_for

    def _read(self, subject: Subject, plan: Plan, seen: Observation, quick: bool) -> Judgement:
        if seen.failure:
            return Judgement(plan, seen.failure, reason=seen.reason)
        errors = [answer for answer in seen.answers if isinstance(answer, str)]
        outputs = [answer for answer in seen.answers if not isinstance(answer, str)]
        if not outputs:
            return self._refused(subject.case, plan, errors[0])
        if errors:
            return Judgement(plan, "unstable", output=outputs[0], reason=f"answers, but also raises {errors[0]}")
        if subject.case.invalid:
            return Judgement(plan, "differs", ("accepts_invalid",), outputs[0], reason=subject.case.invalid)
        if not all(self._alike(subject, plan, outputs[0], other) for other in outputs[1:]):
            operation = plan.meaning
            invents = operation and any(_invents(operation, subject.x, output) for output in outputs)
            return _unstable(Judgement(plan, "unstable", ("invents_values",) if invents else (), outputs[0]))
        return _with_static_shape(self._compared(subject, plan, outputs, quick), subject.expected, seen.inferred)

    def _alike(self, subject: Subject, plan: Plan, one: Output | None, other: Output | None) -> bool:
        """Whether two answers are the same up to rounding. Two that each agree with the reference are."""
        if subject.case.invalid or plan.meaning is None or one is None or other is None:
            return True
        operation, x, rule = plan.meaning, subject.x, subject.rule
        if one.values.shape != subject.expected.values.shape:
            return agrees(replace(operation, op="pad"), x, one, other)
        right = all(agrees(operation, x, subject.expected, output, rule) for output in (one, other))
        return right or agrees(operation, x, one, other, rule)

    def _compared(self, subject: Subject, plan: Plan, outputs: list[Output], quick: bool) -> Judgement:
        assert plan.meaning
        operation, actual = plan.meaning, outputs[0]
        trial = Trial(plan, operation, subject.x, actual, subject.rule)
        evidence = subject.disagreement(operation, actual)
        if evidence is None:
            if (hidden := hidden_fault(self.session, trial)) is None:
                return Judgement(plan, "match", output=actual)
            trial = hidden
            evidence = disagreement(operation, trial.x, compute(operation, trial.x), trial.actual, trial.rule)
            assert evidence
        probe = None if trial.x is subject.x else trial.x
        if probe is not None:
            evidence = msgspec.structs.replace(evidence, probe="small whole numbers")
        right_values = evidence.count == 0 and evidence.expected_shape is None
        found = Hypothesis() if right_values else explanation(self.session, trial, confirm=not quick)
        found = found or explanation_after_cast(self.session, trial, confirm=not quick)
        if found is not None:
            causes = (*found.causes, *["other_dtype"] * (actual.values.dtype != trial.x.dtype))
        elif _invents(operation, trial.x, actual):
            causes, evidence = ("invents_values",), msgspec.structs.replace(evidence, digest=None)
        else:
            causes = ()
        return Judgement(plan, "differs", causes, actual, evidence, hypothesis=found, probe=probe)

    def _refused(self, case: Case, plan: Plan, error: str) -> Judgement:
        for call in plan.calls:
            live = self.session.signatures.get(call.api)
            if live and not live["open"]:
                declared = self.session.framework.by_name[call.api].parameters
                names = {parameter["name"] for parameter in live["parameters"]}
                if lacking := [name for name, _ in call.arguments.keywords if name in declared and name not in names]:
                    return Judgement(plan, "unsupported", reason=f"{call.api} has no {lacking[0]} in this version")
        if not case.invalid:
            return Judgement(plan, "rejected", reason=error)
        if self._runs_valid_calls(plan, case.input.dtype):
            return Judgement(plan, "match", reason=error)
        return Judgement(plan, "unsupported", reason=f"refuses valid calls too, so this refusal shows nothing: {error}")

    def _runs_valid_calls(self, plan: Plan, dtype: str) -> bool:
        like = plan.meaning
        if like and plan.transposed:
            like = replace(like, layout=like.other_layout)
        key = (plan.api, dtype, like and (like.op, like.layout, like.rank))
        if key not in self._controls:
            samples = sample_plans(self.session.framework.by_name[plan.api], dtype, like)
            runs = (self.session.run(sample, materialise(Input(shape, dtype)), repeats=1) for sample, shape in samples)
            self._controls[key] = any(seen.output for seen in runs)
        return self._controls[key]


def error_kind(reason: str) -> str:
    """An error's words without its numbers, so that refusals of one kind compare equal."""
    return re.sub(r"0x[0-9a-f]+|[-0-9.,\[\]() ]+", " ", reason)[:300]


def _refusal(judgement: Judgement) -> tuple[str, str]:
    return judgement.verdict, error_kind(judgement.reason)


def _invents(operation: Operation, x: Array, output: Output) -> bool:
    return x.size <= 16 * LARGE_CELLS and invents_values(operation, x, output.values)


def _unstable(judgement: Judgement) -> Judgement:
    causes = tuple(cause for cause in judgement.causes if cause == "invents_values")
    return Judgement(
        judgement.plan, "unstable", causes, judgement.output, reason="the same call gave different answers"
    )


def _with_static_shape(judgement: Judgement, expected: Output, inferred: tuple[int | None, ...] | None) -> Judgement:
    """A declared shape counts against the framework where it is neither the right one nor the one computed."""

    def allows(output: Output | None) -> bool:
        shape = output.values.shape if output else ()
        return inferred is None or (
            len(shape) == len(inferred) and all(said in (None, n) for said, n in zip(inferred, shape, strict=True))
        )

    if inferred is None or allows(expected) or allows(judgement.output):
        return judgement
    evidence = msgspec.structs.replace(judgement.evidence or Evidence(0), inferred_shape=list(inferred))
    if judgement.verdict == "match":
        judgement = replace(judgement, verdict="differs", hypothesis=Hypothesis())
    causes = (*judgement.causes, "infers_other_shape") if judgement.hypothesis else judgement.causes
    return replace(judgement, causes=causes, evidence=evidence)
