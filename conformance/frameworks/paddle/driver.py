"""Worker hooks for Paddle."""

from __future__ import annotations

from typing import Any

import paddle


def devices() -> list[str]:
    count = paddle.device.cuda.device_count() if paddle.is_compiled_with_cuda() else 0
    return ["cpu", *(f"cuda:{number}" for number in range(count))]


def check_gpu() -> None:
    if not paddle.is_compiled_with_cuda():
        raise RuntimeError("This Paddle is built for the CPU only.")


def cuda_version() -> str | None:
    return str(paddle.version.cuda()) if paddle.is_compiled_with_cuda() else None


def device_of(tensor: Any) -> str:
    return f"cuda:{tensor.place.gpu_device_id()}" if tensor.place.is_gpu_place() else "cpu"
