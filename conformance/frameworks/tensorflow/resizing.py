"""Resizing in TensorFlow: `tf.image`, its operators and their wrappers of version 1, and Keras's layers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters import Api, Choice, Input, Meaning, NotInvolved
from conformance.frameworks import beyond, resizing
from conformance.frameworks.beyond import Beyond
from conformance.frameworks.resizing import (
    AREA,
    AS_IN_TENSORFLOW_1,
    CENTRE,
    KEYS,
    LINEAR,
    UNCENTRED,
    Extent,
    Filter,
    Side,
    Switch,
)
from conformance.frameworks.spellings import FIRST, LAST, Parameters
from conformance.frameworks.tensorflow.keras import FORMAT, layer
from conformance.frameworks.tensorflow.raw import raw_op

_SIZE = Extent("size", forms=("spatial",))
_FILTERS: dict[str, Mapping[str, Any]] = {"bilinear": LINEAR, "nearest": CENTRE, "bicubic": KEYS}
_OTHER_FILTERS = ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")
_ANTIALIAS = Switch.to(resizing.ANTIALIAS)
_KEEP_ASPECT = Switch.to({"aspect": "not_larger", "recomputed": True})
_NAME: Parameters = {"name": NotInvolved()}
_IMAGES: dict[str, Any] = {"spatial": 2, "ranks": (3, 4)}
_KERNELS = {"nearest_neighbor": "nearest", "bilinear": "linear", "bicubic": "cubic"}
_WORDS = {"BILINEAR": "bilinear", "NEAREST_NEIGHBOR": "nearest", "BICUBIC": "bicubic", "AREA": "area"}
NAMED_METHODS: dict[str, Any] = {
    **{f"tf.image.ResizeMethod.{name}": word for name, word in _WORDS.items()},
    **{f"tf.image.ResizeMethod.{word.upper()}": word for word in _OTHER_FILTERS},
    **{f"tf.compat.v1.image.ResizeMethod.{name}": number for number, name in enumerate(_WORDS)},
}


def _other_filter(name: str) -> Beyond:
    return beyond.when(name, lambda word: str(word).lower() in _OTHER_FILTERS)


def _lengths(arguments: Mapping[str, Any], shape: tuple[int, ...]) -> Sequence[Any]:
    size = arguments.get("size", (arguments.get("height"), arguments.get("width")))
    sizes = shape[-2:] if arguments.get("data_format") == FIRST else shape[-3:-1]
    return list(zip(sizes, size, strict=False)) if isinstance(size, list | tuple) else []


def _kept_aspect_of_area(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    is_area = arguments["method"] in ("area", 3) and (
        arguments["preserve_aspect_ratio"] or arguments.get("align_corners")
    )
    return "the method 'area' with preserve_aspect_ratio or align_corners" if is_area else None


def _image_function(name: str, own: Parameters) -> Api:
    rules = [_other_filter("method"), _kept_aspect_of_area, resizing.uneven_area("method", _lengths)]
    parameters = {"images": Input(), "size": _SIZE, **own, **_NAME}
    return Api(name, "resize", parameters, fixed={"layout": LAST}, beyond=rules, **_IMAGES)


def _of_version_1() -> Api:
    methods: list[Mapping[str, Any]] = [{"mode": mode, **UNCENTRED} for mode in ("linear", "nearest", "cubic")]
    methods.append(AREA)
    method = Filter({**dict(zip(_WORDS.values(), methods, strict=True)), **dict(enumerate(methods))}, default=0)
    own: Parameters = {"method": method, "align_corners": resizing.ALIGN_CORNERS, "preserve_aspect_ratio": _KEEP_ASPECT}
    return _image_function("tf.compat.v1.image.resize", own)


def _kernels() -> Iterator[Api]:
    for name, mode in _KERNELS.items():
        image: Parameters = {"images": Input(), "size": _SIZE}
        fixed = {"mode": mode, "layout": LAST, **UNCENTRED}
        more: dict[str, Any] = {"spatial": 2, "fixed": fixed, "rules": [resizing.one_alignment]}
        yield raw_op(f"Resize{name.title().replace('_', '')}", "resize", image | AS_IN_TENSORFLOW_1, **more)
        own = image | {"align_corners": resizing.ALIGN_CORNERS} | _NAME | AS_IN_TENSORFLOW_1
        yield Api(f"tf.compat.v1.image.resize_{name}", "resize", own, **more)


def _positive(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return None if min(meaning.scale) > 0 else "size must be at least 1"


def _upsampling_layers() -> Iterator[Api]:
    factors = Extent("scale", forms=("int", "spatial"), number=int)
    repeats: dict[str, Any] = {"fixed": {**CENTRE, "layout": LAST}, "rules": [_positive]}
    yield layer("UpSampling1D", 1, "resize", {"size": replace(factors, forms=("int",), default=2)}, **repeats)
    own: Parameters = {
        "size": replace(factors, default=(2, 2)),
        "data_format": FORMAT,
        "interpolation": Filter(_FILTERS, default="nearest", any_case=True),
    }
    yield layer("UpSampling2D", 2, "resize", own, rules=[_positive], beyond=[_other_filter("interpolation")])
    yield layer(
        "UpSampling3D", 3, "resize", {"size": replace(factors, default=(2, 2, 2)), "data_format": FORMAT}, **repeats
    )


_FITTING: Parameters = {
    **dict.fromkeys(("crop_to_aspect_ratio", "pad_to_aspect_ratio"), Choice({False: {}}, default=False)),
    "fill_mode": NotInvolved(default="constant"),
    "fill_value": NotInvolved(default=0.0),
}
_INTERPOLATION: Parameters = {"interpolation": Filter(_FILTERS | {"area": AREA}, default="bilinear")}
_BEYOND_KERAS = [
    _other_filter("interpolation"),
    resizing.uneven_area("interpolation", _lengths),
    *(beyond.when(f"{how}_to_aspect_ratio", bool) for how in ("crop", "pad")),
]
_SIDES: Parameters = {"height": Side("size", 0), "width": Side("size", 1)}

APIS = [
    _image_function(
        "tf.image.resize",
        {
            "method": Filter(_FILTERS | {"area": AREA}, default="bilinear"),
            "preserve_aspect_ratio": _KEEP_ASPECT,
            "antialias": _ANTIALIAS,
        },
    ),
    *_upsampling_layers(),
    layer(
        "Resizing",
        2,
        "resize",
        _SIDES | _INTERPOLATION | _FITTING | {"antialias": _ANTIALIAS, "data_format": FORMAT},
        applied={"data": Input(), "training": NotInvolved(default=True)},
        ranks=(3, 4),
        beyond=_BEYOND_KERAS,
    ),
    Api(
        "tf.keras.ops.image.resize",
        "resize",
        {
            "images": Input(),
            "size": _SIZE,
            **_INTERPOLATION,
            "antialias": _ANTIALIAS,
            **_FITTING,
            "data_format": FORMAT,
        },
        beyond=_BEYOND_KERAS,
        **_IMAGES,
    ),
    *_kernels(),
    _of_version_1(),
]
