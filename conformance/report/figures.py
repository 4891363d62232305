"""Planes of numbers as SVG. Colours come from the page's styles, and no mark relies on colour alone."""

import math

from markupsafe import Markup, escape

from conformance.report import text
from conformance.report.grids import Box, Plane

_ROW, _CHARACTER = 32, 7.3
_MAX_WIDTH, _MAX_ROWS = 560, 12
_HEAT_WRAP = 32
_Drawing = tuple[int, int, str]
"""Width, height and SVG elements."""


def fits(planes: list[Plane], digits: int) -> bool:
    """Whether the planes can show their numbers. Otherwise they are drawn as heat maps."""
    width = _cell_width(planes, digits)
    return all(len(plane.rows) <= _MAX_ROWS and len(plane.rows[0]) * width <= _MAX_WIDTH for plane in planes)


def draw(
    planes: list[Plane], peers: list[Plane], mark: str, digits: int = 4, divisor: int | None = None
) -> list[tuple[str, Markup]]:
    """Each plane's label and picture, to the same scale as `peers`. `mark` is `window`, `right` or `wrong`."""
    together = planes + peers
    if fits(together, digits):
        drawings = [_numbers(plane, mark, digits, _cell_width(together, digits)) for plane in planes]
    else:
        drawings = [_heat(plane, mark, digits, _shades(together)) for plane in planes]
    if divisor and drawings:
        width, height, shapes = drawings[-1]
        label = f'<text class="divisor" x="{width + 10}" y="{height // 2 + 6}">÷ {divisor:d}</text>'
        drawings[-1] = width + 34 + 9 * len(str(divisor)), max(height, 20), shapes + label
    return [(plane.label, _svg(plane, mark, digits, drawing)) for plane, drawing in zip(planes, drawings, strict=True)]


def _shades(planes: list[Plane]) -> dict[int | float, float]:
    # A stray -3.4e38 would flatten the scale, so cells are shaded by rank.
    finite = sorted({box.value for plane in planes for box in plane.boxes if isinstance(box.value, int | float)})
    return {value: 0.06 + 0.64 * rank / max(len(finite) - 1, 1) for rank, value in enumerate(finite)}


def _cell_width(planes: list[Plane], digits: int) -> int:
    words = (text.number(box.value, digits) for plane in planes for box in plane.boxes if box.value is not None)
    return max(_ROW + 4, math.ceil(max(map(len, words), default=0) * _CHARACTER) + 14)


def _class_of(box: Box, mark: str) -> str:
    return f"{box.place} {mark if box.marked else ''}"


def _rect(box: Box, mark: str, x: int, y: int, width: int, height: int) -> str:
    frame = f'x="{x}" y="{y}" width="{width}" height="{height}" rx="3"'
    pattern = "" if box.place in ("input", "cropped", "zero") else f'<rect fill="url(#{box.place})" {frame}/>'
    return f'{pattern}<rect class="{_class_of(box, mark)}" {frame}/>'


def _numbers(plane: Plane, mark: str, digits: int, width: int) -> _Drawing:
    parts = []
    for i, row in enumerate(plane.rows):
        for j, box in enumerate(row):
            parts.append(_rect(box, mark, j * width + 2, i * _ROW + 2, width - 4, _ROW - 4))
            if box.value is not None:
                x, y, words = j * width + width // 2, i * _ROW + 19, escape(text.number(box.value, digits))
                parts.append(f'<text class="{_class_of(box, mark)}" x="{x}" y="{y}">{words}</text>')
    return len(plane.rows[0]) * width, len(plane.rows) * _ROW, "".join(parts)


def _heat(plane: Plane, mark: str, digits: int, shades: dict[int | float, float]) -> _Drawing:
    rows = plane.rows
    if len(rows) == 1:
        rows = [rows[0][start : start + _HEAT_WRAP] for start in range(0, len(rows[0]), _HEAT_WRAP)]
    side = 12 if max(len(rows), len(rows[0])) > 20 else 18
    parts, size = [], side - 2
    for i, row in enumerate(rows):
        for j, box in enumerate(row):
            x, y = j * side + 2, i * side + 2
            if box.value is None:
                parts.append(_rect(box, mark, x, y, size, size))
                continue
            shade = 1 if isinstance(box.value, str) else shades[box.value]
            parts.append(f'<rect class="heat" x="{x}" y="{y}" width="{size}" height="{size}" opacity="{shade:.2f}">')
            parts.append(f"<title>{escape(text.number(box.value, digits))}</title></rect>")
            if box.marked:
                slash = f"m0 {size}l{size} -{size}" if mark == "wrong" else ""
                parts.append(f'<path class="{mark}" d="M{x} {y}h{size}v{size}h-{size}z{slash}"/>')
    return len(rows[0]) * side, len(rows) * side, "".join(parts)


def _svg(plane: Plane, mark: str, digits: int, drawing: _Drawing) -> Markup:
    marked = [box.place if box.value is None else text.number(box.value, digits) for box in plane.boxes if box.marked]
    spoken = f"{len(plane.rows)} by {len(plane.rows[0])} cells"
    spoken += f"; {'in the window' if mark == 'window' else 'differing'}: {text.listed(marked)}" if marked else ""
    width, height, shapes = drawing
    size = f'width="{width + 2}" height="{height + 2}" viewBox="0 0 {width + 2} {height + 2}"'
    return Markup(f'<svg class="plane" role="img" aria-label="{escape(spoken)}" {size}>{shapes}</svg>')
