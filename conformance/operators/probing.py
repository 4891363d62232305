"""A problem on the numbers of a probe."""

import math

import numpy as np

from conformance.core.dtypes import FLOATS
from conformance.core.dy import DY
from conformance.core.errors import InvalidCase
from conformance.core.probe import FOR_GRIDS, TIES, Probe, Role, Slot
from conformance.core.problem import Problem
from conformance.core.rounding import Rounding

_ROOM_FOR_TRANSFORMS = 32
"""Bits of float32's exponent that a sum is left for whatever its method scales by."""


def probes_of(problem: Problem) -> list[Probe]:
    """Those of its operator's that suit its dtype, the finite ones first."""
    if not problem.x.size:
        return []
    if problem.quantized:
        return list(FOR_GRIDS)
    top = _top(problem)

    def suits(probe: Probe) -> bool:
        # Under a high enough power, all but the smallest numbers overflow in any framework.
        overflows = top < 0 and problem.dtype in FLOATS and probe is not TIES and _degree(problem) > 2
        needs_room = probe.is_scaled or (problem.dtype not in FLOATS and probe is not TIES)
        return problem.dtype in probe.dtypes and not overflows and (top > 0 or not needs_room)

    return list(filter(suits, problem.operator.probes))


def probed(problem: Problem, probe: Probe) -> Problem:
    """With the same shapes. Operands that cannot hold just any numbers, such as indices, stay."""
    if problem.quantized:
        grid = problem.quantized.input
        integers = probe.filled(Slot("input", grid.dtype, problem.x.size, 1, 0, is_summed=False), problem.x.shape)
        return problem.holding({"x": grid.real(integers).astype("float32")})
    roles: dict[str, Role] = {"x": "input", DY.name: "dy"}
    roles |= {operand.name: operand.role for operand in problem.operation.operands if operand.role}
    summed, top, count = DY.name if problem.is_gradient else "x", max(_top(problem), 0), terms(problem)
    is_sum = problem.operator.is_linear or not problem.is_gradient or not problem.operation.rounds
    operands = dict(problem.operands)
    for name in roles.keys() & operands.keys():
        slot = Slot(roles[name], problem.dtype, operands[name].size, count, top, is_sum and name == summed)
        operands[name] = probe.filled(slot, operands[name].shape)
    return problem.holding(operands)


def terms(problem: Problem) -> int:
    """How many numbers are summed for one cell of the answer, at most."""
    operation, shape = problem.operation, problem.x.shape
    try:
        if problem.is_gradient:
            return max(int(problem.gradient.roundings(operation, shape, Rounding(0, 0))), 1)
        return max(operation.largest_window(shape), 1) if problem.operation.rounds else 1
    except InvalidCase:
        return problem.x.size  # A framework may answer at a size that the definition rules out.


def _degree(problem: Problem) -> float:
    """The power to which the numbers are raised on the way to the answer."""
    degree = problem.operator.degree(problem.operation)
    return degree + 1 if problem.is_gradient and problem.operation.rounds and not problem.operator.is_linear else degree


def _top(problem: Problem) -> int:
    """As in `Slot`. Frameworks may compute float64 in float32, which is a matter of precision and not of range."""
    count = max(terms(problem), terms(problem.forward))
    if problem.dtype not in FLOATS:
        bits = int(np.iinfo(problem.dtype).max).bit_length()
        return int((bits - math.log2(count)) // _degree(problem))
    bits = (
        14
        if problem.dtype == "float16"
        else 126 - (_ROOM_FOR_TRANSFORMS if problem.operation.rounds or count > 1 else 0)
    )
    return int((bits - math.log2(count)) // _degree(problem)) - 2
