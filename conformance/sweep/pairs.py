"""Choices in which every two options meet: the rows of an orthogonal array over the integers modulo a prime."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

_Level = TypeVar("_Level")

LEVELS = 17
"""The most values that a factor may list. One that is listed several times is chosen as much more often."""
ROWS = LEVELS**2
PLACES = 7
FACTORS = (
    "op",
    "dtype",
    "rank",
    "layout",
    "channels",
    "size",
    "numbers",
    "spelling",
    "mistake",
    "also",
    *range(PLACES),
)
"""A number stands for the operator's parameter in that place."""


class Combination:
    """In each run of `ROWS` numbers, every value of any factor is chosen with every value of any other."""

    def __init__(self, seed: str, number: int) -> None:
        order, self._symbols = _shuffles(seed, number // ROWS)
        self._offset, self._slope = divmod(order[number % ROWS], LEVELS)

    def pick(self, factor: str | int, levels: Sequence[_Level]) -> _Level:
        assert len(levels) <= LEVELS
        column = FACTORS.index(factor)
        return levels[self._symbols[column][(self._offset + column * self._slope) % LEVELS] * len(levels) // LEVELS]

    def share(self, factor: str, levels: Sequence[_Level], absent: int) -> _Level | None:
        """One of the levels, or in `absent` of every `LEVELS` rows none."""
        return self.pick(factor, [*[None] * absent, *(levels[n % len(levels)] for n in range(LEVELS - absent))])


@lru_cache(maxsize=256)
def _shuffles(seed: str, run: int) -> tuple[list[int], list[list[int]]]:
    """Of the rows and of each factor's values, so that a few rows are a fair sample and each run has new triples."""
    rng = random.Random(f"{seed} {run}")
    return rng.sample(range(ROWS), ROWS), [rng.sample(range(LEVELS), LEVELS) for _ in FACTORS]
