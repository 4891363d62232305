"""Whether an answer depends on the harness's environment variables or warm-up, which a port's code leaves out."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.judge.causes import Trial
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.porting.differences import effect
from conformance.porting.limits import spelt_shapes
from conformance.porting.samples import reproduces
from conformance.porting.source import Source
from conformance.render import text
from conformance.runner.session import Request, Session


def unprepared_failure(plan: Plan, prepared: Session, unprepared: Session, source: Source) -> str:
    """The first difference that it makes on finite input to run the plan as users do, or else the empty string."""
    samples = [sample for shape in source.required for sample in source.at(shape)]
    changes = _changes(plan, prepared, unprepared, samples)
    return next((f"at {spelt_shapes([sample.problem.x.shape])}, {what}" for sample, what in changes), "")


def dependence(who: str, plan: Plan, prepared: Session, unprepared: Session, source: Source) -> list[str]:
    """A sentence, if `who` gives another answer when the plan is run as users run it."""
    label, faults = prepared.framework.label, "; ".join(prepared.facts["faults"])
    variables = text.listed(f"{name}={value}" for name, value in prepared.dialect.environment.items())
    failure = unprepared_failure(plan, prepared, unprepared, source)
    if failure and prepared.dialect.warm_up and faults:
        return [f"The first call of {who} fails here, so call it twice. {label} is {faults}."]
    if failure:
        return [f"For {who} to give this answer, use {variables or 'the warm-up'}. Without that, {failure}."]
    if not variables:
        return []
    names = {sample: name for name, sample in source.specials}
    changed = dict.fromkeys(names[sample] for sample, _ in _changes(plan, prepared, unprepared, list(names)))
    if not changed:
        return []
    return [f"With {' or '.join(changed)} in the input, {who} gives another answer unless you use {variables}."]


def _changes(plan: Plan, prepared: Session, unprepared: Session, samples: list[Trial]) -> Iterator[tuple[Trial, str]]:
    """The samples on which the two sessions part, each with how."""
    unprepared.refresh()
    for sample in samples:
        request = Request(code.inlined(plan), sample.problem.operands, repeats=1)
        seen = unprepared.run(request)
        if (usual := prepared.run(request).output) is None:
            continue
        if not reproduces(seen.output, wanted := replace(sample, actual=usual)):
            yield sample, effect(wanted, seen.output or seen.reason or str(seen.answers[0]))
