"""The reference's functions, which change as each call's `name` says once MUTATED is set.

A name is a place and a mutation, such as "w bfloat16", or "right" and one of `summing.RIGHT`. The places are the
operands, `y`, `dy`, and `dx`, `dw` and `db` for the gradients. The place `grid` is a quantised call's last step.
"""

import os

import ml_dtypes
import numpy as np
import summing

from conformance import reference
from conformance.kernels import compute
from conformance.operators import OPERATORS, key_of

compute.load()
THRESHOLD = 1024
_first_seen, _last_call = {}, {}


def _in_one_cell(array):
    """Of `dy`, one that is no padding and no gap, as those pass nothing back."""
    changed, y = array.copy(), _last_call.get("y")
    cells = np.flatnonzero(y) if y is not None and y.shape == array.shape and y.any() else range(array.size)
    changed.flat[cells[len(cells) // 2]] = 1.5 * np.abs(array[np.isfinite(array)]).max(initial=0) + 1
    return changed


def _past_a_size(array):
    changed = array.copy()
    changed.flat[THRESHOLD:] = 0
    return changed


MUTATIONS = {
    "bfloat16": lambda array: array.astype(ml_dtypes.bfloat16).astype(array.dtype),
    "tf32": lambda array: ((array.view("uint32") + 0x1000) & 0xFFFFE000).view("float32"),
    "offset": lambda array: array + np.float32(1e-3),
    "scale": lambda array: array * np.float32(1.001),
    "cell": _in_one_cell,
    "clamp": lambda array: np.maximum(array, -128) if (array < 0).any() else np.minimum(array, 4096),
    "sign": lambda array: np.abs(array) if (array < 0).any() else -array,
    "nan": lambda array: np.where(np.isnan(array), 0, array),
    "size": _past_a_size,
    "stale": lambda array: _first_seen.setdefault((_last_call["name"], array.shape), array.copy()),
}


REQUANTIZING = {
    "truncated": lambda steps, zero, low, high: np.floor(steps + 2**-8) + zero,
    "raised": lambda steps, zero, low, high: np.rint(steps) + zero + 1,
    "scaled": lambda steps, zero, low, high: np.rint(steps * 1.02) + zero,
    "zeroless": lambda steps, zero, low, high: np.rint(steps),
    "narrow": lambda steps, zero, low, high: np.minimum(np.rint(steps) + zero, high - 16),
    "wrapped": lambda steps, zero, low, high: (np.rint(steps) + zero - low) % 256 + low,
    "halves": lambda steps, zero, low, high: np.floor(steps + 0.5) + zero,
}


def quantize(x, scale, zero, dtype, to_integers=lambda steps, zero, low, high: np.rint(steps) + zero):
    low, high, scale = np.iinfo(dtype).min, np.iinfo(dtype).max, np.float64(np.float32(scale))
    integers = to_integers((x / scale).astype("float32"), zero, low, high)
    return (np.clip(integers, low, high) - zero) * scale


def requantize(*arguments):
    place, kind = _last_call["name"].split()
    return quantize(*arguments, *([REQUANTIZING[kind]] if place == "grid" else [])).astype("float32")


def _at(place, array):
    wanted, kind = _last_call["name"].split()
    with np.errstate(all="ignore"):
        return MUTATIONS[kind](np.ascontiguousarray(array)) if place == wanted and kind in MUTATIONS else array


def forward(op, name, x, *operands, bias=None, **params):
    given = dict(zip(("x", *(operand.name for operand in OPERATORS[op].operands)), (x, *operands, bias), strict=False))
    _last_call.update(op=op, name=name, given=given, params=params, y=None)
    if name.startswith("right "):
        return summing.RIGHT[name.split()[1]][1](x, *operands, **({} if bias is None else {"bias": bias}), **params)
    y = _called(getattr(reference, op), {key: _at(key, one) for key, one in given.items() if one is not None})
    _last_call["y"] = y if name == "dy cell" else None
    return _at("y", y)


def backward(dy, wrt="x"):
    """Of the last call."""
    rule = {"conventions": ["ties_last"]} if _last_call["name"] == "dx ties" else {}

    def vjp(*operands, **params):
        function = getattr(reference, _last_call["op"])
        return reference.vjp(function, *operands, dy=_at("dy", dy), wrt=key_of(wrt), **params, **rule)

    return _at(f"d{wrt}", _called(vjp, _last_call["given"]))


def _called(function, given):
    bias = {} if given.get("b") is None else {"bias": given["b"]}
    return function(*(array for key, array in given.items() if key != "b"), **bias, **_last_call["params"])


def gradient(function, x, dy):
    function(x)
    return backward(dy, next(key for key, array in _last_call["given"].items() if array is x))


def __getattr__(op):
    if op not in OPERATORS:
        raise AttributeError(op)
    return lambda *operands, name, **params: forward(
        op, name if os.environ.get("MUTATED") else "no change", *operands, **params
    )
