"""Turns a target's suspects into a few confirmed findings."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from conformance.casefile.build import gradients_of, native_case, on_input
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.casefile.spelling import case_record
from conformance.judge.examples import example
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.shrink import shrink
from conformance.programs.program import Program
from conformance.report import text
from conformance.results.findings import build_finding, finding_id
from conformance.results.records import Example, Finding, Result
from conformance.sweep.siblings import behaves_as_if, shows_the_same
from conformance.sweep.suspects import Fault, Key, Suspect, Suspects, faults, merge
from conformance.sweep.traits import essential, traits
from conformance.workers.observing import Care
from conformance.workers.planning import adapted, replanned

_SHRINKING_CALLS = 60
_MOST_SUSPECTS = 5000
_GRAVEST_FIRST: dict[object, int] = {"crash": 0, "erratic": 0, "cause": 1, "accepts_invalid": 3, "rejected": 4}


@dataclass(frozen=True)
class Confirmed:
    case: Case
    judgement: Judgement
    result: Result
    example: Example
    faults: frozenset[Fault]
    condition: frozenset[str] | None
    """For a fault known only by its symptom: the traits that the call had, and that shrinking could not take away."""
    shared: dict[str, bool | None]
    """By API, for those that have been asked: whether it shows the same on the smallest case, if it can spell that."""

    def may_cover(self, key: Key) -> bool:
        meets_condition = key.traits is None or self.condition is None or self.condition <= key.traits
        return key.fault in self.faults and meets_condition

    def covers(self, key: Key) -> bool:
        return self.may_cover(key) and (not key.api or bool(self.shared.get(key.api)))


def _urgency(entry: tuple[Key, Suspect]) -> tuple[object, ...]:
    """Within a fault, the suspects with the fewest traits lead: they are the likeliest to account for the others."""
    key, suspect = entry
    return _GRAVEST_FIRST.get(key.fault[0], 2), len(key.traits or ()), suspect.plainest[0][0]


class Ledger:
    def __init__(self, judge: Judge, on_finding: Callable[[Confirmed], None]) -> None:
        self._judge, self._on_finding = judge, on_finding
        self._suspects: Suspects = {}
        self._examined: set[tuple[Key, object]] = set()
        self._confirmed: list[Confirmed] = []
        self._repeats: list[tuple[Confirmed, Confirmed]] = []
        """Faults that, once shrunk, proved to be an earlier finding's, each with that finding."""

    def add(self, suspects: Suspects) -> None:
        for key, suspect in suspects.items():
            owner = self._owner(key)
            if owner and key.api and owner.covers(key):
                key = key._replace(traits=owner.condition)
            if key in self._suspects or not key.api or owner or len(self._suspects) < _MOST_SUSPECTS:
                merge(self._suspects, {key: suspect})

    def _owner(self, key: Key) -> Confirmed | None:
        """The finding that is known to account for such calls."""
        accounts = (*((known, known) for known in self._confirmed), *self._repeats)
        return next((owner for known, owner in accounts if known.covers(key)), None)

    def pending(self) -> Iterator[tuple[Key, object, Case]]:
        """Faults take turns, the gravest first, so that a short budget is not all spent on one of them."""
        queues: dict[Fault, deque[tuple[Key, object, Case]]] = {}
        for key, suspect in sorted(self._suspects.items(), key=_urgency):
            tries = suspect.plainest[: 1 if key.api else None]
            queues.setdefault(key.fault, deque()).extend((key, rank, case) for rank, case in tries)
        while any(queues.values()):
            waiting = [fault for fault, queue in queues.items() if queue]
            for fault in [fault for fault in waiting if fault[0] != "rejected"] or waiting:
                while queue := queues[fault]:
                    key, rank, case = queue.popleft()
                    if (key, rank) not in self._examined and not self._owner(key):
                        yield key, rank, case
                        break

    def examine(self, deadline: float) -> None:
        for key, rank, case in self.pending():
            if time.monotonic() > deadline:
                return
            self._examined.add((key, rank))
            if key.api and any(known.may_cover(key) and self._shares(known, key.api) for known in self._confirmed):
                continue
            if found := self._confirm(case):
                self._file(found)

    def _shares(self, known: Confirmed, api: str) -> bool:
        if api not in known.shared:
            known.shared[api] = shows_the_same(self._judge, api, known.case, known.judgement)
        return bool(known.shared[api])

    def _file(self, found: Confirmed) -> None:
        """As a finding, unless each of its faults has one already."""
        owners = [self._earlier(found, fault, by_symptom) for fault, by_symptom in faults(found.case, found.judgement)]
        if all(owners):
            self._repeats += [(found, owner) for owner in owners[-1:] if owner]
        else:
            self._confirmed.append(found)
            self._on_finding(found)

    def _earlier(self, found: Confirmed, fault: Fault, by_symptom: bool) -> Confirmed | None:
        key = Key(fault, found.condition, found.result.api) if by_symptom else Key(fault)
        for known in self._confirmed:
            if known.may_cover(key) and (not by_symptom or self._are_one(known, found)):
                return known
            if fault[0] == "unexplained" and self._is_consequence(known, found):
                return known
        return None

    def _are_one(self, known: Confirmed, found: Confirmed) -> bool:
        """If the new API cannot spell the known case, those that have the known fault are asked about the new one."""
        api = found.result.api
        if known.case.invalid:
            return True  # The same mistake with the same symptom: APIs share their checks, and so lack the same ones.
        if self._shares(known, api) or known.shared[api] is not None:
            return bool(known.shared[api])
        return any(self._shares(found, other) for other, has_it in known.shared.items() if has_it)

    def _is_consequence(self, known: Confirmed, found: Confirmed) -> bool:
        """An API that swaps one setting for another may meet a second fault there, and then no one cause fits."""
        hypothesis = known.judgement.hypothesis
        if not hypothesis or not hypothesis.as_if or known.case.op != found.case.op:
            return False
        return self._shares(known, found.result.api) and behaves_as_if(
            self._judge, found.case, found.judgement, hypothesis.as_if
        )

    def _confirm(self, case: Case) -> Confirmed | None:
        judge = self._judge
        judgement, at_first = self._as_written(case), traits(case)
        wanted = {fault for fault, _ in faults(case, judgement)}
        if not wanted:
            return None
        new = wanted - {fault for known in self._confirmed for fault in known.faults}
        if new and new != wanted and (alone := self._tamed(case, new)):
            (case, judgement), wanted = alone, new
        smaller, shrunk = shrink(judge, case, judgement, _SHRINKING_CALLS)
        small = native_case(case.id, shrunk.program.calls[0], smaller.input)
        if case.is_gradient:
            small = next((replace(one, id=case.id) for one in gradients_of(small) if one.wrt == case.wrt), small)
        case, judgement = self._showing(small, wanted) or (case, judgement)
        case, judgement = self._tamed(case, wanted) or (case, judgement)
        case, judgement = self._in_default_mode(case, wanted) or (case, judgement)
        is_by_symptom = any(by_symptom for _, by_symptom in faults(case, judgement))
        condition = traits(case) & at_first if is_by_symptom else None
        return self._named(case, judgement, wanted, condition)

    def adopt(self, case: Case, judgement: Judgement) -> None:
        """A fault that only a chain, open sizes or a grid show, once it is confirmed. Its operators tell it apart."""
        ops = (*(link.op for link in case.links or [case]), *(["quantized"] if case.quantized else []))
        fault: Fault = (judgement.verdict, *ops, *(cause.kind for cause in judgement.causes), judgement.blame)
        if not any(fault in known.faults for known in self._confirmed):
            self._confirmed.append(found := self._named(case, judgement, {fault}, None))
            self._on_finding(found)

    def _named(
        self, case: Case, judgement: Judgement, wanted: set[Fault], condition: frozenset[str] | None
    ) -> Confirmed:
        judge, name, api = self._judge, self._judge.session.target.name, judgement.program.api
        place = [] if condition is None else [api, *sorted(condition)]
        label = "-".join(cause.topic.replace(" ", "_") for cause in judgement.causes) or judgement.verdict
        suffix = finding_id(name, sorted(map(repr, wanted)), place)[-6:]
        case = replace(case, id=f"{name}-{case.op}-{label}-{suffix}", tags=(judge.session.framework.name,))
        return Confirmed(
            case=case,
            judgement=judgement,
            result=judge.record(case, judgement),
            example=example(judge, case, judgement),
            faults=frozenset(wanted),
            condition=condition,
            shared={api: True},
        )

    def _tamed(self, case: Case, wanted: set[Fault]) -> tuple[Case, Judgement] | None:
        """On finite, positive numbers, if it then shows just these faults. Its condition is the clearer for it."""
        assert case.call
        x = materialise(case.input)
        tame = np.where(np.isfinite(x.astype("float64")), np.abs(x), np.ones_like(x))
        if tame.tobytes() == x.tobytes():
            return None
        return self._showing(on_input(case, tame), wanted)

    def _in_default_mode(self, case: Case, wanted: set[Fault]) -> tuple[Case, Judgement] | None:
        """An invalid call in the default mode, if it then shows the same faults.

        Shrinking keeps the mode, since each is a kernel of its own. But the modes share their checks.
        """
        operation = case.operation
        if not (case.invalid and case.call and operation and "mode" in operation.options()):
            return None
        default = operation.parameters["mode"].default
        neutral = on_input(replace(case, call=None), materialise(case.input), operation.but(mode=default))
        program = replanned(self._judge.session, case.call.api, neutral)
        return self._showing(native_case(case.id, program.calls[0], case.input), wanted) if program else None

    def _showing(self, case: Case, wanted: set[Fault]) -> tuple[Case, Judgement] | None:
        """The case with its judgement, if it shows just these faults."""
        judgement = self._as_written(case)
        return (case, judgement) if {fault for fault, _ in faults(case, judgement)} == wanted else None

    def _as_written(self, case: Case) -> Judgement:
        assert case.call
        program = adapted(self._judge.session, case, Program.of(case.call, case.operation))
        return self._judge.judge(case, program, Care.AFRESH)

    def findings(self) -> Iterator[Finding]:
        """Each with the count, the APIs and the condition of all the calls that it accounts for."""
        shares = {id(known): Suspect(traits(known.case), apis={known.result.api}) for known in self._confirmed}
        for key, suspect in self._suspects.items():
            if owner := self._owner(key):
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
