"""Recipes that get the right windows out of an API which cannot place them."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.core.dtypes import Array, Pairs, finite_range, lowest
from conformance.operators.adaptive_max_pool import AdaptiveMaxPool
from conformance.operators.avg_pool import AvgPool
from conformance.operators.max_pool import MaxPool
from conformance.operators.recipes.pieces import (
    MIRRORED,
    SHAPING,
    STAND_IN,
    Need,
    Piece,
    Recipes,
    let,
    looked_up,
    sliced,
    spatial_shape,
)


def floor_paddings(need: Need) -> Iterator[Pairs]:
    """Paddings with which rounding down gives the same windows: one for any size, then the least for this size."""
    axes = need.without(MIRRORED).sliding
    if any(axis.begin < 0 for axis in axes):
        return
    ends = [axis.end for axis in axes]
    if need.operation.ceil_mode and need.operation.padding not in ("same", "same_lower"):
        ends = [axis.end + axis.stride - 1 for axis in axes]
        if "ceil_keeps_empty_window" not in need.conventions:
            ends = [min(end, axis.extent - 1) for axis, end in zip(axes, ends, strict=True)]
    least = [axis.overreach for axis in axes]
    for option in dict.fromkeys(map(tuple, (ends, least))):
        pairs = list(zip(axes, option, strict=True))
        if all((a.size + a.begin + end - a.extent) // a.stride + 1 == a.length for a, end in pairs):
            yield tuple((axis.begin, end) for axis, end in pairs)


def counts(need: Need) -> list[Array]:
    """For each axis, the cells that each window of an average counts. Their product is the divisor."""
    if not (isinstance(need.operation, AvgPool) and need.operation.count_include_pad):
        return [table.count for table in need.tables]
    return [table.full if "ceil_divides_by_kernel" in need.conventions else table.padded for table in need.tables]


def _divides_alike(one: Need, other: Need) -> bool:
    if not isinstance(one.operation, AvgPool) or one.divisor is not None:
        return True
    return all((a == b).all() for a, b in zip(counts(one), counts(other), strict=True))


def restated(need: Need) -> Recipes:
    """Another framework's way of counting windows, as explicit padding."""
    if need.conventions & {*SHAPING, "ceil_divides_by_kernel"}:
        for padding in floor_paddings(need):
            if _divides_alike(need, plain := need.floored(padding).without("ceil_divides_by_kernel")):
                yield [plain]


def skip_cells(need: Need) -> Recipes:
    """Negative padding before the first window, by slicing."""
    operation, axes = need.operation, need.sliding if "same_pads_negatively" in need.conventions else []
    skipped = {i: -axis.begin for i, axis in zip(operation.axes, axes, strict=False) if axis.begin < 0}
    if not skipped or operation.numbering not in (None, "plane"):
        return
    cut = sliced({axis: f"{cells}:" for axis, cells in skipped.items()})
    inner = need.floored(tuple((max(axis.begin, 0), axis.end) for axis in axes))
    inner = inner.but(tuple(size - skipped.get(axis, 0) for axis, size in enumerate(need.shape)))
    if not operation.numbering:
        yield [cut, inner]
        return
    kept = ", ".join(f"{skipped.get(axis, '')}:" for axis in operation.spatial_axes)
    numbers = f"np.arange(np.prod(plane)).reshape(plane)[{kept}]"
    yield [let("plane", spatial_shape(operation)), cut, inner, looked_up(numbers)]


def fixed_windows(need: Need) -> Recipes:
    """An adaptive pool whose windows are all alike and evenly spaced is an ordinary one."""
    operation = need.operation
    ones = (1,) * len(operation.output_size)
    ordinary = need.by(MaxPool if isinstance(operation, AdaptiveMaxPool) else AvgPool, kernel=ones, stride=ones)
    if not need.exact and set(operation.output_size) <= {1, None} and not operation.numbering:
        whole = tuple(STAND_IN + i if length else 1 for i, length in enumerate(operation.output_size))
        sizes = tuple(f"x.shape[{axis}]" for axis in operation.axes)
        yield [replace(ordinary.but(kernel=whole), expressions=sizes)]
    steps = [set((table.start[1:] - table.start[:-1]).tolist()) or {1} for table in need.tables]
    widths = [set(table.count.tolist()) for table in need.tables]
    if all(len(found) == 1 and 0 not in found for found in (*steps, *widths)):
        yield [ordinary.but(kernel=tuple(map(min, widths)), stride=tuple(map(min, steps)))]


