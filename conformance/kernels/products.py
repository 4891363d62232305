"""Sums of products of cells and weights, for convolutions. Floats are summed in float64, and integers in int64.

Large sums of floats on the CPU go to a vector kernel. All others are made here, for NumPy and CuPy arrays alike: a
piece of the windows is gathered, and one matrix product follows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from conformance.core.dtypes import FLOATS, Array, dtype_name
from conformance.core.interruption import checkpoint
from conformance.core.tiling import tiles
from conformance.core.windows import Block
from conformance.kernels.compute import array_module, converted, on_cpu, on_gpu
from conformance.kernels.taps import Taps

_PIECE_CELLS = 1 << 20
"""The most cells in a piece's windows, its weights or its sums. With copies and tables, a piece stays under 128 MiB."""
_VECTOR_WORK = 1 << 19
"""Fewer products take NumPy a few milliseconds at most, which is not worth compiling a kernel."""


class _Term(NamedTuple):
    """Some of the products behind a piece of the output."""

    at: tuple[Any, ...]
    """Selects the batch items, groups and channels of the input."""
    weights: Block
    axes: Sequence[Taps]


@dataclass(frozen=True)
class Products:
    """A convolution, or a part of one."""

    x: Array
    """`[batch, *sizes, groups, in]`, with any strides."""
    w: Array
    """`[groups, out, *kernel, in]`, likewise."""
    axes: tuple[Taps, ...]
    pads_with_zeros: bool
    """Whether a tap with no cell meets a 0, or nothing. That matters only where the weight is not finite."""
    magnitudes: bool = False
    """Sum `|w * x|` instead, leaving out what is not finite."""

    @property
    def outputs(self) -> int:
        return len(self.x) * math.prod(len(axis.outputs) for axis in self.axes) * math.prod(self.w.shape[:2])

    def write(self, out: Array, bias: Array | None) -> None:
        """Into its part of `out`, which is `[batch, *lengths, groups, out]`. The bias is `[groups, out]`."""
        # A 0 in a gap would make NaN of a weight that is not finite. Taken one tap at a time, gaps can be left out.
        one_tap = not self.pads_with_zeros and not self.magnitudes and not _all_finite(self.w)
        if (
            self._suits_vectors
            and not one_tap
            and on_cpu().convolve(self.x, self.w, self.axes, out, bias, self.magnitudes)
        ):
            return
        for place, terms in self._tiled(one_tap=one_tap):
            with np.errstate(all="ignore"):
                total = reduce(
                    add, (self._sums(self.x[at], self.w[own], axes, skips_gaps=one_tap) for at, own, axes in terms)
                )
                total = total if bias is None else total + converted(bias[place[-2:]], total.dtype)
            out[place] = rounded_once(total, out)

    def write_weights_gradient(self, dy: Array, dw: Array) -> None:
        """Into its taps of `dw`, which is shaped like `w` and holds zeros of float64."""
        if self._suits_vectors:
            own_taps = dw[:, :, *(_as_slice(axis.taps) for axis in self.axes)]
            # The vector kernel also multiplies cells by zeros that belong to no output, which can make a false NaN.
            if on_cpu().correlate(self.x, dw, self.axes, dy) and _all_finite(own_taps):
                return
            own_taps[...] = 0
        for place, terms in self._tiled(one_tap=False):
            block = self._widened(dy[place])
            columns = block.reshape(-1, *block.shape[-2:]).transpose(1, 2, 0)
            for at, own, axes in terms:
                with np.errstate(all="ignore"):
                    dw[own] += (columns @ self._rows(self.x[at], axes)[0]).reshape(dw[own].shape)

    @property
    def _suits_vectors(self) -> bool:
        work = self.outputs * math.prod(len(axis.taps) for axis in self.axes) * self.w.shape[-1]
        return work >= _VECTOR_WORK and bool(self.x.size) and not on_gpu(self.x) and dtype_name(self.x) in FLOATS

    def _tiled(self, *, one_tap: bool) -> Iterator[tuple[Block, Iterator["_Term"]]]:
        """Each piece's place in the output, and the parts of its sums."""
        if not self.w.size or not len(self.x):
            return
        check, (groups, outs), ins = checkpoint(), self.w.shape[:2], self.w.shape[-1]
        kept = [len(self.x), *(len(axis.outputs) for axis in self.axes), groups, outs]
        summed = [*(len(axis.taps) for axis in self.axes), ins]
        kept_steps, summed_steps = _steps(kept, [1] * len(self.axes) + [ins] if one_tap else summed)

        def terms(batch: slice, outputs: Sequence[slice], group: slice, out: slice) -> Iterator[_Term]:
            for *taps, inner in tiles(summed, summed_steps):
                check()
                axes = list(map(Taps.part, self.axes, outputs, taps))
                weights = (group, out, *(_as_slice(axis.taps) for axis in axes), inner)
                yield _Term((batch, ..., group, inner), weights, axes)

        for batch, *outputs, group, out in tiles(kept, kept_steps):
            places = [axis.outputs[part] for axis, part in zip(self.axes, outputs, strict=True)]
            yield (batch, *map(_as_slice, places), group, out), terms(batch, outputs, group, out)

    def _rows(self, x: Array, axes: Sequence[Taps]) -> tuple[Array, Array]:
        """The windows as `[groups, outputs, cells]`, and where a tap has no cell."""
        windows, gaps = _gathered(x, axes)
        count, groups = math.prod(windows.shape[: 1 + len(axes)]), x.shape[-2]
        windows = windows.reshape(count, -1, groups, x.shape[-1]).transpose(2, 0, 1, 3)
        return self._widened(windows).reshape(groups, count, -1), gaps

    def _sums(self, x: Array, w: Array, axes: Sequence[Taps], *, skips_gaps: bool) -> Array:
        (rows, gaps), (groups, outs) = self._rows(x, axes), w.shape[:2]
        sums = rows @ self._widened(w).reshape(groups, outs, -1).transpose(0, 2, 1)
        if skips_gaps:
            sums[:, gaps.ravel()] = 0
        return sums.transpose(1, 0, 2).reshape(*gaps.shape[: 1 + len(axes)], groups, outs)

    def _widened(self, array: Array) -> Array:
        wide = converted(array, "int64" if array.dtype.kind in "iu" else "float64")
        return array_module(wide).nan_to_num(abs(wide), nan=0, posinf=0) if self.magnitudes else wide


