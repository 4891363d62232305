"""Choosing the CPU kernel for a task."""

import math

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.kernels.cpu import (
    blending,
    fast,
    fast_backward,
    fast_pad,
    general,
    general_backward,
    pad_backward,
    padding,
)
from conformance.kernels.cpu.fast_convolution import convolve as convolve
from conformance.kernels.cpu.fast_convolution import correlate as correlate
from conformance.kernels.cpu.outputs import allocate
from conformance.kernels.cpu.team import NO_TENSOR
from conformance.kernels.task import AnyTask, BlendTask, PadTask, PoolTask

FAST_WORK = 1 << 17
"""Less work takes the general kernel about a millisecond, which is not worth a specialised compile."""

_INDEX, _WINNER = np.dtype(np.int64), np.dtype(np.int32)


def run(task: AnyTask, x: Array, *, indexed: bool) -> Output:
    """`x` is C-contiguous, and the output is not empty."""
    values = allocate(task.output_shape, task.dtype)
    indices = allocate(task.output_shape, _INDEX) if indexed else None
    tensors = _bytes(x), _bytes(values), NO_TENSOR if indices is None else _bytes(indices)
    if isinstance(task, BlendTask):
        blending.blend(task, *tensors[:2])
        return Output(values)
    is_large = task.work >= FAST_WORK
    if isinstance(task, PadTask):
        if is_large and (plan := fast_pad.plan(task)):
            plan.run(*tensors)
        else:
            padding.pad(task, *tensors[:2])
        return Output(values)
    if plan := fast.plan(task) if is_large else None:
        plan.run(*tensors)
    if not plan or _needed_scaling(task, x, values):
        general.pool(task, *tensors)
    return Output(values, indices)


def backward(task: PoolTask | PadTask, x: Array, dy: Array) -> Array:
    """The tensors are C-contiguous, and neither is empty."""
    dx = allocate(task.shape, task.dtype)
    is_large = task.work >= FAST_WORK
    if is_large and isinstance(task, PadTask) and (plan := pad_backward.plan(task)):
        plan.run(_bytes(dy), _bytes(dx))
    elif is_large and isinstance(task, PoolTask) and (plan := fast_backward.one_pass_plan(task)):
        plan.run(_bytes(dy), NO_TENSOR, NO_TENSOR, _bytes(x), _bytes(dx))
    elif is_large and isinstance(task, PoolTask) and (plan := fast_backward.plan(task)):
        plan.run(_bytes(dy), *_winners(task, x), _bytes(x), _bytes(dx))
    else:
        general_backward.backward(task, _bytes(x), _bytes(dy), _bytes(dx))
    return dx


def _winners(task: PoolTask, x: Array) -> tuple[Array, Array]:
    """Of a max, as bytes: the cells that get the gradient, and the maxima where tied cells share."""
    if task.reduction != "max":
        return NO_TENSOR, NO_TENSOR
    winners = _bytes(allocate(task.output_shape, _WINNER))
    maxima = _bytes(allocate(task.output_shape, task.dtype)) if task.ties_share else NO_TENSOR
    plan = fast.plan(task, for_backward=True)
    assert plan
    plan.run(_bytes(x), maxima, winners)
    return winners, maxima


def _needed_scaling(task: PoolTask, x: Array, norms: Array) -> bool:
    """Whether a power may have left float64's range in the fast kernels, which do not scale."""
    if math.inf in (task.p, limit := task.unscaled_limit):
        return False
    # As a Python float, since NumPy would cast the limit to the norms' dtype, where it may overflow.
    if not float(norms.max()) <= limit:
        return True
    # A norm of 0 may be a true one.
    return bool(norms.min() < 1 / limit and np.any(x, where=(x > -1 / limit) & (x < 1 / limit)))


def _bytes(tensor: Array) -> Array:
    return tensor.ravel().view(np.uint8)
