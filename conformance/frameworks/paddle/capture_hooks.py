"""Hooks for `conformance capture`."""

from __future__ import annotations

import sys
import types
from collections.abc import Iterable
from typing import Any

import paddle


def version(tensor: Any) -> Any:
    return getattr(tensor, "inplace_version", None)


def circumstances(x: Any) -> dict[str, str]:
    state = paddle.base.core._get_amp_attrs()
    return {} if state._amp_level == paddle.base.core.AmpLevel.O0 else {"autocast": str(state._amp_dtype)}


def model_name(candidate: Any) -> str | None:
    return type(candidate).__name__ if issubclass(type(candidate), paddle.nn.Layer) else None


def layer_name(layer: Any, model: Any) -> str | None:
    members = () if model is None else model.named_sublayers()
    return next((name for name, member in members if member is layer), None)


def source(frame: types.FrameType) -> Iterable[tuple[str, int]]:
    """`to_static` runs a rewritten copy of a function, and keeps a table of where each line came from."""
    table = getattr(sys.modules.get("paddle.jit.dy2static.origin_info"), "global_origin_info_map", {})
    origin = table.get((frame.f_code.co_filename, frame.f_lineno))
    return [(origin.location.filepath, origin.location.lineno)] if origin else ()
