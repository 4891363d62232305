"""Paddle's convolution and unpooling, as functions and as layers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters import (
    Api,
    Bias,
    Choice,
    Draft,
    Indices,
    Input,
    Loading,
    Meaning,
    NotInvolved,
    Number,
    Parameter,
    PerAxis,
    Weights,
)
from conformance.frameworks.convolving import (
    AS_ATTRIBUTES,
    GROUPS,
    PADDING_MODES,
    InChannels,
    Shape,
    TransposedSize,
    UnpooledSize,
    Unwritten,
    output_padding_below,
    size_near_default,
    steps,
    unpool_window,
)
from conformance.frameworks.paddle.formats import FORMATS, PADDING, data_format
from conformance.frameworks.spellings import FIRST, INT_FIRST, Parameters

_LOADING = Loading(
    "layer.to(dtype=w.dtype)\nlayer.weight.set_value(w)", "layer.bias.set_value(b)", traced=AS_ATTRIBUTES
)
_NAME: Parameters = {"name": NotInvolved()}
_SIZES: Parameters = {
    "in_channels": InChannels(),
    "out_channels": Number("out_channels"),
    "kernel_size": PerAxis("kernel", forms=INT_FIRST),
}


@dataclass(frozen=True)
class _BiasAttr(Parameter):
    means = ("bias",)
    form = "False for no bias"

    def lift(self, value: Any, draft: Draft) -> None:
        draft.neutral["bias"] = draft.neutral.get("bias", True) and value is not False

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return None if meaning.bias else False

    def explain(self, value: Any) -> str:
        return "a bias" if value is None else ""


@dataclass(frozen=True)
class _UnpooledShape(UnpooledSize):
    """The 1-D unpooling finds the length only in a whole shape."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return None if None in meaning.output_size else [*draft.shape[:2], *meaning.output_size]


def _one_width_for_a_mode(arguments: Mapping[str, Any], meaning: Meaning, shape: Shape) -> str | None:
    fits = meaning.padding_mode == "constant" or type(arguments["padding"]) is int
    return None if fits else "takes a padding_mode only with one integer for the padding"


def _size_or_padding(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    both = arguments["output_size"] is not None and arguments["output_padding"] != 0
    return "output_size cannot be used together with output_padding" if both else None


def _convolutions(n: int) -> Iterator[Api]:
    window = {**steps("stride"), "padding": PADDING, **steps("dilation"), "groups": GROUPS}
    operands = {"x": Input(aliases=("input",)), "weight": Weights("OIK"), "bias": Bias()}
    layout: Parameters = {"data_format": data_format(n)}
    yield Api(f"paddle.nn.functional.conv{n}d", "conv", operands | window | layout | _NAME, spatial=n)
    keywords: Parameters = {
        "bias": Unwritten.of("bias", {True: True, False: False}, default=True),
        "padding_mode": Choice.of("padding_mode", PADDING_MODES, default="zeros"),
        "device": NotInvolved(),
        "dtype": NotInvolved(),
        "weight_attr": NotInvolved(),
        "bias_attr": _BiasAttr(default=None),
        **layout,
    }
    yield Api(
        f"paddle.nn.Conv{n}D",
        "conv",
        _SIZES | window | {name: replace(kind, keyword_only=True) for name, kind in keywords.items()},
        applied={"x": Input()},
        spatial=n,
        loading=_LOADING,
        limits=[_one_width_for_a_mode],
    )


def _transposed(n: int) -> Iterator[Api]:
    def spread(*, groups_first: bool) -> Parameters:
        last: Parameters = (
            {"groups": GROUPS, **steps("dilation")} if groups_first else {**steps("dilation"), "groups": GROUPS}
        )
        return {**steps("stride"), "padding": PADDING, **steps("output_padding"), **last}

    size: Parameters = {"output_size": TransposedSize()}
    layout: Parameters = {"data_format": data_format(n)}
    limits = [output_padding_below("stride", "dilation")]
    yield Api(
        f"paddle.nn.functional.conv{n}d_transpose",
        "conv_transpose",
        {
            "x": Input(),
            "weight": Weights("IOK"),
            "bias": Bias(),
            **spread(groups_first=n != 2),
            **size,
            **layout,
            **_NAME,
        },
        spatial=n,
        rules=[_size_or_padding],
        limits=limits,
    )
    yield Api(
        f"paddle.nn.Conv{n}DTranspose",
        "conv_transpose",
        {
            **_SIZES,
            **spread(groups_first=n == 1),
            "weight_attr": NotInvolved(),
            "bias_attr": _BiasAttr(default=None),
            **layout,
        },
        applied={"x": Input(), **size},
        spatial=n,
        loading=_LOADING,
        limits=limits,
    )


def _unpoolings(n: int) -> Iterator[Api]:
    layout = Choice.of("layout", {FORMATS[n][0]: FIRST}, default=FORMATS[n][0])
    size = _UnpooledShape() if n == 1 else UnpooledSize()
    own = {**unpool_window(list), "data_format": layout, "output_size": size, **_NAME}
    operands: Parameters = {"x": Input(), "indices": Indices()}
    yield Api(
        f"paddle.nn.functional.max_unpool{n}d", "max_unpool", operands | own, spatial=n, limits=[size_near_default]
    )
    yield Api(f"paddle.nn.MaxUnPool{n}D", "max_unpool", own, applied=operands, spatial=n, limits=[size_near_default])


APIS = [api for family in (_convolutions, _transposed, _unpoolings) for n in (1, 2, 3) for api in family(n)]
