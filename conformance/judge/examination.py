"""From an observation of one call to a verdict: compare it with the reference, and explain what differs."""

from dataclasses import replace
from functools import partial
from typing import Any

from conformance.comparing.answers import agrees, identical
from conformance.core.problem import Output
from conformance.judge.experiments import Experiments
from conformance.judge.further_inputs import LARGE_CELLS
from conformance.judge.hypotheses import Hypothesis, Trial, invents_values
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.refusals import Refusals
from conformance.operators import causes
from conformance.programs.program import Program
from conformance.results.changes import AFTER_ANOTHER_CALL, AMONG_GUARDS
from conformance.workers.observing import Care, Expectation, Observation, Standing
from conformance.workers.replies import Refusal, Reply
from conformance.workers.session import Session


class Examination:
    """Of one program on one case. The observer asks it what to make of each reply, and the judge for the verdict."""

    def __init__(self, session: Session, refusals: Refusals, prepared: PreparedCase, program: Program, care: Care):
        self.prepared, self.program, self.care = prepared, program, care
        self._experiments, self._refusals = Experiments(session, program), refusals
        self._answers: list[tuple[Output, Judgement]] = []
        """Those that have been judged."""

    @property
    def expectation(self) -> Expectation:
        return Expectation(partial(self.prepared.alike, self.program), self._standing)

    def is_right(self, reply: Reply) -> bool:
        """Whether the reply is just the reference's answer, so that there is nothing to investigate."""
        output = reply.output if len(reply.answers) == 1 and not reply.modified_input else None
        return bool(output and not self.prepared.case.invalid and not self.prepared.difference(self.program, output))

    def judgement(self, seen: Observation) -> Judgement:
        if seen.outcome == "crash" or seen.outcome == "timeout":
            return Judgement(program=self.program, verdict=seen.outcome, reason=seen.reason)
        if seen.refusal:
            return self._refused(seen.refusal)
        assert seen.output
        if seen.outcome == "unstable":
            invented = (causes.INVENTS_VALUES,) if any(map(self._invents, seen.reply.outputs)) else ()
            return Judgement(
                program=self.program, verdict="unstable", causes=invented, output=seen.output, reason=seen.reason
            )
        if self.prepared.case.invalid:
            judgement = replace(self._answered_invalid(seen.output), repeats_exactly=seen.repeats_exactly)
        else:
            found = self._among_guards(seen) if seen.answer is None else self._answered(seen.output, seen.reply.forward)
            judgement = self._with_declared_shape(found, seen.reply.inferred)
        return self._with_facts(judgement, seen)

    def _standing(self, seen: Observation) -> Standing:
        judgement = self.judgement(seen)
        if judgement.verdict == "match":
            return Standing.EXPECTED
        if judgement.erratic or causes.ACCEPTS_INVALID in judgement.causes:
            return Standing.GARBAGE
        if judgement.causes == (causes.FOLLOWS_DEFINITION,):
            return Standing.EXPLAINED
        if judgement.verdict == "differs" and not judgement.accounted_for:
            return Standing.UNEXPLAINED
        # Another value of a parameter is just what a cache of kernels gives when its key leaves that parameter out.
        return Standing.EXPLAINED if judgement.hypothesis and not judgement.hypothesis.as_if else Standing.SUSPECT

    def _refused(self, refusal: Refusal) -> Judgement:
        return self._refusals.judged(self.prepared.case, self.program, refusal)

    def _answered_invalid(self, actual: Output) -> Judgement:
        return self._differs(actual, causes=(causes.ACCEPTS_INVALID,), reason=self.prepared.case.invalid)

    def _answered(self, actual: Output, forward: Output | None) -> Judgement:
        """A fresh child's answer that is bit for bit one which has been explained needs no experiments of its own."""
        trial = Trial(self.prepared.problem(self.program), actual, self.prepared.allowance, forward)
        for known, judgement in self._answers:
            is_same = forward is None and identical(known, actual)
            if known is actual or (is_same and judgement.hypothesis):
                return judgement
            if is_same and judgement.trial:
                trial = judgement.trial  # The experiments are made again, but not the search.
        self._answers.append((actual, judgement := self._compared(trial)))
        return judgement

    def _compared(self, trial: Trial) -> Judgement:
        experiments, confirm = self._experiments, self.care is not Care.GLANCE
        actual, forward = trial.actual, trial.forward
        difference = self.prepared.difference(self.program, actual)
        if difference is None and forward:
            # The reference's gradient is the wrong one for a forward pass that is not the reference's.
            if trial.first_fit is None and (reason := experiments.against_own_forward_pass(trial)):
                return self._differs(actual, causes=(causes.NOT_ADJOINT,), reason=reason)
            return self._matches(actual)
        if difference is None or self._divides_before_it_sums(trial):
            return self._matches(actual)
        differs = partial(self._differs, actual, difference=difference, trial=trial)
        found = Hypothesis() if difference.only_in_dtype else experiments.explanation(trial, confirm=confirm)
        if found := found or experiments.explanation_after_cast(trial, confirm=confirm):
            cast = () if actual.values.dtype == trial.problem.x.dtype else (causes.OTHER_DTYPE,)
            return differs(causes=(*found.causes, *cast), hypothesis=found, reason=str(found.precision or ""))
        if forward and (reason := experiments.against_own_forward_pass(trial)):
            return differs(causes=(causes.NOT_ADJOINT,), reason=reason)
        return differs(causes=(causes.INVENTS_VALUES,) if self._invents(actual) else ())

    def _divides_before_it_sums(self, trial: Trial) -> bool:
        """That rounds even where the sums themselves are exact, and is no fault."""
        if not trial.allowance.exact_sums or trial.actual.values.dtype != trial.problem.x.dtype:
            return False
        expected, usual = self.prepared.expected, replace(trial.allowance, exact_sums=False)
        is_near = agrees(trial.problem, expected, trial.actual, usual)
        return is_near and self._experiments.rounds_while_summing(trial, expected)

    def _among_guards(self, seen: Observation) -> Judgement:
        assert seen.output and seen.disturbed
        looks_right = self.prepared.difference(self.program, seen.output) is None
        return self._differs(
            seen.disturbed,
            causes=(causes.READS_OUTSIDE_INPUT,),
            difference=self.prepared.difference(self.program, seen.disturbed),
            exposed_by=AMONG_GUARDS if looks_right else None,
        )

    def _with_declared_shape(self, judgement: Judgement, declared: tuple[int | None, ...] | None) -> Judgement:
        """A declared shape counts against the framework where it is neither the right one nor the one computed."""
        assert judgement.output
        if declared is None or any(_allows(declared, one) for one in (self.prepared.expected, judgement.output)):
            return judgement
        is_explained = judgement.verdict == "match" or judgement.hypothesis
        return replace(_beside(judgement, [causes.INFERS_OTHER_SHAPE] if is_explained else []), declared_shape=declared)

    def _with_facts(self, judgement: Judgement, seen: Observation) -> Judgement:
        if causes.DEPENDS_ON_EARLIER_CALL in seen.facts:
            assert seen.disturbed
            if judgement.verdict == "match":
                difference = self.prepared.difference(self.program, seen.disturbed)
                judgement = replace(
                    judgement, output=seen.disturbed, difference=difference, exposed_by=AFTER_ANOTHER_CALL
                )
            judgement = replace(judgement, reason=seen.reason, after=seen.after)
        if facts := [fact for fact in seen.facts if fact.is_beside_answer]:
            judgement = _beside(judgement, facts)
        return replace(judgement, reason=seen.reason) if seen.reason and not judgement.reason else judgement

    def _invents(self, output: Output) -> bool:
        if self.prepared.case.invalid or self.prepared.operands["x"].size > 16 * LARGE_CELLS:
            return False
        return invents_values(self.prepared.problem(self.program), output.values)

    def _matches(self, actual: Output) -> Judgement:
        return Judgement(program=self.program, verdict="match", output=actual)

    def _differs(self, actual: Output, **details: Any) -> Judgement:
        return Judgement(program=self.program, verdict="differs", output=actual, **details)


def _allows(declared: tuple[int | None, ...], output: Output) -> bool:
    shape = output.values.shape
    return len(shape) == len(declared) and all(said in (None, n) for said, n in zip(declared, shape, strict=True))


def _beside(judgement: Judgement, faults: list[causes.Cause]) -> Judgement:
    """With faults beside the answer, which may itself be right."""
    hypothesis = Hypothesis() if judgement.verdict == "match" else judgement.hypothesis
    return replace(judgement, verdict="differs", causes=(*judgement.causes, *faults), hypothesis=hypothesis)
