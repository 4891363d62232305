"""The conventions that move sliding windows, whatever is made of them."""

import math
from collections.abc import Callable
from functools import reduce
from typing import cast

import numpy as np

from conformance.core.convention import Convention, Witness
from conformance.core.dtypes import Array
from conformance.core.problem import Problem
from conformance.core.windows import Sliding, windows
from conformance.kernels.compute import array_module
from conformance.kernels.task import in_order
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.sliding import SlidingPooling


def _is_dilated_same(pool: SlidingPooling, problem: Problem) -> bool:
    return pool.pads_same and max(pool.dilation) > 1


def _may_not_fit(pool: SlidingPooling, problem: Problem) -> bool:
    sizes, each = pool.full_shape(problem.x.shape), zip(pool.axes, pool.kernel, pool.dilation, strict=True)
    return (
        0 in sizes
        or (not isinstance(pool.padding, str) and min(map(min, pool.padding)) < 0)
        or _is_dilated_same(pool, problem)
        or any((kernel - 1) * gap >= sizes[axis] for axis, kernel, gap in each)
    )


def may_have_empty_window(pool: Pooling, problem: Problem) -> bool:
    """Whether, under some conventions, a window may hold no input cell."""
    if not isinstance(pool, SlidingPooling):
        return not problem.x.size
    widths = () if isinstance(pool.padding, str) else zip(pool.padding, pool.kernel, strict=True)
    return pool.ceil_mode or _may_not_fit(pool, problem) or any(max(pair) >= kernel for pair, kernel in widths)


def on_any_axis(pool: SlidingPooling, problem: Problem, holds: Callable[[Sliding, Array], Array]) -> Array:
    """For each output: whether `holds(axis, start)` is true of its window along some axis."""
    every = pool.geometry(problem.x.shape, problem.conventions)
    each = [holds(axis, windows(axis).origin) for axis in every if isinstance(axis, Sliding)]
    found = reduce(np.logical_or.outer, each).reshape(problem.output_shape())
    return cast(Array, array_module(problem.x).asarray(found))


CEIL_KEEPS_EMPTY_WINDOW = Convention(
    "ceil_keeps_empty_window",
    "keeps a last ceil window that starts beyond the input",
    applies=lambda pool, problem: pool.ceil_mode,
    geometry={"drops_empty_last": False},
    witness=Witness(
        "max_pool", {"kernel": 2, "padding": 1, "ceil_mode": True}, [1], defined=[1], departed=[1, -math.inf]
    ),
    topic=("Last ceil window, past the input", "dropped", "kept"),
)
OVERSIZED_KERNEL_POOLS = Convention(
    "oversized_kernel_pools",
    "gives an output for a window that does not fit",
    applies=_may_not_fit,
    geometry={"divide": lambda room, stride: -(-room // stride) if room < 0 else room // stride},
    witness=Witness("max_pool", {"kernel": 3, "stride": 2}, [1, 2], defined=[], departed=[2]),
)
SAME_IGNORES_DILATION = Convention(
    "same_ignores_dilation",
    "pads `same` for the undilated kernel",
    applies=_is_dilated_same,
    geometry={"same_covers": lambda axis: axis.kernel},
    witness=Witness(
        "max_pool", {"kernel": 2, "stride": 1, "dilation": 2, "padding": "same"}, [1, 2], defined=[2, 1], departed=[1]
    ),
)
SAME_PADS_NEGATIVELY = Convention(
    "same_pads_negatively",
    "skips the first cells where `same` needs less than the whole input",
    applies=lambda pool, problem: pool.pads_same and max(pool.stride) > 2,
    geometry={"same_total": lambda needed: needed},
    kernel=in_order,
    witness=Witness("avg_pool", {"kernel": 1, "stride": 3, "padding": "same"}, [1, 2, 3], defined=[1], departed=[2]),
)
SAME_ROUNDS_UP = Convention(
    "same_rounds_up",
    "lets `ceil_mode` add a window beyond the input to `same`",
    applies=lambda pool, problem: pool.pads_same and pool.ceil_mode,
    geometry={"same_rounds_up": True},
    witness=Witness(
        "avg_pool",
        {"kernel": 1, "stride": 2, "padding": "same", "ceil_mode": True},
        [1, 2],
        defined=[1],
        departed=[1, 0],
    ),
)
