"""Padding in MindSpore. Flat lists start at the last axis, and lists of pairs at the first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import Api, Choice, Draft, Meaning, NotInvolved, Number, Parameter, Spelling, Widths, require
from conformance.frameworks import beyond
from conformance.frameworks.mindspore.forms import function, layer, primitive
from conformance.frameworks.spellings import (
    NUMPY_MODES,
    NUMPY_WIDTHS,
    TORCH_MODES,
    LastAxisFirst,
    Parameters,
    Rule,
    TypedFill,
    fill_needs_constant,
    spatial_axes_only,
)

_FLAT = [Spelling("flat_reversed", "trailing")]
_PAIRS = [Spelling("pairs", "all")]
_TENSOR = "mindspore.Tensor({}, mindspore.int64)"
_MIRRORS = {"REFLECT": "reflect", "SYMMETRIC": "symmetric"}
_LAYER_MODES = {"Zero": "constant", "Constant": "constant", "Reflection": "reflect", "Replication": "edge"}


@dataclass(frozen=True)
class Contiguous(Parameter):
    """Whether `PadV3` reads begin, end for each axis, or all the begins and then all the ends."""

    @property
    def form(self) -> str:
        return "True or False"

    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, bool), self.form)
        draft.neutral["contiguous"] = value


@dataclass(frozen=True)
class ContiguousOrNot(LastAxisFirst):
    def lift(self, value: Any, draft: Draft) -> None:
        if not draft.neutral["contiguous"] and isinstance(value, list | tuple) and len(value) % 2 == 0:
            half = len(value) // 2
            value = [width for pair in zip(value[:half], value[half:], strict=True) for width in pair]
        super().lift(value, draft)


@dataclass(frozen=True)
class ConstantValue(TypedFill):
    """Written even when it is 0: `PadV3` calls it optional, but needs it."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return meaning.value if meaning.mode == "constant" else self.default


def _reflects_two_axes(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    too_many = meaning.mode == "reflect" and len(arguments["padding"]) > 4
    return "mode 'reflect' is defined for the last one or two axes" if too_many else None


def _pad(name: str, first: str, widths: str, *rules: Rule) -> Api:
    parameters: Parameters = {
        widths: LastAxisFirst("pads", _FLAT),
        "mode": Choice.of("mode", TORCH_MODES, default="constant"),
        "value": Number("value", default=None, unset=(None,)),
    }
    rules = (spatial_axes_only(widths), fill_needs_constant("value", None, 0), *rules)
    return function(name, "pad", first, parameters, rules=rules)


def _layer(package: str, first: str, kind: str, n: int) -> Api:
    mode = _LAYER_MODES[kind]
    parameters: Parameters = {"padding": Widths("pads", [Spelling("int"), Spelling("flat_reversed")])}
    if kind == "Constant":
        parameters["value"] = Number("value")
    ranks = range(n, 9) if mode == "constant" else range(n + 1, n + 3)
    return layer(f"{package}.{kind}Pad{n}d", "pad", first, parameters, spatial=n, ranks=ranks, fixed={"mode": mode})


def _primitives() -> Iterator[Api]:
    yield primitive("Pad", "pad", "input_x", {"paddings": Widths("pads", _PAIRS)})
    yield primitive(
        "MirrorPad",
        "pad",
        "input_x",
        {"mode": Choice.of("mode", _MIRRORS, default="REFLECT")},
        {"paddings": Widths("pads", _PAIRS, wrap=_TENSOR)},
    )
    modes = {"constant": "constant", "reflect": "reflect", "edge": "edge", "circular": "wrap"}
    yield primitive(
        "PadV3",
        "pad",
        "x",
        {"mode": Choice.of("mode", modes, default="constant"), "paddings_contiguous": Contiguous(default=True)},
        {
            "paddings": ContiguousOrNot("pads", _FLAT, wrap=_TENSOR),
            "constant_value": ConstantValue("value", default=None, unset=(None,), wrap="mindspore.Tensor({}, x.dtype)"),
        },
        rules=[spatial_axes_only("paddings", unpadded=(2,))],
    )


APIS = [
    _pad("ops.pad", "input_x", "padding", _reflects_two_axes),
    function(
        "ops.mirror_pad",
        "pad",
        "input_x",
        {"paddings": Widths("pads", _PAIRS, wrap=_TENSOR), "mode": Choice.of("mode", _MIRRORS)},
    ),
    layer(
        "nn.Pad",
        "pad",
        "x",
        {
            "paddings": Widths("pads", _PAIRS),
            "mode": Choice.of("mode", {"CONSTANT": "constant", **_MIRRORS}, default="CONSTANT"),
        },
    ),
    *(_layer("nn", "x", kind, n) for n in (1, 2, 3) for kind in _LAYER_MODES if kind != "Zero" or n == 2),
    *_primitives(),
    function(
        "numpy.pad",
        "pad",
        "arr",
        {
            "pad_width": NUMPY_WIDTHS,
            "mode": Choice.of("mode", NUMPY_MODES, default="constant"),
            "stat_length": NotInvolved(),
            "constant_values": Number("value", default=0),
            "end_values": NotInvolved(default=0),
            "reflect_type": Choice({"even": {}}, default="even"),
        },
        beyond=beyond.NUMPY_PAD,
    ),
]
MINT = [
    _pad("mint.nn.functional.pad", "input", "pad"),
    *(_layer("mint.nn", "input", kind, n) for n in (1, 2, 3) for kind in _LAYER_MODES),
]
