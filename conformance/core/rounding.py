"""How far the roundings of a sum can add up."""

import math
from typing import Any, NamedTuple

import numpy as np

TRANSFORM_ROUNDINGS = 1024
"""Winograd's method and the FFT mix a whole tile's numbers. NNPACK's 8x8 tiles, the coarsest in use, reach 700."""


class Rounding(NamedTuple):
    unit: float
    """The relative error of one addition."""
    output_unit: float
    """That of storing a number in the answer's dtype."""
    is_varied: bool = False
    """The terms are random in all their bits, so that their roundings mostly cancel."""
    most_terms: float = math.inf
    """No sum has more that are not 0."""

    def count(self, terms: Any) -> Any:
        """How many units, of the terms' total magnitude, a sum of so many may be off by in any order of summation."""
        terms = np.minimum(terms, self.most_terms)
        if not self.is_varied:
            return terms + 2
        # The roundings are a random walk, of which this is eight standard deviations. They stop cancelling once the
        # sum is so much larger than its terms that it hardly feels them.
        return np.minimum(terms + 2, 8 + 2 * np.sqrt(terms) + terms * (32 * terms * self.unit) ** 2)
