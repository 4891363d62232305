"""Gathers a target's results into findings, each with its smallest example."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from conformance.casefile.case import Case
from conformance.engine import planning
from conformance.engine.examples import example
from conformance.engine.experiments import LARGE_CELLS
from conformance.engine.judge import Judge, Judgement
from conformance.engine.shrink import shrink
from conformance.results.records import Example, Finding, Result

_LISTED_CASES = 20
_SHRINKING_CALLS = 24


def finding_id(target: str, *fault: object) -> str:
    return "f-" + hashlib.sha256(repr((target, *fault)).encode()).hexdigest()[:10]


def is_ordinary(case: Case) -> bool:
    """Whether it is a valid float32 case with numbers that are finite and far from overflowing."""
    given = case.input
    finite = (
        given.fill != "specials"
        if given.values is None
        else given.dtype == "float32" and (np.abs(given.values) < 1e30).all()
    )
    return bool(finite) and given.dtype == "float32" and not case.invalid and 0 not in given.shape


@dataclass
class _Group:
    case: Case
    result: Result
    """The plainest member so far."""
    count: int = 0
    ordinary: bool = False
    apis: set[str] = field(default_factory=set)
    cases: set[str] = field(default_factory=set)


class Findings:
    """Keeps one case for each fault, however many results it is given."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str, str, tuple[str, ...]], _Group] = {}

    def add(self, case: Case, result: Result) -> None:
        if result.verdict in ("match", "unsupported"):
            return
        group = self._groups.setdefault(
            (case.op, result.via, result.verdict, tuple(result.causes)), _Group(case, result)
        )
        if _plainness(case) < _plainness(group.case):
            group.case, group.result = case, result
        group.count += 1
        group.ordinary |= is_ordinary(case)
        group.apis.add(result.api)
        group.cases = set(sorted({*group.cases, case.id})[:_LISTED_CASES])

    def records(self, judge: Judge) -> Iterator[Finding]:
        for key, group in sorted(self._groups.items()):
            result = group.result
            yield Finding(
                finding_id(result.target, *key),
                result.target,
                group.case.op,
                result.verdict,
                result.causes,
                sorted(group.apis),
                group.count,
                sorted(group.cases),
                result.via,
                ordinary=group.ordinary,
                example=_smallest_example(judge, group.case, result),
            )


def _plainness(case: Case) -> tuple[object, ...]:
    return not is_ordinary(case), 0 in case.input.shape, math.prod(case.input.shape), case.id


def _smallest_example(judge: Judge, case: Case, result: Result) -> Example | None:
    plan = planning.replanned(judge.session, result.api, case)
    if plan is None:
        return None
    if result.verdict == "timeout":
        return example(judge, case, Judgement(plan, "timeout", reason=result.reason))
    judgement = judge.judge(case, plan, quick=result.verdict == "rejected")
    if judgement.verdict in ("match", "unsupported"):
        return None
    case, judgement = shrink(judge, case, judgement, _SHRINKING_CALLS)
    return example(judge, case, judgement) if math.prod(case.input.shape) <= LARGE_CELLS else None
