"""Every small geometry of a single axis, smallest first."""

import itertools
import random
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from conformance.core.operation import ADAPTIVE, PAD_MODES

LARGEST_BOUND = 5
Point = tuple[str, int, dict[str, Any]]
"""An operator, the axis's size, and the parameters for that axis."""


@lru_cache(maxsize=64)
def level(ops: tuple[str, ...], bound: int, seed: int) -> list[Point]:
    """The geometries whose largest size, kernel, stride, dilation or width is `bound`, in an order set by the seed."""
    points = [(op, size, params) for op in ops for size, params, most in _points(op, bound) if most == bound]
    random.Random(f"{seed} {bound}").shuffle(points)
    return points


def span(ops: tuple[str, ...], seed: int, start: int, stop: int) -> list[Point]:
    """A slice of all the levels, laid end to end."""
    levels = (level(ops, bound, seed) for bound in range(1, LARGEST_BOUND + 1))
    return list(itertools.islice(itertools.chain.from_iterable(levels), start, stop))


def in_each_mode(ops: tuple[str, ...], width: int) -> list[Point]:
    return [("pad", 2, {"pads": (width, width), "mode": mode}) for mode in PAD_MODES if "pad" in ops]


def bound_reached(ops: tuple[str, ...], seed: int, points: int) -> int:
    """The largest bound up to which the first `points` leave nothing out."""
    for bound in range(1, LARGEST_BOUND + 1):
        points -= len(level(ops, bound, seed))
        if points < 0:
            return bound - 1
    return LARGEST_BOUND


def _points(op: str, bound: int) -> Iterator[tuple[int, dict[str, Any], int]]:
    counts = range(1, bound + 1)
    if op in ADAPTIVE:
        yield from ((n, {"output_size": m}, max(n, m)) for n, m in itertools.product(counts, counts))
    elif op == "pad":
        widths = range(-bound, bound + 1)
        for n, begin, end, mode in itertools.product(counts, widths, widths, PAD_MODES):
            yield n, {"pads": (begin, end), "mode": mode}, max(n, abs(begin), abs(end))
    else:
        paddings: list[Any] = ["same", "same_lower", *itertools.product(range(bound), repeat=2)]
        options = [{"count_include_pad": inclusive} for inclusive in (False, True)] if op == "avg_pool" else [{}]
        for n, kernel, stride, padding, ceil_mode in itertools.product(counts, counts, counts, paddings, (False, True)):
            widest = 0 if isinstance(padding, str) else max(padding) + 1
            for dilation, option in itertools.product(counts if kernel > 1 else (1,), options):
                params = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding, **option}
                yield n, params | {"ceil_mode": ceil_mode}, max(n, kernel, stride, dilation, widest)
