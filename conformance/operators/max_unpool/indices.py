"""An unpooling's indices: generating them, checking them, and following them."""

import math
from dataclasses import replace

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.operand import Operand
from conformance.core.operation import FIRST
from conformance.core.problem import Output, Problem
from conformance.kernels.compute import array_module, on_cpu, on_gpu
from conformance.kernels.task import ScatterTask
from conformance.operators.max_unpool.operation import MaxUnpool

_PIECE_CELLS = 1 << 20
_KERNEL_CELLS = 1 << 12
"""NumPy unpools fewer in well under a millisecond, which is not worth compiling a kernel."""


def _output_sizes(unpool: MaxUnpool, shape: Shape) -> list[int]:
    """Of every axis. Those of an invalid operation are made positive, so that it has indices to be asked about."""
    sizes = list(unpool.full_shape(shape))
    sizes[unpool.axes.start : unpool.axes.stop] = (max(length, 1) for length in unpool.lengths(shape))
    return sizes


def _spread(cell: Array, size: int, length: int, salt: Array) -> Array:
    """For each cell, a place in its own share of `length`."""
    start, stop = cell * length // size, (cell + 1) * length // size
    return np.asarray(start + salt % np.maximum(stop - start, 1))


def _generate(unpool: MaxUnpool, shape: Shape, dtype: str) -> Array:
    """Each cell stays in its plane, and where the output is large enough on every axis, in its window."""
    full, output, indices = unpool.full_shape(shape), _output_sizes(unpool, shape), np.empty(math.prod(shape), dtype)
    spatial = slice(unpool.axes.start, unpool.axes.stop)
    sizes, lengths = full[spatial], output[spatial]
    for start in range(0, indices.size, _PIECE_CELLS):
        position = np.arange(start, min(start + _PIECE_CELLS, indices.size))
        place, salt = list(np.unravel_index(position, full)), (position % 1009 + 1) ** 2 % 1009
        if all(size <= length for size, length in zip(sizes, lengths, strict=True)):
            each = enumerate(zip(place[spatial], sizes, lengths, strict=True))
            place[spatial] = [_spread(*axis, salt // (number + 1)) for number, axis in each]
        else:
            flat = _spread(np.ravel_multi_index(place[spatial], sizes), math.prod(sizes), math.prod(lengths), salt)
            place[spatial] = np.unravel_index(flat, lengths)
        counted = unpool.counted_axes
        indices[position] = np.ravel_multi_index([place[axis] for axis in counted], [output[axis] for axis in counted])
    return indices.reshape(shape)


def _why_invalid(unpool: MaxUnpool, shape: Shape, indices: Array) -> str | None:
    output = _output_sizes(unpool, shape)
    cells = math.prod(output[axis] for axis in unpool.counted_axes)
    if not indices.size or int(indices.view(np.uint64).max()) < cells:  # A negative index reads as a huge one.
        return None
    at = [int(axis) for axis in np.unravel_index(int(((indices < 0) | (indices >= cells)).argmax()), indices.shape)]
    counted = unpool.numbering.removesuffix("_transposed")
    return f"indices must be from 0 to {cells - 1} to lie in the output's {counted}, but {at} is {indices[*at]}"


def _why_not_generated(unpool: MaxUnpool, shape: Shape) -> str | None:
    cramped = math.prod(_output_sizes(unpool, shape)) < math.prod(shape)
    return "the output has fewer cells than the input, so no distinct indices fit it" if cramped else None


def _task(unpool: MaxUnpool, x: Array) -> ScatterTask | None:
    """For a large input on the CPU, where indices count in the order of the output's memory."""
    if x.size < _KERNEL_CELLS or on_gpu(x) or unpool.numbering == "tensor_transposed":
        return None
    batch, channels = (unpool.full_shape(x.shape)[axis] for axis in (0, unpool.channel_axis))
    image, shapes = x.size // batch, (x.shape, unpool.output_shape(x.shape))
    pixels, images = image // channels, batch if unpool.numbering == "tensor" else 1
    if unpool.layout == FIRST:
        parts = batch * channels if unpool.numbering == "plane" else batch // images
        return ScatterTask(*shapes, parts, (1, 1, x.size // parts), (x.size // parts, 0, 1), lanes=1)
    if unpool.numbering == "plane":
        return ScatterTask(*shapes, batch, (1, pixels, channels), (image, channels, 1), lanes=channels)
    return ScatterTask(*shapes, batch // images, (images, channels, pixels), (image, 1, channels), lanes=1)


def forward(unpool: MaxUnpool, problem: Problem) -> Output:
    if task := _task(unpool, problem.x):
        return Output(on_cpu().scatter(task, problem.x, problem.operands["indices"], backward=False))
    xp, first = array_module(problem.x), (0, unpool.channel_axis, *unpool.axes)
    x, indices = (problem.operands[name][(None,) * unpool.missing_axes].transpose(first) for name in ("x", "indices"))
    y = xp.zeros(problem.output_shape(), x.dtype)
    output, counted = y[(None,) * unpool.missing_axes], unpool.counted_axes
    for start in range(0, x.size, _PIECE_CELLS):
        source = xp.unravel_index(xp.arange(start, min(start + _PIECE_CELLS, x.size)), x.shape)
        named = xp.unravel_index(indices[source], tuple(output.shape[axis] for axis in counted))
        place = dict(zip(first, source, strict=True)) | dict(zip(counted, named, strict=True))
        flat = xp.ravel_multi_index(tuple(place[axis] for axis in range(unpool.rank)), output.shape)
        # An assignment promises no order, so only the last write to each cell is made.
        targets, from_end = xp.unique(flat[::-1], return_index=True)
        y.reshape(-1)[targets] = x[source][::-1][from_end]
    return Output(y)


def backward(unpool: MaxUnpool, problem: Problem, dy: Array) -> Array:
    if task := _task(unpool, problem.x):
        return on_cpu().scatter(task, dy, problem.operands["indices"], backward=True)
    # Unpooling the cells' own numbers shows which cell each output holds.
    xp = array_module(dy)
    numbers = xp.arange(1, problem.x.size + 1).reshape(problem.x.shape)
    holders = forward(unpool, replace(problem, operands={**problem.operands, "x": numbers})).values
    dx: Array = xp.zeros(problem.x.size, dy.dtype)
    dx[holders[holders > 0] - 1] = dy[holders > 0]
    return dx.reshape(problem.x.shape)


INDICES = Operand(
    name="indices",
    key="indices",
    description="For max_unpool, shaped like the input. Left out, they are generated.",
    dtype="int64",
    shape=lambda unpool, shape: shape,
    implies=None,
    generate=_generate,
    why_invalid=_why_invalid,
    why_not_generated=_why_not_generated,
    moves=None,
)
