"""A source and a target, run side by side on one input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from conformance.core.dtypes import Array, Shape
from conformance.models.noise import PRECISIONS, Noise
from conformance.models.outputs import OutputPair, paired_outputs
from conformance.models.samples import Sample
from conformance.models.sides import Jitter, Side
from conformance.models.tails import moved_tails
from conformance.models.traces import Tensor, Trace
from conformance.models.worker import Ended, Failed, gist
from conformance.workers.together import at_once

Patches = Mapping[Side, Mapping[str, Array]]
_Found = TypeVar("_Found")


class NotCompared(Exception):
    """Why no verdict can be had."""


class Traces(NamedTuple):
    source: Trace
    target: Trace


class Observed(NamedTuple):
    plain: Traces
    """As the models' users run them. Verdicts on outputs rest on these."""
    inside: Traces | None


@dataclass(eq=False)
class Pair:
    source: Side
    target: Side
    noise: Noise = field(default_factory=lambda: Noise(PRECISIONS["float32"]))
    moves: list[Shape | None] = field(default_factory=list)
    """For each input: the order of axes in which the target takes it, if that is another."""
    hidden: dict[Side, set[str]] = field(default_factory=dict)
    """The tensors that a look leaves unseen, so that a fusion stays. For a side that is not here, those of the pads."""
    has_one_size: bool = False
    """The source takes no other height or width than it was given."""
    notes: list[str] = field(default_factory=list)

    @property
    def is_other_model(self) -> bool:
        return self.source.plan.model != self.target.plan.model

    def sample_for(self, side: Side, sample: Sample) -> Sample:
        if side is self.source or not any(self.moves):
            return sample
        each = zip(sample.arrays, self.moves, strict=True)
        return replace(sample, arrays=[x.transpose(order) if order else x for x, order in each])

    def run(self, side: Side, sample: Sample) -> Trace:
        return side.run(self.sample_for(side, sample))

    def look(self, side: Side, sample: Sample, patches: Mapping[str, Array] | None = None) -> Trace:
        """The trace holds the patches, as those are what the later steps were given."""
        trace = side.run(self.sample_for(side, sample), look=True, hidden=self.hidden.get(side), patches=patches)
        for key, values in (patches or {}).items():
            if key in trace.tensors:
                trace.tensors[key] = Tensor.of(values, trace.tensors[key].dtype)
        return trace

    def look_at_both(self, sample: Sample) -> Traces:
        return Traces(*self.on_both(lambda side: self.look(side, sample)))

    def on_both(self, work: Callable[[Side], _Found]) -> list[_Found]:
        """A side that fails or dies leaves the other as it is: the source may have more targets."""
        return at_once(work, self.sides, spared=(Failed, Ended, NotCompared))

    @property
    def sides(self) -> list[Side]:
        return [self.source, self.target]

    def observe(self, sample: Sample, *, look: bool) -> Observed:
        def observe_one(side: Side) -> tuple[Trace, Trace | None]:
            inside = self.look(side, sample) if look else None
            plain = inside if inside and not inside.failure and not side.fuses else self.run(side, sample)
            if inside and inside.failure and not plain.failure:
                self.note(f"{side.plan.label} could not be looked into: {gist(inside.failure)}")
                return plain, None
            return plain, inside

        (source, in_source), (target, in_target) = self.on_both(observe_one)
        return Observed(Traces(source, target), Traces(in_source, in_target) if in_source and in_target else None)

    def outputs(self, traces: Traces) -> list[OutputPair]:
        """One for each of the source's."""
        has_order = self.source.has_order and self.target.has_order
        return paired_outputs(*traces, self.noise, is_other_model=self.is_other_model, has_order=has_order)

    def differing(self, traces: Traces) -> list[OutputPair]:
        return [
            one
            for one in self.outputs(traces)
            if one.target is None or not (one.agrees or self.noise.is_chaotic(one.key))
        ]

    def measure(self, sample: Sample, trace: Trace, *jitters: Jitter) -> None:
        """Adds to the noise. `trace` is the source's on this sample."""
        look = bool(trace.steps) or self.source.plan.kind == "code"
        for jitter in jitters:
            jittered = self.source.run(sample, look=look, hidden=self.hidden.get(self.source), jitter=jitter)
            if look and jittered.failure:
                jittered = self.source.run(sample, jitter=jitter)
            self.noise.measure(trace, jittered, jitter)

    def measure_tails(self, sample: Sample, trace: Trace) -> None:
        """Adds what approximated functions can do to the outputs' channels, if the source lets that be measured."""
        patches = moved_tails(trace, self.noise.precision.tail) if self.source.can_be_patched else None
        if patches is not None:
            moved = self.look(self.source, sample, patches) if patches else trace
            if not moved.failure:
                self.noise.measure_tails(trace, moved)

    def note(self, words: str) -> None:
        if words not in self.notes:
            self.notes.append(words)
