"""Planning and running a convolution's vector kernels. The tensors are shaped as in `Products`, with any strides."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array, Shape, dtype_name
from conformance.core.interruption import checkpoint
from conformance.core.tiling import contiguous_tiles
from conformance.kernels.cpu.bands import OVERRUN, Bands, as_runs
from conformance.kernels.cpu.convolution import LANES, SPARE_CELLS, ConvolutionForm, ConvolutionSetup
from conformance.kernels.cpu.runtime_axes import SHUFFLED_STRIDE
from conformance.kernels.cpu.scratch import MOST_CELLS
from conformance.kernels.cpu.staging import RUN_LANES, SQUARE, Run, TensorForm, TensorSetup
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.taps import Taps

BAND_CELLS = 48 << 10
"""About so many cells are staged at once, which stay in a core's second cache."""
BAND_OUTPUTS = range(96, 1024)
PIECE_OUTPUTS = 1 << 17
"""The most pixels that one plan has tables for."""
_BLOCK_CHANNELS, _GRADIENT_CHANNELS = 16, 64
_MOVING_PRODUCTS = 8
"""An output takes as long as so many products to stage and to store."""
_PRODUCTS_PER_NS = 16
_ADJACENT_TAPS = 9
_ITEM_PRODUCTS = 1 << 31
"""An item of the weights' gradient cannot be interrupted, so a large batch is added up in parts."""


