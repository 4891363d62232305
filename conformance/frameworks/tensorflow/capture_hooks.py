"""Hooks for `conformance capture`. Keras may be running on another backend, so TensorFlow is never imported here."""

from __future__ import annotations

import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any


def plain(value: Any) -> Any:
    if hasattr(value, "as_list"):
        return value.as_list()
    tf = sys.modules.get("tensorflow")
    return (tf.get_static_value(value) if tf and tf.is_tensor(value) else value).tolist()


def arguments(layer: Any, names: Iterable[str]) -> dict[str, Any]:
    found = {name: getattr(layer, name) for name in names if hasattr(layer, name)}
    if "activation" in found:
        found["activation"] = getattr(layer.activation, "__name__", type(layer.activation).__name__)
    found["dtype"] = None if layer.compute_dtype == "float32" else str(layer.compute_dtype)
    return found


def model_name(candidate: Any) -> str | None:
    is_layer = any(base.__name__ == "Layer" and "keras" in base.__module__ for base in type(candidate).__mro__)
    return getattr(candidate, "name", None) if is_layer else None


def layer_name(layer: Any, model: Any) -> str | None:
    return str(layer.name)


def source(frame: types.FrameType) -> Iterator[tuple[str, int]]:
    """AutoGraph runs a rewritten copy of a function, and the frame that calls it holds the way back."""
    place = frame.f_code.co_filename, frame.f_lineno
    caller = frame.f_back if "__autograph_generated_file" in place[0] else None
    while caller is not None:
        if "converted_f" in caller.f_code.co_varnames:
            origin = getattr(caller.f_locals.get("converted_f"), "ag_source_map", {}).get(place)
            if origin:
                yield origin.loc.filename, origin.loc.lineno
        caller = caller.f_back
