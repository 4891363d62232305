"""How far rounding alone may move an answer: the one tolerance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from conformance.core.dtypes import FLOATS, Array, smallest_subnormal, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.problem import Problem
from conformance.core.tolerance import Tolerance
from conformance.core.windows import Block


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


STANDARD = Allowance()
_ROUNDINGS_WITHOUT_PROBLEM = 8
"""How many units of rounding may part two answers to an invalid call, whose sums nothing is known about."""


def is_exact(problem: Problem | None, dtype: str, allowance: Allowance = STANDARD) -> bool:
    """Whether an answer in that dtype must be equal to the right one."""
    rounds = problem is None or problem.is_gradient or problem.operator.error_bound is not None
    return allowance.tolerance is None and (dtype not in FLOATS or not rounds)


def bounds(problem: Problem | None, block: Block, expected: Array, dtype: str, allowance: Allowance) -> Array:
    """The bound for each cell of a block of the output, given the values that are expected there."""
    size = np.abs(expected.astype("float64"))
    if allowance.tolerance:
        return np.asarray(allowance.tolerance.atol + allowance.tolerance.rtol * size)
    if problem is None:
        return np.asarray(_ROUNDINGS_WITHOUT_PROBLEM * unit_roundoff(dtype) * size)
    operation = problem.operation
    dtype = "float32" if dtype == "float64" and allowance.narrow_sums else dtype
    u_out = unit_roundoff(dtype)
    u_sum = u_out if dtype == "float64" or allowance.narrow_sums else unit_roundoff("float32")
    rounding = (4 if allowance.both_round else 2) * u_out * size + smallest_subnormal(dtype)
    if problem.is_gradient and _has_windows_for(problem, block):
        roundings = problem.operator.gradient.roundings(operation, problem.x.shape) * (2 if allowance.both_round else 1)
        return np.asarray(
            rounding + roundings * u_sum * np.nan_to_num(problem.gradient_magnitudes[block], nan=0, posinf=0)
        )
    if allowance.exact_sums or not problem.operator.error_bound or not _has_windows_for(problem, block):
        return np.asarray(rounding)
    if allowance.both_round:
        # Errors in a long sum grow with the root of its length. Twice the worst case would let a wrong divisor pass.
        cells = operation.largest_window(problem.x.shape)
        u_sum *= (8 + 4 * math.sqrt(cells)) / (cells + 2)
    kept, dropped = iter(block), operation.dropped_axes
    whole = tuple(slice(0, 1) if axis in dropped else next(kept) for axis in range(operation.rank))
    full = replace(problem, operation=operation.with_all_axes())
    full = full.on(problem.x.reshape(operation.full_shape(problem.x.shape)))
    sizes = size.reshape([piece.stop - piece.start for piece in whole])
    summing = np.broadcast_to(problem.operator.error_bound(full.operation, full, whole, sizes, u_sum), sizes.shape)
    return np.asarray(rounding + summing.reshape(size.shape))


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
