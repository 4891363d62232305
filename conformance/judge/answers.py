"""Observing a program whose answer is wanted as it is, right or wrong: a port's source, or a port."""

from functools import partial

from conformance.comparing.answers import alike
from conformance.comparing.bounds import STANDARD, Allowance
from conformance.core.problem import Problem
from conformance.judge.hypotheses import invents_values
from conformance.programs.program import Program
from conformance.workers.observing import Expectation, Observation, Observer, Standing, watched


def observed(observer: Observer, program: Program, problem: Problem, allowance: Allowance = STANDARD) -> Observation:
    """What the program gives on the problem's operands. With `dy` among them, its gradient."""

    def standing(seen: Observation) -> Standing:
        if seen.output is None:
            return Standing.SUSPECT
        is_invented = program.meaning and invents_values(problem, seen.output.values)
        return Standing.GARBAGE if is_invented else Standing.EXPECTED

    request = watched(program.for_problem(problem), problem.operands)
    return observer.observe(request, Expectation(partial(alike, problem, allowance=allowance), standing))
