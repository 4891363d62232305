"""Resizing in plain loops and exact fractions. It shares no code with the tables or the kernels, so it checks them."""

import itertools
import math
from collections.abc import Set
from fractions import Fraction
from typing import Any

import numpy as np

from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.numbers import is_integer, stored
from conformance.operators.resize.operation import Resize

_HALF = Fraction(1, 2)
Taps = list[tuple[int, Fraction]]
"""The cells behind one output, each with its weight."""


def define_resize(resize: Resize, problem: Problem) -> Output:
    x, conventions, axes = problem.x[(None,) * resize.missing_axes], problem.conventions, resize.spatial_axes
    if not is_integer(x.dtype):
        conventions -= {"integer_weights"}
    sizes = [x.shape[axis] for axis in axes]
    taps: list[list[Taps]] = [[[(cell, Fraction(1))] for cell in range(size)] for size in x.shape]
    is_misread = resize.recomputed and "recomputes_as_channels_first" in conventions
    extents = _lengths_and_scales(resize, list(x.shape[2:]) if is_misread else sizes, conventions)
    copies_all = "same_shape_is_copied" in conventions and [length for length, _ in extents] == sizes
    if resize.mode == "nearest" and "half_pixel" in resize.coordinates and "nearest_ignores_centres" in conventions:
        resize = resize.but(coordinates="asymmetric", rounding="floor")
    for axis, size, (length, scale) in zip(axes, sizes, extents, strict=True):
        if length and not size:
            raise InvalidCase("there is no cell to resize")
        is_copied = copies_all or ("same_length_is_copied" in conventions and length == size)
        is_doubled = "doubled_length_ignores_scale" in conventions and length == 2 * size
        if length and (resize.recomputed or "scale_from_sizes" in conventions or is_copied or is_doubled):
            scale = Fraction(length, size)
        own, is_aligned = resize, resize.antialias and resize.coordinates == "align_corners"
        if is_aligned and "antialias_shifts_corners" in conventions and min(size, length) > 1:
            own, scale = resize.but(coordinates="half_pixel"), Fraction(length - 1, size - 1)
        coordinates = (_coordinate(own, output, size, length, scale, conventions) for output in range(length))
        taps[axis] = [_taps(resize, coordinate, size, scale, conventions) for coordinate in coordinates]
    y = np.empty([len(outputs) for outputs in taps], x.dtype)
    for place in np.ndindex(y.shape):
        products = itertools.product(*(outputs[position] for outputs, position in zip(taps, place, strict=True)))
        terms = [(x[tuple(cell for cell, _ in tap)], math.prod(weight for _, weight in tap)) for tap in products]
        y[place] = terms[0][0] if resize.mode == "nearest" else _total(terms, x.dtype, conventions)
    return Output(y[(0,) * resize.missing_axes])


def _lengths_and_scales(resize: Resize, sizes: list[int], conventions: Set[str]) -> list[tuple[int, Fraction]]:
    if resize.size is not None:
        if min(resize.size) < 0:
            raise InvalidCase("a size is negative")
        scales = [Fraction(length, size or 1) for length, size in zip(resize.size, sizes, strict=True)]
        if resize.aspect == "stretch" or 0 in sizes:
            return list(zip(resize.size, scales, strict=True))
        common = {"not_larger": min, "not_smaller": max}[resize.aspect](scales)
        return [(math.floor(size * common + _HALF), common) for size in sizes]
    found = []
    for size, scale in zip(sizes, resize.scale or (), strict=True):
        if not 0 < scale < 2**31:
            raise InvalidCase("a scale is not positive, or is too large")
        product = size * scale
        if "length_rounds_to_nearest" in conventions:
            product = round(product)
        elif "length_in_float32" in conventions:
            product = float(np.float32(size) * np.float32(scale))
        simple = Fraction(scale).limit_denominator(2**20)
        found.append((math.floor(product), simple if float(simple) == scale else Fraction(scale)))
    return found


