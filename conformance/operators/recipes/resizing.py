"""Recipes for a resize whose scale, rank or method an API cannot spell."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent

from conformance.core.dtypes import finite_range
from conformance.operators.recipes.pieces import (
    STAND_IN,
    Glue,
    Need,
    Piece,
    Recipes,
    UnitAxes,
    along,
    constant,
    let,
    per_axis_names,
    scalar,
    spatial_shape,
    take,
    update,
)
from conformance.operators.resize.axis import SNAP
from conformance.operators.resize.operation import Resize
from conformance.operators.resize.placement import Rules, as_fraction

_PICKS = {
    "round_prefer_floor": "np.ceil(at - 0.5)",
    "round_prefer_ceil": "np.floor(at + 0.5)",
    "floor": "np.floor(at)",
    "ceil": "np.ceil(at)",
}


def through_floats(need: Need) -> Recipes:
    """Blends 8-bit integers as floats, and rounds the result as the source does."""
    if need.exact or need.dtype not in ("int8", "uint8") or not need.operation.rounds:
        return
    low, high = finite_range(need.dtype)
    rounding: list[Piece] = [] if "integers_truncated" in need.conventions else [Glue("round")]
    if "integer_halves_round_up" in need.conventions:
        rounding = [update("x", "add", y=scalar(0.5, "float32")), Glue("floor")]
    yield [
        update("x", "cast", dtype="float32"),
        replace(need, dtype="float32").without("integers_truncated", "integer_halves_round_up"),
        *rounding,
        update("x", "clip", low=float(low), high=float(high)),
        update("x", "cast", dtype=need.dtype),
    ]


def restated(need: Need) -> Recipes:
    """Conventions of the source that a parameter can say."""
    if "scale_from_sizes" in need.conventions:
        yield [need.but(recomputed=True).without("scale_from_sizes")]
    if "nearest_ignores_centres" in need.conventions:
        yield [need.but(coordinates="asymmetric", rounding="floor").without("nearest_ignores_centres")]
    if "lone_output_at_start" in need.conventions and need.operation.coordinates == "half_pixel":
        yield [need.but(coordinates="pytorch_half_pixel").without("lone_output_at_start")]


def as_an_image(need: Need) -> Recipes:
    """Many methods exist only for two spatial axes, so a sequence becomes an image of one row."""
    resize, at = need.operation, need.operation.axes.start
    if len(resize.axes) == 1:
        lists = {name: (1, *entries) for name, entries in resize.lists().items()}
        image = need.but((*need.shape[:at], 1, *need.shape[at:]), rank=resize.rank + 1, **lists)
        yield [UnitAxes((at,), adds=True).glue, image, UnitAxes((at,), adds=False).glue]


def size_from_input(need: Need) -> Recipes:
    """For an API that takes no scale, or that must be told the output's whole shape."""
    resize = need.operation
    rules = resize.rules(need.conventions)
    if need.exact or (resize.uses_own_scale and not rules.recomputes):
        return
    lets, lengths, _ = _extents(resize, rules)
    sized = {"size": tuple(STAND_IN + entry for entry in range(len(lengths))), "scale": None}
    # Where a scale is whole, several rules for the nearest cell are the same.
    for method in resize.other_methods() if resize.scale else [resize]:
        if resize.is_equivalent(method, need.shape):
            call = method.but(**sized, aspect="stretch", recomputed=False)
            yield [*lets, replace(need, operation=call, expressions=tuple(lengths))]


def gather_cells(need: Need) -> Recipes:
    """Any method at any size: NumPy works out the cells and their weights, and the framework gathers and sums them."""
    resize = need.operation
    if need.exact or (resize.rounds and not need.is_wide_float):
        return
    rules = resize.rules(need.conventions)
    if rules.uncentred or rules.scales_wrong_axes:
        return
    lets, lengths, scales = _extents(resize, rules)
    uses_scale = resize.uses_own_scale and not rules.recomputes
    if uses_scale and rules.same_shape_copies:
        lets.append(let("same_shape", f"({', '.join(lengths)},) == {spatial_shape(resize)}"))
    steps: list[Piece] = [let("", _taps_function(resize, rules, uses_scale=uses_scale)), *lets]
    for axis, length, scale in zip(resize.axes, lengths, scales, strict=True):
        taps = f"taps(x.shape[{axis}], {length}{f', {scale}' if uses_scale else ''})"
        if not resize.rounds:
            steps.append(take("x", constant(taps), axis))
            continue
        shape = f"weights.shape + {along(axis, resize.rank)[1:]}" if axis < resize.rank - 1 else ""
        weights = constant(f"weights.reshape({shape})" if shape else "weights", need.dtype)
        products = Glue("multiply", {"y": weights}, into="x", of=take("x", constant("cells"), axis))
        steps += [let("cells, weights", taps), products, Glue("sum", {"axis": axis + 1})]
    yield steps


def _extents(resize: Resize, rules: Rules) -> tuple[list[Piece], list[str], list[str]]:
    """Statements that read the input's sizes, and source for each axis's length and for its scale as two integers."""
    names, sizes = per_axis_names("out", resize), [f"x.shape[{axis}]" for axis in resize.axes]
    if resize.scale:
        lengths = [_length(size, scale, rules) for size, scale in zip(sizes, resize.scale, strict=True)]
        scales = ["{}, {}".format(*as_fraction(scale).as_integer_ratio()) for scale in resize.scale]
        return list(map(let, names, lengths)), names, scales
    assert resize.size
    if resize.aspect == "stretch":
        return [], list(map(str, resize.size)), [""] * len(sizes)
    ratios = ", ".join(f"({length}, {size})" for length, size in zip(resize.size, sizes, strict=True))
    common = f"{'min' if resize.aspect == 'not_larger' else 'max'}({ratios}, key=lambda pair: pair[0] / pair[1])"
    lengths = [f"(2 * {size} * p + q) // (2 * q)" for size in sizes]
    return [let("p, q", common), *map(let, names, lengths)], names, ["p, q"] * len(sizes)


