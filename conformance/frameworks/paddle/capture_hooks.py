"""Hooks for `conformance capture`."""

from __future__ import annotations

from typing import Any

import paddle


def model_name(candidate: Any) -> str | None:
    return type(candidate).__name__ if issubclass(type(candidate), paddle.nn.Layer) else None


def layer_name(layer: Any, model: Any) -> str | None:
    members = () if model is None else model.named_sublayers()
    return next((name for name, member in members if member is layer), None)
