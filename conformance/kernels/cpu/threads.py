"""The threads that help with kernels. `team` gives them their work.

Numba's own thread layers do not all survive a fork.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

from conformance.core.machine import cores


@cache
def thread_count() -> int:
    """`NUMBA_NUM_THREADS` if it is set, else one for each core."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) > 0 else cores()


class Helpers:
    """A `ThreadPoolExecutor` would refuse work once the main thread has ended, though its caller's has not."""

    def __init__(self, count: int) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        # Where no thread can be started, each caller does all its own work.
        self.count = 0
        with suppress(RuntimeError):
            while self.count < count:
                threading.Thread(target=self._serve, name="conformance-kernel", daemon=True).start()
                self.count += 1

    def submit(self, work: Callable[[], None]) -> None:
        self._jobs.put(work)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


@cache
def helpers() -> Helpers:
    return Helpers(thread_count() - 1)


os.register_at_fork(after_in_child=helpers.cache_clear)
