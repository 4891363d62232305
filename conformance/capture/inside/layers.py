"""Around a call to a declared layer, whose arguments come from its attributes or from its constructor."""

from __future__ import annotations

import contextlib
import enum
import sys
import types
import weakref
from typing import Any

from .functions import FunctionWatcher, Seen, bracketed
from .literals import PLAIN, Name, NoLiteral, written
from .places import line_of
from .recorder import Built, Plan, Positional, Recorder, reason_for


class LayerWatcher(FunctionWatcher):
    """Watches the method that computes the layer, so it sees the input that hooks and casts have left."""

    def __init__(self, recorder: Recorder, api: Plan, kind: type, method_name: str, method: Any) -> None:
        super().__init__(recorder, api)
        self._kind, self._method_name, self._settings = kind, method_name, _setting_names(recorder, api)
        self._uses = {name for name in getattr(getattr(method, "__code__", None), "co_names", ()) if name[:2] != "__"}

    def _look_up(self, args: Positional, kwargs: dict[str, Any], caller: types.FrameType, frame: Any) -> Seen:
        layer, recorder, signature = args[0], self._recorder, self._api["applied"]
        applied, tensors = recorder.read(signature, args[1:], kwargs)
        x = recorder.input_of(signature, args[1:], kwargs)
        circumstances, earlier = recorder.around(x)
        is_told = len(applied) > len(tensors) and recorder.sizes.in_application(caller, self._api)
        given = tensors, is_told, *applied.items(), *circumstances.values()
        key = line_of(frame), recorder.hooks.identity(layer), given
        # Programs change a layer after they have built it, and a new layer may get the `id` of an old one.
        state = (
            type(layer),
            _settings(layer, self._settings),
            _how_built(recorder, layer),
            recorder.hooks.weights(layer),
        )
        known, name = self._seen.get(key, (None, ""))
        if known == state:
            return Seen(name, earlier)
        self._check_class(type(layer))
        arguments = self._from_attributes(layer) if recorder.plan["reads_attributes"] else self._as_built(layer)
        circumstances = {**circumstances, "follows_size": is_told or self._follows_size(layer, caller)}
        subclasses = type(layer).__mro__[: type(layer).__mro__.index(self._kind)]
        if own := next((one for one in subclasses if self._method_name in vars(one)), None):
            circumstances = {**circumstances, "lacks": f"whatever else {own.__name__}.{self._method_name} does"}
        source = f"({arguments}){bracketed(applied, signature)}"
        return self._new(source, tensors, frame, key, circumstances, layer, state)._replace(earlier=earlier)

    def _built(self, layer: Any) -> tuple[Built | None, bool]:
        """How it, or the layer that it is a copy of, was built. And whether it still has those settings."""
        settings = repr(_settings(layer, self._settings))
        built = _how_built(self._recorder, layer) or self._recorder.built_alike.get((self._api["name"], settings))
        return built, built is not None and built.settings == settings

    def _follows_size(self, layer: Any, caller: types.FrameType) -> bool:
        (built, is_as_built), sizes = self._built(layer), self._recorder.sizes
        follows = built.follows_size if built else None
        if follows is None:
            follows = sizes.in_any_constructor(caller, self._api, type(layer))
        return follows or sizes.in_attributes(caller, self._api, type(layer), has_changed=not is_as_built)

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
        built, is_as_built = self._built(layer)
        if built is None or built.api != self._api["name"]:
            raise NoLiteral("this program did not build it, so its arguments are not known")
        if built.why_unreadable or not is_as_built:
            raise NoLiteral(built.why_unreadable or "its settings were changed after it was built")
        return built.arguments


class ConstructorWatcher:
    """Remembers how a layer was built. Nothing is left on the layer, which a program may pickle."""

    def __init__(self, recorder: Recorder, api: Plan) -> None:
        self._recorder, self._api, self._settings = recorder, api, _setting_names(recorder, api)

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        recorder, arguments, why_unreadable = self._recorder, "", ""
        follows_size: bool | None = True
        try:
            follows_size = recorder.sizes.in_constructor(sys._getframe(2), self._api, type(args[0]))
            if not recorder.plan["reads_attributes"]:
                arguments = written(recorder.read(self._api["signature"], args[1:], kwargs)[0])
        except Exception as error:
            why_unreadable = reason_for(error)
        return args[:1], Built(self._api["name"], "", follows_size, arguments, why_unreadable)

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        with contextlib.suppress(Exception):
            ([layer], built), recorder = found, self._recorder
            built = built._replace(settings=repr(_settings(layer, self._settings)))
            # A copy is known only by its settings, so it follows the size if any layer that has them does.
            alike = recorder.built_alike.get((built.api, built.settings), built)
            if built.follows_size is None:
                built = built._replace(follows_size=alike.follows_size)
            recorder.built_alike[built.api, built.settings] = alike if alike.follows_size else built
            recorder.built[id(layer)] = weakref.ref(layer), built


def _how_built(recorder: Recorder, layer: Any) -> Built | None:
    reference, built = recorder.built.get(id(layer), (None, None))
    return built if reference and reference() is layer else None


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
