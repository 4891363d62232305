"""Pairs the tensors of two runs by their values. Names and structure say nothing: ports and exporters change both."""

from collections import defaultdict
from typing import NamedTuple

from conformance.models.arrangements import Arrangement, arrangements, spots
from conformance.models.noise import Noise, errors
from conformance.models.traces import Tensor, Trace


class Match(NamedTuple):
    source: str
    target: str
    arrangement: Arrangement
    excess: float
    """How far apart they are, as a multiple of the limit."""


def matches(source: Trace, target: Trace, noise: Noise) -> list[Match]:
    """Every pair that agrees, in the source's order."""
    by_size = defaultdict[int, list[tuple[str, Tensor]]](list)
    for key, tensor in target.inner.items():
        by_size[tensor.values.size].append((key, tensor))
    return [
        Match(key, other_key, *found)
        for key, tensor in source.inner.items()
        if not noise.is_chaotic(key)
        for other_key, other in by_size[tensor.values.size]
        if (found := agreement(key, tensor, other, noise))
    ]


def agreement(key: str, tensor: Tensor, other: Tensor, noise: Noise) -> tuple[Arrangement, float] | None:
    limit, unit = noise.limit(key, tensor), noise.precision.unit
    for own, others in ((tensor.low, other.low), (tensor.high, other.high)):
        if abs(own - others) > limit + 8 * unit * abs(own):
            return None
    sample = spots(tensor.values)
    for arrangement in arrangements(tensor.shape, other.shape):
        if errors(sample, arrangement.spots(other.values), unit).max() <= limit:
            excess = noise.excess(key, tensor, arrangement.as_source(other.values, tensor.shape))
            if excess <= 1:
                return arrangement, excess
    return None
