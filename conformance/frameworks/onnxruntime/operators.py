"""ONNX's pooling operators and Pad. After the input, attributes and constant inputs alike are keywords."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Flag,
    Input,
    Meaning,
    Number,
    Parameter,
    PerAxis,
    Spelling,
    Widths,
    require,
)
from conformance.frameworks.beyond import many_axes
from conformance.frameworks.spellings import TypedFill


@dataclass(frozen=True)
class _CeilMode(Flag):
    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        # The specification's two formulas for auto_pad="VALID", with ceil_mode and without, are equal.
        if draft.neutral.get("padding") == "valid":
            draft.neutral["ceil_mode"] = False


@dataclass(frozen=True)
class _Outputs(Parameter):
    """How many of the node's outputs are asked for. Read after `storage_order`."""

    means = ("indices",)
    form = "1, or 2 to add the indices"

    def lift(self, value: Any, draft: Draft) -> None:
        require(type(value) is int and value in (1, 2), self.form)
        if value == 1:
            draft.neutral["indices"] = None

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return 2 if meaning.indices else 1


@dataclass(frozen=True)
class _WholeWindow(Input):
    """The input of a global pool that has no adaptive counterpart among the neutral operators."""

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        draft.neutral["kernel"] = draft.shape[2:]


@dataclass(frozen=True)
class Axes(Parameter):
    means = ("pads",)
    form = "distinct axes of the input"

    def lift(self, value: Any, draft: Draft) -> None:
        if value is not None:
            known = range(-draft.rank, draft.rank)
            require(isinstance(value, list | tuple) and all(type(a) is int and a in known for a in value), self.form)
            draft.neutral["axes"] = [axis % draft.rank for axis in value]
            require(len(set(draft.neutral["axes"])) == len(value), self.form)

    def explain(self, value: Any) -> str:
        return "every axis" if value is None else ""


@dataclass(frozen=True)
class _PadsOfAxes(Widths):
    def lift(self, value: Any, draft: Draft) -> None:
        axes = draft.neutral.get("axes", range(draft.rank))
        chosen = Draft(tuple(draft.shape[axis] for axis in axes), draft.dtype, len(axes), 0)
        super().lift(value, chosen)
        pairs = dict(zip(axes, chosen.neutral["pads"], strict=True))
        draft.neutral["pads"] = [pairs.get(axis, (0, 0)) for axis in range(draft.rank)]


@dataclass(frozen=True)
class _ValueAttribute(Number):
    """Pad's fill value before opset 11. Its default must not undo a `constant_value`."""

    def lift(self, value: Any, draft: Draft) -> None:
        if value != 0:
            super().lift(value, draft)


def _whole(number: float) -> float:
    return int(number) if float(number).is_integer() else number


def one_padding(given: Mapping[str, Any], meaning: Meaning) -> str | None:
    both = given["auto_pad"] != "NOTSET" and any(given["pads"] or ())
    return "pads cannot be used together with auto_pad" if both else None


def _integer_p(given: Mapping[str, Any], meaning: Meaning) -> str | None:
    return None if type(given["p"]) is int else "p is an integer attribute"


def _one_fill(given: Mapping[str, Any], meaning: Meaning) -> str | None:
    both = given["constant_value"] is not None and given["value"] != 0
    return "no opset has both value and constant_value" if both else None


def as_keywords(**kinds: Parameter) -> dict[str, Parameter]:
    return {name: replace(kind, keyword_only=True) for name, kind in kinds.items()}


def per_axis(neutral: str, **more: Any) -> PerAxis:
    return PerAxis(neutral, forms=("spatial",), container=list, **more)


AUTO_PAD = Choice(
    {
        "SAME_UPPER": {"padding": "same"},
        "SAME_LOWER": {"padding": "same_lower"},
        "NOTSET": {},
        "VALID": {"padding": "valid"},
    },
    default="NOTSET",
)
PADS = Widths("padding", [Spelling("begins_ends")], container=list, default=None)


def _windowed(**own: Parameter) -> dict[str, Parameter]:
    optional = {
        "auto_pad": AUTO_PAD,
        "ceil_mode": _CeilMode("ceil_mode", spelt=int, default=0),
        "dilations": per_axis("dilation", default=None, none_means=1),
        "pads": PADS,
        "strides": per_axis("stride", default=None, none_means=1),
        **own,
    }
    return {"X": Input(), **as_keywords(kernel_shape=per_axis("kernel"), **dict(sorted(optional.items())))}


_P = Number("p", default=2, spelt=_whole)
_STORAGE_ORDER = Choice.of("indices", {0: "tensor", 1: "tensor_transposed"}, default=0)

_POOLS = [
    Api(
        "onnx.MaxPool",
        "max_pool",
        _windowed(storage_order=_STORAGE_ORDER) | as_keywords(outputs=_Outputs(default=1)),
        rules=[one_padding],
    ),
    Api(
        "onnx.AveragePool",
        "avg_pool",
        _windowed(count_include_pad=Flag("count_include_pad", spelt=int, default=0)),
        rules=[one_padding],
    ),
    Api("onnx.LpPool", "lp_pool", _windowed(p=_P), rules=[one_padding, _integer_p]),
    Api("onnx.GlobalMaxPool", "adaptive_max_pool", {"X": Input()}, fixed={"output_size": 1}),
    Api("onnx.GlobalAveragePool", "adaptive_avg_pool", {"X": Input()}, fixed={"output_size": 1}),
    Api("onnx.GlobalLpPool", "lp_pool", {"X": _WholeWindow(), **as_keywords(p=_P)}, rules=[_integer_p]),
]
APIS = [
    *(replace(api, beyond=[many_axes]) for api in _POOLS),
    Api(
        "onnx.Pad",
        "pad",
        {
            "data": Input(),
            **as_keywords(
                pads=_PadsOfAxes("pads", [Spelling("begins_ends", "all")], container=list),
                constant_value=TypedFill(default=None, unset=(None,), wrap="{}"),
                axes=Axes(default=None),
                mode=Choice.of("mode", {m: m for m in ("constant", "reflect", "edge", "wrap")}, default="constant"),
                value=_ValueAttribute("value", default=0.0, removed=True),
            ),
        },
        rules=[_one_fill],
    ),
]