def _length(size: str, scale: float, rules: Rules) -> str:
    if scale % 1 == 0:
        return size if scale == 1 else f"{size} * {int(scale)}"
    if rules.length == "float32":
        return f"int(np.float32({size}) * np.float32({scale}))"
    return f"{'round' if rules.length == 'nearest' else 'int'}({size} * {scale})"


def _taps_function(resize: Resize, rules: Rules, *, uses_scale: bool) -> str:
    """Defines `taps`, for one axis. Without a scale of its own, that is the ratio of the two sizes."""
    p, q = ("p", "q") if uses_scale else ("length", "size")
    gives = "Each output's cells, and their weights" if resize.rounds else "The cell that each output takes"
    lines = [f'"""{gives}{". The scale is p / q" if uses_scale else ""}."""']
    if uses_scale and (rules.same_length_copies or rules.same_shape_copies):
        lines.append(f"p, q = (1, 1) if {'length == size' if rules.same_length_copies else 'same_shape'} else (p, q)")
    if uses_scale and rules.doubled_length_ignores_scale:
        lines.append("p, q = (2, 1) if length == 2 * size else (p, q)")
    if rules.shifts_corners and resize.antialias and resize.coordinates == "align_corners":
        lines.append("p, q = (length - 1, size - 1) if min(size, length) > 1 else (1, 1)")
        resize, p, q = resize.but(coordinates="half_pixel"), "p", "q"
    lines += _coordinates(resize, rules, p, q)
    if resize.rounds:
        lines += _weights(resize, f"max({q} / {p}, 1)" if resize.antialias else "")
    else:
        is_even = rules.halves_to_even and resize.rounding.startswith("round")
        lines.append(f"return {'np.rint(at)' if is_even else _PICKS[resize.rounding]}.astype(int).clip(0, size - 1)")
    return f"def taps(size, length{', p, q' if uses_scale else ''}):\n" + indent("\n".join(lines), "    ") + "\n"


def _coordinates(resize: Resize, rules: Rules, p: str, q: str) -> Iterator[str]:
    """Sets `at`. Exact ones come from a single division of integers, so that one on an edge lies on it."""
    rule, is_tabled = resize.coordinates, bool(rules.cubic_steps and resize.mode == "cubic" and not resize.antialias)
    arithmetic = "product" if is_tabled else "exact" if resize.rounds else rules.arithmetic
    if rule == "align_corners":
        p, q = "max(length - 1, 1)", "(size - 1)"
    is_centred = "half_pixel" in rule
    if arithmetic == "exact":
        at = (
            f"((2 * np.arange(length) + 1) * {q} - {p}) / (2 * {p})" if is_centred else f"np.arange(length) * {q} / {p}"
        )
    else:
        at = "np.arange(length, dtype='float32')"
        at = f"({at} + 0.5)" if is_centred else at
        if arithmetic == "product":
            at += f" * np.float32({q} / {p})"
        elif arithmetic == "reciprocal":
            at += f" * (np.float32({q}) * np.float32(1 / {p}))"
        else:
            at += f" * np.float32({q}) / np.float32({p})" if rule == "align_corners" else f" / np.float32({p} / {q})"
        at += f"{' - 0.5' if is_centred else ''}"
    yield f"at = {at}"
    if rule == "half_pixel_symmetric":
        yield f"at = at + (size * {p} - length * {q}) / (2 * {p})"
    if rule == "pytorch_half_pixel" or (is_centred and rules.lone_output_at_start):
        yield "at = at * (length > 1)"
    if rules.lone_output_before_start:
        yield "at = at if length > 1 else np.array([-0.5])"
    if arithmetic == "snapped_quotient":
        yield f"at = np.where(np.abs(at % 1 - 0.5) < {SNAP}, np.floor(at) + 0.5, at)"
    if is_tabled:
        yield f"at = np.rint(at.astype(float) * {rules.cubic_steps}) / {rules.cubic_steps}"


def _weights(resize: Resize, stretch: str) -> Iterator[str]:
    radius, a = 1 if resize.mode == "linear" else 2, resize.cubic_a
    offsets = f"np.arange({1 - radius}, {radius + 1})"
    if stretch:
        yield f"stretch = {stretch}"
        yield f"radius = int(np.ceil({'' if radius == 1 else f'{radius} * '}stretch))"
        offsets = "np.arange(1 - radius, radius + 1)"
    yield f"cells = np.floor(at).astype(int)[:, None] + {offsets}"
    yield f"d = np.abs(cells - at[:, None]){' / stretch' if stretch else ''}"
    if resize.mode == "linear":
        yield "weights = np.maximum(1 - d, 0)"
    else:
        inner, outer = f"({a + 2} * d - {a + 3}) * d**2 + 1", f"{a} * (d - 1) * np.minimum(d - 2, 0) ** 2"
        yield f"weights = np.where(d < 1, {inner}, {outer})"
    if resize.exclude_outside:
        yield "weights *= (cells >= 0) & (cells < size)"
    total = " / weights.sum(1, keepdims=True)" if stretch or resize.exclude_outside else ""
    yield f"return cells.clip(0, size - 1), weights{total}"
