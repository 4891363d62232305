"""Native calls for a sweep, made from nothing but an API's declaration."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from conformance.adapters.api import Api, Unspellable
from conformance.adapters.call import Call
from conformance.adapters.parameters import REQUIRED
from conformance.adapters.samples import natural_rank, sample_plans
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, Input
from conformance.casefile.fills import materialise
from conformance.explore.sweep.grid import Point
from conformance.ops.dtypes import DTYPES, FLOATS, Shape, finite_range, numpy_dtype
from conformance.ops.errors import BadInput, InvalidCase
from conformance.ops.operation import ADAPTIVE, FIRST, LAST, NUMBERINGS, PAD_MODES, PARAMETERS, Operation, resolve

_NUMBERS = ("random", "random", "negative", "ties", "specials", "nan", "-inf", "extreme")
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


def drawn(api: Api, rng: random.Random) -> Iterator[Case]:
    """Endless calls in which axes and options combine. Each choice is independent, so that every pair soon occurs."""
    ranks = [rank for rank in range(1, 6) if api.takes_rank(rank)] or [natural_rank(api)]
    for _ in range(100_000):
        op, dtype = rng.choice(api.ops), rng.choice(DTYPES) if rng.random() < 0.45 else "float32"
        plain = _plainest(api, op)
        if plain is None:
            continue
        rank = rng.choice(ranks)
        full = rank if op == "pad" else (api.spatial + 2 if api.spatial else max(rank, 3))
        with contextlib.suppress(Unspellable, InvalidCase, BadInput):
            case = _draw(api, rng, plain, dtype, full, full - rank)
            # Invalid calls would otherwise crowd out the valid ones.
            if not case.invalid or rng.random() < 0.4:
                yield case


def _draw(api: Api, rng: random.Random, plain: Operation, dtype: str, rank: int, missing: int) -> Case:
    op, layout = plain.op, rng.choice((FIRST, LAST))
    spatial = range(rank) if rank < 3 else range(2, rank) if layout == FIRST else range(1, rank - 1)
    sizes = [rng.choice((1, 2, 3, 4, 5, 6, 7, 9)) if axis in spatial else rng.choice((1, 1, 2)) for axis in range(rank)]
    if rank >= 3:
        sizes[1 if layout == FIRST else -1] = rng.choice((1, 1, 3, 3, 16, 19, 32))
    if rng.random() < 0.08:
        sizes[spatial[-1]] = rng.choice((40, 70, 300))
    if rng.random() < 0.03:
        sizes[rng.randrange(rank)] = 0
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
    for name, options in _choices(rng, op, full, spatial, dtype):
        for value in options if name in PARAMETERS[op] else ():
            with contextlib.suppress(Unspellable, InvalidCase):
                call, params = spelt(params | {name: value}), params | {name: value}
                break
    return native_case("sweep", _tampered(api, call, rng), _input(rng, shape, dtype))


def _choices(
    rng: random.Random, op: str, shape: Shape, spatial: Sequence[int], dtype: str
) -> Iterator[tuple[str, list[Any]]]:
    """For some of the parameters, values to try in turn."""

    def per_axis(*numbers: Any) -> list[Any]:
        return [rng.choice(numbers) for _ in spatial]

    def pairs(axes: Sequence[int], low: int, high: int) -> list[tuple[int, int]]:
        return [
            (rng.randint(low, high), rng.randint(low, high)) if axis in axes else (0, 0) for axis in range(len(shape))
        ]

    sizes = [shape[axis] for axis in spatial]
    if op == "pad":
        yield "mode", [rng.choice((*PAD_MODES, "constant"))]
        low, high = rng.choice(((0, 2), (0, 2), (-1, 2), (-2, 0), (-3, 3), (0, 11)))
        reach = rng.choice((spatial, spatial, spatial[-1:], range(len(shape))))
        yield "pads", [pairs(reach, low, high), pairs(spatial, low, high)]
        if rng.random() < 0.2:
            # Frameworks disagree most where one axis is both cropped and padded.
            mixed = rng.choice(((-1, rng.randint(1, 2)), (rng.randint(1, 2), -1)))
            yield "pads", [[mixed if axis == spatial[-1] else (0, 0) for axis in range(len(shape))]]
        if rng.random() < 0.12:
            # Lengths that are negative on several axes may multiply to a size that passes a framework's checks.
            yield "pads", [[(-n, -1) if axis in spatial[-2:] else (0, 0) for axis, n in enumerate(shape)]]
        extremes = [
            *finite_range(dtype),
            *([math.inf, math.nan, 0.1] if dtype in FLOATS else [2**53 + 3] * 4 * (dtype == "int64")),
        ]
        yield "value", [rng.choice((0, 7, rng.choice(extremes), rng.choice(extremes)))]
        return
    kernel = [size if size >= 40 else rng.choice((1, 2, 2, 3, 3, 4, 5)) for size in sizes]
    kernel = kernel if rng.random() < 0.15 else [min(k, max(size, 1)) for k, size in zip(kernel, sizes, strict=True)]
    widths = [(rng.randint(0, k // 2), rng.randint(0, k // 2)) for k in kernel]
    paddings = [
        "same",
        "same_lower",
        widths,
        [begin for begin, _ in widths],
        [k // 2 for k in kernel],
        per_axis(0, 1, 2, 3),
    ]
    choices: list[tuple[str, float, list[Any]]] = [
        ("kernel", 1, [kernel, kernel[0]]),
        ("stride", 0.8, [per_axis(1, 1, 2, 2, 3, 4), 2]),
        ("output_size", 1, [per_axis(1, 2, 3, 4, 5, 7, 10, None), per_axis(1, 2, 3, 4, 5, 7)]),
        ("padding", 0.65, rng.sample(paddings, 3)),
        ("dilation", 0.25, [per_axis(1, 2, 2, 3)]),
        ("ceil_mode", 0.45, [True]),
        ("count_include_pad", 1, rng.sample((False, True), 2)),
        ("divisor", 0.2, [rng.choice((1, 2, 5, -3))]),
        ("p", 0.6, [rng.choice((1, 1, 3, 4, 1.5, 0.5))]),
        ("indices", 0.4, rng.sample(NUMBERINGS, len(NUMBERINGS))),
        (rng.choice(("stride", "kernel", "dilation", "divisor", "p")), 0.05, [0]),
        (rng.choice(("padding", "output_size")), 0.03, [-1]),
    ]
    yield from ((name, options) for name, share, options in choices if rng.random() < share)


def _tampered(api: Api, call: Call, rng: random.Random) -> Call:
    """Now and then, with optional arguments left out, or with a word that the API does not define."""
    given, luck = api.bind(call), rng.random()
    if luck < 0.15:
        return api.call(
            {name: v for name, v in given.items() if api.all_parameters[name].default is REQUIRED or rng.random() < 0.4}
        )
    wrong = _with_undefined_words(api, call) if luck < 0.22 else []
    return rng.choice(wrong) if wrong else call


def _with_undefined_words(api: Api, call: Call) -> list[Call]:
    given = api.bind(call)
    return [
        api.call(given | {name: "unknown"})
        for name, kind in api.parameters.items()
        if kind.means and isinstance(given.get(name, kind.default), str)
    ]


def _input(rng: random.Random, shape: Shape, dtype: str) -> Input:
    numbers, seed = rng.choice(_NUMBERS), rng.randrange(1 << 16)
    if numbers in ("nan", "-inf") and dtype not in FLOATS:
        numbers = "extreme"
    if numbers not in ("nan", "-inf", "extreme"):
        return Input(shape, dtype, fill="random" if numbers == "negative" and dtype == "uint8" else numbers, seed=seed)
    x = np.array(materialise(Input(shape, dtype, seed=seed)))
    odd = float(numbers) if numbers != "extreme" else finite_range(dtype)[1] // 4 * 3
    chosen = np.array([rng.random() < (0.25 if numbers == "nan" else 0.85) for _ in range(min(x.size, 101))], bool)
    x[np.resize(chosen, shape)] = np.array(odd).astype(numpy_dtype(dtype))
    return Input(shape, dtype, values=x)
