"""Further inputs for the same call: to test a cause, to expose a wrong divisor, to stand in for a huge tensor."""

import math

import numpy as np

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, Array, Shape, dtype_name, finite_range
from conformance.core.operation import Operation
from conformance.core.problem import Problem

TWIN_CELLS = 1 << 16
_EXACT_SUM = 1 << 24


def other_input(x: Array, shape: Shape, *, keep_ties: bool = False) -> Array:
    """New numbers, mixed with the NaNs, infinities and huge numbers of `x`, which a fault may need."""
    fresh = materialise(CaseInput(shape, x.dtype.name, seed=7919))
    if not x.size:
        return fresh
    if keep_ties and len(np.unique(x.astype("float64"))) < x.size:
        fresh = (np.ceil(np.abs(fresh.astype("float64"))) * np.sign(fresh.astype("float64"))).astype(x.dtype)
    old = np.resize(x.ravel(), fresh.size + 1)[1:].reshape(shape)
    with np.errstate(invalid="ignore"):
        ordinary = np.abs(old.astype("float64")) < finite_range(x.dtype.name)[1] / 4
    return np.where(ordinary | (np.arange(fresh.size).reshape(shape) % 5 == 4), fresh, old)


def twin(operation: Operation, x: Array) -> Array:
    """A corner of a large input, small enough to experiment on, on which the windows end as they do on the whole."""
    sizes = list(operation.full_shape(x.shape))
    steps, least = [1] * len(sizes), [1] * len(sizes)
    for axis in operation.moving_axes:
        # Such as a convolution's channels, which its weights and groups fix.
        least[axis] = sizes[axis] if axis not in operation.axes and operation.has_windows else 1
    for axis, reach in zip(operation.axes, operation.reach, strict=True):
        steps[axis], least[axis] = reach.period, reach.ample
    while math.prod(sizes) > TWIN_CELLS:
        cuts = [(size - floor + 1) // 2 // step * step for size, floor, step in zip(sizes, least, steps, strict=True)]
        if max(cuts) <= 0:
            break
        sizes[cuts.index(max(cuts))] -= max(cuts)
    return np.array(x[tuple(slice(size) for size in sizes[operation.missing_axes :])])


def heaviest_window(problem: Problem) -> float:
    """How many times the input's largest number a sum can reach. Infinite where a weight is no whole number."""
    window = float(problem.operation.largest_window(problem.x.shape))
    for operand in problem.operator.operands:
        weights = np.abs(problem.operands[operand.name].astype("float64"))
        window *= weights.max(initial=1) if (weights == np.floor(weights)).all() else math.inf
    return window


def sums_are_exact(x: Array, window: float) -> bool:
    """Whether any float32 sum over a window is exact, also after multiplying `x` by up to 7."""
    if dtype_name(x) not in FLOATS or not x.size or float(x.flat[0]) % 1:
        return False
    wide = x.astype("float64")
    limit = min(_EXACT_SUM / max(window, 1), 256 if x.itemsize == 2 else _EXACT_SUM) / 7
    return bool(((wide == np.floor(wide)) & (np.abs(wide) <= limit)).all())


def whole_numbers(shape: Shape, dtype: np.dtype[np.generic], window: float) -> Array:
    """Positive, so that a wrong divisor shows, and small, so that sums are exact."""
    top = max(min(7, int(_EXACT_SUM // (7 * window))), 1)
    return (1 + np.arange(math.prod(shape)) * 2654435761 % 1009 % top).astype(dtype).reshape(shape)
