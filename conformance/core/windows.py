"""Window tables: which input cells lie behind each output along one axis. They serve every rank and layout."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from conformance.core.dtypes import Array

Block: TypeAlias = tuple[slice, ...]
"""A part of a tensor, as a slice of each axis."""
FILL = -1
"""The entry of an index map that stands for the fill value."""


@dataclass(frozen=True, slots=True)
class Sliding:
    """`length` evenly spaced windows on an axis of `size` cells. The defaults leave the axis alone."""

    size: int
    length: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    begin: int = 0
    end: int = 0

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def overreach(self) -> int:
        """How far the last window reaches past the input."""
        return max((self.length - 1) * self.stride + self.extent - self.begin - self.size, 0)


@dataclass(frozen=True, slots=True)
class Adaptive:
    """`length` windows that together cover an axis of `size` cells."""

    size: int
    length: int


@dataclass(frozen=True, slots=True)
class Windows:
    """Window `i` holds the input cells `start[i] + step * j` for `j` below `count[i]`."""

    start: Array
    count: Array
    step: int
    padded: Array
    """Cells inside the padded extent, which leaves out a ceil overhang."""
    full: Array
    """Cells of the unclipped window."""
    origin: Array
    """Where the unclipped window starts; negative in the padding."""


@lru_cache(maxsize=256)
def windows(axis: Sliding | Adaptive) -> Windows:
    """The table for one axis. Its arrays are shared, so leave them unchanged."""
    position = np.arange(axis.length, dtype=np.int64)
    if isinstance(axis, Adaptive):
        start = position * axis.size // max(axis.length, 1)
        count = -(-(position + 1) * axis.size // max(axis.length, 1)) - start
        return Windows(start, count, step=1, padded=count, full=count, origin=start)
    origin = position * axis.stride - axis.begin

    def cells_before(limit: int) -> Array:
        return np.minimum(np.maximum(-((origin - limit) // axis.dilation), 0), axis.kernel)

    skipped = cells_before(0)
    count = cells_before(axis.size) - skipped
    start = np.where(count > 0, origin + skipped * axis.dilation, 0)
    return Windows(
        start,
        count,
        step=axis.dilation,
        padded=cells_before(axis.size + axis.end),
        full=np.full_like(count, axis.kernel),
        origin=origin,
    )


def index_map(position: Array, kept: range, mode: str) -> Array:
    """The cell behind each position along one axis, or `FILL`."""
    offset, size = position - kept.start, len(kept)
    if mode == "constant" or not size:
        return np.where((offset >= 0) & (offset < size), position, FILL)
    if mode == "edge":
        return np.asarray(np.clip(position, kept.start, kept.stop - 1))
    if mode == "wrap":
        return np.asarray(offset % size + kept.start)
    mirror = 2 * size - (2 if mode == "reflect" else 1)
    offset %= 2 * size if mode == "symmetric" else max(mirror, 1)
    return np.where(offset < size, offset, mirror - offset) + kept.start
