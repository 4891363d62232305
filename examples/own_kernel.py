"""Checks a hand-written max pool, shows its mistake, and checks the mended one.

python examples/own_kernel.py
"""

from functools import partial

import numpy as np

import conformance


def my_pool(x, kernel, stride, padding, ceil_mode, beyond=0.0):
    """Pads the input until the last window fits. It fills what lies `beyond` the padding with 0, which is a mistake."""
    x = np.pad(x, [(0, 0), (0, 0), *padding], constant_values=-np.inf)
    overhang = [(0, 0), (0, 0)]
    for size, k, s, (_, end) in zip(x.shape[2:], kernel, stride, padding, strict=True):
        last = ((size - k + s - 1) if ceil_mode else (size - k)) // s * s
        if ceil_mode and last >= size - end:  # A last window must start in the input.
            last -= s
        overhang.append((0, last + k - size))
    x = np.pad(x, [(0, max(cells, 0)) for _, cells in overhang], constant_values=beyond)
    height, width = (size + min(cells, 0) for size, (_, cells) in zip(x.shape[2:], overhang[2:], strict=True))
    windows = np.lib.stride_tricks.sliding_window_view(x[..., :height, :width], kernel, axis=(2, 3))
    return windows[:, :, :: stride[0], :: stride[1]].max(axis=(-2, -1))


if __name__ == "__main__":
    print(conformance.verify(my_pool, op="max_pool"), end="\n\n")

    mended = conformance.verify(partial(my_pool, beyond=-np.inf), op="max_pool")
    mended.assert_ok()
    print(mended)
