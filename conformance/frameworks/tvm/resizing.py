"""Resizing in TVM: Relax's operators, which follow ONNX's, and TOPI's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import REQUIRED, Api, Choice, Draft, Flag, Input, Meaning, NotInvolved, Number
from conformance.frameworks import beyond, resizing
from conformance.frameworks.resizing import UNCENTRED, Extent, Filter, Side
from conformance.frameworks.spellings import Parameters
from conformance.frameworks.tvm.layouts import layout, other_layout

_METHODS = {"nearest_neighbor": "nearest", "linear": "linear", "cubic": "cubic"}
_COORDINATES = resizing.words("coordinates", "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
_ROUNDINGS = {rule: rule for rule in resizing.ROUNDINGS}
_OTHER_COORDINATES = beyond.one_of("coordinate_transformation_mode", "tf_crop_and_resize", "tf_half_pixel_for_nn")


def _usual_rounding(neutral: Mapping[str, Any]) -> str:
    return "round_prefer_ceil" if neutral.get("coordinates") == "align_corners" else "floor"


@dataclass(frozen=True)
class _Rounding(Choice):
    turn = 2

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(_usual_rounding(draft.neutral) if value == "" else value, draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return super().lower(meaning, draft) if meaning.mode == "nearest" else self.default

    def explain(self, value: Any) -> str:
        return "floor, but round with align_corners" if value == "" else ""


@dataclass(frozen=True)
class _UsualRounding(Input):
    """The input of an API that leaves the rounding to the coordinates."""

    turn = 4

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        draft.neutral["rounding"] = _usual_rounding(draft.neutral)


@dataclass(frozen=True)
class _Region(NotInvolved):
    """TOPI needs one, though only `tf_crop_and_resize` reads it."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return (0.0,) * (2 * draft.spatial)


def _resize(name: str, rank: int, start: Parameters, cubic: str, rounding: str, **end: NotInvolved) -> Api:
    parameters = {
        "data": Input(),
        **start,
        "layout": layout(rank),
        "method": Choice.of("mode", _METHODS, default="linear"),
        "coordinate_transformation_mode": _COORDINATES,
        "rounding_method": _Rounding.of("rounding", _ROUNDINGS | {"round": "round_prefer_ceil"}, default=rounding),
        f"{cubic}_alpha": Number("cubic_a", spelt=float, default=-0.75),
        f"{cubic}_exclude": Flag("exclude_outside", spelt=int, default=0),
        "extrapolation_value": NotInvolved(default=0.0),
        "out_dtype": NotInvolved(),
        **end,
    }
    rules = [other_layout(rank), _OTHER_COORDINATES, *(beyond.when(one, bool) for one in ("out_dtype", *end))]
    return Api(f"{name}.resize{rank}d", "resize", parameters, spatial=rank, beyond=rules)


def _relax(rank: int) -> Api:
    start: Parameters = {"size": Extent("size", forms=("spatial", "int", "single")), "roi": NotInvolved()}
    return _resize("tvm.relax.op.image", rank, start, "cubic", "round" if rank == 2 else "")


def _topi(rank: int) -> Api:
    start: Parameters = {"roi": _Region(default=REQUIRED), "size": Extent("size", forms=("spatial",))}
    return _resize("tvm.topi.image", rank, start, "bicubic", "", output_shape=NotInvolved())


def _upsampling(name: str, rank: int, words: Mapping[str, str], alignment: Parameters) -> Api:
    parameters = {
        "data": _UsualRounding(),
        **{f"scale_{letter}": Side("scale", entry) for entry, letter in enumerate("dhw"[-rank:])},
        "layout": layout(rank),
        "method": Filter.of("mode", {"nearest_neighbor": "nearest", **words}, default="nearest_neighbor"),
        **alignment,
        "output_shape": NotInvolved(),
    }
    fixed, rules = (
        {**UNCENTRED, "recomputed": True},
        [other_layout(rank), _OTHER_COORDINATES, beyond.when("output_shape", bool)],
    )
    return Api(f"tvm.topi.nn.{name}", "resize", parameters, spatial=rank, fixed=fixed, beyond=rules)


APIS = [
    *map(_relax, (2, 3)),
    *map(_topi, (1, 2, 3)),
    _upsampling("upsampling", 2, {"bilinear": "linear", "bicubic": "cubic"}, {"align_corners": resizing.ALIGN_CORNERS}),
    _upsampling("upsampling3d", 3, {"trilinear": "linear"}, {"coordinate_transformation_mode": _COORDINATES}),
]
