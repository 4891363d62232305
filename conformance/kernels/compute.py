"""From an operation and an input to the output, on the device that holds the input."""

import sys
from collections.abc import Set
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.core.dtypes import DTYPES, Array, dtype_name
from conformance.core.errors import InvalidCase
from conformance.core.geometry import NONE
from conformance.core.operation import Operation, Output
from conformance.kernels.afterwards import AFTERWARDS, amended, rescaled
from conformance.kernels.task import task_for


def on_gpu(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("cupy"), "ndarray", ()))


def compute(operation: Operation, x: Array, conventions: Set[str] = NONE) -> Output:
    """Raises `InvalidCase` where there is no output. Safe to call from many threads, and after a fork."""
    dtype = dtype_name(x)
    if dtype not in DTYPES:
        raise InvalidCase(f"dtype must be one of {', '.join(DTYPES)}, not {x.dtype}")
    task = task_for(operation, x.shape, dtype, frozenset(conventions))
    if "divisor_rescales_average" in task.conventions and operation.divisor and task.floating:
        average = compute(replace(operation, divisor=None), x, conventions).values
        return Output(rescaled(average, operation.kernel, operation.divisor))
    if not AFTERWARDS.isdisjoint(task.conventions):
        return amended(task, compute(operation, x, task.conventions - AFTERWARDS))
    # The imports wait until now, because CuPy is optional and Numba takes most of a second to load.
    if on_gpu(x):
        from conformance.kernels.cuda import launch

        return launch.run(task, x)
    if 0 in task.output_shape:
        empty = np.empty(task.output_shape, task.dtype)
        return Output(empty, empty.astype(np.int64) if operation.indices else None)
    from conformance.kernels.cpu import dispatch

    return dispatch.run(task, np.ascontiguousarray(x, task.dtype))
