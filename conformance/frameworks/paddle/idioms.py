"""The glue of recipes, on Paddle's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "paddle.transpose({x}, {axes})",
    "reshape": "paddle.reshape({x}, {shape})",
    "flip": "paddle.flip({x}, list({axes}))",
    "cast": "{x}.astype('{dtype}')",
    "constant": "paddle.to_tensor(np.array({values}, '{dtype}'))",
    "ones_like": "paddle.ones_like({x})",
    "scatter": "paddle.scatter(paddle.zeros([{size}], '{dtype}'), {indices}, {x})",
    "take": "{x}[{colons}{indices}]",
    "max": "paddle.max({x}, {axis})",
    "sum": "paddle.sum({x}, {axis})",
    "argmax": "paddle.argmax({x}, {axis})",
    "nan_to_zero": "paddle.where(paddle.isnan({x}), paddle.zeros_like({x}), {x})",
    "abs": "paddle.abs({x})",
}
