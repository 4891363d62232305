"""Four ways to walk a tensor with vectors. Each serves every reduction, dtype and rank.

A vector may read past a row and write past an output, but never past the tensor or the thread's own piece: what it
spoils is written again afterwards. `slack` is how many elements it may overrun. An item is what threads share out.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

from conformance.kernels.cpu.frame import LANES, WIDE, AxisWindow, Buffer, Frame, Odometer
from conformance.kernels.cpu.statements import Variable, loop, repeat, vector_loop
from conformance.kernels.cpu.vectors import F64, I32, Number, State, Value, larger, select, smaller, splat

Reduced: TypeAlias = Iterator[tuple[Value, State]]

SHUFFLED_STRIDE = 4


def rows(frame: Frame) -> None:
    """One channel. Reduce depth and height into a band of padded rows, then along each row. Items are (tile, band)."""
    depth, height, width = frame.axes
    slots, pitch = frame.setup.slots, frame.setup.pitch
    bands = (height.length + slots - 1) // slots
    count, buffer, width_factors = frame.setup.outer * depth.length * bands, frame.buffer(), frame.scratch_part(2, F64)
    for tile in loop(frame.first // count, (frame.last - 1) // count + 1):
        column = tile * frame.setup.tile
        columns = smaller(frame.setup.tile, width.length - column)
        left = width.origin(column)
        span = width.stop(column + columns - 1) - left
        margin = smaller(larger(0 - left, 0), span)
        inside = AxisWindow(left + margin, larger(smaller(span, width.size - left) - margin, 0))
        for slot in loop(0, slots):
            for start, stop in ((0, margin), (margin + inside.cells, span)):
                for at in loop(start, stop, LANES):
                    buffer.store(slot * pitch + at, frame.reduction.empty(LANES))
        for at in loop(0, columns):
            width_factors.store(at, frame.denominator([width], [column + at]))
        first, last = larger(frame.first - tile * count, 0), smaller(frame.last - tile * count, count)
        odometer = Odometer(first, [depth.length, bands])
        for item in loop(first, last):
            outer, level, band = odometer.take()
            top, lines = band * slots, smaller(slots, height.length - band * slots)
            for slot, at, state in _reduce_into_rows(frame, outer, level, top, lines, inside):
                buffer.store(slot * pitch + margin + at, state)
            target = ((outer * depth.length + level) * height.length + top) * width.length + column
            # Every band has a row, so the bands that this thread has yet to make are at least so many rows.
            rows_left = select(columns.equals(width.length), lines + last - item - 2, 0)
            # A second pass, because a load that straddles two recent stores would stall.
            for slot in loop(0, lines):
                row_factor = frame.cells_counted([depth, height], [level, top + slot])
                slack = larger(rows_left - slot, 0) * columns
                for at, state in _reduce_row(frame, buffer, slot * pitch - left, column, columns, slack):
                    frame.prefetch(frame.values, target + slot * width.length + at, state[0].lanes)
                    denominator = width_factors.load(at, state[0].lanes) * row_factor
                    frame.store(target + slot * width.length + at, state, denominator, outer)


def _reduce_into_rows(
    frame: Frame, outer: Value, level: Value, top: Value, lines: Value, inside: AxisWindow
) -> Iterator[tuple[Value, Value, State]]:
    """Yields a row of the band, a position among the cells `inside`, and the state there."""
    depth, height, _ = frame.axes
    deepest, lowest = smaller(depth.stop(level), depth.size) - 1, smaller(height.stop(top + lines - 1), height.size)
    slack = larger(frame.elements - outer * frame.plane - frame.offset([deepest, lowest], dilated=False), 0)

    def tap(corner: Value, lanes: int, *steps: Number) -> State:
        cell = corner + frame.offset(steps)
        if not (depth.revisits(steps[0]) or height.revisits(steps[1])):
            frame.prefetch(frame.x, outer * frame.plane + cell, lanes)
        return frame.along_width(outer, cell, lanes)

    for slot in loop(0, lines):
        for windows in frame.windows([depth, height], [level, top + slot]):
            counts, corner = [window.cells for window in windows], frame.corner([*windows, inside])
            widths = (WIDE, LANES) if any(isinstance(count, Value) for count in counts) else (LANES,)
            for at, lanes in vector_loop(inside.cells, widths, slack):
                yield slot, at, frame.fold(lanes, counts, partial(tap, corner + at, lanes))
        yield slot, inside.cells, frame.reduction.empty(LANES)


def _reduce_row(frame: Frame, buffer: Buffer, zero: Value, column: Value, columns: Value, slack: Value) -> Reduced:
    """Yields positions among the columns, with their states. `zero` is where the buffer has the axis's cell 0."""
    width = frame.axes[2]

    def tap(start: Value, lanes: int, step: Number) -> State:
        stride = width.stride if lanes > 1 else 1
        loaded = buffer.load(zero + start + step * width.dilation, lanes * stride)
        return tuple(part.take_lanes(range(0, lanes * stride, stride)) for part in loaded)

    if not width.adaptive and isinstance(width.stride, int) and width.stride <= SHUFFLED_STRIDE:
        for at, lanes in vector_loop(columns, (LANES,), slack):
            yield at, frame.fold(lanes, [width.kernel], partial(tap, width.origin(column + at), lanes))
    else:
        for at in loop(0, columns):
            taps = width.window(column + at).cells if width.adaptive else width.kernel
            yield at, frame.fold(1, [taps], partial(tap, width.origin(column + at), 1))


