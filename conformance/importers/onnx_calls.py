"""An ONNX node as a call of the catalogue."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.adapters.call import Call, Symbol, X
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.scope import out_of_scope
from conformance.importers.geometry import global_pool
from conformance.importers.layer import PartialShape, filled_in
from conformance.importers.onnx_shapes import STANDARD, GraphScope, attributes_of
from conformance.operators import OPERATORS
from conformance.programs import catalog

REDUCTIONS = {"ReduceMean": "adaptive_avg_pool", "ReduceMax": "adaptive_max_pool"}
_RESIZE_INPUTS = ("roi", "scales", "sizes")
_PAD_INPUTS = ("pads", "constant_value", "axes")


class Unconvertible(Exception):
    """Why a node cannot become a case."""


def node_call(node: Any, scope: GraphScope, opset: int) -> Call:
    api = f"onnx.{node.op_type}"
    if node.domain not in STANDARD or api not in catalog.framework("onnxruntime").by_name or not node.input:
        name = f"{node.domain or 'onnx'}.{node.op_type}"
        raise Unconvertible(f"{name} is not a catalogued operator.{out_of_scope(name)}")
    readers = {"Pad": _pad_arguments, "Resize": _resize_arguments, "Upsample": _resize_arguments}
    given = readers[node.op_type](node, scope, opset) if node.op_type in readers else attributes_of(node)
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
            raise Unconvertible(f"{api} has no such attribute as its {name}")
    each = enumerate(OPERATORS[declared.ops[0]].operands, 1)
    symbols = [X, *(Symbol(one.name) for place, one in each if not one.flag or any(node.input[place : place + 1]))]
    return declared.call(given | dict(zip(declared.parameters, symbols, strict=False)))


def _pad_arguments(node: Any, scope: GraphScope, opset: int) -> dict[str, Any]:
    given = attributes_of(node)
    if opset < 2:
        raise Unconvertible("opset 1 does not say in which order Pad's widths come")
    # The attribute of opsets 2 to 10, spelt as the input that replaced it.
    if value := given.pop("value", None):
        given["constant_value"] = value
    for name, source in zip(_PAD_INPUTS, node.input[1:], strict=False):
        is_used = source and (name != "constant_value" or given.get("mode", "constant") == "constant")
        if is_used and (numbers := _constant(name, source, scope)):
            given[name] = numbers[0] if name == "constant_value" else numbers
    return given


def _resize_arguments(node: Any, scope: GraphScope, opset: int) -> dict[str, Any]:
    """A scale is written with the fewest digits that give its float32. Only a crop reads the region."""
    given = attributes_of(node)
    for name, source in zip(_RESIZE_INPUTS if opset > 10 else ["scales"], node.input[1:], strict=False):
        if source and name != "roi" and (numbers := _constant(name, source, scope)):
            given[name] = numbers
    if type(given.get("scales")) is list:
        given["scales"] = [float(str(np.float32(scale))) for scale in given["scales"]]
    if opset <= 10 and given.get("mode") == "bilinear":
        given["mode"] = "linear"
    return given


def _constant(name: str, source: str, scope: GraphScope) -> list[float]:
    if source not in scope.constants:
        raise Unconvertible(f"its input {name} is computed at run time, or stored outside the file")
    array = scope.constants[source]
    return list((array if array.dtype.kind in "iu" else array.astype(np.float64)).ravel().tolist())


def weights_shape(shapes: Sequence[PartialShape | None]) -> Shape:
    if not shapes or not shapes[0] or None in shapes[0]:
        raise Unconvertible("the shape of its weights is not known")
    return tuple(size or 0 for size in shapes[0])


def input_shape(call: Call, known: PartialShape | None, weights: Shape | None) -> PartialShape:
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
    raise Unconvertible("the rank of its input is not known")


def reduction_call(node: Any, scope: GraphScope, shapes: Sequence[PartialShape | None]) -> tuple[Call, str] | None:
    """None unless it is a global pool."""
    given = attributes_of(node)
    axes = (
        scope.constants[node.input[1]].tolist()
        if node.input[1:] and node.input[1] in scope.constants
        else given.get("axes")
    )
    if not shapes or not (shape := shapes[0]) or not isinstance(axes, list):
        return None
    over, framework = sorted(axis % len(shape) for axis in axes), catalog.framework("onnxruntime")
    try:
        return global_pool(framework, REDUCTIONS[node.op_type], shape, over, keeps_axes=bool(given.get("keepdims", 1)))
    except InvalidCase as error:
        raise Unconvertible(str(error)) from None
