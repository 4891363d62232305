"""Native calls for a sweep, made from nothing but an API's declaration."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from conformance.adapters.api import Api, Unspellable
from conformance.adapters.call import Call
from conformance.adapters.parameters import REQUIRED
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, Input
from conformance.core.dtypes import DTYPES
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import ADAPTIVE, FIRST, LAST, PARAMETERS, Operation, resolve
from conformance.lowering.sampling import natural_rank, sample_plans
from conformance.sweep.choices import input_choice, pad_choices, pool_choices
from conformance.sweep.grid import Point
from conformance.sweep.pairs import Row

_TRIES = 4
_MOST_CELLS = 20_000


@cache
def _plainest(api: Api, op: str) -> Operation | None:
    return next(
        (plan.meaning for plan, _ in sample_plans(api, "float32") if plan.meaning and plan.meaning.op == op), None
    )


def at_point(api: Api, point: Point, dtype: str = "float32") -> Case | None:
    """The call that has this geometry on its last spatial axis and leaves the others alone, if the API can spell it."""
    op, size, params = point
    plain = _plainest(api, op)
    if plain is None:
        return None
    rank = plain.rank
    for layout in dict.fromkeys((plain.layout, LAST if op == "pad" and rank >= 3 else plain.layout)):
        axis = rank - 1 if layout == FIRST else rank - 2
        idle = {"kernel": 1, "stride": 1, "dilation": 1, "output_size": 1, "padding": (0, 0), "pads": (0, 0)}
        count, entry = (rank, axis) if op == "pad" else (rank - 2, rank - 3)
        spread = {
            name: [value if i == entry else idle[name] for i in range(count)]
            if name in idle and not isinstance(value, str)
            else value
            for name, value in params.items()
        }
        needed = {name: value for name, value in plain.params().items() if name in ("indices", "divisor")}
        shape = tuple(size if i == axis else 1 for i in range(rank))
        with contextlib.suppress(Unspellable):
            call = api.lower(replace(resolve(op, needed | spread, rank, layout), layout=layout), shape, dtype)
            return native_case("sweep", call, Input(shape, dtype, seed=size))
    return None


def misworded(api: Api) -> Iterator[Case]:
    """The plainest call, with a word that the API does not define in each place that takes a word."""
    for plan, shape in itertools.islice(sample_plans(api, "float32"), 1):
        for call in _with_undefined_words(api, plan.calls[0]):
            with contextlib.suppress(BadInput):
                yield native_case("sweep", call, Input(shape))


def drawn(api: Api, seed: int, number: int) -> Case | None:
    """A call in which axes and options combine. Its row fixes the options, and its sizes and numbers are random."""
    key = f"{api.name} {seed}"
    row, rng, case = Row(key, number), random.Random(f"{key} {number}"), None
    plain = _plainest(api, row.pick("op", api.ops))
    # Calls that are invalid by chance would otherwise crowd out the valid ones.
    for _ in range(_TRIES if plain else 0):
        assert plain
        with contextlib.suppress(Unspellable, InvalidCase, BadInput):
            case = _draw(api, row, rng, plain)
            if not case.invalid or rng.random() < 0.3:
                break
    return case


def _draw(api: Api, row: Row, rng: random.Random, plain: Operation) -> Case:
    op, dtype = plain.op, row.share("dtype", [name for name in DTYPES if name != "float32"], 10) or "float32"
    given = row.pick("rank", [rank for rank in range(1, 6) if api.takes_rank(rank)] or [natural_rank(api)])
    rank = given if op == "pad" else (api.spatial + 2 if api.spatial else max(given, 3))
    chooses = op == "pad" or "layout" in api.decides
    layout, missing = row.pick("layout", (FIRST, LAST)) if chooses else plain.layout, rank - given
    spatial = range(rank) if rank < 3 else range(2, rank) if layout == FIRST else range(1, rank - 1)
    sizes = [rng.choice((1, 2, 3, 4, 5, 6, 7, 9)) if axis in spatial else rng.choice((1, 1, 2)) for axis in range(rank)]
    if rank >= 3:
        sizes[1 if layout == FIRST else -1] = row.pick("channels", (1, 1, 3, 3, 16, 19, 32))
    match row.share("size", ("long", "empty"), 14):
        case "long":
            sizes[spatial[-1]] = rng.choice((40, 70, 300))
        case "empty":
            sizes[rng.randrange(missing, rank)] = 0
    shape, full = tuple(sizes[missing:]), (1,) * missing + tuple(sizes[missing:])
    if math.prod(shape) > _MOST_CELLS:
        raise Unspellable

    def spelt(params: dict[str, Any]) -> Call:
        operation = replace(resolve(op, params, rank, layout), layout=layout, missing_axes=missing)
        return api.lower(operation, shape, dtype)

    # Start from what the API can surely spell, and keep each change that it can spell too.
    params: dict[str, Any] = {
        name: value for name, value in plain.params().items() if name in ("indices", "divisor", "mode")
    }
    params |= {"pads": [(0, 0)] * rank} if op == "pad" else {"output_size": 1} if op in ADAPTIVE else {"kernel": 1}
    call = spelt(params)
    choices = pad_choices(row, rng, full, spatial, dtype) if op == "pad" else pool_choices(row, rng, op, full, spatial)
    for name, options in choices:
        for value in options if name in PARAMETERS[op] else ():
            with contextlib.suppress(Unspellable, InvalidCase):
                call, params = spelt(params | {name: value}), params | {name: value}
                break
    return native_case("sweep", _tampered(api, call, row, rng), input_choice(row, rng, shape, dtype))


def _tampered(api: Api, call: Call, row: Row, rng: random.Random) -> Call:
    """Now and then, with optional arguments left out, or with a word that the API does not define."""
    spelling = row.share("spelling", ("omitted", "omitted", "omitted", "misworded"), 13)
    if spelling == "omitted":
        kept = (name for name, kind in api.all_parameters.items() if kind.default is REQUIRED or rng.random() < 0.4)
        given = api.bind(call)
        return api.call({name: given[name] for name in kept if name in given})
    wrong = _with_undefined_words(api, call) if spelling else []
    return rng.choice(wrong) if wrong else call


def _with_undefined_words(api: Api, call: Call) -> list[Call]:
    given = api.bind(call)
    return [
        api.call(given | {name: "unknown"})
        for name, kind in api.parameters.items()
        if kind.means and isinstance(given.get(name, kind.default), str)
    ]
