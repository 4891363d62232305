"""Reads the layers of a `.keras` file from its `config.json`. Keras is never imported, so no Lambda's code can run."""

import json
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from conformance.adapters import Api, Composite, X
from conformance.casefile import limits
from conformance.casefile.calls import parse_call
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.scope import out_of_scope, sounds_padded
from conformance.importers.composites import parts_of
from conformance.importers.geometry import geometric_call, global_pool
from conformance.importers.keras_shapes import after_call, after_layer, after_merge
from conformance.importers.layer import Layer, PartialShape, Reading, Skipped, filled_in
from conformance.importers.sizes import assignments
from conformance.programs import catalog

_FUNCTIONS = {
    "MaxPool": "max_pool",
    "AveragePool": "average_pool",
    "AdaptiveMaxPool": "adaptive_max_pool",
    "AdaptiveAveragePool": "adaptive_average_pool",
    "Pad": "pad",
    "Resize": "image.resize",
}
_REDUCTIONS = {"Mean": "adaptive_avg_pool", "Max": "adaptive_max_pool", "Amax": "adaptive_max_pool"}


class _KerasTensor(NamedTuple):
    shape: PartialShape | None = None
    dtype: str = "float32"
    maker: str = ""
    """The layer of ours that gave it, if one did."""
    is_masked: bool = False


class _Feed(NamedTuple):
    first: str
    second: str


Walk = Generator[Layer | Skipped | _Feed, None, list[_KerasTensor]]
"""Yields what it finds, and returns what it knows of the outputs."""


class _Producer(NamedTuple):
    """Where a tensor of a functional model comes from."""

    layer: str
    call: int
    output: int
    recorded: _KerasTensor | None = None
    """What Keras 3 knew of it when the model was built."""


