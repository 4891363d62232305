"""One axis of a resize: where in the input each output lies, and which cells it is made from."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.task import Blend

HALF = Fraction(1, 2)
BEFORE_START = "before_start"
"""The coordinates of a convention, which puts the only output at the outer edge of the first cell."""
_RADII = {"nearest": 0, "linear": 1, "cubic": 2}
_LISTED_PICKS = 1 << 14
"""Longer axes are compared by their rules, and not cell by cell."""
_NEGLIGIBLE = 1e-12
"""A distance this near to a whole number is that number, so that a weight which should be 0 is 0."""

Arithmetic = Literal["exact", "product", "reciprocal", "quotient", "snapped_quotient"]
"""How a coordinate is computed. All but the first are in float32: `i * (1 / scale)`, `i * (size * (1 / length))`,
`i / scale`, and that again with whatever lies within `SNAP` of a half put on it."""
SNAP = 1e-6


@dataclass(frozen=True, kw_only=True)
class ResizedAxis:
    size: int
    """Of the input."""
    length: int
    """Of the output."""
    scale: Fraction
    mode: str
    coordinates: str
    rounding: str
    cubic_a: float
    exclude_outside: bool
    antialias: bool
    arithmetic: Arithmetic = "exact"
    steps: int = 0
    """If not 0, a coordinate is rounded to so many parts of a cell."""

    @property
    def line(self) -> tuple[Fraction, Fraction]:
        """Output `i` lies at `slope * i + offset`, where the input's cells lie at 0, 1, 2 and so on."""
        if self.coordinates == "align_corners":
            return Fraction(self.size - 1, max(self.length - 1, 1)), Fraction(0)
        if self.coordinates == BEFORE_START:
            return Fraction(0), -HALF
        slope = 1 / self.scale
        if self.coordinates == "asymmetric" or (self.coordinates == "pytorch_half_pixel" and self.length == 1):
            return slope, Fraction(0)
        unused = self.size - self.length * slope if self.coordinates == "half_pixel_symmetric" else 0
        return slope, (unused + slope - 1) / 2

    @property
    def stretch(self) -> Fraction:
        """How many times wider than usual the filter is."""
        return max(1 / self.scale, Fraction(1)) if self.antialias and self.length else Fraction(1)

    @property
    def radius(self) -> int:
        """No tap lies further than this from its output."""
        return math.ceil(_RADII[self.mode] * self.stretch)

    @property
    def essence(self) -> tuple[object, ...]:
        """Equal for two that make the same outputs."""
        if not self.length or (self.mode == "nearest" and self.length <= _LISTED_PICKS):
            return self.length, picks(self).tobytes()
        (slope, offset), excludes = self.line, self.exclude_outside and self.radius > 1
        method = self.mode, self.rounding, self.cubic_a, self.stretch, excludes
        return self.length, slope if self.length > 1 else 0, offset, *method


def positions(axis: ResizedAxis) -> tuple[Array, Array]:
    """For each output: the cell at or before it, and how far beyond that it lies."""
    slope, offset = axis.line
    if axis.arithmetic == "exact":
        denominator = math.lcm(slope.denominator, offset.denominator)
        step, start = int(slope * denominator), int(offset * denominator)
        fits = max(step * axis.length + abs(start), denominator) < 2**62
        numerators = np.arange(axis.length, dtype=np.int64 if fits else object) * step + start
        below, rest = (numerators // denominator).astype(np.int64), (numerators % denominator / denominator)
    else:
        below, rest = np.divmod(_in_float32(axis), 1)
    rest = rest.astype(np.float64)
    if axis.arithmetic == "snapped_quotient":
        rest[np.abs(rest - 0.5) < SNAP] = 0.5
    return below.astype(np.int64), np.rint(rest * axis.steps) / axis.steps if axis.steps else rest


def _in_float32(axis: ResizedAxis) -> Array:
    slope, offset = axis.line
    is_lone = axis.coordinates == "pytorch_half_pixel" and axis.length == 1
    is_centred = axis.coordinates not in ("asymmetric", "align_corners") and not is_lone
    outputs = np.arange(axis.length, dtype=np.float32) + np.float32(is_centred / 2)
    if axis.arithmetic == "product" or not slope:
        scaled = outputs * np.float32(slope)
    elif axis.arithmetic == "reciprocal":
        scaled = outputs * (np.float32(axis.size) * (np.float32(1) / np.float32(max(axis.length, 1))))
    elif axis.coordinates != "align_corners":
        scaled = outputs / np.float32(axis.scale)
    else:
        scaled = outputs * np.float32(slope.numerator) / np.float32(slope.denominator)
    return np.asarray(scaled.astype(np.float64) + float(offset - slope * HALF * is_centred))


@lru_cache(maxsize=256)
def picks(axis: ResizedAxis) -> Array:
    """The cell that mode nearest takes for each output. The array is shared, so leave it unchanged."""
    below, rest = positions(axis)
    goes_up = {
        "round_prefer_floor": rest > 0.5,
        "round_prefer_ceil": rest >= 0.5,
        "round_prefer_even": (rest > 0.5) | ((rest == 0.5) & (below % 2 == 1)),
        "floor": False,
        "ceil": rest > 0,
    }
    return np.asarray(np.clip(below + goes_up[axis.rounding], 0, axis.size - 1))


def taps(axis: ResizedAxis, margin: int = 0) -> tuple[Array, Array]:
    """A row for each output: the cells around it, also beyond the border, and their distances in the filter's units."""
    below, rest = positions(axis)
    offsets = np.arange(1 - axis.radius - margin, axis.radius + margin + 1)
    distances = np.abs(offsets - rest[:, None]) / float(axis.stretch)
    whole = np.rint(distances)
    return below[:, None] + offsets, np.where(np.abs(distances - whole) < _NEGLIGIBLE, whole, distances)


def weights_of(axis: ResizedAxis, cells: Array, distances: Array) -> Array:
    """For `taps`. Each row sums to 1."""
    d, a = distances, axis.cubic_a
    if axis.mode == "linear":
        weights = np.maximum(1 - d, 0)
    else:
        weights = np.where(d < 1, (1 - d) * (1 + d - (a + 2) * d * d), np.where(d < 2, a * (d - 1) * (d - 2) ** 2, 0))
    if axis.exclude_outside:
        weights = weights * ((cells >= 0) & (cells < axis.size))
    totals = weights.sum(1, keepdims=True)
    return np.asarray(weights / np.where(totals == 0, 1, totals))


@lru_cache(maxsize=256)
def blend(axis: ResizedAxis) -> Blend:
    if axis.mode == "nearest" or not axis.length:
        return Blend.picking(axis.size, picks(axis))
    cells, distances = taps(axis)
    return Blend.of(axis.size, cells.clip(0, axis.size - 1), weights_of(axis, cells, distances))
