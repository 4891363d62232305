"""`conv`: each output is the sum of a window's cells times the weights, plus any bias. Nothing is mirrored."""

from collections.abc import Iterator
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.operation import FIRST
from conformance.core.operator import Operator
from conformance.operators.conv.definition import define_conv
from conformance.operators.conv.operation import Conv
from conformance.operators.convolution import sums
from conformance.operators.convolution.conventions import KERNEL_MIRRORED, SAME_DROPS_DILATION, SAME_IGNORES_STRIDE
from conformance.operators.convolution.weights import BIAS, WEIGHTS
from conformance.operators.pooling.conventions import OVERSIZED_KERNEL_POOLS, SAME_PADS_NEGATIVELY


def _geometries() -> list[dict[str, Any]]:
    return [
        {"kernel": 3},
        {"kernel": 3, "padding": 1},
        {"kernel": 3, "stride": 2, "padding": "same"},
        {"kernel": 3, "stride": 2, "padding": 1},
        {"kernel": 3, "padding": "same"},
        {"kernel": 2, "padding": "same"},
        {"kernel": 3, "dilation": 2, "padding": "same"},
        {"kernel": 3, "padding": "causal"},
        {"kernel": 3, "padding": 1, "padding_mode": "reflect"},
    ]


def _usual(shape: Shape, layout: str) -> list[dict[str, Any]]:
    """Each doubles the channels, so that the two channel axes of its weights can be told apart."""
    channels = shape[1 if layout == FIRST else -1]
    plain, padded, strided_same, strided, same, *rarer = _geometries()
    depthwise = (geometry | {"groups": channels} for geometry in (plain, same, strided_same))
    dilated = {"kernel": 3, "dilation": 2, "padding": 2}
    every = (plain, padded, same, strided, strided_same, dilated, *rarer, *depthwise)
    return [geometry | {"out_channels": 2 * channels} for geometry in every]


def _samples(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    spatial, channels, usual = len(shape) - 2, shape[1 if layout == FIRST else -1], _geometries()
    yield from usual
    yield from (geometry | {"bias": True} for geometry in usual[:2])
    yield {"kernel": [3, 1, 2][-spatial:], "stride": [1, 2, 1][-spatial:]}
    yield from ({"kernel": 2, "padding": padding} for padding in ("same_lower", [[0, 1]] * spatial, -1))
    yield {"kernel": 2, "dilation": 2}
    yield {"kernel": 1, "stride": 4, "padding": "same"}
    yield from ({"kernel": 3, "padding": 1, "padding_mode": mode} for mode in ("edge", "wrap", "symmetric"))
    if channels > 1:
        yield from (geometry | {"groups": channels} for geometry in usual[:4])


OPERATOR = Operator(
    name="conv",
    does="convolves",
    parameters=Conv,
    operands=(WEIGHTS, BIAS),
    why_invalid=lambda conv, dtype: None,
    forward=sums.forward,
    gradients=sums.GRADIENTS,
    definition=define_conv,
    error_bound=sums.error_bound,
    mixed_magnitude=sums.mixed_magnitude,
    probes=sums.PROBES,
    degree=lambda conv: 2,
    is_linear=True,
    constants=None,
    conventions=(
        SAME_DROPS_DILATION,
        SAME_PADS_NEGATIVELY,
        OVERSIZED_KERNEL_POOLS,
        SAME_IGNORES_STRIDE,
        KERNEL_MIRRORED,
    ),
    samples=_samples,
    usual=_usual,
)
