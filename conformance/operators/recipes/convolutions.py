"""Recipes for convolutions and transposed convolutions whose padding, dilation or groups an API cannot spell."""

from dataclasses import replace

from conformance.core.dtypes import FLOATS
from conformance.core.operation import NONE
from conformance.operators.convolution.weights import axis_names
from conformance.operators.recipes.geometry import same_widths, widths_by_size
from conformance.operators.recipes.pieces import (
    OVERSIZED,
    Need,
    Piece,
    Recipes,
    adding_bias,
    along,
    constant,
    let,
    per_axis_names,
    sliced,
    take,
    update,
)


def undilated(need: Need) -> Recipes:
    """For a source that leaves the dilation out of `same`."""
    if "same_drops_dilation" in need.conventions and need.operation.pads_same:
        yield [need.but(dilation=(1,) * len(need.operation.kernel)).without("same_drops_dilation")]


def explicit_widths(need: Need) -> Recipes:
    """Another framework's way of padding, as explicit widths."""
    if need.conventions - {"output_padding_is_zeros"} and (OVERSIZED not in need.conventions or _fits(need)):
        widths = tuple((axis.begin, axis.end) for axis in need.sliding)
        yield [replace(need.but(padding=widths), conventions=need.conventions & {"output_padding_is_zeros"})]


def _fits(need: Need) -> bool:
    return all(axis.size + axis.begin + axis.end >= axis.extent for axis in need.sliding)


def pad_then_convolve(need: Need) -> Recipes:
    """With the same widths at every size if they do, or else with widths that follow the size."""
    operation = need.operation
    widths = [(axis.begin, axis.end if _fits(need) else axis.overreach) for axis in need.sliding]
    pad = need.padding(widths).but(mode=operation.padding_mode)
    inner = replace(need.but(pad.result_shape, padding="valid", padding_mode="constant"), conventions=NONE)
    if any(map(any, widths)):
        yield [pad, inner]
    follows_size = operation.pads_same or OVERSIZED in need.conventions
    if follows_size and not need.exact and need.conventions <= {OVERSIZED}:
        lets, pairs = widths_by_size(need)
        yield [*lets, need.padding_by(pairs).but(mode=operation.padding_mode), inner]


def transpose_then_crop(need: Need) -> Recipes:
    """Computes the whole of a transposed convolution, then crops it or adds zeros."""
    operation, axes = need.operation, need.sliding
    whole = replace(need.but(padding="valid", output_padding=(0,) * len(axes)), conventions=NONE)
    crops, zeros = {}, []
    for number, axis, full, extra in zip(operation.axes, axes, whole.sliding, operation.output_padding, strict=True):
        end = max(axis.end, 0) if "output_padding_is_zeros" in need.conventions else max(axis.end - extra, 0)
        if axis.begin > 0 or end:
            crops[number] = f"{max(axis.begin, 0) or ''}:{-end or ''}"
        zeros.append((max(-axis.begin, 0), axis.length + axis.begin + end - full.length))
    if min(map(min, zeros)) < 0:
        return
    steps: list[Piece] = [sliced(crops)] if crops else []
    if any(map(any, zeros)):
        kept = list(need.result_shape)
        for number, pair in zip(operation.axes, zeros, strict=True):
            kept[number] -= sum(pair)
        steps.append(need.but(tuple(kept)).padding(zeros))
    if any(map(any, zeros)) and operation.bias:
        yield [whole.but(bias=False), *steps, adding_bias(operation)]
    elif steps:
        yield [whole, *steps]
    if "same_crops_as_forward" in need.conventions and not need.exact and not any(operation.output_padding):
        lets, crops = list[Piece](), {}
        for name, number, axis in zip(per_axis_names("crop", operation), operation.axes, axes, strict=True):
            size = f"x.shape[{number}]"
            statements, (first, last) = same_widths(name, size, axis.extent, axis.stride, operation.padding)
            lets += statements
            crops[number] = f"{first}:{size} - {last}"
        yield [*lets, whole, sliced(crops)]


def spread_kernel(need: Need) -> Recipes:
    """A dilated kernel is a larger one with zeros between its cells."""
    operation = need.operation
    if need.exact or need.conventions or max(operation.dilation) == 1:
        return
    names, steps = axis_names(operation), list[Piece]()
    for entry, (extent, gap) in enumerate(zip(operation.extents, operation.dilation, strict=True)):
        if gap > 1:
            axis = names.index(str(entry))
            kept = f"(np.arange({extent}) % {gap} == 0).reshape({along(axis, len(names))})"
            steps.append(take("w", constant(f"np.arange({extent}) // {gap}"), axis, into="w"))
            steps.append(update("w", "multiply", y=constant(kept, need.dtype)))
    yield [*steps, need.but(kernel=operation.extents, dilation=(1,) * len(operation.kernel))]


def merge_groups(need: Need) -> Recipes:
    """A grouped transposed convolution is an ordinary one whose weights are zero between the groups."""
    operation, names = need.operation, axis_names(need.operation)
    if need.exact or operation.groups == 1 or need.dtype not in FLOATS:
        return
    ins, outs = operation.in_channels(need.shape), operation.out_channels
    group_of = {
        name: f"np.arange({count}).reshape({along(names.index(name), len(names))}) // {count // operation.groups}"
        for name, count in (("I", ins), ("O", outs))
    }
    yield [
        let("same_group", f"{group_of['I']} == {group_of['O']}"),
        take("w", constant(f"np.arange({outs}) % {outs // operation.groups}"), names.index("O"), into="w"),
        update("w", "multiply", y=constant("same_group", need.dtype)),
        need.but(groups=1),
    ]
