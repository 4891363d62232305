"""Native calls for a sweep, made from nothing but an API's declaration."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, CaseInput
from conformance.core.dtypes import DTYPES, Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.param import REQUIRED, Draw, Param
from conformance.programs.sampling import Point, natural_rank, plainest_operation, sample_programs
from conformance.programs.translation import Unspellable, lower
from conformance.sweep.arguments import respellings
from conformance.sweep.numbers import drawn_input
from conformance.sweep.pairs import PLACES, Combination

_TRIES = 4
_MOST_CELLS = 20_000
_MOST_READS = 5_000_000
"""A larger call keeps the reference busy for as long as hundreds of ordinary ones would."""


def at_point(api: Api, point: Point, dtype: str = "float32") -> Case | None:
    """The call that has this geometry on its last spatial axis and leaves the others alone, if the API can spell it."""
    op, size, params = point
    plain = plainest_operation(api, op)
    if plain is None:
        return None
    for layout in dict.fromkeys((plain.layout, plain.layout if plain.has_channels or plain.rank < 3 else LAST)):
        axis = plain.rank - 1 if layout == FIRST else plain.rank - 2
        axes, spread = plain.but(layout=layout).axes, _always(plain)
        for name, value in params.items():
            idle = None if isinstance(value, str | None) else plain.parameters[name].idle
            spread[name] = [value if number == axis else idle for number in axes] if idle is not None else value
        shape = tuple(size if number == axis else 1 for number in range(plain.rank))
        with contextlib.suppress(Unspellable):
            call = lower(api, plain.of(spread, plain.rank, layout).but(layout=layout), shape, dtype)
            return native_case("sweep", call, CaseInput(shape, dtype, seed=size))
    return None


def misworded(api: Api) -> Iterator[Case]:
    """The plainest call, with a word that the API does not define in each place that takes a word."""
    for program, shape in itertools.islice(sample_programs(api, "float32"), 1):
        for call in _with_undefined_words(api, program.calls[0]):
            with contextlib.suppress(BadInput):
                yield native_case("sweep", call, CaseInput(shape))


def drawn(api: Api, seed: int, number: int) -> Case | None:
    """A call in which axes and options combine. Its row fixes the options, and its sizes and numbers are random."""
    key = f"{api.name} {seed}"
    row, rng, case = Combination(key, number), random.Random(f"{key} {number}"), None
    plain = plainest_operation(api, row.pick("op", api.ops))
    # Calls that are invalid by chance would otherwise crowd out the valid ones.
    for _ in range(_TRIES if plain else 0):
        assert plain
        with contextlib.suppress(Unspellable, InvalidCase, BadInput):
            case = _draw(api, row, rng, plain)
            if not case.invalid or rng.random() < 0.3:
                break
    return case


def _draw(api: Api, row: Combination, rng: random.Random, plain: Operation) -> Case:
    dtype = row.share("dtype", [name for name in DTYPES if name != "float32"], 10) or "float32"
    given = row.pick("rank", [rank for rank in range(1, 6) if api.takes_rank(rank)] or [natural_rank(api)])
    rank = (api.spatial + 2 if api.spatial else max(given, 3)) if plain.has_channels else given
    chooses = not plain.has_channels or "layout" in api.decides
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
        return lower(api, plain.of(params, rank, layout).but(layout=layout, missing_axes=missing), shape, dtype)

    # Start from the first thing that the API can spell, and keep each change that it can spell too.
    every = list(plain.parameters.values())
    for params in _starting_params(plain, full, layout):
        with contextlib.suppress(Unspellable):
            call = spelt(params)
            break
    else:
        raise Unspellable

    def keep_first(param: Param, values: Iterable[Any]) -> None:
        nonlocal call
        for settings in map(param.settings, values):
            with contextlib.suppress(Unspellable, InvalidCase):
                call = spelt(params | settings)
                params.update(settings)
                return

    # Where the places run out, those that only native calls have share one.
    places = {one.name: place for place, one in enumerate(sorted(every, key=lambda one: not one.in_cases))}
    # What an API makes of the lists may depend on a word such as `mode`.
    for param in sorted(every, key=lambda one: one.spelling != "word"):
        place = places[param.name] % PLACES
        draw = Draw(
            rng, full, spatial, dtype, params, pick=partial(row.pick, place), pick_also=partial(row.pick, "also")
        )
        keep_first(param, param.draw(draw))
    if row.share("mistake", [True], 16) and (fallible := [one for one in every if one.impossible is not None]):
        wrong = rng.choice(fallible)
        keep_first(wrong, [wrong.impossible])
    call = _tampered(api, call, shape, dtype, row, rng)
    is_weighted = any(operand.is_learned for operand in plain.operands)
    case = native_case("sweep", call, drawn_input(row, rng, shape, dtype, weighted=is_weighted))
    operation = None if case.invalid else case.operation
    if operation and operation.reads(shape, operation.output_shape(shape)) > _MOST_READS:
        raise Unspellable
    return case


def _starting_params(plain: Operation, shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    """Those that leave the input alone, and then the operator's samples.

    Some APIs need the latter: a global pool's window is its input's size, and a depthwise convolution's groups are its
    input's channels.
    """
    axes, always = plain.entries({}, len(shape)), _always(plain)
    required = (one for one in plain.parameters.values() if one.default is REQUIRED)
    # An entry of None is left to the API, which may take no other.
    yield always | {one.name: [None if getattr(plain, one.name)[-1] is None else one.idle] * axes for one in required}
    for sample in plain.operator.samples(shape, layout) if len(shape) >= 3 and 0 not in shape else ():
        lists = plain.of(sample, len(shape), layout).lists()
        yield always | {name: list(lists[name]) if name in lists else value for name, value in sample.items()}


def _always(plain: Operation) -> dict[str, Any]:
    """What an API may be unable to change: its dedicated parameters, and such words as an unpooling's `numbering`."""
    words = {name: value for name, value in plain.params().items() if plain.parameters[name].spelling == "word"}
    return words | plain.dedicated()


def _tampered(api: Api, call: Call, shape: Shape, dtype: str, row: Combination, rng: random.Random) -> Call:
    """Now and then written another way, or with optional arguments left out, or with a word that is not defined."""
    spelling = row.share("spelling", ("omitted", "omitted", "omitted", "misworded", "respelt", "respelt"), 11)
    if spelling == "respelt":
        return rng.choice([other for _, other in respellings(api, call, shape, dtype)] or [call])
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
