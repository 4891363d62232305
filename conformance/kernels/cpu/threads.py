"""The threads that help with kernels. `team` gives them their work.

Numba's own thread layers do not all survive a fork.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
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
        self._jobs: SimpleQueue[tuple[Future[None], Callable[[], None]]] = SimpleQueue()
        # Where no thread can be started, each caller does all its own work.
        self.count = 0
        with suppress(RuntimeError):
            while self.count < count:
                threading.Thread(target=self._serve, name="conformance-kernel", daemon=True).start()
                self.count += 1

    def submit(self, work: Callable[[], None]) -> Future[None]:
        self._jobs.put((future := Future[None](), work))
        return future

    def _serve(self) -> None:
        while True:
            # In a call of its own, so that a waiting thread holds on to no tensor.
            self._perform(*self._jobs.get())

    def _perform(self, future: Future[None], work: Callable[[], None]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                work()
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(None)


@cache
def helpers() -> Helpers:
    return Helpers(thread_count() - 1)


os.register_at_fork(after_in_child=helpers.cache_clear)
