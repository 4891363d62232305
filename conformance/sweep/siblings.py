"""Whether two APIs or two calls have the same fault, where no convention says what the fault is."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from conformance.casefile.build import on_input
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.comparing.answers import identical
from conformance.core.errors import InvalidCase
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.shrink import fault
from conformance.programs.program import Program
from conformance.programs.translation import lift
from conformance.sweep.arguments import respellings
from conformance.sweep.traits import AS_WRITTEN, traits
from conformance.workers import planning
from conformance.workers.observing import Care


def shows_the_same(judge: Judge, name: str, case: Case, judgement: Judgement) -> bool | None:
    """Whether that API fails in the same way, or gives the same wrong answer. None if it cannot spell the case."""
    neutral = replace(case, call=None)
    if (first := planning.replanned(judge.session, name, neutral) or _with_its_arguments(judge, name, case)) is None:
        return None
    programs = [first]
    if AS_WRITTEN in traits(case) and not first.before:
        calls = respellings(judge.session.framework.by_name[name], first.calls[0], case.input.shape, case.input.dtype)
        programs += [planning.adapted(judge.session, case, Program.of(call, first.meaning)) for _, call in calls]
    care = Care.CONFIRMED if judgement.erratic else Care.GLANCE
    return any(_is_alike(case, judgement, judge.judge(neutral, program, care)) for program in programs)


def _with_its_arguments(judge: Judge, name: str, case: Case) -> Program | None:
    """For a call that we read but never write, such as a resize whose mode makes it an adaptive average."""
    apis = judge.session.framework.by_name
    given = apis[case.call.api].bind(case.call) if case.call else {}
    if case.operation and given and given.keys() <= apis[name].all_parameters.keys():
        call = apis[name].call(given)
        with suppress(InvalidCase):
            if lift(apis[name], call, case.input.shape, case.input.dtype) == case.operation:
                return planning.adapted(judge.session, case, Program.of(call, case.operation))
    return None


def behaves_as_if(judge: Judge, case: Case, judgement: Judgement, setting: tuple[str, Any]) -> bool:
    """Whether the API gives the very same answer when the call really has that setting."""
    name, value = setting
    operation = case.operation
    if operation is None or judgement.output is None or isinstance(value, tuple) or getattr(operation, name) == value:
        return False
    changed = on_input(replace(case, call=None), materialise(case.input), operation.but(**{name: value}))
    program = planning.replanned(judge.session, judgement.program.api, changed)
    output = judge.judge(changed, program, Care.GLANCE).output if program else None
    return output is not None and identical(output, judgement.output)


def _is_alike(case: Case, one: Judgement, other: Judgement) -> bool:
    if (one.verdict, fault(one)) != (other.verdict, fault(other)):
        return False
    if one.verdict == "differs" and one.output and other.output:
        return PreparedCase(case).alike(one.program, one.output, other.output)
    return True
