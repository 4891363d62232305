"""Worker hooks for the reference."""

from __future__ import annotations

from typing import Any


def devices() -> list[str]:
    try:
        import cupy

        return ["cpu", *(f"cuda:{number}" for number in range(cupy.cuda.runtime.getDeviceCount()))]
    except (ImportError, RuntimeError):
        return ["cpu"]


def device_of(tensor: Any) -> str:
    return f"cuda:{tensor.device.id}" if hasattr(tensor, "__cuda_array_interface__") else "cpu"
