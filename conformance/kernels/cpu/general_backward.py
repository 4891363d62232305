"""The backward pass one output cell at a time: each adds its contributions to float64 sums, which are rounded once.

So a cell's gradient is 0 plus its contributions, in the row-major order of the outputs. Every other backward kernel
keeps that order, and with it these bits. Only a norm's vector kernel rounds otherwise in float64.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.kernels.cpu import elements, padding
from conformance.kernels.cpu.cells import (
    NO_ROW,
    advance,
    denominator,
    float_total,
    float_winner,
    nanoseconds,
    power,
    root,
    table,
    window,
)
from conformance.kernels.cpu.elements import load_float, store_float
from conformance.kernels.cpu.jit import FLOAT, INT, SOURCE, SUMS, TABLE, TARGET, Kernel, compiled, part
from conformance.kernels.cpu.team import spread, spread_groups
from conformance.kernels.task import LP_SCALES_TO_KERNEL, LP_WITHOUT_ABS, PAD_MODES, TIES, PadAxis, PadTask, PoolTask

FIRST, LAST, SPLIT = (TIES.index(rule) for rule in ("first", "last", "split"))
_PAD_CELL_NS, _ROUNDING_NS = 10, 1


def backward(task: PoolTask | PadTask, x: Array, dy: Array, dx: Array) -> None:
    """The tensors are flat bytes, and none is empty."""
    kind, sums = elements.KINDS[task.dtype_name], np.zeros(math.prod(task.shape))
    outputs = math.prod(task.output_shape)
    rest: tuple[Any, ...]
    if isinstance(task, PadTask):
        axes, time = np.array([PadAxis.kept_whole(1), *task.axes]), outputs * _PAD_CELL_NS
        kernel, rest = _pad(), (PAD_MODES.index(task.mode),)
    else:
        axes, time = table(task.axes), 2 * nanoseconds(task)
        if task.reduction == "average":
            kernel, rest = _average(), (task.divides_by, task.divisor)
        elif task.reduction == "max" or (task.p == math.inf and task.flags & LP_WITHOUT_ABS):
            kernel, rest = _maximum(), (task.flags, task.start, TIES.index(task.ties))
        elif task.p == math.inf:
            kernel, rest = _largest_magnitude(), (TIES.index(task.ties),)
        else:
            kernel, rest = _norm(), (task.flags, task.divisor, task.p, task.unscaled_limit)
    groups = task.separate_groups
    spread_groups(
        lambda first, last: kernel(x, dy, sums, first, last, axes, kind, *rest), groups, outputs // groups, time
    )
    rounded = _rounded()
    spread(lambda first, last: rounded(sums, dx, first, last, kind), len(sums), len(sums) * _ROUNDING_NS)


_SHARED = (SOURCE, SOURCE, SUMS, INT, INT, TABLE, INT)


@cache
def _rounded() -> Kernel:
    def round_sums(sums: Array, dx: Array, first: int, last: int, kind: int) -> None:
        for cell in range(first, last):
            store_float(dx, cell, kind, sums[cell])

    return compiled(round_sums, "float", SUMS, TARGET, INT, INT, INT)


@part
def _sign(cell: float) -> float:
    return 1.0 if cell > 0 else -1.0 if cell < 0 else cell


@part
def _add_to_winners(
    x: Array, sums: Array, kind: int, axes: Array, found: Any, winner: int, amount: float, ties: int, magnitudes: bool
) -> None:
    """Adds to the cell at `winner`, or by the tie rule to those that equal it. A NaN equals no other cell."""
    origin, counts, cells, _, _ = found
    best, tied = load_float(x, winner, kind), 0
    if ties != FIRST and best == best:
        cursor = (origin, 0, 0, 0, 0)
        for _cell in range(cells):
            cell = load_float(x, cursor[0], kind)
            if cell == best or (magnitudes and cell == -best):
                winner, tied = cursor[0], tied + 1
            cursor = advance(axes, counts, cursor)
    if tied < 2 or ties == LAST:
        sums[winner] += amount * _sign(load_float(x, winner, kind)) if magnitudes else amount
        return
    cursor, share = (origin, 0, 0, 0, 0), amount / tied if ties == SPLIT else amount
    for _cell in range(cells):
        cell = load_float(x, cursor[0], kind)
        if cell == best or (magnitudes and cell == -best):
            sums[cursor[0]] += share * _sign(cell) if magnitudes else share
        cursor = advance(axes, counts, cursor)


@cache
def _maximum() -> Kernel:
    def add_to_maxima(
        x: Array, dy: Array, sums: Array, first: int, last: int, axes: Array, kind: int,
        flags: int, start: float, ties: int,
    ) -> None:  # fmt: skip
        row = NO_ROW
        for output in range(first, last):
            found = window(axes, output, row)
            row, winner = found[4], float_winner(x, kind, axes, found, flags, start)[1]
            if winner >= 0:
                _add_to_winners(x, sums, kind, axes, found, winner, load_float(dy, output, kind), ties, False)

    return compiled(add_to_maxima, "float", *_SHARED, INT, FLOAT, INT)


@cache
def _largest_magnitude() -> Kernel:
    def add_to_magnitudes(
        x: Array, dy: Array, sums: Array, first: int, last: int, axes: Array, kind: int, ties: int
    ) -> None:
        row = NO_ROW
        for output in range(first, last):
            found = window(axes, output, row)
            origin, counts, cells, _, row = found
            cursor, best, winner = (origin, 0, 0, 0, 0), 0.0, -1
            for _cell in range(cells):
                magnitude = abs(load_float(x, cursor[0], kind))
                if best == best and not magnitude <= best:
                    best, winner = magnitude, cursor[0]
                cursor = advance(axes, counts, cursor)
            if winner >= 0:
                _add_to_winners(x, sums, kind, axes, found, winner, load_float(dy, output, kind), ties, True)

    return compiled(add_to_magnitudes, "float", *_SHARED, INT)


@cache
def _average() -> Kernel:
    def add_to_shares(
        x: Array, dy: Array, sums: Array, first: int, last: int, axes: Array, kind: int, divides_by: int, divisor: int
    ) -> None:
        row = NO_ROW
        for output in range(first, last):
            origin, counts, cells, padded, row = window(axes, output, row)
            cursor = (origin, 0, 0, 0, 0)
            share = load_float(dy, output, kind) / denominator(divides_by, cells, padded, divisor)
            for _ in range(cells):
                sums[cursor[0]] += share
                cursor = advance(axes, counts, cursor)

    return compiled(add_to_shares, "float", *_SHARED, INT, INT)


@cache
def _norm() -> Kernel:
    def add_to_slopes(
        x: Array, dy: Array, sums: Array, first: int, last: int, axes: Array, kind: int,
        flags: int, kernel_cells: int, p: float, unscaled_limit: float,
    ) -> None:  # fmt: skip
        row, signed = NO_ROW, flags & LP_WITHOUT_ABS != 0
        for output in range(first, last):
            found = window(axes, output, row)
            origin, counts, cells, padded, row = found
            total, scale = float_total(x, kind, axes, found, flags, p, unscaled_limit)
            weight = kernel_cells / padded if flags & LP_SCALES_TO_KERNEL else 1.0
            # The norm is `scale * norm`, which may overflow where the ratio of a cell to it does not.
            norm, amount = root(total * weight, p), load_float(dy, output, kind) * weight
            cursor = (origin, 0, 0, 0, 0)
            for _ in range(cells):
                cell = load_float(x, cursor[0], kind)
                # A plain sum has a slope at 0 too.
                if cell != 0 or (signed and p == 1):
                    ratio = (cell if signed else abs(cell)) / scale / norm
                    slope = power(ratio, p - 1)
                    sums[cursor[0]] += amount * (slope if signed else _sign(cell) * slope)
                cursor = advance(axes, counts, cursor)

    return compiled(add_to_slopes, "float", *_SHARED, INT, INT, FLOAT, FLOAT)


@cache
def _pad() -> Kernel:
    source_cell, size, length = padding.source_cell, padding.SIZE, padding.LENGTH

    def add_to_sources(
        x: Array, dy: Array, sums: Array, first: int, last: int, axes: Array, kind: int, mode: int
    ) -> None:
        for output in range(first, last):
            rest, source, pitch = output, 0, 1
            for axis in range(len(axes) - 1, -1, -1):
                cell = source_cell(axes, axis, rest % axes[axis, length], mode)
                source = source + cell * pitch if min(source, cell) >= 0 else -1
                rest, pitch = rest // axes[axis, length], pitch * axes[axis, size]
            if source >= 0:
                sums[source] += load_float(dy, output, kind)

    return compiled(add_to_sources, "float", *_SHARED, INT)
