"""Padding as copies of bytes, so one compiled kernel serves every rank, mode and dtype."""

import math
from functools import cache, lru_cache

import numpy as np

from conformance.ops.dtypes import Array
from conformance.ops.geometry import FILL, index_maps
from conformance.reference.cpu.elements import copy_bytes
from conformance.reference.cpu.jit import INT, LIST, SOURCE, TABLE, TARGET, Kernel, compiled
from conformance.reference.cpu.threads import spread
from conformance.reference.task import Task


def pad(task: Task, x: Array, out: Array) -> None:
    axes, maps, fill = _tables(task)
    kernel = _kernel()
    spread(lambda first, last: kernel(x, out, first, last, axes, maps, fill), len(out) // len(fill), len(out) // 4)


@lru_cache(maxsize=64)
def _tables(task: Task) -> tuple[Array, Array, Array]:
    maps = (np.zeros(1, np.int64), *index_maps(task.operation, task.shape, task.conventions))
    starts = np.cumsum([0, *map(len, maps)])
    axes = [(len(each), math.prod(task.shape[axis:]), starts[axis]) for axis, each in enumerate(maps)]
    return np.array(axes), np.concatenate(maps), task.fill.view(np.uint8)


@cache
def _kernel() -> Kernel:
    def gather(x: Array, out: Array, first: int, last: int, axes: Array, maps: Array, fill: Array) -> None:
        width = len(fill)
        for output in range(first, last):
            rest, at, filled = output, 0, False
            for axis in range(len(axes) - 1, -1, -1):
                cell = maps[axes[axis, 2] + rest % axes[axis, 0]]
                rest, at, filled = rest // axes[axis, 0], at + cell * axes[axis, 1], filled or cell == FILL
            if filled:
                copy_bytes(out, output * width, fill, 0, width)
            else:
                copy_bytes(out, output * width, x, at * width, width)

    return compiled(gather, "bytes", SOURCE, TARGET, INT, INT, TABLE, LIST, SOURCE)
