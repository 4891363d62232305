"""The calls on which an API is compared with another: those that models make, and the corners where options meet."""

import contextlib
import itertools
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, CaseInput
from conformance.core.dtypes import Shape
from conformance.core.operation import FIRST, LAST, Operation
from conformance.operators import OPERATORS, resolve
from conformance.porting.layouts import layout_of
from conformance.porting.spelling import idiomatic, is_essential, meaning_of, means_the_same, written
from conformance.programs import catalog
from conformance.programs.sampling import natural_rank, plainest_operation, samples
from conformance.programs.translation import Unspellable, lower

SMALLEST_SIZE = 6
"""Every usual window fits on an axis this long."""


def shaped(sizes: Sequence[int], layout: str, batch: int = 1, channels: int = 1) -> Shape:
    return (batch, channels, *sizes) if layout == FIRST else (batch, *sizes, channels)


def other_layout(layout: str) -> str:
    return LAST if layout == FIRST else FIRST


def trial_shapes(rank: int, layout: str) -> list[Shape]:
    """One with even sizes and one with odd sizes. No two spatial axes are equally long."""
    starts = (SMALLEST_SIZE, SMALLEST_SIZE + 1)
    if rank < 3:
        return [tuple(range(start, start + 2 * rank, 2)) for start in starts]
    return [shaped(range(start, start + 2 * (rank - 2), 2), layout, batch=2, channels=4) for start in starts]


@cache
def default_layout(api: Api) -> str:
    """For an API that is indifferent to the layout, that of its framework's models."""
    if declared := layout_of(api):
        return declared
    framework, _ = catalog.find_api(api.name)
    return statistics.mode([layout_of(one) or FIRST for one in framework.apis if one.has_channels] or [FIRST])


@cache
def usual_calls(api: Api) -> list[Case]:
    """As people write them, the plainest first. The last is in the other layout, if the API has one."""
    rank, layout = natural_rank(api), default_layout(api)
    cases = _usual_in(api, rank, layout)
    arguments = [{(name, repr(value)) for name, value in given(case).items()} for case in cases]

    def turn(number: int) -> tuple[int, int]:
        """A call comes before those that only add an argument to it."""
        return next(n for n, other in enumerate(arguments) if arguments[number] <= other), len(arguments[number])

    cases = [cases[number] for number in sorted(range(len(cases)), key=turn)]
    if "layout" in api.decides:
        other = _usual_in(api, rank, other_layout(layout))[:1]
        cases += [case for case in other if "layout" in meant(case)]
    return cases


def _usual_in(api: Api, rank: int, layout: str) -> list[Case]:
    shapes = trial_shapes(rank, layout)
    cases = (case for op in api.ops for case in _spelt(api, op, OPERATORS[op].usual(shapes[0], layout), shapes, layout))
    return list({repr(case.call): case for case in cases}.values())


@cache
def corner_calls(api: Api) -> list[Case]:
    """The operator's samples, on an input so small that some windows do not fit."""
    rank, layout = natural_rank(api), default_layout(api)
    cases: list[Case] = []
    for op in api.ops:
        shape, every = samples(op, rank, layout, channels=2)
        cases += _spelt(api, op, every, [shape, *trial_shapes(rank, layout)], layout)
    return list({repr(case.call): case for case in cases}.values())


def _spelt(
    api: Api, op: str, every: Iterable[Mapping[str, Any]], shapes: Sequence[Shape], layout: str
) -> Iterator[Case]:
    """Those that the API spells word for word, as valid cases at the first shape."""
    plain = plainest_operation(api, op)
    for params in every:
        operation = resolve(op, {**(plain.dedicated() if plain else {}), **params}, len(shapes[0]), layout)
        if call := _word_for_word(api, operation.but(layout=layout), shapes[0]):
            call = idiomatic(api, call, partial(_alike_at, api, shapes, call))
            case = native_case("usual", call, CaseInput(shapes[0]))
            if not case.invalid:
                yield replace(case, input=replace(case.input, layout=layout))


