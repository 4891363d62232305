"""Departures that the reference cannot compute, because they follow a kernel's vector lanes or its order of work.

Each takes the predicted answer, and lets it follow the framework's in just those cells that the departure can reach.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from conformance.core.dtypes import FLOATS, Array, dtype_name, finite_range
from conformance.core.geometry import pooled_axes, windows
from conformance.core.operation import AVERAGES, MAXIMA, Operation, Output
from conformance.kernels.compute import compute

_NAN_RULES = frozenset({"nan_ignored", "nan_first_only", "nan_restarts_max", "last_nan_index", "padding_clears_nan"})


def relevant_leeways(operation: Operation, *inputs: Array) -> list[str]:
    dtype, is_max = dtype_name(inputs[0]), operation.op in MAXIMA
    numbers = np.concatenate([x.astype("float64").ravel() for x in inputs])
    nan, total = np.isnan(numbers).any(), np.abs(numbers[np.isfinite(numbers)] / finite_range(dtype)[1]).sum()
    needs = {
        "index_without_winner": operation.indices is not None,
        "some_maxima_start_finite": is_max and (numbers == -np.inf).any(),
        "some_maxima_lose_nan": is_max and nan,
        "some_averages_skip_nan": operation.op in AVERAGES and nan,
        "sum_overflows": operation.op in AVERAGES and dtype in FLOATS and total > 1,
    }
    return [name for name, needed in needs.items() if needed]


def excludes(leeway: str, conventions: tuple[str, ...]) -> bool:
    """Whether the leeway takes in one of the conventions, which would then say nothing."""
    return leeway == "some_maxima_lose_nan" and not _NAN_RULES.isdisjoint(conventions)


def _follow(where: Array, predicted: Output, actual: Output) -> Output:
    values = np.where(where, actual.values.astype(predicted.values.dtype), predicted.values)
    both = predicted.indices is not None and actual.indices is not None
    return Output(values, np.where(where, actual.indices, predicted.indices) if both else None)  # type: ignore[arg-type]


def _index_without_winner(_: Operation, x: Array, __: frozenset[str], predicted: Output, actual: Output) -> Output:
    assert predicted.indices is not None and actual.indices is not None
    return Output(predicted.values, np.where(predicted.indices == -1, actual.indices, predicted.indices))


def _some_start_finite(_: Operation, x: Array, __: frozenset[str], predicted: Output, actual: Output) -> Output:
    return _follow((predicted.values == -np.inf) & (actual.values == finite_range(dtype_name(x))[0]), predicted, actual)


def _some_lose_nan(operation: Operation, x: Array, rules: frozenset[str], predicted: Output, actual: Output) -> Output:
    """What is left may be any of the input's numbers up to the window's largest, or where a max starts."""
    got, largest = actual.values.astype("float64"), compute(operation, x, rules | {"nan_ignored"}).values
    starts = [-np.inf, finite_range(dtype_name(x))[0], finite_range("float32")[0]]
    possible = (np.isin(got, x.astype("float64")) & (got <= largest.astype("float64"))) | np.isin(got, starts)
    return _follow(np.isnan(predicted.values) & possible, predicted, actual)


def _some_skip_nan(operation: Operation, x: Array, rules: frozenset[str], predicted: Output, actual: Output) -> Output:
    wide = x.astype("float64")
    parts = (np.where(np.isnan(wide), 0, wide), np.isnan(wide).astype("float64"))
    total, missing = (compute(operation, part, rules).values for part in parts)
    skipped = np.where(missing < 1, total / (1 - missing), 0)
    return _follow((missing > 0) & ~np.isnan(actual.values), predicted, Output(skipped))


def _sum_overflows(operation: Operation, x: Array, rules: frozenset[str], predicted: Output, actual: Output) -> Output:
    """In a window whose magnitudes add up to more than the dtype holds, some order of adding may overflow."""
    shares = np.nan_to_num(np.abs(x.astype("float64")), nan=0, posinf=0) / finite_range(dtype_name(x))[1]
    if operation.op == "avg_pool":
        sums = compute(replace(operation, divisor=1), shares, rules - {"divisor_rescales_average"}).values
    else:
        counts = [windows(axis).count for axis in pooled_axes(operation, x.shape)]
        sums = compute(operation, shares).values * reduce(np.multiply.outer, counts).reshape(predicted.values.shape)
    return _follow((sums > 1) & ~np.isfinite(actual.values), predicted, actual)


LEEWAYS: dict[str, Callable[[Operation, Array, frozenset[str], Output, Output], Output]] = {
    "index_without_winner": _index_without_winner,
    "some_maxima_start_finite": _some_start_finite,
    "some_maxima_lose_nan": _some_lose_nan,
    "some_averages_skip_nan": _some_skip_nan,
    "sum_overflows": _sum_overflows,
}
