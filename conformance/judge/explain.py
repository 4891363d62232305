"""One case on every target, with each way in which it goes wrong made fit to show."""

import math
from collections.abc import Sequence
from functools import partial

from conformance.casefile.case import Case
from conformance.casefile.spelling import case_record
from conformance.judge.examples import example
from conformance.judge.judge import Judge
from conformance.judge.routed import judge_for
from conformance.judge.shrink import shrink
from conformance.results.explanations import Explanation, Fault
from conformance.results.natures import labelled
from conformance.results.tensors import MAX_CELLS
from conformance.workers import describe, planning
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.targets import Target
from conformance.workers.together import in_parallel


def explain(case: Case, targets: Sequence[Target], timeout: float, jobs: int | None) -> list[Explanation]:
    found: dict[str, Explanation] = {}

    def work(session: Session) -> None:
        found[session.target.name] = _explained(judge_for(session), case)

    # A case that asks for conventions runs on the reference only.
    sessions = [] if case.conventions else [session_for(target, timeout) for target in targets]
    in_parallel([(session, partial(work, session)) for session in sessions], jobs)
    return [found[session.target.name] for session in sessions]


def _explained(judge: Judge, case: Case) -> Explanation:
    session, results = judge.session, []
    stored, target = case_record(case), describe.target_record(session)
    faults: dict[tuple[str, ...], Fault] = {}
    for program in planning.programs_for(session, case):
        if isinstance(program, planning.Unsupported):
            results.append(program.result(case, session))
            continue
        judgement = judge.judge_fully(case, program)
        results.append(labelled(judge.record(case, judgement), stored, target))
        if judgement.verdict in ("match", "unsupported"):
            continue
        if (kind := (judgement.verdict, judgement.blame or "", *results[-1].causes)) not in faults:
            shown = example(judge, case, judgement)
            cells = max(math.prod(case.input.shape), judgement.output.values.size if judgement.output else 0)
            large = judgement.verdict == "differs" and cells > MAX_CELLS
            faults[kind] = Fault([], shown, example(judge, *shrink(judge, case, judgement)) if large else None)
        faults[kind].results.append(results[-1])
    return Explanation(target, results, list(faults.values()))
