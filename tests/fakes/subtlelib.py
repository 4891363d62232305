"""A 1-D framework that answers as the reference does or, with `SUBTLE` set, has ten faults at once."""

import os

import numpy as np

from conformance import reference

__version__ = "1.0"
PLANTED = bool(os.environ.get("SUBTLE"))
fired = set()
"""The faults that have changed an answer in this process."""
# Loads the kernels before the worker forks, so that a fresh child is cheap.
for _dtype in ("float32", "int8"):
    reference.pad(
        reference.avg_pool(reference.max_pool(np.ones((1, 1, 1), _dtype), kernel=1), kernel=1), pads=[[0, 1]] * 3
    )


def _plant(name, applies, right, wrong):
    if not (PLANTED and applies and right.size):
        return right
    answer = wrong().astype(right.dtype)
    if not np.array_equal(answer, right, equal_nan=right.dtype.kind == "f"):
        fired.add(name)
    return answer


def _copied(y, to, source):
    y = y.copy()
    y[to] = y[source]
    return y


def max_pool(x, kernel, stride, dilation=1, padding=0, ceil_mode=False):
    def pool(**changes):
        given = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding, "ceil_mode": ceil_mode}
        return reference.max_pool(changes.pop("x", x), **given | changes)

    y = pool()
    y = _plant("16th channel", x.shape[1] >= 16, y, lambda: _copied(y, np.s_[:, 15], np.s_[:, 14]))
    y = _plant("ceil stride", ceil_mode and stride[0] > kernel[0], y, lambda: _copied(y, np.s_[..., -1], np.s_[..., 0]))
    y = _plant("nan", x.dtype.kind == "f" and np.isnan(x).any(), y, lambda: pool(conventions=["nan_ignored"]))
    return _plant("uint8 sign", x.dtype == "uint8", y, lambda: pool(x=x.view("int8")))


def avg_pool(x, kernel, stride, dilation=1, padding=0, ceil_mode=False, divisor=None):
    y = reference.avg_pool(
        x, kernel=kernel, stride=stride, dilation=dilation, padding=padding, ceil_mode=ceil_mode, divisor=divisor
    )
    y = _plant("large window", kernel[0] >= 40 and x.dtype == "float32", y, lambda: y * 1.001)
    y = _plant("negative divisor", (divisor or 0) < 0 and x.dtype == "float32", y, lambda: -y)
    return _plant("dilated batch", dilation != 1 and len(x) > 1, y, lambda: _copied(y, 1, 0))


def pad(x, pads, mode="constant", value=0):
    y = reference.pad(x, pads=pads, mode=mode, value=value)
    (begin, end), size = pads[-1], x.shape[-1]
    y = _plant("wide wrap", mode == "wrap" and begin > size > 1, y, lambda: _copied(y, np.s_[..., 0], np.s_[..., 1]))
    y = _plant("crop and fill", value == 7 and begin < 0 < end, y, lambda: _copied(y, np.s_[..., -1], np.s_[..., 0]))
    if PLANTED and mode == "symmetric" and x.dtype == "float64":
        fired.add("crash")
        if os.environ["SUBTLE"] != "survive":
            os.abort()
    return y
