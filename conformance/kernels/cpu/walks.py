"""Four ways to walk a tensor with vectors. Each serves every reduction, dtype and rank.

A vector may read past a row and write past an output, but never past the tensor or the thread's own piece: what it
spoils is written again afterwards.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

from conformance.kernels.cpu.frame import LANES, WIDE, Buffer, Frame, Odometer, Window
from conformance.kernels.cpu.vectors import (
    F64,
    I32,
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
)

Reduced: TypeAlias = Iterator[tuple[Value, State]]

SHUFFLED_STRIDE = 4


def rows(f: Frame) -> None:
    """One channel. Reduce depth and height into a band of padded rows, then along each row. Items are (tile, band)."""
    depth, height, width = f.axes
    slots, pitch = f.sizes.slots, f.sizes.pitch
    bands = (height.length + slots - 1) // slots
    count, buffer, weights = f.sizes.outer * depth.length * bands, f.buffer(), f.array(2, F64)
    for tile in loop(f.first // count, (f.last - 1) // count + 1):
        column = tile * f.sizes.tile
        columns = smaller(f.sizes.tile, width.length - column)
        left = width.origin(column)
        span = width.stop(column + columns - 1) - left
        margin = smaller(larger(0 - left, 0), span)
        inside = Window(left + margin, larger(smaller(span, width.size - left) - margin, 0))
        for slot in loop(0, slots):
            for start, stop in ((0, margin), (margin + inside.cells, span)):
                for at in loop(start, stop, LANES):
                    buffer.store(slot * pitch + at, f.reduction.empty(LANES))
        for at in loop(0, columns):
            weights.store(at, f.weight([width], [column + at]) * f.sizes.divisor.to(F64))
        first, last = larger(f.first - tile * count, 0), smaller(f.last - tile * count, count)
        odometer = Odometer(first, [depth.length, bands])
        for item in loop(first, last):
            outer, level, band = odometer.take()
            top, lines = band * slots, smaller(slots, height.length - band * slots)
            for slot, at, state in _reduce_into_rows(f, outer, level, top, lines, inside):
                buffer.store(slot * pitch + margin + at, state)
            target = ((outer * depth.length + level) * height.length + top) * width.length + column
            # Every band has a row, so the bands that this thread has yet to make are at least so many rows.
            rows_left = select(columns.equals(width.length), lines + last - item - 2, 0)
            # A second pass, because a load that straddles two recent stores would stall.
            for slot in loop(0, lines):
                weight = f.weight([depth, height], [level, top + slot])
                slack = larger(rows_left - slot, 0) * columns
                for at, state in _reduce_along_row(f, buffer, slot * pitch - left, column, columns, slack):
                    f.prefetch(f.values, target + slot * width.length + at, state[0].lanes)
                    denominator = weights.load(at, state[0].lanes) * weight
                    f.emit(target + slot * width.length + at, state, denominator, outer)


def _reduce_into_rows(
    f: Frame, outer: Value, level: Value, top: Value, lines: Value, inside: Window
) -> Iterator[tuple[Value, Value, State]]:
    """Yields a row of the band, a position among the cells `inside`, and the state there."""
    depth, height, _ = f.axes
    deepest, lowest = smaller(depth.stop(level), depth.size) - 1, smaller(height.stop(top + lines - 1), height.size)
    slack = larger(f.elements - outer * f.plane - f.offset([deepest, lowest], dilated=False), 0)

    def tap(corner: Value, lanes: int, *steps: Number) -> State:
        cell = corner + f.offset(steps)
        if not (depth.revisits(steps[0]) or height.revisits(steps[1])):
            f.prefetch(f.x, outer * f.plane + cell, lanes)
        return f.along_width(outer, cell, lanes)

    for slot in loop(0, lines):
        for windows in f.windows([depth, height], [level, top + slot]):
            counts, corner = [window.cells for window in windows], f.corner([*windows, inside])
            widths = (WIDE, LANES) if any(isinstance(count, Value) for count in counts) else (LANES,)
            for at, lanes in sweep(inside.cells, widths, slack):
                yield slot, at, f.fold(lanes, counts, partial(tap, corner + at, lanes))
        yield slot, inside.cells, f.reduction.empty(LANES)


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
        weight = f.weight(f.axes, place) * f.sizes.divisor.to(F64)
        for windows in f.windows(f.axes, place):
            for at, state in _reduce_pixels(f, outer, windows, f.corner(windows), (f.last - 1 - pixel) * channels):
                f.emit(pixel * channels + at, state, weight, outer, at)


def columns(f: Frame) -> None:
    """Channels last, and windows that overlap much. Each column is reduced once, into a ring. Items are pixels."""
    width, channels, pitch = f.axes[2], f.sizes.channels, f.sizes.pitch
    odometer, ring, reduced = f.outputs(f.first, 3), f.buffer(), Variable(0)

    def slot(column: Value) -> Number:
        return (column & (f.sizes.slots - 1)) * pitch

    def tap(start: Value, at: Value, lanes: int, step: Number) -> State:
        return ring.load(slot(start + step) + at, lanes)

    for pixel in loop(f.first, f.last):
        outer, *place = odometer.take()
        start, cells = width.window(place[2])
        for column in loop(larger(start, select(place[2] > 0, reduced.get()[0], 0)), start + cells):
            for windows in f.windows(f.axes[:2], place[:2]):
                for at, state in _reduce_pixels(f, outer, windows, f.corner(windows) + column, LANES):
                    ring.store(slot(column) + at, state)
        reduced.set(start + cells)
        weight = f.weight(f.axes, place) * f.sizes.divisor.to(F64)
        for ((_, taps),) in f.windows([width], place[2:]):
            for at, lanes in sweep(channels, (WIDE, LANES), (f.last - 1 - pixel) * channels):
                f.emit(pixel * channels + at, f.fold(lanes, [taps], partial(tap, start, at, lanes)), weight, outer, at)


def _reduce_pixels(f: Frame, outer: Value, windows: Sequence[Window], corner: Value, slack: Number) -> Reduced:
    """Yields positions among the channels, with their states."""
    channels = f.sizes.channels
    reach = (outer * f.plane + corner + f.offset([window.cells - 1 for window in windows]) + 1) * channels

    def tap(at: Value, lanes: int, *steps: Number) -> State:
        cell = corner + f.offset(steps)
        cells = f.x.load((outer * f.plane + cell) * channels + at, lanes)
        return f.reduction.lift(cells, splat(splat(cell).to(I32), I32, lanes))

    counts = [window.cells for window in windows]
    widths = (WIDE, LANES) if any(isinstance(count, Value) for count in counts) else (2 * LANES, LANES)
    for at, lanes in sweep(channels, widths, smaller(slack, larger(f.elements - reach, 0))):
        yield at, f.fold(lanes, counts, partial(tap, at, lanes))
