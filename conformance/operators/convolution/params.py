"""The parameters that both convolutions have."""

import itertools
from dataclasses import replace
from typing import Any

from conformance.core.param import Draw, Param, native_only, smaller_counts
from conformance.operators.pooling import sliding_params as pooling

DEPTHWISE = "KIM"
WEIGHT_ORDERS = (*map("".join, itertools.permutations("OIK")), DEPTHWISE)
"""Of the output channels, the input channels and the kernel's axes. M counts the outputs of each input channel."""


def _channels(draw: Draw) -> int:
    return draw.shape[1 if draw.spatial[0] == 2 else -1]


def _draw_groups(draw: Draw) -> list[Any]:
    divisors = [count for count in range(2, _channels(draw) + 1) if _channels(draw) % count == 0]
    return draw.sometimes([divisors[0], divisors[-1]], 6) if divisors else []


KERNEL = replace(pooling.KERNEL, description="The weights' own.", others=lambda conv, shape: (), in_cases=False)
STRIDE = replace(
    pooling.STRIDE,
    description="Default: 1.",
    default=1,
    default_from="",
    always_written=False,
    others=lambda conv, shape: [(1,) * len(conv.stride), conv.stride[::-1]],
    draw=lambda draw: draw.sometimes([draw.per_axis(1, 2, 2, 3, 4), [2] * len(draw.spatial)], 11),
)
DILATION = pooling.DILATION
GROUPS = Param(
    name="groups",
    description="The channels are convolved in so many separate groups. Default: 1.",
    spelling="whole",
    default=1,
    essential=True,
    trait="groups",
    simpler=lambda value: [1],
    others=lambda conv, shape: (),
    levels=lambda bound: (),
    draw=_draw_groups,
    impossible=0,
)
OUT_CHANNELS = native_only(
    "out_channels",
    "The weights' own.",
    spelling="whole",
    default=None,
    simpler=smaller_counts,
    draw=lambda draw: [draw.chosen.get("groups", 1) * draw.rng.choice((1, 2, 3)), _channels(draw)],
)
BIAS = native_only(
    "bias",
    "Whether it has one.",
    spelling="flag",
    default=False,
    simpler=lambda value: [False],
    draw=lambda draw: draw.sometimes([True], 5),
)
MIRRORED = native_only("mirrored", "The kernel is stored back to front.", spelling="flag", default=False)


def weight_order(default: str) -> Param:
    return native_only("weight_order", "The weights' axes.", spelling="word", words=WEIGHT_ORDERS, default=default)
