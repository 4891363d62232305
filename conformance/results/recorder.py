"""The one writer of a run's records, for `run`, `check`, `diff` and `sweep` alike."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from conformance import __version__
from conformance.results.changes import REVISION, Invocation
from conformance.results.files import ResultsWriter, mark_failed, replace_atomically
from conformance.results.natures import labelled
from conformance.results.ownership import require_our_folder
from conformance.results.records import FORMAT, AnyRecord, End, Result, RunRecord
from conformance.results.store import Results


class ResultsRecorder:
    """Collects records in `results`, and streams them to the writer if there is one. Any thread may add one."""

    def __init__(self, results: Results, writer: ResultsWriter | None = None) -> None:
        self.results, self._writer, self._lock = results, writer, threading.Lock()

    def add(self, *records: AnyRecord) -> None:
        with self._lock:
            for record in records:
                if isinstance(record, Result):
                    known = self.results
                    record = labelled(record, known.cases.get(record.case), known.targets.get(record.target))
                if self._writer:
                    self._writer.write(record)
                self.results.add(record)


@contextmanager
def preparing(out: Path | None) -> Iterator[None]:
    """For what a command does before `recording`. If that fails, what `out` holds must not pass for its results."""
    _stop_on_sigterm()
    if out:
        require_our_folder(out)
    try:
        yield
    except BaseException:
        if out:
            mark_failed(out)
        raise


def _stop_on_sigterm() -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def recording(
    out: Path | None,
    command: str,
    targets: Iterable[str],
    *,
    page: Callable[[Results], str] | None = None,
    shard: tuple[int, int] | None = None,
    selection: str = "",
    against: str = "",
    invocation: Invocation | None = None,
    revision: int = REVISION,
    left_out: Iterable[str] = (),
) -> Iterator[ResultsRecorder]:
    """Writes the `run` record, and `end` if the block raises nothing. Without that, a run is unfinished.

    `page` renders the `index.html` that goes beside the results, also after Ctrl-C, SIGTERM or an error.
    """
    run = RunRecord(
        format=FORMAT,
        version=__version__,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        command=command,
        targets=list(targets),
        shard=list(shard) if shard else None,
        selection=selection,
        against=against,
        invocation=invocation,
        revision=revision,
        left_out=list(left_out),
    )
    results, started = Results(), time.monotonic()
    _stop_on_sigterm()
    try:
        with ResultsWriter(out) if out else nullcontext() as writer:
            recorder = ResultsRecorder(results, writer)
            recorder.add(run)
            yield recorder
            recorder.add(End(results=len(results.results), seconds=round(time.monotonic() - started, 1)))
    except (KeyboardInterrupt, Exception) as error:
        if out and results.results and isinstance(error, KeyboardInterrupt):
            error.add_note(f"the results so far are kept in {out}")
        # Without even a `run` record, the folder is another run's or cannot be written.
        if out and page and results.runs and (results.results or (out / "index.html").exists()):
            with suppress(Exception):  # The first error is the one to report.
                replace_atomically(out / "index.html", page(results))
        raise
    if out and page:
        replace_atomically(out / "index.html", page(results))
