"""Keras on its other backends. The calls keep their `tf.keras` names, and run as `keras`, which needs no TensorFlow."""

from dataclasses import replace

from conformance.adapters import Call, Dialect, Options
from conformance.frameworks import jax, torch
from conformance.frameworks.spellings import OPERATOR_IDIOMS

_BACKENDS = {"keras-torch": torch.FRAMEWORK, "keras-jax": jax.FRAMEWORK}
MODES = tuple(_BACKENDS)

_IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "keras.ops.transpose({x}, {axes})",
    "reshape": "keras.ops.reshape({x}, {shape})",
    "flip": "keras.ops.flip({x}, {axes})",
    "cast": "keras.ops.cast({x}, '{dtype}')",
    "constant": "keras.ops.convert_to_tensor({values}, '{dtype}')",
    "ones_like": "keras.ops.ones_like({x})",
    "scatter": "keras.ops.scatter_update(keras.ops.zeros([{size}], '{dtype}'), {indices}[:, None], {x})",
    "take": "keras.ops.take({x}, {indices}, axis={axis})",
    "max": "keras.ops.max({x}, {axis})",
    "sum": "keras.ops.sum({x}, {axis})",
    "argmax": "keras.ops.argmax({x}, {axis})",
    "nan_to_zero": "keras.ops.where(keras.ops.isnan({x}), keras.ops.zeros_like({x}), {x})",
    "abs": "keras.ops.abs({x})",
}


def _statement(call: Call) -> str:
    return str(replace(call, api=call.api.removeprefix("tf.")))


def dialect(options: Options) -> Dialect:
    """Tensors, their gradients and the switch to 64 bits are the backend's."""
    if options.device != "cpu":
        raise ValueError(f"the {options.mode} mode runs only on the CPU")
    backend = _BACKENDS[options.mode]
    own = backend.dialect(Options(mode=backend.modes[0]))
    return replace(
        own,
        imports=f"import keras\n{own.imports}",
        environment={"KERAS_BACKEND": backend.name, "KERAS_TORCH_DEVICE": "cpu"},
        statement=_statement,
        idioms=_IDIOMS | {name: text for name, text in own.idioms.items() if name.startswith("setup_")},
    )
