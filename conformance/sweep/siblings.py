"""Whether two APIs or two calls have the same fault, where no convention says what the fault is."""

from dataclasses import replace
from typing import Any

from conformance.casefile.build import on_input
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.judge import planning
from conformance.judge.agreement import identical
from conformance.judge.judge import Judge, Judgement
from conformance.judge.shrink import fault
from conformance.judge.subject import Subject
from conformance.lowering.plan import Plan
from conformance.sweep.arguments import respellings
from conformance.sweep.traits import AS_WRITTEN, traits


def shows_the_same(judge: Judge, name: str, case: Case, judgement: Judgement) -> bool | None:
    """Whether that API fails in the same way, or gives the same wrong answer. None if it cannot spell the case."""
    neutral = replace(case, call=None)
    if (first := planning.replanned(judge.session, name, neutral)) is None:
        return None
    plans = [first]
    if AS_WRITTEN in traits(case) and not first.before:
        calls = respellings(judge.session.framework.by_name[name], first.calls[0], case.input.shape, case.input.dtype)
        plans += [planning.adapted(judge.session, case, Plan.of(call, first.meaning)) for _, call in calls]
    return any(_is_alike(case, judgement, judge.judge(neutral, plan, quick=not judgement.erratic)) for plan in plans)


def behaves_as_if(judge: Judge, case: Case, judgement: Judgement, setting: tuple[str, Any]) -> bool:
    """Whether the API gives the very same answer when the call really has that setting."""
    name, value = setting
    operation = case.operation
    if operation is None or judgement.output is None or isinstance(value, tuple) or getattr(operation, name) == value:
        return False
    changed = on_input(replace(case, call=None), materialise(case.input), operation.but(**{name: value}))
    plan = planning.replanned(judge.session, judgement.plan.api, changed)
    output = judge.judge(changed, plan, quick=True).output if plan else None
    return output is not None and identical(output, judgement.output)


def _is_alike(case: Case, one: Judgement, other: Judgement) -> bool:
    if (one.verdict, fault(one)) != (other.verdict, fault(other)):
        return False
    if one.verdict == "differs" and one.output and other.output:
        return Subject(case).alike(one.plan, one.output, other.output)
    return True
