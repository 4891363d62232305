"""A quantised model against the one in floats: the layer that loses most, and why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conformance.models.diagnosis import Diagnosis, Fault
from conformance.models.locating import Gap, Run
from conformance.models.noise import relative_error
from conformance.models.pair import Pair, Traces
from conformance.models.quantized.counterparts import Counterparts, counterparts, gap_at
from conformance.models.records import Point
from conformance.models.samples import Sample
from conformance.models.traces import Step, Tensor, Trace
from conformance.operators import causes
from conformance.report import text

_RUINED = 0.5
"""Once so much of a tensor is lost, those after it cannot be told from one another."""
_JUMP, _LEAST_JUMP = 3, 0.1
"""A layer errs by itself if, its grid aside, its error is so many times what it was given, and this large."""
_STRETCHED = 4
"""How many times as wide as its input a pad's output must be for the fill to have set the scale."""


class Loss(NamedTuple):
    """Each number is a `relative_error`."""

    pair: Counterparts
    by_rounding: float
    by_saturation: float
    """These two are what the grid alone does to the floats."""
    so_far: float
    """The quantised tensor's error, with all that earlier layers have lost."""
    inherited: float
    beside_grid: float
    """How far it lies from the floats once those are on its grid too."""

    @property
    def by_grid(self) -> float:
        return float(np.hypot(self.by_rounding, self.by_saturation))

    @property
    def is_unexplained(self) -> bool:
        return self.beside_grid > max(_JUMP * self.inherited, 2 * self.by_rounding, _LEAST_JUMP)

    @property
    def size(self) -> float:
        return self.so_far if self.is_unexplained else self.by_grid


def losses(quantized: Trace, floats: Trace) -> list[Loss]:
    found, errors = list[Loss](), dict[str, float]()
    pairs = {one.key: one for one in counterparts(quantized, floats, is_same_model=False)}
    for step in quantized.steps:
        inherited = max((errors.get(key, 0.0) for key in step.inputs), default=0.0)
        for key in step.outputs:
            errors[key] = inherited
            if (pair := pairs.get(key)) and inherited < _RUINED:
                clipped = np.clip(pair.expected, *np.array(pair.grid.ends).clip(-3e38, 3e38))
                snapped = pair.grid.snapped(clipped)
                errors[key] = relative_error(pair.expected, pair.actual)
                loss = Loss(
                    pair,
                    by_rounding=relative_error(pair.expected, pair.expected + (snapped - clipped)),
                    by_saturation=relative_error(pair.expected, clipped),
                    so_far=errors[key],
                    inherited=inherited,
                    beside_grid=relative_error(snapped, pair.actual),
                )
                found.append(loss)
    return found


def profile(found: Sequence[Loss]) -> list[Point]:
    """Each layer's error, against what its own grid costs."""
    named = ((loss.pair.other.producers.get(loss.pair.other_key), loss) for loss in found)
    return [Point(step.name, float(f"{one.so_far:.3g}"), float(f"{one.by_grid:.3g}")) for step, one in named if step]


def largest_loss(pair: Pair, sample: Sample, traces: Traces, found: Sequence[Loss]) -> Fault:
    loss = max(found, key=lambda one: round(one.size, 3))
    gap, grid = gap_at(traces, loss.pair, [one.pair for one in found]), loss.pair.grid
    usual = float(np.median([one.size for one in found]))
    lost = f"This layer loses most: {_share(loss.size)} of its output"
    lost += f", where the median layer loses {_share(usual)}." if len(found) > 2 else "."
    floats = loss.pair.other.tensors[loss.pair.other_key]
    ranges = f"The grid ({grid}) spans {_span(*grid.ends)}, and the floats {_span(floats.low, floats.high)}."
    if loss.is_unexplained:
        cause = causes.OTHER_LAYER
        why = "Its grid does not account for that. Look at its weights' scales, and at its settings."
    elif pad := _stretching_pad(loss):
        cause, padded = causes.SCALE_SET_BY_FILL, loss.pair.other.tensors[pad.outputs[0]]
        fill = text.number(max(padded.low, padded.high, key=abs), 3)
        why = f"The fill of {pad.name}, {fill}, has set the scale. {ranges}"
        why += " Pad with a number from that range, or let the next layer do the padding, and calibrate again."
        gap = _with_step(gap, loss.pair.other, pad)
    elif loss.by_saturation > loss.by_rounding:
        cause = causes.SATURATION
        why = f"Its numbers saturate. {ranges} Calibrate on inputs like these."
    else:
        cause = causes.COARSE_GRID
        why = f"That is rounding. {ranges}"
    fault = Diagnosis(pair, sample, gap).fault([cause], "export", f"{lost} {why}")
    fault.record.limit = None
    return fault


def _stretching_pad(loss: Loss) -> Step | None:
    """A pad whose fill lies far outside its input, and that the grid just reaches. Its neighbours share its grid."""
    floats, (low, high) = loss.pair.other, loss.pair.grid.ends
    if high - low < _STRETCHED * _width(floats.tensors[loss.pair.other_key]):
        return None
    for step in (step for step in floats.steps if "pad" in (step.case.op if step.case else step.kind.lower())):
        given, padded = (floats.tensors.get(keys[0]) if keys else None for keys in (step.inputs, step.outputs))
        if given and padded and _width(padded) > _STRETCHED * _width(given) and 0.5 < (high - low) / _width(padded) < 2:
            return step
    return None


def _width(tensor: Tensor) -> float:
    """Of the narrowest grid that holds it. Every grid holds 0."""
    return max(tensor.high, 0) - min(tensor.low, 0)


def _with_step(gap: Gap, trace: Trace, step: Step) -> Gap:
    def extended(run: Run) -> Run:
        steps = sorted({*run.steps, step}, key=lambda one: one.number)
        return Run(trace, steps, run.end) if run.trace is trace else run

    return Gap(extended(gap.source), extended(gap.target))


def _share(number: float) -> str:
    return f"{text.number(100 * min(number, 1), 2)}%" if number < 0.995 else "all"


def _span(low: float, high: float) -> str:
    return f"{text.number(low, 3)} to {text.number(high, 3)}"
