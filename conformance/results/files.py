"""Writing results and reports without ever damaging earlier ones."""

import json
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import filelock
import msgspec

from conformance.core.errors import RunError
from conformance.results.ownership import JUNIT, PAGE
from conformance.results.records import AnyRecord, CaseRecord, End, Finding, Result

_STRICT_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_REPORTS = ("junit.xml", "summary.md", "index.html")
_UNFINISHED = ("draft", "failed")
"""Beside a results file, a file with one of these endings shows that a later run did not finish."""


def replace_atomically(path: Path, text: str) -> None:
    """Leaves either the old file or the whole new one. Raises `RunError` where it cannot write."""
    data = text.encode("utf-8", "backslashreplace")
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and never replaced.
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write(path, error) from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def is_superseded(file: Path) -> bool:
    """Whether a later run into the same folder has failed, or is still to give its first result."""
    return any(_beside(file, ending).exists() for ending in _UNFINISHED)


def mark_failed(directory: Path) -> None:
    """For a command that fails before it can write to the folder. One that another run holds is left alone."""
    results = directory / "results.jsonl"
    if results.exists() or _has_our_junit(directory):
        with suppress(OSError), filelock.FileLock(directory / ".lock", blocking=False):
            _beside(results, "failed").write_bytes(b"")
            withdraw_reports(directory)
            if PAGE.describes(page := directory / "index.html"):
                page.replace(_beside(page, "earlier"))


def withdraw_reports(directory: Path) -> None:
    """Gives an earlier gate's reports the ending `.earlier`, so that CI cannot take them for those of this run."""
    if not _has_our_junit(directory):
        return
    for report in (directory / name for name in _REPORTS):
        with suppress(OSError):
            if _beside(report, "earlier").exists():
                report.unlink()  # It only says that the last run failed.
            else:
                report.replace(_beside(report, "earlier"))


def forget_withdrawn(directory: Path) -> None:
    """Once new reports stand in their place."""
    for name in _REPORTS:
        _beside(directory / name, "earlier").unlink(missing_ok=True)


def _has_our_junit(directory: Path) -> bool:
    """Other tools write a `junit.xml` too."""
    return JUNIT.describes(directory / "junit.xml")


def _is_complete(file: Path) -> bool:
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - 200, 0))
        return b'\n{"type":"end"' in opened.read()


def _beside(file: Path, ending: str) -> Path:
    return file.with_name(f"{file.name}.{ending}")


class ResultsWriter:
    """Streams records to `results.jsonl` in a folder, which stays locked until the `with` block ends.

    Records go to a draft until the first result. The draft then takes the real name, so that even a killed run leaves
    its results there, and the last complete results step aside as `results.jsonl.earlier`. They are deleted once `end`
    is written. If an error (not Ctrl-C) ends the block before that, they get their name back, and the failed run's
    records stay as `results.jsonl.failed`, which marks them as superseded.
    """

    def __init__(self, directory: Path) -> None:
        self.path = directory / "results.jsonl"
        self._draft, self._earlier, self._failed = (
            _beside(self.path, ending) for ending in ("draft", "earlier", "failed")
        )
        self._published = self._ended = self._broken = False

    def __enter__(self) -> Self:
        directory = self.path.parent
        with ExitStack() as stack:
            try:
                directory.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(directory / ".lock", blocking=False))
                withdraw_reports(directory)
                self._file = stack.enter_context(self._draft.open("wb", buffering=0))
            except filelock.Timeout:
                raise RunError(f"another run is writing to {directory}. Wait for it, or choose another --out") from None
            except OSError as error:
                raise _cannot_write(directory, error) from error
            self._held = stack.pop_all()
        return self

    def write(self, record: AnyRecord) -> None:
        line = _encode(record) + b"\n"
        try:
            while line:
                line = line[self._file.write(line) :]
            if isinstance(record, End):
                os.fsync(self._file.fileno())
            if not self._published and isinstance(record, Result | End):
                self._publish()
        except OSError as error:
            self._broken = True
            raise _cannot_write(self.path, error) from error
        self._ended = isinstance(record, End) and not self._broken

    def _publish(self) -> None:
        if self.path.is_file() and (_is_complete(self.path) or not self._earlier.exists()):
            self.path.replace(self._earlier)
        self._draft.replace(self.path)
        self._failed.unlink(missing_ok=True)
        self._published = True

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        failed = self._broken or isinstance(error, Exception)  # Ctrl-C is not an `Exception`.
        with self._held, suppress(OSError):
            if self._ended:
                for name in (self.path.name, *_REPORTS):
                    _beside(self.path.with_name(name), "earlier").unlink(missing_ok=True)
            elif not self._published:
                self._draft.replace(self._failed if failed or self.path.exists() else self.path)
            elif failed and self._earlier.exists():
                self.path.replace(self._failed)
                self._earlier.replace(self.path)
            if self._broken and self._failed.exists():
                os.truncate(self._failed, 0)  # The disk may be full.


def _cannot_write(path: Path, error: OSError) -> RunError:
    return RunError(f"cannot write {path}: {error.strerror or error}")


def _encode(record: AnyRecord) -> bytes:
    # Only these two hold free-form numbers, and msgspec would write the non-finite ones as null.
    if not isinstance(record, CaseRecord | Finding):
        with suppress(UnicodeEncodeError):
            return msgspec.json.encode(record)
    data = msgspec.to_builtins(record)
    try:
        text = _STRICT_JSON.encode(data)
    except ValueError:
        # The lenient encoder writes NaN and Infinity, which are read back as the strings "nan" and "inf".
        text = _STRICT_JSON.encode(json.loads(json.dumps(data), parse_constant=lambda word: str(float(word))))
    return text.encode("utf-8", "replace")