class _Tensor(NamedTuple):
    """All that a plan depends on."""

    dtype: str
    shape: Shape
    strides: Shape
    """In elements."""

    @classmethod
    def of(cls, array: Array) -> "_Tensor":
        return cls(dtype_name(array), array.shape, tuple(stride // array.itemsize for stride in array.strides))

    @property
    def channel_stride(self) -> int:
        return self.strides[-1 if self.shape[-1] > 1 else -2]

    @property
    def has_channels_last(self) -> bool:
        return self.channel_stride == 1 and math.prod(self.shape[-2:]) > 1


def convolve(x: Array, w: Array, axes: tuple[Taps, ...], out: Array, bias: Array | None, magnitudes: bool) -> bool:
    """Writes these outputs. False where the kernel cannot."""
    if not _are_readable(x, w):
        return False
    biases = np.zeros(math.prod(w.shape[:2]) + RUN_LANES)  # The last vector may overrun.
    if bias is not None:
        biases[:-RUN_LANES] = bias.ravel()
    tensors, check = [_Tensor.of(array) for array in (x, w, out)], checkpoint()
    for piece in _pieces(axes):
        if not (plan := _plan(*tensors, piece, magnitudes, False)):
            return False
        check()
        plan.run(*map(_address, (x, w, out, biases)))
    return True


def correlate(x: Array, dw: Array, axes: tuple[Taps, ...], dy: Array) -> bool:
    """Adds these outputs' part of the weights' gradient to `dw`. False where the kernel cannot add all of it."""
    step, check = max(_ITEM_PRODUCTS // (math.prod(dy.shape[1:-2]) * dw[0].size), 1), checkpoint()
    if not _are_readable(x, dy):
        return False
    for start, piece in itertools.product(range(0, len(x), step), _pieces(axes)):
        tensors = x[start : start + step], dw, dy[start : start + step]
        if not (plan := _plan(*map(_Tensor.of, tensors), piece, False, True)):
            return False
        check()
        plan.run(*map(_address, tensors))
    return True


def _are_readable(*arrays: Array) -> bool:
    """The kernels count strides in elements, and know only the processor's byte order."""
    return all(array.flags.aligned and array.dtype.isnative for array in arrays)


def _address(array: Array) -> Array:
    """The bytes of its first element."""
    return array[(slice(1),) * array.ndim].reshape(1).view(np.uint8)


def _pieces(axes: tuple[Taps, ...]) -> Iterator[tuple[Taps, ...]]:
    for block in contiguous_tiles([len(axis.outputs) for axis in axes], PIECE_OUTPUTS):
        yield tuple(map(Taps.part, axes, block))


class _Blocks(NamedTuple):
    """What one item makes."""

    groups: int
    outs: int
    rows: int
    is_depthwise: bool

    @classmethod
    def of(cls, x: _Tensor, w: _Tensor, *, by_weights: bool) -> "_Blocks":
        groups, outs, *_, ins = w.shape
        if ins == outs == 1 and groups >= RUN_LANES // 2:
            return cls(RUN_LANES, 1, 1, is_depthwise=True)
        rows = min(1 << (outs - 1).bit_length(), 4 if by_weights else LANES)
        together = min(max(_BLOCK_CHANNELS // max(ins, outs), 1), groups) if x.has_channels_last else 1
        # The weights' gradient stages the input anew for each block.
        most = max(_BLOCK_CHANNELS, min(outs // (2 * rows) * rows, _GRADIENT_CHANNELS) * by_weights)
        return cls(together, min(outs, most), rows, is_depthwise=False)


def _bands(batch: int, axes: tuple[Taps, ...], ins: int, blocks: _Blocks, outs: int) -> tuple[int, Bands]:
    """Small images share a band. Gives their number too."""
    lines = blocks.groups * ins * math.prod(min(len(axis.taps), axis.step) for axis in axes)
    wanted = min(max(BAND_CELLS // lines, BAND_OUTPUTS.start), BAND_OUTPUTS.stop)
    room = wanted // math.prod(len(axis.outputs) for axis in axes)
    images = next(count for count in range(max(min(room, batch), 1), 0, -1) if not batch % count)
    every = (Taps(range(images), range(1), 0, 1, 1, range(images)), *axes)
    # The depthwise kernel leaves out the positions between rows, so they cost it nothing.
    return images, Bands.of(every, wanted, 0 if blocks.is_depthwise else outs)


@lru_cache(maxsize=64)
def _plan(
    x: _Tensor, w: _Tensor, y: _Tensor, axes: tuple[Taps, ...], magnitudes: bool, by_weights: bool
) -> VectorPlan | None:
    """None where a band or the tables would take too much memory."""
    (groups, outs, *_, ins), blocks = w.shape, _Blocks.of(x, w, by_weights=by_weights)
    images, bands = _bands(x.shape[0], axes, ins, blocks, outs)
    x_pitch, y_pitch = (count + OVERRUN + SQUARE for count in (bands.entries, bands.positions))
    terms = ins * math.prod(len(axis.taps) for axis in axes)
    outputs_at = SPARE_CELLS + (blocks.groups * ins + SQUARE * x.has_channels_last) * x_pitch
    packed_at = outputs_at + (blocks.groups * blocks.outs + SQUARE) * y_pitch
    scratch_cells = packed_at + (terms + LANES) * (RUN_LANES if blocks.is_depthwise else blocks.rows)
    if max(scratch_cells, bands.count * bands.entries) > MOST_CELLS:
        return None
    x_step, y_step = axes[-1].step * x.strides[-3], axes[-1].outputs.step * y.strides[-3]
    x_form, x_table = _table(x, bands.sources(x.strides), x_step, blocks, reads=True)
    y_form, y_table = _table(y, bands.targets(y.strides), y_step, blocks, reads=False)
    offsets = np.add.outer(np.arange(ins) * x_pitch, bands.offsets())
    weight_places = np.arange(ins) * w.strides[-1]
    for axis, stride in zip(axes, w.strides[2:-1], strict=True):
        weight_places = np.add.outer(weight_places, np.array(axis.taps) * stride)
    terms_at = len(ConvolutionSetup._fields) + 2 * len(TensorSetup._fields)
    x_at, y_at = terms_at + 2 * terms, terms_at + 2 * terms + len(x_table)
    setup = ConvolutionSetup(
        batches=x.shape[0] // images,
        bands=bands.count,
        groups=groups,
        ins=ins,
        outs=outs,
        block_groups=blocks.groups,
        block_outs=blocks.outs,
        terms=terms,
        terms_table=terms_at,
        weights_group_stride=w.strides[0],
        weights_out_stride=w.strides[1],
        outputs_at=outputs_at,
        packed_at=packed_at,
    )
    x_setup = TensorSetup(images * x.strides[0], x.channel_stride, x_step, x_at, bands.entries, x_pitch)
    y_setup = TensorSetup(images * y.strides[0], y.channel_stride, y_step, y_at, bands.positions, y_pitch)
    numbers = np.concatenate([setup, x_setup, y_setup, offsets.ravel(), weight_places.ravel(), x_table, y_table])
    taps, gap = len(axes[-1].taps), axes[-1].gap
    is_adjacent = blocks.is_depthwise and not by_weights and axes[-1].step == abs(gap) == 1 and taps <= _ADJACENT_TAPS
    form = ConvolutionForm(
        x=x_form._replace(magnitudes=magnitudes),
        y=y_form,
        rows=blocks.rows,
        is_depthwise=blocks.is_depthwise,
        by_weights=by_weights,
        adjacent=range(0, taps * gap, gap) if is_adjacent and len(bands.axes[-1].starts) == 1 else range(1),
    )
    repeats = setup.batches * bands.count
    items = -(-groups // blocks.groups) * -(-outs // blocks.outs) * (1 if by_weights else repeats)
    products = repeats * bands.positions * groups * outs * (terms + _MOVING_PRODUCTS)
    return VectorPlan(form, numbers, items, 8 * scratch_cells, products // _PRODUCTS_PER_NS)


def _table(tensor: _Tensor, places: Array, step: int, blocks: _Blocks, *, reads: bool) -> tuple[TensorForm, Array]:
    """As `staging` reads it. A row's neighbouring entries lie `step` apart."""
    form = TensorForm(tensor.dtype, None if tensor.has_channels_last else step if 0 < step <= SHUFFLED_STRIDE else 1)
    if tensor.has_channels_last and not blocks.is_depthwise:
        return form, places.ravel()
    lanes = SQUARE if blocks.is_depthwise else RUN_LANES
    firsts, runs = as_runs(places, lanes, form.step or step, with_empty=reads or not blocks.is_depthwise)
    return form, np.concatenate([len(firsts) + len(Run._fields) * firsts, runs.ravel()])
