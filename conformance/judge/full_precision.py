"""A target that may lower float32's precision unasked. What differs there is judged again with that switched off."""

from dataclasses import replace

from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import LOWER_PRECISION
from conformance.results.records import PASSING


def reconciled(prepared: PreparedCase, lowered: Judgement, exact: Judgement, setting: str) -> Judgement:
    """Given a difference at the default precision, and the same call's judgement at float32."""
    remedy = f"{setting} keeps float32, as does the target's precision=float32"
    if exact.verdict in PASSING:
        if LOWER_PRECISION in lowered.causes or _is_rounding(lowered):
            return replace(lowered, causes=(LOWER_PRECISION,), reason=_joined(lowered.reason, remedy))
        return replace(lowered, reason=_joined(lowered.reason, f"it is right at full precision: {remedy}"))
    is_same = exact.output and lowered.output and prepared.alike(exact.program, exact.output, lowered.output)
    if is_same and LOWER_PRECISION not in lowered.causes:
        return exact
    # Rounding must not pass for the cause of a fault that has none yet.
    causes = (*exact.causes, LOWER_PRECISION) if exact.causes else ()
    return replace(exact, causes=causes, reason=_joined(exact.reason, f"it also rounds: {remedy}"))


def _is_rounding(judgement: Judgement) -> bool:
    """A runtime may round at places that no hypothesis has, such as between two layers."""
    trial = judgement.trial
    return trial is not None and not any(cause.is_fact for cause in judgement.causes) and trial.is_near_in_16_bits


def _joined(*lines: str) -> str:
    return "\n".join(filter(None, lines))
