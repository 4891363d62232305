"""Where two runs part: the shortest run of steps on each side that starts from tensors which agree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.models.arrangements import Arrangement, channel_moves, closest, spots
from conformance.models.matching import Match
from conformance.models.noise import Noise
from conformance.models.outputs import OutputPair
from conformance.models.pair import Traces
from conformance.models.traces import Step, Tensor, Trace

_FARTHEST = 32
"""Steps that one layer may have been taken apart into."""
_MOST_STARTS = 24
_JUMP = 4
"""How many times the difference must grow in a run for that to be where it arose."""


@dataclass(frozen=True, eq=False)
class Run:
    """One side's steps in a gap. With none, that side has nothing where the other has a layer."""

    trace: Trace
    steps: list[Step]
    end: str

    @property
    def result(self) -> Tensor:
        return self.trace.tensors[self.end]

    @property
    def entries(self) -> list[str]:
        """The tensors that it starts from."""
        own = {key for step in self.steps for key in step.outputs}
        taken = (key for step in self.steps for key in step.inputs if key not in own and key in self.trace.tensors)
        return list(dict.fromkeys(taken)) if self.steps else [self.end]

    @property
    def majors(self) -> list[Step]:
        return [step for step in self.steps if step.is_major]


@dataclass(frozen=True, eq=False)
class Gap:
    source: Run
    target: Run
    is_hidden: bool = False
    """The outputs do not show it."""

    @cached_property
    def move(self) -> Shape | None:
        """The order of axes that takes the target's layout here to the source's, if their first inputs show one."""
        if not (self.source.entries and self.target.entries):
            return None
        own, other = (run.trace.tensors[run.entries[0]].values for run in (self.source, self.target))
        orders = [
            one
            for one in (tuple(range(other.ndim)), *channel_moves(other.ndim))
            if other.transpose(one).shape == own.shape
        ]
        cells = spots(own).astype("float64")
        apart = {
            one: np.nansum(np.abs(cells - Arrangement(other.shape, one).spots(other))) for one in orders if own.ndim
        }
        return min(apart, key=apart.__getitem__, default=None)

    @cached_property
    def arrangement(self) -> Arrangement | None:
        """Of the two results. Those may have too little in common to show it themselves."""
        own, other = self.source.result.values, self.target.result.values
        if self.move and len(self.move) == other.ndim and other.transpose(self.move).shape == own.shape:
            return Arrangement(other.shape, self.move)
        found = closest(own, other) if own.size else None
        return found and found[1]

    @cached_property
    def actual(self) -> Array | None:
        """The target's result, arranged as the source's is. None if it has another size."""
        return self.arrangement and self.arrangement.as_source(self.target.result.values, self.source.result.shape)

    def patch(self, *, for_target: bool) -> Array | None:
        """The other side's result, as this side would hold it."""
        own, other = self.source.result.values, self.target.result.values
        if self.arrangement:
            found = self.arrangement.as_target(own, other.shape) if for_target else self.actual
        elif self.move and len(self.move) == own.ndim == other.ndim:
            found = own.transpose(np.argsort(self.move)) if for_target else other.transpose(self.move)
        else:
            return None
        return np.array(found, (other if for_target else own).dtype, order="C")


class Parted:
    """One side's tensors that agree with none of the other's."""

    def __init__(self, trace: Trace, agreed: Iterable[str]) -> None:
        self.trace, self.agreed = trace, set(agreed)
        self.keys = {key for key in trace.producers if key in trace.computed and key not in self.agreed}

    def behind(self, ends: Iterable[str | None]) -> set[str]:
        """Those that lead to these ends with no agreeing tensor on the way."""
        found, waiting = set[str](), [key for key in ends if key]
        while waiting:
            if (key := waiting.pop()) in self.keys and key not in found:
                found.add(key)
                waiting += self.trace.producers[key].inputs
        return found

    @cached_property
    def vouched_for(self) -> set[str]:
        """Those from which an agreeing tensor is made. Most are steps that the other side has fused or spelt otherwise."""
        makers = (self.trace.producers.get(key) for key in self.agreed)
        return self.behind(key for step in makers if step and not step.is_guessed for key in step.inputs)

    def starts(self, region: set[str]) -> list[Step]:
        """The steps that go wrong on inputs which are right."""

        def is_start(step: Step) -> bool:
            right = [key not in self.keys for key in step.inputs]
            return any(right) or not right if step.is_guessed else all(right)

        return [step for step in self.trace.steps if not region.isdisjoint(step.outputs) and is_start(step)]

    def runs_from(self, start: Step, region: set[str]) -> list[Run]:
        """One for each tensor that follows, up to the second major step."""
        reached, found = set[str](), list[Run]()
        for step in self.trace.steps[start.number :]:
            if step is not start and reached.isdisjoint(step.inputs):
                continue
            for key in (key for key in step.outputs if key in region):
                run = self.run_to(key)
                if len(run.majors) <= 1 and len(run.steps) <= _FARTHEST:
                    reached.add(key)
                    found += [run] if key in self.trace.tensors else []
        return found

    def run_to(self, key: str) -> Run:
        steps = {self.trace.producers[one] for one in self.behind([key])}
        return Run(self.trace, sorted(steps, key=lambda step: step.number), key)


class _Candidate(NamedTuple):
    apart: float
    source: Run
    target: Run