def _coordinate(
    resize: Resize, output: int, size: int, length: int, scale: Fraction, conventions: Set[str]
) -> Fraction:
    """Where the output lies, if the input's cells lie at 0, 1, 2 and so on."""
    rule = resize.coordinates
    if length == 1 and "lone_output_at_start" in conventions:
        return Fraction(0)
    if length == 1 and resize.mode == "cubic" and "half_pixel" in rule and "lone_output_before_start" in conventions:
        return -_HALF
    if length == 1 and rule in ("pytorch_half_pixel", "align_corners"):
        return Fraction(0)
    is_tabled = resize.mode == "cubic" and not resize.antialias and "cubic_from_table" in conventions
    shift = 0 if rule in ("align_corners", "asymmetric") else _HALF
    step = Fraction(size - 1, length - 1) if rule == "align_corners" else 1 / scale
    place, picking = np.float32(output + shift), conventions if resize.mode == "nearest" else set()
    if "float32_quotient" in picking or "float32_quotient_snaps_halves" in picking:
        by = (step.numerator, step.denominator) if rule == "align_corners" else (1, scale)
        scaled = Fraction(float(place * np.float32(by[0]) / np.float32(by[1])))
    elif "float32_reciprocal" in picking:
        rounded = place * (np.float32(size) * (np.float32(1) / np.float32(length)))
        scaled = Fraction(float(rounded)) if step == Fraction(size, length) else (output + shift) * step
    elif is_tabled or "float32_product" in picking:
        scaled = Fraction(float(place * np.float32(step)))
    else:
        scaled = (output + shift) * step
    coordinate = scaled - shift
    if rule == "half_pixel_symmetric":
        coordinate += Fraction(size, 2) * (1 - length / (size * scale))
    return Fraction(round(coordinate * 1024), 1024) if is_tabled else coordinate


def _taps(resize: Resize, coordinate: Fraction, size: int, scale: Fraction, conventions: Set[str]) -> Taps:
    """A cell whose weight is 0 takes no part, even if it is NaN."""
    if resize.mode == "nearest":
        return [(min(max(_nearest(resize.rounding, coordinate, conventions), 0), size - 1), Fraction(1))]
    if resize.mode == "linear" and "integer_weights" in conventions:
        return [(min(max(math.floor(coordinate), 0), size - 1), Fraction(1))]
    squeeze = min(scale, Fraction(1)) if resize.antialias else Fraction(1)
    cells = range(math.floor(coordinate - 2 / squeeze), math.ceil(coordinate + 2 / squeeze) + 1)
    kept = (cell for cell in cells if 0 <= cell < size or not resize.exclude_outside)
    weights = {cell: _filter(resize, abs(cell - coordinate) * squeeze) for cell in kept}
    total = sum(weights.values()) or 1
    return [(min(max(cell, 0), size - 1), weight / total) for cell, weight in weights.items() if weight]


def _nearest(rounding: str, coordinate: Fraction, conventions: Set[str]) -> int:
    if rounding in ("floor", "ceil"):
        return math.floor(coordinate) if rounding == "floor" else math.ceil(coordinate)
    half = math.floor(coordinate) + _HALF
    if "float32_quotient_snaps_halves" in conventions and abs(coordinate - half) < 1e-6:
        coordinate = half
    if "nearest_halves_to_even" in conventions:
        return round(coordinate)
    return math.ceil(coordinate - _HALF) if rounding == "round_prefer_floor" else math.floor(coordinate + _HALF)


def _filter(resize: Resize, distance: Fraction) -> Fraction:
    if resize.mode == "linear":
        return max(1 - distance, Fraction(0))
    a = Fraction(resize.cubic_a)
    if distance <= 1:
        return (a + 2) * distance**3 - (a + 3) * distance**2 + 1
    return a * distance**3 - 5 * a * distance**2 + 8 * a * distance - 4 * a if distance < 2 else Fraction(0)


def _total(terms: list[tuple[Any, Any]], dtype: Any, conventions: Set[str]) -> Any:
    """Cells are read as float64."""
    if not all(math.isfinite(cell) for cell, _ in terms):
        return sum(float(cell) * float(weight) for cell, weight in terms if not math.isfinite(cell))
    total = sum(Fraction(float(cell)) * weight for cell, weight in terms)
    if not is_integer(dtype):
        return stored(float(total) if abs(total) < 2**1024 - 2**970 else math.inf * (1 if total > 0 else -1), dtype)
    if "integers_truncated" in conventions:
        whole = math.trunc(total)
    else:
        whole = math.floor(total + _HALF) if "integer_halves_round_up" in conventions else round(total)
    return min(max(whole, np.iinfo(dtype).min), np.iinfo(dtype).max, 2**63 - 1024)
