"""The glue of recipes and of layers, on MindSpore's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "mindspore.ops.transpose({x}, {axes})",
    "reshape": "mindspore.ops.reshape({x}, {shape})",
    "flip": "mindspore.ops.flip({x}, {axes})",
    "cast": "{x}.astype(mindspore.{dtype})",
    "constant": "mindspore.Tensor({values}, mindspore.{dtype})",
    "ones_like": "mindspore.ops.ones_like({x})",
    "zeros": "mindspore.ops.zeros({size}, {like}.dtype)",
    "scatter": "mindspore.ops.scatter(mindspore.ops.zeros({size}, mindspore.{dtype}), 0, {indices}, {x})",
    "take": "mindspore.ops.gather({x}, {indices}, {axis})",
    "max": "mindspore.ops.amax({x}, {axis})",
    "sum": "mindspore.ops.sum({x}, {axis})",
    "max_over": "mindspore.ops.amax({x}, {axes})",
    "sum_over": "mindspore.ops.sum({x}, {axes})",
    "argmax": "mindspore.ops.argmax({x}, {axis})",
    "nan_to_zero": "mindspore.ops.where(mindspore.ops.isnan({x}), mindspore.ops.zeros_like({x}), {x})",
    "abs": "mindspore.ops.abs({x})",
    "floor": "mindspore.ops.floor({x})",
    "round": "mindspore.ops.round({x})",
    "clip": "mindspore.ops.clamp({x}, {low}, {high})",
    "layer_package": "mindspore.nn",
    "layer_base": "mindspore.nn.Cell",
    "layer_method": "construct",
    "as_tensor": "mindspore.Tensor({x})",
    "set_bias": "{layer}.bias = mindspore.Parameter(bias)",
}
