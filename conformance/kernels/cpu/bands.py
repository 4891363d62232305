"""Laying a convolution's input out in bands, so that its vector kernel needs to know nothing of the geometry.

A *band* is a box of outputs. The cells behind it are staged as one line of float64 for each channel, with the padding
written out and the strides undone. A tap of the output at *position* `p` then reads entry `p + offset` of that line.
Positions between the rows of a box belong to no output: they are computed, and dropped.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.kernels.cpu.scratch import rounded_up
from conformance.kernels.taps import Taps

NOWHERE = -(1 << 60)
"""In a table of places in a tensor: a tap that meets no cell, or a position that is no output."""
ANYWHERE = NOWHERE // 2
"""Places are added up over the axes, so all that is below this lies nowhere."""
OVERRUN = 16
"""Positions are computed up to a multiple of this."""
_STAGING_PRODUCTS = 40
"""A staged cell costs as much as so many products, since it also takes room in the caches."""


@dataclass(frozen=True)
class _Lines:
    """How one axis of a band is staged: in lines of cells that are a step apart. Each tap reads along one of them."""

    axis: Taps
    tile: int
    """The band's outputs along this axis."""
    starts: tuple[int, ...]
    reads: tuple[tuple[int, int], ...]
    """For each tap: its line, and the entry there of the first output."""

    @classmethod
    def of(cls, axis: Taps, tile: int, *, shared: bool) -> "_Lines":
        """Taps that are a multiple of the step apart can share a line. That stages less, but makes rows longer."""
        distances = [tap * axis.gap for tap in range(len(axis.taps))]
        if not shared:
            return cls(axis, tile, tuple(distances), tuple((line, 0) for line in range(len(distances))))
        starts = {distance % axis.step: distance for distance in sorted(distances, reverse=True)}
        lines = {phase: line for line, phase in enumerate(starts)}
        reads = ((lines[at % axis.step], (at - starts[at % axis.step]) // axis.step) for at in distances)
        return cls(axis, tile, tuple(starts.values()), tuple(reads))

    @cached_property
    def length(self) -> int:
        return self.tile + max(entry for _, entry in self.reads)

    def _outputs(self) -> Array:
        """`[band, 1, entry]`: which of the axis's outputs has its position there."""
        return np.arange(0, len(self.axis.outputs), self.tile)[:, None, None] + np.arange(self.length)

    def sources(self, stride: int) -> Array:
        """`[band, line, entry]`: the cell's place along this axis, given the input's stride."""
        cells = self.axis.cells_at(self._outputs() * self.axis.step + np.array(self.starts)[:, None])
        return np.where(cells >= 0, cells * stride, NOWHERE)

    def targets(self, stride: int) -> Array:
        outputs, wanted = self._outputs(), self.axis.outputs
        is_output = (outputs < len(wanted)) & (np.arange(self.length) < self.tile)
        return np.where(is_output, (wanted.start + outputs * wanted.step) * stride, NOWHERE)


@dataclass(frozen=True)
class Bands:
    axes: Sequence[_Lines]

    @classmethod
    def of(cls, axes: Sequence[Taps], outputs: int, outs: int) -> "Bands":
        """The cheapest with about so many outputs in each, where a group has `outs` output channels."""
        tiles: list[int] = []
        for number, axis in enumerate(reversed(axes)):
            room, length = max(outputs // math.prod(tiles), 1), len(axis.outputs)
            # A band of several rows stages few cells twice.
            room = max(room // 4, 64) if not number and any(len(other.taps) > 1 for other in axes[:-1]) else room
            tiles.insert(0, -(-length // -(-length // room)))
        each = zip(axes, tiles, strict=True)
        ways = [dict.fromkeys(_Lines.of(axis, tile, shared=shared) for shared in (True, False)) for axis, tile in each]
        products = outs * math.prod(len(axis.taps) for axis in axes)
        choices = map(cls, itertools.product(*ways))
        return min(choices, key=lambda bands: bands.entries * _STAGING_PRODUCTS + bands.positions * products)

    @property
    def count(self) -> int:
        return math.prod(-(-len(lines.axis.outputs) // lines.tile) for lines in self.axes)

    @cached_property
    def _pitches(self) -> list[int]:
        """The entries between neighbours along each axis."""
        return [math.prod(lines.length for lines in self.axes[after + 1 :]) for after in range(len(self.axes))]

    @property
    def _box(self) -> int:
        return math.prod(lines.length for lines in self.axes)

    @cached_property
    def positions(self) -> int:
        last = sum((lines.tile - 1) * pitch for lines, pitch in zip(self.axes, self._pitches, strict=True))
        return rounded_up(last + 1, OVERRUN)

    @property
    def entries(self) -> int:
        """In a channel's staged line: a box for each choice of lines, then what the last positions read beyond."""
        return rounded_up(self._box * math.prod(len(lines.starts) for lines in self.axes) + OVERRUN, OVERRUN)

    def offsets(self) -> Array:
        """For each tap, in row-major order."""
        boxes, within = np.zeros(1, np.int64), np.zeros(1, np.int64)
        for lines, pitch in zip(self.axes, self._pitches, strict=True):
            line, entry = np.array(lines.reads).T
            boxes, within = np.add.outer(boxes * len(lines.starts), line), np.add.outer(within, entry * pitch)
        return np.ravel(boxes * self._box + within)

    def sources(self, strides: Shape) -> Array:
        """`[band, entry]`: where the cell lies in an input with these strides."""
        return _joined(list(map(_Lines.sources, self.axes, strides)), self.entries)

    def targets(self, strides: Shape) -> Array:
        """`[band, position]`: where the output lies."""
        return _joined(list(map(_Lines.targets, self.axes, strides)), self.positions)


def _joined(tables: Sequence[Array], width: int) -> Array:
    """From each axis's `[band, line, entry]`, one row of this width for each band."""

    def join(outer: Array, inner: Array) -> Array:
        both = outer[:, None, :, None, :, None] + inner[None, :, None, :, None, :]
        return np.asarray(both.reshape(np.multiply(outer.shape, inner.shape)))

    places = reduce(join, tables)
    places = places.reshape(len(places), -1)[:, :width]
    return np.pad(places, [(0, 0), (0, width - places.shape[1])], constant_values=NOWHERE)


def as_runs(places: Array, lanes: int, step: int, *, with_empty: bool) -> tuple[Array, Array]:
    """A table of places as vectors of cells that lie `step` apart: where each band's first is, and the vectors.

    Each is its entry, its first place and its number of cells. With the empty ones, they cover every entry.
    """
    width, flat = places.shape[1], places.ravel()
    is_cell = flat > ANYWHERE
    begins = is_cell & (np.diff(flat, prepend=NOWHERE) != step)
    begins[::width] = True
    starts = np.flatnonzero(begins)
    vectors = -(-np.diff(starts, append=len(flat)) // lanes)
    run = np.repeat(np.arange(len(starts)), vectors)
    skipped = (np.arange(len(run)) - (vectors.cumsum() - vectors)[run]) * lanes
    entries, counts = starts[run] + skipped, np.clip(np.add.reduceat(is_cell, starts)[run] - skipped, 0, lanes)
    table = np.stack([entries % width, np.where(counts > 0, flat[entries], 0), counts], axis=1)
    kept = (counts > 0) | with_empty
    return np.searchsorted(entries[kept], np.arange(len(places) + 1) * width), table[kept]
