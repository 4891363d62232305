"""The kernels of an unpooling and of its gradient."""

import math
from functools import cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.cpu.elements import read, write
from conformance.kernels.cpu.jit import INT, SOURCE, TARGET, Kernel, compiled
from conformance.kernels.cpu.outputs import allocate
from conformance.kernels.cpu.team import spread
from conformance.kernels.task import ScatterTask

_NUMBERS = (INT,) * 10


def scatter(task: ScatterTask, source: Array, indices: Array, *, backward: bool) -> Array:
    """The output from the input, or the input's gradient from `dy`. Nothing is empty, and every index is valid."""
    result = allocate(task.shape if backward else task.output_shape, source.dtype)
    tensors = [np.ascontiguousarray(tensor).ravel().view(np.uint8) for tensor in (source, indices, result)]
    kernel, outputs = _kernel(source.itemsize, backward), math.prod(task.output_shape) // task.parts

    def run(first: int, last: int) -> None:
        taken = np.empty(outputs * backward, np.uint8)
        kernel(*tensors, taken, first, last, outputs, task.lanes, *task.counts, *task.strides)

    spread(run, task.parts, indices.size + outputs * task.parts // 8)
    return result


@cache
def _kernel(itemsize: int, backward: bool) -> Kernel:
    bits: Any = np.dtype(f"u{itemsize}").type

    def write_cells(
        x: Array, indices: Array, y: Array, _: Array, first: int, last: int, outputs: int, lanes: int,
        images: int, middle: int, inner: int, image_stride: int, middle_stride: int, inner_stride: int,
    ) -> None:  # fmt: skip
        for part in range(first, last):
            for output in range(part * outputs, (part + 1) * outputs):
                write(y, output, bits(0))
            for row in range(images * middle):
                start = (part * images + row // middle) * image_stride + row % middle * middle_stride
                for column in range(inner):
                    cell = start + column * inner_stride
                    output = read(indices, cell, np.int64) * lanes + (column if lanes > 1 else 0)
                    write(y, part * outputs + output, read(x, cell, bits))

    def read_cells(
        dy: Array, indices: Array, dx: Array, taken: Array, first: int, last: int, outputs: int, lanes: int,
        images: int, middle: int, inner: int, image_stride: int, middle_stride: int, inner_stride: int,
    ) -> None:  # fmt: skip
        """Backwards, so that the first cell to reach an output is the one that was written last."""
        for part in range(first, last):
            for output in range(outputs):
                write(taken, output, np.uint8(0))
            for row in range(images * middle - 1, -1, -1):
                start = (part * images + row // middle) * image_stride + row % middle * middle_stride
                for column in range(inner - 1, -1, -1):
                    cell = start + column * inner_stride
                    output = read(indices, cell, np.int64) * lanes + (column if lanes > 1 else 0)
                    amount = read(dy, part * outputs + output, bits)
                    write(dx, cell, bits(0) if read(taken, output, np.uint8) else amount)
                    write(taken, output, np.uint8(1))

    return compiled(
        read_cells if backward else write_cells, f"{itemsize}_bytes", SOURCE, SOURCE, TARGET, TARGET, *_NUMBERS
    )
