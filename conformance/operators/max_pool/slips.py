"""The slips that only a hand-written maximum can make: what it starts from, and which index it gives."""

from collections.abc import Callable

import numpy as np

from conformance.core.convention import Convention, Witness, overwritten, slip
from conformance.core.dtypes import FLOATS, Array
from conformance.core.problem import Output, Problem
from conformance.core.windows import Sliding, windows
from conformance.operators.pooling import Pooling
from conformance.operators.pooling.conventions import on_any_axis
from conformance.operators.pooling.sliding import SlidingPooling

_FLT_MIN = float(np.finfo(np.float32).smallest_normal)


def _starting_at(name: str, sentence: str, floor: float) -> Convention:
    return slip(
        name,
        sentence,
        applies=lambda pool, problem: problem.dtype in FLOATS,
        amend=lambda pool, problem, output: overwritten(output, output.values.astype("float64") < floor, floor),
        witness=Witness("max_pool", {"kernel": 2}, [-1, -2, -3, 4], defined=[-1, 4], departed=[floor, 4]),
    )


def _zeros_in_overhang(pool: SlidingPooling, problem: Problem, output: Output) -> Output:
    overhangs = on_any_axis(pool, problem, lambda axis, start: start + axis.extent > axis.size + axis.end)
    return overwritten(output, overhangs & (output.values < 0), 0)


def _last_of_ties(pool: Pooling, problem: Problem, output: Output) -> Output:
    """Pools the cells' ranks, which have no ties: a stable sort ranks the later of two equal cells higher."""
    assert output.indices is not None
    x = problem.x.astype("float64") if problem.dtype in FLOATS else problem.x
    ranks = x.ravel().argsort(kind="stable").argsort().reshape(x.shape)
    moving = (known.name for known in pool.followed(problem.conventions) if known.geometry)
    last = problem.on(ranks).under(moving).answer().indices
    assert last is not None
    is_kept = (output.indices == -1) | (output.values != output.values)
    return Output(output.values, np.where(is_kept, output.indices, last))


def _renumbered(
    count: Callable[[Sliding, Array, Array], tuple[Array, int]],
) -> Callable[[SlidingPooling, Problem, Output], Output]:
    """`count` takes an axis, the winners' positions and their windows' starts, and gives a new position and size."""

    def amend(pool: SlidingPooling, problem: Problem, output: Output) -> Output:
        assert output.indices is not None
        shape, conventions = problem.x.shape, problem.conventions
        rest = output.indices.reshape([axis.length for axis in pool.geometry(shape, conventions)])
        renumbered, step = np.zeros_like(rest), 1
        for number, axis in zip(pool.axes[::-1], pool.sliding(shape, conventions)[::-1], strict=True):
            rest, position = np.divmod(rest, axis.size)
            starts = windows(axis).origin.reshape(-1, *[1] * (pool.rank - 1 - number))
            position, size = count(axis, position, starts)
            renumbered, step = renumbered + position * step, step * size
        return Output(output.values, np.where(output.indices == -1, -1, renumbered.reshape(output.indices.shape)))

    return amend


def _counts_in_plane(pool: SlidingPooling, problem: Problem) -> bool:
    return pool.numbering == "plane" and pool.axes == pool.spatial_axes


OVERHANG_IS_ZERO = slip(
    "ceil_overhang_is_zero",
    "lets the ceil overhang take part in a max as 0",
    applies=lambda pool, problem: pool.ceil_mode,
    amend=_zeros_in_overhang,
    witness=Witness("max_pool", {"kernel": 2, "ceil_mode": True}, [-1, -2, -3], defined=[-1, -3], departed=[-1, 0]),
)
STARTING_VALUES = (
    _starting_at("max_starts_at_zero", "starts a max at 0, so that it is never negative", 0),
    _starting_at(
        "max_starts_at_flt_min",
        "starts a max at FLT_MIN, which is the smallest positive float and not the lowest",
        _FLT_MIN,
    ),
)
RENUMBERINGS = (
    slip(
        "index_in_window",
        "counts an index within its window, not within the plane",
        applies=_counts_in_plane,
        amend=_renumbered(lambda axis, position, start: ((position - start) // axis.dilation, axis.kernel)),
        witness=Witness("max_pool", {"kernel": 2, "indices": True}, [2, 1, 3, 4], defined=[0, 3], departed=[0, 1]),
    ),
    slip(
        "index_in_padded_input",
        "counts an index within the padded input",
        applies=_counts_in_plane,
        amend=_renumbered(lambda axis, position, start: (position + axis.begin, axis.size + axis.begin + axis.end)),
        witness=Witness(
            "max_pool", {"kernel": 2, "padding": 1, "indices": True}, [1, 2, 3], defined=[0, 2], departed=[1, 3]
        ),
    ),
)
LAST_TIED_INDEX = slip(
    "last_tied_index",
    "gives the index of the last of equal maxima, not the first",
    applies=lambda pool, problem: bool(pool.numbering),
    amend=_last_of_ties,
    witness=Witness("max_pool", {"kernel": 2, "indices": True}, [5, 5], defined=[0], departed=[1]),
)
