"""The one source of parameters to try, for controls, mapping pages and sweeps. It reads them off the operators."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from conformance.adapters.api import Api
from conformance.core.dtypes import Shape
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.param import Param
from conformance.operators import OPERATORS, resolve
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.translation import Unspellable

Point = tuple[str, int, dict[str, Any]]
"""An operator, the size of one axis, and the parameters with that axis's entry in place of each list."""


def natural_rank(api: Api) -> int:
    """The rank of input that the API is most often given."""
    return next(rank for rank in ((api.spatial or 2) + 2, 3, 5, 2, 1, 6) if api.takes_rank(rank))


def samples(op: str, rank: int, layout: str, channels: int = 1) -> tuple[Shape, list[Mapping[str, Any]]]:
    """A small shape, and the operator's sample parameters for it."""
    sizes = (*[4] * (rank - 3), 5)
    batched = (1, channels, *sizes) if layout == FIRST else (1, *sizes, channels)
    shape = batched if rank >= 3 else (4,) * rank
    return shape, list(OPERATORS[op].samples(shape, layout))


def sample_programs(api: Api, dtype: str, like: Operation | None = None) -> Iterator[tuple[Program, Shape]]:
    """Plain, valid calls with nothing around them, and their inputs' shapes. `like` fixes operator and layout."""
    rank = like.rank if like and api.serves_rank(like.rank) else natural_rank(api)
    layouts = (like.layout,) if like and like.has_channels else (FIRST, LAST)
    for op, layout in itertools.product((like.op,) if like else api.ops, layouts):
        shape, every = samples(op, rank, layout, channels=2)
        params = OPERATORS[op].parameters.parameters.values()
        for variant in ({}, *({param.name: value} for param in params for value in param.dedicated)):
            for sample in every:
                with suppress(Unspellable):
                    program = next(direct_programs(api, resolve(op, {**sample, **variant}, rank, layout), shape, dtype))
                    if not program.before:
                        yield program, shape
                        break


@cache
def plainest_operation(api: Api, op: str) -> Operation | None:
    meanings = (program.meaning for program, _ in sample_programs(api, "float32"))
    return next((meaning for meaning in meanings if meaning and meaning.op == op), None)


def points_at(op: str, bound: int) -> Iterator[Point]:
    """Every geometry of one axis whose largest size, entry or width first appears at this bound."""
    params = [param for param in OPERATORS[op].parameters.parameters.values() if list(param.levels(bound))]
    earlier = [range(1, bound), *(list(param.levels(bound - 1)) for param in params)]
    for point in itertools.product(range(1, bound + 1), *(param.levels(bound) for param in params)):
        if not all(value in known for value, known in zip(point, earlier, strict=True)):
            yield op, point[0], _merged(zip(params, point[1:], strict=True))


def word_points(op: str, bound: int) -> Iterator[Point]:
    """Each word of a parameter such as `mode`, with the largest entries of the bound."""
    for param in OPERATORS[op].parameters.parameters.values():
        if param.spelling == "word":
            yield from ((op, 2, {**_largest_entries(op, bound), param.name: word}) for word in param.words)


def hardest_points(op: str, dtype: str) -> Iterator[Point]:
    """The smallest geometry, with each number that is hardest to keep exact in this dtype."""
    for param in OPERATORS[op].parameters.parameters.values():
        yield from ((op, 2, {**_largest_entries(op, 1), param.name: value}) for value in param.hardest(dtype))


def _largest_entries(op: str, bound: int) -> dict[str, Any]:
    params = OPERATORS[op].parameters.parameters.values()
    return _merged((one, levels[-1]) for one in params if one.is_per_axis and (levels := list(one.levels(bound))))


def _merged(chosen: Iterable[tuple[Param, Any]]) -> dict[str, Any]:
    return {name: value for param, level in chosen for name, value in param.settings(level).items()}
