"""Worker hooks for the reference."""

from __future__ import annotations

from typing import Any


def devices() -> list[str]:
    try:
        import cupy

        return ["cpu", *(f"cuda:{number}" for number in range(cupy.cuda.runtime.getDeviceCount()))]
    except (ImportError, RuntimeError):
        return ["cpu"]


def check_gpu() -> None:
    import cupy

    cupy.cuda.runtime.getDeviceCount()


def cuda_version() -> str:
    import cupy

    return str(cupy.cuda.runtime.runtimeGetVersion() // 1000)


def device_of(tensor: Any) -> str:
    return f"cuda:{tensor.device.id}" if hasattr(tensor, "__cuda_array_interface__") else "cpu"
