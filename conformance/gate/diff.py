"""The gate between two stored runs or baselines. It needs no framework."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from conformance.core.errors import BadInput, RunError
from conformance.gate import compare, reports
from conformance.gate.baseline import Baseline, baseline_of
from conformance.gate.baseline_file import read_baseline
from conformance.results.files import replace_atomically
from conformance.results.reading import read_results
from conformance.results.recorder import recording
from conformance.results.store import Results


def diff(old: Path, new: Path, *, allowed: Collection[str], out: Path) -> Results:
    """The new run with its changes since the old one, which are also written to `out`."""
    (before, old_run), (after, new_run) = _read(old), _read(new)
    for path, run in ((old, old_run), (new, new_run)):
        try:
            if run.runs:
                compare.require_compared(run)
        except RunError as error:
            raise RunError(f"{path}: {error}") from None
    # Beside the runs that were read, another results file would replace one of them or pass for a shard.
    folders = [path.resolve() for path in (old, new) if path.is_dir()]
    files = [file.resolve() for file in (*old_run.files, *new_run.files)]
    beside = (out / "results.jsonl").resolve() in files or any(map(out.resolve().is_relative_to, folders))
    changes = compare.changes(before, after, new_run.results, allowed=allowed)
    with recording(None if beside else out, "diff", new_run.targets) as recorder:
        recorder.add(*new_run.targets.values(), *new_run.signatures, *new_run.cases.values())
        recorder.add(*new_run.results, *new_run.findings, *changes)
    replace_atomically(out / "index.html", reports.page(recorder.results))
    reports.write_summaries(recorder.results, out)
    return recorder.results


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
