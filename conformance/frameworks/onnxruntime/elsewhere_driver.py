"""Worker hooks for ONNX's calls on a runtime other than ONNX Runtime."""

from __future__ import annotations

import runpy
from pathlib import Path
from typing import Any

import onnx

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.
_SCHEMAS = runpy.run_path(str(Path(__file__).with_name("schemas.py")))


def opset() -> int:
    newest: int = onnx.defs.onnx_opset_version()
    chosen: int = OPTIONS["opset"] or min(OPTIONS["default_opset"] or newest, newest)
    if chosen > newest:
        raise ValueError(f"onnx {onnx.__version__} knows opsets up to {newest}, not {chosen}")
    return chosen


def settings() -> Any:
    return globals()["SCOPE"].get("settings", dict)()


def has(api: str) -> bool:
    return bool(_SCHEMAS["has"](api, opset()))


def signature(api: str) -> Any:
    return _SCHEMAS["signature"](api, opset())
