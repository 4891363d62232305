"""Running a launch plan with CuPy, on the input's device and the current stream."""

from functools import lru_cache
from typing import Any

import cupy
import numpy as np

from conformance.core.problem import Output
from conformance.kernels.cuda.plan import BLOCK, OPTIONS, VECTOR_BYTES, plan
from conformance.kernels.task import PadTask, PoolTask


def run(task: PoolTask | PadTask, x: Any, *, indexed: bool) -> Output:
    with x.device:
        values = cupy.empty(task.output_shape, task.dtype)
        indices = cupy.empty(task.output_shape, np.int64) if indexed else None
        if values.size:
            x = cupy.ascontiguousarray(x)
            launch = plan(task, x.data.ptr % VECTOR_BYTES == 0)
            # Any pointer will do for an argument that the kernel does not read.
            numbers = cupy.asarray(np.array(launch.numbers, np.int64)) if launch.numbers else values
            arguments = (x, values, values if indices is None else indices, numbers)
            _kernel(launch.source, launch.kernel)((launch.blocks,), (BLOCK,), arguments)
    return Output(values, indices)


@lru_cache(maxsize=256)
def _kernel(source: str, name: str) -> Any:
    return cupy.RawKernel(source, name, OPTIONS)
