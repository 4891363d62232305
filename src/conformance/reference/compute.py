"""From an operation and an input to the output, on the device that holds the input."""

from collections.abc import Set
from typing import Any

import numpy as np

from conformance.ops.dtypes import DTYPES, Array, numpy_dtype
from conformance.ops.errors import InvalidCase
from conformance.ops.geometry import NONE
from conformance.ops.operation import Operation, Output
from conformance.reference.task import task_for

_NAMES = {numpy_dtype(name): name for name in DTYPES}


def on_gpu(x: Any) -> bool:
    return hasattr(x, "__cuda_array_interface__")


def compute(operation: Operation, x: Array, conventions: Set[str] = NONE) -> Output:
    """Raises `InvalidCase` where there is no output. Safe to call from many threads, and after a fork."""
    dtype = _NAMES.get(x.dtype) or _NAMES.get(x.dtype.newbyteorder("="))
    if dtype is None:
        raise InvalidCase(f"dtype must be one of {', '.join(DTYPES)}, not {x.dtype}")
    task = task_for(operation, x.shape, dtype, frozenset(conventions))
    if 0 in task.output_shape:
        empty = np.empty(task.output_shape, task.dtype)
        return Output(empty, empty.astype(np.int64) if operation.indices else None)
    # Imported here because Numba takes most of a second to load.
    from conformance.reference.cpu.dispatch import run

    return run(task, np.ascontiguousarray(x, task.dtype))
