"""Running an operator on the kernels of the device that holds its input."""

import sys
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Protocol, cast

import numpy as np

from conformance.core.dtypes import FLOATS, Array, Shape, dtype_name
from conformance.core.interruption import uninterrupted
from conformance.core.operation import NONE, Operation
from conformance.core.problem import Output, Problem
from conformance.kernels.cpu.outputs import allocate
from conformance.kernels.taps import Taps
from conformance.kernels.task import AnyTask, BlendTask, PadTask, PoolTask, ScatterTask


def on_gpu(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("cupy"), "ndarray", ()))


def array_module(array: Array) -> Any:
    """NumPy, or CuPy for one of its arrays."""
    return sys.modules["cupy"] if on_gpu(array) else np


def empty(shape: Shape, dtype: np.dtype[Any], *, like: Array) -> Array:
    """Memory for an output, on the device that holds `like`."""
    return cast(Array, array_module(like).empty(shape, dtype)) if on_gpu(like) else allocate(shape, dtype)


def converted(array: Array, dtype: Any) -> Array:
    """`astype` in C order, perhaps without a copy. On a GPU it also keeps subnormals, which CuPy's would flush."""
    dtype = np.dtype(dtype)
    if not on_gpu(array) or array.dtype == dtype or dtype_name(array) not in FLOATS or dtype.name not in FLOATS:
        return array.astype(dtype, order="C", copy=False)
    from conformance.kernels.cuda import launch

    return launch.converted(array if dtype == np.float64 else converted(array, np.float64), dtype)


class _Dispatch(Protocol):
    def run(self, task: AnyTask, x: Array, *, indexed: bool) -> Output: ...
    def small_call(self, task: AnyTask) -> Callable[[Array], Array] | None: ...
    def scatter(self, task: ScatterTask, source: Array, indices: Array, *, backward: bool) -> Array: ...
    def backward(self, task: PoolTask | PadTask, x: Array, dy: Array) -> Array: ...
    def convolve(
        self, x: Array, w: Array, axes: tuple[Taps, ...], out: Array, bias: Array | None, magnitudes: bool
    ) -> bool: ...
    def correlate(self, x: Array, dw: Array, axes: tuple[Taps, ...], dy: Array) -> bool: ...


@cache
def on_cpu() -> _Dispatch:
    """Imported at first use, because Numba takes most of a second to load."""
    with uninterrupted():
        from conformance.kernels.cpu import dispatch
    return dispatch


def load() -> None:
    """Before a fork. Otherwise each child that computes an answer loads Numba anew."""
    on_cpu()


def run(task: AnyTask, x: Array, *, indexed: bool = False) -> Output:
    if on_gpu(x):
        from conformance.kernels.cuda import launch  # CuPy is optional.

        return launch.run(task, x, indexed=indexed)
    if 0 in task.output_shape:
        empty = np.empty(task.output_shape, task.dtype)
        return Output(empty, empty.astype(np.int64) if indexed else None)
    return on_cpu().run(task, np.ascontiguousarray(x, task.dtype), indexed=indexed)


class OnKernels:
    """An operator's `forward`, from a function that gives the task for an operation, shape, dtype and conventions."""

    def __init__(self, plain_task: Callable[[Any, Shape, str, frozenset[str]], AnyTask]) -> None:
        @lru_cache(maxsize=1024)
        def task(operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]) -> AnyTask:
            found = plain_task(operation, shape, dtype, conventions)
            for convention in operation.followed(conventions):
                found = convention.kernel(found) if convention.kernel else found
            return found

        self.task = task

    def __call__(self, operation: Operation, problem: Problem) -> Output:
        followed = frozenset(one.name for one in operation.followed(problem.conventions) if one.of != "gradient")
        task = self.task(operation, problem.x.shape, problem.dtype, followed)
        return run(task, problem.x, indexed="indices" in operation.outputs)

    def small_call(self, operation: Operation, shape: Shape, dtype: str) -> Callable[[Array], Array] | None:
        """A function from a NumPy array to the definition's values, if the task is small and gives no indices."""
        if "indices" in operation.outputs:
            return None
        return on_cpu().small_call(self.task(operation, shape, dtype, NONE))

    def backward(self, operation: Operation, problem: Problem, dy: Array) -> Array:
        """The gradient with respect to `x`, which holds floats. `dy` has the output's shape and the dtype of `x`."""
        task = self.task(operation, problem.x.shape, problem.dtype, problem.conventions)
        if not task.floating or (dy.shape, dtype_name(dy)) != (task.output_shape, task.dtype_name):
            raise ValueError(f"dy must be {task.output_shape} floats of x's dtype, not {dy.shape} of {dy.dtype}")
        if isinstance(task, BlendTask):
            return run(task.transposed, dy).values.reshape(problem.x.shape)
        if on_gpu(problem.x):
            from conformance.kernels.cuda import launch

            return launch.backward(task, problem.x, dy)
        if 0 in task.output_shape or 0 in task.shape:
            return np.zeros(problem.x.shape, task.dtype)
        x = np.ascontiguousarray(problem.x, task.dtype)
        return on_cpu().backward(task, x, np.ascontiguousarray(dy, task.dtype)).reshape(problem.x.shape)
