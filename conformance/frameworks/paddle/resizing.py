"""Resizing in Paddle. It reads as PyTorch's does, with a layout and an `align_mode`."""

from collections.abc import Mapping
from typing import Any

from conformance.adapters import Api, Input, NotInvolved
from conformance.frameworks import resizing
from conformance.frameworks.paddle.formats import data_format
from conformance.frameworks.resizing import FLOOR, LINEAR, Extent, Filter, Switch
from conformance.frameworks.spellings import FIRST, FORMAT_LAYOUTS, DataFormat, Parameters, format_fits

_X = Input(aliases=("input",))
_FILTERS = {word: method for word, method in resizing.TORCH_FILTERS.items() if word != "nearest-exact"}
_FORMATS = {name: FORMAT_LAYOUTS[name] for name in ("NCW", "NWC", "NCHW", "NHWC", "NCDHW", "NDHWC")}
_EXTENT: Parameters = {
    "size": Extent("size", forms=("spatial",), container=list, default=None),
    "scale_factor": Extent("scale", forms=("int", "spatial"), container=list, default=None),
}
_METHOD: Parameters = {
    "mode": Filter(_FILTERS, ranks=resizing.TORCH_RANKS | {"nearest": [4, 5]}, any_case=True, default="nearest"),
    "align_corners": resizing.ALIGN_CORNERS,
    "align_mode": Switch.to(
        {"coordinates": "asymmetric"},
        default=0,
        spelt=int,
        matters=lambda neutral: all(neutral.get(name) == value for name, value in LINEAR.items()),
    ),
    "data_format": DataFormat.of("layout", {None: FIRST, **_FORMATS}, default=None, any_case=True),
}
_RECOMPUTE: Parameters = {"recompute_scale_factor": resizing.RECOMPUTE}
_NAME: Parameters = {"name": NotInvolved()}


_RULES = [format_fits, resizing.corners_need_a_blend(False), resizing.recomputes_a_scale, resizing.antialiases_images]


def _image_layer(name: str, method: Mapping[str, Any]) -> Api:
    parameters: Parameters = {
        **_EXTENT,
        "size": Extent("size", container=list, default=None),
        "data_format": data_format(2, any_case=True),
        **_NAME,
    }
    return Api(f"paddle.nn.Upsampling{name}2D", "resize", parameters, applied={"x": _X}, spatial=2, fixed=method)


_ANTIALIAS: Parameters = {"antialias": Switch.to(resizing.ANTIALIAS)}
APIS = [
    Api(
        "paddle.nn.functional.interpolate",
        "resize",
        {"x": _X, **_EXTENT, **_METHOD, **_RECOMPUTE, **_ANTIALIAS, **_NAME},
        rules=_RULES,
    ),
    Api("paddle.nn.functional.upsample", "resize", {"x": Input(), **_EXTENT, **_METHOD, **_NAME}, rules=_RULES),
    Api("paddle.nn.Upsample", "resize", _EXTENT | _METHOD | _RECOMPUTE | _NAME, applied={"x": Input()}, rules=_RULES),
    _image_layer("Nearest", FLOOR),
    _image_layer("Bilinear", LINEAR | {"coordinates": "align_corners"}),
]
