"""Findings: the results of one target that share a fault. Runs, sweeps and reports all build theirs here."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from conformance.operators.causes import kind_of, read_causes
from conformance.results.records import PASSING, CaseRecord, Example, Finding, Result, Tensor
from conformance.results.tensors import input_of

FaultKey: TypeAlias = tuple[str, str, str, str, tuple[str, ...]]
"""Target, operator, way, verdict and causes. The way is `via`, with any step that is to blame."""

_LISTED_CASES = 20
_HUGE = 1e30


def fault_of(record: Result | Finding, op: str) -> FaultKey:
    subject, way = f"{op} gradient" if record.backward else op, " ".join(filter(None, (record.via, record.blame)))
    return record.target, subject, way, record.verdict, kind_of(read_causes(record.causes))


def by_fault(results: Iterable[Result], cases: Mapping[str, CaseRecord]) -> dict[FaultKey, list[Result]]:
    faults = defaultdict(list)
    for result in results:
        if result.verdict not in PASSING:
            faults[fault_of(result, cases[result.case].op)].append(result)
    return faults


def finding_id(*parts: object) -> str:
    return "f-" + hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def is_ordinary(case: CaseRecord) -> bool:
    """Whether it is a valid float32 case with numbers that are finite and far from overflowing."""
    given, fill = input_of(case), case.input.get("fill", "random")
    if case.invalid or given.dtype != "float32" or 0 in given.shape or fill in ("specials", "nan", "inf", "-inf"):
        return False
    return all(isinstance(number, int | float) and abs(number) < _HUGE for number in given.values or ())


def plainest(members: Sequence[Result], cases: Mapping[str, CaseRecord]) -> Result:
    """The member that makes the best example."""

    def oddness(name: str) -> tuple[bool, bool, bool, int, str]:
        shape = input_of(cases[name]).shape
        return cases[name].is_gradient, not is_ordinary(cases[name]), 0 in shape, math.prod(shape), name

    chosen = min({result.case for result in members}, key=oddness)
    return next(result for result in members if result.case == chosen)


def build_finding(members: Sequence[Result], cases: Mapping[str, CaseRecord], example: Example | None) -> Finding:
    """`members` are the results that share one fault. Values in its causes are the example's, so are true of that."""
    first, names = members[0], sorted({result.case for result in members})
    op, causes = cases[first.case].op, first.causes
    if example and kind_of(read_causes(example.causes)) == kind_of(read_causes(causes)):
        causes = example.causes
    elif first.verdict == "differs":
        example = None  # It did not show this fault when it ran again.
    return Finding(
        id=finding_id(*fault_of(first, op)),
        target=first.target,
        op=op,
        verdict=first.verdict,
        causes=causes,
        apis=sorted({result.api for result in members}),
        count=len(members),
        cases=names[:_LISTED_CASES],
        via=first.via,
        ordinary=any(is_ordinary(cases[name]) for name in names),
        example=example,
        blame=first.blame,
        backward=first.backward,
    )


def unshrunk_example(result: Result, case: CaseRecord, expected: Tensor | None) -> Example:
    """An example from stored records alone, for a run that did not write its findings."""
    wrong = []
    if result.output and result.evidence and not result.evidence.probe:
        sizes = result.output.shape
        places = (cell.at for cell in result.evidence.cells if len(cell.at) == len(sizes))
        wrong = [sum(i * math.prod(sizes[axis + 1 :]) for axis, i in enumerate(at)) for at in places]
    return Example(
        case,
        result.call,
        input_of(case),
        script="",
        expected=expected,
        actual=result.output,
        wrong=wrong,
        reason=result.reason,
        causes=result.causes,
        exported=result.exported,
    )
