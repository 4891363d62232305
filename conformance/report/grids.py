"""An example as two-dimensional pictures: its input with padding and window, and its outputs side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from conformance.core.operation import LAST, Operation
from conformance.operators import OPERATORS
from conformance.report import text
from conformance.results.changes import WrongCell
from conformance.results.parts import Cell
from conformance.results.records import CaseRecord, Example, Tensor, Window
from conformance.results.tensors import MAX_CELLS

_MAX_SIDE = 32
_MAX_RANK = 32


@dataclass(frozen=True)
class Box:
    value: Cell | None
    """None in the padding, and where the number was not recorded."""
    marked: bool = False
    """In the window of an input; wrong in an output."""
    place: Literal["input", "cropped", "padding", "beyond", "zero"] = "input"
    """`zero` is a cell of a gradient that is 0."""


@dataclass(frozen=True)
class Plane:
    label: str
    """Such as "[0, 1, :, :]"; empty where the plane is the whole tensor."""
    rows: list[list[Box]]

    @property
    def boxes(self) -> list[Box]:
        return [box for row in self.rows for box in row]


@dataclass(frozen=True)
class OutputPair:
    of: str
    """`values` or `indices`."""
    expected: list[Plane]
    actual: list[Plane]
    digits: int
    """Enough to tell the wrong cells from the right ones."""
    omitted: int
    """Planes that are not shown."""


def _positions(ranges: Sequence[Sequence[int]]) -> Iterator[tuple[int, ...]]:
    """Row-major, and lazy where `itertools.product` is not."""
    if not ranges:
        yield ()
    elif all(ranges):
        yield from ((first, *rest) for first in ranges[0] for rest in _positions(ranges[1:]))


def _cells(tensor: Tensor | None, of: str = "values") -> dict[tuple[int, ...], Cell]:
    """By position; empty where the numbers were not recorded."""
    flat = getattr(tensor, of, None)
    if not tensor or not flat or len(tensor.shape) > _MAX_RANK or min(tensor.shape, default=1) < 1:
        return {}
    if len(flat) != math.prod(tensor.shape):
        return {}
    return dict(zip(_positions([range(size) for size in tensor.shape]), flat, strict=True))


def wrong_cells(example: Example) -> list[WrongCell]:
    """The wrong cells that both outputs have, values before indices."""
    found = []
    of: Literal["values", "indices"]
    for of in ("values", "indices"):
        expected, actual = _cells(example.expected, of), _cells(example.actual, of)
        wrong = _wrong(example, of)
        found += [
            WrongCell(list(at), expected[at], actual[at], of=of) for at in actual if at in wrong and at in expected
        ]
    return found


def _wrong(example: Example, of: str) -> set[tuple[int, ...]]:
    expected, actual = _cells(example.expected, of), _cells(example.actual, of)
    if not example.expected or not example.actual or len(example.expected.shape) != len(example.actual.shape):
        return set()
    # Only the comparator knows the tolerance of values; indices have none.
    flagged = set(example.wrong)
    unequal = {
        at
        for flat, (at, value) in enumerate(actual.items())
        if at in expected and value != expected[at] and (of == "indices" or flat in flagged)
    }
    return unequal | _outside(actual, example.expected) | _outside(expected, example.actual)


def _outside(cells: dict[tuple[int, ...], Cell], other: Tensor) -> set[tuple[int, ...]]:
    return {at for at in cells if any(i >= size for i, size in zip(at, other.shape, strict=True))}


def _drawn_axes(example: Example, sizes: Sequence[int], spans: Sequence[int] = ()) -> list[int]:
    """At most two axes: those that a window spans, else the innermost spatial ones that have a length."""
    rank = len(sizes)
    last = _kind(example).has_channels and example.case.input.get("layout") == LAST
    inner_first = [*range(rank - 2, 0, -1), rank - 1, 0] if last and rank > 2 else list(range(rank - 1, -1, -1))
    long = [axis for axis in inner_first if sizes[axis] > 1] or inner_first[:1]
    return sorted(sorted(long, key=lambda axis: not spans or spans[axis] < 2)[:2])


def _plane(at: Sequence[int], ranges: dict[int, range]) -> list[list[tuple[int, ...]]]:
    """The positions of the rows that run through `at` along the given axes."""
    flat = list(_positions([ranges.get(axis, (i,)) for axis, i in enumerate(at)]))
    width = len(ranges[max(ranges)]) if ranges else 1
    return [flat[start : start + width] for start in range(0, len(flat), width or 1)]


def _label(at: Sequence[int], sizes: Sequence[int], axes: Sequence[int]) -> str:
    if all(size == 1 or axis in axes for axis, size in enumerate(sizes)):
        return ""
    return f"[{', '.join(':' if axis in axes else str(i) for axis, i in enumerate(at))}]"


def _window(example: Example) -> Window | None:
    """None also where a damaged record's window does not fit its input."""
    window, rank = example.window, len(example.input.shape)
    if window and len(window.cells) == len(window.padding) == rank and all(len(pair) == 2 for pair in window.padding):
        return window
    return None


