"""Whether a port's gradient is the source's, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conformance.core.dtypes import FLOATS, Shape
from conformance.judge.hypotheses import Trial
from conformance.porting.differences import parting
from conformance.porting.limits import spelt_shapes
from conformance.porting.records import Gradient
from conformance.porting.samples import misses, reproduces
from conformance.porting.source import Source
from conformance.porting.verifier import Verifier
from conformance.programs.program import Program
from conformance.workers.observing import Observation

_MOST_SHAPES = 4


@dataclass(frozen=True)
class GradientCheck:
    verdict: Gradient
    sentence: str


def some_shapes(source: Source, holding: Sequence[Shape]) -> list[Shape]:
    """The given shape and a few with other sizes, out of those at which the forward pass holds."""
    by_sizes = {tuple(shape[axis.number] for axis in source.sizes.axes): shape for shape in reversed(holding)}
    kept = [shape for shape in holding if shape in by_sizes.values() and shape != source.sizes.distant]
    return kept[:_MOST_SHAPES]


def compare(verifier: Verifier, program: Program, shapes: Sequence[Shape], label: str) -> GradientCheck:
    """Stops at the first difference. `label` is the source's."""
    source, session = verifier.source, verifier.differentiating
    label = label if source.live else "the definition"
    if source.case.input.dtype not in FLOATS:
        return _unchecked(f"{source.case.input.dtype} has none")
    if not session.dialect.gradient:
        return _unchecked(f"{session.framework.label} computes none")
    if not source.gradients(source.case.input.shape):
        return _unchecked(f"{label} gives none for this call")
    verifier.isolate(program)
    compared = [shape for shape in shapes if source.gradients(shape)]
    # Ordinary inputs come first: a difference on those matters most.
    for name in source.gradients(compared[0]):
        for sample in (source.gradients(shape)[name] for shape in compared):
            seen = verifier.observe(program, sample)
            if seen.refusal and seen.refusal.lacks_gradient:
                return _unchecked(f"{session.framework.label} has none for this code")
            if not reproduces(seen.answer, sample):
                return GradientCheck("differs", _difference(name, sample, seen, label))
    count = f"{len(compared)} shapes" if len(compared) > 1 else spelt_shapes(compared)
    ties = ", with ties and zeros too" if len(source.gradients(compared[0])) > 1 else ""
    when = "" if session is verifier.session else " before the export"
    return GradientCheck("agrees", f"The gradient{when} agrees at {count}{ties}.")


def _unchecked(why: str) -> GradientCheck:
    return GradientCheck("unchecked", f"The gradient was not checked: {why}.")


def _difference(name: str, sample: Trial, seen: Observation, label: str) -> str:
    start = f"With {name} in the input" if name else f"At {spelt_shapes([sample.problem.x.shape])}"
    if seen.answer is None or (wrong := misses(seen.answer, sample)) is None:
        error = seen.refusal.words if seen.refusal else seen.reason or "a wrong shape"
        return f"{start}, the port gives no gradient: {' '.join(error.split())[:200]}"
    reasons = "".join(f" {words}." for words in parting(sample, seen.answer, label))
    lost = ", and is NaN in the port" if np.isnan(seen.answer.values[wrong].astype(float)).all() else ""
    return f"{start}, the gradient differs in {np.count_nonzero(wrong):,} of {wrong.size:,} cells{lost}.{reasons}"
