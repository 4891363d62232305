"""The glue of recipes and of layers, on Paddle's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "paddle.transpose({x}, {axes})",
    "reshape": "paddle.reshape({x}, {shape})",
    "flip": "paddle.flip({x}, list({axes}))",
    "cast": "{x}.astype('{dtype}')",
    "constant": "paddle.to_tensor(np.array({values}, '{dtype}'))",
    "ones_like": "paddle.ones_like({x})",
    "zeros": "paddle.zeros([{size}], {like}.dtype)",
    "scatter": "paddle.scatter(paddle.zeros([{size}], '{dtype}'), {indices}, {x})",
    "take": "{x}[{colons}{indices}]",
    "max": "paddle.max({x}, {axis})",
    "sum": "paddle.sum({x}, {axis})",
    "max_over": "paddle.amax({x}, {axes})",
    "sum_over": "paddle.sum({x}, {axes})",
    "argmax": "paddle.argmax({x}, {axis})",
    "nan_to_zero": "paddle.where(paddle.isnan({x}), paddle.zeros_like({x}), {x})",
    "concatenate": "paddle.concat([{parts}], {axis})",
    "abs": "paddle.abs({x})",
    "floor": "paddle.floor({x})",
    "round": "paddle.round({x})",
    "clip": "paddle.clip({x}, {low}, {high})",
    "layer_package": "paddle.nn",
    "layer_base": "paddle.nn.Layer",
    "layer_method": "forward",
    "as_tensor": "paddle.to_tensor({x})",
    "set_bias": "{layer}.bias.set_value(bias)",
}