def spans(frame: Frame) -> None:
    """One channel, and wide windows that barely overlap. Vectors lie along a window. Items are outputs."""
    reduction, odometer = frame.reduction, frame.outputs()
    for output in loop(frame.first, frame.last):
        outer, *place = odometer.take()
        windows = [axis.window(at) for axis, at in zip(frame.axes, place, strict=True)]
        totals = {lanes: Variable(*reduction.empty(lanes)) for lanes in (WIDE, LANES, 1)}
        for i in repeat(windows[0].cells):
            for j in repeat(windows[1].cells):
                for at, lanes in vector_loop(windows[2].cells, (WIDE, LANES)):
                    cells = frame.along_width(outer, frame.corner(windows) + frame.offset([i, j]) + at, lanes)
                    totals[lanes].set(*reduction.merge(totals[lanes].get(), cells))
        state = totals[WIDE].get()
        while half := state[0].lanes // 2:
            low, high = (tuple(part.take_lanes(range(k, k + half)) for part in state) for k in (0, half))
            state = reduction.merge(low, high)
            if half in totals:
                state = reduction.merge(state, totals[half].get())
        frame.store(output, state, frame.denominator(frame.axes, place), outer)


def pixels(frame: Frame) -> None:
    """Channels last. Vectors lie along the channels, and every window is read whole. Items are output pixels."""
    channels, odometer = frame.setup.channels, frame.outputs()
    for pixel in loop(frame.first, frame.last):
        outer, *place = odometer.take()
        denominator = frame.denominator(frame.axes, place)
        for windows in frame.windows(frame.axes, place):
            corner, slack = frame.corner(windows), (frame.last - 1 - pixel) * channels
            for at, state in _reduce_pixels(frame, outer, windows, corner, slack):
                frame.store(pixel * channels + at, state, denominator, outer, at)


def columns(frame: Frame) -> None:
    """Channels last, and windows that overlap much. Each column is reduced once, into a ring. Items are pixels."""
    width, channels, pitch = frame.axes[2], frame.setup.channels, frame.setup.pitch
    odometer, ring, reduced = frame.outputs(), frame.buffer(), Variable(0)

    def slot(column: Value) -> Number:
        return (column & (frame.setup.slots - 1)) * pitch

    def tap(start: Value, at: Value, lanes: int, step: Number) -> State:
        return ring.load(slot(start + step) + at, lanes)

    for pixel in loop(frame.first, frame.last):
        outer, *place = odometer.take()
        start, cells = width.window(place[2])
        for column in loop(larger(start, select(place[2] > 0, reduced.get()[0], 0)), start + cells):
            for windows in frame.windows(frame.axes[:2], place[:2]):
                for at, state in _reduce_pixels(frame, outer, windows, frame.corner(windows) + column, LANES):
                    ring.store(slot(column) + at, state)
        reduced.set(start + cells)
        denominator = frame.denominator(frame.axes, place)
        for ((_, taps),) in frame.windows([width], place[2:]):
            for at, lanes in vector_loop(channels, (WIDE, LANES), (frame.last - 1 - pixel) * channels):
                target, state = pixel * channels + at, frame.fold(lanes, [taps], partial(tap, start, at, lanes))
                frame.store(target, state, denominator, outer, at)


def _reduce_pixels(frame: Frame, outer: Value, windows: Sequence[AxisWindow], corner: Value, slack: Number) -> Reduced:
    """Yields positions among the channels, with their states."""
    channels = frame.setup.channels
    reach = (outer * frame.plane + corner + frame.offset([window.cells - 1 for window in windows]) + 1) * channels

    def tap(at: Value, lanes: int, *steps: Number) -> State:
        cell = corner + frame.offset(steps)
        cells = frame.x.load((outer * frame.plane + cell) * channels + at, lanes)
        return frame.reduction.from_cells(cells, splat(splat(cell).to(I32), I32, lanes))

    counts = [window.cells for window in windows]
    widths = (WIDE, LANES) if any(isinstance(count, Value) for count in counts) else (2 * LANES, LANES)
    for at, lanes in vector_loop(channels, widths, smaller(slack, larger(frame.elements - reach, 0))):
        yield at, frame.fold(lanes, counts, partial(tap, at, lanes))
