"""Worker hooks for JAX."""

from __future__ import annotations

import contextlib
import importlib.util
import inspect
import itertools
import operator
from typing import Any

import jax

SCOPE: dict[str, Any] = globals()["SCOPE"]  # Given by the worker.
_CALLS_BETWEEN_CLEARINGS = 400
_calls = itertools.count(1)
# Of Flax's layers: hooks for its own machinery, which no literal can stand for.
_HOOKS = {"self", "parent", "promote_dtype", "conv_general_dilated", "conv_general_dilated_cls"}
_HOOKS |= {"kernel_metadata", "bias_metadata"}

# Flax is optional. Loaded here, before the fork, it costs each child nothing.
with contextlib.suppress(ImportError, AttributeError):
    import flax.linen
    import flax.nnx

    SCOPE["flax"] = flax


def _name(device: Any) -> str:
    return "cpu" if device.platform == "cpu" else f"cuda:{device.id}"


def devices() -> list[str]:
    try:
        return ["cpu", *map(_name, jax.devices("cuda"))]
    except RuntimeError:
        return ["cpu"]


def check_gpu() -> None:
    jax.devices("cuda")


def cuda_version() -> str | None:
    return next((str(major) for major in (13, 12) if importlib.util.find_spec(f"jax_cuda{major}_plugin")), None)


def device_of(tensor: Any) -> str:
    return _name(next(iter(tensor.devices())))


def signature(api: str) -> dict[str, Any] | None:
    """A default that is a function is given by its name, as its `repr` holds an address."""
    if not api.startswith("flax.") or not inspect.isclass(layer := operator.attrgetter(api[len("flax.") :])(flax)):
        return None
    parameters = [
        {
            "name": one.name,
            "default": None if one.default is one.empty else getattr(one.default, "__name__", repr(one.default)),
            "keyword_only": one.kind is one.KEYWORD_ONLY,
        }
        for one in inspect.signature(layer.__init__).parameters.values()
        if one.name not in _HOOKS
    ]
    return {"origin": "signature", "open": False, "parameters": parameters}


def settle() -> None:
    # JAX keeps every executable that it has compiled, about 2 MB each.
    if next(_calls) % _CALLS_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()
