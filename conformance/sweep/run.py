"""A whole sweep: its targets side by side, and what it leaves in its folder."""

import contextlib
import functools
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from conformance.casefile.case import Case, Expect
from conformance.casefile.spelling import case_record, dump_cases
from conformance.core.machine import cores
from conformance.judge.expectations import reference_result
from conformance.judge.routed import judge_for
from conformance.report import overview
from conformance.results import records
from conformance.results.files import replace_atomically
from conformance.results.ownership import BUG_REPORT
from conformance.results.recorder import ResultsRecorder
from conformance.sweep import cluster
from conformance.sweep.bug_report import bug_report
from conformance.sweep.ledger import Confirmed, Ledger
from conformance.sweep.search import SweepCoverage, locally, search
from conformance.sweep.units import Outcome, Unit
from conformance.workers import describe
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.targets import Target
from conformance.workers.together import in_parallel

_OUR_NAME = re.compile(r"-[0-9a-f]{6}\.md$")
"""A sweep removes the last one's reports from its folder, but not a copy that the user has renamed."""


@dataclass(frozen=True)
class SweepSettings:
    budget: float
    seed: int
    timeout: float
    jobs: int | None = None
    scheduler: str | None = None
    rounds: int | None = None
    gradients: bool = False
    is_known: Callable[[records.Result], bool] = lambda result: False
    progress: Callable[[str, int, int], None] = lambda target, done, total: None


class Sweep:
    def __init__(self, settings: SweepSettings, out: Path, recorder: ResultsRecorder) -> None:
        self.coverage: dict[str, SweepCoverage] = {}
        self.hidden = 0
        """Findings that the baseline already has."""
        self._settings, self._out, self._recorder = settings, out, recorder
        self._lock = threading.Lock()
        self._ledgers: list[tuple[records.TargetRecord, Ledger]] = []
        self._cases: dict[str, Case] = {}

    def run(self, targets: Sequence[Target]) -> None:
        """An interrupted or failed sweep still writes the findings that it has confirmed."""
        settings, started = self._settings, time.monotonic()
        self._recorder.add(describe.reference_record())
        turns = math.ceil(len(targets) / (settings.jobs or cores()))
        with cluster.connected(settings.scheduler) if settings.scheduler else contextlib.nullcontext() as client:
            sessions = [session_for(target, settings.timeout) for target in targets]
            slots = [
                started + settings.budget * (n // (settings.jobs or cores()) + 1) / turns for n in range(len(targets))
            ]
            tasks = [
                (s, functools.partial(self._sweep, s, end, client)) for s, end in zip(sessions, slots, strict=True)
            ]
            try:
                in_parallel(tasks, settings.jobs)
            except BaseException:
                if self._cases:
                    self._conclude()
                raise
        self._conclude()

    def _sweep(self, session: Session, deadline: float, client: object) -> None:
        judge, settings, name = judge_for(session), self._settings, session.target.name
        ledger, described = Ledger(judge, self._found), describe.target_record(session)
        with self._lock:
            self._recorder.add(described)
            self._ledgers.append((described, ledger))
            coverage = self.coverage[name] = SweepCoverage()
        execute, total = (
            cluster.remotely(client, session) if client else locally(judge),
            max(int(deadline - time.monotonic()), 1),
        )

        def reporting(units: Sequence[Unit], stop: float) -> Iterator[Outcome]:
            for outcome in execute([replace(unit, gradients=settings.gradients) for unit in units], stop):
                settings.progress(name, max(min(total - int(deadline - time.monotonic()), total - 1), 0), total)
                yield outcome

        search(judge, ledger, reporting, settings.seed, deadline, coverage, settings.rounds)
        settings.progress(name, total, total)

    def _found(self, found: Confirmed) -> None:
        result = found.result
        with self._lock:
            if self._settings.is_known(result):
                self.hidden += 1
                return
            version = next(target.version for target, _ in self._ledgers if target.name == result.target)
            note = f"{result.target} {version} {overview.sentence(result.verdict, result.causes)}"
            case = replace(found.case, note=note, expect=Expect(error=True) if found.case.invalid else None)
            self._cases[case.id] = case
            self._write_cases()
            self._recorder.add(case_record(case), reference_result(case), result)

    def _write_cases(self) -> None:
        replace_atomically(self._out / "findings.yaml", dump_cases([case for _, case in sorted(self._cases.items())]))

    def _conclude(self) -> None:
        self._write_cases()
        reports = {}
        for target, ledger in self._ledgers:
            for finding in ledger.findings():
                if finding.id in self._cases:
                    self._recorder.add(finding)
                    reports[re.sub(r"[^\w.-]", "_", finding.id)[-200:] + ".md"] = bug_report(finding, target)
        for earlier in (self._out / "findings").glob("*.md"):
            if _OUR_NAME.search(earlier.name) and BUG_REPORT.describes(earlier):
                earlier.unlink()
        for name, report in reports.items():
            replace_atomically(self._out / "findings" / name, report)
