"""Recipes that pick cells by their numbers, for what no pooling or padding API can place."""

import math

import numpy as np

from conformance.core.operation import FIRST
from conformance.core.windows import Adaptive, Sliding
from conformance.operators.adaptive_avg_pool import AdaptiveAvgPool
from conformance.operators.adaptive_max_pool import AdaptiveMaxPool
from conformance.operators.avg_pool import AvgPool
from conformance.operators.max_pool import MaxPool
from conformance.operators.pooling.adaptive import AdaptivePooling
from conformance.operators.recipes.geometry import floor_paddings
from conformance.operators.recipes.pieces import (
    Glue,
    Need,
    Piece,
    Recipes,
    UnitAxes,
    along,
    constant,
    let,
    looked_up,
    scalar,
    sliced,
    take,
    update,
)


def _is_unpadded(need: Need) -> bool:
    return isinstance(need.operation, AdaptivePooling) or any(
        not any(map(any, pairs)) for pairs in floor_paddings(need)
    )


def gather_then_pool(need: Need) -> Recipes:
    """Lays dilated or uneven windows side by side. A max does not mind a short window's last cell repeated."""
    operation = need.operation
    uneven = isinstance(operation, AdaptiveMaxPool)
    if not (uneven or max(operation.dilation) > 1) or not _is_unpadded(need) or operation.numbering:
        return
    if need.has_empty_window:
        return
    steps: list[Piece] = []
    shape, kernel = list(need.shape), tuple(int(table.count.max()) for table in need.tables)
    for axis, table, width in zip(operation.axes, need.tables, kernel, strict=True):
        cells = (table.start[:, None] + table.step * np.minimum(np.arange(width), table.count[:, None] - 1)).ravel()
        if cells.tolist() != list(range(shape[axis])):
            steps.append(take("x", constant(cells.tolist()), axis))
            shape[axis] = cells.size
    sliding = need.by(MaxPool if uneven else type(operation), kernel=kernel, stride=kernel, dilation=(1,) * len(kernel))
    yield [*steps, sliding.floored(()).but(tuple(shape))]


def _window_cells(axis: int, geometry: Sliding | Adaptive, missing: str = "") -> list[Piece]:
    """Sets `cells<axis>` to a row of positions for each window. A short window repeats its last, or has `missing`."""
    size, name = f"size[{axis}]", f"cells{axis}"
    if isinstance(geometry, Sliding):
        starts = f"np.arange(0, {size} - {geometry.extent - 1}, {geometry.stride})"
        return [let(name, f"{starts}[:, None] + np.arange(0, {geometry.extent}, {geometry.dilation})")]
    bounds = f"np.arange({geometry.length + 1})[:, None] * {size}"
    return [
        let("bounds", bounds),
        let("start, stop", f"bounds[:-1] // {geometry.length}, -(-bounds[1:] // {geometry.length})"),
        let(name, "start + np.arange((stop - start).max())"),
        let(name, f"np.where({name} < stop, {name}, {missing or 'stop - 1'})"),
    ]


def _moving_axes(need: Need) -> dict[int, Sliding | Adaptive]:
    every = zip(need.operation.axes, need.geometry, strict=True)
    return {i: axis for i, axis in every if isinstance(axis, Adaptive) or (axis.kernel, axis.stride) != (1, 1)}


def reduce_axes(need: Need) -> Recipes:
    """A global pool is a plain reduction."""
    operation, averages = need.operation, isinstance(need.operation, AvgPool | AdaptiveAvgPool)
    if need.exact or operation.numbering or not set(operation.output_size) <= {1, None}:
        return
    axes = list(_moving_axes(need))
    if not axes or (averages and not need.is_wide_float):
        return
    how = "sum" if averages else "max"
    # One axis at a time would not split a tie's gradient evenly.
    for reductions in (
        [Glue(f"{how}_over", {"axes": tuple(axes)})],
        [Glue(how, {"axis": axis}) for axis in axes[::-1]],
    ):
        steps: list[Piece] = [*reductions]
        if averages:
            count = let("count", " * ".join(f"x.shape[{axis}]" for axis in axes))
            steps = [count, *steps, update("x", "divide", y=scalar("count", need.dtype))]
        yield [*steps, UnitAxes(tuple(axes), adds=True).glue]


