"""The inputs on which a port is tried, and the answers that it has to give."""

import math
from collections.abc import Iterator, Set
from dataclasses import replace

import numpy as np

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.comparing.answers import alike, compare
from conformance.comparing.bounds import Allowance
from conformance.core.dtypes import FLOATS, Array, Shape, finite_range
from conformance.core.operation import NONE, Operation
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import Trial

_DY_PERIOD = 13


def finite_problems(operation: Operation, shape: Shape, dtype: str, conventions: Set[str] = NONE) -> Iterator[Problem]:
    """With generated numbers for any further operand."""
    problem = Problem(operation, {}, frozenset(conventions))
    for x in finite_inputs(operation, shape, dtype):
        yield (problem := problem.on(x))
    if any(operand.moves is None for operand in operation.operator.operands):
        # Overlapping windows can have one winner, so an unpooling meets a cell twice. Code that adds them is wrong.
        twins = np.arange(shape[-1]) // 2 * 2
        yield replace(problem, operands={name: np.take(array, twins, -1) for name, array in problem.operands.items()})


def finite_inputs(operation: Operation, shape: Shape, dtype: str) -> Iterator[Array]:
    """Mixed signs; then all negative, which shows padding that counts as 0; then whatever else the operator needs."""
    yield materialise(CaseInput(shape, dtype))
    if operation.has_windows and dtype != "uint8":
        negative = materialise(CaseInput(shape, dtype, fill="negative"))
        yield negative
        if any(known.roots_signed_sums for known in operation.operator.conventions):
            # A signed fractional power makes NaN of both other inputs, and any code would equal that.
            yield -negative
    if "indices" in operation.outputs:
        yield materialise(CaseInput(shape, dtype, fill="ties"))


def gradient_inputs(operation: Operation, shape: Shape, dtype: str) -> Iterator[tuple[str, Array]]:
    """Named by what they hold. Where the gradient depends on the input, also ties, and zeros as a ReLU leaves them."""
    yield "", materialise(CaseInput(shape, dtype))
    if any(known.of == "gradient" for known in operation.operator.conventions):
        ties = materialise(CaseInput(shape, dtype, fill="ties"))
        yield "ties", ties
        yield "zeros", np.where(ties > 1, ties, 0).astype(ties.dtype)


def gradient_problem(problem: Problem, output: Shape) -> Problem:
    """With a `dy` for every cell of such an output, also for those that the definition lacks."""
    return problem.backward((np.arange(math.prod(output)) % _DY_PERIOD + 1).reshape(output).astype(problem.x.dtype))


def special_inputs(shape: Shape, dtype: str) -> Iterator[tuple[str, Array]]:
    """Named by what they hold. Each has a sprinkling of it, or enough of it to fill whole windows."""
    low, high = finite_range(dtype)
    floats = {"NaN": math.nan, "-inf": -math.inf, "inf": math.inf}
    specials = floats if dtype in FLOATS else {f"the lowest {dtype}": low, f"the highest {dtype}": high}
    draw = materialise(CaseInput(shape, "int32", fill="ties", seed=1))
    for name, number in specials.items():
        for chosen in (draw == 0, draw != 0, np.ones(shape, bool)):
            x = materialise(CaseInput(shape, dtype))
            x[chosen] = number
            yield name, x


def sample(problem: Problem, answer: Output) -> Trial:
    """An answer that other code is to be held against."""
    return Trial(problem, answer, Allowance(both_round=True))


def reproduces(other: Output | None, wanted: Trial) -> bool:
    return other is not None and alike(wanted.problem, wanted.actual, other, wanted.allowance)


def misses(other: Output | None, wanted: Trial) -> Array | None:
    """The cells in which another answer differs by more than rounding. None if its shape or dtype does."""
    if other is None:
        return None
    if (difference := compare(wanted.problem, wanted.actual, other, wanted.allowance)) is None:
        return np.zeros(other.values.shape, bool)
    return None if difference.in_shape or difference.in_dtype else difference.mask
