"""A 2-D framework in which each call has a behaviour of its own, and changes it when `MUTATED` is set.

A call's `name` is "BEHAVIOUR MUTATION SEED". Its windows are 3x3, with a stride of 2 and one cell of padding.
"""

import os

import numpy as np

__version__ = "1.0"
ANSWERING = ("right", "counts_padding", "extra_row", "scaled", "answers_invalid")
BEHAVIOURS = (*ANSWERING, "crashes", "refuses")
MUTATIONS = ("cell", "row", "channel", "shape", "dtype", "option", "overwrite")


def _pooled(op, x, *, counts_padding, extra_row):
    """`extra_row` rounds the lengths up, as if ceil_mode were set."""
    rows, columns = (size // 2 + 1 if extra_row else (size + 1) // 2 for size in x.shape[2:])
    wide = np.longdouble if x.dtype == "int64" else np.float64  # Probes use more bits of an int64 than float64 has.
    padded = np.pad(x.astype(wide), [(0, 0), (0, 0), (1, 3), (1, 3)], constant_values=np.nan)
    cells = np.stack([padded[..., i : i + 2 * rows : 2, j : j + 2 * columns : 2] for i in range(3) for j in range(3)])
    if counts_padding:
        cells = np.nan_to_num(cells)
    if op == "max":
        return np.nan_to_num(cells, nan=-np.inf).max(0)
    return np.nansum(cells, 0) / np.maximum((cells == cells).sum(0), 1)


def _in_dtype(y, dtype):
    return (np.trunc(y).astype("int64") if dtype.kind in "iu" else y).astype(dtype)


def answer(op, x, name, *, mutated, rounds_otherwise=False):
    behaviour, mutation, seed = name.split()
    mutation, rng = mutation if mutated else None, np.random.default_rng(int(seed))
    if behaviour == "crashes" and not mutation:
        os.abort()
    if behaviour == "refuses" and not mutation:
        raise ValueError("not implemented")
    counts_padding = (behaviour == "counts_padding") != (mutation == "option")
    y = _pooled(op, x, counts_padding=counts_padding, extra_row=behaviour == "extra_row")
    y = _in_dtype(y * 0.7 if behaviour == "scaled" else y, x.dtype)
    if rounds_otherwise and op == "average" and x.dtype.itemsize > 2 and x.dtype.kind == "f":
        y = np.nextafter(y, 2 * y) if behaviour in ("right", "counts_padding") else y
    cell = tuple(rng.integers(y.shape))
    if mutation == "cell" and x.dtype.kind in "iu":
        y[cell] ^= 1
    elif mutation == "cell":
        # Inputs are below 4, so each step is at least four times what rounding can do.
        y[cell] += {"float64": 1e-13, "float32": 2e-5, "float16": 0.02, "bfloat16": 0.15}[x.dtype.name]
    elif mutation == "row":
        y[*cell[:2], -1] = 0
    elif mutation == "channel":
        y[:, cell[1]] = y[:, cell[1] - 1]
    elif mutation == "shape":
        y = y[..., :-1]
    elif mutation == "dtype":
        y = y.astype("float32" if x.dtype == "float64" else "float64")
    elif mutation == "overwrite":
        x[tuple(rng.integers(x.shape))] += x.dtype.type(1)
    return y


def _call(op):
    def pool(x, kernel, stride, padding=0, ceil_mode=False, name="right none 0"):
        if kernel < 1 and not name.startswith("answers_invalid"):
            raise ValueError("the kernel must be positive")
        flags = {"mutated": "MUTATED" in os.environ, "rounds_otherwise": "ROUNDS_OTHERWISE" in os.environ}
        return answer(op, x, name, **flags)

    return pool


max_pool2d, avg_pool2d = _call("max"), _call("average")
