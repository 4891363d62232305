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
from conformance.casefile.shards import selection_digest, shard_of
from conformance.core.errors import RunError
from conformance.guides.run_tables import tables_of_run
from conformance.judge.run import Settings, run_cases
from conformance.render import html, text
from conformance.results.files import replace_atomically
from conformance.results.recorder import Recorder
from conformance.results.store import Results
from conformance.runner.targets import Target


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
def recording(recorder: Recorder) -> Iterator[Recorder]:
    """Runs the recorder and writes the page beside its results, also after Ctrl-C or SIGTERM."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with recorder:
            yield recorder
    except KeyboardInterrupt:
        if recorder.out and recorder.results.results:
            replace_atomically(recorder.out / "index.html", html.page(recorder.results))
        raise
    if recorder.out:
        replace_atomically(recorder.out / "index.html", html.page(recorder.results))


def execute(
    cases: Sequence[Case],
    targets: Sequence[Target],
    settings: Settings,
    out: Path | None,
    command: str,
    shard: tuple[int, int] | None = None,
    before_end: Callable[[Recorder], None] = lambda recorder: None,
) -> Results:
    """Runs the cases. `before_end` sees all their results, and may add records."""
    recorder = Recorder(
        out, command, (target.name for target in targets), shard, selection_digest(case.id for case in cases)
    )
    if shard:
        cases = [case for case in cases if shard_of(case.id, shard[1]) == shard[0]]
    with recording(recorder), progress_bars() as advance:
        run_cases(cases, targets, recorder, replace(settings, progress=advance))
        if out:
            recorder.add(*tables_of_run(recorder.results))
        before_end(recorder)
    return recorder.results


def require_comparisons(results: Results, targets: Sequence[Target]) -> None:
    """Comparing nothing is a failure: for each target that was asked for by name, and for the others as a whole."""
    valid = {case.id for case in results.cases.values() if not case.invalid and not case.conventions}
    compared = {result.target for result in results.results if result.case in valid and result.output}
    idle = [target for target in targets if target.name not in compared]
    names = [target.name for target in idle if target.named or len(idle) == len(targets)]
    if valid and names:
        raise RunError(f"no value was compared for {', '.join(names)}: no valid case gave an answer there")
