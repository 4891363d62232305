"""The top of a worker's process tree. It outlives the worker just long enough to leave nothing behind.

Run by path, on Python 3.9 or later, as `guard.py CONTROL_FD SCRATCH`. Standard input is a pipe from the main process:
when it closes, however that process ended, the guard kills the worker's group and removes the scratch directory. It
is a process of its own because a worker stuck in native code cannot watch anything.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import runpy
import select
import shutil
import signal
import sys
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    control, scratch = int(sys.argv[1]), sys.argv[2]
    here = Path(__file__).resolve().parent
    # This folder's modules must not shadow those that a framework imports.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    os.chdir(scratch)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    if worker == 0:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        runpy.run_path(str(here / "worker.py"), run_name="__main__")
        return
    with contextlib.suppress(OSError):
        os.setpgid(worker, worker)
    os.close(control)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    ended = status = 0
    try:
        # Until the worker ends, or standard input closes.
        while not ended and not select.select([0], [], [], 0.05)[0]:
            ended, status = os.waitpid(worker, os.WNOHANG)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-worker, 0)
        shutil.rmtree(scratch, ignore_errors=True)
    code = os.waitstatus_to_exitcode(status)
    os._exit(128 - code if code < 0 else code)


if __name__ == "__main__":
    main()
