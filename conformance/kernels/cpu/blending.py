"""The kernels of a resize and of its gradient, for every rank and layout.

An output row is made in two steps: whole input rows are blended into one of float64, and then the cells of that.
"""

from functools import cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.cpu.elements import (
    INT8,
    KINDS,
    copy_bytes,
    load_float,
    load_integer,
    read,
    store_float,
    store_integer,
    write,
)
from conformance.kernels.cpu.jit import FLOAT, INT, LIST, SOURCE, SUMS, TARGET, Kernel, compiled, part
from conformance.kernels.cpu.team import spread
from conformance.kernels.task import BLEND_HEADER, HALVES_UP, INTEGER_GRID, TRUNCATED, BlendTask

DEPTH, HEIGHT, WIDTH = (number * BLEND_HEADER for number in range(3))
SIZE, LENGTH, STARTS, CELLS, WEIGHTS = range(BLEND_HEADER)
"""An axis's place in the table, plus one of these, is the place of that number."""
_PRODUCTS_PER_NS = 2


def blend(task: BlendTask, x: Array, out: Array) -> None:
    """The tensors are flat bytes."""
    (depth, height, width), table, channels = task.axes, task.table, task.channels
    kernel, kind = _copying() if task.copies else _summing(), KINDS[task.dtype_name]

    def copy(first: int, last: int) -> None:
        kernel(x, out, first, last, table, channels * task.dtype.itemsize)

    def add(first: int, last: int) -> None:
        rows, totals = np.empty(width.size * channels), np.empty(width.length * channels)
        kernel(x, out, first, last, table, channels, rows, totals, kind, task.integers, *task.integer_range)

    spread(copy if task.copies else add, task.outer * depth.length * height.length, task.work // _PRODUCTS_PER_NS)


@part
def _taps(table: Array, axis: int, output: int) -> tuple[int, int]:
    start = table[axis + STARTS] + output
    return read(table, start, np.int64), read(table, start + 1, np.int64)


@part
def _place(table: Array, row: int) -> tuple[int, int, int]:
    """An output row's outer item, level and line."""
    rest = row // table[HEIGHT + LENGTH]
    return rest // table[DEPTH + LENGTH], rest % table[DEPTH + LENGTH], row % table[HEIGHT + LENGTH]


@part
def _input_row(table: Array, outer: int, depth_tap: int, height_tap: int) -> Any:
    level = outer * table[DEPTH + SIZE] + table[table[DEPTH + CELLS] + depth_tap]
    return level * table[HEIGHT + SIZE] + table[table[HEIGHT + CELLS] + height_tap]


@cache
def _copying() -> Kernel:
    def copy_cells(x: Array, out: Array, first: int, last: int, table: Array, width: int) -> None:
        """A cell is `width` bytes."""
        length, cells, previous = table[WIDTH + LENGTH], table[WIDTH + CELLS], -1
        for row in range(first, last):
            outer, level, line = _place(table, row)
            source, target = _input_row(table, outer, level, line) * table[WIDTH + SIZE], row * length
            if source == previous:
                copy_bytes(out, target * width, out, (target - length) * width, length * width)
            elif width == 4:
                for column in range(length):
                    write(out, target + column, read(x, source + read(table, cells + column, np.int64), np.uint32))
            else:
                for column in range(length):
                    copy_bytes(out, (target + column) * width, x, (source + table[cells + column]) * width, width)
            previous = source

    return compiled(copy_cells, "bytes", SOURCE, TARGET, INT, INT, LIST, INT)


@part
def _load(x: Array, position: int, kind: int) -> Any:
    return np.float64(load_integer(x, position, kind)) if kind >= INT8 else load_float(x, position, kind)


@part
def _whole(total: float, integers: int) -> Any:
    total = np.rint(total * INTEGER_GRID) / INTEGER_GRID
    return (
        np.trunc(total) if integers == TRUNCATED else np.floor(total + 0.5) if integers == HALVES_UP else np.rint(total)
    )


@part
def _add(sums: Array, position: int, term: float) -> None:
    write(sums, position, read(sums, position, np.float64) + term)


@part
def _blend_rows(x: Array, kind: int, table: Array, row: int, rows: Array) -> None:
    outer, level, line = _place(table, row)
    (first_level, last_level), (first_line, last_line) = _taps(table, DEPTH, level), _taps(table, HEIGHT, line)
    count = len(rows)
    for cell in range(count):
        write(rows, cell, 0.0)
    for depth_tap in range(first_level, last_level):
        for height_tap in range(first_line, last_line):
            weight = read(table, table[DEPTH + WEIGHTS] + depth_tap, np.float64)
            weight *= read(table, table[HEIGHT + WEIGHTS] + height_tap, np.float64)
            source = _input_row(table, outer, depth_tap, height_tap) * count
            for cell in range(count):
                _add(rows, cell, weight * _load(x, source + cell, kind))


@part
def _blend_columns(rows: Array, table: Array, channels: int, totals: Array) -> None:
    starts, cells, weights = table[WIDTH + STARTS], table[WIDTH + CELLS], table[WIDTH + WEIGHTS]
    first = 0
    for column in range(table[WIDTH + LENGTH]):
        last = read(table, starts + column + 1, np.int64)
        if channels == 1:
            total = 0.0
            while first < last:
                cell = read(rows, read(table, cells + first, np.int64), np.float64)
                total += read(table, weights + first, np.float64) * cell
                first += 1
            write(totals, column, total)
            continue
        for channel in range(channels):
            write(totals, column * channels + channel, 0.0)
        for tap in range(first, last):
            weight, source = read(table, weights + tap, np.float64), read(table, cells + tap, np.int64) * channels
            for channel in range(channels):
                _add(totals, column * channels + channel, weight * read(rows, source + channel, np.float64))
        first = last


@cache
def _summing() -> Kernel:
    def sum_cells(
        x: Array, out: Array, first: int, last: int, table: Array, channels: int, rows: Array, totals: Array,
        kind: int, integers: int, low: float, high: float,
    ) -> None:  # fmt: skip
        count = len(totals)
        for row in range(first, last):
            _blend_rows(x, kind, table, row, rows)
            _blend_columns(rows, table, channels, totals)
            for cell in range(count):
                total = read(totals, cell, np.float64)
                if kind >= INT8:
                    store_integer(out, row * count + cell, kind, int(min(max(_whole(total, integers), low), high)))
                else:
                    store_float(out, row * count + cell, kind, total)

    return compiled(sum_cells, "any", SOURCE, TARGET, INT, INT, LIST, INT, SUMS, SUMS, INT, INT, FLOAT, FLOAT)
