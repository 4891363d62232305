"""Kernels as people write them, in plain loops that share nothing with the reference. `slip` plants a mistake."""

import itertools
import math

import numpy as np

FLT_MIN = np.finfo("float32").smallest_normal


def length(size, kernel, stride, begin, end, ceil_mode):
    room = size + begin + end - kernel
    count = (-(-room // stride) if ceil_mode else room // stride) + 1
    return count - (ceil_mode and (count - 1) * stride >= size + begin)


def cells(size, start, kernel, slip):
    start = max(start, 0) if slip == "window_moved_inside" else start
    if slip == "padding_repeats_edge":
        return [min(max(cell, 0), size - 1) for cell in range(start, start + kernel)]
    lowest = -size if slip == "negative_index_wraps" else 0
    return [cell for cell in range(start, start + kernel) if lowest <= cell < size]


def sliding(x, kernel, stride, padding, ceil_mode, slip):
    """The output's shape, and for each of its spatial positions the window's start and cells."""
    axes = list(zip(x.shape[2:], kernel, stride, padding, strict=True))
    lengths = [length(n, k, s, *pair, ceil_mode) for n, k, s, pair in axes]
    found = []
    for at in itertools.product(*map(range, lengths)):
        starts = [i * s - begin for i, (_, _, s, (begin, _)) in zip(at, axes, strict=True)]
        sides = [cells(n, start, k, slip) for start, (n, k, _, _) in zip(starts, axes, strict=True)]
        found.append((at, starts, sides))
    return (*x.shape[:2], *lengths), found


def window(x, sides):
    return x[(..., *np.ix_(*sides))].reshape(*x.shape[:2], -1)


def max_pool(slip=None):
    def my_pool(x, kernel, stride, padding, ceil_mode):
        shape, found = sliding(x, kernel, stride, padding, ceil_mode, slip)
        y = np.empty(shape, x.dtype)
        for at, starts, sides in found:
            axes = list(zip(starts, kernel, x.shape[2:], padding, strict=True))
            overhangs = any(start + k > n + end for start, k, n, (_, end) in axes)
            is_cut = any(start < 0 or start + k > n for start, k, n, _ in axes)
            zero = {"max_starts_at_zero": True, "ceil_overhang_is_zero": overhangs, "zeros_all_round": is_cut}
            floor = FLT_MIN if slip == "max_starts_at_flt_min" else 0 if zero.get(slip) else -np.inf
            y[(..., *at)] = window(x, sides).max(-1, initial=floor)
        return y

    return my_pool


def argmax_pool(slip=None):
    def my_pool(x, kernel, stride, padding, indices):
        shape, found = sliding(x, kernel, stride, padding, False, slip)
        y, where = np.empty(shape, x.dtype), np.empty(shape, "int64")
        begins, padded = np.array(padding)[:, 0], np.add(x.shape[2:], np.sum(padding, 1))
        for at, starts, sides in found:
            held, places = window(x, sides), np.array(list(itertools.product(*sides)))
            winner = len(places) - 1 - held[..., ::-1].argmax(-1) if slip == "last_tied_index" else held.argmax(-1)
            frames = {"index_in_window": (places - starts, kernel), "index_in_padded_input": (places + begins, padded)}
            places, sizes = frames.get(slip, (places, x.shape[2:]))
            y[(..., *at)], where[(..., *at)] = held.max(-1), np.ravel_multi_index(places.T, sizes)[winner]
        return (y, where) if indices else y

    return my_pool


def avg_pool(slip=None):
    def my_pool(x, kernel, stride, padding, ceil_mode):
        shape, found = sliding(x, kernel, stride, padding, ceil_mode, slip)
        y = np.empty(shape, x.dtype)
        for at, _, sides in found:
            held = window(x, sides)
            y[(..., *at)] = held.sum(-1) / (
                math.prod(kernel) if slip == "average_divides_by_kernel" else held.shape[-1]
            )
        return y

    return my_pool


def adaptive_avg_pool(slip=None):
    def side(i, n, m):
        step = n // m
        return {
            "adaptive_ends_round_down": range(i * n // m, (i + 1) * n // m),
            "adaptive_fixed_stride": range(i * step, i * step + n - (m - 1) * step),
            "adaptive_drops_remainder": range(i * step, (i + 1) * step),
        }.get(slip, range(math.floor(i * n / m), math.ceil((i + 1) * n / m)))

    def my_pool(x, output_size):
        if any(m > n for m, n in zip(output_size, x.shape[2:], strict=True)):
            raise NotImplementedError("it never enlarges")
        y = np.empty((*x.shape[:2], *output_size), x.dtype)
        for at in itertools.product(*map(range, output_size)):
            y[(..., *at)] = window(x, list(map(side, at, x.shape[2:], output_size))).mean(-1)
        return y

    return my_pool


def conv(slip=None):
    def my_conv(x, w, stride, padding, groups):
        w = w[..., ::-1, ::-1] if slip == "kernel_mirrored" else w
        x = np.pad(x, [(0, 0), (0, 0), *padding])
        patches = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], (2, 3))[:, :, :: stride[0], :: stride[1]]
        pairs = zip(np.split(patches, groups, 1), np.split(w, groups), strict=True)
        return np.concatenate([np.einsum("nchwij,ocij->nohw", *pair) for pair in pairs], 1)

    return my_conv
