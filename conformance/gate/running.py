"""The gate's commands that run cases: recording a baseline, and checking against one."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from conformance.casefile.case import Case
from conformance.casefile.load import load_cases
from conformance.casefile.shards import selection_digest
from conformance.casefile.spelling import case_record
from conformance.core.errors import RunError
from conformance.gate import advice, compare, reports
from conformance.gate.baseline import Baseline, Key, baseline_of
from conformance.gate.baseline_file import baseline_text, read_baseline
from conformance.gate.repeats import Repeats, repeated
from conformance.gate.revisions import migrated
from conformance.judge.run import Settings, run_cases
from conformance.report import text
from conformance.report.screen import progress_bars
from conformance.results.changes import Invocation
from conformance.results.files import replace_atomically
from conformance.results.recorder import preparing, recording
from conformance.results.records import MappingRecord
from conformance.results.store import Results
from conformance.workers.targets import Target, choose_targets


class MissedExpectations(Exception):
    """The reference does not give what some cases expect. Its arguments say so, a line for each case."""


def record_baseline(
    file: Path, paths: Sequence[Path], names: Sequence[str], settings: Settings, *, gradients: bool = False
) -> list[str]:
    """Writes or updates `file` from the cases in `paths` on the named targets. Returns what to tell the user."""
    # An empty file is what `mktemp` or `touch` leaves, and holds nothing to lose.
    kept = read_baseline(file) if file.is_file() and file.stat().st_size else None
    targets, cases = choose_targets(names), load_cases(paths, gradients=gradients)
    old = kept and migrated(kept, list(map(case_record, cases)))
    if not targets and not names:
        raise RunError("no framework is installed, so there is nothing to record. See `conformance doctor`")
    with recording(None, "baseline", [target.name for target in targets]) as recorder, progress_bars() as advance:
        run_cases(cases, targets, recorder, replace(settings, findings=False, progress=advance))
    if missed := compare.missed_expectations(recorder.results.results):
        raise MissedExpectations(*(f"{change.case}: {change.new}" for change in missed))
    compare.require_compared(recorder.results)
    new = baseline_of(recorder.results)
    stored = compare.updated(old, new, _confirmed(compare.doubtful(old, new), old, cases, targets, settings))
    if stored != old:
        replace_atomically(file, baseline_text(stored))
    dropped = sorted(old.targets.keys() - stored.targets.keys()) if old else []
    return [
        *(_verdict_counts(stored, name) for name in stored.targets),
        *(f"{name} was not run, and is no longer in the baseline." for name in dropped),
        f"{'Unchanged' if stored == old else 'Updated' if old else 'Written'}: {file}",
    ]


def _verdict_counts(baseline: Baseline, name: str) -> str:
    verdicts = Counter(entry.verdict for (target, _, _), entry in baseline.entries() if target == name)
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
    return f"{name} {baseline.targets[name].version}: {counts}"


def check(
    file: Path,
    paths: Sequence[Path],
    names: Sequence[str],
    settings: Settings,
    *,
    gradients: bool = False,
    allowed: Collection[str],
    out: Path,
    mappings: Callable[[Results], Iterable[MappingRecord]],
) -> Results:
    """Runs the cases, and writes them to `out` with their changes since `file`. `mappings` adds tables to the page."""
    given = Invocation(list(map(str, paths)), list(names), str(file), gradients)
    with reports.failure_reported(out):
        with preparing(out):
            old, targets, cases = read_baseline(file), choose_targets(names), load_cases(paths, gradients=gradients)
            old = migrated(old, list(map(case_record, cases)))
            chosen, selection = [target.name for target in targets], selection_digest(case.id for case in cases)
            compare.require_targets(old, chosen)
        with recording(out, "check", chosen, page=reports.page, selection=selection, invocation=given) as recorder:
            with progress_bars() as advance:
                run_cases(cases, targets, recorder, replace(settings, findings=False, progress=advance))
            results = recorder.results
            recorder.add(*mappings(results))
            new = baseline_of(results)
            repeats = _confirmed(compare.moved(old, new), old, cases, targets, settings)
            changes = compare.changes(old, new, results, repeats, allowed, refresh=advice.accepting(given))
            recorder.add(*changes, *compare.idle(results))
        reports.write_summaries(results, out)
    return results


def _confirmed(
    keys: list[Key], old: Baseline | None, cases: Sequence[Case], targets: list[Target], settings: Settings
) -> Repeats:
    if keys:
        print(f"Confirming {text.counted(len(keys), 'result')} in fresh processes", file=sys.stderr)
    return repeated(keys, old, cases, targets, settings)
