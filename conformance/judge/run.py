"""A whole run: every case on the reference and on each target, with the targets side by side."""

import contextlib
import itertools
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import msgspec

from conformance.casefile.case import Case
from conformance.casefile.spelling import case_record
from conformance.core.errors import RunError
from conformance.core.machine import cores
from conformance.judge.batches import batches, results_of
from conformance.judge.defaults import Defaults, stated_by
from conformance.judge.examples import as_first_seen, example
from conformance.judge.expectations import reference_result
from conformance.judge.further_inputs import LARGE_CELLS
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.routed import judge_for
from conformance.judge.shrink import shrink
from conformance.operators.causes import LOWER_PRECISION
from conformance.results.findings import build_finding, by_fault, plainest
from conformance.results.recorder import ResultsRecorder
from conformance.results.records import Example, Result
from conformance.results.store import Results
from conformance.results.tensors import MAX_CELLS
from conformance.workers import describe, planning
from conformance.workers.observing import Care
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.supervisor import DEFAULT_TIMEOUT
from conformance.workers.targets import Target
from conformance.workers.together import in_parallel

_EXPORTED_CASES_EACH, _MOST_EXPORTERS = 100, 4


@dataclass(frozen=True)
class Settings:
    timeout: float = DEFAULT_TIMEOUT
    jobs: int | None = None
    findings: bool = True
    """Whether to shrink an example of each fault, and to find the arguments that calls cannot do without."""
    progress: Callable[[str, int, int], None] = lambda target, done, total: None


@dataclass
class _Lane:
    """What the workers of one target share."""

    target: Target
    workers: int
    results: list[Result] = field(default_factory=list)
    described: bool = False
    done: int = 0


def run_cases(cases: Sequence[Case], targets: Sequence[Target], recorder: ResultsRecorder, settings: Settings) -> None:
    recorder.add(describe.reference_record())
    run = _Run(cases, recorder, settings, several_targets=len(targets) > 1)
    lanes = [
        _Lane(target, _workers(target, len(targets), len(cases), settings.jobs))
        for target in sorted(targets, key=lambda one: -one.framework.call_seconds)
    ]
    tasks = [run.task(lane, part, lane.workers) for lane in lanes for part in range(lane.workers)]
    in_parallel(tasks, settings.jobs, run.reference)


