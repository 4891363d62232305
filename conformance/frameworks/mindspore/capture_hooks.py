"""Hooks for `conformance capture`."""

from __future__ import annotations

from typing import Any

import mindspore


def plain(value: Any) -> Any:
    return (value.asnumpy() if isinstance(value, mindspore.Tensor) else value).tolist()


def model_name(candidate: Any) -> str | None:
    return type(candidate).__name__ if issubclass(type(candidate), mindspore.nn.Cell) else None


def layer_name(layer: Any, model: Any) -> str | None:
    if model is None:
        return None
    for path, cell in model.cells_and_names():
        # A primitive is a plain attribute of its cell.
        names = [path] if cell is layer else [f"{path}.{key}" for key, value in vars(cell).items() if value is layer]
        if names:
            return str(names[0]).lstrip(".")
    return None
