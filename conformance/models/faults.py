"""All the faults that one input shows: each is found, explained and put right, so that the next can be seen."""

from collections.abc import Iterator, Mapping

from conformance.casefile.case import Case
from conformance.core.dtypes import Array
from conformance.models import pictures, unseen
from conformance.models.diagnosis import Diagnosis, Fault
from conformance.models.locating import Gap, Locator
from conformance.models.matching import Match, agreement, matches
from conformance.models.noise import Noise
from conformance.models.pair import Pair, Patches, Traces
from conformance.models.records import Point
from conformance.models.samples import Sample
from conformance.models.sides import Side
from conformance.models.tails import are_sigmoids

MOST_FAULTS = 10


class Search:
    def __init__(
        self,
        pair: Pair,
        sample: Sample,
        traces: Traces,
        agreed_at: Mapping[str, list[Case]] | None,
        patches: Patches | None = None,
    ) -> None:
        """`traces` are the sides' last look, made with any `patches`. `agreed_at` is as in `Diagnosis`."""
        self._pair, self._sample, self.agreed_at = pair, sample, agreed_at
        self._patches: dict[Side, dict[str, Array]] = {side: dict((patches or {}).get(side, {})) for side in pair.sides}
        self.profile: list[Point] = []
        self.is_complete = False
        """With all that was found put right, the two agree."""
        self._see(traces)

    def _see(self, traces: Traces) -> None:
        self._traces = traces
        self.found: list[Match] = matches(*traces, self._pair.noise)
        self._locator = Locator(traces, self.found, self._pair.noise)

    def _look_again(self, *sides: Side) -> None:
        pair = self._pair
        each = zip(pair.sides, self._traces, strict=True)
        self._see(
            Traces(
                *(pair.look(side, self._sample, self._patches[side]) if side in sides else old for side, old in each)
            )
        )

    def hidden_gap(self) -> Gap | None:
        suspects = unseen.suspect_gaps(self._locator)
        return unseen.hidden_gap(self._pair, self._sample, self._patches, self._locator, suspects)

    def parts_at_a_sigmoid(self) -> bool:
        gap = self._next_gap()
        return gap is not None and are_sigmoids(gap.source.steps, gap.target.steps)

    def _outputs_differ(self) -> bool:
        return bool(self._traces.target.failure or self._pair.differing(self._traces))

    def _next_gap(self) -> Gap | None:
        if self._traces.source.failure:
            return None
        differing = [] if self._traces.target.failure else self._pair.differing(self._traces)
        gaps = [self._locator.behind_outputs(differing) if self._outputs_differ() else None, self.hidden_gap()]
        places = {key: place for place, key in enumerate(self._traces.source.inner)}
        return min(filter(None, gaps), key=lambda gap: places.get(gap.source.end, 0), default=None)

    def faults(self, *, outputs_differ: bool) -> Iterator[Fault]:
        """`outputs_differ` where nobody looks."""
        pair, count = self._pair, 0
        if outputs_differ and not self._outputs_differ():
            any(unseen.hide_fusion(pair, side, self._sample) for side in reversed(pair.sides) if side.fuses)
            self._look_again(*pair.sides)
        while count < MOST_FAULTS and (gap := self._next_gap()):
            self.profile = self.profile or pictures.profile(self._traces, self.found, pair.noise, gap)
            diagnosis = Diagnosis(pair, self._sample, gap, self.agreed_at)
            if precision := diagnosis.lowered():
                yield diagnosis.of_precision(precision)
                pair.noise = Noise(precision)
                pair.measure(self._sample, self._traces.source, pair.noise.first_jitter)
                self._see(self._traces)
                continue
            differed = self._outputs_differ()
            if opened := self._show_inside(gap):
                if self._agrees_at(gap) or (differed and not self._outputs_differ()):
                    count += 1
                    yield diagnosis.of_fusion(opened)
                continue
            count += 1
            yield diagnosis.explained()
            if not self._put_right(gap):
                return
        self.is_complete = not self._outputs_differ() and count < MOST_FAULTS

    def _show_inside(self, gap: Gap) -> Side | None:
        """Looks again, at the tensors that one side hides in the gap. Returns that side, if there is one."""
        pair = self._pair
        for side, run in ((pair.target, gap.target), (pair.source, gap.source)):
            hidden = pair.hidden.get(side, run.trace.unseen(run.trace.steps))
            if side.fuses and (inside := hidden & run.trace.unseen(run.steps)):
                pair.hidden[side] = hidden - inside
                self._look_again(side)
                return side
        return None

    def _agrees_at(self, gap: Gap) -> bool:
        own, other = self._traces.source.tensors.get(gap.source.end), self._traces.target.tensors.get(gap.target.end)
        return bool(own and other and agreement(gap.source.end, own, other, self._pair.noise))

    def _put_right(self, gap: Gap) -> bool:
        """One side goes on from the other's result."""
        pair = self._pair
        for side, run in ((pair.target, gap.target), (pair.source, gap.source)):
            can_be = side.can_be_patched and run.end in run.trace.producers and run.end not in self._patches[side]
            if can_be and (values := gap.patch(for_target=side is pair.target)) is not None:
                self._patches[side][run.end] = values
                self._look_again(side)
                return True
        return False
