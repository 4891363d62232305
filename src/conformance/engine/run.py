"""A whole run: every case on the reference and on each target, with the targets side by side."""

import contextlib
import hashlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from conformance.casefile.case import Case
from conformance.casefile.shards import shard_of
from conformance.casefile.spelling import case_record
from conformance.engine import describe
from conformance.engine.expectations import reference_result
from conformance.engine.experiments import LARGE_CELLS
from conformance.engine.findings import Findings
from conformance.engine.judge import CASES_AHEAD, Judge
from conformance.engine.subject import Subject
from conformance.results.records import AnyRecord, End, Result
from conformance.runner.parallel import in_parallel
from conformance.runner.session import DEFAULT_TIMEOUT, Session
from conformance.runner.targets import Target


@dataclass(frozen=True)
class Settings:
    timeout: float = DEFAULT_TIMEOUT
    jobs: int | None = None
    command: str = "run"
    shard: tuple[int, int] | None = None
    findings: bool = True
    """Whether to shrink an example of each fault."""
    progress: Callable[[str, int, int], None] = lambda target, done, total: None


@dataclass
class _Lane:
    """What the workers of one target share."""

    target: Target
    workers: int
    findings: Findings = field(default_factory=Findings)
    described: bool = False
    done: int = 0


def run_cases(
    cases: Sequence[Case],
    targets: Sequence[Target],
    emit: Callable[[AnyRecord], None],
    settings: Settings,
    before_end: Callable[[], None] = lambda: None,
) -> None:
    """Emits every record of a run, one at a time. `before_end` may emit more."""
    started = time.monotonic()
    selection = hashlib.sha256("\n".join(sorted(case.id for case in cases)).encode()).hexdigest()[:16]
    if shard := settings.shard:
        cases = [case for case in cases if shard_of(case.id, shard[1]) == shard[0]]
    emit(describe.run_record(settings.command, targets, shard, selection))
    emit(describe.reference_record())
    run = _Run(cases, emit, settings)
    # A second worker for one target pays for another import, which only a long run wins back.
    workers = max(min((settings.jobs or 1) // max(len(targets), 1), len(cases)), 1)
    lanes = [_Lane(target, workers) for target in targets]
    in_parallel(
        [run.task(lane, part, workers) for lane in lanes for part in range(workers)], settings.jobs, run.reference
    )
    before_end()
    emit(End(run.results, round(time.monotonic() - started, 1)))


class _Run:
    def __init__(self, cases: Sequence[Case], emit: Callable[[AnyRecord], None], settings: Settings) -> None:
        self.cases, self.settings, self.results = cases, settings, 0
        self._emit, self._lock, self._one_large_case = emit, threading.RLock(), threading.Lock()
        self._unanswered = {case.id for case in cases}
        """The cases that still lack the reference's result."""
        self._listed, self._judging = threading.Event(), False

    def reference(self) -> None:
        """Works while the targets start. From then on, whoever first computes a case's answer records it."""
        try:
            for case in self.cases:
                self.emit(case_record(case))
        finally:
            self._listed.set()
        for case in itertools.takewhile(lambda _: not self._judging, self.cases):
            with self._room_for(case):
                self._answer(Subject(case))

    def _answer(self, subject: Subject) -> None:
        if (name := subject.case.id) in self._unanswered:
            result = reference_result(subject.case, subject)
            with self._lock:
                if name in self._unanswered:
                    self._unanswered.remove(name)
                    self.emit(result)
                    self.settings.progress("reference", len(self.cases) - len(self._unanswered), len(self.cases))

    def task(self, lane: _Lane, part: int, parts: int) -> tuple[Session, Callable[[], None]]:
        session = Session(lane.target, self.settings.timeout)
        return session, lambda: self._work(lane, session, self.cases[part::parts])

    def emit(self, record: AnyRecord) -> None:
        with self._lock:
            self.results += isinstance(record, Result)
            self._emit(record)

    def _work(self, lane: _Lane, session: Session, cases: Sequence[Case]) -> None:
        self._listed.wait()
        judge, self._judging = Judge(session), True
        with self._lock:
            if not lane.described:
                lane.described = True
                self.emit(describe.target_record(session))
                for api in session.apis:
                    self.emit(describe.signature_record(session, api))
        for number, case in enumerate(cases, 1):
            with self._room_for(case):
                self._answer(judge.subject(case))
                results = judge.results(case, cases[number : number + CASES_AHEAD])
            with self._lock:
                for result in results:
                    self.emit(result)
                    lane.findings.add(case, result)
                lane.done += 1
                self.settings.progress(lane.target.name, lane.done, len(self.cases))
        with self._lock:
            lane.workers -= 1
            last = lane.workers == 0
        if last and self.settings.findings:
            with self._room_for(*self.cases):
                for finding in lane.findings.records(judge):
                    self.emit(finding)

    def _room_for(self, *cases: Case) -> contextlib.AbstractContextManager[object]:
        """Large cases take turns, so that memory does not grow with the number of targets."""
        large = any(math.prod(case.input.shape) > 4 * LARGE_CELLS for case in cases)
        return self._one_large_case if large else contextlib.nullcontext()
