"""ONNX's definition as a runtime: our reference computes the nodes that we declare, and onnx's evaluator the rest.

Only a worker imports this, in the interpreter that conformance itself runs in.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx

from conformance.core.dtypes import Array
from conformance.judge.blame import UnreadableNode, declared_nodes, node_problem
from conformance.models.inside.onnx_file import OnnxModel
from conformance.models.inside.onnx_values import Values
from conformance.workers.graph_worker import attributes_of, described_node, input_names, opset_of


class DefinedModel(OnnxModel):
    def __init__(self, path: str) -> None:
        super().__init__(path, _load, declared_nodes())

    def defined(self, given: dict[str, Array], shapes: dict[str, tuple[list[int], str]], wanted: str) -> dict[str, Any]:
        """One tensor, from those before it. Of the others, which only a `Shape` node can want, it needs the shapes."""
        known = {key: np.broadcast_to(np.zeros((), dtype), shape) for key, (shape, dtype) in shapes.items()} | given
        names = {key: name for name, key in self.keys.items()}
        by_name = {names[key]: array for key, array in known.items() if key in names}
        return {"value": _values(self.model).computed([names[wanted]], by_name)[names[wanted]]}


def _load(content: bytes) -> Callable[..., list[Array]]:
    model = onnx.load_from_string(content)
    values, inputs, outputs = _values(model), input_names(model.graph), [one.name for one in model.graph.output]

    def run(*arrays: Array) -> list[Array]:
        with np.errstate(all="ignore"):
            return list(map(values.computed(outputs, dict(zip(inputs, arrays, strict=True))).__getitem__, outputs))

    return run


def _values(model: Any) -> Values:
    declared, opset = declared_nodes(), opset_of(model)

    def compute(node: Any, given: dict[str, Array]) -> Sequence[Array] | None:
        if node.op_type == "BatchNormalization" and not attributes_of(node).get("training_mode"):
            return [_normalised(*(given[name] for name in node.input), attributes_of(node).get("epsilon", 1e-5))]
        if node.op_type not in declared or node.domain not in ("", "ai.onnx"):
            return None
        try:
            answer = node_problem(described_node(node, given, opset)).answer()
        except UnreadableNode:
            return None
        return [answer.values.astype(given[node.input[0]].dtype), *([] if answer.indices is None else [answer.indices])]

    return Values(model, compute)


def _normalised(x: Array, scale: Array, bias: Array, mean: Array, variance: Array, epsilon: float) -> Array:
    """onnx's evaluator uses the batch's own statistics wherever a node has a `momentum`."""
    scale, bias, mean, variance = (one.reshape(-1, *[1] * (x.ndim - 2)) for one in (scale, bias, mean, variance))
    return np.asarray((x - mean) / np.sqrt(variance + epsilon) * scale + bias, x.dtype)
