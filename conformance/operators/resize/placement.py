"""How long a resized axis is, and which scale its coordinates use. Conventions replace these rules."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

import numpy as np

from conformance.operators.resize.axis import Arithmetic

_SIMPLE = 1 << 20


@dataclass(frozen=True)
class Rules:
    """The defaults are the definition."""

    length: Literal["float64", "float32", "nearest"] = "float64"
    """How `size * scale` becomes a length: rounded down from a product in that dtype, or rounded to the nearest."""
    recomputes: bool = False
    """The coordinates use `length / size`, whatever scale was given."""
    same_length_copies: bool = False
    same_shape_copies: bool = False
    doubled_length_ignores_scale: bool = False
    uncentred: bool = False
    shifts_corners: bool = False
    lone_output_at_start: bool = False
    lone_output_before_start: bool = False
    scales_wrong_axes: bool = False
    """A recomputed scale multiplies the sizes that the axes would have with channels first."""
    takes_left_cell: bool = False
    halves_to_even: bool = False
    arithmetic: Arithmetic = "exact"
    cubic_steps: int = 0

    def length_of(self, size: int, scale: float) -> int:
        if self.length == "float32":
            return math.floor(np.float32(size) * np.float32(scale))
        return round(size * scale) if self.length == "nearest" else math.floor(size * scale)


@lru_cache(maxsize=256)
def as_fraction(scale: float) -> Fraction:
    """What a scale stands for: 0.6 is three fifths, although no float is."""
    simple = Fraction(scale).limit_denominator(_SIMPLE)
    return simple if float(simple) == scale else Fraction(scale)
