"""The gate between two stored runs or baselines. It needs no framework."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from conformance.casefile.load import MODEL_SUFFIXES
from conformance.core.errors import BadInput, RunError
from conformance.gate import advice, compare, reports
from conformance.gate.baseline import Baseline, baseline_of
from conformance.gate.baseline_file import read_baseline
from conformance.gate.revisions import migrated
from conformance.report.ci_files import failure_reported
from conformance.results.files import replace_atomically, withdraw_reports
from conformance.results.reading import read_results
from conformance.results.recorder import preparing, recording
from conformance.results.store import Results


def diff(old: Path, new: Path, *, allowed: Collection[str], out: Path) -> Results:
    """The new run with its changes since the old one, which are also written to `out`."""
    # Beside the runs that are read, another results file would replace one of them or pass for a shard.
    beside = any(_lies_beside(out.resolve(), path.resolve()) for path in (old, new))
    own = None if beside else out
    with failure_reported(out):
        if beside:
            withdraw_reports(out)
        with preparing(own):
            (before, old_run), (after, new_run) = _finished(old), _finished(new)
            compare.require_targets(before, after.targets, f"Give {new} the results of every target of {old}")
        before = migrated(before, (new_run.cases or old_run.cases).values())
        is_baseline = not old_run.runs and old.is_file()
        given = replace(advice.invocation_of(new_run), baseline=str(old) if is_baseline else "")
        refresh = advice.accepting(given) or ("conformance run" if old_run.runs else "conformance baseline")
        changes = compare.changes(before, after, new_run, allowed=allowed, refresh=refresh)
        with recording(
            own, "diff", new_run.targets, invocation=given, revision=after.revision, left_out=new_run.left_out
        ) as recorder:
            recorder.add(*new_run.targets.values(), *new_run.signatures, *new_run.cases.values())
            recorder.add(*new_run.results, *new_run.findings, *changes)
        replace_atomically(out / "index.html", reports.page(recorder.results))
        reports.write_summaries(recorder.results, out)
    return recorder.results


def _lies_beside(out: Path, read: Path) -> bool:
    return out.is_relative_to(read) if read.is_dir() else (out / "results.jsonl").resolve() == read


def _finished(path: Path) -> tuple[Baseline, Results]:
    baseline, run = _read(path)
    try:
        if run.runs:
            compare.require_compared(run)
    except RunError as error:
        raise RunError(f"{path}: {error}") from None
    return baseline, run


def _read(path: Path) -> tuple[Baseline, Results]:
    """The run is empty for a baseline."""
    # What is read from a pipe, as in `<(git show main:baseline.toml)`, cannot be read again.
    if path.is_fifo():
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "piped")
            copy.write_bytes(path.read_bytes())
            try:
                return _read(copy)
            except BadInput as error:
                raise BadInput(str(error).replace(str(copy), str(path))) from None
    if path.suffix.lower() in (".yaml", ".yml", *MODEL_SUFFIXES):
        what = "a model" if path.suffix.lower() in MODEL_SUFFIXES else "a case file"
        advice = "`conformance check` holds cases to a baseline, and `conformance run` gives results"
        raise BadInput(f"{path} is {what}, and `diff` compares results or baselines. {advice}")
    if path.is_dir() or _starts_as_json(path):
        run = read_results([path])
        return baseline_of(run), run
    return read_baseline(path), Results()


def _starts_as_json(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(4096).lstrip().startswith("{")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
