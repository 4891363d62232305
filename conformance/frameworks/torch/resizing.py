"""Resizing in PyTorch: `interpolate`, its older names, and the `Upsample` layers."""

from typing import Any

from conformance.adapters import Api, Input
from conformance.frameworks import beyond, resizing
from conformance.frameworks.resizing import CORNERS, FLOOR, LINEAR, Extent, Filter, Switch
from conformance.frameworks.spellings import Parameters

_EXTENT: Parameters = {
    "size": Extent("size", default=None),
    "scale_factor": Extent("scale", forms=("int", "spatial"), default=None),
}
_METHOD: Parameters = {
    "mode": Filter(resizing.TORCH_FILTERS, ranks=resizing.TORCH_RANKS, default="nearest"),
    "align_corners": Switch.to(CORNERS, default=None),
}
_RECOMPUTE: Parameters = {"recompute_scale_factor": resizing.RECOMPUTE}
_OF_ANY_MODE: dict[str, Any] = {
    "rules": [resizing.corners_need_a_blend(None), resizing.recomputes_a_scale, resizing.antialiases_images],
    "beyond": [beyond.one_of("mode", "lanczos")],
}
_ALIGNED = LINEAR | {"coordinates": "align_corners"}


def _function(name: str, parameters: Parameters, **more: Any) -> Api:
    return Api(f"torch.nn.functional.{name}", "resize", {"input": Input(), **_EXTENT, **parameters}, **more)


def _layer(name: str, parameters: Parameters, **more: Any) -> Api:
    return Api(f"torch.nn.{name}", "resize", _EXTENT | parameters, applied={"input": Input()}, **more)


APIS = [
    _function("interpolate", _METHOD | _RECOMPUTE | {"antialias": Switch.to(resizing.ANTIALIAS)}, **_OF_ANY_MODE),
    _layer("Upsample", _METHOD | _RECOMPUTE, **_OF_ANY_MODE),
    _layer("UpsamplingNearest2d", {}, spatial=2, fixed=FLOOR),
    _layer("UpsamplingBilinear2d", {}, spatial=2, fixed=_ALIGNED),
    _function("upsample", _METHOD, **_OF_ANY_MODE),
    _function("upsample_nearest", {}, fixed=FLOOR),
    _function("upsample_bilinear", {}, spatial=2, fixed=_ALIGNED),
]
