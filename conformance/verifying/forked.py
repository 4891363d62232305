"""A worker that is a copy of this process, so that it has whatever this one has: closures, open libraries, patches."""

import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, NoReturn

from conformance.runner.process import GUARD_FILE, Guard, Process


class ForkedProcess(Process):
    def __init__(self, python: str, environment: Mapping[str, str], *, in_copy: Callable[[], None]) -> None:
        """`in_copy` runs in the new process, before anything else."""
        self._in_copy = in_copy
        super().__init__(python, environment)

    def _start_guard(self, python: str, link: socket.socket, environment: Mapping[str, str]) -> Guard:
        # GNU OpenMP keeps a team of threads for each thread that has used it, and a copy of that thread would wait
        # for its team for ever. A new thread has none.
        with ThreadPoolExecutor(1) as pool, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return pool.submit(self._fork, link, environment).result()

    def _fork(self, link: socket.socket, environment: Mapping[str, str]) -> Guard:
        (their_input, our_input), (our_output, their_output) = os.pipe(), os.pipe()
        if (pid := os.fork()) == 0:
            try:
                os.setsid()
                os.dup2(their_input, 0)
                os.dup2(their_output, 1)
                os.dup2(their_output, 2)
                for descriptor in (their_input, our_input, our_output, their_output):
                    os.close(descriptor)
                self.control.close()
                self._become_guard(link, environment)
            finally:
                os._exit(1)  # The caller's own code must never go on in the copy.
        os.close(their_input)
        os.close(their_output)
        return _Child(pid, os.fdopen(our_input, "wb", 0), os.fdopen(our_output, "rb", 0))

    def _become_guard(self, link: socket.socket, environment: Mapping[str, str]) -> NoReturn:
        # A notebook's or a test runner's streams, signal handlers and warning filters belong to the caller.
        sys.stdout = sys.stderr = os.fdopen(1, "w", 1, errors="backslashreplace", closefd=False)
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        warnings.resetwarnings()
        os.environ.update(environment)
        tempfile.tempdir = self.scratch
        sys.argv = [str(GUARD_FILE), str(link.detach()), self.scratch]
        try:
            self._in_copy()
            runpy.run_path(str(GUARD_FILE), run_name="__main__")
        except Exception:
            traceback.print_exc()
            raise
        os._exit(0)


class _Child:
    """A forked process, with as much of `subprocess.Popen` as a `Guard` has."""

    def __init__(self, pid: int, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self.stdin: IO[bytes] | None = stdin
        self.stdout: IO[bytes] | None = stdout
        self._pid = pid
        self._status: int | None = None

    def wait(self, timeout: float | None = None) -> int:
        started = time.monotonic()
        while self._status is None:
            try:
                ended, status = os.waitpid(self._pid, 0 if timeout is None else os.WNOHANG)
                self._status = os.waitstatus_to_exitcode(status) if ended else None
            except ChildProcessError:
                self._status = 0  # Where the caller ignores SIGCHLD, no status is kept.
            if self._status is None and timeout is not None:
                if time.monotonic() - started > timeout:
                    raise subprocess.TimeoutExpired("guard", timeout)
                time.sleep(0.01)
        return self._status
