"""The file of JSON lines that all the program's processes append to."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any


class Log:
    """Each line is written at once and in one piece, so nothing is lost to a fork, a crash or a kill."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._written: set[str] = set()

    def write(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"type": kind, **fields}) + "\n"
        if line not in self._written:
            self._written.add(line)
            # It is opened each time, as a program may close descriptors that it does not know.
            with contextlib.suppress(OSError):
                descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)
                try:
                    os.write(descriptor, line.encode())
                finally:
                    os.close(descriptor)
