"""The gate's commands that run cases: recording a baseline, and checking against one."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from conformance.casefile.case import Case
from conformance.casefile.load import load_files
from conformance.casefile.shards import selection_digest
from conformance.casefile.spelling import case_record
from conformance.core.errors import RunError
from conformance.gate import advice, compare, opsets, reports
from conformance.gate.baseline import Baseline, Key, baseline_of
from conformance.gate.baseline_file import baseline_text, read_baseline
from conformance.gate.repeats import Repeats, repeated
from conformance.gate.revisions import migrated
from conformance.gate.updating import outdated, taking_turns, with_the_rest
from conformance.judge.run import Settings, run_cases
from conformance.report import coverage, text
from conformance.report.ci_files import failure_reported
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
    file: Path,
    paths: Sequence[Path],
    names: Sequence[str],
    settings: Settings,
    *,
    gradients: bool = False,
    prune: bool = False,
) -> list[str]:
    """Writes or updates `file` from the cases in `paths` on the named targets. Returns what to tell the user.

    Other cases and targets keep their entries, unless `prune` says otherwise.
    """
    old = _stored(file)
    targets = opsets.at_baseline_opsets(choose_targets(names), old)
    cases, left_out = load_files(paths, gradients=gradients)
    if not targets and not names:
        raise RunError("no framework is installed, so there is nothing to record. See `conformance doctor`")
    with recording(None, "baseline", [target.name for target in targets]) as recorder, progress_bars() as advance:
        run_cases(cases, targets, recorder, replace(settings, findings=False, progress=advance))
    if missed := compare.missed_expectations(recorder.results.results):
        raise MissedExpectations(*(f"{change.case}: {change.new}" for change in missed))
    compare.require_compared(recorder.results)
    new = opsets.with_named_opsets(baseline_of(recorder.results), targets)
    records = list(recorder.results.cases.values())
    old = old and migrated(old, records)
    repeats = _confirmed(compare.doubtful(old, new), old, cases, targets, settings)
    with taking_turns(file):
        # Someone may have written to it meanwhile.
        old = migrated(latest, records) if (latest := _stored(file)) else None
        stored = compare.updated(old, new, repeats)
        stored = with_the_rest(old, stored) if old and not prune else stored
        if is_changed := latest is None or baseline_text(stored) != baseline_text(latest):
            replace_atomically(file, baseline_text(stored))
    return [
        *(_verdict_counts(stored, name) for name in new.targets),
        *coverage.left_out_lines(left_out),
        *(_about_the_rest(old, new, prune=prune) if old else ()),
        f"{'Unchanged' if not is_changed else 'Updated' if old else 'Written'}: {file}",
    ]


def _stored(file: Path) -> Baseline | None:
    """An empty file is what `mktemp` or `touch` leaves, and holds nothing to lose."""
    return read_baseline(file) if file.is_file() and file.stat().st_size else None


def _about_the_rest(old: Baseline, new: Baseline, *, prune: bool) -> Iterator[str]:
    cases, targets = old.cases.keys() - new.cases.keys(), sorted(old.targets.keys() - new.targets.keys())
    if what := " and ".join([*targets, *([text.counted(len(cases), "case")] if cases else [])]):
        yield f"Not run, and {'removed' if prune else 'kept'}: {what}.{'' if prune else ' --prune would remove them.'}"
    if not prune and (edited := dict.fromkeys(f"{case} on {target}" for target, case, _ in outdated(old, new))):
        yield f"Removed, as the case has been edited: {text.listed(edited, 4)}."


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
    with failure_reported(out):
        with preparing(out):
            old, targets = read_baseline(file), choose_targets(names)
            kept, targets = opsets.kept_opsets(targets, old, names), opsets.at_baseline_opsets(targets, old)
            given = Invocation(list(map(str, paths)), list(names), str(file), gradients, kept)
            cases, left_out = load_files(paths, gradients=gradients)
            old = migrated(old, list(map(case_record, cases)))
            chosen, selection = [target.name for target in targets], selection_digest(case.id for case in cases)
            compare.require_targets(old, chosen)
        with recording(
            out, "check", chosen, page=reports.page, selection=selection, invocation=given, left_out=left_out
        ) as recorder:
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
