"""What every pool shares: a window table for each axis, which is `sliding` or `adaptive`."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from conformance.core.dtypes import Pairs, Shape
from conformance.core.operation import NONE, Operation, Provenance
from conformance.core.windows import Adaptive, Sliding, windows
from conformance.kernels.task import Axis, PoolTask
from conformance.operators.spatial import input_traits

NUMBERINGS = ("plane", "image", "tensor", "tensor_transposed")


@dataclass(frozen=True, kw_only=True)
class Pooling(Operation):
    has_channels = True
    has_windows = True

    @abstractmethod
    def placed(self, entry: int, size: int, steps: Mapping[str, Any]) -> Sliding | Adaptive:
        """The windows along one of `axes`, with the steps of the geometry that conventions replace."""

    def geometry(self, shape: Shape, conventions: Set[str] = NONE) -> tuple[Sliding | Adaptive, ...]:
        """Of every axis: batch, channels and `missing_axes` included."""
        return _geometry(self, tuple(shape), frozenset(conventions))

    def divisor_of(self, cells: Any, with_padding: Any) -> Any:
        """What the sum of a window of so many cells is divided by, or None. Takes numbers or arrays."""
        return None

    @property
    def numbering(self) -> str | None:
        """How its indices count, if it gives any."""
        return getattr(self, "indices", None)

    @property
    def moving_axes(self) -> Sequence[int]:
        return self.axes

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("values", "indices") if self.numbering else ("values",)

    @property
    def is_planewise(self) -> bool:
        return self.numbering in (None, "plane")

    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        dropped = self.dropped_axes
        return tuple(
            axis.length for number, axis in enumerate(self.geometry(shape, conventions)) if number not in dropped
        )

    def widths(self, shape: Shape) -> Pairs:
        return tuple(_widths(self.geometry(shape)[number]) for number in self.axes)

    def largest_window(self, shape: Shape) -> int:
        return math.prod(int(windows(axis).count.max(initial=0)) for axis in self.geometry(shape))

    def provenance(self, shape: Shape, at: Shape) -> Provenance | None:
        kept, dropped, spans = iter(at), self.dropped_axes, []
        for number, axis in enumerate(self.geometry(shape)):
            i = 0 if number in dropped else next(kept)
            if i >= axis.length and isinstance(axis, Adaptive):
                return None
            # A window that should not exist is drawn where it would lie.
            spans.append((windows(replace(axis, length=max(axis.length, i + 1))), i))
        cells, padded = (
            math.prod(int(getattr(table, column)[i]) for table, i in spans) for column in ("count", "padded")
        )
        taps = [range(table.origin[i], table.origin[i] + table.full[i] * table.step, table.step) for table, i in spans]
        padding = [list(_widths(axis)) for axis in self.geometry(shape)]
        return Provenance(padding[self.missing_axes :], list(taps[self.missing_axes :]), self.divisor_of(cells, padded))

    def larger_shape(self, shape: Shape) -> Shape:
        sizes = list(self.full_shape(shape))
        if self.channel_axis not in self.axes:
            sizes[self.channel_axis] *= 2
        return tuple(sizes[self.missing_axes :])

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        return {
            **input_traits(self, shape),
            "a window with no input cell": valid
            and any(not windows(axis).count.all() for axis in self.geometry(shape)),
            "a large window": valid and self.largest_window(shape) >= 40,
        }


@lru_cache(maxsize=256)
def _geometry(pool: Pooling, shape: Shape, conventions: frozenset[str]) -> tuple[Sliding | Adaptive, ...]:
    sizes, steps = pool.full_shape(shape), pool.geometry_steps(conventions)
    placed = {axis: pool.placed(entry, sizes[axis], steps) for entry, axis in enumerate(pool.axes)}
    return tuple(placed.get(axis) or Sliding(size, size) for axis, size in enumerate(sizes))


def _widths(axis: Sliding | Adaptive) -> tuple[int, int]:
    return (axis.begin, axis.end) if isinstance(axis, Sliding) else (0, 0)


def task_for(pool: Pooling, shape: Shape, dtype: str, conventions: frozenset[str], **reduction: Any) -> PoolTask:
    """What the kernels are given. `reduction` holds the fields that say what to make of a window."""
    return PoolTask(
        shape=pool.full_shape(shape),
        output_shape=pool.output_shape(shape, conventions),
        dtype_name=dtype,
        axes=tuple(map(Axis.of, pool.geometry(shape, conventions))),
        channel_axis=pool.channel_axis,
        in_order=pool.axes != pool.spatial_axes,
        numbering=pool.numbering,
        **reduction,
    )
