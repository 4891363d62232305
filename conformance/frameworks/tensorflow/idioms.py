"""The glue of recipes and of layers, on TensorFlow's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "tf.transpose({x}, {axes})",
    "reshape": "tf.reshape({x}, {shape})",
    "flip": "tf.reverse({x}, {axes})",
    "cast": "tf.cast({x}, tf.{dtype})",
    "constant": "tf.constant({values}, tf.{dtype})",
    "ones_like": "tf.ones_like({x})",
    "zeros": "tf.zeros({size}, {like}.dtype)",
    "scatter": "tf.tensor_scatter_nd_update(tf.zeros([{size}], tf.{dtype}), {indices}[:, None], {x})",
    "take": "tf.gather({x}, {indices}, axis={axis})",
    "max": "tf.reduce_max({x}, {axis})",
    "sum": "tf.reduce_sum({x}, {axis})",
    "max_over": "tf.reduce_max({x}, {axes})",
    "sum_over": "tf.reduce_sum({x}, {axes})",
    "argmax": "tf.argmax({x}, {axis})",
    "nan_to_zero": "tf.where(tf.math.is_nan({x}), tf.zeros_like({x}), {x})",
    "size": "tf.shape({x})[{axis}]",
    "arange": "tf.range({size})",
    "where": "tf.where({condition}, {x}, tf.cast({fill}, x.dtype))",
    "concatenate": "tf.concat([{parts}], {axis})",
    "abs": "tf.abs({x})",
    "layer_package": "tf.keras.layers",
    "layer_base": "tf.keras.layers.Layer",
    "layer_method": "call",
    "layer_keeps_dtype": "autocast=False",
    "as_tensor": "tf.convert_to_tensor({x})",
    "set_weights": "if not {layer}.built:\n    {layer}.build({shape})\n{layer}.weights[0].assign(w)",
    "set_bias": "{layer}.bias.assign(bias)",
}
