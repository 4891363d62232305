"""The ways to traverse a tensor with vectors. Each serves every reduction, dtype and rank.

A vector may read past a row, but never past the tensor: `slack` is how many elements it may overrun. What it writes
past an output is written again afterwards. An item is what threads share out.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

from conformance.kernels.cpu.arithmetic import undivided
from conformance.kernels.cpu.frame import Frame, box
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.reductions import LEAST_LANES, Rule, WindowTally
from conformance.kernels.cpu.runtime_axes import AxisWindow, Odometer, RowDivider, cells_counted
from conformance.kernels.cpu.scratch import Buffer
from conformance.kernels.cpu.statements import Memory, Variable, branch, loop, repeat, stepping, vector_loop
from conformance.kernels.cpu.vectors import F64, I32, I64, Number, State, Value, iota, larger, select, smaller, splat

Reduced: TypeAlias = Iterator[tuple[Value, State]]

GROUP = LEAST_LANES
"""So many windows are reduced side by side where each has a vector of its own."""
SLAB = 7
"""So many cells of a wide window are read side by side. With the totals, they fill the eight ways of a cache."""


def rows(frame: Frame) -> None:
    """Few channels. Reduce depth and height into a band of padded rows, then along each row. Items are (tile, band)."""
    depth, height, width = frame.axes
    slots, pitch, channels, lanes = frame.setup.slots, frame.setup.pitch, frame.setup.channels, frame.rule.lanes
    bands = (height.length + slots - 1) // slots
    count, buffer = frame.setup.outer * depth.length * bands, frame.scratch.buffer(frame.reduction.empty(1))
    for tile in loop(frame.first // count, (frame.last - 1) // count + 1):
        column = tile * frame.setup.tile
        columns = smaller(frame.setup.tile, width.length - column)
        left = width.origin(column)
        span = width.stop(column + columns - 1) - left
        margin = smaller(larger(0 - left, 0), span)
        inside = left + margin, larger(smaller(span, width.size - left) - margin, 0)
        for at in loop(0, slots * pitch, lanes):
            buffer.store(at, frame.reduction.empty(lanes))
        divider, edges = _row_divider(frame, column, columns), _edges(frame, column, columns)
        first, last = larger(frame.first - tile * count, 0), smaller(frame.last - tile * count, count)
        odometer = Odometer(first, [depth.length, bands])
        end_row = last // bands * height.length + last % bands * slots
        stop = select(columns.equals(width.length), end_row * width.length * channels, 0)
        for _ in loop(first, last):
            outer, level, band = odometer.take()
            top, lines = band * slots, smaller(slots, height.length - band * slots)
            for slot, at, state in _reduce_into_rows(frame, outer, level, top, lines, *inside):
                buffer.store(slot * pitch + margin * channels + at, state)
            row = (outer * depth.length + level) * height.length + top
            # A second pass, because a load that straddles two recent stores would stall.
            for slot in loop(0, lines):
                if divider:
                    divider.begin_row(cells_counted([depth.window(level), height.window(top + slot)], frame.divides_by))
                frame.seek(((row + slot) * width.length + column) * channels, stop)
                for at, state in _reduce_row(frame, buffer, slot * pitch, columns, edges):
                    frame.store(at, state, WindowTally(divider.at(at) if divider else undivided), outer)
                frame.advance(columns * channels)


def _row_divider(frame: Frame, column: Value, columns: Value) -> RowDivider | None:
    if frame.rule.name != "average":
        return None
    width, setup = frame.axes[2], frame.setup
    return RowDivider(
        [frame.scratch.line(F64) for _ in range(3)],
        columns * setup.channels,
        lambda at: cells_counted([width.window(column + at // setup.channels)], frame.divides_by, setup.divisor),
        frame.rule.dtype,
    )


def _edges(frame: Frame, column: Value, columns: Value) -> Memory | None:
    """For adaptive windows, a table of where each starts and stops in a row of the buffer."""
    width = frame.axes[2]
    if not width.adaptive:
        return None
    table = frame.scratch.line(I32)
    for at in loop(0, columns + GROUP):
        output = column + smaller(at, columns - 1)
        for number, edge in enumerate((width.origin(output), width.stop(output))):
            table.store(2 * at + number, (edge - width.origin(column)).to(I32))
    return table


def _reduce_into_rows(
    frame: Frame, outer: Value, level: Value, top: Value, lines: Value, start: Value, cells: Value
) -> Iterator[tuple[Value, Value, State]]:
    """Yields a row of the band, a position among the elements of `cells` columns from `start`, and the state there."""
    (depth, height, _), channels = frame.axes, frame.setup.channels
    deepest, lowest = smaller(depth.stop(level), depth.size) - 1, smaller(height.stop(top + lines - 1), height.size)
    reach = outer * frame.plane + frame.offset([deepest, lowest - 1, start + cells], dilated=False)
    slack = larger(frame.elements - reach * channels, 0)

    def tap(corner: Value, lanes: int, *steps: Number) -> State:
        offset = frame.offset(steps) * channels
        if not (depth.revisits(steps[0]) or height.revisits(steps[1])):
            frame.x.prefetch_ahead(outer * frame.plane * channels + corner + offset, lanes)
        return frame.neighbours(outer, corner, lanes, offset)

    for slot in loop(0, lines):
        for windows in frame.windows([depth, height], [level, top + slot]):
            counts, corner = [window.cells for window in windows], (frame.corner(windows) + start) * channels
            for at, lanes in vector_loop(cells * channels, frame.widths(counts), slack):
                yield slot, at, frame.fold(lanes, counts, partial(tap, corner + at, lanes), of_cells=True)
        yield slot, cells * channels, frame.reduction.empty(frame.rule.lanes)


def _reduce_row(frame: Frame, buffer: Buffer, start: Value, columns: Value, edges: Memory | None) -> Reduced:
    """Yields positions among the outputs, with their states. The first window begins at `start` in the buffer."""
    width, channels = frame.axes[2], frame.setup.channels
    if width.is_shuffled:
        lanes = frame.rule.lanes if channels == 1 else max(frame.rule.lanes, 2 * LEAST_LANES)
        order = quickest_order(frame.rule, width.stride, lanes) if channels == 1 else range(lanes)
        for column in loop(0, columns, lanes // channels):
            tap = partial(_strided, frame, buffer, start + column * width.stride * channels, order)
            yield column * channels, tuple(part.take_lanes(order) for part in frame.fold(lanes, [width.kernel], tap))
    elif width.is_dense:
        for column in loop(0, columns, GROUP):
            yield column, _reduce_runs(frame, buffer, start, column, edges)
    else:
        for column in loop(0, columns):
            first = start + column * width.stride
            yield column, frame.fold(1, [width.kernel], partial(_dilated, buffer, first, width.dilation))


def _dilated(buffer: Buffer, first: Value, dilation: Number, step: Number) -> State:
    return buffer.load(first + step * dilation, 1)


def quickest_order(rule: Rule, stride: int, lanes: int) -> Sequence[int]:
    """The windows in a vector's lanes, in an order that is its own inverse.

    Without AVX-512, picking every other element is quick only if a register's middle quarters may change places.
    """
    if VECTOR_BYTES > 32 or stride != 2:
        return range(lanes)
    quarter = rule.register_lanes // 4
    return [lane + (0, quarter, -quarter, 0)[lane // quarter % 4] for lane in range(lanes)]


def _strided(frame: Frame, buffer: Buffer, first: Value, order: Sequence[int], step: Number) -> State:
    """One tap of neighbouring windows."""
    lanes = len(order)
    stride, channels, distance = frame.axes[2].stride, frame.setup.channels, step * frame.axes[2].dilation
    # The taps within one stride share a load.
    shift = distance % stride if isinstance(distance, int) else 0
    filled = lanes // channels * channels
    picked = [(lane // channels * stride + shift) * channels + lane % channels for lane in range(filled)]
    loaded = buffer.load(first + (distance - shift) * channels, lanes * stride)
    return tuple(part.take_lanes([picked[lane % filled] for lane in order]) for part in loaded)


def _reduce_runs(frame: Frame, buffer: Buffer, start: Value, column: Value, edges: Memory | None) -> State:
    """A group of windows that lie too far apart to shuffle. Vectors lie along each window."""
    width, runs = frame.axes[2], []
    for output in (column + number for number in range(GROUP)):
        first = edges.load(2 * output).to(I64) if edges else output * width.stride
        runs.append((first, edges.load(2 * output + 1).to(I64) - first if edges else width.kernel))
    totals = [Variable(*frame.reduction.empty(GROUP)) for _ in runs]
    for at in loop(0, width.most_taps, GROUP):
        for total, (first, cells) in zip(totals, runs, strict=True):
            state = frame.only(_first_lanes(cells - at, GROUP), buffer.load(start + first + at, GROUP))
            total.set(*frame.reduction.merge(total.get(), state))
    return frame.across([total.get() for total in totals])


def _first_lanes(count: Value, lanes: int) -> Value:
    """A mask. The count fits 32 bits."""
    return iota(I32, lanes) < count.to(I32)


def plane_lanes(rule: Rule) -> int:
    """Of the vectors of `planes`, which must not be longer than a plane."""
    return min(rule.register_lanes, 16)


def planes(frame: Frame) -> None:
    """One channel, and one short window that is the whole plane. Items are groups of planes."""
    size, lanes, outer, reduction = frame.axes[2].size, plane_lanes(frame.rule), frame.setup.outer, frame.reduction
    tally, whole = frame.tally([AxisWindow(0, size, size)]), size & -lanes

    def cells(start: Value, at: Value) -> State:
        return reduction.from_cells(frame.x.load(start + at, lanes), at.to(I32) + iota(I32, lanes))

    frame.seek(frame.first * GROUP, smaller(frame.last * GROUP, outer))
    for first in loop(frame.first * GROUP, frame.last * GROUP, GROUP):
        starts = [smaller(first + number, outer - 1) * size for number in range(GROUP)]
        # What the whole vectors leave is in the last lanes of one that ends with the plane.
        is_rest = ~_first_lanes(lanes - (size - whole), lanes)
        totals = [Variable(*frame.only(is_rest, cells(start, size - lanes))) for start in starts]
        for at in loop(0, whole, lanes):
            frame.x.prefetch_ahead(first * size + at * GROUP, lanes * GROUP)
            for total, start in zip(totals, starts, strict=True):
                total.set(*reduction.merge(total.get(), cells(start, at)))
        states = [total.get() for total in totals]
        frame.store(0, frame.across(states), tally, first + iota(I64, GROUP))
        frame.advance(smaller(outer - first, GROUP))


def spans(frame: Frame) -> None:
    """One channel, and wide windows that barely overlap. Vectors lie along a window. Items are outputs."""
    reduction, lanes = frame.reduction, frame.rule.lanes
    for outer, level, line, first, last in frame.output_rows():
        for column in loop(first, last):
            windows = [axis.window(at) for axis, at in zip(frame.axes, (level, line, column), strict=True)]
            cells = windows[2].cells
            wide, narrow = Variable(*reduction.empty(4 * lanes)), Variable(*reduction.empty(lanes))
            for steps in box([window.cells for window in windows[:2]]):
                start = frame.corner(windows) + frame.offset(steps)
                for at in loop(0, cells & -4 * lanes, 4 * lanes):
                    wide.set(*reduction.merge(wide.get(), frame.neighbours(outer, start + at, 4 * lanes)))
                for at in loop(cells & -4 * lanes, cells, lanes):
                    loaded = frame.x.load_up_to(outer * frame.plane + start + at, lanes, frame.elements)
                    state = reduction.from_cells(loaded, (start + at).to(I32) + iota(I32, lanes))
                    narrow.set(*reduction.merge(narrow.get(), frame.only(_first_lanes(cells - at, lanes), state)))
            state = narrow.get()
            for lane in range(0, 4 * lanes, lanes):
                state = reduction.merge(state, tuple(part.take_lanes(range(lane, lane + lanes)) for part in wide.get()))
            frame.store(0, frame.across([state]), frame.tally(windows), outer)
            frame.advance(1)


def rows_in_order(frame: Frame) -> None:
    """One channel. A lane takes its own window cell by cell, beside those of its neighbours. Items are outputs."""
    (depth, height, width), lanes = frame.axes, frame.rule.lanes
    for outer, level, line, first, last in frame.output_rows():
        above = [depth.window(level), height.window(line)]
        counts, plane = [window.cells for window in above], frame.x.after(outer * frame.plane)
        for column in loop(first, last, lanes):
            outputs = smaller(column + iota(I64, lanes), width.length - 1)
            origins, stops = width.origin(outputs).to(I32), smaller(width.stop(outputs), width.size).to(I32)
            total, corner = Variable(*frame.reduction.empty(lanes)), frame.corner(above)
            lowest = outer * frame.plane + corner + width.origin(column)
            highest = lowest + frame.offset([counts[0] - 1, counts[1] - 1, width.most_taps]) + lanes * width.stride
            within = (lowest >= 0) & (highest <= frame.elements)
            for shuffles in branch(within, usually=True) if width.is_shuffled else [False]:
                for steps in box(counts):
                    row = corner + frame.offset(steps)
                    for step in (
                        repeat(width.kernel) if shuffles and not frame.rule.is_long else loop(0, width.most_taps)
                    ):
                        cells = origins + splat(step * width.dilation).to(I32)
                        inside = (cells >= 0) & (cells < stops)
                        if shuffles:
                            loaded = plane.load(
                                row + width.origin(column) + step * width.dilation, lanes * width.stride
                            )
                            loaded = loaded.take_lanes(range(0, lanes * width.stride, width.stride))
                        else:
                            loaded = plane.after(row).gather(select(inside, cells, 0))
                        state = frame.reduction.from_cells(loaded, cells + splat(row).to(I32))
                        merged = frame.reduction.merge(total.get(), state)
                        total.set(*(select(inside, new, old) for new, old in zip(merged, total.get(), strict=True)))
            frame.store(0, total.get(), frame.tally([*above, width.window(outputs)]), outer)
            frame.advance(smaller(last - column, lanes))


def pixels(frame: Frame) -> None:
    """Channels last. Vectors lie along the channels, and every window is read whole, in order. Items are pixels."""
    width = frame.axes[2]
    for outer, level, line, first, last in frame.output_rows():
        for column, cursor in stepping(first, last):
            for windows in frame.windows(frame.axes, (level, line, column)):
                # A run of whole windows shares the work that does not depend on the cells.
                is_whole = isinstance(windows[2].cells, int)
                count = smaller(width.whole_until(), last) - column if is_whole else 1
                tally, corner = frame.tally(windows), frame.corner(windows)
                slack = _slack(frame, outer, windows, corner + (count - 1) * width.stride)
                for step in repeat(count):
                    for at, state in _reduce_pixels(frame, outer, windows, corner + step * width.stride, slack):
                        frame.store(at, state, tally, outer, along_channels=True)
                    frame.advance(frame.setup.channels)
                cursor.set(column + count)


def columns(frame: Frame) -> None:
    """Channels last, and windows that overlap much. Each column is reduced once, into a ring. Items are pixels."""
    (depth, height, width), channels = frame.axes, frame.setup.channels
    ring = frame.scratch.buffer(frame.reduction.empty(1))

    def slot(column: Value) -> Number:
        return (column & (frame.setup.slots - 1)) * frame.setup.pitch

    def tap(start: Value, at: Value, lanes: int, step: Number) -> State:
        return ring.load(slot(start + step) + at, lanes)

    for outer, level, line, first, last in frame.output_rows():
        reduced, above = Variable(0), [depth.window(level), height.window(line)]
        for output in loop(first, last):
            start, cells, _ = window = width.window(output)
            for column in loop(larger(start, reduced.get()[0]), start + cells):
                for windows in frame.windows([depth, height], [level, line]):
                    corner = frame.corner(windows) + column
                    slack = _slack(frame, outer, windows, corner)
                    for at, state in _reduce_pixels(frame, outer, windows, corner, slack):
                        ring.store(slot(column) + at, state)
            reduced.set(start + cells)
            tally = frame.tally([*above, window])
            for ((_, taps, _),) in frame.windows([width], [output]):
                for at, lanes in vector_loop(channels, _channel_widths(frame, [taps])):
                    state = frame.fold(lanes, [taps], partial(tap, start, at, lanes))
                    frame.store(at, state, tally, outer, along_channels=True)
            frame.advance(channels)


def slabs(frame: Frame) -> None:
    """Channels last, many channels and wide windows. A few cells at a time join a row of totals. Items are pixels.

    `pixels` would read every cell of a window side by side, which are more than a processor can prefetch.
    """
    channels, reduction, lanes = frame.setup.channels, frame.reduction, frame.rule.lanes
    totals = frame.scratch.buffer(reduction.empty(1))

    def tap(outer: Value, first: Value, at: Value, lanes: int, step: int) -> State:
        cell = first + step * frame.axes[2].dilation
        cells = frame.x.load((outer * frame.plane + cell) * channels + at, lanes)
        return reduction.from_cells(cells, splat(cell.to(I32), I32, lanes))

    def join(outer: Value, first: Value, count: int) -> None:
        slack = _slack(frame, outer, [], first + (count - 1) * frame.axes[2].dilation)
        for at, width in vector_loop(channels, (lanes,), slack):
            slab = frame.fold(width, [count], partial(tap, outer, first, at, width), of_cells=True)
            totals.store(at, reduction.merge(totals.load(at, width), slab))

    for outer, level, line, first, last in frame.output_rows():
        for column in loop(first, last):
            windows = [axis.window(at) for axis, at in zip(frame.axes, (level, line, column), strict=True)]
            cells, dilation = windows[2].cells, frame.axes[2].dilation
            for at in loop(0, channels, lanes):
                totals.store(at, reduction.empty(lanes))
            for steps in box([window.cells for window in windows[:2]]):
                start = frame.corner(windows) + frame.offset(steps)
                for step in loop(0, cells - (SLAB - 1), SLAB):
                    join(outer, start + step * dilation, SLAB)
                for step in loop(cells - cells % SLAB, cells):
                    join(outer, start + step * dilation, 1)
            tally = frame.tally(windows)
            for at in loop(0, channels, lanes):
                frame.store(at, totals.load(at, lanes), tally, outer, along_channels=True)
            frame.advance(channels)


def _channel_widths(frame: Frame, counts: Sequence[Number]) -> Sequence[int]:
    """Sums take two registers at a time, as a cache line of float32 fills those."""
    widths = frame.widths(counts)
    return (2 * widths[0], *widths) if frame.rule.name == "average" and len(widths) == 1 else widths


def _slack(frame: Frame, outer: Value, windows: Sequence[AxisWindow], corner: Value) -> Number:
    """The elements of the tensor that follow a window's last pixel."""
    last = outer * frame.plane + corner + frame.offset([window.cells - 1 for window in windows])
    return larger(frame.elements - (last + 1) * frame.setup.channels, 0)


def _reduce_pixels(frame: Frame, outer: Value, windows: Sequence[AxisWindow], corner: Value, slack: Number) -> Reduced:
    """Yields positions among the channels, with their states."""
    channels, counts = frame.setup.channels, [window.cells for window in windows]
    is_unrolled = all(isinstance(count, int) for count in counts)

    def tap(at: Value, lanes: int, *steps: Number) -> State:
        cell = corner + frame.offset(steps)
        element = (outer * frame.plane + cell) * channels + at
        if is_unrolled and not any(axis.revisits(step) for axis, step in zip(frame.axes, steps, strict=False)):
            frame.x.prefetch_ahead(element, lanes)
        cells = frame.x.load(element, lanes)
        return frame.reduction.from_cells(cells, splat(splat(cell).to(I32), I32, lanes))

    for at, lanes in vector_loop(channels, _channel_widths(frame, counts), slack):
        yield at, frame.fold(lanes, counts, partial(tap, at, lanes), of_cells=True)
