"""Small shapes that suit a call, for a user who names none."""

import itertools
from collections.abc import Iterator

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.adapters.operands import Weights
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.problem import why_misshapen
from conformance.programs.translation import lift

_CHANNELS, _KERNEL = 3, 3
_SIZES = (8, 32, 256, 4096)
"""Even, because that is where `same` and symmetric widths part."""


def fitting_shapes(
    api: Api, call: Call, dtype: str, shape: Shape | None, weights: Shape | None
) -> Iterator[tuple[Shape, Shape | None]]:
    """Pairs of the input's shape and the weights' on which the call is valid. What is given is kept."""
    for layout, input in [(None, shape)] if shape else _inputs(api, call, weights):
        lacks_weights = Weights.symbol in call.symbols and weights is None
        for given in _weights(call, input) if lacks_weights else [weights]:
            operation = _meaning(api, call, input, given, dtype)
            if operation is None or (operation.has_channels and layout not in (None, operation.layout)):
                continue
            if not lacks_weights or all(reach.window == _KERNEL for reach in operation.reach):
                yield input, given


def _meaning(api: Api, call: Call, shape: Shape, weights: Shape | None, dtype: str) -> Operation | None:
    try:
        operation = lift(api, call.with_shapes({Weights.symbol: weights} if weights else {}), shape, dtype)
        if 0 in operation.validate(shape, dtype):
            return None
    except InvalidCase:
        return None
    operand = next((own for own in operation.operands if own.name == Weights.symbol), None)
    return None if weights and operand and why_misshapen(operand, operation, shape, weights) else operation


def _counts(call: Call) -> list[int]:
    """The whole numbers among the arguments: any of them may be the channels or the groups."""
    values = (*call.arguments.positional, *dict(call.arguments.keywords).values())
    return [value for value in values if type(value) is int and value > 0]


def _inputs(api: Api, call: Call, weights: Shape | None) -> Iterator[tuple[str, Shape]]:
    ranks = [api.spatial + 2] if api.spatial else filter(api.takes_rank, (4, 3, 5, 2, 1))
    counts = [*_counts(call), *(weights or ())]
    products = (count * length for count in _counts(call) for length in weights or ())
    channels = dict.fromkeys([_CHANNELS, *counts, *products])
    for rank, size, count, layout in itertools.product(ranks, _SIZES, channels, (FIRST, LAST)):
        # A pad may act on any axis, so none is short.
        if not api.has_channels:
            yield layout, (1, *[size] * (rank - 1)) if rank > 2 else (size,) * rank
        else:
            sizes = (size,) * (rank - 2)
            yield layout, (1, count, *sizes) if layout == FIRST else (1, *sizes, count)


def _weights(call: Call, shape: Shape) -> Iterator[Shape]:
    """With twice as many channels on the output's side, so that the two sides can be told apart."""
    kernel = (_KERNEL,) * (len(shape) - 2)
    for channels, groups in itertools.product((shape[1:] or shape)[:1] + shape[-1:], (1, *_counts(call))):
        own = max(channels // groups, 1)
        for one, other in ((2 * channels, own), (own, 2 * channels), (channels, 2 * own), (2 * own, channels)):
            yield from ((one, other, *kernel), (*kernel, one, other), (one, *kernel, other))
