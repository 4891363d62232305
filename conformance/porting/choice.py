"""Which of the programs that hold is the port. `port` and the mapping pages both choose here."""

from collections.abc import Sequence

from conformance.adapters.api import Api
from conformance.porting.candidates import best_programs
from conformance.porting.forms import FUNCTION, Form
from conformance.porting.settings import unprepared_failure
from conformance.porting.verifier import Verifier
from conformance.programs.program import Program
from conformance.workers.session import Session


def best_code(
    verifier: Verifier,
    preferred: Sequence[tuple[Form, Sequence[Api]]],
    apis: Sequence[Api],
    unprepared: Session | None = None,
) -> tuple[Form, list[Program]]:
    """The first form that serves every size, or else the first that serves any. A plain function comes last."""
    partly = []
    for form, some in preferred:
        if programs := _programs(verifier, some, form, unprepared):
            if verifier.holds_everywhere(form.runnable(programs[-1])):
                return form, programs
            if not form.is_optional:
                partly.append((form, programs))
    return partly[0] if partly else (FUNCTION, _programs(verifier, apis, FUNCTION, unprepared))


def _programs(verifier: Verifier, apis: Sequence[Api], form: Form, unprepared: Session | None) -> list[Program]:
    """Where the best code fails without the harness's preparations, other APIs may do as well and need none."""

    def needs_preparing(program: Program) -> bool:
        return bool(
            unprepared and unprepared_failure(form.runnable(program), verifier.session, unprepared, verifier.source)
        )

    programs = best_programs(verifier, apis, form)
    if not programs or not needs_preparing(programs[-1]):
        return programs
    called = {call.api for call in programs[-1].calls}
    others = best_programs(verifier, [api for api in apis if api.name not in called], form)
    if not others or length(others[-1]) > length(programs[-1]):
        return programs
    return (
        others if verifier.holds_everywhere(form.runnable(others[-1])) and not needs_preparing(others[-1]) else programs
    )


def length(program: Program) -> int:
    return len(program.inlined().steps)
