"""The parameters of a pad, and those that samples try."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from conformance.core.dtypes import FLOATS, Shape, finite_range
from conformance.core.operation import FIRST
from conformance.core.param import Draw, Param, misread_pairs, narrower_pairs
from conformance.kernels.task import PAD_MODES


def _draw_pads(draw: Draw) -> list[Any]:
    every, rng, last = range(len(draw.shape)), draw.rng, draw.spatial[-1]
    widths = draw.pick(((0, 2), (0, 2), (-1, 2), (-2, 0), (-3, 3), (0, 11), "mixed", "mixed", "beyond"))
    low, high = (0, 2) if isinstance(widths, str) else widths
    options = [
        [(rng.randint(low, high), rng.randint(low, high)) if axis in axes else (0, 0) for axis in every]
        for axes in (draw.pick_also((draw.spatial, draw.spatial, [last], every)), draw.spatial)
    ]
    if widths == "mixed":
        # Frameworks disagree most where one axis is both cropped and padded.
        mixed = rng.choice(((-1, rng.randint(1, 2)), (rng.randint(1, 2), -1)))
        options.insert(0, [mixed if axis == last else (0, 0) for axis in every])
    if widths == "beyond":
        # Lengths that are negative on several axes may multiply to a size that passes a framework's checks.
        options.insert(0, [(-n, -1) if axis in draw.spatial[-2:] else (0, 0) for axis, n in enumerate(draw.shape)])
    return options


_HARDEST_VALUES: dict[str, list[float]] = {"float64": [0.1], "int32": [2**24 + 3], "int64": [2**53 + 3]}


def _draw_value(draw: Draw) -> list[Any]:
    inexact = [math.inf, math.nan, 0.1] if draw.dtype in FLOATS else [2**53 + 3] * 3 if draw.dtype == "int64" else []
    return [draw.pick((0, 0, 7, 7, *finite_range(draw.dtype), *inexact))]


PADS = Param(
    name="pads",
    description="First axis first. A negative width crops.",
    spelling="pairs",
    idle=(0, 0),
    always_written=True,
    simpler=narrower_pairs,
    others=lambda pad, shape: [
        *misread_pairs(pad.pads),
        tuple((max(begin, 0), max(end, 0)) for begin, end in pad.pads),
    ],
    levels=lambda bound: itertools.product(range(-bound, bound + 1), repeat=2),
    draw=_draw_pads,
)
MODE = Param(
    name="mode",
    description="Default: constant.",
    spelling="word",
    words=PAD_MODES,
    default="constant",
    dedicated=PAD_MODES,
    essential=True,
    trait="mode {}",
    simpler=lambda value: (),
    others=lambda pad, shape: PAD_MODES,
    levels=lambda bound: PAD_MODES,
    draw=lambda draw: [draw.pick((*PAD_MODES, "constant"))],
)
VALUE = Param(
    name="value",
    description="What constant mode fills with. Default: 0.",
    spelling="number",
    default=0,
    trait="a fill value",
    simpler=lambda value: [0],
    others=lambda pad, shape: [0, int(pad.value)] if math.isfinite(pad.value) else [0],
    levels=lambda bound: (),
    draw=_draw_value,
    hardest=lambda dtype: _HARDEST_VALUES.get(dtype, ()),
)


def _spatial_axes(rank: int, layout: str) -> range:
    return range(rank) if rank < 3 else range(2, rank) if layout == FIRST else range(1, rank - 1)


def _widths(rank: int, pair: tuple[int, int], axes: Sequence[int]) -> list[tuple[int, int]]:
    return [pair if axis in axes else (0, 0) for axis in range(rank)]


def pad_samples(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    rank = len(shape)
    spatial = _spatial_axes(rank, layout)
    uneven = [(axis % 2, 1 + axis // 3) if axis in spatial else (0, 0) for axis in range(rank)]
    on_last_axis = [_widths(rank, pair, spatial[-1:]) for pair in ((-1, -1), (-1, 2), (6, 0))]
    lists = [uneven, _widths(rank, (1, 1), spatial), *on_last_axis]
    yield from ({"pads": pads} for pads in (*lists, _widths(rank, (1, 0), [0])))
    yield {"pads": uneven, "value": 7}
    yield from ({"pads": pads, "mode": mode} for mode in PAD_MODES for pads in lists)


def usual_pads(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    rank = len(shape)
    spatial = _spatial_axes(rank, layout)
    border, uneven = _widths(rank, (1, 1), spatial), _widths(rank, (0, 1), spatial)
    uneven[spatial[-1]] = (2, 0)
    yield from ({"pads": pads, "mode": mode} for mode in PAD_MODES for pads in (border, uneven))
    yield {"pads": border, "value": 9}
    yield {"pads": _widths(rank, (-1, -1), spatial)}
    yield {"pads": _widths(rank, (2, 2), spatial[-1:])}
    yield {"pads": [(1, 0), *_widths(rank, (0, 0), ())[2:], (0, 2)][-rank:]}
