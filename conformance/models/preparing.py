"""From two started sides to a pair that can be compared: the same weights, an export, and the target's layout."""

import itertools
from collections.abc import Iterator

import numpy as np

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput
from conformance.models.arrangements import channel_moves
from conformance.models.matching import matches
from conformance.models.noise import Noise, largest_error, narrowest
from conformance.models.pair import NotCompared, Pair, Traces
from conformance.models.samples import Sample
from conformance.models.sides import OpenAxes, Side
from conformance.models.traces import Trace
from conformance.models.worker import Failed
from conformance.report import text


def first_run(source: Side, sample: Sample) -> tuple[Trace, int | None]:
    """The source's, with the digest of its weights. Raises `BadInput` if it does not take the input."""
    try:
        if why_not := source.why_declined(sample):
            raise Failed(why_not)
        digest = source.complete(sample)
        source.convert(sample, ())
    except Failed as error:
        raise BadInput(failure(source, sample, str(error))) from None
    trace = source.run(sample, look=source.looks_cheaply)
    trace = source.run(sample) if trace.failure else trace
    if trace.failure or not trace.outputs:
        raise BadInput(failure(source, sample, trace.failure or "it gives no tensor"))
    return trace, digest


def failure(side: Side, sample: Sample, words: str) -> str:
    shapes = text.listed(text.shape(x.shape) for x in sample.arrays)
    return f"{side.plan.label} fails on {shapes}:{chr(10) if chr(10) in words else ' '}{words}"


def measured_noise(pair: Pair, sample: Sample, trace: Trace) -> None:
    """Raises `NotCompared` for a source that gives other numbers each time."""
    pair.noise = Noise(narrowest([one for key, one in trace.tensors.items() if not key.startswith("input ")]))
    first = pair.source.run(sample)
    if not _are_alike(trace, first, pair.noise) and not _are_alike(first, pair.source.run(sample), pair.noise):
        raise NotCompared(
            "the source gives other numbers each time that it runs. Take out what is random, such as dropout that "
            "stays on in inference, or make its noise an input"
        )
    pair.measure(sample, trace, pair.noise.first_jitter)


def _are_alike(one: Trace, other: Trace, noise: Noise) -> bool:
    if len(one.outputs) != len(other.outputs):
        return False
    pairs = [(one.output(number), other.output(number)) for number in range(len(one.outputs))]
    unit, least = noise.precision.unit, noise.precision.least
    return all(a.shape == b.shape and largest_error(a, b.values, unit) <= least * a.scale for a, b in pairs)


def share_weights(pair: Pair, sample: Sample, digest: int | None) -> None:
    """For the source's own model, built a second time. Raises `NotCompared`."""
    try:
        if pair.target.is_code and pair.target.complete(sample) != digest:
            pair.target.take_weights(pair.source)
    except Failed as error:
        raise NotCompared(failure(pair.target, sample, str(error))) from None


def convert_twin(pair: Pair, sample: Sample, open_axes: OpenAxes, expected: Trace) -> None:
    """Raises `NotCompared`."""
    target = pair.target
    try:
        is_same_framework = (
            target.plan.target.without_exporter.options == pair.source.plan.target.options
            and target.plan.target.python == pair.source.plan.target.python
        )
        if target.is_code and target.plan.target.exporter and is_same_framework:
            noise = Noise(narrowest(expected.tensors.values()))
            if not _are_alike(expected, target.unconverted(sample), noise):
                raise NotCompared(
                    "two builds of the model give other numbers, though they were given the same weights. If it is "
                    "random, or draws numbers that are not among its weights, seed that or take it out"
                )
    except Failed as error:
        raise NotCompared(failure(target, sample, str(error))) from None
    _convert(target, sample, open_axes)


def _convert(target: Side, sample: Sample, open_axes: OpenAxes) -> None:
    try:
        target.convert(sample, open_axes)
    except Failed as error:
        raise NotCompared(
            f"{target.plan.label} could not be {'loaded' if target.onnx else 'exported'}:\n{error}"
        ) from None


def recognise_layout(pair: Pair, sample: Sample, expected: Trace, open_axes: OpenAxes) -> None:
    """For another model: sets `pair.moves` to the order of axes in which it does most as the source does."""
    target, scores, failures = pair.target, dict[tuple[Shape | None, ...], tuple[int, ...]](), list[str]()
    is_converted = False
    for moves in _candidate_moves(pair, sample):
        pair.moves = list(moves)
        given = pair.sample_for(target, sample)
        try:
            if why_not := target.why_declined(given):
                raise Failed(why_not)
            target.complete(given)
        except Failed as error:
            failures.append(failure(target, given, str(error)))
            continue
        if target.is_code and target.plan.kind != "code":
            trace = target.unconverted(given)
        else:
            is_converted = is_converted or _convert(target, given, ()) is None  # type: ignore[func-returns-value]
            trace = target.run(given, look=target.plan.kind == "code")
        failures += [failure(target, given, trace.failure)] if trace.failure else []
        agrees = not trace.failure and not pair.differing(Traces(expected, trace))
        inner = {one.source for one in matches(expected, trace, pair.noise) if one.source in expected.producers}
        if not trace.failure or any(step.is_major for step in trace.steps):
            scores[moves] = (
                agrees,
                len(inner),
                not trace.failure,
                _likeness(pair, expected, trace, moves),
                len(trace.steps),
            )
        if agrees:
            break
    if not scores:
        raise BadInput(min(failures, key=lambda words: "Traceback" not in words))
    pair.moves = list(max(scores, key=scores.__getitem__))
    if not is_converted:
        orders = [order or range(x.ndim) for order, x in zip(pair.moves, sample.arrays, strict=True)]
        _convert(
            target,
            pair.sample_for(target, sample),
            [[list(order).index(axis) for axis in axes] for order, axes in zip(orders, open_axes, strict=False)],
        )
    if order := next(filter(None, pair.moves), None):
        pair.note(f"The target takes its input channels {'last' if order[-1] == 1 else 'first'}.")


def _likeness(pair: Pair, expected: Trace, trace: Trace, moves: tuple[Shape | None, ...]) -> int:
    """Where nothing agrees in any layout: whether the move is the one that the first layers' own layouts call for."""
    firsts = [
        next((step.case.operation for step in one.steps if step.case and step.is_major), None)
        for one in (expected, trace)
    ]
    if not (firsts[0] and firsts[1]):
        return int(not any(moves))
    return int(moves[0] == (None if firsts[0].layout == firsts[1].layout else firsts[0].transposes[0]))


def _candidate_moves(pair: Pair, sample: Sample) -> Iterator[tuple[Shape | None, ...]]:
    """As it is first, and then with the most inputs moved."""
    each = [[None, *channel_moves(x.ndim)] for x in sample.arrays]
    combined = itertools.islice(itertools.product(*each), 729)
    alike = (one for one in combined if len({order[-1] == 1 for order in one if order and len(order) > 3}) < 2)
    yield from sorted(alike, key=lambda one: -sum(map(bool, one)) if any(one) else -np.inf)[:12]
