"""Hooks for `conformance compare`. Keras may be running on another backend, and TensorFlow then be missing."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import keras

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.
tf: Any = None if OPTIONS["mode"].startswith("keras-") else importlib.import_module("tensorflow")
_OPERATION = getattr(keras, "Operation", keras.layers.Layer)


def is_tensor(value: Any) -> bool:
    return bool(isinstance(value, tf.Tensor) if tf else keras.ops.is_tensor(value))


def layer_classes() -> tuple[type, ...]:
    return (_OPERATION, *([tf.Module] if tf else []))


def layers(model: Any) -> Iterable[tuple[str, Any]]:
    if hasattr(model, "_flatten_layers"):
        return [(layer.name, layer) for layer in model._flatten_layers(include_self=False)]
    inner = ((key, one) for key, one in vars(model).items() if isinstance(one, layer_classes()))
    return [(f"{key}{name}", layer) for key, one in inner for name, layer in [("", one), *_dotted(layers(one))]]


def _dotted(named: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    return [(f".{name}", layer) for name, layer in named]


def name(layer: Any) -> str | None:
    return str(layer.name) if isinstance(layer, _OPERATION) else None


def weights(layer: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(layer, _OPERATION):
        return [(getattr(one, "path", one.name), one) for one in getattr(layer, "weights", ())]
    # A module does not see the variables inside a Keras layer.
    inner = [one for _, member in layers(layer) if isinstance(member, _OPERATION) for one in member.weights]
    every = {id(one): one for one in (*layer.variables, *inner)}.values()
    return [(f"{place}/{one.name}", one) for place, one in enumerate(every)]


def seed() -> None:
    keras.utils.set_random_seed(0)


def open_file(path: str) -> Any:
    return keras.saving.load_model(path, compile=False, safe_mode=True)


def _symbolic_inputs(model: Any) -> list[Any]:
    try:
        return list(model.inputs or ())
    except (AttributeError, ValueError):
        return []


def inputs(model: Any) -> list[dict[str, Any]] | None:
    dtypes = {"bfloat16": "float32"}
    return [
        {"name": one.name, "shape": list(one.shape), "dtype": dtypes.get(dtype, dtype)}
        for one in _symbolic_inputs(model)
        for dtype in [getattr(one.dtype, "name", one.dtype)]
    ] or None


def completed(model: Any, tensors: Sequence[Any]) -> Any:
    if not _symbolic_inputs(model):
        call(model, tensors, {})
    return model


def method(model: Any) -> Any:
    return model.call if isinstance(model, keras.layers.Layer) else model


def is_called_plainly(model: Any) -> bool:
    return not isinstance(model, keras.layers.Layer)


def call(model: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if is_called_plainly(model):
        return model(*args, **kwargs)
    structure = getattr(model, "_inputs_struct", None)
    if isinstance(structure, (dict, list, tuple)) and len(args) == len(_symbolic_inputs(model)):
        given = dict(zip(map(id, model.inputs), args))
        return model(keras.tree.map_structure(lambda one: given[id(one)], structure), training=False)
    takes_one = len(args) > 1 and model.call.__code__.co_argcount <= len(args)
    return model(*([list(args)] if takes_one else args), **kwargs, training=False)


@contextlib.contextmanager
def tracing(tracer: Any) -> Iterator[None]:
    tf and tf.config.run_functions_eagerly(True)
    try:
        yield
    finally:
        tf and tf.config.run_functions_eagerly(False)


def namespaces() -> list[Any]:
    own = [tf, tf.nn, tf.math, tf.image, tf.Tensor] if tf else []
    return [*own, *filter(None, [sys.modules.get("keras.ops")])]


def value(weight: Any) -> Any:
    return tf.convert_to_tensor(weight) if tf else getattr(weight, "value", weight)


def cast(tensor: Any, dtype: Any) -> Any:
    return (tf or keras.ops).cast(tensor, dtype)


def total(tensor: Any) -> Any:
    return tf.reduce_sum(tensor)


def gradients(loss: Any, tensors: Sequence[Any], weights: Sequence[Any]) -> Sequence[Any]:
    if not tf:
        raise NotImplementedError("Keras has gradients here only on TensorFlow")
    variables = [weight if isinstance(weight, tf.Variable) else weight.value for weight in weights]
    with tf.GradientTape() as tape:
        tape.watch(list(tensors))
        result = loss(tensors)
    return [one if one is None else tf.convert_to_tensor(one) for one in tape.gradient(result, [*tensors, *variables])]
