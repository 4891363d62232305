"""A convolution's weights and bias: their shapes, the ways in which they are arranged, and generated ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conformance.core.dtypes import Array, Shape, numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.operand import Move, Operand, moved
from conformance.operators.convolution import Convolution
from conformance.operators.convolution.params import DEPTHWISE

_LARGEST = 9
_PERIOD = _LARGEST * 1009


def _letters(order: str, spatial: int) -> list[str]:
    """A name for each axis of the weights. Depthwise ones differ from `KIO` only by a reshape."""
    order = "KIO" if order == DEPTHWISE else order
    return [name for letter in order for name in (map(str, range(spatial)) if letter == "K" else [letter])]


def axis_names(conv: Convolution) -> list[str]:
    """For each axis of the weights: O or I for the output or input channels, or the number of a kernel axis."""
    return _letters(conv.weight_order, len(conv.kernel))


def _shape(conv: Convolution, shape: Shape) -> Shape:
    groups, ins = max(conv.groups or 1, 1), conv.in_channels(shape)
    if conv.weight_order == DEPTHWISE:
        return (*conv.kernel, ins, conv.out_channels // max(ins, 1))
    sizes = {"O": conv.out_channels, "I": ins} | {str(axis): max(size, 0) for axis, size in enumerate(conv.kernel)}
    # The channel axis that the plain order names second is that of one group.
    sizes[conv.parameters["weight_order"].default[1]] //= groups
    return tuple(sizes[name] for name in _letters(conv.weight_order, len(conv.kernel)))


def _implied(plain_order: str, given: Shape, rank: int, params: Mapping[str, Any]) -> dict[str, Any]:
    if len(given) != rank:
        raise InvalidCase(
            f"weights need {rank} axes, two of channels and {rank - 2} of the kernel, but have {len(given)}"
        )
    order, groups = params.get("weight_order", plain_order), params.get("groups")
    sizes = dict(zip(_letters(order, rank - 2), given, strict=True))
    if order == DEPTHWISE:
        times = sizes["I"]
    elif plain_order == "IOK":  # A transposed convolution's weights hold the output channels of one group.
        times = max(groups or 1, 1)
    else:
        times = 1
    return {"kernel": [sizes[str(axis)] for axis in range(rank - 2)], "out_channels": sizes["O"] * times}


def _moves(source: Convolution, target: Convolution, shape: Shape) -> list[Move]:
    """The target may have further leading kernel axes, of length 1."""
    spatial, moves = len(target.kernel), []
    if (source.weight_order, source.mirrored, source.rank) == (target.weight_order, target.mirrored, target.rank):
        return []
    start, end = (_letters(one.weight_order, spatial) for one in (source, target))
    if source.weight_order == DEPTHWISE or source.rank != target.rank:
        order = "KIO" if source.weight_order == DEPTHWISE else source.weight_order
        moves.append(Move("reshape", _shape(target.but(weight_order=order), shape)))
    if source.mirrored != target.mirrored:
        moves.append(Move("flip", tuple(axis for axis, name in enumerate(start) if name.isdigit())))
    if start != end:
        moves.append(Move("transpose", tuple(map(start.index, end))))
    if target.weight_order == DEPTHWISE:
        moves.append(Move("reshape", _shape(target, shape)))
    return moves


def plain_weights(conv: Convolution, shape: Shape, w: Array) -> Array:
    """As a case file has them."""
    return moved(w, _moves(conv, conv.with_plain_weights(), shape))


def arranged_weights(conv: Convolution, shape: Shape, plain: Array) -> Array:
    """The inverse of `plain_weights`."""
    return moved(plain, _moves(conv.with_plain_weights(), conv, shape))


def _generate(conv: Convolution, shape: Shape, dtype: str) -> Array:
    """1 to 9 in turn, so that no kernel reads the same backwards. After the first nine, with mixed signs."""
    position = np.arange(_PERIOD)
    negative = (position >= _LARGEST) & (position * position % 1009 % 2 == 1) & (dtype != "uint8")
    numbers = ((1 + position % _LARGEST) * np.where(negative, -1, 1)).astype(numpy_dtype(dtype))
    plain = conv.with_plain_weights()
    try:
        return np.ascontiguousarray(moved(np.resize(numbers, _shape(plain, shape)), _moves(plain, conv, shape)))
    except ValueError:  # Groups that do not divide the channels leave nothing to arrange.
        return np.resize(numbers, _shape(conv, shape))


WEIGHTS = Operand(
    name="w",
    role="factor",
    key="weights",
    description="For conv [out, in / groups, *kernel], for conv_transpose [in, out / groups, *kernel].",
    dtype=None,
    shape=_shape,
    implies=partial(_implied, "OIK"),
    generate=_generate,
    why_invalid=None,
    why_not_generated=lambda conv, shape: None,
    moves=_moves,
)
TRANSPOSED_WEIGHTS = replace(WEIGHTS, implies=partial(_implied, "IOK"))


def _generate_bias(conv: Convolution, shape: Shape, dtype: str) -> Array:
    """10, 20 and so on up to 90, with every other one negative."""
    position = np.arange(max(conv.out_channels, 0))
    signs = np.where((position % 2 == 1) & (dtype != "uint8"), -1, 1)
    return np.asarray(10 * (1 + position % _LARGEST) * signs).astype(numpy_dtype(dtype))


BIAS = Operand(
    name="b",
    role="addend",
    flag="bias",
    key="bias",
    description="One number for each output channel. true generates it.",
    dtype=None,
    shape=lambda conv, shape: (conv.out_channels,),
    implies=None,
    generate=_generate_bias,
    why_invalid=None,
    why_not_generated=lambda conv, shape: None,
    moves=lambda source, target, shape: (),
)
