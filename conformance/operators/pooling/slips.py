"""Slips of hand-written pools that put other cells into a window. They serve maxima and averages of floats."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.core.convention import Convention, Witness, slip
from conformance.core.dtypes import FLOATS, Array
from conformance.core.problem import Output, Problem
from conformance.core.windows import Sliding, windows
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.sliding import SlidingPooling

Cells = Callable[[Any], Array]
"""From an axis's geometry to the positions in each window, a row each. Those outside the input are left out."""


def gives_floats_alone(pool: Pooling, problem: Problem) -> bool:
    return problem.dtype in FLOATS and not pool.numbering


def pooled_over(cells: Cells, pool: Pooling, problem: Problem, output: Output, divisor: int | None = None) -> Output:
    """The pool's answer if its windows held these `cells`. Maxima and sums can both be taken one axis at a time."""
    is_average = pool.divisor_of(1, 1) is not None
    combine, start = (np.add, 0) if is_average else (np.maximum, -np.inf)
    y = problem.x.astype("float64").reshape(pool.full_shape(problem.x.shape))
    counts = with_padding = np.ones((), "int64")
    for number, axis in enumerate(pool.geometry(problem.x.shape, problem.conventions)):
        taps = cells(axis) if number in pool.axes else np.arange(axis.size)[:, None]
        inside, y = (taps >= 0) & (taps < axis.size), np.moveaxis(y, number, -1)
        pooled = np.full((*y.shape[:-1], len(taps)), start, "float64")
        for positions, present in zip(np.where(inside, taps, 0).T, inside.T, strict=True):
            combine(pooled, y[..., positions], out=pooled, where=present)
        y, count = np.moveaxis(pooled, -1, number), inside.sum(1)
        counts = np.multiply.outer(counts, count)
        with_padding = np.multiply.outer(with_padding, np.maximum(windows(axis).padded, count))
    if is_average:
        y = np.where(counts > 0, y / (divisor or pool.divisor_of(counts, with_padding)), 0)
    return Output(y.astype(output.values.dtype).reshape(output.values.shape))


def _over(cells: Cells) -> Callable[[Pooling, Problem, Output], Output]:
    return lambda pool, problem, output: pooled_over(cells, pool, problem, output)


def sliding_cells(axis: Sliding) -> Array:
    return np.add.outer(windows(axis).origin, np.arange(axis.kernel) * axis.dilation)


def _wrapping(axis: Sliding) -> Array:
    taps = sliding_cells(axis)
    return np.where(taps < 0, taps + axis.size, taps)


def _moved_inside(axis: Sliding) -> Array:
    return sliding_cells(axis) - np.minimum(windows(axis).origin, 0)[:, None]


def _may_start_in_padding(pool: SlidingPooling, problem: Problem) -> bool:
    return gives_floats_alone(pool, problem) and pool.padding != "valid"


AT_THE_START = (
    slip(
        "negative_index_wraps",
        "reads the far end of the input where a window starts in the padding, as a negative index does",
        applies=_may_start_in_padding,
        amend=_over(_wrapping),
        witness=Witness("max_pool", {"kernel": 2, "padding": 1}, [1, 2, 3], defined=[1, 3], departed=[3, 3]),
    ),
    slip(
        "window_moved_inside",
        "moves a window that starts in the padding to the first cell, where it should be cut short",
        applies=_may_start_in_padding,
        amend=_over(_moved_inside),
        witness=Witness("max_pool", {"kernel": 2, "padding": 1}, [1, 2, 3], defined=[1, 3], departed=[2, 3]),
    ),
)
PADDING_REPEATS_EDGE = slip(
    "padding_repeats_edge",
    "averages copies of the edge cell where a window leaves the input, as a clamped index does",
    applies=lambda pool, problem: problem.dtype in FLOATS and (pool.padding != "valid" or pool.ceil_mode),
    amend=_over(lambda axis: np.clip(sliding_cells(axis), 0, axis.size - 1)),
    witness=Witness("avg_pool", {"kernel": 3, "padding": 1}, [3, 6], defined=[4.5], departed=[4]),
)


def _adaptive(name: str, sentence: str, bounds: Callable[[Array, int, int], Any], departed: list[float]) -> Convention:
    """`bounds` gives the windows' starts and ends, from their numbers and the lengths of the input and the output."""

    def cells(axis: Any) -> Array:
        starts, ends = bounds(np.arange(axis.length), axis.size, axis.length)
        taps = np.add.outer(starts, np.arange(max((ends - starts).max(), 1)))
        return np.where(taps < ends[:, None], taps, -1)

    row = [1, 5, 6, 2, 7, 3, 4, 8]
    witness = Witness("adaptive_max_pool", {"output_size": 5}, row, defined=[5, 6, 7, 7, 8], departed=departed)
    return slip(name, sentence, applies=gives_floats_alone, amend=_over(cells), witness=witness)


def _one_stride(i: Array, size: int, length: int) -> tuple[Array, Array]:
    stride = size // length
    return i * stride, i * stride + size - (length - 1) * stride


ADAPTIVE_BOUNDS = (
    _adaptive(
        "adaptive_ends_round_down",
        "rounds the end of an adaptive window down, so that windows never overlap",
        lambda i, size, length: (i * size // length, (i + 1) * size // length),
        departed=[1, 6, 2, 7, 8],
    ),
    _adaptive(
        "adaptive_fixed_stride",
        "gives adaptive windows one stride, input // output, and the kernel that then reaches the end",
        _one_stride,
        departed=[6, 7, 7, 7, 8],
    ),
    _adaptive(
        "adaptive_drops_remainder",
        "gives adaptive windows one size, input // output, and leaves out the cells that remain",
        lambda i, size, length: (i * (size // length), (i + 1) * (size // length)),
        departed=[1, 5, 6, 2, 7],
    ),
)
