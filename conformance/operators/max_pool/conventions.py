"""The ways in which frameworks' maxima leave the definition."""

from collections.abc import Callable
from math import inf, nan

import numpy as np

from conformance.core.convention import Convention, Witness, following, overwritten
from conformance.core.dtypes import FLOATS, INTEGERS, finite_range
from conformance.core.problem import Output, Problem
from conformance.kernels import task as flags
from conformance.kernels.task import flagged
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.conventions import may_have_empty_window, on_any_axis
from conformance.operators.pooling.sliding import SlidingPooling

_LOW = float(np.finfo(np.float32).min)
_NANS = [nan, 1, 2, 5, nan, 1, 1, 2, nan]
_ON_NAN = ("NaN in a max", "propagates")
_ON_INF = ("Max of only -inf", "-inf")


def may_reach_outside(pool: Pooling) -> bool:
    return isinstance(pool, SlidingPooling) and (pool.padding != "valid" or pool.ceil_mode)


def _clear_nan(pool: SlidingPooling, problem: Problem, output: Output) -> Output:
    if problem.dtype not in FLOATS:
        return output
    ends_outside = on_any_axis(pool, problem, lambda axis, start: start + axis.extent > axis.size)
    start = finite_range(problem.dtype)[0] if MAX_STARTS_FINITE.name in problem.conventions else -inf
    return overwritten(output, (output.values != output.values) & ends_outside, start)


def _at_least(floor: float, *dtypes: str) -> Callable[[Pooling, Problem, Output], Output]:
    return lambda pool, problem, output: (
        overwritten(output, output.values < floor, floor) if problem.dtype in dtypes else output
    )


def _any_index(pool: Pooling, problem: Problem, predicted: Output, actual: Output) -> Output:
    assert predicted.indices is not None and actual.indices is not None
    return Output(predicted.values, np.where(predicted.indices == -1, actual.indices, predicted.indices))


def _some_start_finite(pool: Pooling, problem: Problem, predicted: Output, actual: Output) -> Output:
    return following((predicted.values == -inf) & (actual.values == finite_range(problem.dtype)[0]), predicted, actual)


def _some_lose_nan(pool: Pooling, problem: Problem, predicted: Output, actual: Output) -> Output:
    """What is left may be any of the input's numbers up to the window's largest, or where a max starts."""
    got = actual.values.astype("float64")
    largest = problem.under(problem.conventions | {"nan_ignored"}).answer().values.astype("float64")
    is_start = np.isin(got, [-inf, finite_range(problem.dtype)[0], _LOW])
    is_cell = np.isin(got, problem.x.astype("float64")) & (got <= largest)
    return following(np.isnan(predicted.values) & (is_cell | is_start), predicted, actual)


