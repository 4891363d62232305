"""Padding in plain loops. It shares no code with the index maps or the kernels, so that it can check them."""

import itertools
from collections.abc import Set
from typing import Any

import numpy as np

from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.numbers import is_integer, stored
from conformance.operators.pad.operation import Pad


def define_pad(pad: Pad, problem: Problem) -> Output:
    x, conventions = problem.x, problem.conventions
    value: Any = pad.value
    if is_integer(x.dtype):
        if not np.iinfo(x.dtype).min <= value <= np.iinfo(x.dtype).max or value % 1:
            raise InvalidCase("the value does not fit the dtype")
        value = int(float(value) if "fill_through_double" in conventions else value)
    shape = [size + begin + end for size, (begin, end) in zip(x.shape, pad.pads, strict=True)]
    if any(length < 0 for length in shape):
        raise InvalidCase("the output length is negative")
    out = np.full(shape, stored(value, x.dtype), x.dtype)
    for place in itertools.product(*map(range, shape)):
        source: Any = tuple(
            walked_back(cell - begin, size, begin, end, pad.mode, conventions)
            for cell, size, (begin, end) in zip(place, x.shape, pad.pads, strict=True)
        )
        if None not in source:
            out[place] = x[source]
    return Output(out)


def walked_back(cell: int, size: int, begin: int, end: int, mode: str, conventions: Set[str]) -> int | None:
    """The cell behind a position, found by walking it back into the input. None stands for the fill."""
    first, last = 0, size - 1
    if "crop_last" not in conventions:
        first, last = first + max(0, -begin), last - max(0, -end)
    if mode == "constant":
        return cell if first <= cell <= last else None
    if first > last:
        raise InvalidCase("no cell is left to repeat")
    while not first <= cell <= last:
        edge, outward = (first, -1) if cell < first else (last, 1)
        if mode == "edge" or first == last:
            cell = edge
        elif mode == "wrap":
            cell -= outward * (last - first + 1)
        else:
            cell = 2 * edge - cell + (outward if mode == "symmetric" else 0)
    return cell
