"""The reference's time for each convolution of a ResNet-50 at 224x224, over PyTorch's in float64."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch

from conformance import reference

LIMIT = 5
REPEATS = 9
TURNS = 3
"""The reference and PyTorch take turns, so that one slow spell of the machine decides neither's time."""


def layers() -> Iterator[tuple[int, int, int, int, int]]:
    """Input channels, output channels, kernel, stride and the input's side, as torchvision builds them."""
    yield 3, 64, 7, 2, 224
    channels, side = 64, 56
    for width, stride in ((64, 1), (128, 2), (256, 2), (512, 2)):
        yield channels, width, 1, 1, side
        yield width, width, 3, stride, side
        yield channels, 4 * width, 1, stride, side
        channels, side = 4 * width, side // stride
        yield width, channels, 1, 1, side
        yield channels, width, 1, 1, side
        yield width, width, 3, 1, side


def seconds(function: Callable[[], object]) -> float:
    """The median, after a pause in which the other library's threads stop spinning."""
    time.sleep(0.2)
    function()
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> int:
    numbers, ratios = np.random.default_rng(0), []
    print(f"{'in':>5} {'out':>5} kernel stride  side  ours ms  torch ms  ratio")
    for ins, outs, kernel, stride, side in dict.fromkeys(layers()):
        x = numbers.standard_normal((1, ins, side, side), "float32")
        w = numbers.standard_normal((outs, ins, kernel, kernel), "float32")
        options = {"stride": stride, "padding": kernel // 2}
        ours = partial(reference.conv, x, w, **options)
        theirs = partial(torch.nn.functional.conv2d, *(torch.from_numpy(a).double() for a in (x, w)), **options)
        np.testing.assert_allclose(ours(), theirs().numpy(), rtol=1e-6, atol=1e-9)
        turns = [(seconds(ours), seconds(theirs)) for _ in range(TURNS)]
        own, peer = map(statistics.median, zip(*turns, strict=True))
        ratios.append(own / peer)
        print(f"{ins:5} {outs:5} {kernel:6} {stride:6} {side:5} {own * 1e3:8.2f} {peer * 1e3:9.2f} {own / peer:6.2f}")
    print(f"Median {statistics.median(ratios):.2f}, highest {max(ratios):.2f}, limit {LIMIT}")
    return int(max(ratios) >= LIMIT)


if __name__ == "__main__":
    sys.exit(main())