def input_planes(example: Example, limit: int = 4) -> list[Plane]:
    """The planes of the input that the window touches, with their padding; without a window, the first few."""
    sizes, values, window = example.input.shape, _cells(example.input), _window(example)
    if len(sizes) > _MAX_RANK or not (values or window):
        return []
    padding = window.padding if window else [[0, 0]] * len(sizes)
    taken = window.cells if window else [[] for _ in sizes]
    full = [
        range(min([0, -begin, *cells]), max([size, size + end, *(i + 1 for i in cells)]))
        for size, (begin, end), cells in zip(sizes, padding, taken, strict=True)
    ]
    lengths = [span.stop - span.start for span in full]
    axes = _drawn_axes(example, lengths, [len(cells) for cells in taken])
    ranges = {axis: _around(full[axis], taken[axis]) for axis in axes}
    others = [(0,) if axis in axes else taken[axis] or range(size) for axis, size in enumerate(sizes)]

    def box(at: tuple[int, ...]) -> Box:
        marked = all(i in cells for i, cells in zip(at, taken, strict=True)) and window is not None
        if all(0 <= i < size for i, size in zip(at, sizes, strict=True)):
            kept = all(-b <= i < size + e for i, size, (b, e) in zip(at, sizes, padding, strict=True))
            return Box(values.get(at), marked, "input" if kept else "cropped")
        padded = all(-max(b, 0) <= i < size + max(e, 0) for i, size, (b, e) in zip(at, sizes, padding, strict=True))
        return Box(None, marked, "padding" if padded else "beyond")

    planes = []
    for at in islice(_positions(others), limit):
        whole = all(ranges[axis] == full[axis] for axis in axes)
        label = _label(at, lengths, axes) if whole else _slices(at, ranges)
        planes.append(Plane(label, [[box(position) for position in row] for row in _plane(at, ranges)]))
    return [plane for plane in planes if plane.rows]


def plain_planes(case: CaseRecord, tensor: Tensor, limit: int = 4) -> list[Plane]:
    """The first planes of any of a case's tensors, with nothing marked."""
    return input_planes(Example(case, call="", input=tensor, script=""), limit)


def _around(whole: range, cells: Sequence[int]) -> range:
    """As much of an axis as can be drawn, from just before the first of the cells."""
    start = max(whole.start, min(min(cells, default=whole.start) - 2, whole.stop - _MAX_SIDE))
    return range(start, min(whole.stop, start + _MAX_SIDE))


def comparisons(example: Example, limit: int = 4) -> list[OutputPair]:
    """The outputs' values, and their indices where those differ. Planes with a wrong cell are shown first."""
    found = []
    for of in ("values", "indices"):
        expected, actual, wrong = _cells(example.expected, of), _cells(example.actual, of), _wrong(example, of)
        if not (expected or actual) or (of == "indices" and not wrong & expected.keys() & actual.keys()):
            continue
        digits = text.digits_apart((expected[at], actual[at]) for at in wrong if at in expected and at in actual)
        sides = [_output_planes(example, tensor, of, wrong, limit) for tensor in (example.expected, example.actual)]
        (expected_planes, expected_count), (actual_planes, actual_count) = sides
        omitted = max(expected_count, actual_count, limit) - limit
        found.append(OutputPair(of, expected_planes, actual_planes, digits, omitted))
    return found


