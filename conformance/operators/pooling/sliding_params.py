"""The parameters of a sliding window, and the windows that samples try."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.param import Draw, Param, misread_pairs, narrower_pairs, smaller_counts

PADDINGS = ("valid", "same", "same_lower")


def _draw_kernel(draw: Draw) -> list[Any]:
    sizes = [draw.shape[axis] for axis in draw.spatial]
    kernel = [size if size >= 40 else draw.rng.choice((1, 2, 2, 3, 3, 4, 5)) for size in sizes]
    if draw.rng.random() >= 0.15:
        kernel = [min(length, max(size, 1)) for length, size in zip(kernel, sizes, strict=True)]
    return [kernel, [kernel[0]] * len(kernel)]


def _draw_padding(draw: Draw) -> list[Any]:
    halves = [length // 2 for length in draw.chosen["kernel"]]
    uneven = [(draw.rng.randint(0, half), draw.rng.randint(0, half)) for half in halves]
    paddings = ["same", uneven, [begin for begin, _ in uneven], halves, draw.per_axis(0, 1, 2, 3), "same_lower"]
    first = draw.sometimes(paddings, 11)
    return first + draw.rng.sample(paddings, 2) if first else []


KERNEL = Param(
    name="kernel",
    description="The window: one length, one per spatial axis, or one per axis of the input.",
    spelling="per_axis",
    idle=1,
    always_written=True,
    simpler=smaller_counts,
    others=lambda pool, shape: [pool.kernel[::-1]],
    levels=lambda bound: range(1, bound + 1),
    draw=_draw_kernel,
    impossible=0,
)
STRIDE = replace(
    KERNEL,
    name="stride",
    description="Default: the kernel.",
    default=None,
    default_from="kernel",
    others=lambda pool, shape: [(1,) * len(pool.kernel), pool.kernel, pool.stride[::-1]],
    draw=lambda draw: draw.sometimes([draw.per_axis(1, 1, 2, 2, 3, 4)], 14),
)
DILATION = replace(
    KERNEL,
    name="dilation",
    description="Default: 1.",
    default=1,
    always_written=False,
    trait="dilation",
    others=lambda pool, shape: [(1,) * len(pool.kernel), pool.dilation[::-1]],
    draw=lambda draw: draw.sometimes([draw.per_axis(1, 2, 2, 3)], 5),
)
PADDING = Param(
    name="padding",
    description="Default: valid.",
    spelling="padding",
    words=PADDINGS,
    default="valid",
    idle=(0, 0),
    simpler=narrower_pairs,
    others=lambda pool, shape: [*PADDINGS, *misread_pairs(pool.widths(shape))],
    levels=lambda bound: ["same", "same_lower", *itertools.product(range(bound), repeat=2)],
    draw=_draw_padding,
    impossible=-1,
)
CEIL_MODE = Param(
    name="ceil_mode",
    description="Round the number of windows up. Default: false.",
    spelling="flag",
    default=False,
    trait="ceil_mode",
    simpler=lambda value: [False],
    others=lambda pool, shape: [False, True],
    levels=lambda bound: [False, True],
    draw=lambda draw: draw.sometimes([True], 8),
)


def sliding_samples(shape: Shape, layout: str) -> list[dict[str, Any]]:
    spatial = len(shape) - 2
    return [
        {"kernel": 2},
        {"kernel": 3, "stride": 2, "padding": "same"},
        {"kernel": 3, "stride": 2, "padding": 1},
        {"kernel": [3, 1, 2][-spatial:], "stride": [1, 2, 1][-spatial:]},
        {"kernel": 2, "stride": 1, "padding": "same"},
        {"kernel": 2, "stride": 1, "padding": "same_lower"},
        {"kernel": 2, "stride": 1, "padding": [[0, 1]] * spatial},
        {"kernel": 2, "ceil_mode": True},
        {"kernel": 3, "stride": 2, "padding": 1, "ceil_mode": True},
        {"kernel": 2, "padding": 1, "ceil_mode": True},
        {"kernel": 2, "stride": 1, "dilation": 2},
        {"kernel": 2, "stride": 1, "dilation": 2, "padding": "same"},
        {"kernel": 3, "stride": 1, "padding": 2},
        {"kernel": [1, 1, 6][-spatial:], "stride": 2},
    ]


def usual_windows(shape: Shape, layout: str) -> list[dict[str, Any]]:
    return [
        {"kernel": 2},
        {"kernel": 3, "stride": 2, "padding": "same"},
        {"kernel": 3, "stride": 1, "padding": "same"},
        {"kernel": 3, "stride": 2, "padding": 1},
        {"kernel": 3, "stride": 1},
        {"kernel": 3, "stride": 2, "ceil_mode": True},
        {"kernel": 2, "stride": 2, "padding": 1, "ceil_mode": True},
        {"kernel": 3, "stride": 2, "padding": [[0, 1]] * (len(shape) - 2)},
        {"kernel": 2, "stride": 1, "dilation": 2},
    ]


def with_options(geometries: list[dict[str, Any]], name: str, values: Iterable[Any]) -> list[dict[str, Any]]:
    """The samples, then the first three of them with each value of a parameter."""
    return [*geometries, *(geometry | {name: value} for value in values for geometry in geometries[:3])]
