"""A valid operation at one shape and dtype, with its conventions turned into the numbers that kernels read."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from conformance.ops.conventions import CONVENTIONS
from conformance.ops.dtypes import FLOATS, Array, Shape, finite_range, lowest, numpy_dtype
from conformance.ops.errors import InvalidCase
from conformance.ops.geometry import Adaptive, Sliding, pooled_axes, validate
from conformance.ops.operation import Operation

BITS = {name: 1 << position for position, name in enumerate(CONVENTIONS)}
"""Kernels get the conventions as one integer."""

_SHAPING = frozenset({"ceil_keeps_empty_window", "oversized_kernel_pools", "same_ignores_dilation", "crop_last"})
"""The conventions that the geometry has dealt with before a kernel runs."""

BY_CELLS, BY_PADDED, BY_KERNEL, BY_DIVISOR = range(4)
"""What an average divides by."""


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    operation: Operation
    shape: Shape
    """The input's, `missing_axes` included."""
    output_shape: Shape
    dtype_name: str
    dtype: np.dtype[Any]
    conventions: frozenset[str]
    """Only those that concern the operator."""
    flags: int
    """The `BITS` of the conventions that change a kernel's arithmetic."""
    axes: tuple[Sliding | Adaptive, ...]
    """Empty for a pad."""

    @property
    def floating(self) -> bool:
        return self.dtype_name in FLOATS

    @property
    def divides_by(self) -> int:
        if self.operation.divisor is not None:
            return BY_DIVISOR
        if not self.operation.count_include_pad:
            return BY_CELLS
        return BY_KERNEL if "ceil_divides_by_kernel" in self.conventions else BY_PADDED

    @property
    def max_start(self) -> float:
        finite = "max_starts_finite" in self.conventions
        return _finite_range(self.dtype_name)[0] if finite else lowest(self.dtype_name)

    @property
    def fill(self) -> Array:
        """A pad's value, as one element of the dtype."""
        value = self.operation.value
        if not self.floating:
            whole = int(float(value) if "fill_through_double" in self.conventions else value)
            return np.array([whole % 2**64], np.uint64).astype(self.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array([value], np.float64).astype(self.dtype)

    @property
    def index_weights(self) -> Shape:
        """An index is the sum, over the axes, of the winning cell's coordinate times this weight."""
        operation = self.operation
        spatial, every = list(operation.spatial_axes), list(range(operation.rank))
        slowest_first = {
            None: [],
            "plane": spatial,
            "image": every[1:],
            "tensor": every,
            "tensor_transposed": [0, operation.channel_axis, *reversed(spatial)],
        }[operation.indices]
        weights, weight = [0] * operation.rank, 1
        for axis in reversed(slowest_first):
            weights[axis], weight = weight, weight * self.shape[axis]
        return tuple(weights)


_finite_range = lru_cache(finite_range)


@lru_cache(maxsize=1024)
def task_for(operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]) -> Task:
    """Raises `InvalidCase` where there is no output."""
    conventions = frozenset(name for name in conventions if operation.op in CONVENTIONS[name].ops)
    output_shape, axes = _geometry(operation, shape, dtype, conventions & _SHAPING)
    flags = sum(BITS[name] for name in conventions - _SHAPING)
    full_shape = operation.full_shape(shape)
    return Task(operation, full_shape, output_shape, dtype, numpy_dtype(dtype), conventions, flags, axes)


@lru_cache(maxsize=256)
def _geometry(
    operation: Operation, shape: Shape, dtype: str, conventions: frozenset[str]
) -> tuple[Shape, tuple[Sliding | Adaptive, ...]]:
    if len(shape) + operation.missing_axes != operation.rank:
        raise InvalidCase(f"the input needs {operation.rank - operation.missing_axes} axes, but has {len(shape)}")
    output_shape = validate(operation, shape, dtype, conventions)
    axes = () if operation.op == "pad" else pooled_axes(operation, shape, conventions)
    reaches = [a.kernel * a.dilation + a.stride + a.begin + a.end for a in axes if isinstance(a, Sliding)]
    widths = [abs(width) for pair in operation.pads for width in pair]
    if max([math.prod(operation.kernel), abs(operation.divisor or 0), *reaches, *widths]) >= 2**63:
        raise InvalidCase("a window, width or divisor does not fit in 64 bits")
    return output_shape, axes
