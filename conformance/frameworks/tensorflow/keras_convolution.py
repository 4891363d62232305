"""Keras's convolutions, as layers and as functions of `keras.ops`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    Api,
    Call,
    Choice,
    Composite,
    Draft,
    Flag,
    Input,
    Loading,
    Meaning,
    NotInvolved,
    Number,
    Parameter,
    PerAxis,
    Weights,
    X,
    require,
)
from conformance.frameworks.beyond import when
from conformance.frameworks.convolving import GROUPS, crop_to, extents, leaves_gaps, output_padding_below
from conformance.frameworks.spellings import Forms, Parameters
from conformance.frameworks.tensorflow.keras import FORMAT, layer
from conformance.frameworks.tensorflow.kinds import Algorithm

_FORMS: Forms = ("int", "spatial")
_WORDS = {"valid": "valid", "same": "same"}
_AS_A_LAYER: dict[str, Any] = {
    "loading": Loading(
        "layer.build(x.shape)\nlayer.weights[0].assign(w)",
        "layer.bias.assign(b)",
        traced=Loading(
            "layer.build(x.shape)\nbuilt, state = layer, [w]\nlayer = lambda x: built.stateless_call(state, [], x)[0]",
            "state.append(b)",
        ),
    ),
    "beyond": [when("activation", lambda activation: activation not in (None, "linear"))],
    # A traced function cannot make variables.
    "modes": ("default", "eager", "onednn"),
}


@dataclass(frozen=True)
class _DepthMultiplier(Parameter):
    means = ("out_channels", "groups")
    form = "outputs for each input channel"

    def lift(self, value: Any, draft: Draft) -> None:
        require(type(value) is int, "a whole number")
        draft.neutral.update(groups=draft.channels, out_channels=draft.channels * value)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return meaning.out_channels // max(draft.channels, 1)


@dataclass(frozen=True)
class _TransposedPadding(Choice):
    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return "valid" if meaning.is_unpadded else "same"


@dataclass(frozen=True)
class _OutputPadding(PerAxis):
    """Given with `same`, even as 0, it makes the length `(n - 1) * stride + extent % 2 + output_padding`."""

    turn = 4

    def lift(self, value: Any, draft: Draft) -> None:
        if value is None:
            return
        super().lift(value, draft)
        if draft.neutral["padding"] == "same":
            extra = draft.per_axis("output_padding", 0)
            draft.neutral["output_padding"] = 0
            crop_to(draft, [least + more for least, more in zip(_shortest_same(draft), extra, strict=True)])

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        extra = meaning.output_padding
        if meaning.pads_same or (meaning.is_unpadded and not any(extra) and not leaves_gaps(meaning)):
            return None
        if not meaning.is_unpadded:
            lengths = draft.spatial_part(meaning.but(layout=draft.layout).output_shape(draft.shape))
            extra = [length - least for length, least in zip(lengths, _shortest_same(draft), strict=True)]
            each = zip(extra, meaning.extents, meaning.stride, strict=True)
            # TensorFlow takes only the lengths that a forward SAME maps back to the input's.
            if not all(0 <= more < stride and extent % 2 + more > 0 for more, extent, stride in each):
                return None
        return extra[0] if len(set(extra)) == 1 else tuple(extra)

    def explain(self, value: Any) -> str:
        return "inferred" if value is None else ""


def _shortest_same(draft: Draft) -> list[int]:
    each = zip(draft.sizes, draft.per_axis("stride", 1), extents(draft), strict=True)
    return [(size - 1) * stride + extent % 2 for size, stride, extent in each]


def _ones(neutral: str, rank: int = 1) -> PerAxis:
    return PerAxis(neutral, forms=_FORMS, default=1 if rank == 1 else (1,) * rank)


def _variables(kernel: str) -> Parameters:
    """What every layer ends with."""
    unset = (
        f"{kernel}_regularizer",
        "bias_regularizer",
        "activity_regularizer",
        f"{kernel}_constraint",
        "bias_constraint",
    )
    return {
        "activation": NotInvolved(),
        "use_bias": Flag("bias", default=True),
        f"{kernel}_initializer": NotInvolved(default="glorot_uniform"),
        "bias_initializer": NotInvolved(default="zeros"),
        **dict.fromkeys(unset, NotInvolved()),
    }


_PADDING = Algorithm.of("padding", _WORDS, default="valid", any_case=True)
_CROPPING: Parameters = {"padding": _TransposedPadding.of("padding", _WORDS, default="valid", any_case=True)}
_EXTRA: Parameters = {"output_padding": _OutputPadding("output_padding", forms=_FORMS, default=None)}
_LAYOUT: Parameters = {"data_format": FORMAT}
_LIMITS = [output_padding_below("stride")]


def _layers(rank: int) -> Iterator[Api]:
    window: Parameters = {"kernel_size": PerAxis("kernel", forms=_FORMS), "strides": _ones("stride", rank)}
    start: Parameters = {"filters": Number("out_channels"), **window}
    dilation: Parameters = {"dilation_rate": _ones("dilation", rank)}
    causal = Algorithm.of("padding", _WORDS | {"causal": "causal"}, default="valid", any_case=True)
    own = start | {"padding": causal if rank == 1 else _PADDING} | _LAYOUT | dilation | {"groups": GROUPS}
    yield layer(f"Conv{rank}D", rank, "conv", own | _variables("kernel"), fixed={"weight_order": "KIO"}, **_AS_A_LAYER)
    if rank < 3:
        own = window | {"padding": _PADDING, "depth_multiplier": _DepthMultiplier(default=1)} | _LAYOUT | dilation
        own |= _variables("depthwise")
        yield layer(f"DepthwiseConv{rank}D", rank, "conv", own, fixed={"weight_order": "KIM"}, **_AS_A_LAYER)
    own = start | _CROPPING | (_LAYOUT | _EXTRA if rank == 3 else _EXTRA | _LAYOUT) | dilation | _variables("kernel")
    fixed = {"weight_order": "KOI"}
    yield layer(f"Conv{rank}DTranspose", rank, "conv_transpose", own, fixed=fixed, limits=_LIMITS, **_AS_A_LAYER)


def _function(name: str, op: str, kernel: Weights, padding: Parameters, **more: Any) -> Api:
    start = {"inputs": Input(), "kernel": kernel, "strides": _ones("stride")}
    return Api(f"tf.keras.ops.{name}", op, start | padding | _LAYOUT | {"dilation_rate": _ones("dilation")}, **more)


def _separable(rank: int) -> Composite:
    """A depthwise convolution without a bias, and then a dense one whose kernel is one cell."""
    by_name = {api.name.rpartition(".")[2]: api for api in _layers(rank)}
    depthwise, dense = by_name[f"DepthwiseConv{rank}D"], by_name[f"Conv{rank}D"]
    window = ("kernel_size", "strides", "padding", "data_format", "dilation_rate", "depth_multiplier")
    own = {"filters": dense.parameters["filters"], **{name: depthwise.parameters[name] for name in window}}
    own |= {name: dense.parameters[name] for name in ("activation", "use_bias")}
    for setting in ("initializer", "regularizer", "constraint"):
        owners = ("depthwise", "pointwise", "bias", *(["activity"] if setting == "regularizer" else []))
        own |= {f"{owner}_{setting}": NotInvolved() for owner in owners}

    def parts(given: Mapping[str, Any]) -> dict[str, Call]:
        def chosen(*names: str) -> dict[str, Any]:
            return {name: given[name] for name in (*names, "data_format", "dtype") if name in given} | {"inputs": X}

        return {
            "depthwise": depthwise.call(chosen(*window) | {"use_bias": False}),
            "pointwise": dense.call(chosen("filters", "activation", "use_bias") | {"kernel_size": 1}),
        }

    return Composite(layer(f"SeparableConv{rank}D", rank, "conv", own), parts)


LAYERS = [api for rank in (1, 2, 3) for api in _layers(rank)]
COMPOSITES = [_separable(1), _separable(2)]
FUNCTIONS = [
    _function("conv", "conv", Weights("KIO", infers_groups=True), {"padding": _PADDING}),
    _function("depthwise_conv", "conv", Weights("KIM"), {"padding": _PADDING}, ranks=(3, 4)),
    _function("conv_transpose", "conv_transpose", Weights("KOI"), _CROPPING | _EXTRA, limits=_LIMITS),
]
