"""The convolutions of `jax.lax`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from conformance.adapters import (
    REQUIRED,
    Api,
    Draft,
    Input,
    Meaning,
    NotInvolved,
    Parameter,
    PerAxis,
    Spelling,
    Weights,
    Widths,
    require,
)
from conformance.frameworks.beyond import Beyond, many_axes, when, whole_numbers
from conformance.frameworks.convolving import GROUPS, Shape, Unwritten, extents, leaves_gaps
from conformance.frameworks.spellings import FIRST, LAST, Parameters

PAIRS = [Spelling("pairs")]
_WORDS = {"VALID": "valid", "SAME": "same"}
_PADDING = Widths("padding", PAIRS, words=_WORDS | {"SAME_LOWER": "same_lower"}, any_case=True)
_STRIDES = PerAxis("stride", forms=("spatial",))
_DILATION = PerAxis("dilation", forms=("spatial",), default=None, none_means=1)
_PRECISION: Parameters = {"precision": NotInvolved(), "preferred_element_type": NotInvolved()}


def _reading(numbers: Any, rank: int) -> dict[str, str] | None:
    """The layout and the weights' order, if the strings say no more than that."""
    if not isinstance(numbers, list | tuple) or len(numbers) != 3 or not all(isinstance(one, str) for one in numbers):
        return None
    source, weights, output = numbers
    spatial = source.replace("N", "").replace("C", "")
    layout = {f"NC{spatial}": FIRST, f"N{spatial}C": LAST}.get(source)
    order = weights.replace(spatial, "K")
    fits = source == output and sorted(order) == sorted("OIK") and len(source) == rank
    return {"layout": layout, "weight_order": order} if layout and fits else None


@dataclass(frozen=True)
class _DimensionNumbers(Parameter):
    usual: Mapping[str, str]
    """What None means."""
    default: Any = field(default=None, kw_only=True)
    means = ("layout", "weight_order")
    form = "three strings such as ('NHWC', 'HWIO', 'NHWC')"

    def lift(self, value: Any, draft: Draft) -> None:
        reading = self.usual if value is None else _reading(value, draft.rank)
        require(reading is not None, self.form)
        draft.neutral.update(reading or {})

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        if meaning.layout == self.usual["layout"]:
            return None
        axes = "DHW"[-draft.spatial :]
        source, weights = (f"NC{axes}", f"OI{axes}") if meaning.layout == FIRST else (f"N{axes}C", f"{axes}IO")
        return source, weights, source

    def explain(self, value: Any) -> str:
        return self.usual["layout"].replace("_", " ") if value is None else ""


@dataclass(frozen=True)
class TransposeKernel(Parameter):
    """Off, the kernel is used as it is on the spread-out input, which is a mirrored transposed convolution."""

    default: Any = field(default=False, kw_only=True)
    means = ("mirrored",)
    form = "True or False"

    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, bool), self.form)
        draft.neutral["mirrored"] = not value
        if value:
            draft.neutral["weight_order"] = draft.neutral["weight_order"].translate(str.maketrans("IO", "OI"))

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return not meaning.mirrored


@dataclass(frozen=True)
class SpreadPadding(Widths):
    """Widths pad the spread-out input, so each crops `extent - 1 - width` cells of the output."""

    def lift(self, value: Any, draft: Draft) -> None:
        if isinstance(value, str) or draft.neutral.get("widths_crop"):
            super().lift(value, draft)
            return
        # `Widths` stores nothing for widths that are all 0, and here those crop too.
        draft.neutral["padding"] = [(0, 0)] * draft.rank
        super().lift(value, draft)
        draft.neutral["padding"] = _other_side(draft.spatial_part(draft.neutral["padding"]), draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        if meaning.pads_same or (meaning.is_unpadded and not leaves_gaps(meaning)):
            return "SAME" if meaning.pads_same else "VALID"
        return tuple(_other_side([(0, 0)] * draft.spatial if meaning.is_unpadded else meaning.padding, draft))


@dataclass(frozen=True)
class _WidthsCrop(Parameter):
    """Makes the widths those of the forward convolution, as other frameworks have them."""

    means = ("padding",)
    form = "True or False"

    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, bool), self.form)
        draft.neutral["widths_crop"] = value


