"""Worker hooks for MindSpore."""

from __future__ import annotations

import contextlib
import inspect
import operator
import sys
import types
from typing import Any

import mindspore
import numpy as np

SCOPE: dict[str, Any] = globals()["SCOPE"]  # Given by the worker.


def devices() -> list[str]:
    from mindspore.device_context import gpu

    return ["cpu", *(f"cuda:{number}" for number in range(gpu.device_count() if gpu.is_available() else 0))]


def check_gpu() -> None:
    from mindspore.device_context import gpu

    if not gpu.is_available():
        raise RuntimeError("MindSpore's GPU backend did not load. It needs CUDA 11.1 or 11.6.")


def cuda_version() -> str:
    return "11"


def device_of(tensor: Any) -> str:
    if not str(tensor.device).startswith("GPU"):
        return str(tensor.device).lower()
    return f"cuda:{mindspore.get_current_device().device_id}"


def warm_up() -> list[str]:
    if mindspore.get_context("device_target") == "CPU":
        # The test for stray memory fills all that is allocated, which takes seconds with the usual pool of gigabytes.
        mindspore.runtime.set_memory(init_size="0.05GB", increase_size="0.05GB")
    # The graph compiler looks a function's globals up in the module that the function names, not in the function.
    SCOPE["__name__"] = "program"
    sys.modules["program"] = types.ModuleType("program")
    vars(sys.modules["program"]).update(SCOPE)
    # The dialect's imports have made the one call that fails. Only an extension built for NumPy 1 loads this module.
    if np.__version__.startswith("1.") or "numpy.core._multiarray_umath" not in sys.modules:
        return []
    return [
        f"built for NumPy 1: under NumPy {np.__version__}, the first call in a process that is given an integer "
        "raises SystemError, and later calls work"
    ]


def settle() -> None:
    # MindSpore reports a failed kernel on the next call unless it is drained here. `launch_blocking` would do that too,
    # and far sooner, but would hide that some failed calls first hand their caller an answer.
    with contextlib.suppress(Exception):
        mindspore.runtime.synchronize()


def signature(api: str) -> dict[str, Any] | None:
    """Says that a primitive without parameters has none, which would otherwise pass for an unreadable signature."""
    found = operator.attrgetter(api.partition(".")[2])(SCOPE["mindspore"])
    if inspect.isclass(found) and list(inspect.signature(found.__init__).parameters) == ["self"]:
        return {"origin": "signature", "open": False, "parameters": []}
    return None