def _output_planes(
    example: Example, tensor: Tensor | None, of: str, wrong: set[tuple[int, ...]], limit: int
) -> tuple[list[Plane], int]:
    """The planes to show of one output, and how many it has. Both outputs are cut along the same axes."""
    if not tensor or not (cells := _cells(tensor, of)):
        return [], 0
    shapes = [
        side.shape for side in (example.expected, example.actual) if side and len(side.shape) == len(tensor.shape)
    ]
    sizes = [max(lengths) for lengths in zip(*shapes, strict=True)]
    axes = _drawn_axes(example, sizes)
    corners = (tuple(0 if axis in axes else i for axis, i in enumerate(at)) for at in (*sorted(wrong), *cells))
    starts = [at for at in dict.fromkeys(corners) if at in cells]

    def box(at: tuple[int, ...]) -> Box:
        return Box(cells[at], at in wrong, "zero" if example.case.is_gradient and cells[at] == 0 else "input")

    planes = []
    for at in sorted(starts[:limit]):
        rows = _plane(at, {axis: range(tensor.shape[axis]) for axis in axes})
        planes.append(Plane(_label(at, sizes, axes), [list(map(box, row)) for row in rows]))
    return planes, len(starts)


def described(tensor: Tensor) -> str:
    indices = "" if tensor.indices_shape is None else f", with indices of shape {text.shape(tensor.indices_shape)}"
    return f"{tensor.dtype} {text.shape(tensor.shape)}{indices}"


def contrast(example: Example) -> str:
    """How the answer departs, in figures; empty where there is no answer."""
    expected, actual = example.expected, example.actual
    if actual is None:
        return ""
    if expected is None:
        return f"gives {described(actual)}, expected an error" if example.case.invalid else ""
    if actual.shape != expected.shape:
        return f"gives shape {text.shape(actual.shape)}, expected {text.shape(expected.shape)}"
    if actual.indices_shape is not None:
        return f"gives indices of shape {text.shape(actual.indices_shape)}, expected {text.shape(expected.shape)}"
    if actual.dtype != expected.dtype:
        return f"gives {actual.dtype}, expected {expected.dtype}"
    for cell in wrong_cells(example)[:1]:
        right, given = text.numbers_apart(cell)
        kind = "index " if cell.of == "indices" else "a gradient of " if example.case.is_gradient else ""
        return f"gives {kind}{given}, expected {right}"
    if example.declared_shape is not None:
        return f"declares shape {text.shape(example.declared_shape)}, computes {text.shape(actual.shape)}"
    return ""


def declared_planes(example: Example) -> list[Plane]:
    """The declared output as empty cells, with those marked that the computed one lacks. Unknown lengths fit."""
    declared, actual = example.declared_shape, example.actual
    if declared is None or actual is None or not 0 < len(declared) == len(actual.shape) <= _MAX_RANK:
        return []
    sizes = [size if said is None else said for said, size in zip(declared, actual.shape, strict=True)]
    if min(sizes) < 1:
        return []
    # An axis whose lengths differ is drawn before any other.
    spans = [1 if said == size else 2 for said, size in zip(sizes, actual.shape, strict=True)]
    axes = _drawn_axes(example, [max(size, span) for size, span in zip(sizes, spans, strict=True)], spans)
    ranges = {axis: range(max(sizes[axis] - _MAX_SIDE, 0), sizes[axis]) for axis in axes}
    rows = _plane([0] * len(sizes), ranges)
    boxes = [
        [Box(None, any(i >= size for i, size in zip(at, actual.shape, strict=True))) for at in row] for row in rows
    ]
    is_whole = all(span.start == 0 for span in ranges.values())
    return [Plane(_label([0] * len(sizes), sizes, axes) if is_whole else _slices([0] * len(sizes), ranges), boxes)]