def read_keras(path: Path, shapes: Sequence[Shape]) -> list[Reading]:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("config.json") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (zipfile.BadZipFile, KeyError, RuntimeError, EOFError, zlib.error):
        message = "is not a zip archive with a config.json. Save the model again with Keras 2.13 or later"
        raise BadInput(f"{path} {message}") from None
    if len(data) > limits.FILE_BYTES:
        raise BadInput(f"{path}: its config.json is too large: the limit is {limits.FILE_BYTES >> 20} MiB")
    try:
        model = json.loads(data, object_hook=_restore_tuple)
        inputs = _inputs(model)
        return [
            _reading(given, list(_walk(model, "", [_KerasTensor(given.get(name)) for name in inputs])))
            for given in assignments(inputs, shapes)
        ]
    except (AttributeError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise BadInput(f"{path}: its config.json does not describe a Keras model ({error!r:.200})") from None


def _reading(given: dict[str, Shape], found: Sequence[Layer | Skipped | _Feed]) -> Reading:
    feeds = [(one.first, one.second) for one in found if isinstance(one, _Feed)]
    return Reading(given, [one for one in found if not isinstance(one, _Feed)], feeds)


def _restore_tuple(entry: dict[str, Any]) -> Any:
    return tuple(entry["config"]["value"]) if entry.get("class_name") == "__tuple__" else entry


def _inputs(model: Mapping[str, Any]) -> dict[str, PartialShape | None]:
    config = model["config"]
    if "input_layers" in config:
        layers = {layer["config"]["name"]: layer for layer in config["layers"]}
        names = [source.layer for source in _sources(config["input_layers"])]
        return {name: _built_for(layers[name]) for name in names}
    first = config["layers"][0] if model["class_name"] == "Sequential" and config["layers"] else model
    return {first["config"].get("name", "input"): filled_in(_built_for(first), _built_for(model))}


def _built_for(layer: Mapping[str, Any]) -> PartialShape | None:
    config = layer["config"]
    declared = config.get("batch_shape") or config.get("batch_input_shape")
    return _single_shape(declared or (layer.get("build_config") or {}).get("input_shape"))


def _sources(value: Any) -> Iterator[_Producer]:
    """The tensors in a call's arguments, or in a model's inputs or outputs, in the order that Keras flattens them."""
    if isinstance(value, dict) and value.get("class_name") == "__keras_tensor__":
        config = value["config"]
        layer, call, output = config.get("keras_history") or ("", 0, 0)
        yield _Producer(layer, call, output, _KerasTensor(_single_shape(config["shape"]), str(config["dtype"])))
    elif isinstance(value, dict):
        for key in sorted(value):
            yield from _sources(value[key])
    elif isinstance(value, list | tuple) and [type(part) for part in value[:3]] == [str, int, int]:
        yield _Producer(*value[:3])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _sources(part)


def _walk_graph(config: Mapping[str, Any], name: str, inputs: Sequence[_KerasTensor]) -> Walk:
    """A functional model: each call to each layer, once the tensors that it takes are known."""
    layers = {layer.get("name") or layer["config"]["name"]: layer for layer in config["layers"]}
    fed = dict(zip((source.layer for source in _sources(config["input_layers"])), inputs, strict=False))
    nodes = {key: layer.get("inbound_nodes") or [{}] for key, layer in layers.items()}
    outputs: dict[tuple[str, int], list[_KerasTensor]] = {}

    def call_of(source: _Producer) -> tuple[str, int]:
        # Outside a Keras 3 tensor's history, the building of a nested functional model counts as its first call.
        offset = source.recorded is None and "input_layers" in layers[source.layer]["config"]
        return source.layer, max(source.call - offset, 0)

    def tensor_of(source: _Producer) -> _KerasTensor:
        made = outputs.get(call_of(source), [])
        derived = made[source.output] if source.output < len(made) else _KerasTensor()
        recorded = source.recorded or derived
        return derived._replace(shape=filled_in(recorded.shape, derived.shape), dtype=recorded.dtype)

    ready = deque((key, number) for key in layers for number in range(len(nodes[key])))
    calls, waiting = set(ready), dict[tuple[str, int], list[tuple[str, int]]]()
    while ready:
        key, number = call = ready.popleft()
        sources = list(_sources(node := nodes[key][number]))
        if awaited := next((one for one in map(call_of, sources) if one in calls and one not in outputs), None):
            waiting.setdefault(awaited, []).append(call)
            continue
        taken = [fed[key]] if key in fed else list(map(tensor_of, sources))
        keywords = node.get("kwargs", {}) if isinstance(node, dict) else {}
        outputs[call] = yield from _walk(layers[key], _name(name, layers[key]), taken, keywords)
        ready.extendleft(reversed(waiting.pop(call, [])))
    if waiting:
        raise ValueError("its layers form a cycle")
    return list(map(tensor_of, _sources(config["output_layers"])))


def _single_shape(shape: Any) -> PartialShape | None:
    single = isinstance(shape, list | tuple) and all(size is None or type(size) is int for size in shape)
    return tuple(shape) if single else None


def _dtype(config: Mapping[str, Any]) -> str:
    """What a layer with this policy casts floats to."""
    policy = config.get("dtype") or "float32"
    name = policy if isinstance(policy, str) else policy["config"].get("name") or "float32"
    return str(name).rpartition("_from_")[2].removeprefix("mixed_")


def _walk(
    layer: Mapping[str, Any], name: str, inputs: Sequence[_KerasTensor], keywords: Mapping[str, Any] | None = None
) -> Walk:
    """One call to a layer or model."""
    kind, config = layer["class_name"], layer["config"]
    built_in = (layer.get("module") or "").partition(".")[0] in ("keras", "tf_keras")
    tensor = inputs[0] if inputs else _KerasTensor()
    if kind == "InputLayer":
        return [_KerasTensor(filled_in(tensor.shape, _built_for(layer)), _dtype(config))]
    if "input_layers" in config:
        return (yield from _walk_graph(config, name, inputs))
    # A shared layer was built for its first call alone.
    if len(layer.get("inbound_nodes") or ()) < 2:
        tensor = tensor._replace(shape=filled_in(tensor.shape, _built_for(layer)))
    if "dtype" in config and "float" in tensor.dtype:
        tensor = tensor._replace(dtype=_dtype(config))
    if kind == "Sequential":
        tensors = [tensor]
        for part in config["layers"]:
            tensors = yield from _walk(part, _name(name, part), tensors)
        return tensors
    if kind == "TimeDistributed":
        frame = tensor.shape and (tensor.shape[0], *tensor.shape[2:])
        made = yield from _walk(config["layer"], _name(name, config["layer"]), [tensor._replace(shape=frame)])
        return [one._replace(shape=tensor.shape and one.shape and (*tensor.shape[:2], *one.shape[1:])) for one in made]
    if built_in and (api := _api(kind)):
        shape: PartialShape | None = tensor.shape or ((None,) * (api.spatial + 2) if api.spatial else ())
        if not shape:
            yield Skipped(name, "the rank of its input is not known")
            return []
        given = {**config, **(keywords or {})}
        is_masked = bool(given.pop("mask", None)) or tensor.is_masked
        call, lacks = geometric_call(api, _arguments(api, given, tensor.dtype), shape, tensor.dtype)
        if is_masked and kind == "GlobalAveragePooling1D":
            yield Skipped(name or kind, "it averages only the steps that are not masked, which no operator expresses")
            return [_KerasTensor(after_call(call, shape), tensor.dtype)]
        yield Layer(name or kind, str(call), shape, tensor.dtype, lacks=lacks)
        yield _Feed(tensor.maker, name or kind)
        return [_KerasTensor(after_call(call, shape) or after_layer(kind, config, shape), tensor.dtype, name or kind)]
    if built_in and (found := catalog.find_composite(f"tf.keras.layers.{kind}")):
        return (yield from _walk_parts(found[1], name or kind, config, tensor))
    if built_in and kind in _REDUCTIONS and tensor.shape and isinstance(axes := config.get("axis"), list | tuple):
        over, keeps = sorted(axis % len(tensor.shape) for axis in axes), bool(config.get("keepdims"))
        if pool := global_pool(
            catalog.framework("tensorflow"), _REDUCTIONS[kind], tensor.shape, over, keeps_axes=keeps
        ):
            yield Layer(name or kind, str(pool[0]), tensor.shape, tensor.dtype, lacks=pool[1])
            return [_KerasTensor(after_call(pool[0], tensor.shape), tensor.dtype)]
    parts = [part for value in config.values() for part in (value if isinstance(value, list) else [value])]
    for part in filter(_is_layer, parts):
        yield from _walk(part, _name(name, part), [])
    if _has_padding(kind, config):
        yield Skipped(name or kind, f"{kind} is not a catalogued layer.{out_of_scope(kind)}")
    elif kind == "Lambda" or not built_in:
        yield Skipped(name or kind, f"{kind} is Python code, which is never run, so any padding inside it is unseen")
    shape = None
    if built_in and tensor.shape:
        others = [other.shape for other in inputs[1:]]
        shape = after_merge(kind, config, [tensor.shape, *others]) or after_layer(kind, config, tensor.shape)
    is_masked = kind == "Masking" or bool(config.get("mask_zero")) or any(one.is_masked for one in inputs)
    return [_KerasTensor(shape, _dtype(config) if "dtype" in config else tensor.dtype, is_masked=is_masked)]


def _walk_parts(composite: Composite, name: str, config: Mapping[str, Any], tensor: _KerasTensor) -> Walk:
    shape = tensor.shape or (None,) * ((composite.api.spatial or 2) + 2)
    try:
        parts = list(parts_of(composite, _arguments(composite.api, config, tensor.dtype), shape, tensor.dtype))
    except InvalidCase as error:
        yield Skipped(name, str(error))
        return []
    maker = tensor.maker
    for part in (structs.replace(part, name=f"{name}/{part.name}") for part in parts):
        yield from (part, _Feed(maker, part.name))
        maker = part.name
    return [_KerasTensor(after_call(parse_call(parts[-1].call), parts[-1].shape), tensor.dtype, maker)]


def _has_padding(kind: str, config: Mapping[str, Any]) -> bool:
    in_code = re.search(r"_pool|\.pad|conv(?!ert)", str(config.get("function")))
    in_settings = config.get("padding") or config.get("pad_to_aspect_ratio")
    return bool(sounds_padded(kind) or in_code or in_settings)


def _is_layer(part: Any) -> bool:
    """False for an initializer or a dtype policy, which Keras stores in the same form as a layer."""
    stored = isinstance(part, dict) and isinstance(part.get("config"), dict)
    return stored and ("inbound_nodes" in part or "trainable" in part["config"] or "layers" in part["config"])


def _name(parent: str, layer: Mapping[str, Any]) -> str:
    return f"{parent}/{layer['config'].get('name', layer['class_name'])}".lstrip("/")


def _api(kind: str) -> Api | None:
    name = f"tf.keras.ops.{_FUNCTIONS[kind]}" if kind in _FUNCTIONS else f"tf.keras.layers.{kind}"
    return catalog.framework("tensorflow").by_name.get(name)


def _arguments(api: Api, config: Mapping[str, Any], dtype: str) -> dict[str, Any]:
    given = {key: _lists_as_tuples(value) for key, value in config.items() if value is not None and key != "dtype"}
    if "float" in dtype and dtype != "float32":
        given["dtype"] = dtype
    return given | {key: X for key, parameter in api.all_parameters.items() if parameter.means == ("input",)}


def _lists_as_tuples(value: Any) -> Any:
    return tuple(map(_lists_as_tuples, value)) if isinstance(value, list | tuple) else value
