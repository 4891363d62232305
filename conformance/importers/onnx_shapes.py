"""The shapes and constants of an ONNX model's values.

Exporters compute Pad's widths with small nodes of shape arithmetic, so those alone are folded into constants.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from conformance.core.dtypes import Array, Shape
from conformance.importers.layer import PartialShape
from conformance.importers.onnx_functions import subgraphs

STANDARD = ("", "ai.onnx")
_CONSTANT_CELLS = 256
_ARITHMETIC = {
    *("Add", "Sub", "Mul", "Div", "Mod", "Neg", "Ceil", "Floor", "Clip", "Min", "Max", "Equal", "Where", "Cast"),
    *("CastLike", "Concat", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
    *("Constant", "ConstantOfShape", "Shape"),
}
_WINDOWED = ("MaxPool", "AveragePool", "LpPool")


@dataclass(frozen=True)
class GraphScope:
    """What is known about the values that a graph can see, those of enclosing graphs included."""

    constants: dict[str, Array]
    shapes: dict[str, PartialShape]
    dtypes: dict[str, str]

    def entering(self, graph: Any) -> "GraphScope":
        inner = GraphScope(dict(self.constants), dict(self.shapes), dict(self.dtypes))
        for value in (*graph.value_info, *graph.output, *graph.input):
            tensor = value.type.tensor_type
            inner.constants.pop(value.name, None)
            if tensor.elem_type:
                inner.dtypes[value.name] = helper.tensor_dtype_to_np_dtype(tensor.elem_type).name
            if (shape := declared_shape(value)) is not None:
                inner.shapes[value.name] = shape
        named = [(tensor.name, tensor) for tensor in graph.initializer]
        for node in graph.node:
            if node.op_type == "Constant":
                named += [(node.output[0], attribute.t) for attribute in node.attribute if attribute.t.data_type]
        for name, tensor in named:
            inner.shapes[name] = tuple(tensor.dims)
            inner.dtypes[name] = helper.tensor_dtype_to_np_dtype(tensor.data_type).name
            if _is_small(tensor):
                inner.constants[name] = numpy_helper.to_array(tensor)
        return inner


def declared_shape(value: Any) -> PartialShape | None:
    tensor = value.type.tensor_type
    return tuple(map(_size, tensor.shape.dim)) if tensor.HasField("shape") else None


def _size(dimension: Any) -> int | None:
    return dimension.dim_value if dimension.HasField("dim_value") and dimension.dim_value >= 0 else None


def _is_small(tensor: Any) -> bool:
    return math.prod(tensor.dims) <= _CONSTANT_CELLS and tensor.data_location != onnx.TensorProto.EXTERNAL


def scoped_graphs(graph: Any, outer: GraphScope | None = None) -> Iterator[tuple[Any, GraphScope]]:
    scope = (outer or GraphScope({}, {}, {})).entering(graph)
    yield graph, scope
    for body in (body for node in graph.node for body in subgraphs(node)):
        yield from scoped_graphs(body, scope)


def attributes_of(node: Any) -> dict[str, Any]:
    values = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    return {name: value.decode(errors="replace") if type(value) is bytes else value for name, value in values.items()}


def from_open_sizes(model: Any, nodes: Sequence[Any]) -> set[str]:
    """The values that shape arithmetic works out from a tensor's size, in a model that takes several."""
    shapes = (declared_shape(value) for value in model.graph.input)
    found: set[str] = set()
    for node in nodes if any(shape is None or None in shape[1:] for shape in shapes) else ():
        if node.op_type == "Shape" or (
            node.op_type in _ARITHMETIC
            and not found.isdisjoint(node.input[:1] if node.op_type == "Reshape" else node.input)
        ):
            found.update(node.output)
    return found


def drop_weights(graph: Any) -> None:
    """Inference needs only their shapes, and copies the whole model each time."""
    for tensor in graph.initializer:
        if math.prod(tensor.dims) > _CONSTANT_CELLS:
            tensor.CopyFrom(onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type))


def _set_input_sizes(graph: Any, given: Mapping[str, Shape]) -> None:
    """A symbol that a given shape fixes is fixed in the other inputs too. A batch that is still open becomes 1."""
    symbols: dict[str, int] = {}
    for value in (value for value in graph.input if value.name in given):
        shape = value.type.tensor_type.shape
        symbols |= {dimension.dim_param: size for dimension, size in zip(shape.dim, given[value.name], strict=False)}
        shape.CopyFrom(onnx.TensorShapeProto(dim=[{"dim_value": size} for size in given[value.name]]))
    for value in graph.input:
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            if dimension.dim_param and dimension.dim_param in symbols:
                dimension.dim_value = symbols[dimension.dim_param]
            elif axis == 0 and _size(dimension) is None:
                dimension.dim_value = 1


def with_shapes(original: Any, given: Mapping[str, Shape], opset: int) -> Any:
    """A copy with the same graphs, in which every value has what shape can be inferred from the inputs."""
    model = onnx.ModelProto()
    model.CopyFrom(original)
    _set_input_sizes(model.graph, given)
    for graph, _ in scoped_graphs(model.graph):
        # Stored shapes may be stale, so they are kept only where nothing can be inferred, and no size was given.
        inferable = {name for node in graph.node if given or node.domain in STANDARD for name in node.output}
        for value in (value for value in (*graph.value_info, *graph.output) if value.name in inferable):
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
        for node in graph.node:
            _remove_ceil_mode(node)
            _remove_idle_output_padding(node)
    while True:
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        if not sum(
            _fold(graph, scope, opset) + _size_unpools(graph, scope) for graph, scope in scoped_graphs(model.graph)
        ):
            return model