class Locator:
    def __init__(self, traces: Traces, found: Sequence[Match], noise: Noise, most: float = 1.0) -> None:
        """Only the matches within `most` times the limit count."""
        self._traces, self._all, self._noise = traces, found, noise
        self._excess = {(one.source, one.target): one.excess for one in found if one.excess <= most}
        chaotic = filter(noise.is_chaotic, traces.source.producers)
        self.source = Parted(traces.source, [*(own for own, _ in self._excess), *chaotic])
        self.target = Parted(traces.target, (other for _, other in self._excess))

    def behind_outputs(self, differing: Sequence[OutputPair]) -> Gap | None:
        """The first gap that leads to one of these outputs. With none, that on the way to the target's failure."""
        gap = self._behind_outputs(differing)
        entry = gap and min(
            (self._excess[pair] for pair in self._shared(gap.source.entries, gap.target.entries)), default=0
        )
        if gap is None or gap.actual is None or not entry:
            return gap
        # A small fault may pass the limit only some layers after it arose.
        is_inherited = self._noise.excess(gap.source.end, gap.source.result, gap.actual) < _JUMP * entry
        if is_inherited and entry > 1 / 8:
            return Locator(self._traces, self._all, self._noise, entry / 2).behind_outputs(differing) or gap
        return gap

    def _behind_outputs(self, differing: Sequence[OutputPair]) -> Gap | None:
        source, target = self._traces
        ends = [
            (source.outputs[one.source].key, target.outputs[one.target].key)
            for one in differing
            if one.target is not None
        ]
        if target.failure:
            own, others = (side.keys - side.vouched_for for side in (self.source, self.target))
            own = self.source.behind(own)
        else:
            own, others = self.source.behind(key for key, _ in ends), self.target.behind(key for _, key in ends)
        gaps = list(self.gaps(own, others)) or list(self.gaps(own, others, must_share=False))
        if gaps:
            return min(gaps, key=self._doubt)
        # One side ends with a layer that the other lacks.
        for key, other in ends:
            if key in source.tensors and other in target.tensors and key and other:
                runs = [
                    self._first_run(side, side.behind([end]), end)
                    for side, end in ((self.source, key), (self.target, other))
                ]
                if runs[0].steps or runs[1].steps:
                    return Gap(*runs)
        return None

    def _first_run(self, side: Parted, region: set[str], end: str) -> Run:
        runs = (run for start in side.starts(region) for run in side.runs_from(start, region))
        return next(runs, Run(side.trace, [], end))

    def _doubt(self, gap: Gap) -> tuple[bool, bool]:
        """What speaks for the gap being only another spelling of the same thing."""
        is_vouched_for = gap.source.end in self.source.vouched_for and gap.target.end in self.target.vouched_for
        is_rescaled = False
        if gap.actual is not None and not gap.source.majors:
            own, other = (np.nan_to_num(spots(one).astype("float64")) for one in (gap.source.result.values, gap.actual))
            is_rescaled = abs(own @ other) > (1 - 1e-11) * np.linalg.norm(own) * np.linalg.norm(other)
        return is_vouched_for, bool(is_rescaled)

    def gaps(self, own: set[str], others: set[str], *, must_share: bool = True) -> Iterator[Gap]:
        """One for each of the source's starts that has a counterpart, in the source's order."""
        their_starts, given = self.target.starts(others), 0
        for start in self.source.starts(own):
            partners = [one for one in their_starts if not must_share or self._shared(start.inputs, one.inputs)]
            runs = self.source.runs_from(start, own) if partners else []
            found = [_ends(runs, self.target.runs_from(one, others)) for one in partners[:_MOST_STARTS]]
            if best := min(filter(None, found), key=lambda one: one.apart, default=None):
                yield Gap(best.source, best.target)
                if (given := given + 1) == _MOST_STARTS:
                    return

    def _shared(self, own: Iterable[str], others: Sequence[str]) -> list[tuple[str, str]]:
        return [(key, other) for key in own for other in others if (key, other) in self._excess]


def _ends(own: Sequence[Run], others: Sequence[Run]) -> _Candidate | None:
    """The two runs whose results are meant to be the same tensor."""
    if not own or not others:
        return None
    alike = [(a, b) for a in own for b in others if a.result.values.size == b.result.values.size > 0]
    if balanced := [(a, b) for a, b in alike if len(a.majors) == len(b.majors)]:
        return _likeliest(balanced)
    majors = [next((run for run in runs if run.majors), None) for runs in (own, others)]
    if majors[0] and majors[1] and (not alike or all(run and run.majors[0].case for run in majors)):
        return _Candidate(2.0, majors[0], majors[1])
    return _likeliest(alike) if alike else _Candidate(3.0, own[0], others[0])


def _likeliest(pairs: Sequence[tuple[Run, Run]]) -> _Candidate:
    """The first, unless one side does in a step what the other does in several: a later pair is then much closer."""
    first, first_other = pairs[0]
    candidates = [
        _Candidate(found[0], a, b)
        for a, b in pairs
        if (a is first or b is first_other) and (found := closest(a.result.values, b.result.values))
    ]
    least = min(one.apart for one in candidates)
    return min(
        (one for one in candidates if one.apart <= 1.5 * least),
        key=lambda one: len(one.source.steps) + len(one.target.steps),
    )