def _other_side(pairs: Any, draft: Draft) -> list[tuple[int, int]]:
    """Turns widths that pad the spread-out input into widths that crop the output, or the other way round."""
    return [(extent - 1 - begin, extent - 1 - end) for extent, (begin, end) in zip(extents(draft), pairs, strict=True)]


@dataclass(frozen=True)
class InputDilation(Parameter):
    """Spreading the input out makes the call a mirrored transposed convolution. It is read, and never written."""

    turn = 5
    form = "None, or whole numbers from 1"

    def lift(self, value: Any, draft: Draft) -> None:
        entries = value if isinstance(value, list | tuple) else [1 if value is None else value] * draft.spatial
        require(whole_numbers(entries) and len(entries) == draft.spatial and min(entries) > 0, self.form)
        if max(entries) > 1:
            widths = draft.neutral.get("padding")
            pairs = draft.spatial_part(widths) if isinstance(widths, list | tuple) else [(0, 0)] * draft.spatial
            draft.neutral.update(op="conv_transpose", stride=entries, mirrored=True, padding=_other_side(pairs, draft))

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return None if self.default is REQUIRED else self.default


def any_above_one(value: Any) -> bool:
    entries = value if isinstance(value, list | tuple) else [value]
    return whole_numbers(entries) and max(entries, default=1) > 1


def spreads_and_more(dilation: str, *others: str) -> Beyond:
    """The rule that a spread-out input is out of scope together with a stride or groups, which the `others` name."""

    def rule(arguments: Mapping[str, Any], shape: Shape, dtype: str) -> str | None:
        other = next((name for name in others if any_above_one(arguments[name])), None)
        return f"{dilation} with {other}" if other and any_above_one(arguments[dilation]) else None

    return rule


def spread_needs_widths(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    is_worded = meaning.op == "conv_transpose" and isinstance(arguments["padding"], str)
    return "with a dilated input, padding must be widths and not a word" if is_worded else None


def _other_axes(arguments: Mapping[str, Any], shape: Shape, dtype: str) -> str | None:
    """JAX takes the axes in any order, and our operators only with channels first or last."""
    given = arguments["dimension_numbers"]
    is_valid = isinstance(given, list | tuple) and [len(set(str(one))) for one in given] == [len(shape)] * 3
    return f"dimension_numbers={given!r}" if is_valid and _reading(given, len(shape)) is None else None


_BEYOND = [many_axes, when("preferred_element_type", lambda dtype: dtype is not None)]
_START: Parameters = {"lhs": Input(), "rhs": Weights("OIK"), "window_strides": _STRIDES, "padding": _PADDING}

APIS = [
    Api(
        "jax.lax.conv_general_dilated",
        "conv",
        {
            **_START,
            "lhs_dilation": InputDilation(default=None),
            "rhs_dilation": _DILATION,
            "dimension_numbers": _DimensionNumbers({"layout": FIRST, "weight_order": "OIK"}),
            "feature_group_count": GROUPS,
            "batch_group_count": Unwritten({1: {}}, default=1),
            **_PRECISION,
            "out_sharding": NotInvolved(),
        },
        beyond=[
            *_BEYOND,
            _other_axes,
            spreads_and_more("lhs_dilation", "window_strides", "feature_group_count"),
            when("batch_group_count", any_above_one),
        ],
        rules=[spread_needs_widths],
    ),
    Api(
        "jax.lax.conv_with_general_padding",
        "conv",
        {
            **_START,
            "lhs_dilation": InputDilation(),
            "rhs_dilation": PerAxis("dilation", forms=("spatial",), none_means=1),
            **_PRECISION,
        },
        beyond=[*_BEYOND, spreads_and_more("lhs_dilation", "window_strides")],
        rules=[spread_needs_widths],
    ),
    Api("jax.lax.conv", "conv", _START | _PRECISION, beyond=_BEYOND),
    Api(
        "jax.lax.conv_transpose",
        "conv_transpose",
        {
            "lhs": Input(),
            "rhs": Weights("KIO"),
            "strides": _STRIDES,
            "padding": SpreadPadding("padding", PAIRS, words=_WORDS),
            "rhs_dilation": _DILATION,
            "dimension_numbers": _DimensionNumbers({"layout": LAST, "weight_order": "KIO"}),
            "transpose_kernel": TransposeKernel(),
            **_PRECISION,
            "use_consistent_padding": _WidthsCrop(default=False),
        },
        beyond=[*_BEYOND, _other_axes],
    ),
]
