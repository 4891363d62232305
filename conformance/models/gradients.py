"""The two sides' gradients, by the inputs and by the weights, and the layer whose backward pass parts them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array
from conformance.models import operations
from conformance.models.diagnosis import Diagnosis, Fault
from conformance.models.locating import Gap, Run
from conformance.models.matching import Match, agreement, matches
from conformance.models.pair import Pair, Traces
from conformance.models.records import Parting
from conformance.models.samples import Sample
from conformance.models.traces import Tensor, Trace
from conformance.operators import causes as known
from conformance.operators.causes import Cause

_LEAST, _ONLY_NOISE = 4, 1 / 8
"""The least limit, in multiples of the forward pass's; and the share from which a gradient is nothing but noise."""

Gradients = Mapping[str, Tensor]


class Backward(NamedTuple):
    """One backward pass on each side."""

    traces: Traces
    own: Gradients
    others: Gradients
    found: list[Match]
    """Of the tensors and the weights whose gradients both sides have. `excess` is that of the gradient."""

    @property
    def differing(self) -> set[str]:
        """The source's keys. Of several equal tensors, as before and after a transpose, one that agrees is enough."""
        agreeing = {one.target for one in self.found if one.excess <= 1}
        excused = {
            one.source
            for one in self.found
            if one.excess <= 1
            or (one.target in agreeing and one.source[0] != "w" and not one.source.startswith("input"))
        }
        return {one.source for one in self.found} - excused

    @property
    def differing_leaves(self) -> set[str]:
        return set(filter(_is_leaf, self.differing))


def _is_leaf(key: str) -> bool:
    return key.startswith(("input ", "weight "))


def backward(pair: Pair, sample: Sample) -> Backward:
    """Raises `Failed`."""
    traces = pair.look_at_both(sample)
    random, dys = np.random.default_rng(0), [list[Array | None]([None] * len(trace.outputs)) for trace in traces]
    for one in pair.outputs(traces):
        if one.target is not None and one.arrangement and not traces.source.output(one.source).is_whole:
            dys[0][one.source] = dy = random.standard_normal(traces.source.output(one.source).shape, "float32")
            dys[1][one.target] = one.arrangement.as_target(dy, traces.target.output(one.target).shape)
    own, others = pair.on_both(lambda side: side.gradients(pair.sample_for(side, sample), dys[side is pair.target]))
    noise = dict.fromkeys(own, 0.0)
    # Rounding flips a few ReLUs and maxima, each of which changes some gradients wholly. So they are measured as a whole.
    for jitter in pair.noise.further_jitters:
        jittered = pair.source.gradients(sample, dys[0], jitter)
        noise = {key: max(share, _apart(own[key].values, jittered[key].values)) for key, share in noise.items()}
    found = [
        one._replace(
            excess=_apart(mine.values, one.arrangement.as_source(theirs.values, mine.shape))
            / max(2 * noise[one.source], _LEAST * pair.noise.precision.least)
        )
        for one in (*matches(*traces, pair.noise), *_equal_weights(own, others, pair))
        if (mine := own.get(one.source)) and (theirs := others.get(one.target)) and noise[one.source] < _ONLY_NOISE
    ]
    return Backward(traces, own, others, found)


def _apart(own: Array, other: Array) -> float:
    with np.errstate(all="ignore"):
        if not np.array_equal(np.isfinite(own), np.isfinite(other)):
            return np.inf
        own, other = (np.nan_to_num(one.astype("float64"), posinf=0, neginf=0) for one in (own, other))
        return float(np.linalg.norm(own - other) / (np.linalg.norm(own) or np.linalg.norm(other) or 1))


def _equal_weights(own: Gradients, others: Gradients, pair: Pair) -> list[Match]:
    """A statistic that one side stores and the other learns has no gradient to compare, whatever it equals."""
    values, other_values = (
        {key.removeprefix("value "): one for key, one in side.items() if key.startswith("value ")}
        for side in (own, others)
    )
    return [
        Match(f"weight {name}", f"weight {other_name}", *found)
        for name, value in values.items()
        for other_name, other in other_values.items()
        if value.values.size == other.values.size
        and "mean" not in name + other_name
        and "var" not in name.rpartition(".")[2][:12].lower().replace("variable", "")
        and (found := agreement("", value, other, pair.noise))
    ]


def located(pair: Pair, sample: Sample, seen: Backward) -> Fault:
    """The last tensor whose gradient differs. The layers that take it have been given gradients that agree."""
    source, differing = seen.traces.source, seen.differing
    reached = {key for key in differing if key.startswith("input ")} or set(differing)
    judged = {one.source for one in seen.found}
    for step in source.steps:
        if not reached.isdisjoint(step.inputs):
            reached.update(key for key in step.outputs if key in differing or key not in judged)
    key = next(
        (key for key in reversed(source.inner) if key in reached and key in differing and source.consumers.get(key)),
        None,
    )
    other = next(
        (
            one.target
            for one in reversed(seen.found)
            if one.source == key and seen.traces.target.consumers.get(one.target)
        ),
        None,
    )
    if key is None or other is None:
        names = sorted(one.removeprefix("weight ") for one in seen.differing_leaves)
        record = Parting(shape=list(sample.shape), source_layers=names[:8], blame="port", in_gradient=True)
        record.summary = "The gradients by these differ, though those by the layers' outputs agree."
        return Fault(record)
    gap = Gap(*(_taking(trace, one) for trace, one in zip(seen.traces, (key, other), strict=True)))
    diagnosis = Diagnosis(pair, sample, gap)
    causes = [
        _departures(run, one, gradients, diagnosis)
        for run, one, gradients in ((gap.source, key, seen.own), (gap.target, other, seen.others))
    ]
    only = [[cause for cause in own if cause not in others] for own, others in (causes, causes[::-1])]
    said = [f"the {side} {known.sentence(own)}" for side, own in zip(("source", "target"), only, strict=True) if own]
    words = f"The outputs agree, and the gradients do not{': ' if said else ''}{', and '.join(said)}."
    is_ours = bool(operations.cases_of(gap.source))
    fault = diagnosis.fault([*only[0], *only[1]] if is_ours else [known.OTHER_LAYER], "port", words, with_cases=True)
    match = next(one for one in seen.found if (one.source, one.target) == (key, other))
    expected = seen.own[key].values
    fault.record.difference = float(
        np.nanmax(np.abs(expected - match.arrangement.as_source(seen.others[other].values, expected.shape)))
    )
    fault.record.in_gradient, fault.record.limit, fault.record.heat = True, None, []
    return fault


def _taking(trace: Trace, key: str) -> Run:
    """The steps that take a tensor, with the layer that follows a pad."""
    steps = list(trace.consumers[key])
    if len(steps) == 1 and steps[0].case and not steps[0].is_major:
        steps += trace.consumers.get(steps[0].outputs[0], [])[:1]
    return Run(trace, steps, steps[-1].outputs[0])


def _departures(run: Run, key: str, gradients: Gradients, diagnosis: Diagnosis) -> Sequence[Cause]:
    step = run.steps[-1]
    is_alone = len(run.trace.consumers[key]) == 1
    problem = operations.problem_at(run, step, diagnosis.held) if is_alone else None
    dy, dx = gradients.get(step.outputs[0]), gradients.get(step.inputs[0])
    found = problem and dy and dx and operations.explanation(problem.backward(dy.values), dx.values)
    return found.causes if found else []
