"""Convolution and unpooling in MindSpore. Layers default to `same`, and functions to `valid`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters import (
    Api,
    Bias,
    Choice,
    Draft,
    Flag,
    Loading,
    Meaning,
    NotInvolved,
    Number,
    PerAxis,
    Spelling,
    Symbol,
    Weights,
    Widths,
)
from conformance.frameworks.convolving import (
    AS_ATTRIBUTES,
    GROUPS,
    InChannels,
    Shape,
    leaves_gaps,
    like_torch,
    output_padding_below,
    steps,
    unpooling,
)
from conformance.frameworks.mindspore.forms import function, layer
from conformance.frameworks.mindspore.pooling import needs_pad_mode
from conformance.frameworks.spellings import FIRST, LAST, SYMMETRIC, Forms, Parameters

_BIAS = "layer.bias = mindspore.Parameter(b)"
_LOADING = Loading("layer.weight = mindspore.Parameter(w)", _BIAS, traced=AS_ATTRIBUTES)
# The 1-D layers of `nn` are 2-D inside.
_LOADING_1D = Loading(
    "layer.weight = mindspore.Parameter(w.expand_dims(2))",
    _BIAS,
    traced=replace(AS_ATTRIBUTES, weights=f"{AS_ATTRIBUTES.weights}.expand_dims(2)"),
)
_EAGER = ("pynative",)
"""A compiled function cannot give a layer new parameters."""


@dataclass(frozen=True)
class _ConvPadMode(Choice):
    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        if (
            meaning.op == "conv_transpose"
            and meaning.is_unpadded
            and (leaves_gaps(meaning) or any(meaning.output_padding))
        ):
            return "pad"
        return "valid" if meaning.is_unpadded else super().lower(meaning, draft)


@dataclass(frozen=True)
class _Format(Choice):
    """The layout decides the weights' order, and not the other way round."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return next((name for name, means in self.options.items() if means["layout"] == meaning.layout), self.default)


_FORMATS = {
    2: _Format({"NCHW": {"layout": FIRST}, "NHWC": {"layout": LAST, "weight_order": "OKI"}}, default="NCHW"),
    3: Choice.of("layout", {"NCDHW": FIRST}, default="NCDHW"),
}


def _pad_mode(default: str) -> Parameters:
    options: dict[str, dict[str, str]] = {"valid": {"padding": "valid"}, "same": {"padding": "same"}, "pad": {}}
    return {"pad_mode": _ConvPadMode(options, default=default)}


def _output_padding_needs_pad(arguments: Mapping[str, Any], meaning: Meaning, shape: Shape) -> str | None:
    stray = any(meaning.output_padding) and arguments["pad_mode"] != "pad"
    return "takes output_padding only with pad_mode='pad'" if stray else None


def _layers(n: int) -> Iterator[Api]:
    forms: Forms = ("int",) if n == 1 else ("int", "spatial")
    start: Parameters = {
        "in_channels": InChannels(),
        "out_channels": Number("out_channels"),
        "kernel_size": PerAxis("kernel", forms=forms),
        "stride": PerAxis("stride", forms=forms, default=1),
        **_pad_mode("same"),
        "padding": Widths("padding", [Spelling("int")] if n == 1 else [Spelling("int"), Spelling("flat")], default=0),
    }
    middle: Parameters = {"dilation": PerAxis("dilation", forms=forms, default=1), "group": GROUPS}
    bias: Parameters = {
        "has_bias": Flag("bias", default=False),
        "weight_init": NotInvolved(),
        "bias_init": NotInvolved(),
    }
    layout: Parameters = {"data_format": _FORMATS[n]} if n > 1 else {}
    dtype: Parameters = {"dtype": NotInvolved(default=Symbol("mindspore.float32"))}
    extra: Parameters = {"output_padding": PerAxis("output_padding", forms=forms, default=0)}
    more: dict[str, Any] = {
        "spatial": n,
        "rules": [needs_pad_mode("padding")],
        "loading": _LOADING_1D if n == 1 else _LOADING,
        "modes": _EAGER,
    }
    yield layer(f"nn.Conv{n}d", "conv", "x", start | middle | bias | layout | dtype, **more)
    own = {1: middle | bias, 2: extra | middle | bias, 3: middle | extra | bias | layout}[n]
    limits = [_output_padding_needs_pad, output_padding_below("stride", "dilation")]
    yield layer(f"nn.Conv{n}dTranspose", "conv_transpose", "x", start | own | dtype, limits=limits, **more)


def _function(n: int) -> Api:
    operands: Parameters = {"weight": Weights("OIK"), "bias": Bias()}
    own = steps("stride") | _pad_mode("valid") | {"padding": SYMMETRIC} | steps("dilation") | {"groups": GROUPS}
    return function(f"ops.conv{n}d", "conv", "input", operands | own, spatial=n, rules=[needs_pad_mode("padding")])


_TRANSPOSED_3D = function(
    "ops.conv3d_transpose",
    "conv_transpose",
    "inputs",
    {
        "weight": Weights("IOK"),
        **_pad_mode("valid"),
        "padding": Widths("padding", [Spelling("int"), Spelling("flat")], default=0),
        **steps("stride", "dilation"),
        "group": GROUPS,
        **steps("output_padding"),
    },
    spatial=3,
    rules=[needs_pad_mode("padding")],
    limits=[_output_padding_needs_pad, output_padding_below("stride", "dilation")],
)
APIS = [
    *(api for n in (1, 2, 3) for api in (*_layers(n), _function(n))),
    _TRANSPOSED_3D,
    *(
        api
        for n in (1, 2, 3)
        for api in unpooling(f"mindspore.ops.max_unpool{n}d", f"mindspore.nn.MaxUnpool{n}d", n, "x")
    ),
]
MINT = [
    replace(api, modes=_EAGER) if api.loading else api
    for n in (1, 2, 3)
    for api in like_torch("mindspore.mint.nn", n, _LOADING, {"dtype": NotInvolved()})
    if n == 2 or api.op == "conv"
]
