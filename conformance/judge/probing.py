"""A call that has been judged on its case's own numbers, on those of each probe.

A finite probe can turn a match into a difference. Whatever else a probe shows is only recorded, for the gate.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conformance.comparing.answers import alike, compare, digest, identical, same_shape
from conformance.comparing.bounds import is_exact
from conformance.core.dtypes import FLOATS, Array
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import OTHER_HALVES, Hypothesis, Trial
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import OTHER_DTYPE, names_of
from conformance.results.records import PASSING, Probed
from conformance.workers import stray
from conformance.workers.replies import Reply, Request
from conformance.workers.session import Session


def can_be_probed(prepared: PreparedCase, judgement: Judgement) -> bool:
    """Only a call that answers steadily, and damages nothing, is worth making again and again."""
    answers = judgement.verdict in ("match", "differs") and judgement.output is not None
    is_sound = not any(cause.is_garbage or cause.is_fact or cause.may_be_stray for cause in judgement.causes)
    return answers and is_sound and not prepared.case.invalid and prepared.case.probe is None


@dataclass
class Probing:
    """Making one sends the probes, and `run` reads their answers."""

    session: Session
    examine: Callable[[PreparedCase, Reply], Judgement]
    """Judges the program on a probe as on any case. It starts from the wrong reply, as a new child may not give it."""
    own: PreparedCase
    judgement: Judgement
    """On the case's own numbers at first, and on the first probe that shows a fault from then on."""
    probes: Sequence[PreparedCase]
    explains_all: bool = False
    """Whether someone will read why a non-finite probe departs. The search for that is slow."""

    def __post_init__(self) -> None:
        requests = [Request(self.judgement.program, prepared.operands, repeats=1) for prepared in self.probes]
        self._replies = self.session.run_all(requests)

    def run(self, wanted: Mapping[PreparedCase, Output]) -> Judgement:
        """On a route, `wanted` holds the framework's answers without it."""
        outcomes = {}
        # All of them before any is looked into, which may replace the child and all that it has compiled.
        for prepared, reply in zip(self.probes, list(self._replies), strict=True):
            probe = prepared.case.probe
            assert probe
            if reply.refusal and prepared.case.input.shape != self.own.case.input.shape:
                continue  # The call spells out the sizes of the whole input, and this is a corner.
            if not probe.is_finite:
                outcome = self._non_finite(prepared, reply)
            else:
                outcome = self._finite(prepared, reply, wanted.get(prepared))
            if outcome:
                outcomes[probe.name] = outcome
        return replace(self.judgement, probes=outcomes) if outcomes else self.judgement

    @property
    def _supposed(self) -> Hypothesis | None:
        """What accounts for the call's answers so far, beside the reference's."""
        judgement = self.judgement
        judgement = judgement.unrouted if judgement.verdict == "match" and judgement.unrouted else judgement
        return Hypothesis() if judgement.verdict == "match" else judgement.hypothesis

    def _finite(self, prepared: PreparedCase, reply: Reply, wanted: Output | None) -> Probed | None:
        output, supposed = reply.output, self._supposed
        if prepared.case.quantized and supposed in (Hypothesis(), OTHER_HALVES):
            # Nearly any probe has a half, and one that is rounded otherwise must neither be a fault nor hide one.
            if not (output and self._trial(prepared, output).fits(OTHER_HALVES)):
                self._investigate(prepared, reply)
                return None
        elif self.judgement.verdict == "match":
            if not (output and self._is_right(prepared, output, wanted)):
                self._investigate(prepared, reply)
            return None
        if output is None:
            return _without_answer(reply)
        trial = self._trial(prepared, output)
        if supposed and supposed != OTHER_HALVES and trial.fits(supposed):
            return None
        if (difference := compare(trial.problem, prepared.expected, output, trial.allowance)) is None:
            return Probed("match")
        found = trial.first_fit if supposed else None
        evidence = difference.evidence
        return Probed("differs", names_of(found.causes) if found else [], evidence.digest, evidence.sums)

    def _is_right(self, prepared: PreparedCase, output: Output, wanted: Output | None) -> bool:
        program = self.judgement.program
        if wanted is None:
            return prepared.difference(program, output) is None
        return identical(wanted, output) or alike(prepared.problem(program), wanted, output, prepared.allowance)

    def _investigate(self, prepared: PreparedCase, reply: Reply) -> None:
        found, probe = self.examine(prepared, reply), prepared.case.probe
        assert probe
        if found.verdict not in PASSING and not found.fails_without_route:
            but = "" if self.judgement.verdict == "match" else " up to their halves"
            said = f"right on the case's own numbers{but}, but not on {probe.name}"
            self.judgement = replace(
                found,
                output=self.judgement.output if found.verdict == "differs" else None,
                reason=": ".join(filter(None, (said, found.reason))),
                exposed_by=probe.name,
                on_probe=(prepared.case, found),
            )

    def _trial(self, prepared: PreparedCase, output: Output) -> Trial:
        problem, dtype = prepared.problem(self.judgement.program), output.values.dtype
        if OTHER_DTYPE in self.judgement.causes and dtype.name in FLOATS:
            with np.errstate(over="ignore"):
                problem = problem.on(problem.x.astype(dtype))
        return Trial(problem, output, replace(prepared.allowance, exact_sums=False))

    def _non_finite(self, prepared: PreparedCase, reply: Reply) -> Probed | None:
        if (output := reply.output) is None:
            return _without_answer(reply)
        trial, supposed = self._trial(prepared, output), self._supposed or Hypothesis()
        try:
            expected = supposed.supposing(trial.problem).answer() if supposed.causes else prepared.expected
        except InvalidCase:
            expected = prepared.expected
        seen = _essence(trial.problem, expected, output)
        if seen == _essence(
            trial.problem, expected, expected._replace(values=expected.values.astype(output.values.dtype))
        ):
            return None
        if trial.problem.is_gradient:
            reply.history.damaging.add(reply.place)  # It may have followed an index that no cell has won.
        again = self.session.run(Request(self.judgement.program, prepared.operands, repeats=1, litter=stray.LITTER))
        if again.output is None or _essence(trial.problem, expected, again.output) != seen:
            return Probed("unstable")
        found = trial.first_fit if self.explains_all else None
        return Probed("differs", names_of(found.causes) if found else [], seen)


def _without_answer(reply: Reply) -> Probed:
    return Probed(reply.death.verdict if reply.death else "rejected")


def _essence(problem: Problem, expected: Output, output: Output) -> str:
    """A digest of all in an answer to non-finite numbers that neither rounding nor the method of summing can change."""
    if is_exact(problem, problem.dtype):
        return digest(output)
    values: Array = output.values.astype("float64")
    if problem.operator.mixed_magnitude and same_shape(expected, output):
        # A transform spreads a NaN over its whole tile, and a kernel that skips the padding never multiplies that by
        # one. So all that counts is whether most of each channel's cells that should not be finite are.
        wanted = ~np.isfinite(expected.values.astype("float64"))
        channel = problem.operation.channel_axis - problem.operation.missing_axes
        is_by_channel = problem.operation.has_channels and not problem.is_gradient
        axes = tuple(axis for axis in range(values.ndim) if axis != channel or not is_by_channel)
        return digest(Output(np.array([(2 * (wanted & ~np.isfinite(values)).sum(axes) >= wanted.sum(axes)).all()])))
    is_routed = problem.is_gradient and not problem.operation.rounds
    return digest(Output(np.where(np.isfinite(values), (values != 0) & is_routed, values)))
