"""How an answer differs from the one that was wanted, in words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conformance.core.problem import Output
from conformance.judge.hypotheses import Trial, fitting
from conformance.operators.causes import Cause, sentence
from conformance.porting.samples import misses, reproduces
from conformance.porting.verifier import Verifier
from conformance.programs.program import Program
from conformance.report import text


def effect(sample: Trial, answer: Output | str) -> str:
    """`answer` may be an error's text."""
    if isinstance(answer, str):
        return " ".join(answer.split())[:200]
    wanted, wrong = sample.actual.values, misses(answer, sample)
    if wrong is not None:
        return f"{int(wrong.sum()):,} of {wrong.size:,} outputs differ"
    if (answer.values.shape, answer.values.dtype) == (wanted.shape, wanted.dtype):
        return "the indices are missing"
    return f"the output is {answer.values.dtype} {list(answer.values.shape)}, not {wanted.dtype} {list(wanted.shape)}"


def still_differs(verifier: Verifier, program: Program, label: str) -> dict[str, str]:
    """A sentence for each kind of special input, such as NaN, on which the port leaves the source."""
    found: dict[str, str] = {}
    label = label if verifier.source.live else "the definition"
    for name, sample in verifier.source.specials:
        if name in found or reproduces(answer := verifier.observe(program, sample).answer, sample):
            continue
        if answer is None or (wrong := misses(answer, sample)) is None or not wrong.any():
            found[name] = f"With {name} in the input, the port gives no answer of the right shape."
            continue
        at = tuple(np.argwhere(wrong)[0])
        ours, theirs = (_cell(output, at) for output in (sample.actual, answer))
        found[name] = f"With {name} in the input, {label} gives {ours} where the port gives {theirs}."
        found[name] += "".join(f" {words}." for words in parting(sample, answer, label))
    return found


def parting(sample: Trial, answer: Output, label: str) -> list[str]:
    """A sentence, without its full stop, for each side that follows conventions which the other does not."""
    sides = (next(fitting(replace(sample, actual=one)), None) for one in (sample.actual, answer))
    ours, theirs = (
        [cause for cause in one.causes if cause.convention and cause.predicts] if one else [] for one in sides
    )
    return [f"{text.capitalised(who)} {sentence(own)}" for who, own in apart((label, "the port"), ours, theirs)]


def apart(labels: tuple[str, str], ours: Sequence[Cause], theirs: Sequence[Cause]) -> list[tuple[str, list[Cause]]]:
    """Each side that has causes which the other lacks, with those causes."""
    sides = ([cause for cause in own if cause not in other] for own, other in ((ours, theirs), (theirs, ours)))
    return [(label, causes) for label, causes in zip(labels, sides, strict=True) if causes]


def _cell(output: Output, at: tuple[int, ...]) -> str:
    value = output.values[at]
    number = str(int(value)) if output.values.dtype.kind in "iu" else f"{float(value):.6g}"
    return number if output.indices is None else f"{number} at index {output.indices[at]}"
