"""The two things that a declaration is read for: what a call means (`lift`), and how to spell a meaning (`lower`)."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call, literal
from conformance.adapters.meaning import Meaning
from conformance.adapters.parameters import Draft, Parameter, widen
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.param import REQUIRED, is_list
from conformance.operators import OPERATORS


class Unspellable(Exception):
    """The API cannot express the operation. The words read on from the API's name."""

    def __init__(self, words: str = "", parameters: Sequence[str] = ()) -> None:
        super().__init__(words)
        self.parameters = parameters
        """Those whose values it has no way to say."""


def lift(api: Api, call: Call, shape: Shape, dtype: str) -> Operation:
    """What the call means on such an input. Raises `InvalidCase` if the API does not define it."""
    given, readings = api.bind(call), []
    values = {name: given.get(name, kind.default) for name, kind in _reading_order(api)}
    for layout in (FIRST, LAST) if api.any_layout else (FIRST,):
        draft = _draft(api, shape, dtype, layout)
        for name, kind in _reading_order(api):
            if values[name] is REQUIRED:
                raise InvalidCase(f"{api.name} needs {name}")
            try:
                kind.lift(values[name], draft)
            except InvalidCase as error:
                raise InvalidCase(f"{api.name}: {name} {error}, not {literal(values[name])}") from None
        readings.append(_finished(api, draft, values))
    return min(readings, key=lambda operation: len(operation.axes))


def lower(api: Api, operation: Operation, shape: Shape, dtype: str) -> Call:
    """A call that means exactly this operation. Raises `Unspellable` with the reason if there is none."""
    given, values, meaning = {}, {}, Meaning(operation)
    try:
        draft = _draft(api, shape, dtype, operation.layout if api.any_layout else FIRST)
        for name, kind in _reading_order(api):
            value = kind.default if kind.removed else kind.lower(meaning, draft)
            if value is REQUIRED:
                raise _lacks(operation, kind.means)
            always = value is not None and not kind.removed and always_written(api).intersection(kind.means)
            if always or value != kind.default:
                given[name] = value
            values[name] = given.get(name, kind.default)
            try:
                kind.lift(values[name], draft)
            except InvalidCase as error:
                raise Unspellable(f"{_lacks(operation, kind.means)}: {name} {error}") from None
        found, wanted = _finished(api, draft, values).comparable(), operation.comparable()
    except InvalidCase as error:
        raise Unspellable(str(error)) from None
    if found != wanted:
        names = ("op", "rank", "layout", *operation.parameters, "missing_axes", "keepdims")
        raise _lacks(operation, [one for one in names if getattr(found, one, None) != getattr(wanted, one)])
    for limit in api.limits:
        if reason := limit(values, meaning, shape):
            raise Unspellable(reason)
    return api.call(given)


@cache
def _reading_order(api: Api) -> list[tuple[str, Parameter]]:
    """What chooses the operator or the layout comes first."""

    def turn(item: tuple[str, Parameter]) -> int:
        return 0 if {"op", "layout"} & set(item[1].means) else item[1].turn

    return sorted(api.all_parameters.items(), key=turn)


@cache
def always_written(api: Api) -> set[str]:
    """The neutral names that a call spells out even at their defaults, on which frameworks and versions differ."""
    every = (param for op in api.ops for param in OPERATORS[op].parameters.parameters.values())
    return {"op", *(param.name for param in every if param.always_written)}


def _draft(api: Api, shape: Shape, dtype: str, layout: str) -> Draft:
    if not api.takes_rank(len(shape)):
        raise InvalidCase(f"{api.name} does not take an input of {len(shape)} axes")
    rank = len(shape)
    if api.has_channels:
        rank = api.spatial + 2 if api.spatial else max(rank, 3)
    return Draft(shape, dtype, rank, api.spatial or max(rank - 2, 0), {"op": api.ops[0], "layout": layout, **api.fixed})


def _finished(api: Api, draft: Draft, values: Mapping[str, Any]) -> Operation:
    kind = OPERATORS[draft.neutral["op"]].parameters
    params = {name: draft.neutral[name] for name in kind.parameters if name in draft.neutral}
    per_axis = [
        name
        for name, value in params.items()
        if kind.parameters[name].spelling == "lengths"
        or (kind.parameters[name].is_per_axis and not isinstance(value, str | None))
    ]
    if any(is_list(params[name]) and len(params[name]) == draft.rank for name in per_axis):
        for name in per_axis:
            entries = params[name] if is_list(params[name]) else [params[name]] * (draft.rank - 2)
            params[name] = widen(entries, draft.rank, draft.layout, kind.parameters[name].idle)
    operation = kind.of(params, draft.rank, draft.layout)
    missing_axes, keepdims = draft.rank - len(draft.shape), draft.neutral.get("keepdims", True)
    if missing_axes or not keepdims:
        operation = operation.but(missing_axes=missing_axes, keepdims=keepdims)
    for rule in api.rules:
        if reason := rule(values, Meaning(operation)):
            raise InvalidCase(f"{api.name}: {reason}")
    return operation


def _lacks(operation: Operation, names: Sequence[str]) -> Unspellable:
    spelt = operation.params()
    wanted = [f"{name}={spelt.get(name, getattr(Meaning(operation), name, None))}" for name in names]
    return Unspellable(f"cannot spell {', '.join(wanted)}", names)
