"""The grids in an ONNX model. A QOperator model is first respelt in the QDQ form, which shape inference can follow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from conformance.core.dtypes import Array, finite_range
from conformance.core.errors import BadInput
from conformance.core.quantization import Grid, Quantization
from conformance.importers.onnx_functions import node_name

QUANTIZE, DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
_TENSORS_OF_QLINEAR = dict.fromkeys(("Conv", "MatMul", "Add", "Mul"), 2) | dict.fromkeys(
    ("AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid"), 1
)
"""How many each takes. A scale and a zero point follow each of them, and then come those of the output."""
_KEEPING_THE_GRID = ("MaxPool", "Pad", "Resize", "Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Slice")


def respell_as_qdq(graph: Any) -> None:
    """Each node that computes on a grid's integers becomes one on floats, with its old name, between the two steps."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    grids = {node.input[0]: list(node.input[1:]) for node in graph.node if node.op_type == DEQUANTIZE and node.input}
    nodes = []
    for old in graph.node:
        nodes += (new := list(_respelt(old, grids, stored)) or [old])
        if new[-1].op_type == QUANTIZE and new[-1].output:
            grids[new[-1].output[0]] = list(new[-1].input[1:])
    if len(nodes) > len(graph.node):
        copies = [type(node).FromString(node.SerializeToString()) for node in nodes]
        del graph.node[:]
        graph.node.extend(copies)


def _respelt(node: Any, grids: Mapping[str, list[str]], stored: Mapping[str, Any]) -> Iterator[Any]:
    given, op_type = list(node.input), node.op_type.removeprefix("QLinear")
    attributes = {one.name: helper.get_attribute_value(one) for one in node.attribute}
    rest: list[str] = []
    if len(node.output) != 1 or not given or attributes.pop("channels_last", 0):
        return
    if node.op_type == "QLinearConcat":
        tensors, output = [given[start : start + 3] for start in range(2, len(given), 3)], given[:2]
    elif op_type != node.op_type and op_type in _TENSORS_OF_QLINEAR:
        end = 3 * _TENSORS_OF_QLINEAR[op_type]
        tensors, output = [given[start : start + 3] for start in range(0, end, 3)], given[end : end + 2]
    elif op_type in _KEEPING_THE_GRID and given[0] in grids and not _blends_integers(op_type, attributes):
        output, rest = grids[given[0]], given[1:]
        tensors = [[given[0], *output]]
    else:
        return
    name, real = node_name(node), [f"{node.output[0]} from {place}" for place in range(len(tensors))]
    yield from (helper.make_node(DEQUANTIZE, inputs, [own]) for inputs, own in zip(tensors, real, strict=True))
    if op_type == "Pad" and (fill := _real_fill(rest[1:2], output, stored)) is not None:
        rest[1:2] = [f"{node.output[0]} fill"]
        yield helper.make_node("Constant", [], rest[1:2], value=numpy_helper.from_array(fill))
    yield helper.make_node(op_type, [*real, *rest], [f"{node.output[0]} exactly"], name, **attributes)
    yield helper.make_node(QUANTIZE, [f"{node.output[0]} exactly", *output], node.output)


def _blends_integers(op_type: str, attributes: Mapping[str, Any]) -> bool:
    """ONNX defines that as arithmetic on the integers themselves, so its case is one of integers."""
    return op_type == "Resize" and attributes.get("mode", b"nearest") != b"nearest"


def _real_fill(fill: Sequence[str], grid: Sequence[str], stored: Mapping[str, Any]) -> Array | None:
    """The number that an integer Pad's fill stands for. Without one, it pads with the integer 0."""
    names = [*filter(None, fill), *filter(None, grid)]
    if not all(name in stored and stored[name].dims in ([], [1]) for name in names):
        return np.array(np.nan, "float32")  # No case has such a fill, so the layer is left out.
    values = {name: float(numpy_helper.to_array(stored[name]).item()) for name in names}
    integer, scale, zero_point = (values.get(name, 0.0) for name in (*(fill or [""]), *grid, "")[:3])
    return np.array((integer - zero_point) * scale, "float32")


class Grids:
    """Those of one graph's tensors."""

    def __init__(self, graph: Any, constants: Mapping[str, Array], dtypes: Mapping[str, str]) -> None:
        self._constants, self._dtypes = constants, dtypes
        nodes = [node for node in graph.node if len(node.input) > 1 and node.output]
        self._dequantizing = {node.output[0]: node for node in nodes if node.op_type == DEQUANTIZE}
        self._quantizing = {node.input[0]: node for node in nodes if node.op_type == QUANTIZE}

    def takes_quantized(self, node: Any) -> bool:
        return any(name in self._dequantizing for name in node.input)

    def around(self, node: Any) -> Quantization | None:
        """None unless it lies between two grids: any other node computes in floats. Raises `BadInput`."""
        if not node.output or node.input[0] not in self._dequantizing or node.output[0] not in self._quantizing:
            return None
        before, after = self._dequantizing[node.input[0]], self._quantizing[node.output[0]]
        given, wanted = self._grid(before, before.input[0]), self._grid(after, after.output[0])
        # A grid of int8 is one of uint8 whose zero point is 128 larger.
        shift = int(finite_range(given.dtype)[0] - finite_range(wanted.dtype)[0])
        return Quantization(given, Grid(given.dtype, wanted.scale, wanted.zero_point + shift))

    def _grid(self, node: Any, integers: str) -> Grid:
        names = list(filter(None, node.input[1:]))
        if not all(name in self._constants and self._constants[name].size == 1 for name in names):
            raise BadInput("its grid differs from channel to channel, or is computed at run time")
        scale, *zero_point = (self._constants[name] for name in names)
        dtype = zero_point[0].dtype.name if zero_point else self._dtypes.get(integers, "uint8")
        return Grid.of(dtype, float(scale.item()), int(zero_point[0].item()) if zero_point else 0)
