"""From observations to verdicts. Nothing surprising is believed until a fresh process has shown it again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from conformance.casefile.case import Case, Input
from conformance.casefile.fills import materialise
from conformance.core.dtypes import Array
from conformance.core.problem import Output, Problem
from conformance.judge import planning, replay, stray
from conformance.judge.agreement import digest, disagreement
from conformance.judge.causes import Hypothesis, Trial, fitting, invents_values
from conformance.judge.experiments import LARGE_CELLS, Experiments
from conformance.judge.subject import Subject
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.lowering.sampling import sample_plans
from conformance.operators.causes import is_of_forward_pass, may_be_stray
from conformance.results.changes import AFTER_ANOTHER_CALL, AMONG_GUARDS, Evidence
from conformance.results.records import NO_KERNEL, PASSING, Blame, Result, Verdict
from conformance.runner.session import IN_BACKWARD_PASS, Observation, Request, Session

_CLEAN_REPEATS = 4
"""Stray memory is all zeros in a fresh process, and shows only once some has been used."""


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
    trial: Trial | None = None
    """What a wrong answer's evidence comes from."""
    after: tuple[Request, ...] = ()
    """The earlier calls that the fault needs."""
    blame: Blame | None = None
    unrouted: "Judgement | None" = None
    """For a call that went through an exporter: the framework's own."""
    exported: tuple[str, ...] = ()

    @property
    def accounted_for(self) -> bool:
        return self.hypothesis is not None and not may_be_stray(self.causes)

    @property
    def is_of_backward_pass(self) -> bool:
        """Whether it is a difference in a gradient that does not just follow from the forward pass."""
        if not self.plan.gradient or self.verdict in PASSING:
            return False
        if self.verdict == "rejected":
            return self.reason.startswith(IN_BACKWARD_PASS)
        if not self.causes and self.trial and self.trial.forward:
            return next(fitting(Trial(self.trial.problem.forward, self.trial.forward)), None) is not None
        return not self.causes or not all(map(is_of_forward_pass, self.causes))

    @property
    def erratic(self) -> bool:
        """Whether its numbers, if it has any, may be garbage."""
        garbage = {"invents_values", "reads_outside_input"}
        return self.verdict in ("crash", "unstable") or not garbage.isdisjoint(self.causes)


