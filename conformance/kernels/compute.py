"""Running an operator on the kernels of the device that holds its input."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array, Shape, dtype_name
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.kernels.task import PadTask, PoolTask


def on_gpu(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("cupy"), "ndarray", ()))


class OnKernels:
    """An operator's `forward`, from a function that gives the task for an operation, shape, dtype and conventions."""

    def __init__(self, plain_task: Callable[[Any, Shape, str, frozenset[str]], PoolTask | PadTask]) -> None:
        @lru_cache(maxsize=1024)
        def task(operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]) -> PoolTask | PadTask:
            found = plain_task(operation, shape, dtype, conventions)
            for convention in operation.followed(conventions):
                found = convention.kernel(found) if convention.kernel else found
            return found

        self.task = task

    def __call__(self, operation: Operation, problem: Problem) -> Output:
        followed = frozenset(one.name for one in operation.followed(problem.conventions) if one.of != "gradient")
        task = self.task(operation, problem.x.shape, problem.dtype, followed)
        indexed = "indices" in operation.outputs
        # The imports wait until now, because CuPy is optional and Numba takes most of a second to load.
        if on_gpu(problem.x):
            from conformance.kernels.cuda import launch

            return launch.run(task, problem.x, indexed=indexed)
        if 0 in task.output_shape:
            empty = np.empty(task.output_shape, task.dtype)
            return Output(empty, empty.astype(np.int64) if indexed else None)
        from conformance.kernels.cpu import dispatch

        return dispatch.run(task, np.ascontiguousarray(problem.x, task.dtype), indexed=indexed)

    def backward(self, operation: Operation, problem: Problem, dy: Array) -> Array:
        """The gradient with respect to `x`, which holds floats. `dy` has the output's shape and the dtype of `x`."""
        task = self.task(operation, problem.x.shape, problem.dtype, problem.conventions)
        if not task.floating or (dy.shape, dtype_name(dy)) != (task.output_shape, task.dtype_name):
            raise ValueError(f"dy must be {task.output_shape} floats of x's dtype, not {dy.shape} of {dy.dtype}")
        if 0 in task.output_shape or 0 in task.shape:
            return np.zeros(problem.x.shape, task.dtype)
        from conformance.kernels.cpu import dispatch

        x = np.ascontiguousarray(problem.x, task.dtype)
        return dispatch.backward(task, x, np.ascontiguousarray(dy, task.dtype)).reshape(problem.x.shape)
