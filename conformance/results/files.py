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
from conformance.results.records import AnyRecord, Case, End, Finding, Result

_STRICT_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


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


class ResultsWriter:
    """Streams records to `results.jsonl` in a folder, which stays locked until the `with` block ends.

    Records go to a draft until the first result. The draft then takes the real name, so that even a killed run leaves
    its results there, and an earlier file steps aside as `results.jsonl.earlier`. That one is deleted once `end` is
    written. If an error (not Ctrl-C) ends the block before that, it gets its name back, and the failed run's records
    stay as `results.jsonl.failed`.
    """

    def __init__(self, directory: Path) -> None:
        self.path = directory / "results.jsonl"
        self._draft, self._earlier, self._failed = (
            directory / f"results.jsonl.{suffix}" for suffix in ("draft", "earlier", "failed")
        )
        self._published = self._displaced = self._ended = self._broken = False

    def __enter__(self) -> Self:
        directory = self.path.parent
        with ExitStack() as stack:
            try:
                directory.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(directory / ".lock", blocking=False))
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
        if self.path.is_file():
            self.path.replace(self._earlier)
            self._displaced = True
        self._draft.replace(self.path)
        self._published = True

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        failed = self._broken or isinstance(error, Exception)  # Ctrl-C is not an `Exception`.
        with self._held, suppress(OSError):
            if self._ended:
                self._earlier.unlink(missing_ok=True)
                self._failed.unlink(missing_ok=True)
            elif failed and self._displaced:
                if self._published and not self._broken:
                    self.path.replace(self._failed)
                self._earlier.replace(self.path)
            elif not failed and not self._published and not self.path.exists():
                self._draft.replace(self.path)
            self._draft.unlink(missing_ok=True)


def _cannot_write(path: Path, error: OSError) -> RunError:
    return RunError(f"cannot write {path}: {error.strerror or error}")


def _encode(record: AnyRecord) -> bytes:
    # Only these two hold free-form numbers, and msgspec would write the non-finite ones as null.
    if not isinstance(record, Case | Finding):
        with suppress(UnicodeEncodeError):
            return msgspec.json.encode(record)
    data = msgspec.to_builtins(record)
    try:
        text = _STRICT_JSON.encode(data)
    except ValueError:
        # The lenient encoder writes NaN and Infinity, which are read back as the strings "nan" and "inf".
        text = _STRICT_JSON.encode(json.loads(json.dumps(data), parse_constant=lambda word: str(float(word))))
    return text.encode("utf-8", "replace")
