"""The ways in which kernels on integers leave the definition of a quantised call, or of a resize of integers."""

from dataclasses import replace

import numpy as np

from conformance.core import quantization
from conformance.core.convention import Convention, Witness, following
from conformance.core.dtypes import FLOATS
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.core.quantization import NEAR_A_HALF, Halves

_UNIT_STEPS = {"dtype": "uint8", "scale": 1, "zero_point": 3}
_HALF_STEPS = _UNIT_STEPS | {"output_scale": 0.5}
_PAIRS = {"kernel": 2}


def _is_quantized(operation: Operation, problem: Problem) -> bool:
    return problem.quantized is not None


def _changes_grid(operation: Operation, problem: Problem) -> bool:
    return bool(problem.quantized and problem.quantized.changes_grid)


def _rounds_to_integers(operation: Operation, problem: Problem) -> bool:
    return problem.quantized is not None or (operation.rounds and problem.dtype not in FLOATS)


def _scales_integers(operation: Operation, problem: Problem) -> bool:
    """By a resize's weights, or from one grid to another."""
    blends = operation.op == "resize" and operation.rounds and _rounds_to_integers(operation, problem)
    return blends or _changes_grid(operation, problem)


def _halves_either_way(operation: Operation, problem: Problem, predicted: Output, actual: Output) -> Output:
    if (quantized := problem.quantized) is None:
        exact = problem.on(problem.x.astype("float64")).answer().values
        return following(np.abs(np.abs(actual.values - exact) - 0.5) < NEAR_A_HALF, predicted, actual)
    ways: tuple[Halves, ...] = ("down", "up")
    answers = [replace(problem, quantized=replace(quantized, halves=way)).answer().values for way in ways]
    snapped = quantized.output.snapped(actual.values).astype("float32")
    is_between = (np.minimum(*answers) <= snapped) & (snapped <= np.maximum(*answers))
    return following(is_between, predicted, actual._replace(values=snapped, indices=predicted.indices))


def _one_step_off(operation: Operation, problem: Problem, predicted: Output, actual: Output) -> Output:
    grid = problem.quantized and problem.quantized.output
    own, other = (grid.integers(one.values) if grid else one.values.astype("float64") for one in (predicted, actual))
    return following(np.abs(other - own) <= 1, predicted, Output(grid.real(other)) if grid else actual)


ROUNDS_HALVES_OTHERWISE = Convention(
    "rounds_halves_otherwise",
    "rounds a result that lies on a half either way",
    applies=_rounds_to_integers,
    excuse=_halves_either_way,
    witness=Witness("avg_pool", _PAIRS, [10, 21], quantized=_UNIT_STEPS, defined=[16], departed=[15]),
)
IN_FIXED_POINT = Convention(
    "integers_in_fixed_point",
    "blends integers in fixed point, so a result can be off by 1",
    applies=_scales_integers,
    excuse=_one_step_off,
    witness=Witness("resize", {"size": 1, "mode": "linear"}, [3, 3], dtype="uint8", defined=[3], departed=[4]),
)
CONVENTIONS = (
    ROUNDS_HALVES_OTHERWISE,
    Convention(
        quantization.PADS_WITH_RAW_ZERO,
        "pads with the integer 0 in place of the zero point",
        applies=lambda operation, problem: bool(problem.quantized and problem.quantized.input.zero_point),
        of_grids=True,
        witness=Witness(
            "pad", {"pads": [[0, 0], [0, 0], [1, 0]]}, [7], quantized=_UNIT_STEPS, defined=[0, 7], departed=[-3, 7]
        ),
    ),
    Convention(
        quantization.TRUNCATES,
        "drops the fraction of a quantised result, and does not round it",
        applies=_is_quantized,
        of_grids=True,
        witness=Witness("avg_pool", {"kernel": 3}, [1, 2, 2], quantized=_UNIT_STEPS, defined=[2], departed=[1]),
    ),
    Convention(
        quantization.ROUNDS_TWICE,
        "rounds the result to the input's grid, and only then to the output's",
        applies=_changes_grid,
        of_grids=True,
        witness=Witness("avg_pool", _PAIRS, [10, 21], quantized=_HALF_STEPS, defined=[15.5], departed=[16]),
    ),
    Convention(
        quantization.KEEPS_INTEGERS,
        "leaves the integers as they are on the input's grid, though the output has another",
        applies=_changes_grid,
        of_grids=True,
        overrides=(quantization.ROUNDS_TWICE,),
        witness=Witness("max_pool", _PAIRS, [10, 22], quantized=_HALF_STEPS, defined=[22], departed=[11]),
    ),
    IN_FIXED_POINT,
)
"""They concern a quantised call of any operator, beside that operator's own."""
