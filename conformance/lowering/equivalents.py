"""Other operations that give the same answer at a given shape, for APIs that cannot spell the one asked for."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.geometry import Sliding, explicit_padding, output_shape, pooled_axes
from conformance.core.operation import WINDOWED, Operation


def equivalents(operation: Operation, shape: Shape) -> Iterator[Operation]:
    """The operation itself, then rewrites, those likelier to hold at other shapes first. An invalid one has none."""
    yield operation
    if operation.op == "pad":
        # A pad means the same in both layouts, but an API that pads only spatial axes needs to be told one.
        yield replace(operation, layout=operation.other_layout)
        return
    try:
        output_shape(operation, shape)
    except InvalidCase:
        return
    seen = {operation}
    for geometry in _geometries(operation, shape):
        for candidate in (geometry, *_divisors(geometry, shape)):
            if candidate not in seen and _same_answer(operation, candidate, shape):
                seen.add(candidate)
                yield candidate


def holds_at(operation: Operation, equivalent: Operation, shape: Shape) -> bool:
    """Whether an equivalent that was found at one shape is also one at this shape."""
    if operation.op in WINDOWED:
        return _same_answer(operation, equivalent, shape)
    return equivalent in equivalents(operation, shape)


def _geometries(operation: Operation, shape: Shape) -> Iterator[Operation]:
    yield operation
    if operation.op not in WINDOWED:
        sizes = [operation.full_shape(shape)[axis] for axis in operation.axes]
        wanted = zip(sizes, operation.output_size, strict=True)
        yield replace(operation, output_size=tuple(size if length is None else length for size, length in wanted))
        return
    # A window of one cell has no gaps.
    gaps = zip(operation.kernel, operation.dilation, strict=True)
    operation = replace(operation, dilation=tuple(dilation if kernel > 1 else 1 for kernel, dilation in gaps))
    yield operation
    pairs = explicit_padding(operation, shape)
    floor = replace(operation, ceil_mode=False)
    if operation.ceil_mode:
        # Padding short of a whole window leaves out, at every size, the window that would start beyond the input.
        each = zip(pairs, operation.kernel, operation.stride, operation.dilation, strict=True)
        yield replace(floor, padding=tuple((begin, min(end + s - 1, (k - 1) * d)) for (begin, end), k, s, d in each))
    yield replace(floor, padding=pairs)
    axes = [axis for i, axis in enumerate(pooled_axes(operation, shape)) if i in operation.axes]
    yield replace(floor, padding=tuple((a.begin, a.overreach) for a in axes if isinstance(a, Sliding)))
    for padding in ("valid", "same", "same_lower"):
        yield replace(floor, padding=padding)
    symmetric = tuple((begin, begin) for begin, _ in pairs)
    yield replace(floor, padding=symmetric)
    yield replace(operation, padding=symmetric, ceil_mode=True)


def _divisors(operation: Operation, shape: Shape) -> Iterator[Operation]:
    if operation.op == "avg_pool":
        yield replace(operation, count_include_pad=not operation.count_include_pad)


def _same_answer(one: Operation, other: Operation, shape: Shape) -> bool:
    def essence(operation: Operation) -> list[tuple[int, ...]]:
        inclusive = operation.count_include_pad and operation.divisor is None
        return [
            (a.length, a.begin, a.begin * inclusive, min(a.end, a.overreach) * inclusive)
            for a in pooled_axes(operation, shape)
            if isinstance(a, Sliding)
        ]

    try:
        return one.op not in WINDOWED or essence(one) == essence(other)
    except InvalidCase:
        return False
