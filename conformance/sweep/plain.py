"""The calls that a sweep makes first: valid ones on ordinary float32 numbers, in each option and each spelling."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, CaseInput
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.operators import resolve
from conformance.programs.direct import direct_programs
from conformance.programs.sampling import natural_rank, plainest_operation, samples
from conformance.programs.translation import Unspellable
from conformance.sweep.arguments import respellings, with_each_option

_COMBINED = 3
"""How many of an operator's first samples are tried with every combination of options."""


@lru_cache(maxsize=256)
def plain_cases(api: Api) -> list[Case]:
    cases: dict[tuple[str, Shape], Case] = {}
    for op, layout in itertools.product(api.ops, (FIRST, LAST)):
        for call, shape in _calls(api, op, layout):
            with suppress(BadInput):
                case = native_case("sweep", call, CaseInput(shape))
                if case.operation and not case.invalid:
                    cases.setdefault((repr(call), shape), case)
    return list(cases.values())


def _calls(api: Api, op: str, layout: str) -> Iterator[tuple[Call, Shape]]:
    spelt = list(_spelt_samples(api, op, layout))
    yield from spelt
    for call, shape in spelt[:_COMBINED]:
        yield from ((other, shape) for other in with_each_option(api, call))
    ways: dict[str, list[tuple[tuple[int, int], Call, Shape]]] = {}
    for call, shape in spelt:
        for way, other in respellings(api, call, shape, "float32"):
            ways.setdefault(way, []).append((_variety(call, other), other, shape))
    for found in ways.values():
        yield from (found[0][1:], max(found, key=lambda entry: entry[0])[1:])


def _variety(call: Call, respelt: Call) -> tuple[int, int]:
    """Of the numbers in what was respelt. Numbers that are all alike cannot show that two of them are confused."""
    changed = set(respelt.arguments.written()) - set(call.arguments.written())
    numbers = re.findall(r"-?[0-9]+", " ".join(sorted(changed)))
    return sum(one != other for one, other in itertools.pairwise(numbers)), len(set(numbers) - {"0"})


def _spelt_samples(api: Api, op: str, layout: str) -> Iterator[tuple[Call, Shape]]:
    """Those of the operator's samples that the API takes with nothing around the call."""
    rank, plainest = natural_rank(api), plainest_operation(api, op)
    shape, every = samples(op, rank, layout, channels=2)
    for sample in every:
        for params in (sample, {**sample, **plainest.dedicated()}) if plainest else (sample,):
            with suppress(Unspellable, InvalidCase):
                program = next(direct_programs(api, resolve(op, params, rank, layout), shape, "float32"))
                if not program.before:
                    yield program.calls[0], shape
                    break
