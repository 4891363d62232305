"""Whether a program works out a call's arguments from a tensor's size: where in its source to start looking."""

from __future__ import annotations

import ast
import types
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from .flow import MayBeASize, Search, Step, is_a_size, steps_of, without_receiver
from .hooks import Hooks
from .places import Places, place_of
from .source import Call, last_name

_Plan = Mapping[str, Any]
_Frame = types.FrameType


class SizeReader:
    """Each method takes `caller`, the frame that called the stand-in. That may be the user's or the framework's."""

    def __init__(self, plan: _Plan, places: Places, hooks: Hooks) -> None:
        self._places, self._hooks, self._other_settings = places, hooks, plan["other_settings"]
        layers = (api for api in plan["apis"] if api["applied"] is not None)
        self._layer_settings = {name for api in layers for name in api["signature"]["settings"]}
        self._depths: dict[Any, int] = {}
        """By a question and its place: how many callers its answer depends on."""
        self._answers: dict[Any, bool | None] = {}

    def in_function(self, caller: _Frame, api: _Plan) -> bool:
        def start(search: Search) -> Iterator[Step]:
            name, signature, place = _short(api), api["signature"], search.stack[0]
            search.check_source(place)
            for call in search.running(place, name):
                is_named = last_name(call.node.func) == name
                if is_named or place.frame is caller:
                    yield from _settings(call, signature)
                    _check_operands(call, signature)
                else:
                    yield from (Step(value, call.scope) for value in (*call.node.args[1:], *call.node.keywords))
                if not is_named:  # An alias, a `partial`, or a layer that a compiler has opened.
                    yield Step(call.node.func, call.scope)
                    yield from self._edits(search, self._layer_settings, {last_name(call.node.func)})
                if not is_named and place.frame not in (None, caller):
                    # The framework made the call: for its own ends, or for the user's code that it has translated.
                    inside = [one for one in search.running(place_of(caller), name) if last_name(one.node.func) == name]
                    yield from (step._replace(closed=one.scope) for one in inside for step in _settings(one, signature))
                    for one in () if inside else search.calls_named(name, place.file):
                        yield from _settings(one, signature)

        return bool(self._answer((api["name"], caller.f_code.co_filename, caller.f_lasti), caller, start))

    def in_constructor(self, caller: _Frame, api: _Plan, kind: type) -> bool | None:
        """None where the framework builds the layer, as when it copies or loads one."""

        def start(search: Search) -> Iterator[Step] | None:
            place = search.stack[0]
            calls = search.running(place, kind.__name__)
            if place.frame is caller:
                search.check_source(place)
                return (step for call in calls for step in _built_with(call, api, is_declared=True))
            named = [call for call in calls if last_name(call.node.func) in (kind.__name__, "__init__")]
            is_declared = kind.__name__ == _short(api)
            return (step for one in named for step in _built_with(one, api, is_declared=is_declared)) if named else None

        return self._answer((api["name"], kind.__name__, "built"), caller, start)

    def in_any_constructor(self, caller: _Frame, api: _Plan, kind: type) -> bool:
        """For a layer that was not seen being built."""

        def start(search: Search) -> Iterator[Step]:
            for call in search.calls_named(kind.__name__, search.stack[0].file):
                yield from _built_with(call, api, is_declared=kind.__name__ == _short(api))

        return bool(self._answer((api["name"], kind.__name__, "found"), caller, start))

    def in_attributes(self, caller: _Frame, api: _Plan, kind: type, *, has_changed: bool) -> bool:
        """Whether the program assigns a size to a setting: of this layer by its name, or of any if it `has_changed`."""

        def start(search: Search) -> Iterator[Step]:
            settings = api["signature"]["settings"]
            names = [*settings, *(f"_{name}" for name in settings), *self._other_settings]
            owners = {last_name(call.node.func) for call in search.running(search.stack[0])}
            return self._edits(search, names, None if has_changed else owners, {one.__name__ for one in kind.__mro__})

        return bool(self._answer((api["name"], kind.__name__, has_changed), caller, start))

    def in_application(self, caller: _Frame, api: _Plan) -> bool:
        """For what a layer takes beside its input, such as an `output_size`."""

        def start(search: Search) -> Iterator[Step]:
            search.check_source(search.stack[0])
            return (step for call in search.running(search.stack[0]) for step in _settings(call, api["applied"]))

        return bool(self._answer((api["name"], "applied"), caller, start))

    def _edits(
        self, search: Search, names: Collection[str], owners: Collection[str] | None, classes: Collection[str] = ()
    ) -> Iterator[Step]:
        """What is assigned to these attributes of these owners, or of any. `self` counts only in these classes."""
        for value in (value for name in names for value in search.attributes_named(name, search.stack[0].file)):
            owner, kind = last_name(value.owner), value.scope.enclosing_class()
            is_own = kind is not None and kind.name in classes
            if is_own if owner == "self" else owner and (owners is None or owner in owners):
                yield from steps_of([value, value])  # Its other value is the constructor's, so its conditions count.

    def _answer(self, question: Any, caller: _Frame, start: Callable[[Search], Iterator[Step] | None]) -> bool | None:
        """Each is worked out once for a place and its callers, since one may give a constant and another a size."""
        places, frame = self._places, self._places.innermost(caller)
        if frame is None:
            return False
        site = question, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti, *self._hooks.source(frame)
        depth = self._depths.get(site, 0)
        if (key := (site, places.callers(frame, depth))) in self._answers:
            return self._answers[key]
        search = Search(list(places.stack(frame, self._hooks)), places.users_files(), self._layer_settings)
        try:
            steps = start(search)
            search.follow(steps or ())
            answer = None if steps is None else False
        except MayBeASize:
            answer = True
        self._depths[site] = depth = max(depth, search.depth)
        self._answers[site, places.callers(frame, depth)] = answer
        return answer


def _short(api: _Plan) -> str:
    return str(api["name"].rpartition(".")[2])


def _settings(call: Call, signature: _Plan) -> list[Step]:
    """The arguments of a call to an API that could follow the input's size."""
    settings, values = signature["settings"], without_receiver(call.node.args)
    unpacked = next((place for place, value in enumerate(values) if isinstance(value, ast.Starred)), len(values))
    positional = [value for name, value in zip(signature["positional"], values[:unpacked]) if name in settings]
    keywords = [keyword for keyword in call.node.keywords if keyword.arg is None or keyword.arg in settings]
    return [Step(value, call.scope) for value in (*positional, *values[unpacked:], *keywords)]


def _built_with(call: Call, api: _Plan, *, is_declared: bool) -> list[Step]:
    """Unless the constructor `is_declared`, it may take its arguments in another order."""
    callee = [] if last_name(call.node.func) in (_short(api), "__init__") else [call.node.func]
    others = [*callee, *([] if is_declared else call.node.args)]
    return [*_settings(call, api["signature"]), *(Step(value, call.scope) for value in others)]


def _check_operands(call: Call, signature: _Plan) -> None:
    """For weights that are made to measure on the spot. They are not followed, as to reshape them reads a size too."""
    given = zip(signature["positional"][1:], call.node.args[1:])
    nodes = (node for name, value in given if name in signature["operands"] for node in ast.walk(value))
    if any(isinstance(node, ast.Attribute) and is_a_size(node.value, node.attr) for node in nodes):
        raise MayBeASize
