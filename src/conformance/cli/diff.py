"""`conformance diff`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance import __version__
from conformance.cli import gating, options
from conformance.ops.errors import BadInput, RunError

if TYPE_CHECKING:
    from conformance.results.baseline import Baseline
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
    from conformance.compare import gate
    from conformance.render import html
    from conformance.results import records
    from conformance.results.files import ResultsWriter, replace_atomically
    from conformance.results.store import Results

    (before, old_run), (after, new_run) = _read(old), _read(new)
    for path, run in ((old, old_run), (new, new_run)):
        try:
            if run.runs:
                gate.require_compared(run)
        except RunError as error:
            raise RunError(f"{path}: {error}") from None
    report: list[records.AnyRecord] = [
        records.Run(records.FORMAT, __version__, command="diff", targets=list(new_run.targets)),
        *new_run.targets.values(),
        *new_run.signatures,
        *new_run.cases.values(),
        *new_run.results,
        *new_run.findings,
        *gate.changes(before, after, new_run.results, allowed=allowed),
        records.End(len(new_run.results)),
    ]
    # Beside the runs that were read, another results file would replace one of them or pass for a shard.
    folders = [path.resolve() for path in (old, new) if path.is_dir()]
    files = [file.resolve() for file in (*old_run.files, *new_run.files)]
    if (out / "results.jsonl").resolve() not in files and not any(map(out.resolve().is_relative_to, folders)):
        with ResultsWriter(out) as writer:
            for record in report:
                writer.write(record)
    results = Results(report)
    replace_atomically(out / "index.html", html.page(results))
    if gating.report(results, out):
        raise click.exceptions.Exit(1)


def _read(path: Path) -> tuple["Baseline", "Results"]:
    """The run is empty for a baseline."""
    from conformance.results.baseline import baseline_of
    from conformance.results.baseline_file import read_baseline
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
