"""The inputs on which a port is tried, and the answers that it has to give."""

import math
from collections.abc import Iterator, Set
from typing import NamedTuple

import numpy as np

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.comparing.answers import alike, compare
from conformance.comparing.bounds import Allowance
from conformance.core.dtypes import FLOATS, Array, Shape, finite_range
from conformance.core.operation import NONE, Operation
from conformance.core.probe import NEGATIVE, PRECISE, TIES, WHOLE, ZEROS, Probe
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import Trial
from conformance.operators import differentiable, key_of
from conformance.operators.probing import probed, probes_of


class Question(NamedTuple):
    """A problem to put to both sides, and the probe that has filled it, if any."""

    problem: Problem
    probe: Probe | None = None

    def answered(self, answer: Output) -> Trial:
        """With an answer that other code is to be held against."""
        return Trial(self.problem, answer, Allowance(both_round=True, probe=self.probe))


def finite_questions(
    operation: Operation, shape: Shape, dtype: str, conventions: Set[str] = NONE, *, on_every_probe: bool = False
) -> Iterator[Question]:
    """On a case's usual numbers, then on the probes that can show a wrong geometry, or else on all the finite ones."""
    usual = Problem.generated(operation, materialise(CaseInput(shape, dtype)), frozenset(conventions))
    yield Question(usual)
    # Negative numbers show padding that counts as 0.
    wanted = {NEGATIVE, *([TIES] if "indices" in operation.outputs else [])}
    if any(known.roots_signed_sums for known in operation.operator.conventions):
        wanted.add(WHOLE)  # A signed fractional power makes NaN of the other two, and any code would equal that.
    for probe in probes_of(usual):
        if probe in wanted or (on_every_probe and probe.is_finite):
            yield Question(probed(usual, probe), probe)
    if any(operand.moves is None for operand in operation.operands):
        # Overlapping windows can have one winner, so an unpooling meets a cell twice. Code that adds them is wrong.
        twins = np.arange(shape[-1]) // 2 * 2
        yield Question(usual.holding({name: np.take(array, twins, -1) for name, array in usual.operands.items()}))


def gradient_questions(forward: Problem, output: Shape) -> Iterator[tuple[str, Question]]:
    """Named by what sets them apart. `dy` has every cell of such an output, also those that the definition lacks.

    Where the gradient depends on the input, ties follow, and zeros as a ReLU leaves them.
    """
    dy = np.zeros(output, forward.x.dtype)
    for wrt in differentiable(forward.operation):
        yield "" if wrt == "x" else key_of(wrt), Question(probed(forward.backward(dy, wrt), PRECISE), PRECISE)
    if any(known.of == "gradient" for known in forward.operator.conventions):
        for name, probe in (("ties", TIES), ("zeros", ZEROS)):
            yield name, Question(probed(forward.backward(dy), probe), probe)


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


def reproduces(other: Output | None, wanted: Trial) -> bool:
    return other is not None and alike(wanted.problem, wanted.actual, other, wanted.allowance)


def misses(other: Output | None, wanted: Trial) -> Array | None:
    """The cells in which another answer differs by more than rounding. None if its shape or dtype does."""
    if other is None:
        return None
    if (difference := compare(wanted.problem, wanted.actual, other, wanted.allowance)) is None:
        return np.zeros(other.values.shape, bool)
    return None if difference.in_shape or difference.in_dtype else difference.mask