class Judge:
    def __new__(cls, session: Session) -> "Judge":
        """A target with a route gets the judge for its kind of route."""
        from conformance.judge.routed import ExportJudge, RuntimeJudge

        route = session.target.route
        return super().__new__(cls if route is None else ExportJudge if route.exporter else RuntimeJudge)

    def __init__(self, session: Session) -> None:
        self.session = session
        self._known_refusals: set[tuple[str, str]] = set()
        self._controls: dict[tuple[object, ...], bool] = {}
        self._needs: dict[tuple[str, str], tuple[Request, ...]] = {}
        """By case and API: the earlier calls that a fault is known to need."""

    def precede(self, case: Case, plan: Plan, earlier: Sequence[Request]) -> None:
        """Whenever this call is judged, these come first."""
        self._needs[case.id, plan.api] = tuple(earlier)

    def results(self, subject: Subject, entries: Sequence[Plan | planning.Unsupported]) -> list[Result]:
        return [
            entry.result(subject.case, self.session)
            if isinstance(entry, planning.Unsupported)
            else self._record(subject, self._in_either_layout(subject, entry, clean=False, quick=False))
            for entry in entries
        ]

    def judge(self, case: Case, plan: Plan, *, clean: bool = False, quick: bool = False) -> Judgement:
        """With `clean`, starts in a fresh child. With `quick`, confirms nothing: for searches that do so later."""
        return self._in_either_layout(Subject(case), plan, clean=clean, quick=quick)

    def record(self, case: Case, judgement: Judgement) -> Result:
        return self._record(Subject(case), judgement)

    def _record(self, subject: Subject, judgement: Judgement) -> Result:
        plan, session = judgement.plan, self.session
        informative = judgement.verdict == "match" and judgement.output and plan.via == "direct"
        return Result(
            case=subject.case.id,
            target=session.target.name,
            api=plan.api,
            call=code.shown(session.framework, session.dialect, plan),
            via=plan.via,
            verdict=judgement.verdict,
            causes=list(judgement.causes),
            output=judgement.output and subject.tensor(judgement.output),
            evidence=judgement.evidence,
            reason=judgement.reason[:1000],
            transposed=plan.transposed,
            exercises=subject.exercises(subject.problem(plan)) if informative and plan.meaning else [],
            after=[(call.case, call.plan.api) for call in judgement.after],
            backward=judgement.is_of_backward_pass,
            uncorrected=subject.uncorrected(plan, judgement.output),
            blame=judgement.blame,
        )

    def _in_either_layout(self, subject: Subject, plan: Plan, *, clean: bool, quick: bool) -> Judgement:
        judgement = self._confirmed(subject, plan, clean=clean, quick=quick)
        refused = judgement.verdict in ("rejected", "unsupported")
        other = planning.other_layout(self.session, subject.case, plan) if refused else None
        retried = self._confirmed(subject, other, clean=False, quick=quick) if other else judgement
        if (
            retried.verdict == "rejected"
            and retried.blame == judgement.blame
            and _refusal(retried) != _refusal(judgement)
        ):
            # Either refusal may be the one that is merely about the layout.
            return replace(judgement, reason=f"{judgement.reason[:480]}\nThrough transposes: {retried.reason}")
        return retried

    def _confirmed(self, subject: Subject, plan: Plan, *, clean: bool, quick: bool) -> Judgement:
        session, request = self.session, subject.request(plan)
        needs = self._needs.get((subject.case.id, plan.api))
        seen = replay.after(session, needs, request) if needs else session.run(request, clean=clean)
        history, earlier_calls = session.history, len(session.history) - 1
        first = self._read(subject, plan, seen, quick)
        if quick or not self._surprising(first):
            if first.erratic or "accepts_invalid" in first.causes:
                session.refresh()
            return first
        again = session.run(request._replace(repeats=_CLEAN_REPEATS), clean=True)
        second = self._read(subject, plan, again, quick)
        if again.output is None and not again.failure and second.verdict != "unstable":
            self._refusal_seen(second)
            return second
        decided = self._reconciled(subject, first, second, history[: max(earlier_calls, 0)])
        if decided.verdict != "match" or first.output:
            # Whatever went wrong may have damaged the child.
            session.refresh()
        return decided

    def _refusal_seen(self, judgement: Judgement) -> None:
        self._known_refusals.add(_refusal(judgement))

    def _reconciled(
        self, subject: Subject, first: Judgement, fresh: Judgement, earlier: Sequence[Request]
    ) -> Judgement:
        """The fresh child decides, unless its answer is stray memory or the first one has a reason to be another."""
        plan, answer = fresh.plan, fresh.output
        if answer is None or fresh.verdict == "unstable" or "reads_outside_input" in fresh.causes:
            return fresh
        request, alike = subject.request(plan), partial(subject.alike, plan)
        varies = first.output is not None and (first.verdict == "unstable" or not alike(first.output, answer))
        in_doubt = varies or (fresh.verdict == "differs" and not fresh.accounted_for)
        is_stray = in_doubt and stray.follows_unused_memory(self.session, request, answer, alike)
        if subject.case.invalid:
            return replace(fresh, evidence=None) if varies or is_stray else fresh
        if is_stray:
            return _unstable(fresh, "the answer changes with what unused memory holds")
        if not varies:
            return fresh
        if found := self._after_other_calls(subject, first, fresh, earlier):
            return found
        if fresh.verdict == "differs" and not fresh.accounted_for:
            return _unstable(fresh)
        return replace(fresh, reason=fresh.reason or "gave another answer once, but not when its calls were replayed")

    def _after_other_calls(
        self, subject: Subject, first: Judgement, fresh: Judgement, earlier: Sequence[Request]
    ) -> Judgement | None:
        """If the first answer comes again whenever certain calls precede it."""
        plan, wrong, right = fresh.plan, first.output, fresh.output
        assert wrong and right
        if subject.alike(plan, wrong, right):
            return None

        def goes_wrong(seen: Observation) -> bool:
            return seen.output is not None and subject.alike(plan, wrong, seen.output)

        request = subject.request(plan)
        if not (needs := replay.culprits(self.session, earlier, request, goes_wrong)):
            return None
        self.precede(subject.case, plan, needs)
        if fresh.evidence is None:
            evidence = subject.disagreement(subject.problem(plan), wrong) or Evidence(0)
            fresh = replace(fresh, output=wrong, evidence=msgspec.structs.replace(evidence, probe=AFTER_ANOTHER_CALL))
        culprit, call = (self._shown(one) for one in (needs[-1], request))
        others = f" and {len(needs) - 1:,} calls before it" if len(needs) > 1 else ""
        reason = f"after {culprit}{others}, {call} gives another answer than in a fresh process"
        return replace(_with_fact(fresh, "depends_on_earlier_call"), reason=reason, after=needs)

    def _shown(self, request: Request) -> str:
        call = code.shown(self.session.framework, self.session.dialect, request.plan)
        return f"{call} on shape {list(request.operands['x'].shape)}"

    def _surprising(self, judgement: Judgement) -> bool:
        if judgement.verdict == "match":
            return False
        if judgement.verdict in ("rejected", "unsupported"):
            # A child that an earlier case has broken refuses in words of its own, so known words need no fresh child.
            return _refusal(judgement) not in self._known_refusals
        # Another value of a parameter is just what a cache of kernels gives when its key leaves that parameter out.
        as_if = judgement.hypothesis is not None and judgement.hypothesis.as_if is not None
        return as_if or not judgement.accounted_for or "modifies_input" in judgement.causes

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
            steady = Evidence(0, digest=digest(outputs[0])) if len(outputs) == 1 else None
            judgement = Judgement(plan, "differs", ("accepts_invalid",), outputs[0], steady, subject.case.invalid)
        else:
            if all(subject.alike(plan, outputs[0], other) for other in outputs[1:]):
                judgement = self._compared(subject, plan, outputs[0], seen.forward, quick)
            elif (judgement := self._varying(subject, plan, outputs)).verdict == "unstable":
                return judgement
            judgement = _with_static_shape(judgement, subject.expected, seen.inferred)
        return _with_fact(judgement, "modifies_input") if seen.modified_input else judgement

    def _varying(self, subject: Subject, plan: Plan, outputs: Sequence[Output]) -> Judgement:
        """For repeats that disagree. The last of them had guards around its input, which may be the reason."""
        problem = subject.problem(plan)
        guarded = stray.answer_among_guards(self.session, subject.request(plan), partial(subject.alike, plan))
        if guarded is None:
            invents = any(_invents(problem, output) for output in outputs)
            return _unstable(Judgement(plan, "unstable", ("invents_values",) if invents else (), outputs[0]))
        evidence = subject.disagreement(problem, guarded) or Evidence(0, digest=digest(guarded))
        if subject.disagreement(problem, outputs[0]) is None:
            evidence = msgspec.structs.replace(evidence, probe=AMONG_GUARDS)
        reason = f"the input lay in a buffer full of {stray.GUARD}, and another number there gives another answer"
        return Judgement(plan, "differs", ("reads_outside_input",), guarded, evidence, reason)

    def _compared(self, subject: Subject, plan: Plan, actual: Output, forward: Output | None, quick: bool) -> Judgement:
        trial = Trial(subject.problem(plan), actual, subject.allowance, forward)
        experiments, probe = Experiments(self.session, plan), None
        evidence = subject.disagreement(trial.problem, actual)
        if evidence is None and forward:
            # The reference's gradient is the wrong one for a forward pass that is not the reference's.
            if next(fitting(trial), None) is None and (reason := experiments.against_own_forward_pass(trial)):
                return Judgement(plan, "differs", ("not_adjoint",), actual, Evidence(0, digest=digest(actual)), reason)
            return Judgement(plan, "match", output=actual)
        if evidence is None:
            if (hidden := experiments.hidden_fault(trial)) is None:
                return Judgement(plan, "match", output=actual)
            evidence = disagreement(hidden.problem, hidden.problem.answer(), hidden.actual, hidden.allowance)
            assert evidence
            if hidden.problem is not trial.problem:
                probe, evidence = hidden.problem.x, msgspec.structs.replace(evidence, probe="small whole numbers")
            trial = hidden
        right_values = evidence.count == 0 and evidence.expected_shape is None
        found = Hypothesis() if right_values else experiments.explanation(trial, confirm=not quick)
        found = found or experiments.explanation_after_cast(trial, confirm=not quick)
        causes: list[str] = []
        if found is None and forward and (reason := experiments.against_own_forward_pass(trial)):
            return Judgement(plan, "differs", ("not_adjoint",), actual, evidence, reason, trial=trial)
        if found is not None:
            causes = found.causes if actual.values.dtype == trial.problem.x.dtype else [*found.causes, "other_dtype"]
        elif _invents(trial.problem, actual):
            causes = ["invents_values"]
        return Judgement(plan, "differs", tuple(causes), actual, evidence, hypothesis=found, probe=probe, trial=trial)

    def _refused(self, case: Case, plan: Plan, error: str) -> Judgement:
        for call in plan.calls:
            live = self.session.signatures.get(call.api)
            if live and not live["open"]:
                declared = self.session.framework.by_name[call.api].parameters
                names = {parameter["name"] for parameter in live["parameters"]}
                if lacking := [name for name, _ in call.arguments.keywords if name in declared and name not in names]:
                    return Judgement(plan, "unsupported", reason=f"{call.api} has no {lacking[0]} in this version")
        if error.endswith(code.NO_GRADIENT):
            return Judgement(plan, "unsupported", reason=code.NO_GRADIENT)
        if case.invalid and self._runs_valid_calls(plan, case.input.dtype):
            return Judgement(plan, "match", reason=error)
        if (words := self.session.framework.no_kernel) and (said := re.search(words, error)):
            return Judgement(plan, "unsupported", reason=f"{NO_KERNEL} {self.session.options.device}: {said[0]}")
        if not case.invalid:
            return Judgement(plan, "rejected", reason=error)
        return Judgement(plan, "unsupported", reason=f"refuses valid calls too, so this refusal shows nothing: {error}")

    def _runs_valid_calls(self, plan: Plan, dtype: str) -> bool:
        like = plan.meaning
        if like and plan.transposed:
            like = like.but(layout=like.other_layout)
        key = (plan.api, dtype, like and (like.op, like.layout, like.rank))
        if key not in self._controls:
            samples = sample_plans(self.session.framework.by_name[plan.api], dtype, like)
            self._controls[key] = any(
                self.session.output(sample, Problem.generated(meaning, materialise(Input(shape, dtype))).operands)
                for sample, shape in samples
                if (meaning := sample.meaning)
            )
        return self._controls[key]


def error_kind(reason: str) -> str:
    """An error's words without its numbers, so that refusals of one kind compare equal."""
    return re.sub(r"0x[0-9a-f]+|[-0-9.,\[\]() ]+", " ", reason)[:300]


def _refusal(judgement: Judgement) -> tuple[str, str]:
    return judgement.verdict, error_kind(judgement.reason)


def _invents(problem: Problem, output: Output) -> bool:
    return problem.x.size <= 16 * LARGE_CELLS and invents_values(problem, output.values)


def _unstable(judgement: Judgement, reason: str = "the same call gave different answers") -> Judgement:
    causes = tuple(cause for cause in judgement.causes if cause == "invents_values")
    return Judgement(judgement.plan, "unstable", causes, judgement.output, reason=reason)


def _with_fact(judgement: Judgement, fact: str) -> Judgement:
    """A fault beside the answer, which may itself be right."""
    hypothesis = Hypothesis() if judgement.verdict == "match" else judgement.hypothesis
    evidence = judgement.evidence or Evidence(0)
    return replace(
        judgement, verdict="differs", causes=(*judgement.causes, fact), evidence=evidence, hypothesis=hypothesis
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
