"""Four ways to walk a tensor with vectors. Each serves every reduction, dtype and rank.

A vector may read past a row and write past an output, but never past the tensor or the thread's own piece: what it
spoils is written again afterwards.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

from conformance.reference.cpu.frame import LANES, WIDE, Buffer, Frame, Window
from conformance.reference.cpu.vectors import (
    F64,
    I32,
    I64,
    Number,
    State,
    Value,
    Variable,
    larger,
    loop,
    repeat,
    select,
    smaller,
    splat,
    sweep,
    when,
)

Reduced: TypeAlias = Iterator[tuple[Value, State]]

ROW_SLOTS = 4
LAG = 2
"""A load that straddles two recent stores stalls, so a row is read back this many rows after it was written."""
SHUFFLED_STRIDE = 4
AHEAD = 1024


def rows(f: Frame) -> None:
    """One channel. Reduce depth and height into a padded row, then reduce along that row. Items are (tile, row)."""
    depth, height, width = f.axes
    count, pitch = f.sizes.outer * depth.length * height.length, f.sizes.pitch
    buffer, column_weights = f.buffer(), f.array(2, F64)
    row_weights, row_outers = column_weights.after(pitch), column_weights.after(pitch + ROW_SLOTS, I64)
    for tile in loop(f.first // count, (f.last - 1) // count + 1):
        first, last = larger(f.first - tile * count, 0), smaller(f.last - tile * count, count)
        column = tile * f.sizes.tile
        columns = smaller(f.sizes.tile, width.length - column)
        left = width.origin(column)
        span = width.stop(column + columns - 1) - left
        margin = smaller(larger(0 - left, 0), span)
        inside = larger(smaller(span, width.size - left) - margin, 0)
        for slot in loop(0, ROW_SLOTS):
            for start, stop in ((0, margin), (margin + inside, span)):
                for at in loop(start, stop, LANES):
                    buffer.store(slot * pitch + at, f.reduction.empty(LANES))
        for at in loop(0, columns):
            column_weights.store(at, f.weight([width], [column + at]) * f.sizes.divisor.to(F64))
        odometer = f.outputs(first, 2)
        for row in loop(first, last + LAG):
            with when(row < last):
                slot = row & (ROW_SLOTS - 1)
                outer, *place = odometer.take()
                windows = [depth.window(place[0]), height.window(place[1]), Window(left + margin, inside)]
                _reduce_into_row(f, outer, windows, buffer, slot * pitch + margin)
                row_weights.store(slot, f.weight([depth, height], place))
                row_outers.store(slot, outer)
            with when(row >= first + LAG):
                slot, target = (row - LAG) & (ROW_SLOTS - 1), (row - LAG) * width.length + column
                weight, outer = row_weights.load(slot), row_outers.load(slot)
                slack = select(columns.equals(width.length), last * width.length - target - columns, 0)
                for at, state in _reduce_along_row(f, buffer, slot * pitch - left, column, columns, slack):
                    f.emit(target + at, state, column_weights.load(at, state[0].lanes) * weight, outer)


def _reduce_into_row(f: Frame, outer: Value, windows: Sequence[Window], buffer: Buffer, target: Value) -> None:
    corner, cells = f.corner(windows), windows[2].cells
    reach = outer * f.plane + corner + f.offset([window.cells - 1 for window in windows[:2]]) + cells

    def tap(at: Value, lanes: int, *steps: Number) -> State:
        return f.along_width(outer, corner + f.offset(steps) + at, lanes)

    for counts in f.shapes(windows[:2]):
        widths = (WIDE, LANES) if any(isinstance(count, Value) for count in counts) else (LANES,)
        for at, lanes in sweep(cells, widths, larger(f.elements - reach, 0)):
            buffer.store(target + at, f.fold(lanes, counts, partial(tap, at, lanes)))
    buffer.store(target + cells, f.reduction.empty(LANES))


def _reduce_along_row(f: Frame, buffer: Buffer, zero: Value, column: Value, columns: Value, slack: Value) -> Reduced:
    """Yields positions among the columns, with their states. `zero` is where the buffer has the axis's cell 0."""
    width = f.axes[2]

    def tap(start: Value, lanes: int, step: Number) -> State:
        stride = width.stride if lanes > 1 else 1
        loaded = buffer.load(zero + start + step * width.dilation, lanes * stride)
        return tuple(part.pick(range(0, lanes * stride, stride)) for part in loaded)

    if not width.adaptive and isinstance(width.stride, int) and width.stride <= SHUFFLED_STRIDE:
        for at, lanes in sweep(columns, (LANES,), slack):
            yield at, f.fold(lanes, [width.kernel], partial(tap, width.origin(column + at), lanes))
    else:
        for at in loop(0, columns):
            taps = width.window(column + at).cells if width.adaptive else width.kernel
            yield at, f.fold(1, [taps], partial(tap, width.origin(column + at), 1))


