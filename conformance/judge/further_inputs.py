"""Further inputs for the same call: to test a cause, and to stand in for a huge tensor."""

import math

import numpy as np

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.core.dtypes import Array, Shape, finite_range
from conformance.core.operation import Operation

TWIN_CELLS = 1 << 16
LARGE_CELLS = 1 << 22
"""Above this, experiments are made on a corner of the input."""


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