NAN_RULES = (
    Convention(
        "nan_ignored",
        "skips NaN in a max",
        applies=lambda pool, problem: problem.has_nan,
        kernel=flagged(flags.NAN_IGNORED),
        overrides=("nan_first_only", "nan_restarts_max", "last_nan_index", "padding_clears_nan"),
        witness=Witness(
            "max_pool", {"kernel": 3}, [*_NANS, nan, nan, nan], defined=[nan] * 4, departed=[2, 5, 2, -inf]
        ),
        non_finite=True,
        topic=(*_ON_NAN, "skipped"),
    ),
    Convention(
        "nan_first_only",
        "keeps NaN in a max only from the window's first cell",
        applies=lambda pool, problem: problem.has_nan,
        kernel=flagged(flags.NAN_FIRST_ONLY),
        overrides=("nan_restarts_max", "last_nan_index"),
        witness=Witness("max_pool", {"kernel": 3}, _NANS, defined=[nan] * 3, departed=[nan, 5, 2]),
        non_finite=True,
        topic=(*_ON_NAN, "only if first"),
    ),
    Convention(
        "nan_restarts_max",
        "restarts the running maximum after a NaN",
        applies=lambda pool, problem: problem.has_nan,
        kernel=flagged(flags.NAN_RESTARTS_MAX),
        overrides=("last_nan_index",),
        witness=Witness("max_pool", {"kernel": 3}, _NANS, defined=[nan] * 3, departed=[2, 1, nan]),
        non_finite=True,
        topic=(*_ON_NAN, "restarts"),
    ),
    Convention(
        "last_nan_index",
        "gives the index of the last NaN, not the first",
        applies=lambda pool, problem: bool(pool.indices) and problem.has_nan,
        kernel=flagged(flags.LAST_NAN_INDEX),
        witness=Witness("max_pool", {"kernel": 4, "indices": True}, [1, nan, nan, 2], defined=[1], departed=[2]),
        non_finite=True,
    ),
)
MAX_STARTS_FINITE = Convention(
    "max_starts_finite",
    "starts a max at the lowest finite number, not at -inf",
    applies=lambda pool, problem: may_have_empty_window(pool, problem) or not np.isfinite(problem.x).all(),
    kernel=flagged(flags.MAX_STARTS_FINITE),
    witness=Witness("max_pool", {"kernel": 2}, [-inf, -inf], defined=[-inf], departed=[_LOW]),
    non_finite=True,
    topic=(*_ON_INF, "lowest finite"),
)
MAX_PADS_WITH_ZERO = Convention(
    "max_pads_with_zero",
    "lets padding take part in a max as 0",
    applies=lambda pool, problem: may_reach_outside(pool),
    kernel=flagged(flags.MAX_PADS_WITH_ZERO),
    witness=Witness("max_pool", {"kernel": 2, "padding": 1}, [-1, -2, -3, 4], defined=[-1, -2, 4], departed=[0, -2, 4]),
    topic=("Padding in a max", "ignored", "counts as 0"),
)
FLOORS = (
    Convention(
        "max_starts_at_float32_lowest",
        "starts a float64 max at float32's lowest number",
        applies=lambda pool, problem: problem.dtype == "float64",
        amend=_at_least(_LOW, "float64"),
        witness=Witness("max_pool", {"kernel": 1}, [-1e300], dtype="float64", defined=[-1e300], departed=[_LOW]),
    ),
    Convention(
        "integer_max_starts_at_zero",
        "starts an integer max at 0",
        applies=lambda pool, problem: problem.dtype in INTEGERS,
        amend=_at_least(0, *INTEGERS),
        witness=Witness("max_pool", {"kernel": 1}, [-3, 1], dtype="int8", defined=[-3, 1], departed=[0, 1]),
    ),
)
PADDING_CLEARS_NAN = Convention(
    "padding_clears_nan",
    "loses a NaN in a window that ends in padding",
    applies=lambda pool, problem: problem.has_nan,
    amend=_clear_nan,
    witness=Witness("max_pool", {"kernel": 2, "padding": 1}, [nan, nan], defined=[nan, nan], departed=[nan, -inf]),
    non_finite=True,
    topic=(*_ON_NAN, "lost at padding"),
)
IN_SOME_WINDOWS = (
    Convention(
        "index_without_winner",
        "gives another index than -1 where no input cell wins a max",
        applies=lambda pool, problem: bool(pool.indices),
        excuse=_any_index,
        witness=Witness(
            "max_pool", {"kernel": 1, "padding": 1, "indices": True}, [7], defined=[-1, 0, -1], departed=[-3, 0, 0]
        ),
        non_finite=True,
        only_indices=True,
    ),
    Convention(
        "some_maxima_start_finite",
        "starts a max at the lowest finite number in some windows only",
        applies=lambda pool, problem: bool((problem.x == -inf).any()),
        excuse=_some_start_finite,
        witness=Witness("max_pool", {"kernel": 1}, [-inf, -inf], defined=[-inf, -inf], departed=[_LOW, -inf]),
        non_finite=True,
        topic=(*_ON_INF, "finite in places"),
    ),
    Convention(
        "some_maxima_lose_nan",
        "loses NaN from a max in some windows only",
        applies=lambda pool, problem: problem.has_nan,
        excuse=_some_lose_nan,
        overrides=tuple(rule.name for rule in (*NAN_RULES, PADDING_CLEARS_NAN)),
        witness=Witness("max_pool", {"kernel": 3}, [1, nan, 2, 5, nan, 4], defined=[nan, nan], departed=[2, nan]),
        non_finite=True,
        topic=(*_ON_NAN, "lost in places"),
    ),
)
