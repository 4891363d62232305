"""What the plain definitions of both convolutions share. It has no code in common with the fast path."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.convolution import Convolution
from conformance.operators.numbers import is_integer, stored

Meeting = tuple[int, int, int | None]
"""Along one axis: an output, a tap, and the input cell that it meets. None is a 0 of the padding."""


def each_product(
    conv: Convolution, problem: Problem, meetings: Callable[[int, int], tuple[int, Iterable[Meeting]]]
) -> Output:
    """Sums weight times cell for each output. `meetings(entry, size)` gives one axis's output length and meetings."""
    x = np.moveaxis(problem.x.reshape((1,) * conv.missing_axes + problem.x.shape), conv.channel_axis, 1)
    (batch, ins), outs, groups = x.shape[:2], conv.out_channels, conv.groups
    if groups < 1 or ins % groups or outs % groups or min(*conv.kernel, *conv.stride, *conv.dilation) < 1:
        raise InvalidCase("the groups do not divide the channels, or a kernel, stride or dilation is below 1")
    lengths, per_axis = zip(*(meetings(entry, size) for entry, size in enumerate(x.shape[2:])), strict=True)
    wide = np.int64 if is_integer(x.dtype) else np.float64
    cells, weights, y = x.astype(wide), problem.operands["w"].astype(wide), np.zeros((batch, outs, *lengths), object)
    for meeting in itertools.product(*per_axis):
        place, tap, source = zip(*meeting, strict=True)
        for item, out, channel in itertools.product(range(batch), range(outs), range(ins)):
            if out // (outs // groups) == channel // (ins // groups):
                cell = 0 if None in source else cells.item(item, channel, *source)
                y[item, out, *place] += _weight(conv, weights, out, channel, ins, tap) * cell
    if conv.bias:
        for out, number in enumerate(problem.operands["b"].astype(wide).tolist()):
            y[:, out] += number
    values = np.array([stored(total, x.dtype) for total in y.ravel()], wide).astype(x.dtype).reshape(y.shape)
    return Output(np.moveaxis(values, 1, conv.channel_axis)[(0,) * conv.missing_axes])


def _weight(conv: Convolution, w: Array, out: int, channel: int, ins: int, tap: Sequence[int]) -> Any:
    if conv.mirrored:
        tap = [length - 1 - at for length, at in zip(conv.kernel, tap, strict=True)]
    outs, transposed = conv.out_channels // conv.groups, not conv.pads_with_zeros
    index = {
        "K": tap,
        "O": [out % outs if transposed else out],
        "I": [channel if transposed or "M" in conv.weight_order else channel % (ins // conv.groups)],
        "M": [out % outs],
    }
    return w.item(*(at for letter in conv.weight_order for at in index[letter]))
