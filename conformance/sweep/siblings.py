"""Whether another API has the same fault, where no cause says what the fault is."""

from dataclasses import replace

from conformance.casefile.case import Case
from conformance.judge import planning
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


def _is_alike(case: Case, one: Judgement, other: Judgement) -> bool:
    if (one.verdict, fault(one)) != (other.verdict, fault(other)):
        return False
    if one.verdict == "differs" and one.output and other.output:
        return Subject(case).alike(one.plan, one.output, other.output)
    return True
