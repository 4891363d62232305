"""Computes any tensor of an ONNX graph from those that are known, node by node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnx.reference

from conformance.models.inside.onnx_grids import converted

Compute = Callable[[Any, dict[str, Any]], "Sequence[Any] | None"]
"""Given a node and its inputs by name. None leaves the node to onnx's evaluator."""


def taken_by(node: Any) -> Iterator[str]:
    """Its inputs, and what its branches or its body use. Their own tensors are among these."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for graph in (attribute.g, *attribute.graphs):
            yield from (name for inner in graph.node for name in taken_by(inner))
            yield from (one.name for one in graph.output)


class Values:
    def __init__(self, model: Any, compute: Compute = lambda node, given: None) -> None:
        self._model, self._compute, self._nodes = model, compute, list(model.graph.node)
        self.producers = {name: place for place, node in enumerate(self._nodes) for name in node.output if name}
        self.stored = {tensor.name: tensor for tensor in model.graph.initializer}
        self._evaluators: dict[int, Any] = {}

    def computed(self, wanted: Iterable[str], known: Mapping[str, Any]) -> dict[str, Any]:
        """`known` with the wanted tensors, and with all that it took to compute them."""
        values, needed, waiting = dict(known), set(), list(wanted)
        while waiting:
            name = waiting.pop()
            if name not in values and name in self.stored:
                values[name] = onnx.numpy_helper.to_array(self.stored[name])
            elif name not in values and name in self.producers and self.producers[name] not in needed:
                needed.add(self.producers[name])
                waiting += taken_by(self._nodes[self.producers[name]])
        for place in sorted(needed):
            node = self._nodes[place]
            given = {name: values[name] for name in taken_by(node) if name in values}
            results = (
                self._compute(node, given) or converted(node, given) or self._evaluator(place, given).run(None, given)
            )
            for name, result in zip(filter(None, node.output), results):
                values.setdefault(name, result if isinstance(result, list) else np.asarray(result))
        return values

    def _evaluator(self, place: int, given: Mapping[str, Any]) -> Any:
        """Of a graph, as some operators are defined by the types of their inputs."""
        if place not in self._evaluators:
            helper, node = onnx.helper, self._nodes[place]
            inputs = [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
                if isinstance(value, np.ndarray)
                else helper.make_empty_tensor_value_info(name)
                for name, value in given.items()
            ]
            outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
            graph = helper.make_graph([node], "node", inputs, outputs)
            model = helper.make_model(graph, opset_imports=self._model.opset_import, functions=self._model.functions)
            self._evaluators[place] = onnx.reference.ReferenceEvaluator(model)
        return self._evaluators[place]
