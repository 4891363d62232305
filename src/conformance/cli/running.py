"""What the commands that run cases share: the progress bar, the results file and the report."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from conformance.casefile.case import Case
from conformance.engine.run import Settings, run_cases
from conformance.engine.tables import tables_of_run
from conformance.ops.errors import RunError
from conformance.render import html, text
from conformance.results.files import ResultsWriter, replace_atomically
from conformance.results.records import AnyRecord
from conformance.results.store import Results
from conformance.runner.targets import Target

Emit = Callable[[AnyRecord], None]


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit with 1, which here means that a check failed.
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """Prints text as it is. A log or a pipe gets more width than rich would assume."""
    plain = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = max(plain.width, 120)
    return plain


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each name on standard error; in a log, a line as each one completes."""
    errors, tasks, lock = console(stderr=True), dict[str, TaskID](), threading.Lock()
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bars:

        def advance(name: str, done: int, total: int) -> None:
            if not bars.disable:
                with lock:
                    if name not in tasks:
                        tasks[name] = bars.add_task(text.line(name), total=total)
                    bars.update(tasks[name], completed=done, total=total)
            elif done == total:
                errors.print(f"{text.line(name)}: {done} of {total} done")

        yield advance


@contextlib.contextmanager
def recording(out: Path | None) -> Iterator[tuple[Results, Emit]]:
    """Collects records and, given a folder, writes them and their report there, also after Ctrl-C or SIGTERM."""
    results = Results()
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if out is None:
        yield results, results.add
        return
    with ResultsWriter(out) as writer:

        def emit(record: AnyRecord) -> None:
            writer.write(record)
            results.add(record)

        try:
            yield results, emit
        except KeyboardInterrupt:
            if results.results:
                replace_atomically(out / "index.html", html.page(results))
            raise
        replace_atomically(out / "index.html", html.page(results))


def execute(
    cases: Sequence[Case],
    targets: Sequence[Target],
    settings: Settings,
    out: Path | None,
    before_end: Callable[[Results, Emit], None] = lambda results, emit: None,
) -> Results:
    """Runs the cases. `before_end` sees all their results, and may add records."""
    with recording(out) as (results, emit), progress_bars() as advance:

        def finish() -> None:
            for table in tables_of_run(results) if out else ():
                emit(table)
            before_end(results, emit)

        run_cases(cases, targets, emit, replace(settings, progress=advance), finish)
    return results


def require_comparisons(results: Results, targets: Sequence[Target]) -> None:
    """Comparing nothing is a failure: for each target that was asked for by name, and for the others as a whole."""
    valid = {case.id for case in results.cases.values() if not case.invalid and not case.conventions}
    compared = {result.target for result in results.results if result.case in valid and result.output}
    idle = [target for target in targets if target.name not in compared]
    names = [target.name for target in idle if target.named or len(idle) == len(targets)]
    if valid and names:
        raise RunError(f"no value was compared for {', '.join(names)}: no valid case gave an answer there")
