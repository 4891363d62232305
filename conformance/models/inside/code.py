"""A model that is Python code, in any framework that has hooks."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import numbers
import random
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from conformance.capture.inside.hooks import Hooks as CaptureHooks
from conformance.capture.inside.places import Places
from conformance.models.inside import building
from conformance.models.inside.hooks import Hooks
from conformance.models.inside.storing import Store, dtype_name, jittering
from conformance.models.inside.tracebacks import Refused, told
from conformance.models.inside.tracer import Context, Made, Tracer, replaced, users_line


class OtherFramework(Exception):
    """The model belongs to the framework that this names, and not to the worker's."""


class CodeModel:
    def __init__(self, given: dict[str, Any], places: Places, scope: dict[str, Any]) -> None:
        self.hooks, self.places = Hooks(given["hooks"], given["options"]), places
        self._convert = {name: eval(f"lambda x: {source}", scope) for name, source in given["conversions"].items()}
        built_at: dict[int, tuple[Any, Any]] = {}
        with self._noting_constructors(built_at):
            self._seed()
            self.model = build(given, self.hooks.open_file)
        packages = given["packages"][given["framework"]]
        version = CaptureHooks(given["capture_hooks"]).version
        self.context = Context(self.hooks, places, packages, version, built_at, self._roots())
        self._is_complete = False
        self.made: list[Made] = []
        """For each step of the last run that was looked into."""

    def _seed(self) -> None:
        random.seed(0)
        np.random.seed(0)
        self.hooks.seed()

    def _roots(self) -> list[Any]:
        return [part for part in building.parts_of(self.model) if isinstance(part, self.hooks.layer_classes())]

    @contextlib.contextmanager
    def _noting_constructors(self, built_at: dict[int, tuple[Any, Any]]) -> Iterator[None]:
        places = self.places

        def noting(constructor: Any) -> Any:
            @functools.wraps(constructor)
            def construct(self: Any, *args: Any, **kwargs: Any) -> None:
                built_at.setdefault(id(self), (self, users_line(places, but_of=self)))
                constructor(self, *args, **kwargs)

            construct.__signature__ = inspect.signature(constructor)  # type: ignore[attr-defined]
            return construct

        with contextlib.ExitStack() as stack:
            for kind in (kind for kind in self.hooks.layer_classes() if "__init__" in vars(kind)):
                stack.enter_context(replaced(kind, "__init__", noting(kind.__init__)))  # type: ignore[misc]
            yield

    def describe(self) -> dict[str, Any]:
        return {"inputs": self.hooks.inputs(self.model)}

    def complete(self, inputs: list[Any], names: list[str]) -> dict[str, Any]:
        """Gives a lazy model its weights, and returns a digest of them."""
        if not self._is_complete:
            for root in self.context.roots:
                self.hooks.for_inference(root)
            self._seed()
            self.model = self.hooks.completed(self.model, self.tensors(inputs))
            self.context, self._is_complete = self.context._replace(roots=self._roots()), True
        digests = (zlib.crc32(np.ascontiguousarray(array).data) for array in self.weights()["weights"])
        return {"digest": zlib.crc32(repr(list(digests)).encode())}

    def named_weights(self) -> list[tuple[str, Any]]:
        return [named for root in self.context.roots for named in self.hooks.weights(root)]

    def weights(self) -> dict[str, Any]:
        return {"weights": [self.array(self.hooks.value(weight)) for _, weight in self.named_weights()]}

    def load_weights(self, weights: list[Any]) -> dict[str, Any]:
        own = [weight for _, weight in self.named_weights()]
        if [tuple(one.shape) for one in own] != [one.shape for one in weights]:
            raise Refused("it has other layers each time that it is built")
        for weight, array in zip(own, weights):
            self.hooks.assign(weight, self.like(array, weight))
        return {}

    def array(self, tensor: Any) -> Any:
        if not self.hooks.is_tensor(tensor):
            return np.asarray(tensor)
        tensor = self.hooks.dequantized(tensor) if self.hooks.grid(tensor) else tensor
        is_foreign = dtype_name(tensor.dtype) == "bfloat16"
        return np.asarray(self._convert["to_numpy"](self._convert["to_float32"](tensor) if is_foreign else tensor))

    def like(self, array: Any, other: Any, *, is_in_its_place: bool = False) -> Any:
        tensor = self._convert["to_tensor"](np.array(array, order="C"))
        if self.hooks.grid(other):
            return self.hooks.quantized_like(tensor, other)
        tensor = tensor if dtype_name(tensor.dtype) == dtype_name(other.dtype) else self.hooks.cast(tensor, other.dtype)
        return self.hooks.laid_out_like(tensor, other) if is_in_its_place else tensor

    def tensors(self, inputs: Sequence[Any]) -> list[Any]:
        """Floats take the dtype of the model's weights."""
        first = next((one for _, one in self.named_weights() if "float" in dtype_name(one.dtype)), None)
        plain = (np.array(x, "float32" if x.dtype.kind == "f" else None, order="C") for x in inputs)
        return [
            self.like(x, first) if x.dtype.kind == "f" and first is not None else self._convert["to_tensor"](own)
            for x, own in zip(inputs, plain)
        ]

    def takes_by_name(self, names: Sequence[str]) -> bool:
        """It has parameters of all the inputs' names, and their order would not do."""
        try:
            parameters = list(inspect.signature(self.hooks.method(self.model)).parameters)
        except (TypeError, ValueError):
            return False
        return set(names) <= set(parameters) and list(names) != parameters[: len(names)]

    def caller(self, names: Sequence[str]) -> Callable[[Sequence[Any]], Any]:
        if self.takes_by_name(names):
            return lambda tensors: self.hooks.call(self.model, (), dict(zip(names, tensors)))
        return lambda tensors: self.hooks.call(self.model, tensors, {})

    def outputs(self, result: Any, name: str = "", around: tuple[int, ...] = ()) -> list[tuple[str, Any]]:
        """Each with the keys that lead to it, or with "" where it has only a position. `around` stops a circle."""
        if self.hooks.is_tensor(result) or isinstance(result, (np.ndarray, numbers.Real)):
            return [(name, result)]
        if id(result) in around or callable(result) or inspect.ismodule(result):
            return []
        if isinstance(result, (tuple, list)):
            parts = [(name and f"{name}.{place}", part) for place, part in enumerate(result)]
        else:
            members = result if isinstance(result, Mapping) else getattr(result, "__dict__", {})
            parts = [(f"{name}.{key}" if name else str(key), part) for key, part in members.items()]
        found = [one for key, part in parts for one in self.outputs(part, key, (*around, id(result)))]
        if isinstance(result, (tuple, list, Mapping)) or dataclasses.is_dataclass(result):
            return found
        return [(key, part) for key, part in found if self.hooks.is_tensor(part)]  # The rest are the object's settings.

    def run(
        self, inputs: list[Any], names: list[str], look: bool, hidden: Any, patches: dict[str, Any], jitter: Any
    ) -> dict[str, Any]:
        store, jittered = Store(), jittering(jitter)

        def seen(key: str, tensor: Any) -> Any:
            try:
                array = self.array(tensor)
            except Exception:
                return tensor  # Such as one that stands for a batch of them, under `vmap`.
            store.put(key, array, None if (grid := self.hooks.grid(tensor)) else tensor.dtype, grid)
            changed = patches[key] if key in patches else jittered(array)
            return tensor if changed is array else self.like(changed, tensor, is_in_its_place=True)

        tracer, call = Tracer(self.context, seen) if look else None, self.caller(names)
        tensors = self.tensors(list(map(jittered, inputs)))
        steps = tracer.steps if tracer else []
        try:
            with self.hooks.without_gradients():
                outputs = self.outputs(tracer.run(call, tensors) if tracer else call(tensors))
            for number, (_, tensor) in enumerate(outputs):
                store.put(f"output {number}", self.array(tensor), getattr(tensor, "dtype", None))
        except (Exception, SystemExit) as error:
            return store.reply(steps=steps, failure=told(error, self.places))
        finally:
            self.made = tracer.made if tracer and not jitter else self.made
        ends = [{"name": name, "key": tracer and tracer.key_of(tensor)} for name, tensor in outputs]
        return store.reply(steps=steps, outputs=ends)

    def details(self, step: int) -> dict[str, Any]:
        layer, weights, arguments = self.made[step]
        arrays = {name: self.array(self.hooks.value(weight)) for name, weight in weights}
        return {"weights": arrays, "settings": _settings(layer) if layer is not None else _spelt(arguments)}

    def gradients(self, inputs: list[Any], names: list[str], dys: list[Any], jitter: Any) -> dict[str, Any]:
        """By the inputs, by each step's outputs and by the weights. A tensor's is that of a zero added to it."""
        store, call, jittered, zeros = Store(), self.caller(names), jittering(jitter), {}

        def noted(key: str, tensor: Any) -> Any:
            if "float" in dtype_name(tensor.dtype):
                with contextlib.suppress(Exception):
                    array = self.array(tensor)
                    zeros[key] = self.like(np.nan_to_num(jittered(array) - array), tensor)
            return tensor

        tensors = [noted(f"input {number}", x) for number, x in enumerate(self.tensors(inputs))]
        with self.hooks.without_gradients():
            Tracer(self.context, noted).run(call, self.tensors(inputs))

        def loss(added: Sequence[Any]) -> Any:
            by_key = dict(zip(zeros, added))

            def moved(key: str, tensor: Any) -> Any:
                return tensor + by_key[key] if key in by_key else tensor

            given = [moved(f"input {number}", x) for number, x in enumerate(tensors)]
            results = (y for _, y in self.outputs(Tracer(self.context, moved).run(call, given)))
            terms = [y * self.like(dy, y) for y, dy in zip(results, dys) if dy is not None]
            return sum(self.hooks.total(term) for term in terms)

        weights = [(name, one) for name, one in self.named_weights() if "float" in dtype_name(one.dtype)]
        found = self.hooks.gradients(loss, list(zeros.values()), [weight for _, weight in weights])
        for key, gradient in zip([*zeros, *(f"weight {name}" for name, _ in weights)], found):
            if gradient is not None:
                store.put(key, self.array(gradient), gradient.dtype)
        for name, weight in weights:
            store.put(f"value {name}", self.array(self.hooks.value(weight)), weight.dtype)
        return store.reply()


