"""How far rounding alone may move an answer: the one tolerance."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from conformance.core.dtypes import FLOATS, Array, smallest_subnormal, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.probe import MOST_SPARSE_TERMS, Probe
from conformance.core.problem import Problem
from conformance.core.rounding import TRANSFORM_ROUNDINGS, Rounding
from conformance.core.tolerance import Tolerance
from conformance.core.windows import Block
from conformance.operators.chain import Chain


@dataclass(frozen=True)
class Allowance:
    """What is known of how an answer was rounded."""

    tolerance: Tolerance | None = None
    """A case's own, which replaces all else."""
    exact_sums: bool = False
    """The input is small whole numbers, so that summing adds no error."""
    narrow_sums: bool = False
    """Sums are kept in 16 bits where the output has 16, and float64 is computed in float32."""
    both_round: bool = False
    """It is held against another framework's answer, and not against the reference's."""
    probe: Probe | None = None
    """That which filled the operands. Any other numbers may round in the worst way that there is."""
    stored_unit: float = 0.0
    """The rounding of a coarser format that the answer passed through at the end."""


STANDARD = Allowance()
_ROUNDINGS_WITHOUT_PROBLEM = 8
"""How many units of rounding may part two answers to an invalid call, whose sums nothing is known about."""


def is_exact(problem: Problem | None, dtype: str, allowance: Allowance = STANDARD) -> bool:
    """Whether an answer in that dtype must be equal to the right one."""
    rounds = problem is None or problem.is_gradient or problem.operation.rounds or bool(problem.quantized)
    return allowance.tolerance is None and not allowance.stored_unit and (dtype not in FLOATS or not rounds)


def bounds(problem: Problem | None, block: Block, expected: Array, dtype: str, allowance: Allowance) -> Array:
    """The bound for each cell of a block of the output, given the values that are expected there."""
    size = np.abs(expected.astype("float64"))
    if allowance.tolerance:
        return np.asarray(allowance.tolerance.atol + allowance.tolerance.rtol * size)
    if problem is None:
        return np.asarray(_ROUNDINGS_WITHOUT_PROBLEM * unit_roundoff(dtype) * size)
    if problem.quantized:
        return np.full(size.shape, problem.quantized.rounding_error)
    if isinstance(problem.operation, Chain) and _has_windows_for(problem, block):
        return _of_chain(problem, dtype, allowance)[block]
    dtype = "float32" if dtype == "float64" and allowance.narrow_sums else dtype
    rounding = _rounding(dtype, allowance)
    own = 2 * (rounding.output_unit + allowance.stored_unit) * size + smallest_subnormal(dtype)
    if not allowance.exact_sums and _has_windows_for(problem, block):
        # A transform that is done in 16 bits gives nothing that could be told from a fault.
        transform_unit = min(rounding.unit, unit_roundoff("float32"))
        own = (
            own
            + _of_sums(problem, block, size, rounding)
            + TRANSFORM_ROUNDINGS * transform_unit * problem.mixed_magnitude
        )
    return np.asarray(2 * own if allowance.both_round else own)


@lru_cache(maxsize=2)
def _of_chain(problem: Problem, dtype: str, allowance: Allowance) -> Array:
    """Each link adds its own rounding to what it makes of the errors in its input."""
    assert isinstance(problem.operation, Chain)
    errors = np.zeros(problem.x.shape)
    for link in problem.operation.problems(problem):
        errors = _carried(link, errors)
        if link.operation.rounds:
            answer = link.answer().values
            own = bounds(link, tuple(slice(0, length) for length in answer.shape), answer, dtype, allowance)
            errors = errors + np.nan_to_num(own, nan=0, posinf=0)
            allowance = replace(allowance, probe=None)  # The next link's input is no longer the probe's.
    return errors


def _carried(link: Problem, errors: Array) -> Array:
    """How far the link's answer can move if its input is off by so much. A fill or a bias is never off."""
    if not errors.any():
        return np.zeros(link.output_shape())
    weights = {name: np.nan_to_num(np.abs(array.astype("float64"))) for name, array in link.operands.items()}
    moved, still = (link.holding(weights | {"x": x}).answer().values for x in (errors, np.zeros_like(errors)))
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nan_to_num(np.abs(moved - still), nan=0, posinf=0))


def _rounding(dtype: str, allowance: Allowance) -> Rounding:
    output_unit, probe = unit_roundoff(dtype), allowance.probe
    unit = output_unit if dtype == "float64" or allowance.narrow_sums else unit_roundoff("float32")
    # Two answers to a case's own numbers are held to the usual error. Twice the worst would let a wrong divisor pass.
    is_varied = probe.is_varied if probe else allowance.both_round
    return Rounding(unit, output_unit, is_varied, MOST_SPARSE_TERMS if probe and probe.is_sparse else math.inf)


def _of_sums(problem: Problem, block: Block, size: Array, rounding: Rounding) -> Array | float:
    operation = problem.operation
    if problem.is_gradient and problem.gradient.error_bound:
        return problem.gradient.error_bound(operation, problem, block, rounding)
    if problem.is_gradient:
        roundings = problem.gradient.roundings(operation, problem.x.shape, rounding)
        return np.asarray(
            roundings * rounding.unit * np.nan_to_num(problem.gradient_magnitudes[block], nan=0, posinf=0)
        )
    if problem.operator.error_bound is None or not operation.rounds:
        return 0.0
    kept, dropped = iter(block), operation.dropped_axes
    whole = tuple(slice(0, 1) if axis in dropped else next(kept) for axis in range(operation.rank))
    full = replace(problem, operation=operation.with_all_axes())
    full = full.on(problem.x.reshape(operation.full_shape(problem.x.shape)))
    sizes = size.reshape([piece.stop - piece.start for piece in whole])
    summing = problem.operator.error_bound(full.operation, full, whole, sizes, rounding)
    return np.broadcast_to(summing, sizes.shape).reshape(size.shape)


def cancelled_sums(problem: Problem, block: Block, dtype: str, allowance: Allowance) -> Array:
    """Where a signed sum is so near 0 that rounding decides whether its root is 0 or NaN."""
    signed = any(known.roots_signed_sums for known in problem.operation.followed(problem.conventions))
    if not signed or problem.is_gradient or not _has_windows_for(problem, block):
        return np.array(False)
    size = np.fmax(*(problem.on(x).answer().values[block].astype("float64") for x in (problem.x, -problem.x)))
    return np.asarray(size <= bounds(problem, block, np.zeros_like(size), dtype, allowance))


def _has_windows_for(problem: Problem, block: Block) -> bool:
    """Two frameworks may both give cells that the problem does not have."""
    try:
        shape = problem.output_shape()
    except InvalidCase:
        return False
    return len(shape) == len(block) and all(piece.stop <= length for piece, length in zip(block, shape, strict=True))
