"""How far rounding may move a resize and its gradient.

Frameworks compute the coordinates in the sums' own precision. A coordinate's error grows along the axis, and moves
weight between the cells around it, also to those whose weight should be 0.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from conformance.core.dtypes import Array, Shape, unit_roundoff
from conformance.core.dy import DY, fitted
from conformance.core.problem import Problem
from conformance.core.rounding import Rounding
from conformance.core.windows import Block
from conformance.kernels.compute import run
from conformance.kernels.task import Blend, BlendTask
from conformance.operators.resize.axis import ResizedAxis, blend, taps, weights_of
from conformance.operators.resize.operation import Resize

_COORDINATE_ROUNDINGS = 4
"""Of the scale, of its reciprocal, of the product and of a subtraction."""
_WEIGHT_ROUNDINGS = {"linear": 4, "cubic": 24}
"""As a share of the largest weight. The cubic's usual polynomial has terms of up to 12, which cancel."""
_SLOPES = {"linear": 1.0, "cubic": 1.5}
"""The steepest that each filter is."""


def error_bound(resize: Resize, problem: Problem, block: Block, size: Array, rounding: Rounding) -> Array:
    tables = [_tables(axis, rounding.unit) for axis in resize.resized(problem.x.shape, problem.conventions)]
    return _bound(resize, tables, problem.x, block, rounding)


def gradient_error_bound(resize: Resize, problem: Problem, block: Block, rounding: Rounding) -> Array:
    axes, missing = resize.resized(problem.x.shape, problem.conventions), resize.missing_axes
    forward = (_tables(axis, rounding.unit) for axis in axes)
    tables = [(magnitudes.transposed, errors.transposed) for magnitudes, errors in forward]
    dy = fitted(problem.operands[DY.name], problem.forward.output_shape())[(None,) * missing]
    return _as_given(resize, _bound(resize, tables, dy, (slice(0, 1),) * missing + block, rounding))


def gradient_roundings(resize: Resize, shape: Shape, rounding: Rounding) -> float:
    return float(rounding.count(math.prod(blend(axis).transposed.most_taps for axis in resize.resized(shape))))


def float32_error(resize: Resize, problem: Problem) -> Array:
    """The bound for the whole output, if it were computed in float32."""
    unit, missing = unit_roundoff("float32"), resize.missing_axes
    tables = [_tables(axis, unit) for axis in resize.resized(problem.x.shape, problem.conventions)]
    block = tuple(slice(0, length) for length in resize.full_shape(problem.output_shape()))
    return _as_given(resize, _bound(resize, tables, problem.x[(None,) * missing], block, Rounding(unit, unit)))


def near(resize: Resize, problem: Problem, marked: Array) -> Array:
    """The outputs that have a marked cell of the input among their taps, or right beside those."""
    blends = []
    for axis in resize.resized(problem.x.shape, problem.conventions):
        cells, _ = taps(axis, margin=1)
        blends.append(Blend.of(axis.size, cells.clip(0, axis.size - 1), np.ones(cells.shape)))
    return _as_given(resize, _blended(resize, marked.astype("float64")[(None,) * resize.missing_axes], blends)) > 0


def _as_given(resize: Resize, full: Array) -> Array:
    """Without the axes that the input lacks."""
    return full.reshape(full.shape[resize.missing_axes :])


@lru_cache(maxsize=64)
def _tables(axis: ResizedAxis, unit: float) -> tuple[Blend, Blend]:
    """The magnitudes of the weights, and how far off each weight may be."""
    if axis.mode == "nearest" or not axis.length:
        return blend(axis), Blend.of(axis.size, *np.zeros((2, axis.length, 1), np.int64))
    (cells, distances), stretch = taps(axis, margin=1), float(axis.stretch)
    weights, inside = np.abs(weights_of(axis, cells, distances)), cells.clip(0, axis.size - 1)
    drift = _COORDINATE_ROUNDINGS * min(unit, unit_roundoff("float32")) * (np.abs(cells) + 2 * stretch) / stretch
    is_reached = distances <= (1 if axis.mode == "linear" else 2) + drift
    # Leaving taps out makes the others weigh up to twice as much.
    errors = (_SLOPES[axis.mode] * drift + _WEIGHT_ROUNDINGS[axis.mode] * unit) / stretch * is_reached
    errors *= max(abs(axis.cubic_a), 1)
    errors *= np.where(axis.exclude_outside & (inside != cells).any(1, keepdims=True), 2, 1)
    return Blend.of(axis.size, inside, weights + errors), Blend.of(axis.size, inside, errors)


def _bound(resize: Resize, tables: Sequence[tuple[Blend, Blend]], x: Array, block: Block, rounding: Rounding) -> Array:
    """That of the sums, and for each axis that of its weights."""

    def through(blends: Sequence[Blend]) -> Array:
        covered, parts = list(block), []
        for number, whole in zip(resize.axes, blends, strict=True):
            covered[number], part = whole.part(block[number])
            parts.append(part)
        magnitudes = np.nan_to_num(np.abs(x[tuple(covered)].astype("float64")), nan=0, posinf=0)
        return _blended(resize, magnitudes * rounding.unit, parts)

    magnitudes = [own for own, _ in tables]
    total = through(magnitudes) * rounding.count(math.prod(own.most_taps for own in magnitudes))
    for entry, (_, errors) in enumerate(tables):
        total += through([*magnitudes[:entry], errors, *magnitudes[entry + 1 :]]) / rounding.unit
    return np.asarray(total)


def _blended(resize: Resize, x: Array, blends: Sequence[Blend]) -> Array:
    return run(BlendTask.of(x.shape, "float64", resize.axes.start, blends), x).values
