"""Right float32 kernels that each round in another way. Pools take no padding, and convolutions no stride either."""

import itertools
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def in_order(terms):
    return np.cumsum(terms, -1, dtype="float32")[..., -1]


def in_lanes(terms):
    padded = np.concatenate([terms, np.zeros((*terms.shape[:-1], -terms.shape[-1] % 8), "float32")], -1)
    return in_order(in_order(padded.reshape(*terms.shape[:-1], -1, 8).swapaxes(-1, -2)))


SUMS = {
    "in_order": in_order,
    "backwards": lambda terms: in_order(terms[..., ::-1]),
    "pairwise": lambda terms: np.ascontiguousarray(terms).sum(-1),
    "in_lanes": in_lanes,
    "sorted": lambda terms: in_order(np.sort(terms, -1)),
    "largest_first": lambda terms: in_order(np.take_along_axis(terms, np.argsort(-np.abs(terms), -1), -1)),
    "by_sign": lambda terms: in_order(np.maximum(terms, 0)) + in_order(np.minimum(terms, 0)),
    "in_float64": lambda terms: terms.sum(-1, dtype="float64").astype("float32"),
}


def windows(x, kernel, stride=None):
    (down, across) = np.broadcast_to(kernel if stride is None else stride, 2)
    every = sliding_window_view(x, tuple(np.broadcast_to(kernel, 2)), (2, 3))[:, :, ::down, ::across]
    return every.reshape(*every.shape[:4], -1)


def sum_then_divide(add, x, kernel, stride=None, **_):
    cells = windows(x, kernel, stride)
    return add(cells) / np.float32(cells.shape[-1])


def divide_then_sum(add, x, kernel, stride=None, **_):
    cells = windows(x, kernel, stride)
    return add(cells * np.float32(1 / cells.shape[-1]))


def norm(add, x, kernel, stride=None, **_):
    return np.sqrt(add(windows(x, kernel, stride) ** 2))


def products(x, w):
    cells = windows(x, w.shape[2:], 1).transpose(0, 2, 3, 1, 4)
    return cells.reshape(len(x), 1, *cells.shape[1:3], -1) * w.reshape(len(w), 1, 1, -1)


def with_bias(y, bias):
    return y if bias is None else y + bias[:, None, None]


def bias_last(add, x, w, bias=None, **_):
    return with_bias(add(products(x, w)), bias)


def bias_first(add, x, w, bias=None, **_):
    terms = products(x, w)
    return add(np.concatenate([with_bias(np.zeros(terms.shape[:-1], "float32"), bias)[..., None], terms], -1))


def by_fft(x, w, bias=None, **_):
    size, (height, width) = x.shape[2:], w.shape[2:]
    spectrum = np.einsum("nchw,ochw->nohw", np.fft.rfft2(x), np.fft.rfft2(w[:, :, ::-1, ::-1], size))
    return with_bias(np.fft.irfft2(spectrum, size)[:, :, height - 1 :, width - 1 :], bias)


def by_winograd(points, x, w, bias=None, **_):
    """F(m x m, 3 x 3), from interpolating at the points and at infinity."""
    if w.shape[2:] != (3, 3):
        return bias_last(in_order, x, w, bias)
    tile, step = len(points) + 1, len(points) - 1

    def powers(count):
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    outer, of_w, of_x = (one.astype("float32") for one in (powers(step).T, powers(3), np.linalg.inv(powers(tile)).T))
    height, width = x.shape[2] - 2, x.shape[3] - 2
    padded = np.pad(x, [(0, 0), (0, 0), (0, -height % step), (0, -width % step)])
    tiles = of_x @ sliding_window_view(padded, (tile, tile), (2, 3))[:, :, ::step, ::step] @ of_x.T
    y = outer @ np.einsum("ncijab,ocab->noijab", tiles, of_w @ w @ of_w.T) @ outer.T
    y = y.transpose(0, 1, 2, 4, 3, 5).reshape(len(x), len(w), y.shape[2] * step, -1)
    return with_bias(y[:, :, :height, :width], bias)


_BY_SUMS = (
    ("avg_pool", sum_then_divide),
    ("avg_pool", divide_then_sum),
    ("lp_pool", norm),
    ("conv", bias_last),
    ("conv", bias_first),
)
RIGHT = {
    f"{kernel.__name__}_{order}": (op, partial(kernel, add))
    for (op, kernel), (order, add) in itertools.product(_BY_SUMS, SUMS.items())
}
"""By name: the operator, and the function."""
RIGHT["fft"] = "conv", by_fft
for _points in ([0, 1, -1], [0, 1, -1, 2, -2], [0, 1, -1, 2, -2, 0.5, -0.5]):
    RIGHT[f"winograd_{len(_points) - 1}"] = "conv", partial(by_winograd, np.array(_points, float))
