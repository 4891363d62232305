"""The one writer of a run's records, for `run`, `check`, `diff` and `sweep` alike."""

import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from conformance import __version__
from conformance.results.files import ResultsWriter
from conformance.results.records import FORMAT, AnyRecord, End, Run
from conformance.results.store import Results


class Recorder:
    """Collects records in `results` and, given a folder, streams them there. Any thread may add one.

    Entering writes the `run` record, and leaving without an error writes `end`. Without that, a run is unfinished.
    """

    def __init__(
        self,
        out: Path | None,
        command: str,
        targets: Iterable[str],
        shard: tuple[int, int] | None = None,
        selection: str = "",
    ) -> None:
        self.out, self.results = out, Results()
        self._run = Run(
            format=FORMAT,
            version=__version__,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            command=command,
            targets=list(targets),
            shard=list(shard) if shard else None,
            selection=selection,
        )
        self._writer = ResultsWriter(out) if out else None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        with ExitStack() as stack:
            if self._writer:
                stack.enter_context(self._writer)
            self.add(self._run)
            stack.push(self._finish)
            self._open = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._open.__exit__(*exception)

    def add(self, *records: AnyRecord) -> None:
        with self._lock:
            for record in records:
                if self._writer:
                    self._writer.write(record)
                self.results.add(record)

    def _finish(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.add(End(results=len(self.results.results), seconds=round(time.monotonic() - self._started, 1)))
