"""Quantised calls: as a graph with QuantizeLinear and DequantizeLinear around the node, and as QLinear operators."""

from dataclasses import replace

from conformance.adapters import Arguments, Call, Grid, Quantization, Quantizing, Symbol
from conformance.frameworks.spellings import operands_by_position

_FIRST_OPSET, _USUAL_OPSET = 10, 22
"""Runtimes' kernels for QuantizeLinear lag behind the newest opset that they load."""
_DOMAIN = "com.microsoft"
_QLINEAR = {"onnx.AveragePool": "QLinearAveragePool", "onnx.GlobalAveragePool": "QLinearGlobalAveragePool"}
_ON_GRID = "on_grid({x}, np.array({scale}, 'float32'), np.array({zero_point}, '{dtype}'))"
DEFINITIONS = {
    "define on_grid": '''\
def on_grid(x, scale, zero_point):
    """A runtime may fuse these with the node between two such pairs, and compute that on integers."""
    integers = x.graph.node("QuantizeLinear", x, scale, zero_point)
    return x.graph.node("DequantizeLinear", integers, scale, zero_point)
'''
}


def _qlinear(call: Call, quantized: Quantization) -> tuple[str, str] | None:
    _, attributes = operands_by_position(call)
    if call.api not in _QLINEAR or set(attributes.pop("dilations", None) or [1]) != {1}:
        return None
    name, given, wanted = _QLINEAR[call.api], _constants(quantized.input), _constants(quantized.output)
    opset = f", opset={call.opset}" if call.opset else ""
    integers = Symbol(f"run_node('QuantizeLinear', x, {given}{opset})")
    arguments = Arguments((name, integers, Symbol(given), Symbol(wanted)), (("domain", _DOMAIN), *attributes.items()))
    return f"{_DOMAIN}.{name}", f"run_node('DequantizeLinear', run_node({arguments}), {wanted}{opset})"


def _constants(grid: Grid) -> str:
    return f"np.float32({grid.scale}), np.{grid.dtype}({grid.zero_point})"


def quantizing(opset: int, *, has_qlinear: bool) -> Quantizing | None:
    """The QLinear operators are ONNX Runtime's own, which its quantiser writes into a QOperator model."""
    if opset < _FIRST_OPSET:
        return None
    plain = Quantizing(_ON_GRID, requantize=_ON_GRID, opset=min(opset, _USUAL_OPSET))
    return replace(plain, on_integers=_qlinear) if has_qlinear else plain
