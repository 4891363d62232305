"""Other calls made from a call's own arguments: with its options changed, or with one argument written another way.

Candidates are guessed freely. The API's declaration then reads each one, and so decides which of them are valid.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Arguments, Call, Symbol
from conformance.adapters.parameters import Choice, Draft, Flag, Number, Parameter, widen
from conformance.adapters.widths import Widths
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.programs.translation import Unspellable, lift, lower

_MOST_COMBINATIONS = 128
_A_NUMBER = 3
"""Serves as a divisor, a fill value and the order of a norm."""


def with_each_option(api: Api, call: Call) -> Iterator[Call]:
    """Every combination of its flags, words and numbers, whether or not they should matter. Some are invalid.

    Where those are too many, only the ones that change one option or two.
    """
    given = api.bind(call)
    levels = {name: _options(kind, given.get(name, kind.default)) for name, kind in api.all_parameters.items()}
    most_changes = len(levels) if math.prod(map(len, levels.values())) <= _MOST_COMBINATIONS else 2
    for chosen in itertools.product(*levels.values()):
        changed = {name: value for name, value in zip(levels, chosen, strict=True) if value != levels[name][0]}
        if len(changed) <= most_changes:
            yield api.call(given | changed)


def _options(kind: Parameter, value: Any) -> list[Any]:
    """The value itself comes first."""
    others: list[Any] = []
    if isinstance(kind, Flag):
        others = [kind.spelt(not value)]
    elif isinstance(kind, Choice) and kind.means != ("layout",):
        others = list(kind.options)
    elif isinstance(kind, Widths):
        others = list(kind.words)
    elif isinstance(kind, Number) and kind.neutral not in ("groups", "out_channels"):
        others = [kind.spelt(_A_NUMBER)]
    return [value, *(other for other in others if other != value and not kind.removed)]


def respellings(api: Api, call: Call, shape: Shape, dtype: str) -> Iterator[tuple[str, Call]]:
    """Other calls that mean the same, each with a name for the way in which it is written."""
    operation = lift(api, call, shape, dtype)
    for way, other in _rewritten(api, call, operation, shape, dtype):
        with suppress(InvalidCase):
            if str(other) != str(call) and lift(api, other, shape, dtype).comparable() == operation.comparable():
                yield way, other


def _rewritten(api: Api, call: Call, operation: Operation, shape: Shape, dtype: str) -> Iterator[tuple[str, Call]]:
    given, keywords = api.bind(call), call.arguments.keywords
    draft = Draft(shape, dtype, operation.rank, api.spatial or max(operation.rank - 2, 0), {"layout": operation.layout})
    for name, kind in api.all_parameters.items():
        if kind.means and not kind.removed:
            for form, value in _forms(kind, given.get(name, kind.default), operation, draft):
                yield f"{name} as {form}", api.call(given | {name: value})
            yield f"{name} left out", api.call({key: value for key, value in given.items() if key != name})
        for alias in kind.aliases:
            renamed = tuple((alias if key == name else key, value) for key, value in keywords)
            yield f"{name} as {alias}", replace(call, arguments=replace(call.arguments, keywords=renamed))
    yield "by position", replace(call, arguments=_by_position(api, given))


def _forms(kind: Parameter, value: Any, operation: Operation, draft: Draft) -> Iterator[tuple[str, Any]]:
    if isinstance(value, str):
        yield "the other case", value.swapcase()
    if isinstance(value, list | tuple):
        yield "the other container", tuple(value) if isinstance(value, list) else list(value)
    if isinstance(kind, Choice):
        yield from ((repr(option), option) for option in kind.options)
    if isinstance(kind, Widths):
        yield from ((repr(word), word) for word in kind.words)
        widths = getattr(operation, kind.neutral, "valid")
        if widths == "valid" or not isinstance(widths, str):
            pairs = widen([(0, 0)] * operation.rank if widths == "valid" else widths, draft.rank, draft.layout, (0, 0))
            pairs = [(-begin, -end) for begin, end in pairs] if kind.crops else pairs
            yield from ((str(spelling), spelling.write(pairs, draft, kind.container)) for spelling in kind.spellings)
            yield "one number in a list", kind.container(pairs[-1][:1])
            yield "one pair", kind.container(pairs[-1])
        return
    for entries in (operation.lists()[name] for name in kind.means if name in operation.lists()):
        container = getattr(kind, "container", tuple)
        yield from (("None", None), ("a number", entries[-1]), ("one number in a list", container(entries[-1:])))
        yield "a list", container(entries)
        yield "a list for all axes", container(widen(entries, draft.rank, draft.layout, 1))


def _by_position(api: Api, given: Mapping[str, Any]) -> Arguments:
    """Up to the last argument that is given, with the defaults of those between."""
    leading = [name for name, kind in api.parameters.items() if not kind.keyword_only and not kind.removed]
    while leading and leading[-1] not in given:
        leading.pop()

    def can_be_written(name: str) -> bool:
        """A default that is an object, such as an initialiser, has a name in a signature but no spelling in a call."""
        default = api.parameters[name].default
        return name in given or not (default is REQUIRED or isinstance(default, Symbol))

    positional = tuple(
        given.get(name, api.parameters[name].default) for name in itertools.takewhile(can_be_written, leading)
    )
    rest = (name for name in api.parameters if name in given and name not in leading[: len(positional)])
    return Arguments(positional, tuple((name, given[name]) for name in rest))


def unusually_written(api: Api, call: Call, operation: Operation, shape: Shape, dtype: str) -> bool:
    """Whether it is not the call that we would write for its meaning."""
    try:
        return str(lower(api, operation, shape, dtype)) != str(call)
    except Unspellable:
        return True
