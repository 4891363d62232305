"""Worker hooks for JAX."""

from __future__ import annotations

import itertools
from typing import Any

import jax

_CALLS_BETWEEN_CLEARINGS = 100
_calls = itertools.count(1)


def _name(device: Any) -> str:
    return "cpu" if device.platform == "cpu" else f"cuda:{device.id}"


def devices() -> list[str]:
    try:
        return ["cpu", *map(_name, jax.devices("cuda"))]
    except RuntimeError:
        return ["cpu"]


def device_of(tensor: Any) -> str:
    return _name(next(iter(tensor.devices())))


def settle() -> None:
    # JAX keeps every executable that it has compiled, about 2 MB each.
    if next(_calls) % _CALLS_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()
