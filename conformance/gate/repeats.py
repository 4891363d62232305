"""Running some entries of a baseline again, in workers that share nothing with the run that gave them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from conformance.casefile.case import Case
from conformance.core.errors import InvalidCase
from conformance.gate.baseline import Baseline, Entry, Key, entry_of
from conformance.gate.entries import prediction
from conformance.judge import planning
from conformance.judge.agreement import disagreement, same_shape
from conformance.judge.causes import Hypothesis, Trial
from conformance.judge.judge import Judge
from conformance.judge.run import Settings
from conformance.judge.subject import Subject
from conformance.lowering.plan import Plan
from conformance.results.changes import WrongCell
from conformance.results.parts import Cell
from conformance.results.tensors import cells
from conformance.runner.parallel import in_parallel
from conformance.runner.session import Session
from conformance.runner.targets import Target

ROUNDS = 2
"""Each has a worker of its own, since forked children all inherit one layout of memory."""


@dataclass(frozen=True)
class Departure:
    """Where a new answer leaves the old one, as the baseline's causes predict that."""

    count: int
    first: WrongCell
    """Its `expected` is the old answer's."""
    reference: Cell | None
    """None where the right answer has no such cell."""


@dataclass(frozen=True)
class Repeats:
    entries: Mapping[Key, Sequence[Entry]] = field(default_factory=dict)
    """What each round gave."""
    departures: Mapping[Key, Departure] = field(default_factory=dict)


def repeated(
    keys: Sequence[Key], old: Baseline | None, cases: Sequence[Case], targets: Sequence[Target], settings: Settings
) -> Repeats:
    """Runs the calls that `keys` name `ROUNDS` more times. A target with no key is not started.

    Each answer is also held to the old entry's prediction, cell by cell.
    """
    by_id = {case.id: case for case in cases}
    entries: dict[Key, list[Entry]] = {key: [] for key in sorted(keys)}
    departures: dict[Key, Departure] = {}

    def repeat(judge: Judge, key: Key) -> None:
        (_, case_id, api), session = key, judge.session
        case, was = by_id[case_id], old.entry(key) if old else None
        if (plan := _plan(session, case, api)) is None:
            return
        if was and was.after:
            calls = [(by_id[one], _plan(session, by_id[one], name)) for one, name in was.after if one in by_id]
            judge.precede(case, plan, [Subject(one).request(its_plan) for one, its_plan in calls if its_plan])
        # Where a fresh child costs an import, the entries of one round share a process.
        judgement = judge.judge(case, plan, clean=session.forks)
        entry = entry_of(judge.record(case, judgement))
        if was and prediction(was) and judgement.trial:
            outcome = _against_prediction(judgement.trial, prediction(was))
            if isinstance(outcome, Departure):
                departures[key] = outcome
            elif outcome == "as predicted":
                entry = replace(entry, causes=was.causes)
        entries[key].append(entry)

    def one_round(session: Session, own: Sequence[Key]) -> None:
        judge = Judge(session)
        for key in own:
            repeat(judge, key)

    tasks = []
    for target in targets:
        if own := [key for key in entries if key[0] == target.name]:
            sessions = [Session(target, settings.timeout) for _ in range(ROUNDS)]
            tasks += [(session, functools.partial(one_round, session, own)) for session in sessions]
    in_parallel(tasks, settings.jobs)
    return Repeats(entries, departures)


def _plan(session: Session, case: Case, api: str) -> Plan | None:
    return next((plan for plan in planning.plans(session, case) if isinstance(plan, Plan) and plan.api == api), None)


def _against_prediction(trial: Trial, causes: Sequence[str]) -> Departure | Literal["as predicted", "incomparable"]:
    """Where the answer leaves the one that the causes predict. Answers of two shapes are incomparable."""
    try:
        supposed = trial.under(Hypothesis.named(causes, trial.problem.operation))
        predicted = supposed.problem.answer()
    except InvalidCase:
        return "incomparable"
    if not same_shape(predicted, trial.actual):
        return "incomparable"
    evidence = disagreement(supposed.problem, predicted, trial.actual, supposed.allowance)
    if evidence is None or not evidence.cells:
        return "as predicted"
    first = evidence.cells[0]
    right = getattr(trial.problem.answer(), first.of)
    exists = right.ndim == len(first.at) and all(i < size for i, size in zip(first.at, right.shape, strict=True))
    return Departure(evidence.count, first, cells(right[*first.at, ...])[0] if exists else None)