def _word_for_word(api: Api, operation: Operation, shape: Shape) -> Call | None:
    """A flag that case files do not have, as for a bias or for keeping the pooled axes, is left at its default."""
    calls, flags = [], [name for name in ("keepdims", *native_flags(operation)) if name in api.decides]
    for values in itertools.product((True, False), repeat=len(flags)):
        try:
            calls.append(lower(api, operation.but(**dict(zip(flags, values, strict=True))), shape, "float32"))
        except Unspellable:
            continue
    return min(calls, key=lambda call: len(api.bind(call)), default=None)


def native_flags(operation: Operation) -> list[str]:
    return [name for name, param in operation.parameters.items() if param.spelling == "flag" and not param.in_cases]


def narrowed(case: Case, every_sizes: Iterable[Sequence[int]]) -> Iterator[Case]:
    """The call written anew with no bias and one channel in and out, at each of the sizes where that is valid."""
    api, operation, layout = api_of(case), case.operation, case.input.layout
    assert operation
    counts = {name: 1 for name, param in operation.parameters.items() if param.spelling == "whole"}
    counts |= {name: value for name in native_flags(operation) for value in operation.parameters[name].simpler(True)}
    for sizes in every_sizes:
        shape = shaped(sizes, layout)
        with contextlib.suppress(Unspellable):
            call = lower(api, operation.but(**counts), shape, "float32")
            small = native_case(case.id, idiomatic(api, call, partial(_alike_at, api, [shape], call)), CaseInput(shape))
            if not small.invalid:
                yield small


def spatial_sizes(case: Case) -> Shape:
    return case.input.shape[2:] if case.input.layout == FIRST else case.input.shape[1:-1]


def channels(case: Case) -> int:
    assert case.operation
    return case.input.shape[case.operation.but(layout=case.input.layout).channel_axis]


def _alike_at(api: Api, shapes: Sequence[Shape], one: Call, other: Call) -> bool:
    return all(means_the_same(api, one, other, shape) for shape in shapes if meaning_of(api, one, shape))


def on(case: Case, input: CaseInput) -> Case:
    """The same call on another input."""
    assert case.call
    moved = native_case(case.id, case.call, input)
    return replace(moved, input=replace(moved.input, layout=case.input.layout))


def on_trial_shapes(case: Case) -> list[Case]:
    shapes = trial_shapes(len(case.input.shape), case.input.layout)
    return [on(case, replace(case.input, shape=shape)) for shape in shapes]


def api_of(case: Case) -> Api:
    assert case.call
    return catalog.find_api(case.call.api)[1]


def given(case: Case) -> dict[str, Any]:
    """The call's arguments by name."""
    assert case.call
    return api_of(case).bind(case.call)


def meant(case: Case) -> dict[str, str]:
    """The neutral names that the call speaks of, each with the last argument that does."""
    kinds = api_of(case).all_parameters
    return {neutral: name for name in given(case) for neutral in kinds[name].means}


def _has_an_alternative(api: Api, name: str, case: Case) -> bool:
    parameters = OPERATORS[case.op].parameters.parameters
    return any(parameters[meant].alternative for meant in api.all_parameters[name].means if meant in parameters)


@cache
def companions(api: Api) -> dict[str, tuple[str, Any]]:
    """The arguments that are defined only beside one value of another, each with that other's name and value."""
    found, cases = {}, [case for case in usual_calls(api) if case.input.layout == default_layout(api)]
    words = {(name, value) for case in cases for name, value in given(case).items() if isinstance(value, str)}
    for case in cases:
        values = given(case)
        bare = {name: value for name, value in values.items() if is_essential(api, name)}
        if not meaning_of(api, written(api, bare), case.input.shape):
            # One of two arguments that stand in for each other is as essential as a required one.
            bare |= {name: value for name, value in values.items() if _has_an_alternative(api, name, case)}
        for name in (name for name in values if name not in bare):
            alone = bare | {name: values[name]}
            if not meaning_of(api, written(api, alone), case.input.shape):
                for other in values:
                    tried = [values[other], *(word for of, word in words if of == other and word != values[other])]
                    own, *rivals = (
                        meaning_of(api, written(api, alone | {other: one}), case.input.shape) for one in tried
                    )
                    if own and not any(rivals):
                        found[name] = other, values[other]
    return found
