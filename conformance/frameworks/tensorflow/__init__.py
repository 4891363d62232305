"""TensorFlow: as it comes, eagerly without oneDNN, as a graph, compiled by XLA, with oneDNN, or through its C++ API."""

from dataclasses import replace
from pathlib import Path

from conformance.adapters import Api, Call, Capturing, Dialect, Framework, Options
from conformance.frameworks.spellings import global_pools, without_tf32
from conformance.frameworks.tensorflow import (
    convolution,
    idioms,
    keras,
    keras_backends,
    keras_convolution,
    nn,
    raw,
    resizing,
)

_PYTHON_MODES = ("default", "eager", "graph", "xla", "onednn")
_PYTHON_APIS = [*nn.APIS, *keras.LAYERS, *keras.FUNCTIONS, *raw.APIS, nn.NUMPY_PAD]
_KERAS_CONVOLUTIONS = [*keras_convolution.LAYERS, *keras_convolution.FUNCTIONS]
_PYTHON_APIS += [*convolution.APIS, *_KERAS_CONVOLUTIONS, *resizing.APIS]
_DECORATORS = {
    "graph": "@tf.function(autograph=False, jit_compile=False)",
    "xla": "@tf.function(autograph=False, jit_compile=True)",
}
_GRADIENT = """
def gradient(function, x, dy):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    dx = tape.gradient(y, x, tf.cast(dy, y.dtype))
    return dx if dx is None else tf.convert_to_tensor(dx)
"""


def _cpp_imports() -> str:
    driver, source = (Path(__file__).with_name(name).read_text("utf-8") for name in ("cpp_driver.py", "max_pool.cc"))
    return f"{driver}\n\nscope = cpp_library(r'''\n{source}''')"


def _setup(device: str) -> str:
    if device == "cpu":
        return 'tf.config.set_visible_devices([], "GPU")'
    number = int(device.partition(":")[2] or 0)
    # Soft placement would run an operator that has no GPU kernel on the CPU.
    return (
        f'tf.config.set_visible_devices(tf.config.list_physical_devices("GPU")[{number}], "GPU")\n'
        "tf.config.set_soft_device_placement(False)\n"
        'on_gpu = tf.device("/GPU:0")\n'
        "on_gpu.__enter__()"
    )


def _pinned(mode: str) -> dict[str, str]:
    """Whether oneDNN is on by default depends on the CPU, and the environment may turn XLA on."""
    return {"TF_ENABLE_ONEDNN_OPTS": "1" if mode == "onednn" else "0", "TF_XLA_FLAGS": "--tf_xla_auto_jit=-1"}


def _statement(call: Call) -> str:
    return str(replace(call, api="cpp_max_pool") if call.api == raw.CPP_MAX_POOL.name else call)


def _dialect(options: Options) -> Dialect:
    if options.mode in keras_backends.MODES:
        return keras_backends.dialect(options)
    if options.mode == "cpp" and options.device != "cpu":
        raise ValueError("TensorFlow's cpp mode runs only on the CPU")
    return Dialect(
        _cpp_imports() if options.mode == "cpp" else "import tensorflow as tf",
        environment=({} if options.mode == "default" else _pinned(options.mode)) | without_tf32(options),
        setup=_setup(options.device),
        decorator=_DECORATORS.get(options.mode, ""),
        to_tensor="tf.constant({x})",
        to_shared_tensor="tf.experimental.dlpack.from_dlpack({x}.__dlpack__())",
        to_numpy="{x}.numpy()",
        to_bfloat16="tf.cast({x}, tf.bfloat16)",
        to_float32="tf.cast({x}, tf.float32)",
        statement=_statement,
        gradient="" if options.mode == "cpp" else _GRADIENT,
        idioms=idioms.IDIOMS,
    )


def _with_modes(api: Api) -> Api:
    other_backends = keras_backends.MODES if api.name.startswith("tf.keras.") else ()
    return replace(api, modes=(*(api.modes or _PYTHON_MODES), *other_backends))


def _aliases() -> dict[str, str]:
    """Every other spelling of a whole name, since an alias is applied only once."""
    aliases = {"tensorflow": "tf", "keras": "tf.keras", "tensorflow.ops.MaxPool": raw.CPP_MAX_POOL.name}
    aliases |= {f"{start}.compat.v1.image.resize_images": "tf.compat.v1.image.resize" for start in ("tf", "tensorflow")}
    for api in (
        *keras.LAYERS,
        *keras.FUNCTIONS,
        *_KERAS_CONVOLUTIONS,
        *(one.api for one in keras_convolution.COMPOSITES),
    ):
        module, name = api.name.removeprefix("tf.").rsplit(".", 1)
        if module == "keras.ops":
            other = f"{module}.{'numpy' if name == 'pad' else 'nn'}.{name}"
        elif "Pooling" in name and not name.startswith("Adaptive"):
            other = f"{module}.{name.replace('Average', 'Avg').replace('Pooling', 'Pool')}"
        elif name.startswith(("Conv", "SeparableConv")):
            other = f"{module}.{name.replace('Conv', 'Convolution')}"
        else:
            continue
        aliases |= {start + other: api.name for start in ("", "tf.", "tensorflow.")}
    return aliases


_ALIASES = _aliases()

_CAPTURING = Capturing(
    ["tensorflow", "keras", "tf_keras"],
    methods=["call"],
    reads_attributes=True,
    neighbours=["tensorflow.compat.v1", "tensorflow.compat.v1.nn", "tf_keras.layers"],
    opaque={"tensorflow.saved_model.load": "the calls inside a SavedModel, which runs outside Python"},
    reductions=global_pools(
        ["tensorflow.reduce_mean", "tensorflow.math.reduce_mean", "keras.ops.mean"],
        ["tensorflow.reduce_max", "tensorflow.math.reduce_max", "keras.ops.max"],
    ),
    hooks=Path(__file__).with_name("capture_hooks.py"),
)

FRAMEWORK = Framework(
    "tensorflow",
    [*map(_with_modes, _PYTHON_APIS), raw.CPP_MAX_POOL],
    _dialect,
    module="tensorflow",
    conventions=("cubic_from_table", "float32_product", "valid_fills_stride"),
    title="TensorFlow",
    install="tensorflow",
    install_gpu="'tensorflow[and-cuda]'",
    composites=keras_convolution.COMPOSITES,
    modes=(*_PYTHON_MODES, "cpp", *keras_backends.MODES),
    devices=("cpu", "cuda"),
    aliases=_ALIASES,
    shorthands={
        "nn": "tf.nn",
        "raw_ops": "tf.raw_ops",
        "layers": "tf.keras.layers",
        "ops": "tf.keras.ops",
        **{name.removeprefix("keras."): full for name, full in _ALIASES.items() if name.startswith("keras.")},
    },
    constants=("tf.int32", "tf.int64", "scope"),
    named_literals=resizing.NAMED_METHODS,
    # A keras.json in the user's home could change the default layout and dtype, so Keras gets the scratch folder.
    environment={
        "TF_CPP_MIN_LOG_LEVEL": "2",
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "KERAS_HOME": ".",
        "KERAS_BACKEND": "tensorflow",
    },
    driver=Path(__file__).with_name("driver.py"),
    model_hooks=Path(__file__).with_name("model_hooks.py"),
    capturing=_CAPTURING,
)
