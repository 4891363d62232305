"""Cases in batches, whose calls go out together, and each case's results once all its calls are judged."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from conformance.casefile.case import Case
from conformance.judge.judge import CaseCall, Judge
from conformance.judge.prepared import PreparedCase
from conformance.programs.program import Program
from conformance.results.records import Result
from conformance.workers import planning

_BATCH_CASES = 128
_BATCH_CELLS = 1 << 20
"""Of all a batch's inputs. Answers that differ are held until the second pass."""


class CaseResults(NamedTuple):
    prepared: PreparedCase
    entries: list[Program | planning.Unsupported]
    results: list[Result]
    """One for each entry."""


def batches(cases: Iterable[Case]) -> Iterator[list[Case]]:
    batch, cells = list[Case](), 0
    for case in cases:
        if batch and (len(batch) == _BATCH_CASES or cells + _cells(case) > _BATCH_CELLS):
            yield batch
            batch, cells = [], 0
        batch.append(case)
        cells += _cells(case)
    if batch:
        yield batch


def results_of(judge: Judge, batch: Sequence[Case]) -> Iterator[CaseResults]:
    """In the batch's order, each as soon as it and those before it are known."""
    session, judged = judge.session, dict[CaseCall, Result]()
    planned = [(PreparedCase(case), planning.programs_for(session, case)) for case in batch]
    calls = [CaseCall(one, entry) for one, entries in planned for entry in entries if isinstance(entry, Program)]
    groups = [[call] for call in calls] if sum(map(_cells, batch)) > _BATCH_CELLS else [calls]
    judgements = itertools.chain.from_iterable(map(judge.judge_all, groups))

    def result(prepared: PreparedCase, entry: Program | planning.Unsupported) -> Result:
        if isinstance(entry, planning.Unsupported):
            return entry.result(prepared.case, session)
        while CaseCall(prepared, entry) not in judged:
            call, judgement = next(judgements)
            judged[call] = judgement.result(session, call.prepared)
        return judged[CaseCall(prepared, entry)]

    for prepared, entries in planned:
        yield CaseResults(prepared, entries, [result(prepared, entry) for entry in entries])


def _cells(case: Case) -> int:
    """Of its operands, or of its output where that is larger."""
    operands = sum(math.prod(given.shape) for given in case.operands.values())
    if case.operation is None or case.invalid:
        return operands
    return max(operands, math.prod(case.operation.output_shape(case.input.shape, case.conventions)))