def reduce_windows(need: Need) -> Recipes:
    """Does without a pooling API: along each axis in turn, gathers the windows and reduces them."""
    operation, averages = need.operation, isinstance(need.operation, AvgPool | AdaptiveAvgPool)
    if need.exact or not _is_unpadded(need) or operation.numbering:
        return
    if averages and not need.is_wide_float:
        return
    axes, uneven = _moving_axes(need), isinstance(operation, AdaptiveAvgPool)
    steps: list[Piece] = [let("size", "tuple(x.shape)")]
    if uneven and axes:
        steps.append(need.padding([(0, int(axis in axes)) for axis in operation.axes]))
    for axis, geometry in axes.items():
        steps += _window_cells(axis, geometry, f"size[{axis}]" if uneven else "")
        steps.append(
            Glue("sum" if averages else "max", {"axis": axis + 1}, of=take("x", constant(f"cells{axis}"), axis))
        )
        if uneven:
            shape = along(axis, operation.rank)
            steps.append(update("x", "divide", y=constant(f"(stop - start).reshape({shape})", need.dtype)))
    if isinstance(operation, AvgPool) and (divisor := operation.divisor or math.prod(operation.kernel)) != 1:
        steps.append(update("x", "divide", y=scalar(divisor, need.dtype)))
    yield steps


def argmax_windows(need: Need) -> Recipes:
    """Indices for a framework whose pools give none: gathers each window whole, in row-major order."""
    operation = need.operation
    if need.exact or operation.numbering != "plane" or operation.layout != FIRST or not _is_unpadded(need):
        return
    count, steps, picks = operation.rank - 2, [], []
    for entry, (axis, geometry) in enumerate(zip(operation.axes, need.geometry, strict=True)):
        steps += _window_cells(axis, geometry)
        picks.append(f"cells{axis}[{', '.join(':' if i % count == entry else 'None' for i in range(2 * count))}]")
    yield [
        let("size", "tuple(x.shape)"),
        *steps,
        let("cells", f"np.arange(np.prod(size[2:])).reshape(size[2:])[{', '.join(picks)}]"),
        let("cells", f"cells.reshape(*cells.shape[:{count}], -1)"),
        take(Glue("reshape", {"shape": "[*size[:2], -1]"}), constant("cells"), 2),
        Glue("argmax", {"axis": operation.rank}, into="indices"),
        update("indices", "add", y=constant("np.arange(cells.size).reshape(cells.shape)[..., 0]")),
        looked_up("cells"),
        Glue("max", {"axis": operation.rank}),
    ]


def crop_and_pad(need: Need) -> Recipes:
    """Negative widths by indexing, before the padding or after it as the conventions say."""
    pads = need.operation.pads
    cuts = {i: f"{-min(b, 0) or ''}:{min(e, 0) or ''}" for i, (b, e) in enumerate(pads) if min(b, e) < 0}
    growth = tuple((max(begin, 0), max(end, 0)) for begin, end in pads)
    if not cuts:
        return
    left = tuple(size + min(begin, 0) + min(end, 0) for size, (begin, end) in zip(need.shape, pads, strict=True))
    if not any(map(any, growth)):
        yield [sliced(cuts)]
    elif "crop_last" in need.conventions or min(left) <= 0:
        yield [need.but(pads=growth).without("crop_last"), sliced(cuts)]
    else:
        yield [sliced(cuts), need.but(left, pads=growth)]


def gather_padding(need: Need) -> Recipes:
    """Any mode at any width: NumPy pads the positions, and the framework gathers the cells."""
    operation = need.operation
    if need.exact or operation.mode == "constant" or min(map(min, operation.pads)) < 0:
        return
    yield [
        take("x", constant(f"np.pad(np.arange(x.shape[{axis}]), {widths}, {operation.mode!r})"), axis)
        for axis, widths in enumerate(operation.pads)
        if any(widths)
    ]
