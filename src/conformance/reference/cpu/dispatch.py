"""Choosing the CPU kernel for a task."""

import numpy as np

from conformance.ops.dtypes import Array
from conformance.ops.operation import Output
from conformance.reference.cpu import general, padding
from conformance.reference.task import Task

_NO_INDICES = np.empty(0, np.uint8)


def run(task: Task, x: Array) -> Output:
    """`x` is C-contiguous, and the output is not empty."""
    values = np.empty(task.output_shape, task.dtype)
    indices = np.empty(task.output_shape, np.int64) if task.operation.indices else None
    if task.operation.op == "pad":
        padding.pad(task, _bytes(x), _bytes(values))
    else:
        general.pool(task, _bytes(x), _bytes(values), _NO_INDICES if indices is None else _bytes(indices))
    return Output(values, indices)


def _bytes(tensor: Array) -> Array:
    return tensor.ravel().view(np.uint8)
