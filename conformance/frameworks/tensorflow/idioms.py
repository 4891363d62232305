"""The glue of recipes, on TensorFlow's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "tf.transpose({x}, {axes})",
    "reshape": "tf.reshape({x}, {shape})",
    "flip": "tf.reverse({x}, {axes})",
    "cast": "tf.cast({x}, tf.{dtype})",
    "constant": "tf.constant({values}, tf.{dtype})",
    "ones_like": "tf.ones_like({x})",
    "scatter": "tf.tensor_scatter_nd_update(tf.zeros([{size}], tf.{dtype}), {indices}[:, None], {x})",
    "take": "tf.gather({x}, {indices}, axis={axis})",
    "max": "tf.reduce_max({x}, {axis})",
    "sum": "tf.reduce_sum({x}, {axis})",
    "argmax": "tf.argmax({x}, {axis})",
    "nan_to_zero": "tf.where(tf.math.is_nan({x}), tf.zeros_like({x}), {x})",
    "abs": "tf.abs({x})",
}
