"""Running some entries of a baseline again, in workers that share nothing with the run that gave them."""

import functools
from collections.abc import Sequence

from conformance.casefile.case import Case
from conformance.gate.baseline import Entry, Key, entry_of
from conformance.judge import planning
from conformance.judge.judge import Judge
from conformance.judge.run import Settings
from conformance.lowering.plan import Plan
from conformance.runner.parallel import in_parallel
from conformance.runner.session import Session
from conformance.runner.targets import Target

ROUNDS = 2
"""Each has a worker of its own, since forked children all inherit one layout of memory."""


def repeated(
    keys: Sequence[Key], cases: Sequence[Case], targets: Sequence[Target], settings: Settings
) -> dict[Key, list[Entry]]:
    """What each round gave for each key. Starts no worker for a target that has none."""
    by_id = {case.id: case for case in cases}
    found: dict[Key, list[Entry]] = {key: [] for key in sorted(keys)}

    def repeat(session: Session, own: Sequence[Key]) -> None:
        judge = Judge(session)
        for key in own:
            _, case_id, api = key
            case = by_id[case_id]
            for plan in planning.plans(session, case):
                if isinstance(plan, Plan) and plan.api == api:
                    # Where a fresh child costs an import, the entries of one round share a process.
                    found[key].append(entry_of(judge.record(case, judge.judge(case, plan, clean=session.forks))))

    tasks = []
    for target in targets:
        if own := [key for key in found if key[0] == target.name]:
            sessions = [Session(target, settings.timeout) for _ in range(ROUNDS)]
            tasks += [(session, functools.partial(repeat, session, own)) for session in sessions]
    in_parallel(tasks, settings.jobs)
    return found
