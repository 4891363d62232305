"""Whether a port's gradient is the source's, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conformance.core.dtypes import FLOATS, Shape
from conformance.judge.hypotheses import Trial
from conformance.operators import differentiable, key_of
from conformance.porting.differences import parting
from conformance.porting.limits import spelt_shapes
from conformance.porting.records import Gradient
from conformance.porting.samples import misses, reproduces
from conformance.porting.source import Source
from conformance.porting.verifier import Verifier
from conformance.programs.program import Program
from conformance.report import text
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
    by = []
    # Ordinary inputs come first: a difference on those matters most.
    for name, first in source.gradients(compared[0]).items():
        wrt = first.problem.wrt
        if not verifier.session.unrouted.printer.can_differentiate(program.for_problem(first.problem)):
            continue
        for sample in filter(None, (source.gradients(shape).get(name) for shape in compared)):
            seen = verifier.observe(program, sample)
            if seen.refusal and seen.refusal.lacks_gradient:
                if wrt == "x":
                    return _unchecked(f"{session.framework.label} has none for this code")
                break
            if not reproduces(seen.answer, sample):
                return GradientCheck("differs", _difference(name, sample, seen, label))
        else:
            by.append(wrt)
    return GradientCheck("agrees", _agreement(verifier, compared, by))


def _agreement(verifier: Verifier, shapes: Sequence[Shape], by: list[str]) -> str:
    """`by` has the operand of each gradient that was compared."""
    assert verifier.source.case.operation
    count = f"{len(shapes)} shapes" if len(shapes) > 1 else spelt_shapes(shapes)
    ties = ", with ties and zeros too" if by.count("x") > 1 else ""
    when = "" if verifier.differentiating is verifier.session else " before the export"
    names = {name: f"the {key_of(name)}" for name in differentiable(verifier.source.case.operation)}
    which = f" by {text.listed(words for name, words in names.items() if name in by)}" if len(names) > 1 else ""
    rest = text.listed(words for name, words in names.items() if name not in by)
    return f"The gradient{which}{when} agrees at {count}{ties}." + (rest and f" That by {rest} could not be checked.")


def _unchecked(why: str) -> GradientCheck:
    return GradientCheck("unchecked", f"The gradient was not checked: {why}.")


def _difference(name: str, sample: Trial, seen: Observation, label: str) -> str:
    is_by_input, start = sample.problem.wrt == "x", f"At {spelt_shapes([sample.problem.x.shape])}"
    start = f"With {name} in the input" if name and is_by_input else start
    gradient = "gradient" if is_by_input else f"gradient by the {name}"
    if seen.answer is None or (wrong := misses(seen.answer, sample)) is None:
        error = seen.refusal.words if seen.refusal else seen.reason or "a wrong shape"
        return f"{start}, the port gives no {gradient}: {' '.join(error.split())[:200]}"
    reasons = "".join(f" {words}." for words in parting(sample, seen.answer, label))
    lost = ", and is NaN in the port" if np.isnan(seen.answer.values[wrong].astype(float)).all() else ""
    return f"{start}, the {gradient} differs in {np.count_nonzero(wrong):,} of {wrong.size:,} cells{lost}.{reasons}"
