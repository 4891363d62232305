"""Choosing, compiling and running a vector kernel. It is specialised by kind of window, never by the input's size."""

import hashlib
import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from conformance.core.dtypes import Array, numpy_dtype
from conformance.kernels.cpu import walks
from conformance.kernels.cpu.frame import CACHE_LINE, LANES, STATE_BYTES, Frame, Setup, Track
from conformance.kernels.cpu.jit import INT, LIST, SOURCE, TARGET, Kernel, compiled
from conformance.kernels.cpu.reductions import NO_CELL, STORED_AS, reduction
from conformance.kernels.cpu.statements import Memory
from conformance.kernels.cpu.threads import spread
from conformance.kernels.cpu.vectors import I8, I64, Value, emitting
from conformance.kernels.task import ABSENT, BY_DIVISOR, Axis, PoolTask

CONSTANT_UP_TO = 16
"""A larger kernel, stride or dilation is a run-time number."""
SPAN_CELLS = 32
TILE_CELLS = 1024
BAND_CELLS = 1024
SCRATCH_CELLS = 1 << 17
EXACT_INTEGER_CELLS = 1 << 21
"""So many int32 cells still add up exactly in float64."""


@dataclass(frozen=True)
class Form:
    """Everything that a compiled kernel depends on. None in an axis is a run-time number."""

    walk: str
    reduction: str
    dtype: str
    divides_by: int
    axes: tuple[Track, ...]


@dataclass(frozen=True)
class VectorPlan:
    form: Form
    numbers: Array
    items: int
    scratch_bytes: int
    nanoseconds: int

    def run(self, x: Array, values: Array, indices: Array) -> None:
        kernel = _kernel(self.form)

        def piece(first: int, last: int) -> None:
            kernel(x, values, indices, np.zeros(self.scratch_bytes, np.uint8), self.numbers, first, last)

        spread(piece, self.items, self.nanoseconds)


@lru_cache(maxsize=64)
def plan(task: PoolTask) -> VectorPlan | None:
    """None where only the general kernel will do."""
    name, planes = _reduction_name(task), task.planes
    if name is None or planes is None or 0 in task.shape:
        return None
    outer, axes, channels, numbers_channels, period = planes
    if name == "argmax" and math.prod(axis.size for axis in axes) >= NO_CELL:
        return None
    if name == "average" and not task.floating and math.prod(axis.extent for axis in axes) > EXACT_INTEGER_CELLS:
        return None
    walk, tile, pitch, slots = _walk(axes, channels)
    if pitch * slots > SCRATCH_CELLS:
        return None
    divides_by = task.divides_by if name == "average" else BY_DIVISOR
    divisor = task.divisor if name == "average" and divides_by == BY_DIVISOR else 1
    sizes = Setup(outer, channels, divisor, tile, pitch, slots, channels * numbers_channels, period)
    form = Form(walk, name, task.dtype_name, divides_by, tuple(map(_constants, axes)))
    band = slots if walk == "rows" else 1
    items = outer * axes[0].length * -(-axes[1].length // band) * -(-axes[2].length // tile)
    numbers = np.array([number for group in (*axes, sizes) for number in group])
    return VectorPlan(
        form, numbers, items, 3 * STATE_BYTES * pitch * slots + CACHE_LINE, (task.work + math.prod(task.shape)) // 12
    )


def _reduction_name(task: PoolTask) -> str | None:
    if task.reduction == "max":
        return "argmax" if task.numbering else "max"
    if task.reduction == "average":
        return None if task.dtype_name == "int64" else "average"
    return {1.0: "l1", 2.0: "l2"}.get(task.p)


def _walk(axes: tuple[Axis, ...], channels: int) -> tuple[str, int, int, int]:
    """The walk, with its tile, and the pitch and slots of its scratch memory."""
    width = axes[2]
    extent, stride = width.extent, width.pace
    if channels > 1:
        slots, pitch = 1 << (extent - 1).bit_length(), _rounded(channels)
        shares = width.dilation == 1 and width.kernel > 2 * stride and axes[0].extent * axes[1].extent > 1
        return ("columns", 1, pitch, slots) if shares and pitch * slots <= SCRATCH_CELLS else ("pixels", 1, 0, 0)
    if width.dilation == 1 and SPAN_CELLS <= extent <= 2 * stride:
        return "spans", 1, 0, 0
    tile = min(width.length, _rounded(max(TILE_CELLS, extent) // stride + 1))
    pitch = _rounded(tile * stride + extent + LANES * walks.SHUFFLED_STRIDE)
    return "rows", tile, pitch, min(axes[1].length, max(BAND_CELLS // pitch, 1))


def _rounded(count: int) -> int:
    return -(-count // (2 * LANES)) * 2 * LANES


def _constants(axis: Axis) -> Track:
    if axis == ABSENT:
        return Track(*axis)
    window = (number if number <= CONSTANT_UP_TO else None for number in (axis.kernel, axis.stride, axis.dilation))
    return Track._make((None, None, *window, None, None))


@cache
def _kernel(form: Form) -> Kernel:
    arguments = (SOURCE, TARGET, TARGET, TARGET, LIST, INT, INT)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        pointers = [context.make_array(arguments[i])(context, builder, given[i]).data for i in range(5)]
        with emitting(builder):
            misalignment = Value(builder.ptrtoint(pointers[3], I64)) & (CACHE_LINE - 1)
            scratch = Memory(pointers[3], I8).after(CACHE_LINE - misalignment)
            numbers = map(Memory(pointers[4], I64).load, range(3 * len(Axis._fields) + len(Setup._fields)))
            axes = [
                Track._make(read if known is None else known for known, read in zip(axis, numbers, strict=False))
                for axis in form.axes
            ]
            x, values = (Memory(pointer, STORED_AS[form.dtype]) for pointer in pointers[:2])
            frame = Frame(
                x, values, Memory(pointers[2], I64), scratch, Value(given[5]), Value(given[6]),
                (axes[0], axes[1], axes[2]), Setup._make(numbers), reduction(form.reduction, form.dtype),
                form.divides_by, numpy_dtype(form.dtype).itemsize,
            )  # fmt: skip
            getattr(walks, form.walk)(frame)

    def typing(
        context: Any, x: Any, values: Any, indices: Any, scratch: Any, numbers: Any, first: Any, last: Any
    ) -> Any:
        return types.void(*arguments), emit

    walk = intrinsic(typing)

    def vectorised(
        x: Array, values: Array, indices: Array, scratch: Array, numbers: Array, first: int, last: int
    ) -> None:
        walk(x, values, indices, scratch, numbers, first, last)

    return compiled(vectorised, hashlib.sha256(repr(form).encode()).hexdigest()[:16], *arguments)
