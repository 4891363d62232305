"""Which output of the target stands for which of the source, and whether they agree."""

import math
from collections.abc import Callable
from typing import NamedTuple

from conformance.core.dtypes import Shape
from conformance.models.arrangements import Arrangement, arrangements, layouts
from conformance.models.noise import ChannelError, Noise, largest_error
from conformance.models.traces import Trace


class OutputPair(NamedTuple):
    source: int
    target: int | None
    """None where the target has no such output."""
    arrangement: Arrangement | None = None
    """None where the shapes do not go together."""
    excess: float = math.inf
    error: float = math.inf
    channel: ChannelError | None = None
    """Where they differ in a channel beside others of larger numbers. `excess` and `error` are then its own."""

    @property
    def key(self) -> str:
        return f"output {self.source}"

    @property
    def agrees(self) -> bool:
        return self.excess <= 1


def paired_outputs(
    source: Trace, target: Trace, noise: Noise, *, is_other_model: bool, has_order: bool
) -> list[OutputPair]:
    """By name where both have the same, and otherwise by position. Only where that means nothing, by their values."""
    ways = layouts if is_other_model else _as_it_is
    names, others = ([output.name for output in trace.outputs] for trace in (source, target))

    def pair(own: int, other: int) -> OutputPair:
        return _compared(source, target, noise, own, other, ways)

    if all(names) and (set(names) <= set(others) or set(others) <= set(names)):
        return [
            pair(own, others.index(name)) if name in others else OutputPair(own, None) for own, name in enumerate(names)
        ]
    in_order = [pair(own, own) if own < len(others) else OutputPair(own, None) for own in range(len(names))]
    if all(one.agrees for one in in_order) or (has_order and len(names) == len(others) and not any(names)):
        return in_order
    every = [pair(own, other) for own in range(len(names)) for other in range(len(others))]
    chosen: dict[int, OutputPair] = {}
    for one in sorted(every, key=lambda one: (one.excess, one.source != one.target)):
        if one.source not in chosen and all(one.target != taken.target for taken in chosen.values()):
            chosen[one.source] = one
    return [chosen.get(own, OutputPair(own, None)) for own in range(len(names))]


def _as_it_is(source: Shape, target: Shape) -> list[Arrangement]:
    return arrangements(source, target)[:1] if source == target else []


def _compared(
    source: Trace, target: Trace, noise: Noise, own: int, other: int, ways: Callable[[Shape, Shape], list[Arrangement]]
) -> OutputPair:
    expected, actual, found = source.output(own), target.output(other), OutputPair(own, other)
    for arrangement in ways(expected.shape, actual.shape):
        values = arrangement.as_source(actual.values, expected.shape)
        excess = noise.excess(found.key, expected, values)
        channel = noise.differing_channel(found.key, expected, values) if excess <= 1 or expected.has_mask else None
        excess = channel.excess if channel else excess
        if found.arrangement is None or excess < found.excess:
            error = channel.error if channel else largest_error(expected, values, noise.precision.unit)
            found = OutputPair(own, other, arrangement, excess, error, channel)
    return found