def build(given: dict[str, Any], open_file: Any = None) -> Any:
    """Raises `OtherFramework`."""
    if given["form"] == "file":
        return open_file(given["location"])
    is_live = given["form"] == "live"
    found = (
        building.unpickled(given["location"]) if is_live else building.named_object(given["location"], given["name"])
    )
    model = building.built(found, given["packages"], given["name"])
    owner = building.framework_of(model, given["packages"]) or given["framework"]
    if not owner:
        raise Refused(f"{given['name']} is a {type(model).__name__}, and belongs to no framework that we know")
    if owner != given["framework"]:
        raise OtherFramework(owner)
    return model


def _settings(layer: Any) -> list[str]:
    """Its constructor's arguments, as far as it keeps them under their own names and they are not the usual ones."""
    with contextlib.suppress(TypeError, ValueError):
        found = {}
        for name, one in inspect.signature(type(layer).__init__).parameters.items():
            value = vars(layer).get(name, vars(layer).get(f"_{name}"))
            value = value.__name__ if inspect.isfunction(value) else value
            if name != "name" and (isinstance(value, float) or (_is_plain(value) and value != one.default)):
                found[name] = value
        return _spelt(found)
    return []


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, (tuple, list)) else isinstance(value, (int, float, str))


def _spelt(arguments: Mapping[str, Any]) -> list[str]:
    plain = ((name, value) for name, value in arguments.items() if _is_plain(value))
    return [repr(value) if name.isdigit() else f"{name}={value!r}" for name, value in plain]
