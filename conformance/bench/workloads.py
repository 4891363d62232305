"""The layers that are timed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from conformance.core.dtypes import FLOATS, Array, Shape, numpy_dtype
from conformance.core.operation import FIRST, LAST, Operation
from conformance.operators import resolve

GPU_BATCHES = 32
"""On a GPU, each workload's batch is this many times as large."""


@dataclass(frozen=True)
class Workload:
    name: str
    operation: Operation
    shape: Shape
    dtype: str = "float32"
    backward: bool = False

    def operands(self) -> dict[str, Array]:
        """`x`, and `dy` for a backward pass."""
        numbers, shapes = np.random.default_rng(0), {"x": self.shape}
        if self.backward:
            shapes["dy"] = self.operation.output_shape(self.shape)
        if self.dtype not in FLOATS:
            return {"x": numbers.integers(-128, 128, self.shape, numpy_dtype(self.dtype))}
        drawn = {name: numbers.random(shape, np.float32) - np.float32(0.5) for name, shape in shapes.items()}
        return {name: array.astype(numpy_dtype(self.dtype), copy=False) for name, array in drawn.items()}


class _Layer(NamedTuple):
    name: str
    op: str
    params: Mapping[str, Any]
    shape: Shape
    """Channels first."""
    layouts: Sequence[str] = (FIRST, LAST)
    dtype: str = "float32"
    backward: bool = False


_STEM = {"kernel": 3, "stride": 2, "padding": 1}
_SAME = {"kernel": 3, "stride": 1, "padding": "same"}
_REFLECT = {"pads": [[0, 0], [0, 0], [3, 3], [3, 3]], "mode": "reflect"}
_LAYERS = (
    _Layer("max 3, stride 2", "max_pool", _STEM, (8, 64, 112, 112)),
    _Layer("max 2, stride 2", "max_pool", {"kernel": 2}, (2, 64, 224, 224)),
    _Layer("average 3, stride 1", "avg_pool", _SAME, (16, 288, 35, 35)),
    _Layer("max 13, stride 1", "max_pool", {"kernel": 13, "stride": 1, "padding": 6}, (8, 512, 20, 20)),
    _Layer("max 3 with indices", "max_pool", {**_STEM, "indices": True}, (8, 64, 112, 112), [FIRST]),
    _Layer("3-D max 3, stride 2", "max_pool", _STEM, (2, 32, 32, 56, 56), [FIRST]),
    _Layer("adaptive average 7x7", "adaptive_avg_pool", {"output_size": 7}, (4, 512, 60, 60), [FIRST]),
    _Layer("reflect pad 3", "pad", _REFLECT, (2, 64, 256, 256), [FIRST]),
    _Layer("average 2, stride 2", "avg_pool", {"kernel": 2}, (8, 128, 56, 56), [LAST]),
    _Layer("global average", "adaptive_avg_pool", {"output_size": 1}, (32, 2048, 7, 7)),
    _Layer("average 2, 3 channels", "avg_pool", {"kernel": 2}, (16, 3, 224, 224), [LAST]),
    _Layer("max 3, float16", "max_pool", _STEM, (8, 64, 112, 112), [LAST], "float16"),
    _Layer("max 3, int8", "max_pool", _STEM, (8, 64, 112, 112), dtype="int8"),
    _Layer("max 3, backward", "max_pool", _STEM, (8, 64, 112, 112), backward=True),
    _Layer("average 3, backward", "avg_pool", _SAME, (16, 288, 35, 35), backward=True),
)
_AROUND_THE_CACHE = (
    _Layer("max 3, one image", "max_pool", _STEM, (1, 64, 112, 112)),
    _Layer("max 3, 48 images", "max_pool", _STEM, (48, 64, 112, 112)),
)
"""Well within a processor's last cache, and well beyond it. The others lie near its size."""


def workloads(device: str) -> Iterator[Workload]:
    for layer in (*_LAYERS, *_AROUND_THE_CACHE) if device == "cpu" else _LAYERS:
        batch, channels, *spatial = layer.shape
        batch *= 1 if device == "cpu" else GPU_BATCHES
        for layout in layer.layouts:
            shape = (batch, channels, *spatial) if layout == FIRST else (batch, *spatial, channels)
            operation = resolve(layer.op, layer.params, len(shape), layout)
            yield Workload(layer.name, operation, shape, layer.dtype, layer.backward)
