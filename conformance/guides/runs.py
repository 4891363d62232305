"""A started framework that remembers its answers, as the pages of a guide ask for many of them again."""

import re
from dataclasses import dataclass, replace

from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.core.problem import Output
from conformance.judge.agreement import alike
from conformance.judge.causes import invents_values
from conformance.judge.judge import Judge, Judgement
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.runner.session import IN_BACKWARD_PASS, Request, Session


@dataclass(frozen=True)
class Failure:
    does: str
    """Such as "raises ValueError". An error's own words are left out: they are long, and vary between builds."""

    @property
    def is_refusal(self) -> bool:
        return self.does.startswith("raises")

    @property
    def is_silent(self) -> bool:
        return self == _STRAY


_STRAY = Failure("returns stray numbers")


class Runs:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._judge = Judge(session)
        self._answers: dict[object, Output | Failure] = {}
        self._strays: set[object] = set()
        self._judgements: dict[object, Judgement] = {}

    def statements(self, plan: Plan) -> list[str]:
        """The plan as a reader would run it, with its transposes."""
        return code.statements(self.session.framework, self.session.dialect, code.inlined(plan))

    def answer(self, plan: Plan, case: Case) -> Output | Failure:
        """What the plan gives on the case's operands, whatever the case itself means. With `dy`, its gradient."""
        plan = replace(plan, gradient=case.is_gradient)
        key = self._key(plan, case)
        if key not in self._answers:
            # Code that has touched stray memory once is not run again: the next time it may hang.
            source = plan.gradient, *self.statements(plan)
            self._answers[key] = _STRAY if source in self._strays else self._observed(plan, case)
            if self._answers[key] is _STRAY:
                self._strays.add(source)
        return self._answers[key]

    def judged(self, plan: Plan, case: Case) -> Judgement:
        """How a plan that means what the case means departs from the definition."""
        plan = replace(plan, gradient=case.is_gradient)
        key = self._key(plan, case)
        if key not in self._judgements:
            # As a call of its own it is judged as it stands, and never tried in another layout.
            self._judgements[key] = self._judge.judge(replace(case, call=plan.calls[0]), plan)
        return self._judgements[key]

    def _key(self, plan: Plan, case: Case) -> object:
        operands = problem_of(case).operands.values()
        return *self.statements(plan), *((one.shape, one.dtype.name, one.tobytes()) for one in operands)

    def _observed(self, plan: Plan, case: Case) -> Output | Failure:
        problem = problem_of(case)
        request = Request(code.inlined(plan), problem.operands)
        seen = self.session.run(request)
        if seen.failure:
            # The first of two calls, or an earlier one, may have damaged the child.
            seen = self.session.run(request._replace(repeats=1), clean=True)
            if seen.output:
                self.session.refresh()
                return _STRAY
        if seen.failure:
            return Failure("kills the process" if seen.failure == "crash" else "hangs")
        errors = [answer for answer in seen.answers if isinstance(answer, str)]
        if errors:
            return Failure("raises " + re.split(r"\W", errors[0].removeprefix(IN_BACKWARD_PASS))[0])
        outputs = [answer for answer in seen.answers if isinstance(answer, Output)]
        varies = not all(alike(problem, outputs[0], other) for other in outputs[1:])
        if varies or (plan.meaning and invents_values(problem, outputs[0].values)):
            # Whatever went wrong may have damaged the child.
            self.session.refresh()
            return _STRAY
        return outputs[0]
