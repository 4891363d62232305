"""Recipes that get the right windows out of an API which cannot place them."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.core.dtypes import Array, Pairs, finite_range, lowest
from conformance.core.windows import Sliding
from conformance.operators.adaptive_max_pool import AdaptiveMaxPool
from conformance.operators.avg_pool import AvgPool
from conformance.operators.max_pool import MaxPool
from conformance.operators.recipes.pieces import (
    MIRRORED_END,
    OVERSIZED,
    SHAPING,
    STAND_IN,
    Need,
    Piece,
    Recipes,
    Widths,
    let,
    looked_up,
    per_axis_names,
    sliced,
    spatial_shape,
)


def floor_paddings(need: Need) -> Iterator[Pairs]:
    """Paddings with which rounding down gives the same windows: one for any size, then the least for this size."""
    axes = need.without(MIRRORED_END).sliding
    if any(axis.begin < 0 for axis in axes):
        return
    least = [axis.overreach for axis in axes]
    for option in dict.fromkeys(map(tuple, (_floor_ends(need), least))):
        pairs = list(zip(axes, option, strict=True))
        if all((a.size + a.begin + end - a.extent) // a.stride + 1 == a.length for a, end in pairs):
            yield tuple((axis.begin, end) for axis, end in pairs)


def _floor_ends(need: Need) -> list[int]:
    """For each axis, the end padding that stands for `ceil_mode` at any size."""
    axes = need.without(MIRRORED_END).sliding
    if not getattr(need.operation, "ceil_mode", False) or need.operation.pads_same:
        return [axis.end for axis in axes]
    if "ceil_keeps_empty_window" in need.conventions:
        return [axis.end + axis.stride - 1 for axis in axes]
    return [min(axis.end + axis.stride - 1, axis.extent - 1) for axis in axes]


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


def skip_cells_by_size(need: Need) -> Recipes:
    """Like `skip_cells`, but the code works out from the input's size how many cells to skip."""
    operation = need.operation
    if need.exact or "same_pads_negatively" not in need.conventions or "indices" in operation.outputs:
        return
    names, lets = per_axis_names("skip", operation), []
    for name, number, axis in zip(names, operation.axes, need.sliding, strict=True):
        covered = _same_covers(need, axis) - (operation.padding == "same")
        lets.append(let(name, f"max((x.shape[{number}] - 1) % {axis.stride} - {covered}, 0) // 2"))
    skipped = {number: max(-axis.begin, 0) for number, axis in zip(operation.axes, need.sliding, strict=True)}
    inner = need.without("same_pads_negatively").but(tuple(n - skipped.get(i, 0) for i, n in enumerate(need.shape)))
    yield [*lets, sliced({number: f"{name}:" for number, name in zip(operation.axes, names, strict=True)}), inner]


def fit_kernel(need: Need) -> Recipes:
    """For a source that pools a window larger than its input: that window is the whole input."""
    operation = need.operation
    if need.exact or OVERSIZED not in need.conventions or operation.pads_same or max(operation.dilation) > 1:
        return
    names, lets = per_axis_names("kernel", operation), []
    for name, number, axis in zip(names, operation.axes, need.without(MIRRORED_END).sliding, strict=True):
        padding = f" + {axis.begin + axis.end}" if axis.begin + axis.end else ""
        lets.append(let(name, f"min(x.shape[{number}]{padding}, {axis.kernel})"))
    inner = need.without(OVERSIZED).but(kernel=tuple(range(STAND_IN, STAND_IN + len(names))))
    yield [*lets, replace(inner, expressions=tuple(names))]


def fixed_windows(need: Need) -> Recipes:
    """An adaptive pool whose windows are all alike and evenly spaced is an ordinary one."""
    operation = need.operation
    ones = (1,) * len(operation.output_size)
    ordinary = need.by(MaxPool if isinstance(operation, AdaptiveMaxPool) else AvgPool, kernel=ones, stride=ones)
    if not need.exact and set(operation.output_size) <= {1, None} and not operation.numbering:
        whole = tuple(STAND_IN + i if length else 1 for i, length in enumerate(operation.output_size))
        names = per_axis_names("size", operation)
        sizes = let(", ".join(names), ", ".join(f"x.shape[{axis}]" for axis in operation.axes))
        yield [sizes, replace(ordinary.but(kernel=whole), expressions=tuple(names))]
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
    follows_size = operation.pads_same or OVERSIZED in need.conventions
    if follows_size and not need.exact and "same_pads_negatively" not in need.conventions:
        lets, pairs = widths_by_size(need)
        pad = need.padding_by(pairs, _idle_value(need))
        padded = need.padding([(axis.begin, max(axis.end, axis.overreach)) for axis in need.sliding]).result_shape
        options.append((lets, pad, inner.but(padded), str([list(pair) for pair in pairs]).replace("'", "")))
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


def widths_by_size(need: Need) -> tuple[list[Piece], list[Widths]]:
    """Padding that is worked out from the input's size when the code runs: statements, then each axis's widths."""
    operation, lets, pairs = need.operation, list[Piece](), list[Widths]()
    each = zip(per_axis_names("pad", operation), operation.axes, need.sliding, _floor_ends(need), strict=True)
    for name, number, axis, end in each:
        size = f"x.shape[{number}]"
        if not operation.pads_same:
            lets.append(let(name, f"max({axis.extent - axis.begin} - {size}, {end})"))
            pairs.append((axis.begin, name))
            continue
        covered = _same_covers(need, axis)
        statements, (first, last) = same_widths(name, size, covered, axis.stride, operation.padding)
        lets += statements
        if OVERSIZED in need.conventions and covered < axis.extent:
            lets.append(let(f"{name}_end", f"max({axis.extent} - {size} - {first}, {last})"))
            last = f"{name}_end"
        pairs.append((first, last))
    return lets, pairs


def same_widths(name: str, size: str, extent: int, stride: int, word: str) -> tuple[list[Piece], Widths]:
    """One axis's padding for `same` or `same_lower`: statements that set `name` from the size, then the widths."""
    order = 1 if word == "same" else -1
    if stride == 1 or extent == 1:
        begin, end = [(extent - 1) // 2, extent // 2][::order]
        return [], (begin, end)
    total = f"{extent - 1} - ({size} - 1) % {stride}"
    first, last = [f"{name} // 2", f"({name} + 1) // 2"][::order]
    return [let(name, total if extent >= stride else f"max({total}, 0)")], (first, last)


def _same_covers(need: Need, axis: Sliding) -> int:
    return axis.kernel if "same_ignores_dilation" in need.conventions else axis.extent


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
