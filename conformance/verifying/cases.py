"""The cases that a function is given: samples, a few of a model's size, then built-in and random ones."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from conformance.casefile.build import gradients_of, neutral_case
from conformance.casefile.case import Case, CaseInput
from conformance.casefile.fills import materialise
from conformance.casefile.load import load_cases
from conformance.core.dtypes import FLOATS, Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.param import REQUIRED, Draw
from conformance.operators import OPERATORS, resolve
from conformance.operators.recipes.pieces import Glue, let
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.sampling import samples
from conformance.programs.translation import Unspellable
from conformance.verifying.declaration import Declared
from conformance.verifying.scope import INVALID, NON_FINITE, Scope

Planned = tuple[Case, Program]

_MOST_READS = 6000
"""The function may be plain Python loops."""
_TRIES = 8
"""For each random case that is wanted."""
_HUGE = 1e30
_LONG, _MANY, _FILTERS = 300, 67, 40
"""The cells on a long axis, and the channels and the filters of a wide layer. None is a multiple of a vector."""
_LONGEST_KERNEL = 11
_MODEL_READS = 400_000
_AS_VIEWS = {
    "strided": "np.swapaxes(np.swapaxes(x, 0, -1).copy(), 0, -1)",
    "sliced": "np.repeat(x, 2, -1)[..., ::2]",
    "offset": "np.concatenate([x.ravel()[:1], x.ravel()])[1:].reshape(x.shape)",
}
"""The same numbers, laid out as a transpose, a slice or a part of a larger buffer leaves them."""
_VIEWED_CASES, _EACH_WITH_A_GRADIENT = 2, 4


def program_for(api: Declared, case: Case) -> Program | None:
    """The call alone, with no transposes or reshapes around it."""
    assert case.operation
    with suppress(Unspellable):
        programs = direct_programs(api, case.operation, case.input.shape, case.input.dtype)
        return next((program for program in programs if not program.before and len(program.steps) == 1), None)
    return None


def cases_for(api: Declared, scope: Scope, count: int, seed: int) -> list[Planned]:
    """Distinct cases that the function can be called on, each with its call. `count` of them are random."""
    seen: set[tuple[object, ...]] = set()

    def served(cases: Iterable[Case], most_reads: float = _MOST_READS) -> Iterator[Planned]:
        for case in cases:
            if _reads(case) <= most_reads and (program := program_for(api, case)):
                given = case.input
                key = (str(program.calls[0]), program.meaning, given.shape, given.dtype, materialise(given).tobytes())
                if key not in seen:
                    seen.add(key)
                    yield replace(case, operation=program.meaning), program

    plain = list(served(_samples(scope)))
    layouts = sorted({case.input.layout for case, _ in plain}) or [FIRST]
    sized: list[Planned] = []
    for shape, layout, dtype in itertools.product(_model_shapes(scope.rank), layouts, scope.dtypes):
        given = CaseInput(shape if layout == FIRST else (shape[0], *shape[2:], shape[1]), dtype, layout)
        sized += itertools.islice(
            served(_usual(scope.op, given, _FILTERS if shape[1] == _MANY else 2), _MODEL_READS), 2
        )
    for shape, dtype in itertools.product(scope.shapes, scope.dtypes):
        own = [one for layout in layouts for one in served(_usual(scope.op, CaseInput(shape, dtype, layout)), math.inf)]
        if not own and not any(case.input.shape == shape for case, _ in (*plain, *sized)):
            raise BadInput(f"{api.name} can be given no case of {scope.op} on an input of shape {list(shape)}")
        sized += own
    drawn = itertools.islice(served(_drawn(api, scope, layouts, count * _TRIES, seed)), count)
    mixed = [one for pair in itertools.zip_longest(list(served(_built_in(scope))), drawn) for one in pair if one]
    differentiated = [*plain, *sized, *mixed[::_EACH_WITH_A_GRADIENT]] if scope.gradients else []
    gradients = [
        (one, replace(program, gradient=True)) for case, program in differentiated for one in gradients_of(case)[:1]
    ]
    return [*plain, *sized, *_as_views([*plain[:_VIEWED_CASES], *sized[:1]]), *gradients, *mixed]


def _model_shapes(rank: int) -> Iterator[Shape]:
    """Channels first. Each is large along one axis only, as the function may be plain Python loops."""
    small = (1, 2, *[5] * (rank - 2))[:rank]
    for axis, size in enumerate((_FILTERS, _MANY, *[_LONG] * (rank - 2))[:rank]):
        yield (*small[:axis], size, *small[axis + 1 :])
    if rank > 3:
        yield (1, 3, *[round(12_000 ** (1 / (rank - 2))) + 1] * (rank - 2))


def _usual(op: str, given: CaseInput, filters: int | None = None) -> Iterator[Case]:
    """What models do with such an input, the commonest first, and with a bias wherever the function takes one."""
    kind = OPERATORS[op].parameters
    flags = {operand.flag: True for operand in OPERATORS[op].operands if operand.flag}
    with suppress(InvalidCase, IndexError):  # The shape has too few axes for the operator.
        for number, usual in enumerate(OPERATORS[op].usual(given.shape, given.layout), 1):
            is_dense = filters and "out_channels" in kind.parameters and "groups" not in usual
            params = {**usual, "out_channels": filters} if is_dense else usual
            name = f"size-{'x'.join(map(str, given.shape))}-{given.dtype}-{given.layout}-{number}"
            yield from _case(f"{name}-biased", op, {**params, **flags}, given) if flags else ()
            yield from _case(name, op, params, given)


def _as_views(planned: Sequence[Planned]) -> Iterator[Planned]:
    for (case, program), (kind, source) in itertools.product(planned, _AS_VIEWS.items()):
        indexed = None if program.indexed_step is None else 1
        viewing = replace(program, steps=(let("x", source), *program.steps), indexed_step=indexed)
        yield replace(case, id=f"{case.id}-{kind}"), viewing


def is_of_a_view(program: Program) -> bool:
    return isinstance(program.steps[0], Glue)


def _reads(case: Case) -> int:
    shape, operation = case.input.shape, case.operation
    assert operation
    return max(0 if case.invalid else operation.reads(shape, operation.output_shape(shape)), math.prod(shape))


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
        is_plain = not (case.conventions or case.is_gradient or case.quantized)
        if not is_plain or given.dtype not in scope.dtypes or _reads(case) > _MOST_READS:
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
    # A long axis is there to outlast a vector. Weights as long would be none that a model has.
    has_weights = any(operand.implies for operand in OPERATORS[scope.op].operands)
    sizes = tuple(
        min(size, _LONGEST_KERNEL) if has_weights and axis in spatial else size for axis, size in enumerate(given.shape)
    )
    for param in every:
        draw = Draw(rng, sizes, spatial, given.dtype, params, pick=rng.choice, pick_also=rng.choice)
        values = list(param.draw(draw))
        if INVALID in scope.include and param.impossible is not None and rng.random() < 0.03:
            values.insert(0, param.impossible)
        params |= next((one for one in map(param.settings, values) if _can_spell(api, kind, params | one, given)), {})
    return params


def _can_spell(api: Declared, kind: type[Operation], params: Mapping[str, Any], given: CaseInput) -> bool:
    """Ignores the scope, as a window that does not fit may yet be given padding."""
    with suppress(InvalidCase):
        operation = kind.of(params, len(given.shape), given.layout)
        spellings = itertools.chain([operation], operation.equivalents(given.shape))
        return any(api.can_spell(one, given.shape, given.dtype) for one in spellings)
    return False
