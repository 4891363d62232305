"""Which tensor of the other side each quantised tensor stands for. They need not agree, so the closest is taken."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from conformance.core.dtypes import Array
from conformance.core.quantization import Grid
from conformance.models.arrangements import Arrangement, arrangements, spots
from conformance.models.locating import Gap, Parted, Run
from conformance.models.noise import relative_error
from conformance.models.pair import Traces
from conformance.models.traces import Trace

_SPOTS = 1024
_NEARLY = 1.05
"""A tensor is as close as the closest if it is within this factor."""
_CONVERSIONS = ("quantizelinear", "dequantizelinear", "quantize", "dequantize")


@dataclass(frozen=True, eq=False)
class Counterparts:
    key: str
    """Of a tensor on a grid."""
    other_key: str
    arrangement: Arrangement
    """From the first to the other."""
    own: Trace
    other: Trace

    @property
    def grid(self) -> Grid:
        grid = self.own.tensors[self.key].grid
        assert grid
        return grid

    @cached_property
    def expected(self) -> Array:
        """The other's numbers."""
        return self.other.tensors[self.other_key].values

    @cached_property
    def actual(self) -> Array:
        """The quantised tensor's, arranged as those are."""
        return self.arrangement.as_source(self.own.tensors[self.key].values, self.expected.shape)


def counterparts(own: Trace, other: Trace, *, is_same_model: bool) -> list[Counterparts]:
    """For each of the first side's tensors on a grid that has one, in their order."""
    found, places = list[Counterparts](), {key: place for place, key in enumerate(other.inner)}
    reached: dict[str, int] = {}
    """For each of the first side's tensors: the latest place of the counterparts that it comes from."""
    for step in own.steps:
        start = max((reached.get(key, 0) for key in step.inputs), default=0)
        for key in step.outputs:
            reached[key], tensor = start, own.inner.get(key)
            if tensor is None or tensor.grid is None:
                continue
            is_named_alike = is_same_model and key in places
            if best := _closest(own, key, other, [key] if is_named_alike else list(places)[start:]):
                reached[key] = places[best.other_key]
                found.append(best)
    return found


def _closest(own: Trace, key: str, other: Trace, candidates: Collection[str]) -> Counterparts | None:
    """By what the grid leaves of each. A grid may clip as the activation after it would, so ties go by the rest."""
    tensor, ranked = own.tensors[key], list[tuple[float, float, Counterparts]]()
    assert tensor.grid
    for other_key in candidates:
        candidate = other.tensors[other_key]
        for arrangement in () if candidate.is_whole else arrangements(candidate.shape, tensor.shape):
            cells, actual = spots(candidate.values, _SPOTS), arrangement.spots(tensor.values, _SPOTS)
            on_grid = relative_error(tensor.grid.snapped(cells), actual)
            apart = relative_error(actual, cells) if actual.any() else 0.0
            ranked.append((on_grid, apart, Counterparts(key, other_key, arrangement, own, other)))
    least = min((on_grid for on_grid, _, _ in ranked), default=0)
    near = (one for one in ranked if one[0] <= _NEARLY * least)
    return min(near, key=lambda one: round(one[1], 3), default=(0, 0, None))[2]


def gap_at(traces: Traces, pair: Counterparts, pairs: Collection[Counterparts]) -> Gap:
    """The steps on each side that lead to the pair from the pairs before it."""
    earlier = [one for one in pairs if pair.key != one.key and pair.other_key != one.other_key]
    own = _run(pair.own, pair.key, [one.key for one in earlier])
    other = _run(pair.other, pair.other_key, [one.other_key for one in earlier])
    return Gap(other, own) if pair.own is traces.target else Gap(own, other)


def _run(trace: Trace, end: str, known: Collection[str]) -> Run:
    """Without the steps that only lead onto a grid or off it, if it has any others."""
    run = Parted(trace, known).run_to(end)
    layers = [step for step in run.steps if step.kind.lower() not in _CONVERSIONS]
    return Run(trace, layers or run.steps, end)