def _workers(target: Target, targets: int, cases: int, jobs: int | None) -> int:
    """Unless `jobs` says so, only many exports are worth importing a framework again for."""
    if jobs is None and target.exporter:
        return max(min(cores() // targets, cases // _EXPORTED_CASES_EACH, _MOST_EXPORTERS), 1)
    return max(min((jobs or 1) // targets, cases), 1)


class _Run:
    def __init__(
        self, cases: Sequence[Case], recorder: ResultsRecorder, settings: Settings, *, several_targets: bool
    ) -> None:
        self.cases, self.settings, self.recorder = cases, settings, recorder
        self._several_targets = several_targets
        self._lock, self._one_large_case = threading.RLock(), threading.Lock()
        self._unanswered = {case.id for case in cases}
        """The cases that still lack the reference's result."""
        self._listed, self._judging = threading.Event(), False

    def reference(self) -> None:
        """Works while the targets start. From then on, whoever first computes a case's answer records it."""
        try:
            for case in self.cases:
                self.recorder.add(msgspec.structs.replace(case_record(case), states=stated_by(case)))
        finally:
            self._listed.set()
        for case in itertools.takewhile(lambda _: not self._judging, self.cases):
            with self._room_for(case):
                self._answer(PreparedCase(case))

    def _answer(self, prepared: PreparedCase) -> None:
        if (name := prepared.case.id) in self._unanswered:
            result = reference_result(prepared.case, prepared)
            with self._lock:
                if name in self._unanswered:
                    self._unanswered.remove(name)
                    self.recorder.add(result)
                    self.settings.progress("reference", len(self.cases) - len(self._unanswered), len(self.cases))

    def task(self, lane: _Lane, part: int, parts: int) -> tuple[Session, Callable[[], None]]:
        session = session_for(lane.target, self.settings.timeout)
        return session, lambda: self._work(lane, session, self.cases[part::parts])

    def _work(self, lane: _Lane, session: Session, cases: Sequence[Case]) -> None:
        self._listed.wait()
        judge, self._judging = judge_for(session), True
        defaults = Defaults(session.unrouted)
        with self._lock:
            if not lane.described:
                lane.described = True
                self.recorder.add(describe.target_record(session))
                for api in session.apis:
                    self.recorder.add(describe.signature_record(session, api))
        for batch in batches(cases):
            with self._room_for(*batch):
                for prepared, entries, results in results_of(judge, batch):
                    self._answer(prepared)
                    # Defaults matter only where there is another call to hold this one against.
                    if self.settings.findings and (self._several_targets or prepared.case.call):
                        results = defaults.examined(prepared, entries, results)
                    with self._lock:
                        self.recorder.add(*results)
                        lane.results += results
                        lane.done += 1
                        self.settings.progress(lane.target.name, lane.done, len(self.cases))
        with self._lock:
            lane.workers -= 1
            last = lane.workers == 0
        if last and self.settings.findings:
            with self._room_for(*self.cases):
                cases_by_id, stored = {case.id: case for case in self.cases}, self.recorder.results.cases
                faults = sorted(by_fault(lane.results, stored).items())
                for done, (_, members) in enumerate(faults, 1):
                    shown = plainest(members, stored)
                    finding = build_finding(members, stored, smallest_example(judge, cases_by_id[shown.case], shown))
                    if finding.example is None:
                        finding = build_finding(members, stored, as_first_seen(judge, cases_by_id[shown.case], shown))
                    self.recorder.add(finding)
                    if lane.target.route:  # Each step of shrinking is then an export, so this takes a while.
                        self.settings.progress(f"{lane.target.name}, smallest cases", done, len(faults))

    def _room_for(self, *cases: Case) -> contextlib.AbstractContextManager[object]:
        """Large cases take turns, so that memory does not grow with the number of targets."""
        large = any(math.prod(case.input.shape) > 4 * LARGE_CELLS for case in cases)
        return self._one_large_case if large else contextlib.nullcontext()


def smallest_example(judge: Judge, case: Case, result: Result) -> Example | None:
    if LOWER_PRECISION.name in result.causes[1:] and judge.session.target.keeping_float32:
        judge = judge.at_float32  # Rounding would only blur the other fault.
    program = planning.replanned(judge.session, result.api, case)
    if program is None:
        return None
    if result.verdict == "timeout":
        return example(judge, case, Judgement(program=program, verdict="timeout", reason=result.reason))
    judgement = judge.judge(case, program, Care.GLANCE if result.verdict == "rejected" else Care.CONFIRMED)
    if judgement.verdict == "match":
        judgement = judge.probed(PreparedCase(case), judgement)
    if judgement.verdict in ("match", "unsupported"):
        return None
    case, judgement = shrink(judge, case, judgement, calls=24)
    if MAX_CELLS < math.prod(case.input.shape) <= LARGE_CELLS:
        # Too large to draw, so worth a longer search.
        case, judgement = shrink(judge, case, judgement, calls=120)
    return example(judge, case, judgement) if math.prod(case.input.shape) <= LARGE_CELLS else None


def require_comparisons(results: Results, targets: list[str], required: set[str]) -> None:
    """Comparing nothing is a failure: for each `required` target, and for the others as a whole."""
    compared = {result.target for result in results.compared}
    idle = [name for name in targets if name not in compared]
    blamed = [name for name in idle if name in required or idle == targets]
    if results.comparable_cases and blamed:
        raise RunError(f"no value was compared for {', '.join(blamed)}: no valid case gave an answer there")
