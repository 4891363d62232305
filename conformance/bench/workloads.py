"""The layers that are timed: at the shapes of well-known models, or at shapes that are drawn from a seed."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from conformance.core.dtypes import FLOATS, Shape, numpy_dtype
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.problem import Problem
from conformance.operators import resolve

GPU_BATCHES = 32
"""On a GPU, each workload's batch is this many times as large."""


@dataclass(frozen=True)
class Workload:
    family: str
    name: str
    operation: Operation
    shape: Shape
    dtype: str = "float32"
    wrt: str | None = None
    """For a backward pass: the operand that the gradient is by."""

    def problem(self) -> Problem:
        numbers, dtype = np.random.default_rng(0), numpy_dtype(self.dtype)
        if self.dtype not in FLOATS:
            return Problem.generated(self.operation, numbers.integers(-128, 128, self.shape, dtype))
        generated = Problem.generated(self.operation, np.empty(self.shape, dtype))
        generated = generated.backward(wrt=self.wrt) if self.wrt else generated
        floats = {name: array.shape for name, array in generated.operands.items() if array.dtype == dtype}
        drawn = {name: (numbers.random(shape, np.float32) - 0.5).astype(dtype) for name, shape in floats.items()}
        return generated.holding({**generated.operands, **drawn})


class _Layer(NamedTuple):
    name: str
    op: str
    params: Mapping[str, Any]
    shape: Shape
    """Channels first."""
    layouts: Sequence[str] = (FIRST, LAST)
    dtype: str = "float32"
    wrt: str | None = None

    @property
    def backward(self) -> "_Layer":
        return self._replace(name=f"{self.name}, backward", wrt="x")

    @property
    def by_weights(self) -> "_Layer":
        return self._replace(name=f"{self.name}, weights' gradient", wrt="w")


