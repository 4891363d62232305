"""Reads an ONNX model, in a process of its own, and prints as JSON its layers, or why `--shape` does not fit.

No runtime sees the model and no external data is opened.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import onnx

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput
from conformance.core.scope import QUANTIZED_CONVOLUTION, sounds_padded
from conformance.importers.layer import Layer, Reading, Skipped, filled_in
from conformance.importers.onnx_calls import (
    REDUCTIONS,
    Unconvertible,
    input_shape,
    node_call,
    reduction_call,
    weights_shape,
)
from conformance.importers.onnx_functions import inline_functions, node_name
from conformance.importers.onnx_quantized import DEQUANTIZE, QUANTIZE, Grids, respell_as_qdq
from conformance.importers.onnx_shapes import (
    STANDARD,
    declared_shape,
    drop_weights,
    from_open_sizes,
    scoped_graphs,
    with_shapes,
)
from conformance.importers.sizes import assignments


def read_onnx(path: str, shapes: Sequence[Shape]) -> list[Reading]:
    if path.lower().endswith("txt"):
        model = onnx.parser.parse_model(Path(path).read_text("utf-8-sig"))
    else:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    if not model.graph.node:
        sys.exit("it has no nodes")
    drop_weights(model.graph)
    inline_functions(model)
    respell_as_qdq(model.graph)
    weights = {tensor.name for tensor in model.graph.initializer}
    fed = [value for value in model.graph.input if value.name not in weights and value.type.HasField("tensor_type")]
    inputs = {value.name: declared_shape(value) for value in fed}
    return [Reading(given, list(_layers(model, given)), _feeds(model)) for given in assignments(inputs, shapes)]


def _feeds(model: Any) -> list[tuple[str, str]]:
    nodes = [node for graph, _ in scoped_graphs(model.graph) for node in graph.node if node.input and node.output]
    makers = {node.output[0]: node for node in nodes if _has_padding(node)}
    for node in (node for node in nodes if node.op_type in (QUANTIZE, DEQUANTIZE) and node.input[0] in makers):
        makers[node.output[0]] = makers[node.input[0]]
    fed = (node for node in nodes if _has_padding(node) and node.input[0] in makers)
    return [(node_name(makers[node.input[0]]), node_name(node)) for node in fed]


def _has_padding(node: Any) -> bool:
    """Whether it pools, pads, convolves or resizes, in any domain, or has an attribute that says how it pads."""
    return sounds_padded(node.op_type) or any("pad" in attribute.name.lower() for attribute in node.attribute)


def _layers(model: Any, given: Mapping[str, Shape]) -> Iterator[Layer | Skipped]:
    opset = max((entry.version for entry in model.opset_import if entry.domain in STANDARD), default=1)
    inferred = [scope for _, scope in scoped_graphs(with_shapes(model, given, opset).graph)]
    nodes = [node for graph, _ in scoped_graphs(model.graph) for node in graph.node]
    sized = from_open_sizes(model, nodes)
    for (graph, declared), scope in zip(scoped_graphs(model.graph), inferred, strict=True):
        # The shapes that an exporter stored are those of its own example, not of the user's sizes.
        stored = {} if given else declared.shapes
        grids = Grids(graph, scope.constants, scope.dtypes)
        for node in (node for node in graph.node if _has_padding(node) or node.op_type in REDUCTIONS):
            try:
                shapes = [filled_in(scope.shapes.get(name), stored.get(name)) for name in node.input[:2]]
                if (
                    found := reduction_call(node, scope, shapes)
                    if node.op_type in REDUCTIONS
                    else (node_call(node, scope, opset), "")
                ) is None:
                    continue
                (call, lacks), source = found, node.input[0]
                if "w" in call.symbols and grids.takes_quantized(node):
                    raise Unconvertible(QUANTIZED_CONVOLUTION)
                weights = weights_shape(shapes[1:]) if "w" in call.symbols else None
                output = None if lacks else stored.get(node.output[0]) if node.output else None
                yield Layer(
                    node_name(node),
                    str(call),
                    input_shape(call, shapes[0], weights),
                    scope.dtypes.get(source) or declared.dtypes.get(source, "float32"),
                    opset=opset,
                    weights=weights,
                    lacks=lacks,
                    follows_size=not weights and not sized.isdisjoint(node.input[1:]),
                    quantized=grids.around(node),
                    output=output and (None, *output[1:]),
                )
                if grids.takes_quantized(node) and not grids.around(node):
                    raise Unconvertible("it is quantised on one side only, and its case is in floats")
            except (Unconvertible, BadInput) as error:
                yield Skipped(node_name(node), str(error))


if __name__ == "__main__":
    answer: list[Reading] | str
    try:
        answer = read_onnx(sys.argv[1], msgspec.json.decode(sys.argv[2], type=list[Shape]))
    except BadInput as error:
        answer = str(error)
    sys.stdout.buffer.write(msgspec.json.encode(answer))
