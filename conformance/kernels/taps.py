"""A convolution's geometry along one axis. A transposed convolution and both gradients by the input have one too."""

import math
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.windows import Sliding, index_map


class Taps(NamedTuple):
    """Some outputs, and the taps of the kernel that reach them.

    The `k`th of these taps of the `j`th of these outputs lies at the position `first + j * step + k * gap`.
    """

    outputs: range
    taps: range
    first: int
    step: int
    gap: int
    cells: range
    """The positions that hold a cell. `mode` says what the others hold, as it does for a pad."""
    mode: str = "constant"

    def part(self, outputs: slice, taps: slice = slice(0, None)) -> "Taps":
        first = self.first + outputs.start * self.step + taps.start * self.gap
        return self._replace(outputs=self.outputs[outputs], taps=self.taps[taps], first=first)

    def cells_at(self, distances: Array) -> Array:
        """The cell so far from the first position, or `FILL`."""
        return index_map(self.first + distances, self.cells, self.mode)

    def table(self) -> Array:
        """The cell behind each output and tap, or `FILL`."""
        return self.cells_at(np.arange(len(self.outputs))[:, None] * self.step + np.arange(len(self.taps)) * self.gap)


def gathering(axis: Sliding, outputs: range, cells: range, mode: str = "constant") -> list[Taps]:
    """Each output sums a window."""
    first = outputs.start * axis.stride - axis.begin
    return [Taps(outputs, range(axis.kernel), first, axis.stride, axis.dilation, cells, mode)]


def scattering(axis: Sliding, outputs: range, cells: range) -> list[Taps]:
    """Each cell adds to a window of outputs. They are parted by the taps that reach them, and left out if none does."""
    # Taps that are this far apart reach the same outputs, which lie a stride apart.
    period, parts = axis.stride // math.gcd(axis.stride, axis.dilation), []
    for tap in range(min(period, axis.kernel)):
        output = outputs.start + (tap * axis.dilation - axis.begin - outputs.start) % axis.stride
        first, gap = (output + axis.begin - tap * axis.dilation) // axis.stride, -period * axis.dilation // axis.stride
        parts.append(
            Taps(range(output, outputs.stop, axis.stride), range(tap, axis.kernel, period), first, 1, gap, cells)
        )
    return [part for part in parts if part.outputs]
