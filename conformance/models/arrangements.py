"""The ways in which two tensors can hold the same numbers in another order of axes."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array, Shape

_MOST_AXES, _SPOTS = 6, 256


class Arrangement(NamedTuple):
    """From the target's tensor to the source's: reshape to `split`, transpose by `order`, reshape."""

    split: Shape
    order: Shape

    def as_source(self, values: Array, shape: Shape) -> Array:
        return values.reshape(self.split).transpose(self.order).reshape(shape)

    def as_target(self, values: Array, shape: Shape) -> Array:
        moved = tuple(self.split[axis] for axis in self.order)
        return values.reshape(moved).transpose(np.argsort(self.order)).reshape(shape)

    def spots(self, values: Array, count: int = _SPOTS) -> Array:
        """The cells that stand for those which `spots` takes of the source's tensor. No other is read."""
        view = values.reshape(self.split).transpose(self.order)
        return np.asarray(view[np.unravel_index(_places(values.size, count), view.shape)])

    @property
    def keeps_order(self) -> bool:
        return list(self.order) == sorted(self.order)


def spots(values: Array, count: int = _SPOTS) -> Array:
    return np.asarray(values.reshape(-1)[_places(values.size, count)])


@lru_cache(maxsize=256)
def _places(size: int, count: int) -> Array:
    return np.arange(size) if size <= count else np.sort(np.random.default_rng(0).integers(size, size=count))


def channel_moves(rank: int) -> list[Shape]:
    """The orders that take the channels from first to last, and back."""
    return list(dict.fromkeys([(0, *range(2, rank), 1), (0, rank - 1, *range(1, rank - 1))])) if rank >= 3 else []


@lru_cache(maxsize=4096)
def arrangements(source: Shape, target: Shape) -> list[Arrangement]:
    """The plainest first. There is none for tensors of different sizes."""
    if (size := math.prod(source)) != math.prod(target):
        return []
    long_source, long_target = (tuple(length for length in shape if length != 1) for shape in (source, target))
    found = [Arrangement((size,), (0,))]
    orders = itertools.permutations(range(len(long_target))) if 1 < len(long_target) <= _MOST_AXES else ()
    found += [Arrangement(long_target, order) for order in orders if _moved(long_target, order) == long_source]
    if len(long_source) != len(long_target):  # Such as a feature map, and the same as a sequence of patches.
        found += [Arrangement(target, order) for order in channel_moves(len(target))]
        for order in channel_moves(len(source)):
            found.append(Arrangement(_moved(source, order), tuple(map(int, np.argsort(order)))))
    return [one for place, one in enumerate(found) if not place or not one.keeps_order]


def layouts(source: Shape, target: Shape) -> list[Arrangement]:
    """Only those by which a port's output may differ: axes of length 1, and where the channels are."""
    if [size for size in source if size != 1] == [size for size in target if size != 1]:
        found = arrangements(source, target)[:1]
    else:
        found = []
    return found + [
        Arrangement(target, order) for order in channel_moves(len(target)) if _moved(target, order) == source
    ]


def _moved(shape: Shape, order: Shape) -> Shape:
    return tuple(shape[axis] for axis in order)


def closest(source: Array, target: Array) -> tuple[float, Arrangement] | None:
    """The arrangement in which they are most alike, and how far apart they are then, by a sample of their cells.

    That is 0 for equal tensors, and about 1 for two that have nothing to do with each other.
    """
    own = np.nan_to_num(spots(source, 4 * _SPOTS).astype("float64"), posinf=0, neginf=0)

    def apart(arrangement: Arrangement) -> float:
        other = np.nan_to_num(arrangement.spots(target, 4 * _SPOTS).astype("float64"), posinf=0, neginf=0)
        return float(np.linalg.norm(own - other) / (np.hypot(np.linalg.norm(own), np.linalg.norm(other)) or 1))

    return min(((apart(one), one) for one in arrangements(source.shape, target.shape)), default=None)
