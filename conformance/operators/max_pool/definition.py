"""The maximum of a window and its index, in plain Python."""

import math
from collections.abc import Set
from typing import Any

import numpy as np

from conformance.core.dtypes import Shape, finite_range
from conformance.core.problem import Output, Problem
from conformance.operators.numbers import is_integer
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.definition import Contents, each_window


def define_maxima(pool: Pooling, problem: Problem) -> Output:
    def reduce(window: Contents) -> tuple[Any, int]:
        value, winner = _maximum(window.cells, window.padded, problem.x.dtype, problem.conventions)
        return value, -1 if winner is None else _index(pool, pool.full_shape(problem.x.shape), window.places[winner])

    return each_window(pool, problem, reduce)


def _maximum(cells: list[Any], padded: int, dtype: Any, conventions: Set[str]) -> tuple[Any, int | None]:
    """The value, and which of the cells holds it."""
    floor: Any = np.iinfo(dtype).min if is_integer(dtype) else -math.inf
    if "max_starts_finite" in conventions and not is_integer(dtype):
        floor = finite_range(dtype.name)[0]
    nans = [i for i, cell in enumerate(cells) if math.isnan(cell)]
    rivals = [i for i, cell in enumerate(cells) if cell >= floor]
    if nans and "nan_ignored" not in conventions:
        if "nan_first_only" in conventions:
            if nans[0] == 0:
                return math.nan, 0
        elif "nan_restarts_max" in conventions:
            rivals = list(range(nans[-1] + 1, len(cells)))
            if not rivals:
                return math.nan, nans[-1]
        else:
            return math.nan, nans[-1 if "last_nan_index" in conventions else 0]
    winner = max(rivals, key=cells.__getitem__, default=None)
    value = floor if winner is None else cells[winner]
    if "max_pads_with_zero" in conventions and padded > len(cells) and value < 0:
        return 0, None
    return value, winner


def _index(pool: Pooling, shape: Shape, place: tuple[int, ...]) -> int:
    spatial = list(pool.spatial_axes)
    order = {
        "plane": spatial,
        "image": list(range(1, len(shape))),
        "tensor": list(range(len(shape))),
        "tensor_transposed": [0, pool.channel_axis, *spatial[::-1]],
    }[pool.numbering or "tensor"]
    index = 0
    for axis in order:
        index = index * shape[axis] + place[axis]
    return index
