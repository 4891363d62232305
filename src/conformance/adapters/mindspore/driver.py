"""Worker hooks for MindSpore."""

from __future__ import annotations

import contextlib

import numpy as np


def warm_up() -> list[str]:
    import mindspore

    x = mindspore.Tensor(np.ones((1, 1, 2, 2), "float32"))
    try:
        mindspore.ops.transpose(x, (0, 1, 3, 2)).asnumpy()
    except SystemError:
        settle()
        return [f"under NumPy {np.__version__}, the first call in a process can raise SystemError; later ones work"]
    return []


def settle() -> None:
    import mindspore

    # MindSpore reports a failed kernel on the next call unless it is drained here.
    with contextlib.suppress(Exception):
        mindspore.runtime.synchronize()
