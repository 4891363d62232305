"""`tf.nn` pooling and `tf.pad`."""

from collections.abc import Mapping
from typing import Any

from conformance.adapters import Api, Choice, Input, Meaning, NotInvolved, Parameter, PerAxis, Spelling, Symbol, Widths
from conformance.frameworks.spellings import FORMAT_LAYOUTS, LAST, DataFormat, format_fits
from conformance.frameworks.tensorflow.kinds import (
    ALGORITHMS,
    FORMATS,
    PACKED_CHANNELS,
    Algorithm,
    Fill,
    PoolPadding,
    data_format,
    pads_only_spatial_axes,
)

PADDINGS = Widths("pads", [Spelling("pairs", "all")], container=list)
INDEX_DTYPE = Symbol("tf.int64")
INCLUDE_BATCH = Choice.of("indices", {False: "image", True: "tensor"}, default=False)

_ALGORITHM = Algorithm.of("padding", ALGORITHMS)
_WINDOW: dict[str, Parameter] = {
    "input": Input(),
    "ksize": PerAxis("kernel", forms=("spatial", "int", "single", "full"), container=list),
    "strides": PerAxis("stride", forms=("spatial", "int", "single", "full"), container=list, none_means=1),
}
ANY_FORMAT = DataFormat.of(
    "layout", {None: LAST, **{name: FORMAT_LAYOUTS[name] for names in FORMATS.values() for name in names}}, default=None
)


def _no_widths_in_3d(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    explicit = not isinstance(arguments["padding"], str)
    return "explicit padding needs an input of 3 or 4 axes" if explicit and meaning.rank == 5 else None


def _dilation_stands_alone(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    clash = max(meaning.dilation) > 1 and (max(meaning.stride) > 1 or meaning.padding == "same")
    return "dilations above 1 need strides of 1 and VALID padding" if clash else None


def _pool(op: str, rank: int | None) -> Api:
    widths = PoolPadding("padding", [Spelling("pairs", "all")], words=ALGORITHMS, container=list)
    return Api(
        f"tf.nn.{op}{rank}d" if rank else f"tf.nn.{op}",
        op,
        {
            **_WINDOW,
            "padding": widths if op == "max_pool" and rank != 3 else _ALGORITHM,
            "data_format": data_format(rank) if rank else ANY_FORMAT,
            "name": NotInvolved(),
        },
        spatial=rank,
        fixed={"count_include_pad": False} if op == "avg_pool" else {},
        rules=[format_fits, _no_widths_in_3d, pads_only_spatial_axes],
        beyond=[PACKED_CHANNELS] if (op, rank) == ("max_pool", 2) else [],
    )


APIS = [
    *(_pool(op, rank) for rank in (1, 2, 3, None) for op in ("max_pool", "avg_pool")),
    Api(
        "tf.nn.pool",
        ("max_pool", "avg_pool"),
        {
            "input": Input(),
            "window_shape": PerAxis("kernel", forms=("spatial",), container=list),
            "pooling_type": Choice.of("op", {"MAX": "max_pool", "AVG": "avg_pool"}),
            "strides": PerAxis("stride", forms=("spatial",), container=list, default=None, none_means=1),
            "padding": Algorithm.of("padding", ALGORITHMS, default="VALID"),
            "data_format": ANY_FORMAT,
            "dilations": PerAxis("dilation", forms=("spatial",), container=list, default=None, none_means=1),
            "name": NotInvolved(),
        },
        fixed={"count_include_pad": False},
        rules=[format_fits, _dilation_stands_alone],
    ),
    Api(
        "tf.nn.max_pool_with_argmax",
        "max_pool",
        {
            **_WINDOW,
            "padding": _ALGORITHM,
            "data_format": Choice.of("layout", {"NHWC": LAST}, default="NHWC"),
            "output_dtype": NotInvolved(default=INDEX_DTYPE),
            "include_batch_in_index": INCLUDE_BATCH,
            "name": NotInvolved(),
        },
        spatial=2,
    ),
    Api(
        "tf.pad",
        "pad",
        {
            "tensor": Input(),
            "paddings": PADDINGS,
            "mode": Choice.of(
                "mode",
                {"CONSTANT": "constant", "REFLECT": "reflect", "SYMMETRIC": "symmetric"},
                default="CONSTANT",
                any_case=True,
            ),
            "constant_values": Fill("value", default=0),
            "name": NotInvolved(),
        },
    ),
]
NUMPY_PAD = Api(
    "tf.experimental.numpy.pad",
    "pad",
    {
        "array": Input(),
        "pad_width": PADDINGS,
        "mode": Choice.of("mode", {mode: mode for mode in ("constant", "reflect", "symmetric")}),
        "constant_values": Fill("value", default=0, keyword_only=True),
    },
)