def spans(f: Frame) -> None:
    """One channel, and wide windows that barely overlap. Vectors lie along a window. Items are outputs."""
    reduction, odometer = f.reduction, f.outputs(f.first, 3)
    for output in loop(f.first, f.last):
        outer, *place = odometer.take()
        windows = [axis.window(at) for axis, at in zip(f.axes, place, strict=True)]
        totals = {lanes: Variable(*reduction.empty(lanes)) for lanes in (WIDE, LANES, 1)}
        for i in repeat(windows[0].cells):
            for j in repeat(windows[1].cells):
                for at, lanes in sweep(windows[2].cells, (WIDE, LANES)):
                    cells = f.along_width(outer, f.corner(windows) + f.offset([i, j]) + at, lanes)
                    totals[lanes].set(*reduction.merge(totals[lanes].get(), cells))
        state = totals[WIDE].get()
        while half := state[0].lanes // 2:
            state = reduction.merge(*(tuple(part.pick(range(k, k + half)) for part in state) for k in (0, half)))
            if half in totals:
                state = reduction.merge(state, totals[half].get())
        f.emit(output, state, f.weight(f.axes, place) * f.sizes.divisor.to(F64), outer)


def pixels(f: Frame) -> None:
    """Channels last. Vectors lie along the channels, and every window is read whole. Items are output pixels."""
    channels, odometer = f.sizes.channels, f.outputs(f.first, 3)
    for pixel in loop(f.first, f.last):
        outer, *place = odometer.take()
        windows = [axis.window(at) for axis, at in zip(f.axes, place, strict=True)]
        weight = f.weight(f.axes, place) * f.sizes.divisor.to(F64)
        for at, state in _reduce_pixels(f, outer, windows, f.corner(windows), (f.last - 1 - pixel) * channels):
            f.emit(pixel * channels + at, state, weight, outer, at)


def columns(f: Frame) -> None:
    """Channels last, and windows that overlap much. Each column is reduced once, into a ring. Items are pixels."""
    width, channels, pitch = f.axes[2], f.sizes.channels, f.sizes.pitch
    odometer, ring, reduced = f.outputs(f.first, 3), f.buffer(), Variable(0)

    def slot(column: Value) -> Value:
        return (column & (f.sizes.slots - 1)) * pitch

    def tap(start: Value, at: Value, lanes: int, step: Number) -> State:
        return ring.load(slot(start + step) + at, lanes)

    for pixel in loop(f.first, f.last):
        outer, *place = odometer.take()
        *windows, (start, cells) = (axis.window(at) for axis, at in zip(f.axes, place, strict=True))
        for column in loop(larger(start, select(place[2] > 0, reduced.get()[0], 0)), start + cells):
            for at, state in _reduce_pixels(f, outer, windows, f.corner(windows) + column, LANES):
                ring.store(slot(column) + at, state)
        reduced.set(start + cells)
        weight = f.weight(f.axes, place) * f.sizes.divisor.to(F64)
        for counts in f.shapes([Window(start, cells)], [width]):
            for at, lanes in sweep(channels, (WIDE, LANES), (f.last - 1 - pixel) * channels):
                f.emit(pixel * channels + at, f.fold(lanes, counts, partial(tap, start, at, lanes)), weight, outer, at)


def _reduce_pixels(f: Frame, outer: Value, windows: Sequence[Window], corner: Value, slack: Number) -> Reduced:
    """Yields positions among the channels, with their states."""
    channels = f.sizes.channels
    reach = (outer * f.plane + corner + f.offset([window.cells - 1 for window in windows]) + 1) * channels

    def tap(at: Value, lanes: int, *steps: Number) -> State:
        cell = corner + f.offset(steps)
        cells = f.x.load((outer * f.plane + cell) * channels + at, lanes)
        return f.reduction.lift(cells, splat(splat(cell).to(I32), I32, lanes))

    for counts in f.shapes(windows):
        widths = (WIDE, LANES) if any(isinstance(count, Value) for count in counts) else (2 * LANES, LANES)
        for at, lanes in sweep(channels, widths, smaller(slack, larger(f.elements - reach, 0))):
            yield at, f.fold(lanes, counts, partial(tap, at, lanes))