def pad_then_pool(need: Need) -> Recipes:
    """Pads with a value that takes no part in the result, so that the pool itself needs no padding."""
    operation = need.operation
    if "lp_scales_to_kernel" in need.conventions:
        return
    unpadded = ((0, 0),) * len(operation.kernel)
    inner = need.floored(unpadded).without("max_pads_with_zero", "ceil_divides_by_kernel")
    if isinstance(operation, AvgPool):
        full = replace(need.but(count_include_pad=True), conventions=need.conventions | {"ceil_divides_by_kernel"})
        if not _divides_alike(need, full):
            return
    options: list[tuple[list[Piece], Need, Need, str]] = []
    for padding in floor_paddings(need):
        # An input cell that equals the fill would lose its index to the padding before it.
        if any(map(any, padding)) and not (need.exact and operation.numbering and any(b for b, _ in padding)):
            pad = need.padding(padding, _idle_value(need))
            options.append(([], pad, inner.but(pad.result_shape), str(padding)))
    if not need.exact and operation.padding in ("same", "same_lower") and not need.conventions & SHAPING:
        totals, pad, widths = _same_padding(need)
        padded = need.padding([(axis.begin, axis.end) for axis in need.sliding]).result_shape
        options.append((totals, pad, inner.but(padded), widths))
    for lets, pad, pool, widths in options:
        if not operation.numbering:
            yield [*lets, pad, pool]
        elif operation.numbering == "plane" and operation.axes == operation.spatial_axes:
            numbers = f"np.pad(np.arange(np.prod(plane)).reshape(plane), {widths}, constant_values=-1)"
            yield [let("plane", spatial_shape(operation)), *lets, pad, pool, looked_up(numbers)]


def _idle_value(need: Need) -> float:
    if not isinstance(need.operation, MaxPool) or "max_pads_with_zero" in need.conventions:
        return 0
    if "max_starts_at_float32_lowest" in need.conventions:
        return finite_range("float32")[0]
    return finite_range(need.dtype)[0] if "max_starts_finite" in need.conventions else lowest(need.dtype)


def _same_padding(need: Need) -> tuple[list[Piece], Need, str]:
    """`same` padding, worked out from the input's size when the code runs."""
    names, totals, halves = [f"pad{axis}" for axis in need.operation.axes], [], []
    for name, number, axis in zip(names, need.operation.axes, need.sliding, strict=True):
        totals.append(f"max({axis.extent - 1} - (x.shape[{number}] - 1) % {axis.stride}, 0)")
        smaller, larger = f"{name} // 2", f"({name} + 1) // 2"
        halves.append([smaller, larger] if need.operation.padding == "same" else [larger, smaller])
    pad = need.padding([(STAND_IN + 2 * i, STAND_IN + 2 * i + 1) for i in range(len(names))], _idle_value(need))
    pad = replace(pad, expressions=tuple(half for pair in halves for half in pair))
    return list(map(let, names, totals)), pad, str(halves).replace("'", "")


def pad_then_average(need: Need) -> Recipes:
    """An inclusive average counts its padding but not a ceil overhang: pad by the one, and exclude the other."""
    operation, axes = need.operation, need.sliding
    if not operation.count_include_pad or operation.divisor or not any(axis.begin or axis.end for axis in axes):
        return
    pad = need.padding([(axis.begin, axis.end) for axis in axes])
    for padding in floor_paddings(need):
        overhang = tuple((0, max(end - axis.end, 0)) for axis, (_, end) in zip(axes, padding, strict=True))
        inner = need.floored(overhang, count_include_pad=False).but(pad.result_shape)
        if any(map(any, overhang)) and inner.result_shape == need.result_shape and _divides_alike(need, inner):
            yield [pad, inner]


def crop(need: Need) -> Recipes:
    """Computes more windows than are wanted, with padding that the API can spell, and keeps the wanted ones."""
    operation = need.operation
    if need.exact and need.has_empty_window:
        return
    every_step = (1,) * len(operation.kernel)
    for padding in floor_paddings(need):
        widest = tuple((max(pair), max(pair)) for pair in padding)
        wider = [need.floored(widest, stride=every_step), need.floored(padding, stride=every_step).but(padding="same")]
        # Several frameworks refuse more padding than this, which would be held against them in a run.
        if need.exact and any(2 * width > kernel for (width, _), kernel in zip(widest, operation.kernel, strict=True)):
            del wider[0]
        for inner in wider:
            if kept := _kept(need, inner, padding):
                yield [inner, sliced(kept), *([sliced(kept, "indices")] if operation.numbering else [])]


def _kept(need: Need, inner: Need, padding: Pairs) -> dict[int, str]:
    """By axis, the slice of the inner result that is wanted. Empty if some wanted window is not there."""
    kept = {}
    for i, (axis, wanted, found) in enumerate(zip(need.operation.axes, need.sliding, inner.sliding, strict=True)):
        first, spare = found.begin - wanted.begin, found.end - padding[i][1]
        if min(first, spare) < 0:
            return {}
        divisors = counts(inner)[i][first : found.length - spare : wanted.stride]
        if need.divisor is None and divisors.tolist() != counts(need)[i].tolist():
            return {}
        if first or spare or wanted.stride > 1:
            kept[axis] = f"{first or ''}:{-spare or ''}" + (f":{wanted.stride}" if wanted.stride > 1 else "")
    return kept
