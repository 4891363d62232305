"""A worker that is a copy of this process, so that it has whatever this one has: closures, open libraries, patches."""

import os
import runpy
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from conformance.kernels import compute
from conformance.workers.process import GUARD_FILE, Launch


def fork(launch: Launch, *, in_copy: Callable[[], None]) -> int:
    """A `Launcher`. `in_copy` runs in the new process, before anything else."""
    compute.load()  # Many functions under test are built on the reference.
    # GNU OpenMP keeps a team of threads for each thread that has used it, and a copy of that thread would wait for
    # its team for ever. A new thread has none.
    with ThreadPoolExecutor(1) as pool, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return pool.submit(_fork, launch, in_copy).result()


def _fork(launch: Launch, in_copy: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        _become_guard(launch, in_copy)
    except Exception:
        traceback.print_exc()
    else:
        os._exit(0)
    finally:
        os._exit(1)  # The caller's own code must never go on in the copy.


def _become_guard(launch: Launch, in_copy: Callable[[], None]) -> None:
    os.setsid()
    for standard, descriptor in enumerate((launch.stdin, launch.stdout, launch.stdout)):
        os.dup2(descriptor, standard)
    for descriptor in (launch.stdin, launch.stdout, *launch.not_inherited):
        os.close(descriptor)
    # A notebook's or a test runner's streams, signal handlers and warning filters belong to the caller.
    sys.stdout = sys.stderr = os.fdopen(1, "w", 1, errors="backslashreplace", closefd=False)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    warnings.resetwarnings()
    os.environ.update(launch.environment)
    tempfile.tempdir = launch.scratch
    sys.argv = [str(GUARD_FILE), str(launch.link), launch.scratch]
    in_copy()
    runpy.run_path(str(GUARD_FILE), run_name="__main__")
