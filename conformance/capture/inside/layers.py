"""Around a call to a declared layer, whose arguments come from its attributes or from its constructor."""

from __future__ import annotations

import contextlib
import enum
import types
from typing import Any

from .functions import REPEAT, FunctionWatcher, bracketed
from .literals import PLAIN, Name, NoLiteral, written
from .places import line_of
from .recorder import Plan, Positional, Recorder, reason_for

_BUILT_WITH = "_conformance_built_with"


class LayerWatcher(FunctionWatcher):
    """Watches the method that computes the layer, so it sees the input that hooks and casts have left."""

    def __init__(self, recorder: Recorder, api: Plan, kind: type, method: Any) -> None:
        super().__init__(recorder, api)
        self._kind, self._settings = kind, _setting_names(recorder, api)
        self._state = self._settings if recorder.plan["reads_attributes"] else [*self._settings, _BUILT_WITH]
        self._uses = {name for name in getattr(getattr(method, "__code__", None), "co_names", ()) if name[:2] != "__"}

    def _look_up(self, args: Positional, kwargs: dict[str, Any], frame: types.FrameType | None) -> Any:
        layer, recorder, signature = args[0], self._recorder, self._api["applied"]
        applied, tensors = recorder.read(signature, args[1:], kwargs)
        key = line_of(frame), recorder.hooks.identity(layer), tensors, *applied.items()
        # Programs change a layer after they have built it, and a new layer may get the `id` of an old one.
        state = type(layer), _settings(layer, self._state)
        if self._seen.get(key) == state:
            return REPEAT
        self._check_class(type(layer))
        arguments = self._from_attributes(layer) if recorder.plan["reads_attributes"] else self._as_built(layer)
        return self._new(f"({arguments}){bracketed(applied, signature)}", tensors, frame, key, layer=layer, state=state)

    def _check_class(self, kind: type) -> None:
        """Raises if a subclass overrides a method that the layer's computation calls, as it may then mean anything."""
        for subclass in kind.__mro__[: kind.__mro__.index(self._kind)]:
            for name in self._uses.intersection(vars(subclass)):
                if isinstance(vars(subclass)[name], types.FunctionType) and hasattr(self._kind, name):
                    raise NoLiteral(f"{subclass.__name__} has its own {name}")

    def _from_attributes(self, layer: Any) -> str:
        signature = self._api["signature"]
        arguments = {name: Name(name) for name in signature["constants"]}
        for name, value in self._recorder.hooks.arguments(layer, signature["all"]).items():
            # A word, such as an activation's name, is kept so that the case can say that it leaves it out.
            if name not in arguments and (name not in signature["ignored"] or type(value) is str):
                arguments[name] = self._recorder.literal(name, value)
        return written(arguments)

    def _as_built(self, layer: Any) -> str:
        built = vars(layer).get(_BUILT_WITH)
        if built is None or built[0] != self._api["name"]:
            raise NoLiteral("this program did not build it, so its arguments are not known")
        _, arguments, why_not, settings = built
        if why_not or settings != repr(_settings(layer, self._settings)):
            raise NoLiteral(why_not or "its settings were changed after it was built")
        return str(arguments)


class ConstructorWatcher:
    """Leaves a layer's arguments on it, as text, so that they follow it into a copy."""

    def __init__(self, recorder: Recorder, api: Plan) -> None:
        self._recorder, self._api, self._settings = recorder, api, _setting_names(recorder, api)

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        try:
            return args[:1], written(self._recorder.read(self._api["signature"], args[1:], kwargs)[0]), ""
        except Exception as error:
            return args[:1], "", reason_for(error)

    def after(self, found: Any, error: BaseException | None) -> None:
        with contextlib.suppress(Exception):
            [layer], arguments, why_not = found
            vars(layer)[_BUILT_WITH] = self._api["name"], arguments, why_not, repr(_settings(layer, self._settings))


def _setting_names(recorder: Recorder, api: Plan) -> list[str]:
    """The attributes in which a layer may keep its arguments."""
    names = [name for name in api["signature"]["all"] if name not in api["signature"]["ignored"]]
    if recorder.plan["reads_attributes"]:
        return names
    return [*names, *(f"_{name}" for name in names), *recorder.plan["other_settings"]]


def _settings(layer: Any, names: list[str]) -> list[Any]:
    return [value if type(value) in PLAIN else _snapshot(value) for value in map(vars(layer).get, names)]


def _snapshot(value: Any) -> Any:
    """A copy to compare with the setting at a later call. None for a tensor or any other object, which is not read."""
    if isinstance(value, (tuple, list)):
        return tuple(value)
    if isinstance(value, enum.Enum):
        return value
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return value.tolist()
    return None
