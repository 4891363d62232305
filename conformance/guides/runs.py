"""A started framework that remembers its answers, as the pages of a guide ask for many of them again."""

from dataclasses import dataclass, replace

from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.core.problem import Output
from conformance.judge.answers import observed
from conformance.judge.hypotheses import invents_values
from conformance.judge.judgement import Judgement
from conformance.judge.routed import judge_for
from conformance.programs.program import Program
from conformance.workers import stray
from conformance.workers.replies import Request
from conformance.workers.session import Session


@dataclass(frozen=True)
class Failure:
    does: str
    """Such as "raises ValueError". An error's own words are left out: they are long, and vary between builds."""
    is_refusal: bool = False
    is_silent: bool = False


_STRAY = Failure("returns stray numbers", is_silent=True)


class Runs:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._judge = judge_for(session)
        self._answers: dict[object, Output | Failure] = {}
        self._strays: set[object] = set()
        self._judgements: dict[object, Judgement] = {}

    def statements(self, program: Program) -> list[str]:
        """The program as a reader would run it, with its transposes."""
        return self.session.printer.lines(program.inlined())

    def answer(self, program: Program, case: Case) -> Output | Failure:
        """What the program gives on the case's operands, whatever the case itself means. With `dy`, its gradient."""
        program = replace(program, gradient=case.is_gradient, wrt=case.wrt)
        key = self._key(program, case)
        if key not in self._answers:
            # Code that has touched stray memory once is not run again: the next time it may hang.
            source = program.gradient, *self.statements(program)
            self._answers[key] = _STRAY if source in self._strays else self._observed(program, case)
            if self._answers[key] is _STRAY:
                self._strays.add(source)
        return self._answers[key]

    def judged(self, program: Program, case: Case) -> Judgement:
        """How a program that means what the case means departs from the definition."""
        program = replace(program, gradient=case.is_gradient, wrt=case.wrt)
        key = self._key(program, case)
        if key not in self._judgements:
            # As a call of its own it is judged as it stands, and never tried in another layout.
            self._judgements[key] = self._judge.judge(replace(case, call=program.calls[0]), program)
        return self._judgements[key]

    def _key(self, program: Program, case: Case) -> object:
        operands = problem_of(case).operands.values()
        return *self.statements(program), *((one.shape, one.dtype.name, one.tobytes()) for one in operands)

    def _observed(self, program: Program, case: Case) -> Output | Failure:
        problem = problem_of(case)
        seen = observed(self._judge.observer, program.inlined(), problem)
        if seen.refusal:
            return Failure(f"raises {seen.refusal.raised}", is_refusal=True)
        if seen.output is None:
            if stray.answers_once(self.session, Request(program.inlined(), problem.operands)):
                return _STRAY
            return Failure("kills the process" if seen.outcome == "crash" else "hangs")
        is_stray = seen.answer is None or (program.meaning and invents_values(problem, seen.output.values))
        return _STRAY if is_stray else seen.output