def caption(example: Example) -> str:
    """What the window holds, and its divisor; empty where there is no window."""
    window = _window(example)
    if window is None:
        return ""
    spans = list(zip(window.cells, example.input.shape, window.padding, strict=True))
    total = math.prod(len(cells) for cells in window.cells)
    inside = math.prod(sum(0 <= i < size for i in cells) for cells, size, _ in spans)
    output = f"output {text.shape(window.at)}"
    if not _kind(example).has_windows:
        source = (
            f"copies input {text.shape([cells[0] for cells in window.cells])}" if inside else "is not an input cell"
        )
        return f"By the definition, {output} {source}."
    padded = math.prod(sum(-begin <= i < size + end for i in cells) for cells, size, (begin, end) in spans)
    edge = "padding" if any(map(any, window.padding)) else "edge"
    kinds = {"of the input": inside, "of padding": padded - inside, f"beyond the {edge}": total - padded}
    counts = [(count, kind) for kind, count in kinds.items() if count]
    parts = [f"{count if place else text.counted(count, 'cell')} {kind}" for place, (count, kind) in enumerate(counts)]
    if not _is_defined(example, window):
        ending = " The definition has no such output."
    else:
        ending = f" The definition divides by {window.divisor}." if window.divisor else ""
    held = f"{'' if inside else 'only '}{text.listed(parts)}" if parts else "no cells"
    return f"The window of {output} holds {held}.{ending}"


def divisor(example: Example) -> int | None:
    window = _window(example)
    return window.divisor if window and _is_defined(example, window) else None


def _is_defined(example: Example, window: Window) -> bool:
    sizes = example.expected.shape if example.expected else []
    return all(i < size for i, size in zip(window.at, sizes, strict=False))


def drawn(plane: Plane, digits: int = 4, marks: str = "[]") -> list[str]:
    """A plane in plain text, marked cells between the two `marks`."""
    blanks = {"input": "?", "cropped": "?", "padding": ".", "beyond": "~"}
    words = [[blanks[b.place] if b.value is None else text.number(b.value, digits) for b in row] for row in plane.rows]
    width = max(len(word) for row in words for word in row)
    return [
        "".join(
            f"{marks[0]}{word:>{width}}{marks[1]}" if box.marked else f" {word:>{width}} "
            for word, box in zip(row, boxes, strict=True)
        ).rstrip()
        for row, boxes in zip(words, plane.rows, strict=True)
    ]


def wrong_map(example: Example) -> list[Plane]:
    """For an output too large to be recorded: where the wrong cells lie around the first of them."""
    actual = example.actual
    if not actual or not example.wrong or len(actual.shape) > _MAX_RANK or min(actual.shape, default=0) < 1:
        return []
    steps = [math.prod(actual.shape[axis + 1 :]) for axis in range(len(actual.shape))]
    first = [min(example.wrong) // step % size for step, size in zip(steps, actual.shape, strict=True)]
    ranges = {axis: _around(range(actual.shape[axis]), [first[axis]]) for axis in _drawn_axes(example, actual.shape)}
    wrong = set(example.wrong)
    # Nothing is known past the last listed cell, if the list was cut short there.
    known = max(wrong) if len(wrong) >= MAX_CELLS else math.inf
    flats = ([sum(i * step for i, step in zip(at, steps, strict=True)) for at in row] for row in _plane(first, ranges))
    rows = [[Box(None, flat in wrong) for flat in row] for row in flats if row[0] <= known]
    return [Plane(_slices(first, ranges), rows)] if rows else []


def _slices(at: Sequence[int], ranges: dict[int, range]) -> str:
    parts = (f"{ranges[axis].start}:{ranges[axis].stop}" if axis in ranges else str(i) for axis, i in enumerate(at))
    return f"[{', '.join(parts)}]"


def _kind(example: Example) -> type[Operation]:
    """An operator from a later release is drawn as the first of ours."""
    return OPERATORS.get(example.case.op, next(iter(OPERATORS.values()))).parameters
