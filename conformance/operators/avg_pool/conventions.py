"""The ways in which frameworks' averages leave the definition."""

import math
from dataclasses import replace
from math import inf, nan
from typing import Any

import numpy as np

from conformance.core.convention import Convention, Witness, following, overwritten
from conformance.core.dtypes import FLOATS, Array, finite_range
from conformance.core.problem import Output, Problem
from conformance.kernels import task as flags
from conformance.kernels.compute import converted
from conformance.kernels.task import BY_DIVISOR, BY_PADDED, flagged, in_order
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.conventions import may_have_empty_window, on_any_axis
from conformance.operators.pooling.rounding import magnitudes
from conformance.operators.pooling.sliding import SlidingPooling


def _rescale(pool: Any, problem: Problem, output: Output) -> Output:
    if not pool.divisor or problem.dtype not in FLOATS:
        return output
    average = problem.under(problem.conventions, divisor=None).answer().values
    with np.errstate(over="ignore"):
        scaled = converted(average, "float64") * (math.prod(pool.kernel) / pool.divisor)
        return Output(converted(scaled, average.dtype))


def _nan_beside_input(pool: SlidingPooling, problem: Problem, output: Output) -> Output:
    adjacent = on_any_axis(pool, problem, lambda axis, start: (start == axis.size) | (start + axis.extent == 0))
    return overwritten(output, adjacent, nan) if problem.dtype in FLOATS else output


def _some_skip_nan(pool: Pooling, problem: Problem, predicted: Output, actual: Output) -> Output:
    wide = problem.x.astype("float64")
    total = problem.on(np.where(np.isnan(wide), 0, wide)).answer().values
    missing = problem.on(np.isnan(wide).astype("float64")).answer().values
    skipped = np.where(missing < 1, total / (1 - missing), 0)
    return following((missing > 0) & ~np.isnan(actual.values), predicted, Output(skipped))


def _shares_of_range(problem: Problem) -> Array:
    """Each finite magnitude, as a part of the largest that the dtype holds."""
    return np.asarray(
        np.nan_to_num(np.abs(problem.x.astype("float64")), nan=0, posinf=0) / finite_range(problem.dtype)[1]
    )


def _sum_overflows(pool: Pooling, problem: Problem, predicted: Output, actual: Output) -> Output:
    """In a window whose magnitudes add up to more than the dtype holds, some order of adding may overflow."""
    axes, shares = pool.geometry(problem.x.shape, problem.conventions), _shares_of_range(problem)
    whole = tuple(slice(0, axis.length) for axis in axes)
    sums = magnitudes(axes, shares.reshape(pool.full_shape(shares.shape)), whole, 1).reshape(predicted.values.shape)
    return following((sums > 1) & ~np.isfinite(actual.values), predicted, actual)


CEIL_DIVIDES_BY_KERNEL = Convention(
    "ceil_divides_by_kernel",
    "counts the ceil overhang in an inclusive average",
    applies=lambda pool, problem: pool.count_include_pad,
    kernel=lambda task: replace(task, divides_by=BY_DIVISOR) if task.divides_by == BY_PADDED else task,
    witness=Witness(
        "avg_pool", {"kernel": 2, "ceil_mode": True, "count_include_pad": True}, [4], defined=[4], departed=[2]
    ),
    topic=("Ceil overhang in the divisor", "left out", "counted"),
)
EMPTY_AVERAGE_IS_NAN = Convention(
    "empty_average_is_nan",
    "averages a window with no input cell to NaN",
    applies=may_have_empty_window,
    kernel=flagged(flags.EMPTY_AVERAGE_IS_NAN),
    witness=Witness("avg_pool", {"kernel": 1, "padding": [[1, 0]]}, [4], defined=[0, 4], departed=[nan, 4]),
    non_finite=True,
)
NARROW_ACCUMULATOR = Convention(
    "narrow_accumulator",
    "keeps sums in the input's dtype",
    applies=lambda pool, problem: True,
    kernel=flagged(flags.NARROW_ACCUMULATOR),
    witness=Witness("avg_pool", {"kernel": 2}, [100, 100], dtype="int8", defined=[100], departed=[-28]),
    narrows_sums=True,
)
DIVISOR_RULES = (
    Convention(
        "divisor_mirrors_begin_padding",
        "counts the end padding of an inclusive average as if it were as wide as the begin padding",
        applies=lambda pool, problem: pool.count_include_pad,
        geometry={"counted_end": lambda begin, end: max(begin, 0)},
        kernel=in_order,
        witness=Witness(
            "avg_pool", {"kernel": 2, "padding": [[0, 1]], "count_include_pad": True}, [4], defined=[2], departed=[4]
        ),
    ),
    Convention(
        "divisor_rescales_average",
        "multiplies the ordinary average by the kernel's cells over the given divisor",
        applies=lambda pool, problem: pool.divisor is not None,
        amend=_rescale,
        of="both",
        witness=Witness(
            "avg_pool", {"kernel": 2, "padding": 1, "divisor": 4}, [2, 4], defined=[0.5, 1], departed=[1, 2]
        ),
    ),
)
ADJACENT_EMPTY_IS_NAN = Convention(
    "adjacent_empty_average_is_nan",
    "averages a window with no input cell to NaN where it lies right beside the input",
    applies=may_have_empty_window,
    amend=_nan_beside_input,
    witness=Witness("avg_pool", {"kernel": 1, "padding": [[2, 0]]}, [4], defined=[0, 0, 4], departed=[0, nan, 4]),
    non_finite=True,
)
IN_SOME_WINDOWS = (
    Convention(
        "some_averages_skip_nan",
        "leaves NaN out of an average in some windows",
        applies=lambda pool, problem: problem.has_nan,
        excuse=_some_skip_nan,
        witness=Witness("avg_pool", {"kernel": 2}, [1, nan, 5, nan], defined=[nan, nan], departed=[1, nan]),
        non_finite=True,
    ),
    Convention(
        "sum_overflows",
        "overflows while it sums a window",
        applies=lambda pool, problem: problem.dtype in FLOATS and _shares_of_range(problem).sum() > 1,
        excuse=_sum_overflows,
        witness=Witness("avg_pool", {"kernel": 4}, [3e38, -3e38, 3e38, -3e38], defined=[0], departed=[inf]),
    ),
)
