"""Figures as inline SVG. They take the text's own colour, so that they suit any theme and any notebook."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from conformance.report import text

_WIDTH, _HEIGHT = 760, 250
_LEFT, _RIGHT, _TOP, _FLOOR = 46, _WIDTH - 8, 22, _HEIGHT - 26
_LOWEST_POWER = -9
_BAD, _GOOD = "#d9453d", "#3f9268"
_MAP_SIZE, _STRIP_HEIGHT = 224, 24


def _svg(width: float, height: float, title: str) -> Element:
    size = {"viewBox": f"0 0 {width:.0f} {height:.0f}", "width": f"{width:.0f}", "style": "max-width:100%;height:auto"}
    return Element("svg", {"role": "img", "aria-label": title, **size, "font-size": "11", "fill": "currentColor"})


def _add(parent: Element, tag: str, words: str = "", **attributes: str | float) -> Element:
    spelt = {name.replace("_", "-"): one if isinstance(one, str) else f"{one:.4g}" for name, one in attributes.items()}
    element = SubElement(parent, tag, spelt)
    element.text = text.line(words, 160) or None
    return element


def against_limits(points: Sequence[tuple[str, float, float]]) -> Markup:
    """A dot for each name's value, on a log scale, over a band that reaches up to its limit."""
    values = [value for _, *both in points for value in both if value > 0]
    low = max(math.floor(math.log10(min(values, default=1))), _LOWEST_POWER)
    high = max(math.ceil(math.log10(max(values, default=1))), low + 2)
    svg, room = _svg(_WIDTH, _HEIGHT, "The difference, layer by layer"), (_RIGHT - _LEFT) / len(points)

    def y(value: float) -> float:
        return round(_FLOOR - (math.log10(max(value, 10.0**low)) - low) / (high - low) * (_FLOOR - _TOP), 1)

    for power in range(low, high + 1, math.ceil((high - low) / 10)):
        _add(svg, "path", d=f"M{_LEFT} {y(10.0**power)}H{_RIGHT}", stroke="currentColor", opacity=0.12)
        _add(svg, "text", f"1e{power}" if power else "1", x=_LEFT - 6, y=y(10.0**power) + 4, text_anchor="end")
    band = "".join(f"V{y(limit)}H{_LEFT + place * room:.1f}" for place, (_, _, limit) in enumerate(points, 1))
    _add(svg, "path", d=f"M{_LEFT} {_FLOOR}{band}V{_FLOOR}z", opacity=0.16)
    middles, radius = [_LEFT + (place + 0.5) * room for place in range(len(points))], min(max(room / 2, 1.8), 4)
    for x, (name, value, limit) in zip(middles, points, strict=True):
        dot = _add(svg, "circle", cx=x, cy=y(value), r=radius, fill=_BAD if value > limit else _GOOD)
        _add(dot, "title", f"{text.line(name, 80)}: {value:.2g}, with a limit of {limit:.2g}")
    _add(svg, "text", text.line(points[0][0], 50), x=_LEFT, y=_HEIGHT - 8)
    _add(svg, "text", text.line(points[-1][0], 50), x=_RIGHT, y=_HEIGHT - 8, text_anchor="end")
    beyond = [(x, name) for x, (name, value, limit) in zip(middles, points, strict=True) if value > limit]
    for x, name in beyond[:1]:
        _add(svg, "path", d=f"M{x:.1f} {_TOP - 6}V{_FLOOR}", stroke=_BAD, stroke_dasharray="3 3")
        anchor = "start" if x < _WIDTH / 2 else "end"
        _add(svg, "text", text.line(name, 60), x=x, y=_TOP - 10, text_anchor=anchor, font_weight="600")
    return Markup(tostring(svg, "unicode"))


def heat_map(rows: Sequence[Sequence[float]]) -> Markup:
    """Of shares from 0 to 1. A single row is drawn as a strip."""
    wide = _MAP_SIZE / max(len(rows), len(rows[0])) * (1 if rows[1:] else 2)
    tall = wide if rows[1:] else _STRIP_HEIGHT
    width, height = wide * len(rows[0]), tall * len(rows)
    svg = _svg(width, height, "Where in the feature map the difference lies")
    _add(svg, "rect", width=width, height=height, opacity=0.07)
    cells = _add(svg, "g", fill=_BAD, shape_rendering="crispEdges")
    for y, row in enumerate(rows):
        for x, share in enumerate(row):
            if share:
                _add(cells, "rect", x=x * wide, y=y * tall, width=wide, height=tall, opacity=round(share, 2))
    return Markup(tostring(svg, "unicode"))
