"""Figures as inline SVG. They take the text's own colour, so that they suit any theme and any notebook."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from conformance.report import text

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _TOP = 760, 250, 46, 26, 22
_BAD, _GOOD, _LOWEST = "#d9453d", "#3f9268", -9
_MAP_SIZE = 224


def _svg(width: float, height: float, title: str, parts: Sequence[Markup]) -> Markup:
    return Markup(
        '<svg role="img" aria-label="{}" viewBox="0 0 {:g} {:g}" width="{:g}" style="max-width:100%;height:auto" '
        'font-size="11" fill="currentColor">{}</svg>'
    ).format(title, width, height, width, Markup().join(parts))


def against_limits(points: Sequence[tuple[str, float, float]]) -> Markup:
    """A dot for each name's value, on a log scale, over a band that reaches up to its limit."""
    values = [value for _, *both in points for value in both if value > 0]
    low = max(math.floor(math.log10(min(values, default=1))), _LOWEST)
    high = max(math.ceil(math.log10(max(values, default=1))), low + 2)
    room, floor = (_WIDTH - _LEFT - 8) / len(points), _HEIGHT - _BOTTOM

    def y(value: float) -> float:
        return round(floor - (math.log10(max(value, 10.0**low)) - low) / (high - low) * (floor - _TOP), 1)

    parts = [
        Markup(
            '<path d="M{0} {1}H{2}" stroke="currentColor" opacity=".12"/><text x="{3}" y="{4}" text-anchor="end">{5}</text>'
        ).format(
            _LEFT,
            y(10.0**power),
            _WIDTH - 8,
            _LEFT - 6,
            y(10.0**power) + 4,
            text.number(10.0**power) if power >= 0 else f"1e{power}",
        )
        for power in range(low, high + 1, math.ceil((high - low) / 10))
    ]
    band = "".join(f"V{y(limit)}H{_LEFT + (place + 1) * room:.1f}" for place, (_, _, limit) in enumerate(points))
    parts.append(Markup('<path d="M{} {}{}V{}z" opacity=".16"/>').format(_LEFT, floor, band, floor))
    for place, (name, value, limit) in enumerate(points):
        parts.append(
            Markup(
                '<circle cx="{:.1f}" cy="{}" r="{:.1f}" fill="{}"><title>{}: {:.2g}, with a limit of {:.2g}</title></circle>'
            ).format(
                _LEFT + (place + 0.5) * room,
                y(value),
                min(max(room / 2, 1.8), 4),
                _BAD if value > limit else _GOOD,
                text.line(name, 80),
                value,
                limit,
            )
        )
    label = Markup('<text x="{:.1f}" y="{}" text-anchor="{}"{}>{}</text>').format
    parts += [
        label(_LEFT, _HEIGHT - 8, "start", "", text.line(points[0][0], 50)),
        label(_WIDTH - 8, _HEIGHT - 8, "end", "", text.line(points[-1][0], 50)),
    ]
    if (first := next((place for place, (_, value, limit) in enumerate(points) if value > limit), None)) is not None:
        x = _LEFT + (first + 0.5) * room
        parts.append(
            Markup('<path d="M{:.1f} {}V{}" stroke="{}" stroke-dasharray="3 3"/>').format(x, _TOP - 6, floor, _BAD)
        )
        parts.append(
            label(
                x,
                _TOP - 10,
                "start" if x < _WIDTH / 2 else "end",
                Markup(' font-weight="600"'),
                text.line(points[first][0], 60),
            )
        )
    return _svg(_WIDTH, _HEIGHT, "The difference, layer by layer", parts)


def heat_map(rows: Sequence[Sequence[float]]) -> Markup:
    """Of shares from 0 to 1."""
    side = _MAP_SIZE / max(len(rows), len(rows[0])) * (1 if len(rows) > 1 else 2)
    tall = side if len(rows) > 1 else 24
    width, height = side * len(rows[0]), tall * len(rows)
    cell = Markup('<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" opacity="{:.2f}"/>').format
    cells = (
        cell(x * side, y * tall, side, tall, 0.1 + 0.9 * share)
        for y, row in enumerate(rows)
        for x, share in enumerate(row)
        if share > 0
    )
    frame = Markup('<rect width="{:.1f}" height="{:.1f}" opacity=".07"/>').format(width, height)
    drawn = Markup('<g fill="{}" shape-rendering="crispEdges">{}</g>').format(_BAD, Markup().join(cells))
    return _svg(round(width, 1), round(height, 1), "Where in the feature map the difference lies", [frame, drawn])
