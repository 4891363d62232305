"""How an answer differs from the one that was wanted, in words."""

from dataclasses import replace

import numpy as np

from conformance.core.problem import Output
from conformance.judge.causes import Trial, fitting
from conformance.lowering.plan import Plan
from conformance.operators.causes import sentence
from conformance.porting.samples import misses, reproduces
from conformance.porting.verifier import Verifier
from conformance.render import text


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


def still_differs(verifier: Verifier, plan: Plan, label: str) -> list[str]:
    """A sentence for each kind of special input, such as NaN, on which the port leaves the source."""
    found: dict[str, str] = {}
    label = label if verifier.source.live else "the definition"
    for name, sample in verifier.source.specials:
        if name in found or reproduces(answer := verifier.answer(plan, sample), sample):
            continue
        if answer is None or (wrong := misses(answer, sample)) is None:
            found[name] = f"With {name} in the input, the port gives no answer of the right shape."
            continue
        at = tuple(np.argwhere(wrong)[0])
        ours, theirs = (_cell(output, at) for output in (sample.actual, answer))
        found[name] = f"With {name} in the input, {label} gives {ours} where the port gives {theirs}."
        found[name] += parting(sample, answer, label)
    return list(found.values())


def parting(sample: Trial, answer: Output, label: str) -> str:
    """Sentences for the conventions that only one side follows, each after a space."""
    source, target = (next(fitting(replace(sample, actual=one)), None) for one in (sample.actual, answer))
    words = ""
    for who, cause, other in ((label, source, target), ("The port", target, source)):
        if apart := [one for one in (cause.conventions if cause else ()) if not other or one not in other.causes]:
            words += f" {text.capitalised(who)} {sentence(apart)}."
    return words


def _cell(output: Output, at: tuple[int, ...]) -> str:
    value = output.values[at]
    number = str(int(value)) if output.values.dtype.kind in "iu" else f"{float(value):.6g}"
    return number if output.indices is None else f"{number} at index {output.indices[at]}"
