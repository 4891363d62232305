"""Choosing the CPU kernel for a task."""

import math

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.kernels.cpu import fast, general, general_backward, padding
from conformance.kernels.cpu.outputs import allocate
from conformance.kernels.task import PadTask, PoolTask

FAST_WORK = 1 << 17
"""Less work takes the general kernel about a millisecond, which is not worth a specialised compile."""

_NO_INDICES = np.empty(0, np.uint8)
_INDEX = np.dtype(np.int64)


def run(task: PoolTask | PadTask, x: Array, *, indexed: bool) -> Output:
    """`x` is C-contiguous, and the output is not empty."""
    values = allocate(task.output_shape, task.dtype)
    indices = allocate(task.output_shape, _INDEX) if indexed else None
    tensors = _bytes(x), _bytes(values), _NO_INDICES if indices is None else _bytes(indices)
    if isinstance(task, PadTask):
        padding.pad(task, *tensors[:2])
    elif task.work >= FAST_WORK and (plan := fast.plan(task)):
        plan.run(*tensors)
        if _needed_scaling(task, x, values):
            general.pool(task, *tensors)
    else:
        general.pool(task, *tensors)
    return Output(values, indices)


def backward(task: PoolTask | PadTask, x: Array, dy: Array) -> Array:
    """The tensors are C-contiguous, and neither is empty."""
    dx = allocate(task.shape, task.dtype)
    general_backward.backward(task, _bytes(x), _bytes(dy), _bytes(dx))
    return dx


def _needed_scaling(task: PoolTask, x: Array, norms: Array) -> bool:
    """Whether a power may have left float64's range in the fast kernels, which do not scale."""
    if (limit := task.unscaled_limit) == math.inf:
        return False
    if not norms.max() <= limit:
        return True
    # A norm of 0 may be a true one.
    return bool(norms.min() < 1 / limit and np.any(x, where=(x > -1 / limit) & (x < 1 / limit)))


def _bytes(tensor: Array) -> Array:
    return tensor.ravel().view(np.uint8)
