"""A layer's arguments: spelt as its users spell them, and with the reason wherever they are not the source's."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Arguments, Call, literal
from conformance.adapters.parameters import Parameter, PerAxis
from conformance.casefile.case import Case
from conformance.core.param import REQUIRED
from conformance.lowering import catalog
from conformance.lowering.plan import Plan
from conformance.render import text

_NOT_WORTH_MENTION = {"input", "op", "layout", "weights", "numbering", "in_channels", "out_channels"}
"""What follows from the tensors, or from the choice of the API."""


def as_users_write(api: Api, call: Call) -> Call:
    """One number for equal ones, and the leading numbers by position, up to the padding."""
    positional, keywords = list(call.arguments.positional), dict(call.arguments.keywords)
    for name, value in keywords.items():
        kind = api.parameters.get(name)
        is_spatial_list = isinstance(value, list | tuple) and len(value) == api.spatial
        if isinstance(kind, PerAxis) and "int" in kind.forms and is_spatial_list and type(_uniform(value)) is int:
            keywords[name] = _uniform(value)
    for name, kind in itertools.islice(api.parameters.items(), len(positional), None):
        if kind.keyword_only or not _is_numbers(keywords.get(name)):
            break
        positional.append(keywords.pop(name))
        if {"padding", "pads"} & set(kind.means):
            break
    return replace(call, arguments=Arguments(tuple(positional), tuple(keywords.items())))


def _is_numbers(value: Any) -> bool:
    return all(map(_is_numbers, value)) if isinstance(value, list | tuple) else type(value) is int


def _uniform(value: Any) -> Any:
    """The one entry of a list whose entries are equal, or else the value. Lists and tuples come out alike."""
    if not isinstance(value, list | tuple):
        return value
    entries = tuple(map(_uniform, value))
    return entries[0] if len(set(map(repr, entries))) == 1 else entries


def changes(case: Case, plan: Plan, labels: tuple[str, str]) -> list[str]:
    """Sentences for the arguments that the port adds, changes or drops. `labels` are the source's and the target's."""
    assert case.call
    source = catalog.find_api(case.call.api)[1]
    in_source = _said(source, case.call)
    main = next((call for call in plan.calls if case.op in catalog.find_api(call.api)[1].ops), None)
    target = catalog.find_api(main.api)[1] if main else None
    in_port = _said(target, as_users_write(target, main)) if target and main else {}
    sentences = (
        list(_added_or_changed(source, in_source, target, in_port, labels)) if target and plan.via == "direct" else []
    )
    kept = (
        {meant for name in target.bind(main) for meant in target.all_parameters[name].means}
        if target and main
        else set()
    )
    dropped = {name: value for name, value in in_source.items() if kept.isdisjoint(source.all_parameters[name].means)}
    if plan.via == "recipe":
        moved = [
            name
            for name, value in in_source.items()
            if source.all_parameters[name].means
            and value != source.all_parameters[name].default
            and (name in dropped or not _is_kept(source, name, value, target, in_port))
        ]
        what = f", so the lines around it see to {_spelt(in_source, moved)}" if moved and main else ""
        sentences.append(f"No single {labels[1]} call gives these numbers at every size{what}.")
        dropped = {name: value for name, value in dropped.items() if name not in moved}
    idle = [name for name in dropped if not source.all_parameters[name].means]
    if mattered := [name for name in dropped if _is_restated(source.all_parameters[name], case, plan)]:
        sentences.append(f"Dropped {_spelt(dropped, mattered)}: the arguments that are left place the same windows.")
    if same := [name for name in dropped if name not in (*idle, *mattered)]:
        sentences.append(f"Dropped {_spelt(dropped, same)}: {labels[1]} gives the same numbers without that.")
    if idle := [name for name in idle if dropped[name] != source.all_parameters[name].default]:
        sentences.append(f"Dropped {_spelt(dropped, idle)}: that has no bearing on what the layer computes.")
    return sentences


def _is_restated(kind: Parameter, case: Case, plan: Plan) -> bool:
    """Whether the plan gives another value to what the parameter decides, and makes up for that."""
    return any(getattr(case.operation, name, None) != getattr(plan.meaning, name, None) for name in kind.means)


def _said(api: Api, call: Call) -> dict[str, Any]:
    kinds = api.all_parameters
    return {name: value for name, value in api.bind(call).items() if _NOT_WORTH_MENTION.isdisjoint(kinds[name].means)}


def _counterparts(kind: Parameter, api: Api) -> list[str]:
    return [name for name, other in api.all_parameters.items() if set(other.means) & set(kind.means)]


def _is_kept(api: Api, name: str, value: Any, other_api: Api | None, other_arguments: Mapping[str, Any]) -> bool:
    """Whether the other call gives the same value to a counterpart of this parameter."""
    others = _counterparts(api.all_parameters[name], other_api) if other_api else []
    return any(_uniform(other_arguments[other]) == _uniform(value) for other in others if other in other_arguments)


def _added_or_changed(
    source: Api, in_source: Mapping[str, Any], target: Api, in_port: Mapping[str, Any], labels: tuple[str, str]
) -> Iterator[str]:
    for name, value in in_port.items():
        kind, argument = target.all_parameters[name], f"{name}={literal(value)}"
        others = _counterparts(kind, source)
        if not kind.means or value == kind.default or _is_kept(target, name, value, source, in_source):
            continue
        given = [other for other in others if other in in_source]
        if given and all(_is_kept(source, other, in_source[other], target, in_port) for other in given):
            yield f"Added {argument}: {labels[1]} needs it to give {_spelt(in_source, given)} its meaning."
        elif given:
            yield f"{_spelt(in_source, given)} became {argument}: that is how {labels[1]} says it."
        else:
            defaults = [_default(other, source.all_parameters[other]) for other in others]
            counterparts = [source.all_parameters[other] for other in others]
            if defaults == [_default(name, kind)] or _default_alike(counterparts, kind):
                continue
            usual = f"defaults to {text.listed(defaults)}" if defaults else "implies it"
            own = "has no default" if kind.default is REQUIRED else f"defaults to {_default(name, kind)}"
            yield f"Added {argument}: {labels[0]} {usual}, and {labels[1]} {own}."


def _default_alike(counterparts: Sequence[Parameter], own: Parameter) -> bool:
    """Whether both defaults stand for the same thing, such as the kernel size."""
    meanings = [kind.default is not REQUIRED and kind.explain(kind.default) for kind in (*counterparts, own)]
    return len(counterparts) == 1 and bool(meanings[0]) and meanings[0] == meanings[1]


def _default(name: str, kind: Parameter) -> str:
    if kind.default is REQUIRED:
        return f"that of {name}"
    meaning = kind.explain(kind.default)
    return f"{name}={literal(kind.default)}" + (f" ({meaning})" if meaning else "")


def _spelt(values: Mapping[str, Any], names: list[str]) -> str:
    return text.listed(f"{name}={literal(values[name])}" for name in names)
