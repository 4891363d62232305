"""Running some entries of a baseline again, in workers that share nothing with the run that gave them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from conformance.casefile.case import Case
from conformance.comparing.answers import compare, same_shape
from conformance.core.errors import InvalidCase
from conformance.gate.baseline import Baseline, Entry, Key, entry_of
from conformance.gate.entries import is_steadily_wrong, prediction, settled
from conformance.judge.hypotheses import Hypothesis, Trial
from conformance.judge.judge import Judge
from conformance.judge.prepared import PreparedCase
from conformance.judge.routed import judge_for
from conformance.judge.run import Settings
from conformance.operators.causes import Cause
from conformance.programs.program import Program
from conformance.results.changes import WrongCell
from conformance.results.parts import Cell
from conformance.results.tensors import cells
from conformance.workers import planning
from conformance.workers.observing import Care
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.targets import Target
from conformance.workers.together import in_parallel

ROUNDS = 2
"""Each has a worker of its own, since forked children all inherit one layout of memory."""
STEADY_TRIES = 40
"""How often an entry that was erratic must do one thing, in fresh children, for that to count as a change."""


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
        if (program := _program(session, case, api)) is None:
            return
        if was and was.after:
            calls = [(by_id[one], _program(session, by_id[one], name)) for one, name in was.after if one in by_id]
            earlier = [PreparedCase(one).request(its_program) for one, its_program in calls if its_program]
            judge.observer.precede(PreparedCase(case).request(program), earlier)
        # Where a fresh child costs an import, the entries of one round share a process.
        judgement = judge.judge_fully(case, program, Care.AFRESH if session.forks else Care.CONFIRMED)
        entry = entry_of(judge.record(case, judgement))
        if was and (causes := prediction(was)) and judgement.trial:
            outcome = _against_prediction(judgement.trial, causes)
            if isinstance(outcome, Departure):
                departures[key] = outcome
            elif outcome == "as predicted":
                entry = replace(entry, causes=was.causes)
        entries[key].append(entry)

    def one_round(session: Session, own: Sequence[Key]) -> None:
        judge = judge_for(session)
        for key in own:
            was = old.entry(key) if old else None
            is_erratic = was is not None and was.verdict == "erratic" and session.forks
            for _ in range(STEADY_TRIES // ROUNDS if is_erratic else 1):
                repeat(judge, key)
                if not entries[key] or not is_steadily_wrong(settled(entries[key])):
                    break

    tasks = []
    for target in targets:
        if own := [key for key in entries if key[0] == target.name]:
            sessions = [session_for(target, settings.timeout) for _ in range(ROUNDS)]
            tasks += [(session, functools.partial(one_round, session, own)) for session in sessions]
    in_parallel(tasks, settings.jobs)
    return Repeats(entries, departures)


def _program(session: Session, case: Case, api: str) -> Program | None:
    return next(
        (
            program
            for program in planning.programs_for(session, case)
            if isinstance(program, Program) and program.api == api
        ),
        None,
    )


def _against_prediction(trial: Trial, causes: frozenset[Cause]) -> Departure | Literal["as predicted", "incomparable"]:
    """Where the answer leaves the one that the causes predict. Answers of two shapes are incomparable."""
    try:
        supposed = trial.under(Hypothesis.of(causes, trial.problem.operation))
        predicted = supposed.problem.answer()
    except InvalidCase:
        return "incomparable"
    if not same_shape(predicted, trial.actual):
        return "incomparable"
    difference = compare(supposed.problem, predicted, trial.actual, supposed.allowance)
    if difference is None or difference.only_in_dtype:
        return "as predicted"
    first = next(difference.cells())
    right = getattr(trial.problem.answer(), first.of)
    exists = right.ndim == len(first.at) and all(i < size for i, size in zip(first.at, right.shape, strict=True))
    return Departure(difference.count, first, cells(right[*first.at, ...])[0] if exists else None)