def _convolution(name: str, shape: Shape, outs: int, kernel: int, *, op: str = "conv", **params: int) -> _Layer:
    """A dense one is timed in float64. The reference sums in that, and a peer in float32 does half the work."""
    given = {"kernel": kernel, "padding": (kernel - 1) // 2, "out_channels": outs, **params}
    return _Layer(name, op, given, shape, dtype="float32" if "groups" in params else "float64")


_STEM = {"kernel": 3, "stride": 2, "padding": 1}
_SAME = {"kernel": 3, "stride": 1, "padding": "same"}
_MAX = _Layer("max 3, stride 2", "max_pool", _STEM, (8, 64, 112, 112))
_AVERAGE = _Layer("average 3, stride 1", "avg_pool", _SAME, (16, 288, 35, 35))
_ADAPTIVE_AVERAGE = _Layer("adaptive average 7x7", "adaptive_avg_pool", {"output_size": 7}, (4, 512, 60, 60), [FIRST])
_ADAPTIVE_MAX = _ADAPTIVE_AVERAGE._replace(name="adaptive max 7x7", op="adaptive_max_pool")
_REFLECT = {"pads": [[0, 0], [0, 0], [3, 3], [3, 3]], "mode": "reflect"}
_PAD = _Layer("reflect pad 3", "pad", _REFLECT, (2, 64, 256, 256), [FIRST])
_L2 = _Layer("L2 norm 3, stride 2", "lp_pool", {"kernel": 3, "stride": 2}, (8, 64, 56, 56))
_UNPOOL = _Layer("unpool 2", "max_unpool", {"kernel": 2, "output_size": None}, (8, 64, 56, 56))
_RESIZES = (
    _Layer(
        "nearest, twice", "resize", {"scale": 2, "coordinates": "asymmetric", "rounding": "floor"}, (4, 128, 52, 52)
    ),
    _Layer("linear, twice", "resize", {"scale": 2, "mode": "linear"}, (4, 64, 64, 64)),
    _Layer("linear to 224", "resize", {"size": 224, "mode": "linear"}, (16, 3, 375, 500)),
    _Layer("cubic to 224", "resize", {"size": 224, "mode": "cubic"}, (16, 3, 150, 150)),
)
_GROUPED = (
    _convolution("depthwise 3", (8, 144, 56, 56), 144, 3, groups=144),
    _convolution("depthwise 5, stride 2", (8, 240, 28, 28), 240, 5, stride=2, groups=240),
    _convolution("depthwise 7", (8, 384, 14, 14), 384, 7, groups=384),
    _convolution("32 groups of 4", (4, 128, 56, 56), 128, 3, groups=32),
)
_DENSE = (
    _convolution("dense 3", (2, 128, 28, 28), 128, 3),
    _convolution("dense 7, stride 2", (2, 3, 224, 224), 64, 7, stride=2),
    _convolution("dense 1", (2, 1024, 14, 14), 256, 1),
    _convolution("transposed 4, stride 2", (2, 128, 16, 16), 64, 4, stride=2, op="conv_transpose"),
)
_USUAL_POOLS, _SMALL = "Usual pools and pads", "One small call"
_FAMILIES = {
    _USUAL_POOLS: (
        _MAX,
        _Layer("max 2, stride 2", "max_pool", {"kernel": 2}, (2, 64, 224, 224)),
        _AVERAGE,
        _Layer("max 13, stride 1", "max_pool", {"kernel": 13, "stride": 1, "padding": 6}, (8, 512, 20, 20)),
        _Layer("max 3 with indices", "max_pool", {**_STEM, "indices": True}, _MAX.shape, [FIRST]),
        _Layer("3-D max 3, stride 2", "max_pool", _STEM, (2, 32, 32, 56, 56), [FIRST]),
        _ADAPTIVE_AVERAGE,
        _PAD,
        _Layer("average 2, stride 2", "avg_pool", {"kernel": 2}, (8, 128, 56, 56), [LAST]),
        _Layer("global average", "adaptive_avg_pool", {"output_size": 1}, (32, 2048, 7, 7)),
        _Layer("average 2, 3 channels", "avg_pool", {"kernel": 2}, (16, 3, 224, 224), [LAST]),
        _MAX._replace(name="max 3, float16", layouts=[LAST], dtype="float16"),
        _MAX._replace(name="max 3, int8", dtype="int8"),
        _MAX.backward,
        _AVERAGE.backward,
    ),
    "Other pools and pads": (
        _AVERAGE._replace(name="average 3, short rows", shape=(12, 192, 29, 29)),
        _L2,
        _L2.backward,
        _ADAPTIVE_MAX,
        _ADAPTIVE_MAX.backward,
        _ADAPTIVE_AVERAGE.backward,
        _PAD.backward,
    ),
    "Unpooling": (_UNPOOL, _UNPOOL.backward),
    "Resizing": (*_RESIZES, *(layer.backward for layer in _RESIZES)),
    "Grouped convolutions": _GROUPED,
    "Gradients of grouped convolutions": tuple(
        one for each in _GROUPED[::3] for one in (each.backward, each.by_weights)
    ),
    "Dense convolutions, in float64": tuple(one for each in _DENSE for one in (each, each.backward, each.by_weights)),
}
_ON_THE_CPU = {
    # Well within a processor's last cache, and well beyond it. The others lie near its size.
    _USUAL_POOLS: (
        _MAX._replace(name="max 3, one image", shape=(1, 64, 112, 112)),
        _MAX._replace(name="max 3, 48 images", shape=(48, 64, 112, 112)),
    ),
    _SMALL: tuple(one._replace(shape=(1, 1, 9, 9), layouts=[FIRST]) for one in (_MAX, _AVERAGE, _PAD)),
}


def workloads(device: str, seed: int | None = None) -> Iterator[Workload]:
    """With a seed, each layer's shape is drawn."""
    rng = random.Random(seed)
    for family in _FAMILIES | (_ON_THE_CPU if device == "cpu" else {}):
        for listed in (*_FAMILIES.get(family, ()), *(_ON_THE_CPU.get(family, ()) if device == "cpu" else ())):
            layer = listed if seed is None else _redrawn(listed, rng)
            batch, channels, *spatial = layer.shape
            batch *= 1 if device == "cpu" else GPU_BATCHES
            for layout in layer.layouts:
                shape = (batch, channels, *spatial) if layout == FIRST else (batch, *spatial, channels)
                operation = resolve(layer.op, layer.params, len(shape), layout)
                yield Workload(family, layer.name, operation, shape, layer.dtype, layer.wrt)


def _redrawn(layer: _Layer, rng: random.Random) -> _Layer:
    """Each size and count of channels is from half to twice what it was, and the batch keeps the input about as large.

    A group keeps its number of channels.
    """

    def near(size: int) -> int:
        return max(round(size * 2 ** rng.uniform(-1, 1)), 1)

    (channels, *spatial), params = map(near, layer.shape[1:]), dict(layer.params)
    if "groups" in params:
        width = layer.shape[1] // params["groups"]
        params["groups"] = max(channels // width, 1)
        channels = params["out_channels"] = params["groups"] * width
    elif "out_channels" in params:
        params["out_channels"] = near(params["out_channels"])
    batch = max(round(math.prod(layer.shape) / (channels * math.prod(spatial))), 1)
    return layer._replace(shape=(batch, channels, *spatial), params=params)
