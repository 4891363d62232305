"""The calls on which two APIs are compared: each option alone, the corners where options meet, and odd numbers."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from conformance.adapters.api import Api, Unspellable
from conformance.casefile.build import neutral_case
from conformance.casefile.case import Case, Input
from conformance.casefile.fills import materialise
from conformance.core.dtypes import Shape
from conformance.core.operation import ADAPTIVE, FIRST, NUMBERINGS, PAD_MODES, PARAMETERS, Operation, resolve
from conformance.lowering.sampling import natural_rank, sample_plans


@cache
def corners(api: Api) -> list[Case]:
    """Valid cases that the API spells word for word, in its default layout. The first is the plainest."""
    rank = natural_rank(api)
    cases: dict[object, Case] = {}
    for op in api.ops:
        samples = [plan.meaning for plan, _ in sample_plans(api, "float32") if plan.meaning and plan.meaning.op == op]
        layout = _default_layout(api)
        sizes = (4, 4, 5)[max(5 - rank, 0) :]
        shape = (1, 1, *sizes) if layout == FIRST else (1, *sizes, 1)
        needed = {
            name: samples[0].params()[name]
            for name in ("indices", "divisor", "mode")
            if samples and name in PARAMETERS[op]
        }
        variants = _pads(shape, layout) if op == "pad" else _poolings(op, rank - 2)
        operations = [resolve(op, needed | params, rank, layout) for params in variants]
        spelt = [replace(one, layout=layout) for one in operations if _spells(api, replace(one, layout=layout), shape)]
        for number, operation in enumerate(spelt):
            for given in _inputs(shape, layout, operation, varied=number == 0):
                case = neutral_case(f"corner-{len(cases)}", operation, given)
                if not case.invalid:
                    cases.setdefault((operation, given.shape, given.dtype, materialise(given).tobytes()), case)
    return list(cases.values())


def _default_layout(api: Api) -> str:
    for kind in api.parameters.values():
        if "layout" in kind.means and (settings := getattr(kind, "options", {}).get(kind.default)):
            return str(settings["layout"])
    return str(api.fixed.get("layout", FIRST))


def _spells(api: Api, operation: Operation, shape: Shape) -> bool:
    with contextlib.suppress(Unspellable):
        return bool(api.lower(operation, shape, "float32"))
    return False


def _poolings(op: str, spatial: int) -> Iterator[dict[str, Any]]:
    geometries: list[dict[str, Any]] = [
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
    if op in ADAPTIVE:
        geometries = [{"output_size": size} for size in (2, 1, 3, [2, 1, 3][-spatial:], 6, [None, None, 2][-spatial:])]
    yield from geometries
    if op == "avg_pool":
        yield from (geometry | {"count_include_pad": True} for geometry in geometries)
    options: list[dict[str, Any]] = [{"divisor": 3}, {"p": 1}, {"p": 3}, *({"indices": name} for name in NUMBERINGS)]
    for option in options:
        if set(option) <= set(PARAMETERS[op]):
            yield from (geometry | option for geometry in geometries[:3])


def _pads(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    rank = len(shape)
    last = rank - 1 if layout == FIRST else rank - 2
    spatial = range(2, rank) if layout == FIRST else range(1, rank - 1)

    def widths(pair: tuple[int, int], *axes: int) -> list[tuple[int, int]]:
        return [pair if axis in axes else (0, 0) for axis in range(rank)]

    uneven = [(axis % 2, 1 + axis // 3) if axis in spatial else (0, 0) for axis in range(rank)]
    lists = [uneven, widths((1, 1), *spatial), widths((-1, -1), last), widths((-1, 2), last), widths((6, 0), last)]
    yield from ({"pads": pads} for pads in (*lists, widths((1, 0), 0)))
    yield {"pads": uneven, "value": 7}
    yield from ({"pads": pads, "mode": mode} for mode in PAD_MODES for pads in lists)


def _inputs(shape: Shape, layout: str, operation: Operation, *, varied: bool) -> Iterator[Input]:
    def given(numbers: Any, dtype: str = "float32") -> Input:
        return Input(numbers.shape, dtype, layout, values=numbers.astype(dtype))

    def whole(sizes: Shape) -> Any:
        return (np.arange(np.prod(sizes)) * 7 % 23 - 9.0).reshape(sizes)

    x = whole(shape)
    yield given(x)
    if varied or operation.indices:
        yield given(whole(tuple(max(size, 2) for size in shape)))
    if varied:
        yield from (given(np.abs(x) * 9, dtype) for dtype in ("float64", "int32", "uint8"))
        yield given(np.abs(x) * 4000, "float16")
        yield given(np.where(x % 3 == 0, np.nan, x))
        yield given(np.full(shape, -np.inf))
