"""Ways to make a case a little smaller or plainer, boldest first."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conformance.core.dtypes import FLOATS, Array
from conformance.core.operation import FIRST, Operation

Candidate = tuple[Operation, Array]


def simpler(operation: Operation, x: Array) -> Iterator[Candidate]:
    """Each is strictly simpler, so that following them always ends. Some may be invalid."""
    if operation.missing_axes:
        yield operation.but(missing_axes=0), x.reshape(operation.full_shape(x.shape))
    yield from _without_axes(operation, x)
    yield from ((operation, smaller) for smaller in smaller_inputs(operation, x))
    for name, param in reversed(operation.parameters.items()):
        values = () if param.is_per_axis else param.simpler(getattr(operation, name))
        yield from ((operation.but(**{name: value}), x) for value in values if value != getattr(operation, name))
    if operation.layout != FIRST and operation.axes == operation.spatial_axes and not operation.dropped_axes:
        yield operation.but(layout=FIRST), np.moveaxis(x, -1, 1)
    for entry, axis in enumerate(operation.axes):
        for smaller in _smaller_entries(operation, entry):
            yield smaller, x
            if axis >= operation.missing_axes and x.shape[axis - operation.missing_axes] > 1:
                yield smaller, _cut(x, axis - operation.missing_axes, slice(-1))


def smaller_inputs(operation: Operation | None, x: Array) -> Iterator[Array]:
    """Simpler inputs for an unchanged call."""
    for axis, size in enumerate(x.shape):
        step = 1
        if operation and axis + operation.missing_axes in operation.axes:
            step = operation.reach[operation.axes.index(axis + operation.missing_axes)].period
        for length in dict.fromkeys((1, size - size // 2 // step * step, size - step, size - 1)):
            if 0 < length < size:
                yield _cut(x, axis, slice(length))
                if x.size <= 16 or not _all_finite(x):
                    yield _cut(x, axis, slice(-length, None))
    if x.dtype.name != "float32" and x.size <= 4096:
        with np.errstate(over="ignore"):
            plain = x.astype("float32")
        yield plain


def plainer_numbers(x: Array) -> Iterator[Array]:
    """The same shape with small whole numbers, keeping more and more of what may matter: specials, signs, order."""
    if x.size > 4096:
        return
    with np.errstate(all="ignore"):
        wide = x.astype("float64")
        counting = (np.arange(x.size).reshape(x.shape) % 100 + 1).astype("float64")
        ranks = np.unique(np.abs(wide), return_inverse=True)[1].reshape(x.shape) % 100 + 1
        finite = (counting, np.copysign(counting, wide), np.copysign(ranks, wide))
        options = [counting, *(np.where(np.isfinite(wide), numbers, wide) for numbers in finite)]
        plainer = [numbers.astype(x.dtype) for numbers in (*options, np.round(wide * 16), np.round(wide))]
    yield from plainer


def _all_finite(x: Array) -> bool:
    return x.dtype.name not in FLOATS or x.size > 1 << 20 or bool(np.isfinite(x).all())


def _cut(x: Array, axis: int, part: slice) -> Array:
    return x[(slice(None),) * axis + (part,)]


def _with(operation: Operation, entry: int, **entries: Any) -> Operation:
    """The operation with one axis's entry replaced in each of the named lists."""
    lists = operation.lists()
    return operation.but(
        **{name: (*lists[name][:entry], new, *lists[name][entry + 1 :]) for name, new in entries.items()}
    )


def _without_axes(operation: Operation, x: Array) -> Iterator[Candidate]:
    """With every axis but one left alone and cut to a single cell, then with just one axis so treated."""
    entries = range(len(operation.axes))
    for idle in (
        *([other for other in entries if other != entry] for entry in reversed(entries)),
        *([entry] for entry in entries),
    ):
        plain, kept = operation, {axis for entry, axis in enumerate(operation.axes) if entry not in idle}
        for entry in idle:
            plain = _with(plain, entry, **{name: operation.parameters[name].idle for name in operation.lists()})
        cut = x[tuple(slice(None if axis + operation.missing_axes in kept else 1) for axis in range(x.ndim))]
        if plain != operation or cut.shape != x.shape:
            yield plain, cut


def _smaller_entries(operation: Operation, entry: int) -> Iterator[Operation]:
    for name, entries in operation.lists().items():
        plainer = (value for value in operation.parameters[name].simpler(entries[entry]) if value != entries[entry])
        yield from (_with(operation, entry, **{name: value}) for value in plainer)
