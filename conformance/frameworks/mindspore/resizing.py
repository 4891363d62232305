"""Resizing in MindSpore. `ops.interpolate` reads as PyTorch's does, and runs kernels that follow TensorFlow 1."""

from collections.abc import Iterator, Mapping
from typing import Any

from conformance.adapters import Api, Meaning
from conformance.frameworks import resizing
from conformance.frameworks.mindspore.forms import function, layer, primitive
from conformance.frameworks.resizing import AS_IN_TENSORFLOW_1, FLOOR, LINEAR, UNCENTRED, Extent, Filter, Switch
from conformance.frameworks.spellings import Parameters

_RULES = [resizing.corners_need_a_blend(None), resizing.recomputes_a_scale]
_SIZE: Parameters = {"size": Extent("size", forms=("spatial",))}


def _parameters(filters: Mapping[str, Mapping[str, Any]]) -> Parameters:
    return {
        "size": Extent("size", default=None),
        "scale_factor": Extent("scale", forms=("int", "spatial"), number=float, default=None),
        "mode": Filter(filters, ranks=resizing.TORCH_RANKS | {"nearest-exact": [3, 4]}, default="nearest"),
        "align_corners": Switch.to(resizing.CORNERS, default=None),
        "recompute_scale_factor": resizing.RECOMPUTE,
    }


def _first(parameters: Parameters, count: int) -> Parameters:
    return dict(list(parameters.items())[:count])


def _scale_needs_recomputing(arguments: Mapping[str, Any], meaning: Meaning, shape: tuple[int, ...]) -> str | None:
    is_refused = meaning.scale and meaning.rank < 5 and not arguments["recompute_scale_factor"]
    return "takes a scale_factor for this mode only with recompute_scale_factor=True" if is_refused else None


def _primitives() -> Iterator[Api]:
    for name, mode in (("NearestNeighborV2", "nearest"), ("BilinearV2", "linear"), ("Bicubic", "cubic")):
        image: dict[str, Any] = {"spatial": 2, "fixed": {"mode": mode, **UNCENTRED}, "rules": [resizing.one_alignment]}
        yield primitive(f"Resize{name}", "resize", "image", AS_IN_TENSORFLOW_1, _SIZE, **image)
        if mode == "nearest":
            yield primitive("ResizeNearestNeighbor", "resize", "input_x", _SIZE | AS_IN_TENSORFLOW_1, **image)
    rules = resizing.words("coordinates", "align_corners", "half_pixel")
    yield primitive(
        "ResizeLinear1D", "resize", "x", {"coordinate_transformation_mode": rules}, _SIZE, spatial=1, fixed=LINEAR
    )
    extent: Parameters = {
        "output_size": Extent("size", forms=("spatial",), default=None),
        "scales": Extent("scale", forms=("spatial",), number=float, default=None),
    }
    yield primitive("UpsampleNearest3D", "resize", "x", {}, extent, spatial=3, fixed=FLOOR)
    corners: Parameters = {"align_corners": resizing.ALIGN_CORNERS}
    yield primitive("UpsampleTrilinear3D", "resize", "x", corners, extent, spatial=3, fixed=LINEAR)


_OWN = _parameters(resizing.TORCH_FILTERS | {"bicubic": resizing.KEYS})
_AS_TORCH = _parameters(
    {word: one for word, one in resizing.TORCH_FILTERS.items() if word not in ("area", "nearest-exact")}
)
_LIMITED: dict[str, Any] = {"rules": _RULES, "limits": [_scale_needs_recomputing]}

APIS = [
    function("ops.interpolate", "resize", "input", _OWN, **_LIMITED),
    function("ops.upsample", "resize", "input", _OWN, **_LIMITED),
    layer("nn.Upsample", "resize", "x", _OWN, **_LIMITED),
    *_primitives(),
]
MINT = [
    function("mint.nn.functional.interpolate", "resize", "input", _AS_TORCH, rules=_RULES),
    function("mint.nn.functional.upsample", "resize", "input", _first(_AS_TORCH, 4), rules=_RULES[:1]),
    layer("mint.nn.Upsample", "resize", "input", _AS_TORCH, rules=_RULES),
    *(
        layer(f"mint.nn.Upsampling{name}2d", "resize", "input", _first(_AS_TORCH, 2), spatial=2, fixed=method)
        for name, method in (("Nearest", FLOOR), ("Bilinear", LINEAR | resizing.CORNERS))
    ),
]
