"""Faults that looking only at the outputs, or looking at every tensor, would miss."""

import bisect
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conformance.core.dtypes import Array
from conformance.models.locating import Gap, Locator, Parted, Run
from conformance.models.noise import largest_error
from conformance.models.pair import Pair, Patches, Traces
from conformance.models.samples import Sample
from conformance.models.sides import Side

_NUDGE, _LEAST_GAIN = 0.01, 1 / 16


def suspect_gaps(locator: Locator) -> list[Gap]:
    """Where both sides have a layer of substance whose result the other lacks, though what follows agrees again."""
    own, others = locator.source, locator.target
    gaps = locator.gaps(own.vouched_for, others.vouched_for)
    return [gap for gap in gaps if _has_substance(own, gap.source) and _has_substance(others, gap.target)]


def _after(side: Parted, run: Run) -> tuple[set[str], set[str]]:
    """The tensors that differ from the run's result on, and the agreeing ones that are made from those."""
    parted, closing = {run.end}, set[str]()
    for step in side.trace.steps:
        if not parted.isdisjoint(step.inputs):
            parted.update(key for key in step.outputs if key in side.keys)
            closing.update(key for key in step.outputs if key in side.agreed and key in side.trace.tensors)
    return parted, closing


def _has_substance(side: Parted, run: Run) -> bool:
    steps = [*run.steps, *(side.trace.producers[key] for key in _after(side, run)[0])]
    return any(step.is_major or step.weight_axes for step in steps)


def hidden_gap(pair: Pair, sample: Sample, patches: Patches, locator: Locator, gaps: Sequence[Gap]) -> Gap | None:
    """The first of the suspects whose result hardly reaches what agrees after it, as behind a weight of zero.

    Where it does reach that, the agreement shows that the two sides only spell the same thing differently.
    """
    side = next((side for side in pair.sides if side.can_be_patched), None)
    if side is None or not gaps:
        return None
    parted = locator.source if side is pair.source else locator.target
    trace, runs = parted.trace, [gap.source if side is pair.source else gap.target for gap in gaps]
    closing = [_after(parted, run)[1] for run in runs]
    # Each closing tensor is put right again, so that one run serves every gap.
    given = {key: trace.tensors[key].values for keys in closing for key in keys}
    given |= {run.end: _nudged(run.result.values) for run in runs if not run.result.is_whole}
    nudged = side.run(
        pair.sample_for(side, sample),
        look=True,
        hidden=pair.hidden.get(side),
        patches={**patches.get(side, {}), **given},
    )

    def shows(key: str) -> bool:
        before, after = trace.tensors[key], nudged.tensors.get(key)
        if after is None or after.shape != before.shape:
            return True
        return largest_error(before, after.values, 0) > _NUDGE * _LEAST_GAIN * before.scale

    each = zip(gaps, runs, closing, strict=True)
    unseen = (gap for gap, run, keys in each if keys and not run.result.is_whole and not any(map(shows, keys)))
    return next((replace(gap, is_hidden=True) for gap in unseen), None)


def _nudged(values: Array) -> Array:
    """Both scaled and shaken: a normalisation undoes the one, and an average the other."""
    shake = np.random.default_rng(0).choice(np.array([-1, 1], values.dtype), values.shape) * np.nan_to_num(values).std()
    return np.asarray(values + _NUDGE * (values + shake), values.dtype)


def hide_fusion(pair: Pair, side: Side, sample: Sample) -> bool:
    """For outputs that differ only while nobody looks: hides the fewest tensors that keeps them differing."""
    other = pair.look(pair.source if side is pair.target else pair.target, sample)
    keys = list(pair.look(side, sample).producers)

    def differs_hiding(start: int, stop: int) -> bool:
        pair.hidden[side] = set(keys[start:stop])
        own = pair.look(side, sample)
        traces = (other, own) if side is pair.target else (own, other)
        return bool(own.failure or pair.differing(Traces(*traces)))

    stop = bisect.bisect_left(range(len(keys) + 1), True, key=lambda stop: differs_hiding(0, stop))
    if not 0 < stop <= len(keys):
        del pair.hidden[side]
        return False
    start = bisect.bisect_left(range(stop), True, key=lambda start: not differs_hiding(start, stop)) - 1
    pair.hidden[side] = set(keys[max(start, 0) : stop])
    return True
