"""Whether an answer depends on the harness's environment variables or warm-up, which a port's code leaves out."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.judge.hypotheses import Trial
from conformance.porting.differences import effect
from conformance.porting.limits import spelt_shapes
from conformance.porting.samples import reproduces
from conformance.porting.source import Source
from conformance.programs.program import Program
from conformance.report import text
from conformance.workers.replies import Request
from conformance.workers.session import Session


def unprepared_failure(program: Program, prepared: Session, unprepared: Session, source: Source) -> str:
    """The first difference that it makes on finite input to run the program as users do, or else the empty string."""
    samples = [sample for shape in source.required for sample in source.at(shape)]
    changes = _changes(program, prepared, unprepared, samples)
    return next((f"at {spelt_shapes([sample.problem.x.shape])}, {what}" for sample, what in changes), "")


def dependence(who: str, program: Program, prepared: Session, unprepared: Session, source: Source) -> list[str]:
    """A sentence, if `who` gives another answer when the program is run as users run it."""
    label, faults = prepared.framework.label, "; ".join(prepared.facts["faults"])
    variables = text.listed(f"{name}={value}" for name, value in prepared.dialect.environment.items())
    failure = unprepared_failure(program, prepared, unprepared, source)
    if failure and prepared.dialect.warm_up and faults:
        return [f"{label} is {faults}. The lines after the import get {who} past that."]
    if failure:
        return [f"For {who} to give this answer, use {variables or 'the warm-up'}. Without that, {failure}."]
    if not variables:
        return []
    names = {sample: name for name, sample in source.specials}
    changed = dict.fromkeys(names[sample] for sample, _ in _changes(program, prepared, unprepared, list(names)))
    if not changed:
        return []
    return [f"With {' or '.join(changed)} in the input, {who} gives another answer unless you use {variables}."]


def _changes(
    program: Program, prepared: Session, unprepared: Session, samples: list[Trial]
) -> Iterator[tuple[Trial, str]]:
    """The samples on which the two sessions part, each with how."""
    unprepared.refresh()
    for sample in samples:
        # One call each: what matters is the first, which a user's program makes with no warm-up.
        reply = unprepared.run(Request(program.inlined(), sample.problem.operands, repeats=1))
        if (usual := prepared.output(program.inlined(), sample.problem.operands)) is None:
            continue
        if not reproduces(reply.output, wanted := replace(sample, actual=usual)):
            yield sample, effect(wanted, reply.output or reply.failure)
