"""Short ways to call the package on a single input."""

from conformance.core.problem import Problem
from conformance.workers.replies import Request


def problem(operation, x, conventions=()):
    return Problem.generated(operation, x, frozenset(conventions))


def compute(operation, x, conventions=()):
    return problem(operation, x, conventions).answer()


def define(operation, x, conventions=()):
    return problem(operation, x, conventions).defined_answer()


def task_for(operation, shape, dtype, conventions):
    return operation.operator.forward.task(operation, tuple(shape), dtype, frozenset(conventions))


def observe(session, program, x, *, clean=False, **options):
    operands = problem(program.meaning, x).operands if program.meaning else {"x": x}
    return session.run(Request(program, operands, **options, afresh=clean))
