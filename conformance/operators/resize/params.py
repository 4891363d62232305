"""The parameters of a resize, and those that samples try."""

import itertools
from collections.abc import Iterator
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.operation import FIRST
from conformance.core.param import Draw, Param, native_only, smaller_counts

MODES = ("nearest", "linear", "cubic")
COORDINATE_RULES = ("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "align_corners", "asymmetric")
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
ASPECTS = ("stretch", "not_larger", "not_smaller")

DEFAULT_METHOD: dict[str, Any] = {
    "mode": MODES[0],
    "coordinates": COORDINATE_RULES[0],
    "rounding": ROUNDINGS[0],
    "cubic_a": -0.75,
    "exclude_outside": False,
    "antialias": False,
}
"""The parameters that say what an output is made from. An API offers only some of their combinations."""
_KEYS = {"mode": "cubic", "cubic_a": -0.5, "exclude_outside": True}
_METHODS = [
    DEFAULT_METHOD | method
    for method in (
        {"mode": "linear"},
        {"coordinates": "asymmetric", "rounding": "floor"},
        {"rounding": "round_prefer_ceil"},
        {"mode": "linear", "coordinates": "align_corners"},
        {"mode": "cubic"},
        _KEYS,
        {"mode": "linear", "antialias": True, "exclude_outside": True},
        {**_KEYS, "antialias": True},
        {"mode": "linear", "coordinates": "asymmetric"},
        {"mode": "cubic", "coordinates": "align_corners"},
        {"mode": "cubic", "coordinates": "asymmetric"},
        {"coordinates": "align_corners", "rounding": "round_prefer_ceil"},
        {},
    )
]
"""Those that frameworks offer, the commonest first."""
_USUAL_METHODS = 8


def _to(size: Any) -> dict[str, Any]:
    return {"size": size, "scale": None, "recomputed": False}


def _by(scale: Any) -> dict[str, Any]:
    return {"size": None, "scale": scale}


def _draw_extent(draw: Draw) -> list[dict[str, Any]]:
    """A size and a scale, in either order, and last a scale that any API takes."""
    extents = [
        _to(draw.per_axis(1, 2, 3, 4, 5, 7, 8, 11, 14)),
        _by(draw.per_axis(0.5, 0.6, 0.75, 1, 1.1, 1.5, 2, 2.5, 3)),
    ]
    return [*draw.rng.sample(extents, 2), _by(draw.per_axis(1, 2, 2, 3))]


def _draw_method(draw: Draw) -> list[dict[str, Any]]:
    methods = [draw.pick(_METHODS), *draw.rng.sample(_METHODS, len(_METHODS))]
    return [method | extent for method, extent in itertools.product(methods, _draw_extent(draw))]


def _extent_levels(bound: int) -> list[dict[str, Any]]:
    return [one for step in range(1, bound + 1) for one in (_by(step - 0.5), _by(step), _to(step))]


def _word(name: str, words: tuple[str, ...], description: str, **fields: Any) -> Param:
    usual: dict[str, Any] = {
        "trait": f"{name} {{}}",
        "simpler": lambda value: words[:1],
        "others": lambda resize, shape: words,
        "levels": lambda bound: (),
        "draw": lambda draw: draw.sometimes(words, 6),
    }
    return Param(name=name, description=description, spelling="word", words=words, default=words[0], **usual | fields)


def _flag(name: str, description: str) -> Param:
    return Param(
        name=name,
        description=description,
        spelling="flag",
        default=False,
        trait=name,
        simpler=lambda value: [False],
        others=lambda resize, shape: [False, True],
        levels=lambda bound: (),
        draw=lambda draw: draw.sometimes([False, True], 6),
    )


SIZE = Param(
    name="size",
    description="The output's spatial sizes. Give this or scale.",
    spelling="per_axis",
    default=None,
    alternative="scale",
    idle=1,
    always_written=True,
    essential=True,
    simpler=smaller_counts,
    others=lambda resize, shape: [resize.size[::-1]] if resize.size else [],
    levels=_extent_levels,
    draw=_draw_extent,
    impossible=_to(-1),
)
SCALE = Param(
    name="scale",
    description="What each spatial size is multiplied by, and then rounded down. Give this or size.",
    spelling="factors",
    default=None,
    alternative="size",
    idle=1,
    always_written=True,
    essential=True,
    simpler=lambda scale: [plain for plain in (1, 2) if plain < scale or scale % 1],
    others=lambda resize, shape: [resize.scale[::-1]] if resize.scale else [],
    levels=lambda bound: (),
    draw=lambda draw: (),
    impossible=_by(-1),
)
MODE = _word(
    "mode",
    MODES,
    "Default: nearest.",
    dedicated=MODES,
    always_written=True,
    essential=True,
    simpler=lambda value: (),
    levels=lambda bound: _METHODS,
    draw=_draw_method,
)
COORDINATES = _word(
    "coordinates", COORDINATE_RULES, "Where in the input each output lies. Default: half_pixel.", always_written=True
)
ROUNDING = _word("rounding", ROUNDINGS, "Which cell mode nearest takes. Default: round_prefer_floor.")
CUBIC_A = Param(
    name="cubic_a",
    description="The slope of the cubic filter at a distance of 1. Default: -0.75.",
    spelling="number",
    default=-0.75,
    trait="cubic_a {}",
    simpler=lambda value: [-0.75],
    others=lambda resize, shape: [-0.75, -0.5],
    levels=lambda bound: (),
    draw=lambda draw: draw.sometimes([-0.5, -0.75, -1.0], 3),
)
EXCLUDE_OUTSIDE = _flag("exclude_outside", "Leave out the filter's taps beyond the border, and not repeat the border.")
ANTIALIAS = _flag("antialias", "Widen the filter along an axis that shrinks.")
ASPECT = _word(
    "aspect",
    ASPECTS,
    "With size: one scale for all axes, at which none is larger, or none smaller, than asked. Default: stretch.",
    others=lambda resize, shape: ASPECTS if resize.size else (),
    draw=lambda draw: draw.sometimes(ASPECTS[1:], 2),
)
RECOMPUTED = native_only(
    "recomputed",
    "The scale only gives the output's size, and the coordinates follow from the two sizes.",
    spelling="flag",
    default=False,
    draw=lambda draw: draw.sometimes([True], 4),
)


def resize_samples(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    spatial = len(shape) - 2
    sizes = shape[2:] if layout == FIRST else shape[1:-1]
    extents = [
        _to([size + 2 + axis for axis, size in enumerate(sizes)]),
        _by(2),
        _to(3),
        _by([1.5, 0.5, 1.7][-spatial:]),
    ]
    yield from (method | extent for extent in extents for method in _METHODS)
    yield from (method | _to(1) for method in _METHODS[:5])
    yield from (_by(1.7) | {"mode": "linear", "coordinates": rule} for rule in COORDINATE_RULES[1:3])
    yield _by(1.7) | {"rounding": "ceil"}
    yield _to(3) | {"mode": "linear", "antialias": True}
    yield _to(3) | {"mode": "linear", "aspect": "not_smaller"}


def usual_resizes(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    sizes = shape[2:] if layout == FIRST else shape[1:-1]
    larger, smaller = _to([size * 3 // 2 + 1 for size in sizes]), _to([size // 2 + 1 for size in sizes])
    for method in _METHODS[:_USUAL_METHODS]:
        yield from (method | extent for extent in ([smaller] if method["antialias"] else [_by(2), larger]))


def namesakes(mode: str) -> list[dict[str, Any]]:
    """The methods that frameworks call by this mode's name, when they are told nothing else."""
    return [one for one in _METHODS[:6] if one["mode"] == mode and one["coordinates"] != "align_corners"]
