"""`conformance diff`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import gating, options
from conformance.core.errors import BadInput, RunError

if TYPE_CHECKING:
    from conformance.gate.baseline import Baseline
    from conformance.results.store import Results


@click.command("diff", short_help="Compare two stored runs or baselines.")
@click.argument("old", type=click.Path(exists=True, path_type=Path))
@click.argument("new", type=click.Path(exists=True, path_type=Path))
@gating.allow
@options.out
def command(old: Path, new: Path, allowed: frozenset[str], out: Path) -> None:
    """Compare two stored runs, as `check` would.

    OLD and NEW are each a results file, a folder of shards or a baseline. No framework is needed, so a change is not
    confirmed by running it again.

    \b
    Example:
      conformance diff reports/before reports/after --out reports/diff
    """
    from conformance.gate import compare
    from conformance.render import html
    from conformance.results.files import replace_atomically
    from conformance.results.recorder import Recorder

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
    with Recorder(None if beside else out, "diff", new_run.targets) as recorder:
        recorder.add(*new_run.targets.values(), *new_run.signatures, *new_run.cases.values())
        recorder.add(*new_run.results, *new_run.findings, *changes)
    results = recorder.results
    replace_atomically(out / "index.html", html.page(results))
    if gating.report(results, out):
        raise click.exceptions.Exit(1)


def _read(path: Path) -> tuple["Baseline", "Results"]:
    """The run is empty for a baseline."""
    from conformance.gate.baseline import baseline_of
    from conformance.gate.baseline_file import read_baseline
    from conformance.results.reading import read_results
    from conformance.results.store import Results

    # What is read from a pipe, as in `<(git show main:baseline.toml)`, cannot be read again.
    if path.is_fifo():
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "piped")
            copy.write_bytes(path.read_bytes())
            try:
                return _read(copy)
            except BadInput as error:
                raise BadInput(str(error).replace(str(copy), str(path))) from None
    if not path.is_dir():
        try:
            with path.open("rb") as file:
                start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None
        if not start.startswith(b"{"):
            return read_baseline(path), Results()
    run = read_results([path])
    return baseline_of(run), run
