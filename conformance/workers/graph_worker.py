"""Reading ONNX models, in the worker of a route's runtime. Models come and go as arrays of bytes.

Workers load this file by path, so it keeps to Python 3.9, the standard library, NumPy and onnx.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
import onnx
import onnx.reference
import onnx.utils

_SPELT_CELLS = 12


def _parsed(model: Any) -> Any:
    return onnx.load_from_string(model.tobytes())


def input_names(graph: Any) -> list[str]:
    stored = {tensor.name for tensor in graph.initializer}
    return [one.name for one in graph.input if one.name not in stored]


def opset_of(model: Any) -> int:
    return next((int(one.version) for one in model.opset_import if one.domain in ("", "ai.onnx")), 0)


def attributes_of(node: Any) -> dict[str, Any]:
    values = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
    return {
        name: value.decode(errors="replace") if isinstance(value, bytes) else value for name, value in values.items()
    }


def split(model: Any, inputs: list[list[str]], outputs: list[int]) -> dict[str, Any]:
    """A model for each call, given the names of its inputs and the number of its outputs, with its `nodes` as text."""
    try:
        whole = _parsed(model)
        given, results = iter(input_names(whole.graph)), (one.name for one in whole.graph.output)
        # An exporter may leave out an input that the answer does not depend on.
        if len(inputs) == 1 and len(input_names(whole.graph)) <= len(inputs[0]):
            parts = [whole]
        elif (len(input_names(whole.graph)), len(whole.graph.output)) != (sum(map(len, inputs)), sum(outputs)):
            return {"error": "the model that it wrote has other inputs or outputs than the call"}
        else:
            extractor = onnx.utils.Extractor(whole)
            parts = [
                extractor.extract_model(list(itertools.islice(given, len(names))), list(itertools.islice(results, n)))
                for names, n in zip(inputs, outputs)
            ]
    except Exception as error:
        return {"error": f"what it wrote is no ONNX model: {error}"}
    return {
        "opset": opset_of(whole),
        "parts": [
            {
                "model": np.frombuffer(part.SerializeToString(), "uint8"),
                "nodes": _described(part.graph, names),
                "sizes": _sizes(part.graph),
            }
            for part, names in zip(parts, inputs)
        ],
    }


def _sizes(graph: Any) -> list[int | None]:
    first = [one for one in graph.input if one.name in input_names(graph)[:1]]
    return [axis.dim_value if axis.dim_value > 0 else None for one in first for axis in one.type.tensor_type.shape.dim]


def _described(graph: Any, inputs: list[str]) -> list[str]:
    """A line for each node, with short constants in place and with plain names."""
    names = {"": "None", **dict(zip(input_names(graph), inputs))}
    names.update({tensor.name: spelt(tensor) for tensor in graph.initializer})
    results = {one.name: "y" if number == 0 else f"y{number}" for number, one in enumerate(graph.output)}
    temporaries, lines = (f"t{number}" for number in itertools.count(1)), []
    for node in graph.node:
        attributes = attributes_of(node)
        if node.op_type == "Constant" and node.output[0] not in results and len(attributes) == 1:
            names[node.output[0]] = spelt(*attributes.values())
            continue
        arguments = [names.get(name, name) for name in node.input]
        arguments += [f"{name}={spelt(value)}" for name, value in sorted(attributes.items())]
        names.update({name: results.get(name) or next(temporaries) for name in node.output if name})
        lines.append(f"{', '.join(names[name] for name in node.output)} = {node.op_type}({', '.join(arguments)})")
    return lines


def spelt(value: Any) -> str:
    if not isinstance(value, onnx.TensorProto):
        return "..." if isinstance(value, onnx.GraphProto) else repr(value)
    array = onnx.numpy_helper.to_array(value)
    return str(array.tolist()) if array.size <= _SPELT_CELLS else f"<{array.dtype} {list(array.shape)}>"


def check(model: Any) -> dict[str, Any]:
    """Has `error` if onnx's own checker refuses the model."""
    try:
        onnx.checker.check_model(_parsed(model), full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return {"error": str(error).strip()}
    return {}


def as_text(model: Any) -> dict[str, Any]:
    """The model in ONNX's own syntax, if reading that gives the same graph back."""
    parsed = _parsed(model)
    del parsed.graph.value_info[:]
    for part in (parsed, parsed.graph, *parsed.graph.node, *parsed.graph.input, *parsed.graph.output):
        for field in {"metadata_props", "doc_string"}.intersection(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    try:
        text = onnx.printer.to_text(parsed)
        graphs = parsed.graph, onnx.parser.parse_model(text).graph
        constants = [[onnx.numpy_helper.to_array(one).tobytes() for one in graph.initializer] for graph in graphs]
        same = constants[0] == constants[1] and _described(graphs[0], []) == _described(graphs[1], [])
    except Exception:
        return {}
    return {"text": text} if same else {}


def advance(model: Any, inputs: list[Any], known: dict[str, Any], declared: list[str]) -> dict[str, Any]:
    """Evaluates nodes up to the first `declared` one whose results are not `known`, and returns that `node`.

    The caller computes it and asks again. After the last node, this returns the model's `outputs`.
    """
    parsed = _parsed(model)
    values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in parsed.graph.initializer}
    values.update(zip(input_names(parsed.graph), inputs))
    opsets = {one.domain: one.version for one in parsed.opset_import}
    try:
        for node in parsed.graph.node:
            given = {name: values[name] for name in node.input if name}
            if node.op_type not in declared:
                results = onnx.reference.ReferenceEvaluator(node, opsets=opsets).run(None, given)
            elif node.output[0] in known:
                values_dtype = given[node.input[0]].dtype
                results = [known[node.output[0]][0].astype(values_dtype), *known[node.output[0]][1:]]
            else:
                return {"node": described_node(node, given, opset_of(parsed))}
            values.update(zip(node.output, map(np.asarray, results)))
        return {"outputs": [values[one.name] for one in parsed.graph.output]}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def described_node(node: Any, given: dict[str, Any], opset: int) -> dict[str, Any]:
    """Its inputs go by the names that ONNX's schema gives them, and bfloat16 goes as float32."""
    formal = onnx.defs.get_schema(node.op_type, opset).inputs
    arrays = {one.name: given[name] for one, name in zip(formal, node.input) if name}
    return {
        "op_type": node.op_type,
        "name": node.output[0],
        "outputs": sum(map(bool, node.output)),
        "attributes": attributes_of(node),
        "inputs": {name: a if a.dtype.kind in "biuf" else a.astype("float32") for name, a in arrays.items()},
    }
