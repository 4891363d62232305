"""Turns a target's suspects into a few confirmed findings."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from conformance.casefile.build import native_case, on_input, with_dy
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.casefile.spelling import case_record
from conformance.judge.examples import example
from conformance.judge.judge import Judge, Judgement
from conformance.judge.planning import adapted
from conformance.judge.shrink import shrink
from conformance.lowering.plan import Plan
from conformance.render import text
from conformance.results.findings import build_finding, finding_id
from conformance.results.records import Example, Finding, Result
from conformance.sweep.traits import essential, traits
from conformance.sweep.units import Fault, Suspect, Suspects, faults, merge

_SHRINKING_CALLS = 60
_MOST_SUSPECTS = 5000
_GRAVEST_FIRST: dict[object, int] = {"crash": 0, "erratic": 0, "cause": 1, "accepts_invalid": 3, "rejected": 4}


@dataclass(frozen=True)
class Confirmed:
    case: Case
    result: Result
    example: Example
    faults: frozenset[Fault]
    condition: frozenset[str] | None
    """For a fault known only by its symptom: the smallest case's traits. It accounts for all calls with them."""

    def covers(self, fault: Fault, has: frozenset[str] | None) -> bool:
        return fault in self.faults and (has is None or self.condition is None or self.condition <= has)


def _urgency(entry: tuple[tuple[Fault, frozenset[str] | None], Suspect]) -> tuple[object, ...]:
    """Within a fault, the suspects with the fewest traits lead: they are the likeliest to account for the others."""
    (fault, has), suspect = entry
    return _GRAVEST_FIRST.get(fault[0], 2), len(has or ()), suspect.plainest[0][0]


class Ledger:
    def __init__(self, judge: Judge, on_finding: Callable[[Confirmed], None]) -> None:
        self._judge, self._on_finding = judge, on_finding
        self._suspects: Suspects = {}
        self._examined: set[tuple[Fault, frozenset[str] | None, object]] = set()
        self._confirmed: list[Confirmed] = []

    def add(self, suspects: Suspects) -> None:
        for (fault, has), suspect in suspects.items():
            owner = next((known for known in self._confirmed if known.covers(fault, has)), None)
            key = (fault, owner.condition if owner and has is not None else has)
            if key in self._suspects or has is None or owner or len(self._suspects) < _MOST_SUSPECTS:
                merge(self._suspects, {key: suspect})

    def pending(self) -> Iterator[tuple[tuple[Fault, frozenset[str] | None, object], Case]]:
        """Faults take turns, the gravest first, so that a short budget is not all spent on one of them."""
        queues: dict[Fault, deque[tuple[frozenset[str] | None, object, Case]]] = {}
        for (fault, has), suspect in sorted(self._suspects.items(), key=_urgency):
            tries = suspect.plainest[: 1 if has is not None else None]
            queues.setdefault(fault, deque()).extend((has, rank, case) for rank, case in tries)
        while any(queues.values()):
            waiting = [fault for fault, queue in queues.items() if queue]
            for fault in [fault for fault in waiting if fault[0] != "rejected"] or waiting:
                while queue := queues[fault]:
                    has, rank, case = queue.popleft()
                    if (fault, has, rank) not in self._examined and not any(
                        known.covers(fault, has) for known in self._confirmed
                    ):
                        yield (fault, has, rank), case
                        break

    def examine(self, deadline: float) -> None:
        for key, case in self.pending():
            if time.monotonic() > deadline:
                return
            self._examined.add(key)
            found = self._confirm(case)
            if found and not all(
                any(known.covers(f, found.condition) for known in self._confirmed) for f in found.faults
            ):
                self._confirmed.append(found)
                self._on_finding(found)

    def _confirm(self, case: Case) -> Confirmed | None:
        judge, name = self._judge, self._judge.session.target.name
        judgement = self._as_written(case)
        wanted = {fault for fault, _ in faults(case, judgement)}
        if not wanted:
            return None
        new = wanted - {fault for known in self._confirmed for fault in known.faults}
        if new and new != wanted and (alone := self._tamed(case, new)):
            (case, judgement), wanted = alone, new
        smaller, shrunk = shrink(judge, case, judgement, _SHRINKING_CALLS)
        small = native_case(case.id, shrunk.plan.calls[0], smaller.input)
        small = with_dy(small) if case.is_gradient and small.operation and not small.invalid else small
        again = self._as_written(small)
        if {fault for fault, _ in faults(small, again)} == wanted:
            case, judgement = small, again
        case, judgement = self._tamed(case, wanted) or (case, judgement)
        condition = traits(case) if faults(case, judgement)[0][1] else None
        label = "-".join(cause.partition("=")[0].replace(" ", "_") for cause in judgement.causes) or judgement.verdict
        suffix = finding_id(name, sorted(map(repr, wanted)), sorted(condition or ()))[-6:]
        case = replace(case, id=f"{name}-{case.op}-{label}-{suffix}", tags=(judge.session.framework.name,))
        return Confirmed(
            case, judge.record(case, judgement), example(judge, case, judgement), frozenset(wanted), condition
        )

    def _tamed(self, case: Case, wanted: set[Fault]) -> tuple[Case, Judgement] | None:
        """On finite, positive numbers, if it then shows just these faults. Its condition is the clearer for it."""
        assert case.call
        x = materialise(case.input)
        tame = np.where(np.isfinite(x.astype("float64")), np.abs(x), np.ones_like(x))
        if tame.tobytes() == x.tobytes():
            return None
        other = on_input(case, tame)
        judgement = self._as_written(other)
        return (other, judgement) if {fault for fault, _ in faults(other, judgement)} == wanted else None

    def _as_written(self, case: Case) -> Judgement:
        assert case.call
        plan = adapted(self._judge.session, case, Plan.of(case.call, case.operation))
        return self._judge.judge(case, plan, clean=True)

    def findings(self) -> Iterator[Finding]:
        """Each with the count, the APIs and the condition of all the calls that it accounts for."""
        shares = {id(known): Suspect(traits(known.case), apis={known.result.api}) for known in self._confirmed}
        for (fault, has), suspect in self._suspects.items():
            if owner := next((known for known in self._confirmed if known.covers(fault, has)), None):
                shares[id(owner)].absorb(suspect)
        for known in self._confirmed:
            share, result = shares[id(known)], known.result
            condition = f"only with {text.listed(essential(share.traits))}" if share.traits else ""
            yield msgspec.structs.replace(
                build_finding([result], {result.case: case_record(known.case)}, known.example),
                id=known.case.id,
                apis=[result.api, *sorted(share.apis - {result.api})],
                count=max(share.count, 1),
                condition=condition,
            )
