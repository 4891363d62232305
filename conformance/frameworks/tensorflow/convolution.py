"""The convolutions of `tf.nn`. A transposed one is told its output's shape."""

from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Input,
    Meaning,
    NotInvolved,
    Parameter,
    PerAxis,
    Spelling,
    Weights,
    require,
)
from conformance.frameworks.beyond import many_axes, whole_numbers
from conformance.frameworks.convolving import crop_to, uncropped
from conformance.frameworks.spellings import FIRST, LAST, Forms, Parameters, format_fits
from conformance.frameworks.tensorflow.kinds import ALGORITHMS, Algorithm, PoolPadding, data_format
from conformance.frameworks.tensorflow.nn import ANY_FORMAT

_ANY: Forms = ("spatial", "int", "single", "full")
_EXPLICIT = PoolPadding("padding", [Spelling("pairs", "all")], words=ALGORITHMS, container=list)
_FILTERS = Weights("KIO", infers_groups=True)
_NAME: Parameters = {"name": NotInvolved()}


def _word(transposed: Meaning) -> str:
    return "VALID" if transposed.is_unpadded else "SAME"


@dataclass(frozen=True)
class _TransposedAlgorithm(Choice):
    """SAME crops as much as the output's shape asks for."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return _word(meaning)


@dataclass(frozen=True)
class _TransposedWidths(PoolPadding):
    """The same, where the widths to crop may also be listed."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return _word(meaning)


@dataclass(frozen=True)
class _OutputShape(Parameter):
    """`output_shape`, which may be any shape that the forward convolution maps to the input's."""

    turn = 4
    means = ("output_padding",)
    form = "the output's whole shape"

    def lift(self, value: Any, draft: Draft) -> None:
        require(whole_numbers(value) and len(value) == draft.rank, self.form)
        ends = [draft.shape[0], draft.neutral["out_channels"]]
        require(
            [value[0], value[1 if draft.layout == FIRST else -1]] == ends,
            f"{self.form}, with batch and channels {ends}",
        )
        lengths, strides = draft.spatial_part(value), draft.per_axis("stride", 1)
        padding = draft.neutral.get("padding", "valid")  # Widths that are all 0 set none.
        is_same = padding == "same"
        longest = [size * stride for size, stride in zip(draft.sizes, strides, strict=True)]
        shortest = (
            [most - stride + 1 for most, stride in zip(longest, strides, strict=True)] if is_same else uncropped(draft)
        )
        if isinstance(padding, list | tuple):
            shortest = [length - sum(pair) for length, pair in zip(shortest, draft.spatial_part(padding), strict=True)]
        extra = [length - least for length, least in zip(lengths, shortest, strict=True)]
        fits = all(0 <= more < stride for more, stride in zip(extra, strides, strict=True))
        require(fits, f"{self.form}, with lengths from {shortest} and less than a stride more")
        if not is_same:
            draft.neutral["output_padding"] = extra
        elif lengths != longest:
            crop_to(draft, lengths)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return list(meaning.but(layout=draft.layout).output_shape(draft.shape))


def _steps(neutral: str, forms: Forms = _ANY, **more: Any) -> PerAxis:
    return PerAxis(neutral, forms=forms, container=list, none_means=1, **more)


def _conv(rank: int) -> Api:
    forms: Forms = ("full",) if rank == 3 else _ANY
    return Api(
        f"tf.nn.conv{rank}d",
        "conv",
        {
            "input": Input(),
            "filters": _FILTERS,
            "stride" if rank == 1 else "strides": _steps("stride", forms),
            "padding": _EXPLICIT if rank == 2 else Algorithm.of("padding", ALGORITHMS),
            "data_format": data_format(rank),
            "dilations": _steps("dilation", forms, default=None),
            **_NAME,
        },
        spatial=rank,
    )


def _transposed(rank: int | None) -> Api:
    return Api(
        f"tf.nn.conv{rank}d_transpose" if rank else "tf.nn.conv_transpose",
        "conv_transpose",
        {
            "input": Input(),
            "filters": Weights("KOI"),
            "output_shape": _OutputShape(),
            "strides": _steps("stride"),
            "padding": _TransposedWidths(
                "padding", _EXPLICIT.spellings, words=ALGORITHMS, container=list, default="SAME"
            )
            if rank == 2
            else _TransposedAlgorithm.of("padding", ALGORITHMS, default="SAME"),
            "data_format": data_format(rank) if rank else ANY_FORMAT,
            "dilations": _steps("dilation", default=None),
            **_NAME,
        },
        spatial=rank,
        rules=[format_fits],
    )


APIS = [
    *map(_conv, (1, 2, 3)),
    Api(
        "tf.nn.convolution",
        "conv",
        {
            "input": Input(),
            "filters": _FILTERS,
            "strides": _steps("stride", default=None),
            "padding": Algorithm.of("padding", ALGORITHMS, default="VALID"),
            "data_format": ANY_FORMAT,
            "dilations": _steps("dilation", default=None),
            **_NAME,
        },
        rules=[format_fits],
        beyond=[many_axes],
    ),
    Api(
        "tf.nn.depthwise_conv2d",
        "conv",
        {
            "input": Input(),
            "filter": Weights("KIM"),
            "strides": _steps("stride", ("full",)),
            "padding": _EXPLICIT,
            "data_format": Choice.of("layout", {None: LAST, "NHWC": LAST, "NCHW": FIRST}, default=None),
            "dilations": _steps("dilation", ("spatial",), default=None),
            **_NAME,
        },
        spatial=2,
    ),
    *map(_transposed, (1, 2, 3, None)),
]
