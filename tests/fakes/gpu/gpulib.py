"""A framework on a pretended GPU, and its driver.

A kernel of 3 raises `GPU_ERROR`. With `GPU_STICKS`, so does every later call.
"""

import os

import numpy as np

stuck = []


class OnGpu(np.ndarray):
    pass


def max_pool1d(x, kernel, stride):
    if stuck or kernel == 3:
        stuck.extend(os.environ["GPU_STICKS"])
        raise RuntimeError(os.environ["GPU_ERROR"])
    return np.lib.stride_tricks.sliding_window_view(x, kernel, -1)[..., ::stride, :].max(-1).view(OnGpu)


def pad(x, pads):
    """Leaves its input on the host where there is nothing to do, and falls back to the CPU for a width of 2."""
    return np.pad(x, pads).view(np.ndarray if np.max(pads) == 2 else OnGpu) if np.any(pads) else x.copy()


def devices():
    return ["cpu", "cuda:0"]


def device_of(tensor):
    return "cuda:0" if type(tensor).__name__ == "OnGpu" else "cpu"


def warm_up():
    with open(os.environ["GPU_STARTS"], "a") as file:  # noqa: PTH123
        file.write("x")
    return []
