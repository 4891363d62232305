"""An ONNX model on some runtime. It is looked into through a copy that has more outputs."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from conformance.models.inside import storing
from conformance.models.inside.onnx_grids import beside_grids, grids_of
from conformance.models.inside.onnx_values import Values, taken_by
from conformance.models.inside.tracebacks import Refused
from conformance.workers.graph_worker import attributes_of, described_node, input_names, opset_of, spelt

_OF_SHAPES = ("Shape", "Size")
_KEPT_COPIES = 3
_SPELT_CELLS = 64


class OnnxModel:
    """`load` is as a `Runtime`'s file defines it. `declared` are the kinds of node that are our operators."""

    def __init__(self, path: str, load: Callable[[bytes], Any], declared: Sequence[str]) -> None:
        self.model, self._load, self._declared = onnx.load(path), load, declared
        graph = self.model.graph
        if not graph.output:
            raise Refused("it holds no ONNX graph")
        self.values, self._inputs = Values(self.model), input_names(graph)
        self.keys = {name: f"input {number}" for number, name in enumerate(self._inputs)}
        """Of the tensors whose numbers depend on those of an input."""
        self._weights = {name: [list(one.dims)] for name, one in self.values.stored.items() if _holds_weights(one)}
        """The shapes of the stored weights that each other tensor is made from."""
        self._nodes: list[Any] = []
        for node in graph.node:
            if node.op_type not in _OF_SHAPES and any(name in self.keys for name in taken_by(node)):
                self._nodes.append(node)
                self.keys.update({name: f"tensor {name}" for name in node.output if name})
            elif node.op_type not in _OF_SHAPES:
                shapes = [list(one.t.dims) for one in node.attribute if _holds_weights(one.t)]
                shapes += [shape for name in node.input for shape in self._weights.get(name, ())]
                self._weights.update(dict.fromkeys(node.output, shapes[:4]))
        self._grids = {name: grid for name, grid in grids_of(graph).items() if name in self.keys}
        self._never_shown = beside_grids(graph) if self._grids else set()
        self._loaded: dict[str, Any] = {}
        self._shapes: dict[str, Any] = {}
        """Arrays without cells of their own, in the shapes that the last look saw."""

    def describe(self) -> dict[str, Any]:
        kinds = {one.name: one.type.tensor_type for one in self.model.graph.input}
        inputs = [
            {
                "name": name,
                "shape": [axis.dim_value if axis.dim_value > 0 else None for axis in kinds[name].shape.dim]
                if kinds[name].HasField("shape")
                else None,
                "dtype": onnx.helper.tensor_dtype_to_np_dtype(kinds[name].elem_type).name,
            }
            for name in self._inputs
        ]
        return {"inputs": inputs, "opset": opset_of(self.model)}

    def load(self) -> dict[str, Any]:
        self._function([], {}, None)
        return {}

    def run(
        self, inputs: list[Any], names: list[str], look: bool, hidden: Any, patches: dict[str, Any], jitter: Any
    ) -> dict[str, Any]:
        """With `hidden` None, the pads' outputs are: showing one would keep the runtime from fusing it."""
        own = [one.name for one in self.model.graph.output]
        shown = [
            name
            for node in (self._nodes if look else ())
            for name in filter(None, node.output)
            if name not in own and name not in self._never_shown
            if (node.op_type != "Pad" if hidden is None else self.keys[name] not in hidden)
        ]
        patched = {
            name: storing.integers(patches[key], self._grids.get(name))
            for name, key in self.keys.items()
            if key in patches
        }
        given = [np.array(storing.jittered(x, jitter), order="C") for x in (*inputs, *patched.values())]
        results = list(self._function(shown, patched, jitter)(*given))
        store = storing.Store()
        for number, result in enumerate(results[: len(own)]):
            store.put(f"output {number}", result if isinstance(result, np.ndarray) else _stacked(result))
        if not look:
            return store.reply(outputs=[{"name": name} for name in own])
        # A patched tensor is stored as it was computed.
        each = zip([*own, *shown, *patched], results)
        arrays = {name: array for name, array in each if name in self.keys and isinstance(array, np.ndarray)}
        for name, array in arrays.items():
            if name not in self._inputs:
                store.put(self.keys[name], storing.real(array, self._grids.get(name)), grid=self._grids.get(name))
        each = zip([*arrays, *self._inputs], [*arrays.values(), *inputs])
        self._shapes = {name: np.broadcast_to(np.zeros((), x.dtype), patched.get(name, x).shape) for name, x in each}
        outputs = [{"name": name, "key": self.keys.get(name)} for name in own]
        return store.reply(steps=[self._step(node, with_call=not jitter) for node in self._nodes], outputs=outputs)

    def _function(self, shown: list[str], patched: Mapping[str, Any], jitter: Any) -> Any:
        key = repr((shown, [(name, array.shape) for name, array in patched.items()], jitter))
        if key not in self._loaded:
            if len(self._loaded) >= _KEPT_COPIES:
                self._loaded.popitem()
            model = self._copy(shown, patched, jitter) if shown or patched or jitter else self.model
            self._loaded[key] = self._load(model.SerializeToString())
        return self._loaded.pop(key) if jitter else self._loaded[key]

    def _copy(self, shown: list[str], patched: Mapping[str, Any], jitter: Any) -> Any:
        model, helper = onnx.ModelProto(), onnx.helper
        model.CopyFrom(self.model)
        graph = model.graph
        graph.output.extend(map(helper.make_empty_tensor_value_info, shown))
        for name in sorted(patched, key=self.values.producers.__getitem__, reverse=True):
            node = graph.node[place := self.values.producers[name]]
            node.output[list(node.output).index(name)] = f"{name} as computed"
            graph.node.insert(place + 1, helper.make_node("Identity", [f"{name} as given"], [name]))
        for name, array in patched.items():
            dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
            graph.input.append(helper.make_tensor_value_info(f"{name} as given", dtype, array.shape))
            graph.output.append(helper.make_empty_tensor_value_info(f"{name} as computed"))
        if patched:
            del graph.value_info[:]
            for output in graph.output:
                output.ClearField("type")
        constants = (one.t for node in graph.node if node.op_type == "Constant" for one in node.attribute)
        for tensor in (one for one in (*graph.initializer, *constants) if jitter and math.prod(one.dims) > 4):
            array = onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(storing.jittered(array, jitter), tensor.name))
        return model

    def _step(self, node: Any, *, with_call: bool) -> dict[str, Any]:
        inputs = list(dict.fromkeys(self.keys[name] for name in taken_by(node) if name in self.keys))
        outputs = [self.keys[name] for name in node.output if name]
        axes = storing.weight_axes(shape for name in node.input for shape in self._weights.get(name, ()))
        is_ours = with_call and node.op_type in self._declared and not node.domain
        more = {"weight_axes": axes, "node": self._call(node) if is_ours else None}
        return storing.step(node.name or node.output[0], node.op_type, inputs, outputs, **more)

    def _call(self, node: Any) -> dict[str, Any] | None:
        """Of its large inputs, only the shapes."""
        with contextlib.suppress(Exception):
            if node.op_type == "Pad" and node.output[0] not in self._shapes:
                self._shapes[node.output[0]] = self.values.computed(node.output[:1], self._shapes)[node.output[0]]
            known = {**self._shapes, **self._large_stored(node)}
            found = described_node(node, self.values.computed(node.input, known), opset_of(self.model))
            found["inputs"] = {
                name: array if array.size <= _SPELT_CELLS else {"shape": array.shape, "dtype": array.dtype.name}
                for name, array in found["inputs"].items()
            }
            return found
        return None

    def _large_stored(self, node: Any) -> dict[str, Any]:
        stored = [self.values.stored[name] for name in node.input if name in self.values.stored]
        return {
            one.name: np.broadcast_to(np.zeros((), onnx.helper.tensor_dtype_to_np_dtype(one.data_type)), one.dims)
            for one in stored
            if math.prod(one.dims) > _SPELT_CELLS
        }

    def details(self, step: int) -> dict[str, Any]:
        node, weights = self._nodes[step], {}
        with contextlib.suppress(Exception):
            formal = [one.name for one in onnx.defs.get_schema(node.op_type, opset_of(self.model)).inputs]
            names = {name: role for name, role in zip(node.input, formal) if self._weights.get(name)}
            values = self.values.computed(names, self._shapes)
            weights = {role: values[name].astype("float32", copy=False) for name, role in names.items()}
        settings = [f"{name}={spelt(value)}" for name, value in attributes_of(node).items()]
        return {"weights": weights, "settings": settings}


def _holds_weights(tensor: Any) -> bool:
    is_index = tensor.data_type in (onnx.TensorProto.INT64, onnx.TensorProto.BOOL, onnx.TensorProto.STRING)
    return not is_index and math.prod(tensor.dims) > 1


def _stacked(sequence: Any) -> Any:
    """A sequence of tensors or of maps, as some classifiers give."""
    parts = [list(part.values()) if isinstance(part, dict) else part for part in sequence]
    return np.concatenate([np.ravel(part) for part in parts]) if parts else np.zeros(0)
