"""The calls on which two APIs are compared: each option alone, the corners where options meet, and odd numbers."""

import contextlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from conformance.adapters.api import Api
from conformance.casefile.build import neutral_case
from conformance.casefile.case import Case, Input
from conformance.casefile.fills import materialise
from conformance.core.dtypes import Shape
from conformance.core.operation import FIRST, Operation
from conformance.lowering.sampling import dedicated, natural_rank, plainest_operation, samples
from conformance.lowering.translation import Unspellable, lower
from conformance.operators import resolve


@cache
def corners(api: Api) -> list[Case]:
    """Valid cases that the API spells word for word, in its default layout. The first is the plainest."""
    rank = natural_rank(api)
    cases: dict[object, Case] = {}
    for op in api.ops:
        layout, plain = _default_layout(api), plainest_operation(api, op)
        shape, variants = samples(op, rank, layout)
        needed = dedicated(plain) if plain else {}
        operations = (resolve(op, {**needed, **params}, rank, layout).but(layout=layout) for params in variants)
        spelt = [operation for operation in operations if _spells(api, operation, shape)]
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
        return bool(lower(api, operation, shape, "float32"))
    return False


def _inputs(shape: Shape, layout: str, operation: Operation, *, varied: bool) -> Iterator[Input]:
    def given(numbers: Any, dtype: str = "float32") -> Input:
        return Input(numbers.shape, dtype, layout, values=numbers.astype(dtype))

    def whole(sizes: Shape) -> Any:
        return (np.arange(np.prod(sizes)) * 7 % 23 - 9.0).reshape(sizes)

    x = whole(shape)
    yield given(x)
    if varied or "indices" in operation.outputs:
        yield given(whole(tuple(max(size, 2) for size in shape)))
    if varied:
        yield from (given(np.abs(x) * 9, dtype) for dtype in ("float64", "int32", "uint8"))
        yield given(np.abs(x) * 4000, "float16")
        yield given(np.where(x % 3 == 0, np.nan, x))
        yield given(np.full(shape, -np.inf))
