"""The two sides' gradients, by the inputs and by the weights, and the layer whose backward pass parts them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array
from conformance.models import operations
from conformance.models.diagnosis import Diagnosis, Fault
from conformance.models.locating import Gap, Run
from conformance.models.matching import Match, agreement, matches
from conformance.models.noise import relative_error
from conformance.models.pair import Pair, Traces
from conformance.models.records import Parting
from conformance.models.samples import Sample
from conformance.models.traces import Tensor, Trace
from conformance.operators import causes as known
from conformance.operators.causes import Cause

_LEAST = 4
"""The least limit, in multiples of the forward pass's."""
_ONLY_NOISE = 1 / 8
"""A gradient that rounding changes by this share, such as that of a bias before a normalisation, is not judged."""
_STATISTIC = re.compile(r"(mean|var|variance)$")

Gradients = Mapping[str, Tensor]


class Backward(NamedTuple):
    """One backward pass on each side."""

    traces: Traces
    own: Gradients
    others: Gradients
    found: list[Match]
    """Of the tensors and the weights whose gradients both sides have. `excess` is that of the gradient."""
    detached: list[str]
    """The source's weights that have a gradient, where the target has the same weights and none."""
    unpaired: list[str]
    """Those that have a gradient, where the target has no such weights, as when it has folded or joined them."""

    @property
    def differing(self) -> set[str]:
        """The source's keys. Of several equal inner tensors, as around a transpose, one that agrees is enough."""
        agreeing = [one for one in self.found if one.excess <= 1]
        theirs = {one.target for one in agreeing}
        alike = [one for one in self.found if one.target in theirs and not _is_leaf(one.source)]
        return {one.source for one in self.found} - {one.source for one in (*agreeing, *alike)}

    @property
    def differing_leaves(self) -> set[str]:
        return set(filter(_is_leaf, self.differing))

    @property
    def covers_the_inputs(self) -> bool:
        """Every input's gradient was compared, or for inputs of whole numbers some weight's."""
        judged, inputs = {one.source for one in self.found}, {key for key in self.own if key.startswith("input ")}
        return inputs <= judged and any(map(_is_leaf, judged))

    def as_source(self, match: Match) -> Array:
        """The target's gradient."""
        return match.arrangement.as_source(self.others[match.target].values, self.own[match.source].shape)


def _is_leaf(key: str) -> bool:
    return key.startswith(("input ", "weight "))


def _is_learned(key: str) -> bool:
    """A normalisation's statistics are not."""
    return key.startswith("weight ") and not _STATISTIC.search(key)


def backward(pair: Pair, sample: Sample) -> Backward:
    """Raises `Failed`."""
    traces = pair.look_at_both(sample)
    dys = dict(zip(pair.sides, _dys(pair, traces), strict=True))
    own, others = pair.on_both(lambda side: side.gradients(pair.sample_for(side, sample), dys[side]))
    noise = dict.fromkeys(own, 0.0)
    for jitter in pair.noise.further_jitters:
        jittered = pair.source.gradients(sample, dys[pair.source], jitter)
        noise = {key: max(share, _apart(own[key].values, jittered[key].values)) for key, share in noise.items()}
    weights, seen = _equal_weights(own, others, pair), Backward(traces, own, others, [], [], [])
    for key in filter(_is_learned, own):
        equal = [one.target for one in weights if one.source == key]
        if own[key].scale and noise[key] < _ONLY_NOISE and others.keys().isdisjoint(equal):
            (seen.detached if equal else seen.unpaired).append(key.removeprefix("weight "))
    for one in (*matches(*traces, pair.noise), *weights):
        if one.source in own and one.target in others and noise[one.source] < _ONLY_NOISE:
            limit = max(2 * noise[one.source], _LEAST * pair.noise.precision.least)
            seen.found.append(one._replace(excess=_apart(own[one.source].values, seen.as_source(one)) / limit))
    return seen


def _dys(pair: Pair, traces: Traces) -> list[list[Array | None]]:
    """For each side and each output, in its own layout."""
    random, (own, others) = np.random.default_rng(0), (list[Array | None]([None] * len(one.outputs)) for one in traces)
    for one in pair.outputs(traces):
        if one.target is not None and one.arrangement and not traces.source.output(one.source).is_whole:
            own[one.source] = dy = np.asarray(random.standard_normal(traces.source.output(one.source).shape, "float32"))
            others[one.target] = one.arrangement.as_target(dy, traces.target.output(one.target).shape)
    return [own, others]


