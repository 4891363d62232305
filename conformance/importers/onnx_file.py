"""Reads an ONNX model, in a process of its own, and prints as JSON its layers, or why `--shape` does not fit.

No runtime sees the model and no external data is opened. Exporters compute Pad's widths with small nodes of shape
arithmetic, so those alone are folded into constants.
"""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from conformance.adapters.call import Call, Symbol, X
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.scope import QUANTIZED_CONVOLUTION, out_of_scope, sounds_padded
from conformance.importers.geometry import global_pool
from conformance.importers.layer import Layer, PartialShape, Reading, Skipped, filled_in
from conformance.importers.onnx_functions import inline_functions, node_name, subgraphs
from conformance.importers.onnx_quantized import DEQUANTIZE, QUANTIZE, Grids, respell_as_qdq
from conformance.importers.sizes import assignments
from conformance.operators import OPERATORS
from conformance.programs import catalog

_STANDARD = ("", "ai.onnx")
_CONSTANT_CELLS = 256
_ARITHMETIC = {
    *("Add", "Sub", "Mul", "Div", "Mod", "Neg", "Ceil", "Floor", "Clip", "Min", "Max", "Equal", "Where", "Cast"),
    *("CastLike", "Concat", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
    *("Constant", "ConstantOfShape", "Shape"),
}
_WINDOWED = ("MaxPool", "AveragePool", "LpPool")
_REDUCTIONS = {"ReduceMean": "adaptive_avg_pool", "ReduceMax": "adaptive_max_pool"}
_RESIZE_INPUTS = ("roi", "scales", "sizes")
_PAD_INPUTS = ("pads", "constant_value", "axes")


class _Unconvertible(Exception):
    """Why a node cannot become a case."""


@dataclass(frozen=True)
class _GraphScope:
    """What is known about the values that a graph can see, those of enclosing graphs included."""

    constants: dict[str, Array]
    shapes: dict[str, PartialShape]
    dtypes: dict[str, str]

    def entering(self, graph: Any) -> "_GraphScope":
        inner = _GraphScope(dict(self.constants), dict(self.shapes), dict(self.dtypes))
        for value in (*graph.value_info, *graph.output, *graph.input):
            tensor = value.type.tensor_type
            inner.constants.pop(value.name, None)
            if tensor.elem_type:
                inner.dtypes[value.name] = helper.tensor_dtype_to_np_dtype(tensor.elem_type).name
            if (shape := _declared_shape(value)) is not None:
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


def _declared_shape(value: Any) -> PartialShape | None:
    tensor = value.type.tensor_type
    return tuple(map(_size, tensor.shape.dim)) if tensor.HasField("shape") else None


def _size(dimension: Any) -> int | None:
    return dimension.dim_value if dimension.HasField("dim_value") and dimension.dim_value >= 0 else None


def _is_small(tensor: Any) -> bool:
    return math.prod(tensor.dims) <= _CONSTANT_CELLS and tensor.data_location != onnx.TensorProto.EXTERNAL


def _graphs(graph: Any, outer: _GraphScope | None = None) -> Iterator[tuple[Any, _GraphScope]]:
    scope = (outer or _GraphScope({}, {}, {})).entering(graph)
    yield graph, scope
    for body in (body for node in graph.node for body in subgraphs(node)):
        yield from _graphs(body, scope)


def _attributes(node: Any) -> dict[str, Any]:
    values = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    return {name: value.decode(errors="replace") if type(value) is bytes else value for name, value in values.items()}


def read_onnx(path: str, shapes: Sequence[Shape]) -> list[Reading]:
    if path.lower().endswith("txt"):
        model = onnx.parser.parse_model(Path(path).read_text("utf-8-sig"))
    else:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    if not model.graph.node:
        sys.exit("it has no nodes")
    _drop_weights(model.graph)
    inline_functions(model)
    respell_as_qdq(model.graph)
    weights = {tensor.name for tensor in model.graph.initializer}
    fed = [value for value in model.graph.input if value.name not in weights and value.type.HasField("tensor_type")]
    inputs = {value.name: _declared_shape(value) for value in fed}
    return [Reading(given, list(_layers(model, given)), _feeds(model)) for given in assignments(inputs, shapes)]


def _feeds(model: Any) -> list[tuple[str, str]]:
    nodes = [node for graph, _ in _graphs(model.graph) for node in graph.node if node.input and node.output]
    makers = {node.output[0]: node for node in nodes if _has_padding(node)}
    for node in (node for node in nodes if node.op_type in (QUANTIZE, DEQUANTIZE) and node.input[0] in makers):
        makers[node.output[0]] = makers[node.input[0]]
    fed = (node for node in nodes if _has_padding(node) and node.input[0] in makers)
    return [(node_name(makers[node.input[0]]), node_name(node)) for node in fed]


def _has_padding(node: Any) -> bool:
    """Whether it pools, pads, convolves or resizes, in any domain, or has an attribute that says how it pads."""
    return sounds_padded(node.op_type) or any("pad" in attribute.name.lower() for attribute in node.attribute)


def _layers(model: Any, given: Mapping[str, Shape]) -> Iterator[Layer | Skipped]:
    opset = max((entry.version for entry in model.opset_import if entry.domain in _STANDARD), default=1)
    inferred = [scope for _, scope in _graphs(_with_shapes(model, given, opset).graph)]
    nodes = [node for graph, _ in _graphs(model.graph) for node in graph.node]
    sized = _from_open_sizes(model, nodes)
    for (graph, declared), scope in zip(_graphs(model.graph), inferred, strict=True):
        # The shapes that an exporter stored are those of its own example, not of the user's sizes.
        stored = {} if given else declared.shapes
        grids = Grids(graph, scope.constants, scope.dtypes)
        for node in (node for node in graph.node if _has_padding(node) or node.op_type in _REDUCTIONS):
            try:
                shapes = [filled_in(scope.shapes.get(name), stored.get(name)) for name in node.input[:2]]
                if (
                    found := _reduction(node, scope, shapes)
                    if node.op_type in _REDUCTIONS
                    else (_call(node, scope, opset), "")
                ) is None:
                    continue
                (call, lacks), source = found, node.input[0]
                if "w" in call.symbols and grids.takes_quantized(node):
                    raise _Unconvertible(QUANTIZED_CONVOLUTION)
                weights = _weights_shape(shapes[1:]) if "w" in call.symbols else None
                output = None if lacks else stored.get(node.output[0]) if node.output else None
                yield Layer(
                    node_name(node),
                    str(call),
                    _input_shape(call, shapes[0], weights),
                    scope.dtypes.get(source) or declared.dtypes.get(source, "float32"),
                    opset=opset,
                    weights=weights,
                    lacks=lacks,
                    follows_size=not weights and not sized.isdisjoint(node.input[1:]),
                    quantized=grids.around(node),
                    output=output and (None, *output[1:]),
                )
                if grids.takes_quantized(node) and not grids.around(node):
                    raise _Unconvertible("it is quantised on one side only, and its case is in floats")
            except (_Unconvertible, BadInput) as error:
                yield Skipped(node_name(node), str(error))


def _from_open_sizes(model: Any, nodes: Sequence[Any]) -> set[str]:
    """The values that shape arithmetic works out from a tensor's size, in a model that takes several."""
    shapes = (_declared_shape(value) for value in model.graph.input)
    found: set[str] = set()
    for node in nodes if any(shape is None or None in shape[1:] for shape in shapes) else ():
        if node.op_type == "Shape" or (
            node.op_type in _ARITHMETIC
            and not found.isdisjoint(node.input[:1] if node.op_type == "Reshape" else node.input)
        ):
            found.update(node.output)
    return found


def _reduction(node: Any, scope: _GraphScope, shapes: Sequence[PartialShape | None]) -> tuple[Call, str] | None:
    """None unless it is a global pool."""
    given = _attributes(node)
    axes = (
        scope.constants[node.input[1]].tolist()
        if node.input[1:] and node.input[1] in scope.constants
        else given.get("axes")
    )
    if not shapes or not (shape := shapes[0]) or not isinstance(axes, list):
        return None
    over, framework = sorted(axis % len(shape) for axis in axes), catalog.framework("onnxruntime")
    try:
        return global_pool(framework, _REDUCTIONS[node.op_type], shape, over, keeps_axes=bool(given.get("keepdims", 1)))
    except InvalidCase as error:
        raise _Unconvertible(str(error)) from None


def _drop_weights(graph: Any) -> None:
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


def _with_shapes(original: Any, given: Mapping[str, Shape], opset: int) -> Any:
    """A copy with the same graphs, in which every value has what shape can be inferred from the inputs."""
    model = onnx.ModelProto()
    model.CopyFrom(original)
    _set_input_sizes(model.graph, given)
    for graph, _ in _graphs(model.graph):
        # Stored shapes may be stale, so they are kept only where nothing can be inferred, and no size was given.
        inferable = {name for node in graph.node if given or node.domain in _STANDARD for name in node.output}
        for value in (value for value in (*graph.value_info, *graph.output) if value.name in inferable):
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
        for node in graph.node:
            _remove_ceil_mode(node)
            _remove_idle_output_padding(node)
    while True:
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        if not sum(_fold(graph, scope, opset) + _size_unpools(graph, scope) for graph, scope in _graphs(model.graph)):
            return model


def _size_unpools(graph: Any, scope: _GraphScope) -> int:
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
    given = _attributes(node) if node.domain in _STANDARD and node.op_type in _WINDOWED else {}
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
    if node.op_type == "ConvTranspose" and _attributes(node).get("auto_pad") in ("SAME_UPPER", "SAME_LOWER"):
        for attribute in [attribute for attribute in node.attribute if attribute.name == "output_padding"]:
            node.attribute.remove(attribute)


def _fold(graph: Any, scope: _GraphScope, opset: int) -> int:
    """Replaces nodes of shape arithmetic by their values, and says how many."""
    folded = 0
    for node in graph.node:
        foldable = node.domain in _STANDARD and node.op_type in _ARITHMETIC and len(node.output) == 1
        if foldable and node.output[0] not in scope.constants and (value := _value(node, scope, opset)) is not None:
            scope.constants[node.output[0]] = value
            node.CopyFrom(helper.make_node("Constant", [], node.output, value=numpy_helper.from_array(value)))
            folded += 1
    return folded


def _value(node: Any, scope: _GraphScope, opset: int) -> Array | None:
    names = [name for name in node.input if name]
    if node.op_type == "Shape":
        span = _attributes(node)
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


def _call(node: Any, scope: _GraphScope, opset: int) -> Call:
    api = f"onnx.{node.op_type}"
    if node.domain not in _STANDARD or api not in catalog.framework("onnxruntime").by_name or not node.input:
        name = f"{node.domain or 'onnx'}.{node.op_type}"
        raise _Unconvertible(f"{name} is not a catalogued operator.{out_of_scope(name)}")
    readers = {"Pad": _pad_arguments, "Resize": _resize_arguments, "Upsample": _resize_arguments}
    given = readers[node.op_type](node, scope, opset) if node.op_type in readers else _attributes(node)
    if type(given.get("p")) is float and given["p"].is_integer():
        given["p"] = int(given["p"])
    if node.op_type == "MaxUnpool" and any(node.input[2:]):
        given["output_shape"] = _constant("output_shape", node.input[2], scope)
    if any(node.output[1:]):
        given["outputs"] = 2
    declared = catalog.find_api(api)[1]
    for name, value in given.items():
        plain = all(type(item) in (int, float, str) for item in (value if type(value) is list else [value]))
        if name not in declared.parameters or not plain:
            raise _Unconvertible(f"{api} has no such attribute as its {name}")
    each = enumerate(OPERATORS[declared.ops[0]].operands, 1)
    symbols = [X, *(Symbol(one.name) for place, one in each if not one.flag or any(node.input[place : place + 1]))]
    return declared.call(given | dict(zip(declared.parameters, symbols, strict=False)))


def _pad_arguments(node: Any, scope: _GraphScope, opset: int) -> dict[str, Any]:
    given = _attributes(node)
    if opset < 2:
        raise _Unconvertible("opset 1 does not say in which order Pad's widths come")
    # The attribute of opsets 2 to 10, spelt as the input that replaced it.
    if value := given.pop("value", None):
        given["constant_value"] = value
    for name, source in zip(_PAD_INPUTS, node.input[1:], strict=False):
        is_used = source and (name != "constant_value" or given.get("mode", "constant") == "constant")
        if is_used and (numbers := _constant(name, source, scope)):
            given[name] = numbers[0] if name == "constant_value" else numbers
    return given


def _resize_arguments(node: Any, scope: _GraphScope, opset: int) -> dict[str, Any]:
    """A scale is written with the fewest digits that give its float32. Only a crop reads the region."""
    given = _attributes(node)
    for name, source in zip(_RESIZE_INPUTS if opset > 10 else ["scales"], node.input[1:], strict=False):
        if source and name != "roi" and (numbers := _constant(name, source, scope)):
            given[name] = numbers
    if type(given.get("scales")) is list:
        given["scales"] = [float(str(np.float32(scale))) for scale in given["scales"]]
    if opset <= 10 and given.get("mode") == "bilinear":
        given["mode"] = "linear"
    return given


def _constant(name: str, source: str, scope: _GraphScope) -> list[float]:
    if source not in scope.constants:
        raise _Unconvertible(f"its input {name} is computed at run time, or stored outside the file")
    array = scope.constants[source]
    return list((array if array.dtype.kind in "iu" else array.astype(np.float64)).ravel().tolist())


def _weights_shape(shapes: Sequence[PartialShape | None]) -> Shape:
    if not shapes or not shapes[0] or None in shapes[0]:
        raise _Unconvertible("the shape of its weights is not known")
    return tuple(size or 0 for size in shapes[0])


def _input_shape(call: Call, known: PartialShape | None, weights: Shape | None) -> PartialShape:
    given = dict(call.arguments.keywords)
    if weights and len(weights) > 2 and type(groups := given.get("group", 1)) is int:
        channels = weights[0] if call.api == "onnx.ConvTranspose" else weights[1] * groups
        known = filled_in(known, (None, channels, *[None] * (len(weights) - 2)))
    elif type(given.get("output_shape")) is list:
        known = filled_in(known, (*given["output_shape"][:2], *[None] * (len(given["output_shape"]) - 2)))
    elif type(given.get("sizes")) is list and "axes" not in given and known and known[0] is None:
        known = (given["sizes"][0], *known[1:])
    if known is not None:
        return known
    if type(given.get("scales")) is list and "axes" not in given:
        return (None,) * len(given["scales"])
    if type(given.get("kernel_shape")) is list:
        return (None,) * (len(given["kernel_shape"]) + 2)
    if type(given.get("pads")) is list and "axes" not in given:
        return (None,) * (len(given["pads"]) // 2)
    raise _Unconvertible("the rank of its input is not known")


if __name__ == "__main__":
    answer: list[Reading] | str
    try:
        answer = read_onnx(sys.argv[1], msgspec.json.decode(sys.argv[2], type=list[Shape]))
    except BadInput as error:
        answer = str(error)
    sys.stdout.buffer.write(msgspec.json.encode(answer))
