"""From two started sides to a pair that can be compared: the same weights, an export, and the target's layout."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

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
    gap = "\n" if "\n" in words else " "
    return f"{side.plan.label} fails on {shapes}:{gap}{words}"


def measured_noise(pair: Pair, sample: Sample, trace: Trace) -> None:
    """Raises `NotCompared` for a source that gives other numbers each time."""
    pair.noise = Noise(narrowest([one for key, one in trace.tensors.items() if not key.startswith("input ")]))
    first = pair.source.run(sample)
    if not _are_alike(trace, first, pair.noise) and not _are_alike(first, pair.source.run(sample), pair.noise):
        raise NotCompared(
            "The source gives other numbers each time that it runs. Take out what is random, such as dropout that "
            "stays on in inference, or make its noise an input."
        )
    pair.measure(sample, trace, pair.noise.first_jitter)
    pair.measure_tails(sample, trace)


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
                    "Two builds of the model give other numbers, though they were given the same weights. If it is "
                    "random, or draws numbers that are not among its weights, seed that or take it out."
                )
    except Failed as error:
        raise NotCompared(failure(target, sample, str(error))) from None
    _convert(target, sample, open_axes)


def _convert(target: Side, sample: Sample, open_axes: OpenAxes) -> None:
    try:
        target.convert(sample, open_axes)
    except Failed as error:
        step = "loaded" if target.onnx else "exported"
        raise NotCompared(f"{target.plan.label} could not be {step}:\n{error}") from None


class _Likeness(NamedTuple):
    """How much the target does as the source does in one layout. The earlier fields count more."""

    agrees: bool
    tensors: int
    runs: bool
    suits_first_layers: bool
    steps: int


def recognise_layout(pair: Pair, sample: Sample, expected: Trace, open_axes: OpenAxes) -> None:
    """For another model: sets `pair.moves` to the order of axes in which it does most as the source does."""
    target, found, failures = pair.target, dict[tuple[Shape | None, ...], _Likeness](), list[str]()
    needs_export = target.is_code and target.plan.kind != "code"
    if not needs_export:
        _convert(target, sample, ())
    for moves in _candidate_moves(sample):
        pair.moves = list(moves)
        trace = _tried(target, given := pair.sample_for(target, sample), needs_export=needs_export)
        failures += [failure(target, given, trace.failure)] if trace.failure else []
        if trace.failure and not any(step.is_major for step in trace.steps):
            continue
        agrees = not trace.failure and not pair.differing(Traces(expected, trace))
        inner = {one.source for one in matches(expected, trace, pair.noise) if one.source in expected.producers}
        suits = _suits_first_layers(expected, trace, moves)
        found[moves] = _Likeness(agrees, len(inner), not trace.failure, suits, len(trace.steps))
        if agrees:
            break
    if not found:
        raise BadInput(min(failures, key=lambda words: "Traceback" not in words))
    pair.moves = list(max(found, key=found.__getitem__))
    if needs_export:
        orders = [list(order or range(x.ndim)) for order, x in zip(pair.moves, sample.arrays, strict=True)]
        moved = [list(map(order.index, axes)) for order, axes in zip(orders, open_axes, strict=False)]
        _convert(target, pair.sample_for(target, sample), moved)
    if order := next(filter(None, pair.moves), None):
        pair.note(f"The target takes its input channels {'last' if order[-1] == 1 else 'first'}.")


def _tried(target: Side, sample: Sample, *, needs_export: bool) -> Trace:
    if why_not := target.why_declined(sample):
        return Trace(failure=why_not)
    try:
        target.complete(sample)
        return target.unconverted(sample) if needs_export else target.run(sample, look=target.is_code)
    except Failed as error:
        return Trace(failure=str(error))


def _suits_first_layers(expected: Trace, trace: Trace, moves: tuple[Shape | None, ...]) -> bool:
    """Whether the move is the one that the first layers' own layouts call for."""
    firsts = [
        next((step.case.operation for step in one.steps if step.case and step.is_major), None)
        for one in (expected, trace)
    ]
    if not (firsts[0] and firsts[1]):
        return not any(moves)
    return moves[0] == (None if firsts[0].layout == firsts[1].layout else firsts[0].transposes[0])


def _candidate_moves(sample: Sample) -> Iterator[tuple[Shape | None, ...]]:
    """As it is first, and then with the most inputs moved."""
    each = [[None, *channel_moves(x.ndim)] for x in sample.arrays]
    combined = itertools.islice(itertools.product(*each), 729)
    alike = (one for one in combined if len({order[-1] == 1 for order in one if order and len(order) > 3}) < 2)
    yield from sorted(alike, key=lambda one: -sum(map(bool, one)) if any(one) else -np.inf)[:12]
