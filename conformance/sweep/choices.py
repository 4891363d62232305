"""The parameters and numbers of a drawn call. Its row chooses their kinds, and chance their sizes."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from conformance.casefile.case import Input
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, Shape, finite_range, numpy_dtype
from conformance.core.operation import NUMBERINGS, PAD_MODES, PARAMETERS
from conformance.sweep.pairs import Row

Choices = Iterator[tuple[str, list[Any]]]
"""Parameters, each with values to try in turn until the API can spell one."""


def pad_choices(row: Row, rng: random.Random, shape: Shape, spatial: Sequence[int], dtype: str) -> Choices:
    every = range(len(shape))

    def pairs(axes: Sequence[int], low: int, high: int) -> list[tuple[int, int]]:
        return [(rng.randint(low, high), rng.randint(low, high)) if axis in axes else (0, 0) for axis in every]

    yield "mode", [row.pick("stride or mode", (*PAD_MODES, "constant"))]
    widths: Any = row.pick("padding", ((0, 2), (0, 2), (-1, 2), (-2, 0), (-3, 3), (0, 11), "mixed", "mixed", "beyond"))
    reach = row.pick("dilation or reach", (spatial, spatial, spatial[-1:], every))
    low, high = (0, 2) if isinstance(widths, str) else widths
    yield "pads", [pairs(reach, low, high), pairs(spatial, low, high)]
    if widths == "mixed":
        # Frameworks disagree most where one axis is both cropped and padded.
        mixed = rng.choice(((-1, rng.randint(1, 2)), (rng.randint(1, 2), -1)))
        yield "pads", [[mixed if axis == spatial[-1] else (0, 0) for axis in every]]
    if widths == "beyond":
        # Lengths that are negative on several axes may multiply to a size that passes a framework's checks.
        yield "pads", [[(-n, -1) if axis in spatial[-2:] else (0, 0) for axis, n in enumerate(shape)]]
    inexact = [math.inf, math.nan, 0.1] if dtype in FLOATS else [2**53 + 3] * 3 * (dtype == "int64")
    yield "value", [row.pick("option", (0, 0, 7, 7, *finite_range(dtype), *inexact))]


def pool_choices(row: Row, rng: random.Random, op: str, shape: Shape, spatial: Sequence[int]) -> Choices:
    def per_axis(*numbers: Any) -> list[Any]:
        return [rng.choice(numbers) for _ in spatial]

    sizes = [shape[axis] for axis in spatial]
    kernel = [size if size >= 40 else rng.choice((1, 2, 2, 3, 3, 4, 5)) for size in sizes]
    kernel = kernel if rng.random() < 0.15 else [min(k, max(size, 1)) for k, size in zip(kernel, sizes, strict=True)]
    yield "kernel", [kernel, kernel[0]]
    yield "output_size", [per_axis(1, 2, 3, 4, 5, 7, 10, None), per_axis(1, 2, 3, 4, 5, 7)]
    if row.share("stride or mode", [True], 3):
        yield "stride", [per_axis(1, 1, 2, 2, 3, 4), 2]
    uneven = [(rng.randint(0, k // 2), rng.randint(0, k // 2)) for k in kernel]
    even, half = [begin for begin, _ in uneven], [k // 2 for k in kernel]
    paddings = ["same", uneven, even, half, per_axis(0, 1, 2, 3), "same_lower"]
    if padding := row.share("padding", paddings, 6):
        yield "padding", [padding, *rng.sample(paddings, 2)]
    if row.share("dilation or reach", [True], 12):
        yield "dilation", [per_axis(1, 2, 2, 3)]
    if row.share("ceil_mode", [True], 9):
        yield "ceil_mode", [True]
    yield "count_include_pad", row.pick("count_include_pad", ([False, True], [True, False]))
    if divisor := row.share("option", (1, 2, 5, -3), 13):
        yield "divisor", [divisor]
    if p := row.share("option", (1, 3, 4, 1.5, 0.5, 1), 7):
        yield "p", [p]
    if numbering := row.share("option", NUMBERINGS, 10):
        yield "indices", [numbering, *NUMBERINGS]
    if row.share("mistake", [True], 16):
        wrong = {"stride": 0, "kernel": 0, "dilation": 0, "divisor": 0, "p": 0, "padding": -1, "output_size": -1}
        name = rng.choice([name for name in wrong if name in PARAMETERS[op]])
        yield name, [wrong[name]]


def input_choice(row: Row, rng: random.Random, shape: Shape, dtype: str) -> Input:
    numbers = row.pick("numbers", ("random", "random", "negative", "ties", "specials", "nan", "-inf", "extreme"))
    seed = rng.randrange(1 << 16)
    if numbers in ("nan", "-inf") and dtype not in FLOATS:
        numbers = "extreme"
    if numbers not in ("nan", "-inf", "extreme"):
        return Input(shape, dtype, fill="random" if numbers == "negative" and dtype == "uint8" else numbers, seed=seed)
    x = np.array(materialise(Input(shape, dtype, seed=seed)))
    odd = float(numbers) if numbers != "extreme" else finite_range(dtype)[1] // 4 * 3
    chosen = np.array([rng.random() < (0.25 if numbers == "nan" else 0.85) for _ in range(min(x.size, 101))], bool)
    x[np.resize(chosen, shape)] = np.array(odd).astype(numpy_dtype(dtype))
    return Input(shape, dtype, values=x)
