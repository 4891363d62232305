"""Running a launch plan with CuPy, on the input's device and the current stream."""

from functools import lru_cache
from typing import Any, cast

import cupy
import numpy as np

from conformance.core.dtypes import Array, dtype_name
from conformance.core.problem import Output
from conformance.kernels.cuda.plan import (
    BLOCK,
    OPTIONS,
    VECTOR_BYTES,
    Launch,
    backward_plan,
    blend_plan,
    conversion_plan,
    plan,
)
from conformance.kernels.task import AnyTask, BlendTask, PadTask, PoolTask


def run(task: AnyTask, x: Any, *, indexed: bool) -> Output:
    with x.device:
        values = cupy.empty(task.output_shape, task.dtype)
        indices = cupy.empty(task.output_shape, np.int64) if indexed else None
        if values.size:
            x = cupy.ascontiguousarray(x)
            launch = blend_plan(task) if isinstance(task, BlendTask) else plan(task, _is_aligned(x))
            # Any pointer will do for an argument that the kernel does not read.
            _start(launch, x, values, values if indices is None else indices)
    return Output(values, indices)


def backward(task: PoolTask | PadTask, x: Any, dy: Any) -> Array:
    with x.device:
        if not x.size or not dy.size:
            return cast(Array, cupy.zeros(x.shape, task.dtype))
        dx: Array = cupy.empty(x.shape, task.dtype)
        x, dy = cupy.ascontiguousarray(x), cupy.ascontiguousarray(dy)
        planned = backward_plan(task, _is_aligned(dy))
        notes = cupy.empty(planned.note_bytes, np.uint8)
        for launch in planned.launches:
            _start(launch, x, dy, notes, dx)
    return dx


def converted(floats: Any, dtype: np.dtype[Any]) -> Array:
    """In another float dtype, and rounded once. One of the two dtypes is float64."""
    with floats.device:
        result: Array = cupy.empty(floats.shape, dtype)
        kernel, narrow = ("widen", floats) if dtype == np.float64 else ("narrow", result)
        if floats.size:
            _start(conversion_plan(kernel, dtype_name(narrow), floats.size), cupy.ascontiguousarray(floats), result)
    return result


def _is_aligned(tensor: Any) -> bool:
    return bool(tensor.data.ptr % VECTOR_BYTES == 0)


def _start(launch: Launch, *tensors: Any) -> None:
    numbers = cupy.asarray(np.array(launch.numbers, np.int64)) if launch.numbers else tensors[0]
    _kernel(launch.source, launch.kernel)((launch.blocks,), (BLOCK,), (*tensors, numbers))


@lru_cache(maxsize=256)
def _kernel(source: str, name: str) -> Any:
    return cupy.RawKernel(source, name, OPTIONS)
