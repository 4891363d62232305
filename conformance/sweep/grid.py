"""Every small geometry of a single axis, smallest first."""

import itertools
import random
from functools import lru_cache

from conformance.programs.sampling import Point, points_at

LARGEST_BOUND = 5


@lru_cache(maxsize=64)
def level(ops: tuple[str, ...], bound: int, seed: int) -> list[Point]:
    """The geometries whose largest size, kernel, stride, dilation or width is `bound`, in an order set by the seed."""
    points = [point for op in ops for point in points_at(op, bound)]
    random.Random(f"{seed} {bound}").shuffle(points)
    return points


def span(ops: tuple[str, ...], seed: int, start: int, stop: int) -> list[Point]:
    """A slice of all the levels, laid end to end."""
    levels = (level(ops, bound, seed) for bound in range(1, LARGEST_BOUND + 1))
    return list(itertools.islice(itertools.chain.from_iterable(levels), start, stop))


def bound_reached(ops: tuple[str, ...], seed: int, points: int) -> int:
    """The largest bound up to which the first `points` leave nothing out."""
    for bound in range(1, LARGEST_BOUND + 1):
        points -= len(level(ops, bound, seed))
        if points < 0:
            return bound - 1
    return LARGEST_BOUND
