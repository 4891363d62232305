"""A verdict on one call, with all that led to it, and the result that is stored for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from conformance.casefile.case import Case
from conformance.comparing.answers import Difference, digest
from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.judge.hypotheses import Hypothesis, Trial, fitting
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import ACCEPTS_INVALID, NOT_ADJOINT, READS_OUTSIDE_INPUT, Cause, names_of
from conformance.programs.program import Program
from conformance.results.changes import Evidence
from conformance.results.records import PASSING, Blame, Probed, Result, Verdict
from conformance.workers.replies import ExportedModel, Refusal, Request
from conformance.workers.session import Session


@dataclass(frozen=True, kw_only=True)
class Judgement:
    program: Program
    verdict: Verdict
    causes: tuple[Cause, ...] = ()
    output: Output | None = None
    reason: str = ""
    refusal: Refusal | None = None
    lacks_kernel: bool = False
    """The API exists, but not for the target's device."""
    difference: Difference | None = None
    """From the reference's answer, or on a route from the framework's own."""
    exposed_by: str | None = None
    """Where the case alone looks right: the probe, or the circumstance, that showed the difference."""
    declared_shape: tuple[int | None, ...] | None = None
    """Where the framework declared a wrong shape before it ran."""
    repeats_exactly: bool = True
    hypothesis: Hypothesis | None = None
    """What explains the values, where something does."""
    on_probe: "tuple[Case, Judgement] | None" = None
    """Where a probe showed the fault and the case's own numbers did not: the case on that probe, and its judgement."""
    probes: Mapping[str, Probed] = field(default_factory=dict)
    """What the probes gave, where that does not follow from this judgement."""
    trial: Trial | None = None
    """What a wrong answer's difference comes from."""
    after: tuple[Request, ...] = ()
    """The earlier calls that the fault needs."""
    blame: Blame | None = None
    unrouted: "Judgement | None" = None
    """For a call that went through an exporter: the framework's own."""
    model: ExportedModel | None = None
    exported_at: Mapping[str, Array] | None = None
    """As in a request."""
    other_sizes: int = 0
    """As in a result."""
    fails_without_route: bool = False
    """The framework itself has no steady answer, so nothing was exported."""

    @property
    def accounted_for(self) -> bool:
        return self.hypothesis is not None and not any(cause.may_be_stray for cause in self.causes)

    @property
    def is_of_backward_pass(self) -> bool:
        """Whether it is a difference in a gradient that does not just follow from the forward pass."""
        if not self.program.gradient or self.verdict in PASSING:
            return False
        if self.verdict == "rejected":
            return bool(self.refusal and self.refusal.in_backward_pass)
        if not self.causes and self.trial and self.trial.forward:
            return next(fitting(Trial(self.trial.problem.forward, self.trial.forward)), None) is not None
        return not self.causes or not all(cause.of_forward_pass for cause in self.causes)

    @property
    def erratic(self) -> bool:
        """Whether its numbers, if it has any, may be garbage."""
        return self.verdict in ("crash", "unstable") or any(cause.is_garbage for cause in self.causes)

    @property
    def exported(self) -> list[str]:
        return self.model.nodes if self.model else []

    @property
    def evidence(self) -> Evidence | None:
        """What a result keeps of the difference. A route that follows a quirk of its framework has the framework's."""
        if self.verdict == "match" and self.unrouted:
            return self.unrouted.evidence
        if self.verdict != "differs" and self.exposed_by:
            return Evidence(0, probe=self.exposed_by)
        if self.verdict != "differs" or (ACCEPTS_INVALID in self.causes and not self.repeats_exactly):
            return None
        if self.difference:
            evidence = self.difference.evidence
        else:
            # Nothing but its digest says what such an answer is.
            is_unpredicted = not {ACCEPTS_INVALID, NOT_ADJOINT, READS_OUTSIDE_INPUT}.isdisjoint(self.causes)
            evidence = Evidence(0, digest=digest(self.output) if self.output and is_unpredicted else None)
        declared = None if self.declared_shape is None else list(self.declared_shape)
        return msgspec.structs.replace(evidence, probe=self.exposed_by, inferred_shape=declared)

    def result(self, session: Session, prepared: PreparedCase) -> Result:
        program, own = self.program, self.unrouted
        quirks = names_of(own.causes) if own and own.verdict != "match" else None
        # An answer that follows a quirk is wrong beside the reference, and so rules out no convention.
        is_informative = self.verdict == "match" and quirks is None and self.output and program.via == "direct"
        return Result(
            case=prepared.case.id,
            target=session.target.name,
            api=program.api,
            call=session.printer.one_line(program),
            via="direct" if all(link.via == "direct" for link in program.links or [program]) else "recipe",
            verdict=self.verdict,
            causes=names_of(self.causes),
            output=self.output and prepared.tensor(self.output),
            evidence=self.evidence,
            reason=self.reason,
            transposed=program.transposed,
            exercises=prepared.exercises(prepared.problem(program)) if is_informative and program.meaning else [],
            after=[(call.case, call.program.api) for call in self.after],
            backward=self.is_of_backward_pass,
            blame=self.blame,
            exported=self.exported,
            quirks=quirks,
            probes=dict(self.probes),
            other_sizes=self.other_sizes,
            lacks_kernel=self.lacks_kernel,
            fails_without_route=self.fails_without_route,
        )