def _size_unpools(graph: Any, scope: GraphScope) -> int:
    """States the shape of each MaxUnpool that is given one, which inference does not read. Says how many."""
    sized = 0
    for node in graph.node:
        is_told = node.op_type == "MaxUnpool" and len(node.input) > 2 and node.input[2] in scope.constants
        if is_told and node.output and node.output[0] not in scope.shapes:
            shape = [{"dim_value": int(size)} for size in scope.constants[node.input[2]].ravel()]
            values = [value for value in (*graph.value_info, *graph.output) if value.name == node.output[0]]
            for value in values:
                value.type.tensor_type.shape.CopyFrom(onnx.TensorShapeProto(dim=shape))
            sized += bool(values)
    return sized


def _remove_ceil_mode(node: Any) -> None:
    """Respells `ceil_mode` as end padding. Before opset 22, inference counts a last window that runtimes drop."""
    given = attributes_of(node) if node.domain in STANDARD and node.op_type in _WINDOWED else {}
    if not given.get("ceil_mode"):
        return
    del given["ceil_mode"]
    if given.get("auto_pad", "NOTSET") == "NOTSET":
        count = len(kernel := given.get("kernel_shape", []))
        pads, ones = given.get("pads", [0] * 2 * count), [1] * count
        axes = zip(pads[count:], kernel, given.get("strides", ones), given.get("dilations", ones), strict=False)
        given["pads"] = pads[:count] + [min(end + stride - 1, (k - 1) * dilation) for end, k, stride, dilation in axes]
    with suppress(TypeError, ValueError):
        node.CopyFrom(helper.make_node(node.op_type, node.input, node.output, node.name, **given))


def _remove_idle_output_padding(node: Any) -> None:
    """SAME fixes a transposed convolution's length. Inference adds the output padding to that, and runtimes do not."""
    if node.op_type == "ConvTranspose" and attributes_of(node).get("auto_pad") in ("SAME_UPPER", "SAME_LOWER"):
        for attribute in [attribute for attribute in node.attribute if attribute.name == "output_padding"]:
            node.attribute.remove(attribute)


def _fold(graph: Any, scope: GraphScope, opset: int) -> int:
    """Replaces nodes of shape arithmetic by their values, and says how many.

    What follows from each is inferred at once. Otherwise a model would be inferred anew for each of its computed pads.
    """
    folded = 0
    for node in graph.node:
        foldable = node.domain in STANDARD and node.op_type in _ARITHMETIC and len(node.output) == 1
        if foldable and node.output[0] not in scope.constants and (value := _value(node, scope, opset)) is not None:
            scope.constants[node.output[0]] = value
            node.CopyFrom(helper.make_node("Constant", [], node.output, value=numpy_helper.from_array(value)))
            scope.shapes[node.output[0]], scope.dtypes[node.output[0]] = value.shape, value.dtype.name
            folded += 1
        elif folded and node.domain in STANDARD:
            _infer_outputs(node, scope, opset)
    return folded


def _infer_outputs(node: Any, scope: GraphScope, opset: int) -> None:
    """Adds to the scope those shapes of the node's outputs that follow in full from its inputs."""
    names = [name for name in node.input if name]
    is_wanted = any(None in scope.shapes.get(name, (None,)) for name in node.output if name)
    if (
        not is_wanted
        or any(subgraphs(node))
        or not all(name in scope.shapes and name in scope.dtypes for name in names)
    ):
        return
    with suppress(onnx.defs.SchemaError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError, TypeError):
        elements = {name: helper.np_dtype_to_tensor_dtype(np.dtype(scope.dtypes[name])) for name in names}
        types = {name: helper.make_tensor_type_proto(elements[name], scope.shapes[name]) for name in names}
        known = {name: numpy_helper.from_array(scope.constants[name]) for name in names if name in scope.constants}
        schema = onnx.defs.get_schema(node.op_type, opset)
        for name, found in onnx.shape_inference.infer_node_outputs(schema, node, types, known).items():
            if (shape := declared_shape(helper.make_value_info(name, found))) is not None and None not in shape:
                scope.shapes[name] = shape
                scope.dtypes[name] = helper.tensor_dtype_to_np_dtype(found.tensor_type.elem_type).name


def _value(node: Any, scope: GraphScope, opset: int) -> Array | None:
    names = [name for name in node.input if name]
    if node.op_type == "Shape":
        span = attributes_of(node)
        sizes = scope.shapes[names[0]][span.get("start") : span.get("end")] if names[0] in scope.shapes else (None,)
        return None if None in sizes else np.array(sizes, np.int64)
    small = all(_is_small(a.t) and not a.HasField("sparse_tensor") for a in node.attribute)
    if not small or not all(name in scope.constants for name in names):
        return None
    inputs = {name: scope.constants[name] for name in names}
    try:
        if node.op_type == "ConstantOfShape" and math.prod(inputs[names[0]].tolist()) > _CONSTANT_CELLS:
            return None
        if node.op_type in ("Min", "Max") and len(names) > 2:
            return None  # Each operand could multiply the size by broadcasting.
        with np.errstate(all="ignore"):
            [result] = ReferenceEvaluator(node, opsets={"": opset}).run(None, inputs)
    except Exception:  # What cannot be folded stays unknown, and a layer that needs it is listed as such.
        return None
    value = np.asarray(result)
    return value if value.size <= _CONSTANT_CELLS and value.dtype.kind not in "OSU" else None
