"""`lp_pool`: the Lp norm of each sliding window."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from conformance.core.convention import Convention, Witness, following, overwritten
from conformance.core.dtypes import FLOATS, Array, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST
from conformance.core.operator import Gradient, Operator
from conformance.core.param import Param
from conformance.core.probe import BETWEEN, INFINITIES, NAN, NEGATIVE, PRECISE, TIES, TINY, WHOLE, WIDE
from conformance.core.problem import Output, Problem
from conformance.core.rounding import Rounding
from conformance.core.windows import Block
from conformance.kernels import task as flags
from conformance.kernels.compute import OnKernels
from conformance.kernels.task import PoolTask, flagged
from conformance.operators.avg_pool.conventions import NARROW_ACCUMULATOR
from conformance.operators.max_pool.gradient import NON_FINITE_WINDOWS, TIE_RULES
from conformance.operators.numbers import is_integer
from conformance.operators.pooling import conventions as shared
from conformance.operators.pooling import task_for
from conformance.operators.pooling.definition import Contents, each_window, summed
from conformance.operators.pooling.gradient_rules import spreading_nan
from conformance.operators.pooling.rounding import magnitudes, most_contributions, per_window
from conformance.operators.pooling.sliding import SlidingPooling
from conformance.operators.pooling.sliding_params import sliding_samples, usual_windows, with_options

P = Param(
    name="p",
    description="The norm's order: above 0, or inf. Default: 2.",
    spelling="number",
    default=2,
    always_written=True,
    essential=True,
    trait="p other than 2",
    simpler=lambda value: [2],
    others=lambda pool, shape: [1, 2] if pool.p == math.inf else [1, 2, int(pool.p) or 1],
    levels=lambda bound: (),
    draw=lambda draw: draw.sometimes((1, 3, 4, 1.5, 0.5, 1), 10),
    impossible=0,
)


@dataclass(frozen=True, kw_only=True)
class LpPool(SlidingPooling):
    p: Annotated[float, P]


def _why_invalid(pool: LpPool, dtype: str) -> str | None:
    if dtype not in FLOATS:
        return f"lp_pool is defined for floats, not {dtype}"
    return None if pool.p > 0 else f"p must be above 0, not {pool.p}"


def _task(pool: LpPool, shape: Shape, dtype: str, conventions: frozenset[str]) -> PoolTask:
    return task_for(pool, shape, dtype, conventions, reduction="norm", p=float(pool.p), divisor=math.prod(pool.kernel))


def _define(pool: LpPool, problem: Problem) -> Output:
    dtype, conventions = problem.x.dtype, problem.conventions
    if is_integer(dtype) or not pool.p > 0:
        raise InvalidCase("Lp needs floats and a p above 0")

    def norm(window: Contents) -> float:
        if not window.cells:
            return 0.0
        cells = np.array(window.cells) if "lp_without_abs" in conventions else np.abs(window.cells)
        if pool.p == math.inf:
            return float(cells.max())
        unit = 1.0 if "narrow_accumulator" in conventions else _unit(np.abs(cells).max(), pool.p)
        total = summed([float((cell / unit) ** pool.p) for cell in cells], dtype, conventions)
        scale = window.full / window.padded if "lp_scales_to_kernel" in conventions else 1
        return float(unit * np.float64(total * scale) ** (1 / pool.p))

    with np.errstate(all="ignore"):
        return each_window(pool, problem, lambda window: (norm(window), 0))


def _unit(largest: float, p: float) -> float:
    """What to divide a window by, so that its powers stay well within float64's range."""
    return largest if p > 1 and 0 < largest < math.inf and abs(p * math.log2(largest)) > flags.POWER_BITS else 1.0


def _error_bound(pool: LpPool, problem: Problem, block: Block, size: Array, rounding: Rounding) -> Array:
    axes, p = pool.geometry(problem.x.shape, problem.conventions), pool.p
    if p == math.inf:
        return np.zeros_like(size)
    summing, u_sum = rounding.count(per_window("count", axes, block)) + 6, rounding.unit
    # The root divides the sum's relative error by p. Each power costs a few roundings, and as exp(p * log x) or
    # with a rounded 1/p, a relative error that grows with the logarithm.
    bound = size * u_sum * (summing / p + 4 + 2 * np.abs(np.log(np.where(size > 0, size, 1))))
    if "lp_without_abs" in problem.conventions:
        # A signed sum can cancel, so its error follows the magnitudes that went in, not what is left.
        with np.errstate(over="ignore", invalid="ignore"):
            error = summing * magnitudes(axes, np.abs(problem.x.astype("float64")) ** p, block, u_sum)
            above, below = (size**p + error) ** (1 / p), np.maximum(size**p - error, 0) ** (1 / p)
            cancelled = np.maximum(above - size, size - below)
        # Powers that overflow or underflow would allow any answer.
        bound = bound + np.where((error > 0) & np.isfinite(cancelled), cancelled, 0)
    return np.asarray(bound)


