"""The tensors of a quantised ONNX model that hold a grid's integers, and the steps onto a grid and off it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

_QUANTIZE, _DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
_CLIPPING = ("Relu", "Clip")
_INTEGERS = ("int8", "uint8", "int16", "uint16")
_KEEPING_THE_GRID = ("MaxPool", "Pad", "Resize", "Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Slice")


def grids_of(graph: Any) -> dict[str, tuple[str, float, int]]:
    """The dtype, scale and zero point of each. A node that takes such a tensor takes these two right after it."""
    constants = {one.name: one for one in graph.initializer}
    constants.update({node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"})
    scalars = {
        name: onnx.numpy_helper.to_array(one).reshape(())
        for name, one in constants.items()
        if one.data_type and list(one.dims) in ([], [1])
    }
    found: dict[str, tuple[str, float, int]] = {}
    for node in reversed(graph.node):
        names = [*(node.output[:1] if node.op_type == _QUANTIZE else node.input[:1]), *node.input[1:], "", ""]
        if node.op_type in (_QUANTIZE, _DEQUANTIZE, "QGemm") or node.op_type.startswith("QLinear"):
            for name, scale, zero_point in zip(names, map(scalars.get, names[1:]), names[2:]):
                zero = scalars.get(zero_point, np.uint8(0) if node.op_type == _QUANTIZE and not zero_point else None)
                if scale is not None and scale.dtype.kind == "f" and zero is not None and zero.dtype.name in _INTEGERS:
                    found[name] = zero.dtype.name, float(scale), int(zero)
        elif node.op_type in _KEEPING_THE_GRID and node.output[0] in found:
            found[node.input[0]] = found[node.output[0]]
    return {name: grid for name, grid in found.items() if name not in constants}


def beside_grids(graph: Any) -> set[str]:
    """The floats that a runtime never computes, as it fuses their nodes into one on integers."""
    quantized = {node.input[0] for node in graph.node if node.op_type == _QUANTIZE}
    clipped = {node.input[0] for node in graph.node if node.op_type in _CLIPPING and node.output[0] in quantized}
    return {*quantized, *clipped, *(node.output[0] for node in graph.node if node.op_type == _DEQUANTIZE)}


def converted(node: Any, given: Mapping[str, Any]) -> Sequence[Any] | None:
    """What a node that leads onto a grid or off it gives. onnx's evaluator lacks the opsets that most models have."""
    settings = {one.name: one.i for one in node.attribute}
    if node.op_type not in (_QUANTIZE, _DEQUANTIZE) or settings.get("block_size") or settings.get("output_dtype"):
        return None
    x, scale, *rest = (given[name] for name in node.input if name)
    zero_point = rest[0] if rest else np.zeros((), "uint8" if node.op_type == _QUANTIZE else x.dtype)
    if zero_point.dtype.kind not in "iu":
        return None
    shape = [-1 if axis == settings.get("axis", 1) % x.ndim else 1 for axis in range(x.ndim)]
    scale, zero_point = (one.reshape(shape if one.size > 1 else ()) for one in (scale, zero_point))
    if node.op_type == _DEQUANTIZE:
        return [(x.astype("int64") - zero_point).astype(scale.dtype) * scale]
    ends = np.iinfo(zero_point.dtype)
    return [np.clip(np.rint(x / scale) + zero_point, ends.min, ends.max).astype(zero_point.dtype)]
