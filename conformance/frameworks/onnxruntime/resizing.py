"""ONNX's Resize, as opset 19 spells it, and Upsample. The dialect writes an older opset's node from the same call."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import Api, Choice, Draft, Flag, Input, Meaning, NotInvolved, Number, require
from conformance.frameworks import beyond, resizing
from conformance.frameworks.onnxruntime.operators import Axes, as_keywords
from conformance.frameworks.resizing import ASPECTS, COORDINATES, ROUNDINGS, UNCENTRED, WholeExtent, words

_SCALES, _SIZES = (WholeExtent(name, container=list, default=None) for name in ("scale", "size"))
_HALF_A_CELL_ON = {"floor": "round_prefer_ceil", "round_prefer_floor": "ceil"}
"""`tf_half_pixel_for_nn` lies half a cell beyond `half_pixel`, so these roundings of it are other roundings of that."""
AT_OPSET_10 = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
"""What Resize meant before it had these attributes."""


@dataclass(frozen=True)
class _ResizedAxes(Axes):
    """Written with sizes, so that the call holds for any batch."""

    turn = 0
    means = ("size",)

    def lift(self, value: Any, draft: Draft) -> None:
        own = Draft(draft.shape, draft.dtype, len(draft.shape), 0, draft.neutral)
        super().lift(value, own)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return [axis - meaning.missing_axes for axis in meaning.axes] if meaning.size else None


@dataclass(frozen=True)
class _Coordinates(Choice):
    turn = 2

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        if value == "tf_half_pixel_for_nn":
            require(draft.neutral["mode"] == "nearest" and draft.neutral["rounding"] in _HALF_A_CELL_ON, "another rule")
            draft.neutral["rounding"] = _HALF_A_CELL_ON[draft.neutral["rounding"]]


def _axes(arguments: Mapping[str, Any], rank: int) -> list[int] | None:
    axes = arguments.get("axes")
    return [axis % rank for axis in axes] if axes and rank and beyond.whole_numbers(axes) else None


def _other_axes(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    axes = _axes(arguments, len(shape))
    return _SCALES.other_axes(arguments["scales"], shape, axes) or _SIZES.other_axes(
        arguments.get("sizes"), shape, axes
    )


def _aspect_of_other_axes(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    """A common scale is that of all the named axes, which by default include the batch and the channels."""
    if arguments["keep_aspect_ratio_policy"] not in ("not_larger", "not_smaller") or not arguments["sizes"]:
        return None
    axes = _axes(arguments, len(shape)) or range(len(shape))
    found = resizing.arrangement([axis in axes for axis in range(len(shape))])
    return (
        None if found and found[0] - 2 == len(axes) else "keep_aspect_ratio_policy for other axes than the spatial ones"
    )


def _shifted_blend(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    is_read = arguments["mode"] == "nearest" and arguments["nearest_mode"] in tuple(_HALF_A_CELL_ON)
    is_shifted = arguments["coordinate_transformation_mode"] == "tf_half_pixel_for_nn"
    return "tf_half_pixel_for_nn with this mode or nearest_mode" if is_shifted and not is_read else None


def _blends_only(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return "antialias needs mode 'linear' or 'cubic'" if arguments["antialias"] and meaning.mode == "nearest" else None


def _aspect_needs_sizes(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    stray = arguments["keep_aspect_ratio_policy"] != "stretch" and meaning.scale
    return "keep_aspect_ratio_policy needs sizes" if stray else None


def _only_enlarges(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return None if min(meaning.scale) >= 1 else "scales must be at least 1"


_ANY_AXES: dict[str, Any] = {"ranks": range(1, 6), "any_layout": True}
APIS = [
    Api(
        "onnx.Resize",
        "resize",
        {
            "X": Input(),
            **as_keywords(
                roi=NotInvolved(),
                scales=_SCALES,
                sizes=_SIZES,
                antialias=Flag("antialias", spelt=int, default=0),
                axes=_ResizedAxes(default=None),
                coordinate_transformation_mode=_Coordinates.of(
                    "coordinates",
                    {rule: rule for rule in COORDINATES} | {"tf_half_pixel_for_nn": "half_pixel"},
                    default="half_pixel",
                ),
                cubic_coeff_a=Number("cubic_a", spelt=float, default=-0.75),
                exclude_outside=Flag("exclude_outside", spelt=int, default=0),
                extrapolation_value=NotInvolved(default=0.0),
                keep_aspect_ratio_policy=words("aspect", *ASPECTS),
                mode=words("mode", "nearest", "linear", "cubic"),
                nearest_mode=words("rounding", *ROUNDINGS),
            ),
        },
        rules=[_blends_only, _aspect_needs_sizes],
        beyond=[
            beyond.many_axes,
            beyond.one_of("coordinate_transformation_mode", "tf_crop_and_resize"),
            _shifted_blend,
            _other_axes,
            _aspect_of_other_axes,
        ],
        defaults_before={11: AT_OPSET_10},
        **_ANY_AXES,
    ),
    Api(
        "onnx.Upsample",
        "resize",
        {
            "X": Input(),
            **as_keywords(scales=WholeExtent("scale", container=list), mode=words("mode", "nearest", "linear")),
        },
        fixed=UNCENTRED,
        rules=[_only_enlarges],
        beyond=[beyond.many_axes, _other_axes],
        replaced_by=("onnx.Resize",),
        **_ANY_AXES,
    ),
]