_LOGARITHM = 32
"""Of the largest norm that a probe leads to."""


def _gradient_roundings(pool: LpPool, shape: Shape, rounding: Rounding) -> float:
    """The power multiplies the norm's error by p. Its logarithms are as in `_error_bound`."""
    dense = rounding._replace(most_terms=math.inf)
    summing = dense.count(most_contributions(pool, shape)) + 6
    if pool.p == math.inf:
        return float(summing)
    return float(
        summing + max(pool.p, 1) * ((dense.count(pool.largest_window(shape)) + 6) / pool.p + 4 + 2 * _LOGARITHM)
    )


_CONVENTIONS = (
    Convention(
        "lp_without_abs",
        "takes no absolute value in an Lp norm",
        applies=lambda pool, problem: True,
        kernel=flagged(flags.LP_WITHOUT_ABS),
        witness=Witness("lp_pool", {"kernel": 2, "p": 1}, [-3, 4], defined=[7], departed=[1]),
        roots_signed_sums=True,
    ),
    Convention(
        "lp_scales_to_kernel",
        "scales a clipped window's Lp sum to the full kernel",
        applies=lambda pool, problem: True,
        kernel=flagged(flags.LP_SCALES_TO_KERNEL),
        witness=Witness("lp_pool", {"kernel": 2, "p": 1, "ceil_mode": True}, [3], defined=[3], departed=[6]),
    ),
    Convention(
        "lp_nan_is_zero",
        "gives 0 for an Lp norm that is NaN",
        applies=lambda pool, problem: True,
        amend=lambda pool, problem, output: overwritten(output, output.values != output.values, 0),
        witness=Witness("lp_pool", {"kernel": 1}, [math.nan, 2], defined=[math.nan, 2], departed=[0, 2]),
        non_finite=True,
    ),
)

_GRADIENT_RULES = (
    *(replace(rule, applies=lambda pool, problem: pool.p == math.inf) for rule in TIE_RULES),
    Convention(
        "zero_norm_pays_nan",
        "gives a gradient of NaN where an Lp norm is 0",
        of="gradient",
        applies=lambda pool, problem: True,
        amend=spreading_nan(lambda y: y == 0),
        witness=Witness(
            "lp_pool", {"kernel": 1}, [0, 3], operands={"dy": [1, 2]}, defined=[0, 2], departed=[math.nan, 2]
        ),
        topic=("Gradient of a norm of 0", "0", "NaN"),
    ),
    # A root can overflow, or meet a negative sum, on any input.
    replace(NON_FINITE_WINDOWS, applies=lambda pool, problem: True),
    Convention(
        "zero_cell_is_paid",
        "gives a gradient to cells that are 0, where an Lp norm with p = 1 has a kink",
        of="gradient",
        applies=lambda pool, problem: pool.p == 1 and bool((problem.x == 0).any()),
        excuse=lambda pool, problem, predicted, actual: following(
            (problem.x == 0) & np.isfinite(actual.values), predicted, actual
        ),
        witness=Witness(
            "lp_pool", {"kernel": 2, "p": 1}, [0, 3], operands={"dy": [2]}, defined=[0, 2], departed=[2, 2]
        ),
    ),
)


def _samples(shape: Shape, layout: str) -> list[dict[str, Any]]:
    """The last ones are global. There is no adaptive Lp pool, so a global API spells only a window as large as `x`."""
    whole = {"kernel": list(shape[2:] if layout == FIRST else shape[1:-1])}
    return [*with_options(sliding_samples(shape, layout), "p", [1, 3]), *with_options([whole], "p", [1, 3])]


_KERNELS = OnKernels(_task)
OPERATOR = Operator(
    name="lp_pool",
    does="takes the Lp norm of each window",
    parameters=LpPool,
    operands=(),
    why_invalid=_why_invalid,
    forward=_KERNELS,
    gradients={"x": Gradient(_KERNELS.backward, _gradient_roundings)},
    definition=_define,
    error_bound=_error_bound,
    mixed_magnitude=None,
    probes=(PRECISE, BETWEEN, WHOLE, WIDE, NEGATIVE, TINY, TIES, NAN, INFINITIES),
    degree=lambda pool: 1 if pool.p == math.inf else max(pool.p, 1),
    is_linear=False,
    constants=None,
    conventions=(
        shared.CEIL_KEEPS_EMPTY_WINDOW,
        shared.OVERSIZED_KERNEL_POOLS,
        shared.SAME_IGNORES_DILATION,
        NARROW_ACCUMULATOR,
        *_CONVENTIONS,
        shared.SAME_PADS_NEGATIVELY,
        shared.SAME_ROUNDS_UP,
        *_GRADIENT_RULES,
    ),
    samples=_samples,
    usual=lambda shape, layout: with_options(usual_windows(shape, layout), "p", [1]),
)