def _apart(own: Array, other: Array) -> float:
    """As a whole, and not by the worst cell: rounding flips a few ReLUs, each of which changes some cells wholly."""
    return relative_error(own, other) if np.array_equal(np.isfinite(own), np.isfinite(other)) else np.inf


def _equal_weights(own: Gradients, others: Gradients, pair: Pair) -> list[Match]:
    def values(side: Gradients) -> list[tuple[str, Tensor]]:
        stored = ((key.replace("value", "weight", 1), one) for key, one in side.items() if key.startswith("value "))
        return [(key, one) for key, one in stored if _is_learned(key)]

    theirs = values(others)
    return [
        Match(key, other_key, *found)
        for key, value in values(own)
        for other_key, other in theirs
        if value.values.size == other.values.size and (found := agreement("", value, other, pair.noise))
    ]


def located(pair: Pair, sample: Sample, seen: Backward) -> Fault:
    if (match := _last_differing(seen)) is None:
        names = sorted(one.removeprefix("weight ") for one in seen.differing_leaves)
        words = "The gradients by these differ, though those by the layers' outputs agree."
        return Fault(Parting(shape=list(sample.shape), source_layers=names[:8], summary=words, in_gradient=True))
    gap = Gap(_taking(seen.traces.source, match.source), _taking(seen.traces.target, match.target))
    diagnosis = Diagnosis(pair, sample, gap)
    own = _departures(gap.source, seen.own, diagnosis)
    if gap.target.steps[-1].case:
        others = _departures(gap.target, seen.others, diagnosis)
    else:  # Its call cannot be read, so its gradient is held against the source's call.
        others = _departures(gap.source, {**seen.own, match.source: Tensor.of(seen.as_source(match))}, diagnosis)
    only = {"source": [one for one in own if one not in others], "target": [one for one in others if one not in own]}
    said = ", and ".join(f"the {side} {known.sentence(causes)}" for side, causes in only.items() if causes)
    causes = [*only["source"], *only["target"]] if operations.cases_of(gap.source) else [known.OTHER_LAYER]
    words = f"The outputs agree, and the gradients do not{said and ': '}{said}."
    fault = diagnosis.fault(causes, "port", words, with_cases=True)
    fault.record.difference = float(np.nanmax(np.abs(seen.own[match.source].values - seen.as_source(match))))
    fault.record.in_gradient, fault.record.limit, fault.record.heat = True, None, []
    return fault


def _last_differing(seen: Backward) -> Match | None:
    """The last tensor whose gradient differs. The layers that take it have been given gradients that agree."""
    (source, target), differing, judged = seen.traces, seen.differing, {one.source for one in seen.found}
    reached = {key for key in differing if key.startswith("input ")} or set(differing)
    for step in source.steps:
        if not reached.isdisjoint(step.inputs):
            reached.update(key for key in step.outputs if key in differing or key not in judged)
    candidates = (one for one in reversed(seen.found) if one.source in reached & differing)
    return next(
        (one for one in candidates if source.consumers.get(one.source) and target.consumers.get(one.target)), None
    )


def _taking(trace: Trace, key: str) -> Run:
    """The steps that take a tensor, with the layer that follows a pad."""
    steps = list(trace.consumers[key])
    if len(steps) == 1 and steps[0].case and not steps[0].is_major:
        steps += trace.consumers.get(steps[0].outputs[0], [])[:1]
    return Run(trace, steps, steps[-1].outputs[0])


def _departures(run: Run, gradients: Gradients, diagnosis: Diagnosis) -> Sequence[Cause]:
    """Of its last call's backward pass, where the gradient by that call's input comes from it alone."""
    step = run.steps[-1]
    is_alone = len(run.trace.consumers[step.inputs[0]]) == 1
    problem = operations.problem_at(run, step, diagnosis.held) if is_alone else None
    dy, dx = gradients.get(step.outputs[0]), gradients.get(step.inputs[0])
    found = operations.explanation(problem.backward(dy.values), dx.values) if problem and dy and dx else None
    return found.causes if found else []
