"""Hooks for `conformance capture`. Flax may be missing, so it is never imported here."""

from __future__ import annotations

import sys
from typing import Any


def _is_module(candidate: Any, package: str) -> bool:
    base = getattr(sys.modules.get(package), "Module", None)
    return base is not None and issubclass(type(candidate), base)


def plain(value: Any) -> Any:
    if not hasattr(value, "lhs_spec"):
        return value.tolist()
    # Dimension numbers, which list where each axis lies, as the strings that say the same.
    spatial = "DHW"[5 - len(value.lhs_spec) :]
    letters = ("NC" + spatial, "OI" + spatial, "NC" + spatial)
    return tuple("".join(name for _, name in sorted(zip(spec, names))) for spec, names in zip(value, letters))


def identity(layer: Any) -> Any:
    """A layer of `linen` is made anew for each call."""
    scope = vars(layer).get("scope")
    return id(layer) if scope is None else scope.path


def model_name(candidate: Any) -> str | None:
    return (
        type(candidate).__name__ if _is_module(candidate, "flax.linen") or _is_module(candidate, "flax.nnx") else None
    )


def layer_name(layer: Any, model: Any) -> str | None:
    if _is_module(layer, "flax.linen"):
        return layer.scope and "/".join(layer.scope.path)
    members = sys.modules["flax.nnx"].iter_graph(model) if _is_module(model, "flax.nnx") else ()
    return next((".".join(map(str, path)) for path, member in members if member is layer), None)
