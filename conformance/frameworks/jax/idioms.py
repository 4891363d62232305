"""The glue of recipes and of layers, on JAX's arrays."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "jax.numpy.transpose({x}, {axes})",
    "reshape": "{x}.reshape({shape})",
    "flip": "jax.numpy.flip({x}, {axes})",
    "cast": "{x}.astype('{dtype}')",
    "constant": "np.array({values}, '{dtype}')",
    "ones_like": "jax.numpy.ones_like({x})",
    "zeros": "jax.numpy.zeros({size}, {like}.dtype)",
    "scatter": "jax.numpy.zeros({size}, '{dtype}').at[{indices}].set({x})",
    "take": "jax.numpy.take({x}, {indices}, {axis})",
    "max": "{x}.max({axis})",
    "sum": "{x}.sum({axis})",
    "max_over": "{x}.max({axes})",
    "sum_over": "{x}.sum({axes})",
    "argmax": "{x}.argmax({axis})",
    "nan_to_zero": "jax.numpy.where(jax.numpy.isnan({x}), 0, {x})",
    "abs": "jax.numpy.abs({x})",
    "floor": "jax.numpy.floor({x})",
    "round": "jax.numpy.round({x})",
    "clip": "jax.numpy.clip({x}, {low}, {high})",
    "setup_64_bit": 'jax.config.update("jax_enable_x64", True)',
    "setup_32_bit": 'jax.config.update("jax_enable_x64", False)',
    "layer_package": "flax.nnx",
    "layer_base": "flax.nnx.Module",
    "layer_method": "__call__",
    "stateless_layer": "function",
    "as_tensor": "jax.numpy.asarray({x})",
    "set_bias": "{layer}.bias = flax.nnx.Param(bias)",
}