def write_sums(parts: Sequence[Products], out: Array, bias: Array | None = None) -> None:
    """Fills `out`. An output that belongs to none of the parts gets the bias alone."""
    if sum(part.outputs for part in parts if part.w.size) < out.size:
        out[...] = 0 if bias is None else bias
    for part in parts:
        part.write(out, bias)


def rounded_once(sums: Array, like: Array) -> Array:
    """The sums in the dtype of `like`. Integers wrap."""
    if on_gpu(sums):
        return converted(sums, like.dtype)
    with np.errstate(all="ignore"):
        if dtype_name(like) == "bfloat16":
            # Its cast goes through float32. Rounding to odd there makes the two roundings one.
            narrow = sums.astype("float32", order="C")
            inexact, too_far = (narrow != sums) & (sums == sums), abs(narrow) > abs(sums)
            sums = ((narrow.view("uint32") - too_far) | inexact).view("float32")
        return sums.astype(like.dtype, copy=False)


def _gathered(x: Array, axes: Sequence[Taps]) -> tuple[Array, Array]:
    """The windows as `[batch, *outputs, *taps, groups, in]`, and where they have no cell and so hold zeros."""
    xp, (index, gaps) = array_module(x), _sources(len(x), axes)
    if not x.size:
        return xp.zeros((*gaps.shape, *x.shape[-2:]), x.dtype), xp.ones(gaps.shape, bool)
    windows, gaps = x[tuple(map(xp.asarray, index))], xp.asarray(gaps)
    windows[gaps] = 0
    return windows, gaps


def _sources(batch: int, axes: Sequence[Taps]) -> tuple[list[Array], Array]:
    """An index into the input that broadcasts to `[batch, *outputs, *taps]`, and where a tap has no cell."""
    count = len(axes)
    shape = (batch, *(len(axis.outputs) for axis in axes), *(len(axis.taps) for axis in axes))
    index, gaps = [np.arange(batch).reshape(-1, *[1] * 2 * count)], np.zeros(shape, bool)
    for number, axis in enumerate(axes):
        spread = [size if at in (1 + number, 1 + count + number) else 1 for at, size in enumerate(shape)]
        table = axis.table().reshape(spread)
        index.append(np.maximum(table, 0))
        if table.min() < 0:
            gaps |= table < 0
    return index, gaps


def _steps(kept: Sequence[int], summed: Sequence[int]) -> tuple[list[int], list[int]]:
    """A piece's lengths: the longest side of whatever is too large is halved, until nothing is."""
    steps, out = [max(length, 1) for length in (*kept, *summed)], len(kept) - 1
    every = range(len(steps))
    windows, weights, sums = [axis for axis in every if axis != out], every[out - 1 :], every[: out + 1]
    for sides in (weights, windows, sums):
        while math.prod(steps[axis] for axis in sides) > _PIECE_CELLS:
            longest = max(sides, key=steps.__getitem__)
            steps[longest] = -(-steps[longest] // 2)
    return steps[: len(kept)], steps[len(kept) :]


def _as_slice(positions: range) -> slice:
    return slice(positions.start, positions.stop, positions.step)


def _all_finite(array: Array) -> bool:
    """Also false for finite numbers whose sum overflows, which only costs the caller time."""
    with np.errstate(all="ignore"):
        return math.isfinite(array.sum(dtype="float64"))
