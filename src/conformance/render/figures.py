"""Planes of numbers as SVG. Colours come from the page's styles, and no mark relies on colour alone."""

import math

from markupsafe import Markup

from conformance.render import text
from conformance.render.grids import Box, Plane

_ROW, _HEAT_CELL, _CHARACTER = 30, 12, 7.3
_MAX_WIDTH, _MAX_ROWS = 480, 12
_HEAT_WRAP = 32


def fits(planes: list[Plane], digits: int) -> bool:
    """Whether the planes can show their numbers. Otherwise they are drawn as heat maps."""
    width = _cell_width(planes, digits)
    return all(len(plane.rows) <= _MAX_ROWS and len(plane.rows[0]) * width <= _MAX_WIDTH for plane in planes)


def draw(planes: list[Plane], peers: list[Plane], mark: str, digits: int = 4) -> list[tuple[str, Markup]]:
    """Each plane's label and picture, to the same scale as `peers`. `mark` is `window`, `right` or `wrong`."""
    together = planes + peers
    if fits(together, digits):
        return [(plane.label, _numbers(plane, mark, digits, _cell_width(together, digits))) for plane in planes]
    # A stray -3.4e38 would flatten the scale, so cells are shaded by rank.
    finite = sorted({box.value for plane in together for box in plane.boxes if isinstance(box.value, int | float)})
    shades = {value: 0.06 + 0.64 * rank / max(len(finite) - 1, 1) for rank, value in enumerate(finite)}
    return [(plane.label, _heat(plane, mark, digits, shades)) for plane in planes]


def _cell_width(planes: list[Plane], digits: int) -> int:
    words = (text.number(box.value, digits) for plane in planes for box in plane.boxes if box.value is not None)
    return max(_ROW + 4, math.ceil(max(map(len, words), default=0) * _CHARACTER) + 14)


def _rect(box: Box, mark: str, x: int, y: int, width: int, height: int) -> Markup:
    kind = f"{box.place} {mark}" if box.marked else box.place
    return Markup('<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="3"/>').format(kind, x, y, width, height)


def _numbers(plane: Plane, mark: str, digits: int, width: int) -> Markup:
    parts = []
    for i, row in enumerate(plane.rows):
        for j, box in enumerate(row):
            parts.append(_rect(box, mark, j * width + 2, i * _ROW + 2, width - 3, _ROW - 3))
            if box.value is not None:
                label = Markup('<text class="{}" x="{}" y="{}">{}</text>')
                x, y = j * width + width // 2, i * _ROW + 20
                parts.append(label.format(mark if box.marked else "", x, y, text.number(box.value, digits)))
            elif box.place != "input":
                pattern = Markup('<rect fill="url(#{})" x="{}" y="{}" width="{}" height="{}" rx="3"/>')
                parts.append(pattern.format(box.place, j * width + 2, i * _ROW + 2, width - 3, _ROW - 3))
    return _svg(plane, mark, digits, len(plane.rows[0]) * width, len(plane.rows) * _ROW, parts)


def _heat(plane: Plane, mark: str, digits: int, shades: dict[int | float, float]) -> Markup:
    rows = plane.rows
    if len(rows) == 1:
        rows = [rows[0][start : start + _HEAT_WRAP] for start in range(0, len(rows[0]), _HEAT_WRAP)]
    side = _HEAT_CELL if len(rows[0]) > 20 or len(rows) > 20 else 18
    cell = Markup(
        '<rect class="heat" x="{}" y="{}" width="{}" height="{}" fill-opacity="{:.2f}"><title>{}</title></rect>'
    )
    parts = []
    for i, row in enumerate(rows):
        for j, box in enumerate(row):
            x, y, size = j * side + 2, i * side + 2, side - 2
            if box.value is None:
                parts.append(_rect(box, mark, x, y, size, size))
                continue
            shade = 1 if isinstance(box.value, str) else shades[box.value]
            parts.append(cell.format(x, y, size, size, shade, text.number(box.value, digits)))
            if box.marked:
                slash = f"m0 {size}l{size} -{size}" if mark == "wrong" else ""
                parts.append(
                    Markup('<path class="{0}" d="M{1} {2}h{3}v{3}h-{3}z{4}"/>').format(mark, x, y, size, slash)
                )
    return _svg(plane, mark, digits, len(rows[0]) * side, len(rows) * side, parts)


def _svg(plane: Plane, mark: str, digits: int, width: int, height: int, parts: list[Markup]) -> Markup:
    marked = [box.place if box.value is None else text.number(box.value, digits) for box in plane.boxes if box.marked]
    spoken = f"{len(plane.rows)} by {len(plane.rows[0])} cells"
    spoken += f"; {'in the window' if mark == 'window' else 'differing'}: {text.listed(marked)}" if marked else ""
    frame = Markup(
        '<svg class="plane" role="img" aria-label="{0}" width="{1}" height="{2}" viewBox="0 0 {1} {2}">{3}</svg>'
    )
    return frame.format(spoken, width + 2, height + 2, Markup().join(parts))
