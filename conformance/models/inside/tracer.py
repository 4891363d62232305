"""Follows one call of a model: which layers and functions ran, and which tensor fed which."""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from conformance.capture.inside.places import Places, line_of
from conformance.capture.inside.stand_in import StandIn, thread
from conformance.models.inside import storing
from conformance.models.inside.hooks import Hooks

_OPERATORS = {f"__{side}{name}__" for side in ("", "r", "i") for name in ("add", "sub", "mul", "truediv", "matmul")}
_TENSOR_METHODS = {*_OPERATORS, "__getitem__", "reshape", "transpose", "flatten", "mean", "max", "sum", "clip"}
UNSEEN = "code"
"""The kind of a step that stands for operations which we could not watch."""


class Context(NamedTuple):
    """What stays the same from one call to the next."""

    hooks: Hooks
    places: Places
    packages: Sequence[str]
    version: Callable[[Any], Any]
    """As in capture's hooks."""
    built_at: Mapping[int, tuple[Any, Any]]
    """By a layer's `id`: the layer, and the line that built it."""
    roots: Sequence[Any]


class Made(NamedTuple):
    """What a step was made with."""

    layer: Any
    weights: list[tuple[str, Any]]
    arguments: dict[str, Any]


class _Running(NamedTuple):
    layer: Any
    name: str
    inputs: list[str]
    first_step: int


class _Unwatched:
    def before(self, args: Any, kwargs: Any) -> None:
        return None

    def after(self, found: Any, error: Any, result: Any = None) -> None:
        """Never called, as `before` returns None."""


