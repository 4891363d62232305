"""Calls as a person writes them: no needless argument, one number for a square window, the first few by position."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Arguments, Call, Symbol
from conformance.adapters.parameters import Parameter, PerAxis
from conformance.adapters.widths import Widths
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.operators import OPERATORS
from conformance.programs.translation import lift


def idiomatic(api: Api, call: Call, serves: Callable[[Call], bool]) -> Call:
    """The plainest spelling of the call that still `serves`."""
    values, dropped = api.bind(call), {}
    for name in reversed(list(values)):
        entries = set(flattened(values[name]))
        if isinstance(values[name], list | tuple) and len(entries) == 1:
            shorter = values | {name: entries.pop()}
            values = shorter if serves(written(api, shorter)) else values
        if not is_essential(api, name) and serves(written(api, without(values, name))):
            dropped[name] = values.pop(name)
    # People write `(2, 2, 1)`, although the stride could be left out of `(2, padding=1)`.
    bridged = (written(api, values | {name: value}) for name, value in dropped.items())
    plain = written(api, values)
    return next((one for one in bridged if len(one.arguments.keywords) < len(plain.arguments.keywords)), plain)


def written(api: Api, values: Mapping[str, Any]) -> Call:
    """The call with exactly these arguments."""

    def arguments(declared: Mapping[str, Parameter]) -> Arguments:
        leading = []
        for name, kind in declared.items():
            if name not in values or not _goes_by_position(kind, values[name]):
                break
            leading.append(name)
        keywords = tuple((name, values[name]) for name in declared if name in values and name not in leading)
        return Arguments(tuple(values[name] for name in leading), keywords)

    return replace(api.call(values), arguments=arguments(api.parameters))


def _goes_by_position(kind: Parameter, value: Any) -> bool:
    is_geometry = isinstance(kind, PerAxis | Widths) and not isinstance(value, str)
    return not kind.keyword_only and (kind.default is REQUIRED or is_geometry or isinstance(value, Symbol))


def is_essential(api: Api, name: str) -> bool:
    """Whether the argument is always written: the API requires it, or the operator does."""
    kind = api.all_parameters[name]
    params = OPERATORS[api.ops[0]].parameters.parameters
    return kind.default is REQUIRED or any(
        neutral == "op" or (neutral in params and params[neutral].default is REQUIRED) for neutral in kind.means
    )


def without(values: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {other: value for other, value in values.items() if other != name}


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for entry in value:
            yield from flattened(entry)
    else:
        yield value


def meaning_of(api: Api, call: Call, shape: Shape) -> Operation | None:
    """None where the API does not define the call."""
    try:
        return lift(api, call, shape, "float32")
    except InvalidCase:
        return None


def means_the_same(api: Api, one: Call, other: Call, shape: Shape) -> bool:
    """By the declaration, on an input of this shape. Only what is written as a matter of course may differ.

    Any other option was chosen, and a framework may give it an effect that the definition does not.
    """
    first, second = meaning_of(api, one, shape), meaning_of(api, other, shape)
    if first is None or second is None or first.op != second.op:
        return False
    if first.comparable() == second.comparable():
        return True
    routine = {name: getattr(second, name) for name, param in first.parameters.items() if param.always_written}
    try:
        return first.but(**routine).comparable() == second.comparable() and any(
            other.comparable() == second.comparable() for other in first.equivalents(shape)
        )
    except InvalidCase:
        return False


def as_users_write(api: Api, call: Call) -> Call:
    """One number for equal ones, and the leading numbers by position, up to the padding."""
    positional, keywords = list(call.arguments.positional), dict(call.arguments.keywords)
    for name, value in keywords.items():
        kind = api.parameters.get(name)
        is_spatial_list = isinstance(value, list | tuple) and len(value) == api.spatial
        if isinstance(kind, PerAxis) and "int" in kind.forms and is_spatial_list and type(uniform(value)) is int:
            keywords[name] = uniform(value)
    for name, kind in itertools.islice(api.parameters.items(), len(positional), None):
        if kind.keyword_only or not _is_numbers(keywords.get(name)):
            break
        positional.append(keywords.pop(name))
        if {"padding", "pads"} & set(kind.means):
            break
    return replace(call, arguments=Arguments(tuple(positional), tuple(keywords.items())))


def _is_numbers(value: Any) -> bool:
    return all(map(_is_numbers, value)) if isinstance(value, list | tuple) else type(value) is int


def uniform(value: Any) -> Any:
    """The one entry of a list whose entries are equal, or else the value. Lists and tuples come out alike."""
    if not isinstance(value, list | tuple):
        return value
    entries = tuple(map(uniform, value))
    return entries[0] if len(set(map(repr, entries))) == 1 else entries
