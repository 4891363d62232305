"""The cases that a function is given: the operator's samples, then built-in and random ones in turn."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from conformance.casefile.build import neutral_case
from conformance.casefile.case import Case, CaseInput
from conformance.casefile.fills import materialise
from conformance.casefile.load import load_cases
from conformance.core.dtypes import FLOATS, Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.param import REQUIRED, Draw
from conformance.operators import OPERATORS, resolve
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.sampling import samples
from conformance.programs.translation import Unspellable
from conformance.verifying.declaration import Declared
from conformance.verifying.scope import INVALID, NON_FINITE, Scope

_MOST_READS = 6000
"""The function may be plain Python loops."""
_TRIES = 8
"""For each random case that is wanted."""
_HUGE = 1e30


def program_for(api: Declared, case: Case) -> Program | None:
    """The call alone, with no transposes or reshapes around it."""
    assert case.operation
    with suppress(Unspellable):
        programs = direct_programs(api, case.operation, case.input.shape, case.input.dtype)
        return next((program for program in programs if not program.before), None)
    return None


def cases_for(api: Declared, scope: Scope, count: int, seed: int) -> list[tuple[Case, Program]]:
    """Distinct small cases that the function can be called on, each with its call. `count` of them are random."""
    seen: set[tuple[object, ...]] = set()

    def served(cases: Iterator[Case]) -> Iterator[tuple[Case, Program]]:
        for case in cases:
            if _is_small(case) and (program := program_for(api, case)):
                given = case.input
                key = (str(program.calls[0]), program.meaning, given.shape, given.dtype, materialise(given).tobytes())
                if key not in seen:
                    seen.add(key)
                    yield replace(case, operation=program.meaning), program

    plain = list(served(_samples(scope)))
    layouts = sorted({case.input.layout for case, _ in plain}) or [FIRST]
    drawn = itertools.islice(served(_drawn(api, scope, layouts, count * _TRIES, seed)), count)
    mixed = itertools.zip_longest(list(served(_built_in(scope))), drawn)
    return [*plain, *(one for pair in mixed for one in pair if one)]


def _is_small(case: Case) -> bool:
    shape, operation = case.input.shape, case.operation
    assert operation
    reads = 0 if case.invalid else operation.reads(shape, operation.output_shape(shape))
    return max(reads, math.prod(shape)) <= _MOST_READS


def _case(name: str, op: str, params: Mapping[str, Any], given: CaseInput) -> Iterator[Case]:
    with suppress(InvalidCase, BadInput):
        yield neutral_case(name, resolve(op, params, len(given.shape), given.layout), given)


def _samples(scope: Scope) -> Iterator[Case]:
    """The operator's samples. On negative numbers too, which alone show what a max starts from or pads with."""
    numbers = itertools.count(1)
    for fill, dtype, layout in itertools.product(("random", "negative"), scope.dtypes, (FIRST, LAST)):
        shape, every = samples(scope.op, scope.rank, layout, channels=2)
        for params in every if (fill, dtype) != ("negative", "uint8") else ():
            yield from _case(f"sample-{next(numbers)}", scope.op, params, CaseInput(shape, dtype, layout, fill))


@cache
def _library() -> list[Case]:
    return load_cases(())


def _built_in(scope: Scope) -> Iterator[Case]:
    """The built-in cases that are in scope, without their native calls and expectations."""
    for case in _library():
        operation, given = case.operation, case.input
        if not (operation and case.op == scope.op and len(given.shape) == scope.rank == operation.rank):
            continue
        if case.conventions or case.is_gradient or given.dtype not in scope.dtypes or not _is_small(case):
            continue
        with np.errstate(invalid="ignore"):
            numbers = [materialise(one).astype("float64") for one in case.operands.values() if not one.is_generated]
        if NON_FINITE in scope.include or all((np.abs(array) < _HUGE).all() for array in numbers):
            yield replace(case, call=None, expect=None, opset=None, input=replace(given, symbolic_axes=()))


def _drawn(api: Declared, scope: Scope, layouts: list[str], tries: int, seed: int) -> Iterator[Case]:
    rng = random.Random(seed)
    for number in range(1, tries + 1):
        dtype, layout = rng.choice(scope.dtypes), rng.choice(layouts)
        fills = ["random", "random", "ties", *(["negative"] if dtype != "uint8" else [])]
        fills += ["specials"] if NON_FINITE in scope.include and dtype in FLOATS else []
        shape, spatial = _draw_shape(rng, scope.rank, layout)
        given = CaseInput(shape, dtype, layout, rng.choice(fills), seed=rng.randrange(1 << 16))
        yield from _case(f"random-{number}", scope.op, _draw_params(rng, api, scope, given, spatial), given)


def _draw_shape(rng: random.Random, rank: int, layout: str) -> tuple[Shape, range]:
    """A shape and its spatial axes. Now and then one axis is longer than a vector register or a tile."""
    spatial = range(rank) if rank < 3 else range(2, rank) if layout == FIRST else range(1, rank - 1)
    sizes = [rng.randint(1, 9 if rank < 5 else 5) if axis in spatial else rng.randint(1, 2) for axis in range(rank)]
    if rank >= 3:
        sizes[1 if layout == FIRST else -1] = rng.choice((1, 1, 2, 3, 4, 6))
    if rng.random() < 0.2:
        long = rng.randrange(rank)
        sizes = [rng.choice((16, 17, 33, 70)) if axis == long else min(size, 3) for axis, size in enumerate(sizes)]
    return tuple(sizes), spatial


def _draw_params(rng: random.Random, api: Declared, scope: Scope, given: CaseInput, spatial: range) -> dict[str, Any]:
    """Of each parameter's candidates, the first that the function can be told."""
    kind = OPERATORS[scope.op].parameters
    every = kind.parameters.values()
    params = {one.name: [one.idle] * kind.entries({}, scope.rank) for one in every if one.default is REQUIRED}
    params |= {name: value for name, value in api.fixed.items() if name in kind.parameters}
    for param in every:
        draw = Draw(rng, given.shape, spatial, given.dtype, params, pick=rng.choice, pick_also=rng.choice)
        values = list(param.draw(draw))
        if INVALID in scope.include and param.impossible is not None and rng.random() < 0.03:
            values.insert(0, param.impossible)
        with suppress(StopIteration):
            params[param.name] = next(one for one in values if _can_spell(api, kind, params | {param.name: one}, given))
    return params


def _can_spell(api: Declared, kind: type[Operation], params: Mapping[str, Any], given: CaseInput) -> bool:
    """Ignores the scope, as a window that does not fit may yet be given padding."""
    with suppress(InvalidCase):
        operation = kind.of(params, len(given.shape), given.layout)
        spellings = itertools.chain([operation], operation.equivalents(given.shape))
        return any(api.can_spell(one, given.shape, given.dtype) for one in spellings)
    return False
