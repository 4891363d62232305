"""The kernels of an unpooling and of its gradient. A max's gradient is an unpooling too, in which cells add up."""

import math
from functools import cache
from typing import Any, Literal

import numpy as np

from conformance.core.dtypes import Array, dtype_name, numpy_dtype
from conformance.kernels.cpu.elements import KINDS, load_float, read, store_float, write
from conformance.kernels.cpu.jit import INT, SOURCE, TARGET, Kernel, compiled
from conformance.kernels.cpu.outputs import allocate
from conformance.kernels.cpu.reductions import NO_CELL
from conformance.kernels.cpu.team import spread
from conformance.kernels.task import ScatterTask

_Action = Literal["write", "add", "read"]
_SCRATCH_BYTES: dict[_Action, int] = {"write": 0, "add": 8, "read": 1}
"""For each output of a part: its sum so far, or whether a cell has read it."""
_NUMBERS = (INT,) * 10


def scatter(task: ScatterTask, source: Array, indices: Array, *, backward: bool) -> Array:
    """The output from the input, or the input's gradient from `dy`. Nothing is empty, and every index is valid."""
    return _run(task, source, indices, "read" if backward else "write")


def scatter_add(task: ScatterTask, floats: Array, winners: Array) -> Array:
    """Each output sums its cells in float64, in their order, and is rounded once. `winners` are int32, or `NO_CELL`."""
    return _run(task, floats, winners, "add")


def _run(task: ScatterTask, source: Array, indices: Array, action: _Action) -> Array:
    result = allocate(task.shape if action == "read" else task.output_shape, source.dtype)
    tensors = [np.ascontiguousarray(tensor).ravel().view(np.uint8) for tensor in (source, indices, result)]
    kernel, outputs = _kernel(dtype_name(source), action), math.prod(task.output_shape) // task.parts

    def run(first: int, last: int) -> None:
        scratch = np.empty(outputs * _SCRATCH_BYTES[action], np.uint8)
        kernel(*tensors, scratch, first, last, outputs, task.lanes, *task.counts, *task.strides)

    spread(run, task.parts, math.prod(task.shape) + outputs * task.parts // 8)
    return result


@cache
def _kernel(dtype: str, action: _Action) -> Kernel:
    kind, adds = KINDS[dtype], action == "add"
    bits: Any = np.dtype(f"u{numpy_dtype(dtype).itemsize}").type
    index_type: Any = np.int32 if adds else np.int64

    def write_cells(
        x: Array, indices: Array, y: Array, sums: Array, first: int, last: int, outputs: int, lanes: int,
        images: int, middle: int, inner: int, image_stride: int, middle_stride: int, inner_stride: int,
    ) -> None:  # fmt: skip
        for part in range(first, last):
            for output in range(part * outputs, (part + 1) * outputs):
                write(y, output, bits(0))
            for row in range(images * middle):
                start = (part * images + row // middle) * image_stride + row % middle * middle_stride
                for column in range(inner):
                    cell = start + column * inner_stride
                    index = read(indices, cell, index_type)
                    output = index * lanes + (column if lanes > 1 else 0)
                    if not adds:
                        write(y, part * outputs + output, read(x, cell, bits))
                    elif index != NO_CELL:
                        # A sum of the dtype's numbers rounds to 0 only if it is 0, so `sums` need not be cleared.
                        total = read(sums, output, np.float64) if read(y, part * outputs + output, bits) else 0.0
                        total += load_float(x, cell, kind)
                        write(sums, output, total)
                        store_float(y, part * outputs + output, kind, total)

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

    function = read_cells if action == "read" else write_cells
    return compiled(function, f"{action}_{dtype}", SOURCE, SOURCE, TARGET, TARGET, *_NUMBERS)
