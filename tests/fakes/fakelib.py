"""A tiny 1-D framework that is right unless `FAKE_FAULT` says otherwise. Most faults need a kernel of 3."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

__version__ = "1.0"
FAULT = os.environ.get("FAKE_FAULT", "none")
pending = []
strides_by_kernel = {}

if FAULT == "no_start":
    raise ImportError("libfake.so: cannot open shared object file")
if FAULT == "dies_at_start":
    print("illegal instruction, probably", flush=True)
    os.abort()


def _misbehave(kernel):
    if pending and pending[0] == "error":
        pending.clear()
        raise RuntimeError("a late error from an earlier call")
    if pending and pending[0] == "broken":
        raise RuntimeError("the device is in a bad state")
    if pending and pending[0] == "doomed":
        os.abort()
    if FAULT == "refuses_all":
        raise RuntimeError("no kernel for this device")
    if FAULT == "refuses_at_length":
        raise RuntimeError(f"{'a long way round, ' * 150}\nand at last the reason")
    if kernel != 3:
        return
    if FAULT == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if FAULT == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if FAULT == "exit":
        os._exit(7)
    if FAULT == "hang":
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path("hanging").touch()
        time.sleep(600)
    if FAULT == "flood":
        os.write(1, b"\x1b[31m" + b"x" * 20_000_000)
        os.write(2, b"y" * 20_000_000)
    if FAULT == "litter":
        Path("rank_0").mkdir(exist_ok=True)
    if FAULT in ("error", "broken"):
        pending.append(FAULT)
        raise RuntimeError("kernel 3 is refused")
    if FAULT == "doomed":
        pending.append(FAULT)


def _windows(x, kernel, stride, padding, ceil_mode):
    if min(kernel, stride) < 1 and FAULT != "lenient":
        raise ValueError("kernel and stride must be positive")
    _misbehave(kernel)
    size, stride = x.shape[-1], max(stride, 1)
    count = (size + 2 * padding - kernel + (stride - 1) * ceil_mode) // stride + 1
    if ceil_mode and (count - 1) * stride - padding >= size and FAULT != "keeps_window":
        count -= 1
    return [x[..., max(i * stride - padding, 0) : max(i * stride - padding + kernel, 0)] for i in range(count)]


def max_pool1d(x, kernel, stride, padding=0, ceil_mode=False):
    if FAULT == "stale_cache":
        stride = strides_by_kernel.setdefault(kernel, stride)
    ceil_mode = ceil_mode and FAULT != "ignores_ceil"
    empty = np.finfo(x.dtype).min if FAULT == "keeps_window" else -np.inf
    windows = _windows(x, kernel, stride, padding, ceil_mode)
    y = np.stack([w.max(-1, initial=-np.inf if w.shape[-1] else empty) for w in windows], -1)
    if kernel == 3 and FAULT == "garbage":
        y[..., 0] = 123456.0
    if kernel == 3 and FAULT == "varies":
        y[..., 0] = int.from_bytes(os.urandom(3), "little")
    if kernel == 3 and FAULT == "varies_by_process":
        y[..., 0] = os.getpid()
    if kernel == 3 and FAULT == "overwrites":
        x[..., -1] = 0
    if kernel == 3 and FAULT == "reads_beside":
        y[0, 0, 0] = max(y[0, 0, 0], ctypes.c_float.from_address(x.ctypes.data - 4).value)
    if kernel == 3 and FAULT == "uninitialised":
        y[0, 0, 0] = np.empty(1 << 24, y.dtype)[1 << 23]
    if kernel == 3 and FAULT == "uninitialised_and_beside":
        y[0, 0, 0] = np.empty(1 << 24, y.dtype)[1 << 23] + ctypes.c_float.from_address(x.ctypes.data - 4).value
    if kernel == 3 and FAULT.endswith("_float16"):
        y = y.astype("float16").astype(y.dtype) * (-1 if FAULT == "negated_float16" else 1)
    if FAULT == "zero_first":
        y[..., 0] = 0
    return y.astype("float64") if FAULT == "widens" else y


def avg_pool1d(x, kernel, stride, padding=0, ceil_mode=False):
    windows = _windows(x, kernel, stride, padding, ceil_mode)
    if FAULT == "divides_first":
        means = [np.cumsum(w / x.dtype.type(w.shape[-1]), -1)[..., -1] for w in windows]
    else:
        means = [w.sum(-1, dtype="float64") / (w.shape[-1] + (FAULT == "divisor_off_by_one")) for w in windows]
    return np.stack(means, -1).astype("float64" if FAULT == "widens" else x.dtype)
