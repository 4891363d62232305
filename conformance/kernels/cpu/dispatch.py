"""Choosing the CPU kernel for a task."""

import math
from collections.abc import Callable

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.kernels.cpu import (
    blending,
    fast,
    fast_backward,
    fast_blending,
    fast_pad,
    general,
    general_backward,
    pad_backward,
    padding,
)
from conformance.kernels.cpu.fast_convolution import convolve as convolve
from conformance.kernels.cpu.fast_convolution import correlate as correlate
from conformance.kernels.cpu.outputs import allocate
from conformance.kernels.cpu.scattering import scatter as scatter
from conformance.kernels.cpu.scattering import scatter_add
from conformance.kernels.cpu.team import NO_TENSOR
from conformance.kernels.task import POWER_BITS, AnyTask, BlendTask, PadTask, PoolTask

FAST_WORK = 1 << 17
"""Less work takes the general kernel about a millisecond, which is not worth a specialised compile."""

SMALL_WORK = 1 << 13

_INDEX, _WINNER, _BYTE, _NORM = map(np.dtype, (np.int64, np.int32, np.uint8, np.float64))
_MODERATE_BITS = POWER_BITS / 2


def run(task: AnyTask, x: Array, *, indexed: bool) -> Output:
    """`x` is C-contiguous, and the output is not empty."""
    values = allocate(task.output_shape, task.dtype)
    indices = allocate(task.output_shape, _INDEX) if indexed else None
    tensors = _bytes(x), _bytes(values), NO_TENSOR if indices is None else _bytes(indices)
    is_large = task.work >= FAST_WORK
    if isinstance(task, BlendTask):
        if is_large and (plan := fast_blending.plan(task)):
            plan.run(*tensors)
        else:
            blending.blend(task, *tensors[:2])
        return Output(values)
    if isinstance(task, PadTask):
        if is_large and (plan := fast_pad.plan(task)):
            plan.run(*tensors)
        else:
            padding.plan(task).run(*tensors[:2])
        return Output(values)
    if plan := fast.plan(task) if is_large else None:
        plan.run(*tensors)
    if not plan or _needed_scaling(task, x, values):
        general.plan(task, tensors[2]).run(*tensors[:2])
    return Output(values, indices)


def small_call(task: AnyTask) -> Callable[[Array], Array] | None:
    """For a task that is done sooner than `run` has chosen a kernel: its values, with that choice made once."""
    if isinstance(task, BlendTask) or not 0 < task.work < SMALL_WORK or 0 in task.output_shape:
        return None
    kernel, items, _, arguments = padding.plan(task) if isinstance(task, PadTask) else general.plan(task, NO_TENSOR)
    shape, dtype = task.output_shape, task.dtype

    def call(x: Array) -> Array:
        values = np.empty(shape, dtype)
        kernel(x.ravel().view(_BYTE), values.ravel().view(_BYTE), 0, items, *arguments)
        return values

    return call


def backward(task: PoolTask | PadTask, x: Array, dy: Array) -> Array:
    """The tensors are C-contiguous, and neither is empty."""
    is_large = task.work >= FAST_WORK
    if is_large and isinstance(task, PoolTask) and (unpooling := fast_backward.as_unpooling(task)):
        return scatter_add(unpooling, dy, _winners(task, x)[0])
    dx = allocate(task.shape, task.dtype)
    if is_large and isinstance(task, PadTask) and (plan := pad_backward.plan(task)):
        plan.run(_bytes(dy), _bytes(dx))
    elif is_large and isinstance(task, PoolTask) and (plan := fast_backward.one_pass_plan(task)):
        plan.run(_bytes(dy), NO_TENSOR, NO_TENSOR, _bytes(x), _bytes(dx))
    elif (
        is_large
        and isinstance(task, PoolTask)
        and (plan := fast_backward.plan(task))
        and (found := _norms(task, x, dy) if task.reduction == "norm" else _winners(task, x))
    ):
        plan.run(_bytes(dy), *found, _bytes(x), _bytes(dx))
    else:
        general_backward.backward(task, _bytes(x), _bytes(dy), _bytes(dx))
    return dx


def _norms(task: PoolTask, x: Array, dy: Array) -> tuple[Array, Array] | None:
    """No winners, and the norms in float64, as bytes. None if a power may leave float64's range, or a norm has."""
    if task.dtype == _NORM or task.unscaled_limit < math.inf:
        for tensor, limit in ((x, math.exp2(_MODERATE_BITS / max(task.p, 1))), (dy, math.exp2(_MODERATE_BITS))):
            sizes = np.abs(tensor, dtype=_NORM)
            if not sizes.max() < limit or np.any(sizes, where=sizes < 1 / limit):
                return None
    plan, norms = fast.plan(task, for_backward=True), allocate(task.output_shape, _NORM)
    assert plan
    plan.run(_bytes(x), _bytes(norms))
    return (NO_TENSOR, _bytes(norms)) if norms.max() < math.inf else None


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
    return tensor.ravel().view(_BYTE)
