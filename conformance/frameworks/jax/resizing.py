"""`jax.image.resize`, which is told the output's whole shape, and antialiases unless it is told not to."""

from collections.abc import Mapping
from typing import Any

from conformance.adapters import Api, Input, NotInvolved, Symbol
from conformance.frameworks import beyond, resizing
from conformance.frameworks.resizing import AREA, CENTRE, CUBIC, KEYS, LINEAR, Filter, Switch, WholeExtent

_SHAPE = WholeExtent("size")
_FILTERS: dict[str, Mapping[str, Any]] = {
    "nearest": CENTRE,
    **dict.fromkeys(("linear", "bilinear", "trilinear", "triangle"), LINEAR),
    **dict.fromkeys(("cubic", "bicubic", "tricubic"), KEYS),
    **dict.fromkeys(("cubic-pytorch", "bicubic-pytorch"), CUBIC),
    "area": AREA,
}
PRECISIONS = [Symbol(f"jax.lax.Precision.{name}") for name in ("DEFAULT", "HIGH", "HIGHEST")]
NAMED_METHODS = {
    f"jax.image.ResizeMethod.{word.upper().replace('-', '_')}": word
    for word in ("nearest", "linear", "lanczos3", "lanczos5", "cubic", "cubic-pytorch", "area")
}

APIS = [
    Api(
        "jax.image.resize",
        "resize",
        {
            "image": Input(),
            "shape": _SHAPE,
            "method": Filter(_FILTERS),
            "antialias": Switch.to(resizing.ANTIALIAS, default=True, matters=resizing.blends),
            "precision": NotInvolved(default=Symbol("Precision.HIGHEST")),  # As its signature shows it.
        },
        ranks=range(1, 6),
        any_layout=True,
        beyond=[
            beyond.many_axes,
            beyond.one_of("method", "lanczos3", "lanczos5"),
            lambda arguments, shape, dtype: _SHAPE.other_axes(arguments["shape"], shape),
            resizing.uneven_area(
                "method",
                lambda arguments, shape: list(
                    zip(shape, _SHAPE.entries(arguments["shape"], shape, None) or (), strict=False)
                ),
            ),
        ],
    )
]
