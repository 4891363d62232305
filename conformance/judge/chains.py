"""Why a chain departs: because one of its calls does, or because they were fused."""

from collections.abc import Callable
from dataclasses import replace

from conformance.casefile.build import on_operands
from conformance.core.errors import BadInput
from conformance.judge.hypotheses import OTHER_HALVES
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import FUSED, LOWER_PRECISION, Cause
from conformance.operators.chain import Chain
from conformance.programs.program import Program


def explained(
    prepared: PreparedCase, judgement: Judgement, judge_alone: Callable[[PreparedCase, Program], Judgement]
) -> Judgement:
    """Each call is made alone, on what the target gave for the one before."""
    chain, x, causes = prepared.case.operation, prepared.operands["x"], list[Cause]()
    assert isinstance(chain, Chain)
    if judgement.hypothesis == OTHER_HALVES:
        return judgement
    departing = []
    for place, (link, program) in enumerate(zip(prepared.case.links, judgement.program.links, strict=True)):
        operands = {"x": x, **chain.operands_of(place, prepared.operands)}
        try:
            alone = judge_alone(PreparedCase(on_operands(link, operands)), program)
        except BadInput:
            return judgement
        departing += [] if alone.verdict == "match" else [program.api]
        if alone.output is None or alone.erratic:
            return _saying(judgement, f"{program.api} fails alone too")
        x, causes = alone.output.values, [*causes, *alone.causes]
    if not departing:
        if LOWER_PRECISION in judgement.causes:
            return judgement
        return _saying(replace(judgement, causes=(*judgement.causes, FUSED)), "each call alone is right")
    is_the_sum = judgement.output and alone.output and prepared.alike(judgement.program, alone.output, judgement.output)
    # The chain as a whole follows no one rule, so it is not held to any.
    found = replace(judgement, causes=(*dict.fromkeys(causes), *([] if is_the_sum else [FUSED])), hypothesis=None)
    return _saying(found, f"{' and '.join(departing)} departs alone too")


def _saying(judgement: Judgement, words: str) -> Judgement:
    return replace(judgement, reason="\n".join(filter(None, (f"{words}.", judgement.reason))))
