"""Models in a runtime's own format. Their tensors can be seen, but not replaced."""

from __future__ import annotations

from typing import Any

import numpy as np

from conformance.models.inside import storing


class LiteRtModel:
    def __init__(self, path: str) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._plain = Interpreter(model_path=path)
        self._looking = Interpreter(model_path=path, experimental_preserve_all_tensors=True)
        self._nodes: list[Any] = []
        self._constants: set[int] = set()

    def describe(self) -> dict[str, Any]:
        """A quantised input is given as real numbers."""
        inputs = [
            {
                "name": self._names("inputs").get(one["index"], one["name"]),
                "shape": [int(size) if size >= 0 else None for size in one["shape_signature"]],
                "dtype": "float32" if one["quantization"][0] else np.dtype(one["dtype"]).name,
            }
            for one in self._plain.get_input_details()
        ]
        return {"inputs": inputs, "has_order": False}

    def _names(self, end: str) -> dict[int, str]:
        signatures = self._plain._get_full_signature_list().values()
        return {index: name for signature in signatures for name, index in signature[end].items()}

    def run(
        self, inputs: list[Any], names: list[str], look: bool, hidden: Any, patches: dict[str, Any], jitter: Any
    ) -> dict[str, Any]:
        interpreter, store = self._looking if look else self._plain, storing.Store()
        given = interpreter.get_input_details()
        for one, x in zip(given, inputs):
            interpreter.resize_tensor_input(one["index"], x.shape)
        interpreter.allocate_tensors()
        for one, x in zip(given, inputs):
            interpreter.set_tensor(one["index"], storing.integers(storing.jittered(x, jitter), _grid(one)))
        interpreter.invoke()
        tensors = {one["index"]: one for one in interpreter.get_tensor_details()}
        keys, steps = {one["index"]: f"input {number}" for number, one in enumerate(given)}, []
        self._nodes = [] if look else self._nodes
        for node in interpreter._get_ops_details() if look else ():
            taken = [keys[index] for index in node["inputs"] if index in keys]
            if not taken or node["op_name"] in ("SHAPE", "DELEGATE"):
                continue
            stored = [tensors[index] for index in node["inputs"] if index not in keys and index in tensors]
            stored = [one for one in stored if np.dtype(one["dtype"]).kind == "f" or one["quantization"][0]]
            keys.update({index: f"tensor {index}" for index in node["outputs"]})
            for index in node["outputs"]:
                store.put(keys[index], _real(interpreter, tensors[index]), grid=_grid(tensors[index]))
            name, outputs = tensors[node["outputs"][0]]["name"].split(";")[0], [keys[one] for one in node["outputs"]]
            axes = storing.weight_axes(one["shape"] for one in stored)
            steps.append(storing.step(name, node["op_name"], taken, outputs, weight_axes=axes))
            self._nodes.append(stored)
        ends = interpreter.get_output_details()
        for number, one in enumerate(ends):
            store.put(f"output {number}", _real(interpreter, one))
        named = self._names("outputs")
        results = [{"name": named.get(one["index"], one["name"]), "key": keys.get(one["index"])} for one in ends]
        return store.reply(steps=steps, outputs=results)

    def details(self, step: int) -> dict[str, Any]:
        return {"weights": {one["name"]: _real(self._looking, one) for one in self._nodes[step]}, "settings": []}


def _grid(tensor: dict[str, Any]) -> storing.Grid | None:
    scale, zero_point = tensor["quantization"]
    return (np.dtype(tensor["dtype"]).name, scale, zero_point) if scale else None


def _real(interpreter: Any, tensor: dict[str, Any]) -> Any:
    return storing.real(interpreter.get_tensor(tensor["index"]), _grid(tensor))


class OpenVinoModel:
    """`route` is the file of OpenVINO's `Runtime`, which has imported it and holds its settings."""

    def __init__(self, path: str, route: Any) -> None:
        self._core, self._config = route.openvino.Core(), route.CONFIG
        self._model = self._core.read_model(path)
        self._compiled: dict[str, Any] = {}
        self._keys = {_port(one): f"input {number}" for number, one in enumerate(self._model.inputs)}
        self._nodes = []
        for node in self._model.get_ordered_ops():
            is_fed = any(_port(one) in self._keys for one in node.input_values())
            if is_fed and node.get_type_name() not in ("ShapeOf", "Result"):
                self._nodes.append(node)
                self._keys.update({_port(one): f"tensor {_port(one)}" for one in node.outputs()})

    def describe(self) -> dict[str, Any]:
        inputs = [
            {
                "name": _name(one),
                "shape": [axis.get_length() if axis.is_static else None for axis in one.partial_shape]
                if one.partial_shape.rank.is_static
                else None,
                "dtype": one.element_type.to_dtype().name,
            }
            for one in self._model.inputs
        ]
        return {"inputs": inputs}

    def run(
        self, inputs: list[Any], names: list[str], look: bool, hidden: Any, patches: dict[str, Any], jitter: Any
    ) -> dict[str, Any]:
        ends = [self._keys.get(_port(result.input_value(0))) for result in self._model.get_results()]
        shown = {
            key: _port(one)
            for node in (self._nodes if look else ())
            for one in node.outputs()
            if (key := self._keys[_port(one)]) not in ends
            and (node.get_type_name() != "Pad" if hidden is None else key not in hidden)
        }
        if repr(shown) not in self._compiled:
            model = self._model.clone()
            model.add_outputs(list(shown.values()))
            self._compiled = {key: one for key, one in self._compiled.items() if key == "{}"}
            self._compiled[repr(shown)] = self._core.compile_model(model, "CPU", self._config)
        results = self._compiled[repr(shown)]([storing.jittered(x, jitter) for x in inputs]).to_tuple()
        store = storing.Store()
        for number, result in enumerate(results[: len(ends)]):
            store.put(f"output {number}", result)
        for name, result in zip([*ends, *shown] if look else (), results):
            store.put(name or "", result)
        outputs = [{"name": _name(one), "key": key} for one, key in zip(self._model.outputs, ends)]
        return store.reply(steps=list(map(self._step, self._nodes)) if look else [], outputs=outputs)

    def _step(self, node: Any) -> dict[str, Any]:
        inputs = [self._keys[_port(one)] for one in node.input_values() if _port(one) in self._keys]
        outputs = [self._keys[_port(one)] for one in node.outputs()]
        axes = storing.weight_axes(one.shape for one in _stored(node))
        return storing.step(node.get_friendly_name(), node.get_type_name(), inputs, outputs, weight_axes=axes)

    def details(self, step: int) -> dict[str, Any]:
        node = self._nodes[step]
        weights = {str(place): array.astype("float32") for place, array in enumerate(_stored(node))}
        return {"weights": weights, "settings": [f"{name}={value!r}" for name, value in node.get_attributes().items()]}


def _port(output: Any) -> tuple[str, int]:
    return output.get_node().get_friendly_name(), output.get_index()


def _name(output: Any) -> str:
    return str(output.any_name) if output.names else ""


def _stored(node: Any) -> list[Any]:
    """Its weights. OpenVINO saves them as float16 by default, with a conversion after each."""
    sources = [one.get_node() for one in node.input_values()]
    sources = [one.input_value(0).get_node() if one.get_type_name() == "Convert" else one for one in sources]
    return [one.data for one in sources if one.get_type_name() == "Constant" and one.get_element_type().is_real()]
