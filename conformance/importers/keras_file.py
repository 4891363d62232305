"""Reads the layers of a `.keras` file from its `config.json`. Keras is never imported, so no Lambda's code can run."""

import json
import zipfile
import zlib
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from conformance.adapters.call import Call, X
from conformance.casefile import limits
from conformance.core.errors import BadInput
from conformance.importers.keras_shapes import after_call, after_layer
from conformance.importers.layer import Layer, PartialShape, Skipped, filled_in
from conformance.lowering import catalog

_FUNCTIONS = {
    "MaxPool": "max_pool",
    "AveragePool": "average_pool",
    "AdaptiveMaxPool": "adaptive_max_pool",
    "AdaptiveAveragePool": "adaptive_average_pool",
    "Pad": "pad",
}


class _Tensor(NamedTuple):
    shape: PartialShape | None = None
    dtype: str = "float32"


Walk = Generator[Layer | Skipped, None, _Tensor]
"""Yields what it finds, and returns what it knows of the output."""


def read_keras(path: Path) -> list[Layer | Skipped]:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("config.json") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (zipfile.BadZipFile, KeyError, RuntimeError, EOFError, zlib.error):
        message = "is not a zip archive with a config.json. Save the model again with Keras 2.13 or later"
        raise BadInput(f"{path} {message}") from None
    if len(data) > limits.FILE_BYTES:
        raise BadInput(f"{path}: its config.json is too large: the limit is {limits.FILE_BYTES >> 20} MiB")
    try:
        return list(_walk(json.loads(data, object_hook=_restore_tuple), "", _Tensor()))
    except (AttributeError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise BadInput(f"{path}: its config.json does not describe a Keras model ({error!r:.200})") from None


def _restore_tuple(entry: dict[str, Any]) -> Any:
    return tuple(entry["config"]["value"]) if entry.get("class_name") == "__tuple__" else entry


def _walk(layer: Mapping[str, Any], name: str, guess: _Tensor) -> Walk:
    """One layer or model, for each time that it is called. `guess` serves where the file records no input."""
    result = _Tensor()
    for node in layer.get("inbound_nodes") or [{}]:
        node = node if isinstance(node, dict) else {}
        tensor = _recorded_input(layer, node, guess)
        result = yield from _walk_call(layer, name, tensor, node.get("kwargs", {}))
    return result


def _recorded_input(layer: Mapping[str, Any], node: Mapping[str, Any], guess: _Tensor) -> _Tensor:
    config = layer["config"]
    for argument in (*node.get("args", ()), *node.get("kwargs", {}).values()):
        if isinstance(argument, dict) and argument.get("class_name") == "__keras_tensor__":
            return _Tensor(_single_shape(argument["config"]["shape"]), str(argument["config"]["dtype"]))
    if layer["class_name"] == "InputLayer":
        declared = _single_shape(config.get("batch_shape") or config.get("batch_input_shape"))
        return _Tensor(filled_in(guess.shape, declared), _dtype(config))
    built_for = _single_shape((layer.get("build_config") or {}).get("input_shape"))
    return guess._replace(shape=filled_in(built_for, guess.shape))


def _single_shape(shape: Any) -> PartialShape | None:
    single = isinstance(shape, list | tuple) and all(size is None or type(size) is int for size in shape)
    return tuple(shape) if single else None


def _dtype(config: Mapping[str, Any]) -> str:
    """What a layer with this policy casts floats to."""
    policy = config.get("dtype") or "float32"
    name = policy if isinstance(policy, str) else policy["config"].get("name") or "float32"
    return str(name).rpartition("_from_")[2].removeprefix("mixed_")


def _walk_call(layer: Mapping[str, Any], name: str, tensor: _Tensor, keywords: Mapping[str, Any]) -> Walk:
    kind, config = layer["class_name"], layer["config"]
    built_in = (layer.get("module") or "").partition(".")[0] in ("keras", "tf_keras")
    if "dtype" in config and "float" in tensor.dtype:
        tensor = tensor._replace(dtype=_dtype(config))
    if kind == "Sequential":
        for part in config["layers"]:
            tensor = yield from _walk(part, _name(name, part), tensor)
        return tensor
    if kind == "TimeDistributed":
        frame = tensor.shape and (tensor.shape[0], *tensor.shape[2:])
        after = yield from _walk(config["layer"], _name(name, config["layer"]), tensor._replace(shape=frame))
        return after._replace(shape=tensor.shape and after.shape and (*tensor.shape[:2], *after.shape[1:]))
    if built_in and (call := _call(layer, keywords, tensor.dtype)):
        spatial = catalog.find_api(call.api)[1].spatial
        shape: PartialShape | None = tensor.shape or ((None,) * (spatial + 2) if spatial else ())
        if not shape:
            yield Skipped(name, "the rank of its input is not known")
            return _Tensor()
        yield Layer(name or kind, str(call), shape, tensor.dtype)
        return tensor._replace(shape=after_call(call, shape))
    parts = [part for value in config.values() for part in (value if isinstance(value, list) else [value])]
    for part in parts:
        if _is_layer(part):
            yield from _walk(part, _name(name, part), _Tensor())
    if "Pool" in kind or "Pad" in kind or any(word in str(config.get("function")) for word in ("_pool", ".pad")):
        yield Skipped(name or kind, f"{kind} is not a catalogued layer")
    elif kind == "Lambda" or not (built_in or "input_layers" in config):
        yield Skipped(name or kind, f"{kind} is Python code, which is never run, so any pooling inside it is unseen")
    shape = after_layer(kind, config, tensor.shape) if built_in and tensor.shape else None
    return tensor if kind == "InputLayer" else _Tensor(shape, _dtype(config) if "dtype" in config else tensor.dtype)


def _is_layer(part: Any) -> bool:
    """False for an initializer or a dtype policy, which Keras stores in the same form as a layer."""
    stored = isinstance(part, dict) and isinstance(part.get("config"), dict)
    return stored and ("inbound_nodes" in part or "trainable" in part["config"] or "layers" in part["config"])


def _name(parent: str, layer: Mapping[str, Any]) -> str:
    return f"{parent}/{layer['config'].get('name', layer['class_name'])}".lstrip("/")


def _call(layer: Mapping[str, Any], keywords: Mapping[str, Any], dtype: str) -> Call | None:
    kind = layer["class_name"]
    name = f"tf.keras.ops.{_FUNCTIONS[kind]}" if kind in _FUNCTIONS else f"tf.keras.layers.{kind}"
    if (api := catalog.framework("tensorflow").by_name.get(name)) is None:
        return None
    given = {
        key: _lists_as_tuples(value) for key, value in {**layer["config"], **keywords}.items() if value is not None
    }
    given = {key: value for key, value in given.items() if key not in ("name", "dtype")}
    if "float" in dtype and dtype != "float32":
        given["dtype"] = dtype
    inputs = {key: X for key, parameter in api.all_parameters.items() if parameter.means == ("input",)}
    return api.call(given | inputs)


def _lists_as_tuples(value: Any) -> Any:
    return tuple(map(_lists_as_tuples, value)) if isinstance(value, list | tuple) else value
