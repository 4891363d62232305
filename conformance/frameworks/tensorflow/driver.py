"""Worker hooks for TensorFlow."""

from __future__ import annotations

import functools
import inspect
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.
_KERAS_BACKEND = OPTIONS["mode"].partition("keras-")[2]
if _KERAS_BACKEND:
    import keras

    tf: Any = SimpleNamespace(keras=keras)
else:
    import tensorflow

    tf = tensorflow

_CPP_API = "tensorflow::ops::MaxPool"
# A graph's error starts with the Python stack that built the node, and an eager one with the kernel's wrapper.
_STACK_TRACE = re.compile(
    r"Graph execution error:\s*|Detected at node .*\n|^ +File \".*\n+|\{\{function_node \S+\}\} ", re.MULTILINE
)


def version() -> str:
    if _KERAS_BACKEND:
        return f"Keras {keras.__version__} on {_KERAS_BACKEND} {sys.modules[_KERAS_BACKEND].__version__}"
    return str(tf.__version__)


def devices() -> list[str]:
    if _KERAS_BACKEND:
        return ["cpu"]
    return ["cpu", *(f"cuda:{number}" for number, _ in enumerate(tf.config.list_physical_devices("GPU")))]


def settings() -> dict[str, str]:
    """Unless a variable says otherwise, TensorFlow chooses by the CPU."""
    port = sys.modules.get("tensorflow.python.util._pywrap_util_port")
    return {"oneDNN": "on" if port.IsMklEnabled() else "off"} if port and not _KERAS_BACKEND else {}


def check_gpu() -> None:
    if not tf.test.is_built_with_cuda():
        raise RuntimeError("This TensorFlow is built for the CPU only.")


def cuda_version() -> str | None:
    return str(tf.sysconfig.get_build_info()["cuda_version"]) if tf.test.is_built_with_cuda() else None


def device_of(tensor: Any) -> str:
    # The set-up leaves only the target's GPU visible, which TensorFlow then numbers 0.
    return str(OPTIONS["device"]) if ":GPU:" in tensor.device else "cpu"


def message(error: Exception) -> str:
    return _STACK_TRACE.sub("", str(error))


def has(api: str) -> bool:
    return api == _CPP_API or _find(api) is not None


def signature(api: str) -> dict[str, Any] | None:
    if api == _CPP_API:
        return _from_header(Path(tf.sysconfig.get_include(), "tensorflow/cc/ops/nn_ops.h").read_text("utf-8"))
    if api.startswith("tf.raw_ops."):
        # The wrapper copies a signature that takes positions, and then refuses them.
        return _described(_parameters(_find(api), keyword_only=True))
    if api.startswith("tf.keras.layers."):
        return _described(_with_inherited(_find(api)), is_open=True)
    if api == "tf.experimental.numpy.pad":
        fill = _parameter("constant_values", "0", keyword_only=True)
        return _described([*_parameters(_find(api)), fill], is_open=True)
    return None


def infer(program: dict[str, Any], x: Any, symbolic: list[int]) -> list[int | None] | None:
    trace = getattr(program["operator"], "get_concrete_function", None)
    if trace is None:
        return None
    try:
        sizes = [None if axis in symbolic else n for axis, n in enumerate(x.shape)]
        others = (tf.TensorSpec(array.shape, array.dtype) for array in program["others"])
        graph = trace(tf.TensorSpec(sizes, x.dtype), *others)
    except Exception:
        # Some Keras layers cannot be traced without the sizes, and so declare nothing.
        return None
    shape = graph.outputs[0].shape
    return None if shape.rank is None else list(shape.as_list())


def _find(api: str) -> Any:
    return functools.reduce(lambda owner, name: getattr(owner, name, None), api.split(".")[1:], tf)


def _parameter(name: str, default: str | None, *, keyword_only: bool) -> dict[str, Any]:
    return {"name": name, "default": default, "keyword_only": keyword_only}


def _parameters(function: Any, *, keyword_only: bool = False) -> list[dict[str, Any]]:
    return [
        _parameter(
            one.name,
            None if one.default is one.empty else repr(one.default),
            keyword_only=keyword_only or one.kind is one.KEYWORD_ONLY,
        )
        for one in inspect.signature(function).parameters.values()
        if one.name != "self" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]


def _with_inherited(layer: Any) -> list[dict[str, Any]]:
    """A layer's own parameters, then those that bear on pooling and reach a base class through `**kwargs`."""
    found = {one["name"]: one for one in _parameters(layer.__init__)}
    inherited = {one["name"]: one for base in layer.mro() for one in _parameters(base.__init__, keyword_only=True)}
    hidden = [name for name in ("keepdims", "dtype", "name") if name in inherited and name not in found]
    return [*found.values(), *(inherited[name] for name in hidden)]


def _described(parameters: list[dict[str, Any]], *, is_open: bool = False) -> dict[str, Any]:
    return {"origin": "signature", "open": is_open, "parameters": parameters}


def _from_header(header: str) -> dict[str, Any]:
    """The plain constructor's parameters, then the members of `Attrs` as keywords."""
    declaration = header.partition("\nclass MaxPool {")[2].partition("\n};")[0]
    constructor = declaration.partition("  MaxPool(")[2].partition(")")[0]
    members = re.findall(r"^    \S+ (\w+)_ = (.+);$", declaration, re.MULTILINE)
    required = [_parameter(part.split()[-1], None, keyword_only=False) for part in constructor.split(",")]
    defaults = {name: value.replace("{}", "[]").replace('"', "'") for name, value in members}
    return _described([*required, *(_parameter(name, text, keyword_only=True) for name, text in defaults.items())])
