"""`conv_transpose`: each cell adds itself times the weights to a window of the output."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.operation import FIRST
from conformance.operators.conv import OPERATOR as CONV
from conformance.operators.conv_transpose import conventions as own
from conformance.operators.conv_transpose.definition import define_conv_transpose
from conformance.operators.conv_transpose.operation import ConvTranspose
from conformance.operators.convolution.conventions import KERNEL_MIRRORED, SAME_DROPS_DILATION, SAME_IGNORES_STRIDE
from conformance.operators.convolution.weights import BIAS, TRANSPOSED_WEIGHTS


def _geometries() -> list[dict[str, Any]]:
    return [
        {"kernel": 2, "stride": 2},
        {"kernel": 3, "stride": 2, "padding": "same"},
        {"kernel": 3, "stride": 2, "padding": 1, "output_padding": 1},
        {"kernel": 4, "stride": 2, "padding": 1},
        {"kernel": 3, "stride": 2},
        {"kernel": 3, "padding": "same"},
    ]


def _usual(shape: Shape, layout: str) -> list[dict[str, Any]]:
    """Each doubles the channels, so that the two channel axes of its weights can be told apart."""
    channels = shape[1 if layout == FIRST else -1]
    strided = sorted((one for one in _geometries() if "stride" in one), key=lambda one: "output_padding" in one)
    return [geometry | {"out_channels": 2 * channels} for geometry in strided]


def _samples(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    spatial, channels, usual = len(shape) - 2, shape[1 if layout == FIRST else -1], _geometries()
    yield from usual
    yield from (geometry | {"bias": True} for geometry in usual[:2])
    yield {"kernel": 3, "stride": 2, "output_padding": 1}
    yield {"kernel": [3, 1, 2][-spatial:], "stride": [1, 2, 1][-spatial:]}
    yield from ({"kernel": 3, "stride": 2, "padding": padding} for padding in ("same_lower", [[0, 1]] * spatial, -1))
    for padding in ("valid", "same"):
        yield {"kernel": 2, "dilation": 2, "padding": padding}
        yield {"kernel": 1, "stride": 2, "padding": padding}
    if channels > 1:
        yield from (geometry | {"groups": channels} for geometry in usual[:2])


OPERATOR = replace(
    CONV,
    name="conv_transpose",
    does="computes a transposed convolution",
    parameters=ConvTranspose,
    operands=(TRANSPOSED_WEIGHTS, BIAS),
    definition=define_conv_transpose,
    conventions=(
        own.VALID_FILLS_STRIDE,
        own.SAME_STOPS_SHORT,
        own.OUTPUT_PADDING_IS_ZEROS,
        SAME_DROPS_DILATION,
        own.SAME_CROPS_AS_FORWARD,
        SAME_IGNORES_STRIDE,
        KERNEL_MIRRORED,
    ),
    samples=_samples,
    usual=_usual,
)
