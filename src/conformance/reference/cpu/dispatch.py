"""Choosing the CPU kernel for a task, and the memory for its output."""

import math
from typing import Any

import numpy as np

from conformance.ops.dtypes import Array, Shape
from conformance.ops.operation import Output
from conformance.reference.cpu import fast, general, padding
from conformance.reference.task import Task

FAST_WORK = 1 << 17
"""Less work takes the general kernel about a millisecond, which is not worth a specialised compile."""
ALIGNED_BYTES = 1 << 16
FRESH_BYTES = 1 << 25
"""From this size on the C library asks the system for new pages at every allocation."""
_CACHE_LINE, _HUGE_PAGE = 64, 1 << 21

_NO_INDICES = np.empty(0, np.uint8)
_INDEX = np.dtype(np.int64)


def run(task: Task, x: Array) -> Output:
    """`x` is C-contiguous, and the output is not empty."""
    values = _allocate(task.output_shape, task.dtype)
    indices = _allocate(task.output_shape, _INDEX) if task.operation.indices else None
    tensors = _bytes(x), _bytes(values), _NO_INDICES if indices is None else _bytes(indices)
    if task.operation.op == "pad":
        padding.pad(task, *tensors[:2])
    elif task.work >= FAST_WORK and (plan := fast.plan(task)):
        plan.run(*tensors)
    else:
        general.pool(task, *tensors)
    return Output(values, indices)


def _allocate(shape: Shape, dtype: np.dtype[Any]) -> Array:
    """Aligned, so that no vector straddles two cache lines and new memory arrives in huge pages from end to end."""
    size = math.prod(shape) * dtype.itemsize
    if size < ALIGNED_BYTES:
        return np.empty(shape, dtype)
    alignment = _HUGE_PAGE if size >= FRESH_BYTES else _CACHE_LINE
    block = np.empty(size + 2 * alignment, np.uint8)
    return np.ndarray(shape, dtype, block, -block.ctypes.data % alignment)


def _bytes(tensor: Array) -> Array:
    return tensor.ravel().view(np.uint8)
