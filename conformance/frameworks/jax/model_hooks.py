"""Hooks for `conformance compare`. A model is a function, a module of `nnx`, or one of `linen`.

That may come bound, or with its variables as `(module, variables)`. Otherwise it is initialised here.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import jax

_INFERENCE = {"train": False, "training": False, "is_training": False, "deterministic": True}


def _is_module(candidate: Any, package: str) -> bool:
    return package in sys.modules and isinstance(candidate, sys.modules[package].Module)


class _Leaf:
    """One array among a `linen` model's variables."""

    def __init__(self, holder: dict[str, Any], key: str) -> None:
        self._holder, self._key = holder, key
        self.shape, self.dtype = holder[key].shape, holder[key].dtype

    def __getitem__(self, whole: Any) -> Any:
        return self._holder[self._key]

    def set_value(self, array: Any) -> None:
        self._holder[self._key] = array


def _leaves(tree: Any, path: str = "") -> Iterable[tuple[str, _Leaf]]:
    for key, value in tree.items():
        if hasattr(value, "items"):
            yield from _leaves(value, f"{path}{key}/")
        elif hasattr(value, "shape"):
            yield f"{path}{key}", _Leaf(tree, key)


def _for_inference(module: Any) -> dict[str, bool]:
    parameters = inspect.signature(module.__call__).parameters
    return {name: value for name, value in _INFERENCE.items() if name in parameters}


class _Applied:
    def __init__(self, module: Any, variables: Any) -> None:
        self.module, self.variables = module, sys.modules["flax.core"].unfreeze(variables)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.module.apply(self.variables, *args, **kwargs, **_for_inference(self.module))


def is_tensor(value: Any) -> bool:
    return isinstance(value, jax.Array)


def layer_classes() -> tuple[type, ...]:
    return (_Applied, *(sys.modules[name].Module for name in ("flax.linen", "flax.nnx") if name in sys.modules))


def _members(model: Any, kind: str) -> list[tuple[str, Any]]:
    nnx = sys.modules["flax.nnx"]
    found = ((path, member) for path, member in nnx.iter_graph(model) if isinstance(member, getattr(nnx, kind)))
    return [(".".join(map(str, path)), member) for path, member in found if path]


def layers(model: Any) -> Iterable[tuple[str, Any]]:
    return _members(model, "Module") if _is_module(model, "flax.nnx") else []


def name(layer: Any) -> str | None:
    return "/".join(layer.path) if _is_module(layer, "flax.linen") and layer.scope else None


def is_composite(layer: Any) -> bool:
    kind = type(layer).__name__
    return kind == "Sequential" or "Attention" in kind or any(type(one).__name__ != "Rngs" for _, one in layers(layer))


def weights(layer: Any) -> Iterable[tuple[str, Any]]:
    if _is_module(layer, "flax.nnx"):
        stored = (
            one for one in _members(layer, "Variable") if not isinstance(one[1], sys.modules["flax.nnx"].RngState)
        )
        return [(path, variable) for path, variable in stored if hasattr(variable.get_value(), "shape")]
    return list(_leaves(layer.variables)) if isinstance(layer, _Applied) or layer.scope else []


def for_inference(layer: Any) -> None:
    if _is_module(layer, "flax.nnx"):
        layer.eval()


def completed(model: Any, tensors: Sequence[Any]) -> Any:
    if isinstance(model, tuple):
        return _Applied(*model)
    if not _is_module(model, "flax.linen"):
        return model
    if model.scope:
        return _Applied(*model.unbind())
    return _Applied(model, model.init(jax.random.key(0), *tensors, **_for_inference(model)))


def method(model: Any) -> Any:
    return model.module.__call__ if isinstance(model, _Applied) else model


def tracing(tracer: Any) -> Any:
    return jax.disable_jit()


def namespaces() -> list[Any]:
    flax = [sys.modules[name] for name in ("flax.linen", "flax.nnx") if name in sys.modules]
    return [jax.nn, jax.numpy, jax.image, *flax, type(jax.numpy.zeros(())), jax.core.Tracer]


def value(weight: Any) -> Any:
    return weight if is_tensor(weight) else weight[...]


def assign(weight: Any, tensor: Any) -> None:
    weight.set_value(tensor)


def gradients(loss: Any, tensors: Sequence[Any], weights: Sequence[Any]) -> Sequence[Any]:
    arrays = list(map(value, weights))

    def put(given: Sequence[Any]) -> None:
        for weight, array in zip(weights, given):
            # A variable of `nnx` refuses a value from another level of tracing than its own.
            weight.set_value(array) if isinstance(weight, _Leaf) else object.__setattr__(weight, "_raw_value", array)

    def of(given: Sequence[Any], stored: Sequence[Any]) -> Any:
        put(stored)
        return loss(given)

    try:
        by_tensors, by_weights = jax.grad(of, (0, 1))(list(tensors), arrays)
    finally:
        put(arrays)
    return [*by_tensors, *by_weights]