class Tracer:
    """`seen(key, tensor)` is told of each tensor that a step gives, and returns the one that the model goes on with.

    A step is a layer of the framework's own, or with `functions` a function that is called outside those.
    """

    def __init__(self, context: Context, seen: Callable[[str, Any], Any], *, functions: bool = True) -> None:
        self._context, self._hooks, self._seen, self._functions = context, context.hooks, seen, functions
        self.steps: list[dict[str, Any]] = []
        self.made: list[Made] = []
        self._known: dict[int, tuple[Any, str, Any]] = {}
        """By a living tensor's `id`: a reference to it, its key and its version."""
        self._unused: dict[str, int] = {}
        """The tensors that no step has taken yet, each with the number of the step that gave it."""
        self._running: list[_Running] = []
        self._names: dict[int, str] = {}
        self._calls = collections.Counter[tuple[str, str]]()
        """By name and kind. Those that gave no new tensor count too, so that keys stay the same from run to run."""
        self._is_busy = False
        self._namespaces = self._hooks.namespaces()
        for root in context.roots:
            self._learn_names(root, "" if len(context.roots) == 1 else type(root).__name__)

    def run(self, model: Callable[[Sequence[Any]], Any], tensors: Sequence[Any]) -> Any:
        for number, tensor in enumerate(tensors):
            self._remember(f"input {number}", tensor)
        self._running = [_Running(None, "", list(self._unused), 0)]
        with contextlib.ExitStack() as stack:
            for owner, name, replacement in list(self._replacements()):
                stack.enter_context(replaced(owner, name, replacement))
            if self._functions:
                stack.enter_context(self._hooks.tracing(self))
            stack.callback(setattr, thread, "around", None)
            thread.around = self.function if self._functions else None
            result = model(tensors)
            with self._busy():
                return self._mapped(self._adopted, result)

    def key_of(self, tensor: Any) -> str | None:
        return self._known[id(tensor)][1] if id(tensor) in self._known else None

    def _replacements(self) -> Iterator[tuple[Any, str, Any]]:
        for kind in {kind for base in self._hooks.layer_classes() for kind in _family(base)}:
            if "__call__" in vars(kind):
                yield kind, "__call__", self._layer_method(vars(kind)["__call__"])
        for owner in (self._namespaces or ()) if self._functions else ():
            is_class = isinstance(owner, type)
            for name in _TENSOR_METHODS if is_class else [name for name in vars(owner) if name[0] != "_"]:
                value = inspect.getattr_static(owner, name, None)
                if type(value) is not StandIn and callable(value) and not isinstance(value, type):
                    yield owner, name, StandIn(value, f"{owner.__name__}.{name}", _Unwatched())

    def _layer_method(self, method: Any) -> Any:
        @functools.wraps(method)
        def call(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
            bound = method.__get__(layer, type(layer))
            if self._is_busy:
                return bound(*args, **kwargs)
            if self._running[-1].layer is layer:
                return bound(*args, **kwargs)  # Its base class's method.
            return self._layer(layer, bound, args, kwargs)

        return call

    def _layer(self, layer: Any, call: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with self._busy():
            if id(layer) not in self._names:
                self._learn_names(layer, type(layer).__name__)
            name = self._hooks.name(layer) or self._names[id(layer)]
            args = (*self._mapped(self._adopted, args[:1]), *args[1:])
            home = type(layer).__module__.partition(".")[0]
            if home in self._context.packages and not self._hooks.is_composite(layer):
                return self._step(name or type(layer).__name__, type(layer).__name__, layer, call, args, kwargs)
            self._running.append(_Running(layer, name, self._keys((args, kwargs)), len(self.steps)))
        try:
            result = call(*args, **kwargs)
            with self._busy():
                return self._mapped(self._adopted, result) if self._namespaces or not self._functions else result
        finally:
            self._running.pop()

    def function(self, path: str, call: Any, args: tuple[Any, ...], kwargs: dict[str, Any], name: str = "") -> Any:
        """Makes the call. It goes by the name of the layer that makes it, unless it has one of its own."""
        if self._is_busy:
            return call(*args, **kwargs)
        with self._busy():
            holder, kind = self._running[-1], path.rpartition(".")[2].strip("_")
            if args and args[0] is holder.layer is not None:
                return self._step(holder.name, type(holder.layer).__name__, holder.layer, call, args, kwargs)
            if self._namespaces and self._unused and not self._keys((args, kwargs)):
                args = (*self._mapped(self._adopted, args[:1]), *args[1:])
            if not self._keys((args, kwargs)):
                return call(*args, **kwargs)
            return self._step(name or holder.name or kind, kind, None, call, args, kwargs)

    def _step(self, name: str, kind: str, layer: Any, call: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given, thread.recorded = self._tensors((args, kwargs)), []
        inputs = self._keys(given)
        self._calls[name, kind] += 1
        try:
            result = call(*args, **kwargs)
        finally:
            calls, thread.recorded = thread.recorded, None
        results = self._tensors(args[:1] if result is None and kind == "setitem" else result)
        if not (new := [tensor for tensor in results if self._is_new(tensor)]):
            return result
        if layer is None:
            named = [*((str(place), value) for place, value in enumerate(args)), *kwargs.items()]
            weights = [(key, one) for key, one in named if self._hooks.is_tensor(one) and id(one) not in self._known]
            made = Made(None, weights, {key: value for key, value in named if not self._tensors(value)})
        else:
            made = Made(layer, list(self._hooks.weights(layer)), {})
        shapes = [weight.shape for _, weight in made.weights if "float" in storing.dtype_name(weight.dtype)]
        more = {"weight_axes": storing.weight_axes(shapes), "logged": calls[0] if len(calls) == 1 else ""}
        more["activation"] = getattr(getattr(layer, "activation", None), "__name__", "")
        replacements = self._record(name, kind, made, inputs, new, more, given)
        return self._mapped(lambda tensor: replacements.get(id(tensor), tensor), result)

    def _record(
        self,
        name: str,
        kind: str,
        made: Made,
        inputs: list[str],
        results: list[Any],
        more: dict[str, Any],
        given: Sequence[Any] = (),
    ) -> dict[int, Any]:
        """Returns what to go on with, by each result's `id`."""
        keys = [f"step {name} {kind} {self._calls[name, kind]} {place}" for place in range(len(results))]
        replacements = {}
        for key in inputs[-1:] if kind == UNSEEN else inputs:
            self._unused.pop(key, None)
        for key, tensor in zip(keys, results):
            chosen = self._seen(key, tensor)
            if chosen is not tensor and any(tensor is one for one in given):
                chosen = self._hooks.overwrite(tensor, chosen)
            self._remember(key, tensor)
            self._remember(key, chosen)
            replacements[id(tensor)] = chosen
        self.steps.append(storing.step(name, kind, inputs, keys, origin=self._origin(made.layer), **more))
        self.made.append(made)
        return replacements

    def _adopted(self, tensor: Any) -> Any:
        """A tensor that no step gave comes, for all we know, from those that no step has taken."""
        if id(tensor) in self._known:
            return tensor
        holder = self._running[-1]
        inputs = [key for key, number in self._unused.items() if number >= holder.first_step]
        inputs = inputs or (self.steps[-1]["outputs"] if len(self.steps) > holder.first_step else holder.inputs)
        self._calls[holder.name or UNSEEN, UNSEEN] += 1
        made = Made(holder.layer if len(self.steps) == holder.first_step else None, [], {})
        return self._record(holder.name or UNSEEN, UNSEEN, made, inputs, [tensor], {"is_guessed": True})[id(tensor)]

    def _origin(self, layer: Any) -> tuple[str, int] | None:
        """Where a layer was built, or a function called. Failing that, where a layer around it was built."""
        built_at = self._context.built_at
        around = (built_at[id(one.layer)][1] for one in reversed(self._running) if id(one.layer) in built_at)
        own = built_at[id(layer)][1] if id(layer) in built_at else None
        return own or users_line(self._context.places) or next(around, None)

    def _learn_names(self, root: Any, own: str) -> None:
        self._names.setdefault(id(root), own)
        for name, layer in self._hooks.layers(root):
            self._names.setdefault(id(layer), f"{own}.{name}" if own else name)

    def _remember(self, key: str, tensor: Any) -> None:
        known, number = self._known, id(tensor)
        try:
            reference: Any = weakref.ref(tensor, lambda _: known.pop(number, None))
        except TypeError:
            reference = tensor
        known[number] = reference, key, self._version(tensor)
        self._unused[key] = len(self.steps)

    def _is_new(self, tensor: Any) -> bool:
        return id(tensor) not in self._known or self._known[id(tensor)][2] != self._version(tensor)

    def _version(self, tensor: Any) -> Any:
        try:
            return self._context.version(tensor)
        except Exception:
            return object()

    def _tensors(self, value: Any) -> list[Any]:
        if self._hooks.is_tensor(value):
            return [value]
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, (tuple, list)) else ()
        return [tensor for part in parts for tensor in self._tensors(part)]

    def _keys(self, value: Any) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.key_of, self._tensors(value)))))

    def _mapped(self, change: Callable[[Any], Any], value: Any) -> Any:
        if self._hooks.is_tensor(value):
            return change(value)
        if isinstance(value, dict):
            for key, part in list(value.items()):
                if (changed := self._mapped(change, part)) is not part:
                    value[key] = changed
        elif isinstance(value, (tuple, list)):
            parts = [self._mapped(change, part) for part in value]
            if any(new is not old for new, old in zip(parts, value)):
                return type(value)(*parts) if hasattr(value, "_make") else type(value)(parts)
        return value

    @contextlib.contextmanager
    def _busy(self) -> Iterator[None]:
        """What runs now is our own work, or a part of one step."""
        before, self._is_busy, thread.around = (self._is_busy, thread.around), True, None
        try:
            yield
        finally:
            self._is_busy, thread.around = before


def users_line(places: Places, but_of: Any = None) -> tuple[str, int] | None:
    """The innermost line of the user's that is running, outside the methods of the object `but_of`."""
    frame = places.innermost(sys._getframe())
    while frame and but_of is not None and _is_method(frame, but_of):
        frame = places.innermost(frame.f_back)
    return line_of(frame)


def _is_method(frame: Any, of: Any) -> bool:
    return bool(frame.f_code.co_varnames[:1] == ("self",) and frame.f_locals.get("self") is of)


def _family(kind: type) -> Iterator[type]:
    yield kind
    subclasses: list[type] = type.__subclasses__(kind)
    for subclass in subclasses:
        yield from _family(subclass)


@contextlib.contextmanager
def replaced(owner: Any, name: str, replacement: Any) -> Iterator[None]:
    """Where the owner lets itself be changed."""
    own = vars(owner).get(name)
    try:
        setattr(owner, name, replacement)
    except (TypeError, AttributeError):
        yield
        return
    try:
        yield
    finally:
        delattr(owner, name) if own is None else setattr(owner, name, own)
