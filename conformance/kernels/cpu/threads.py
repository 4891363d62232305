"""Splitting a kernel's range over threads. Numba's own thread layers do not all survive a fork."""

import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

from conformance.core.interruption import checkpoint
from conformance.core.machine import cores

PIECE_NS = 150_000
"""Handing over a shorter piece costs more than it saves."""
LONGEST_PIECE_NS = 100_000_000
"""Ctrl-C and timeouts are noticed only between pieces."""
PIECES_PER_THREAD = 4
"""Threads take the next piece when they are free, so one that starts late or shares its core delays no other."""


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


def spread(run: Callable[[int, int], None], count: int, nanoseconds: int) -> None:
    """Call `run(first, last)` on pieces that cover `range(count)`. `nanoseconds` is a guess at the time for all."""
    check, most_pieces = checkpoint(), min(count, nanoseconds // PIECE_NS)
    check()
    if most_pieces < 2:
        run(0, count)
        return
    threads = min(thread_count(), most_pieces)
    balanced = threads * min(most_pieces // threads, PIECES_PER_THREAD) if threads > 1 else 1
    pieces = max(balanced, min(count, nanoseconds // LONGEST_PIECE_NS))
    numbers, ended = itertools.count(), False

    def work() -> None:
        while not ended and (piece := next(numbers)) < pieces:
            check()
            run(count * piece // pieces, count * (piece + 1) // pieces)

    others = [helpers().submit(work) for _ in range(min(threads - 1, helpers().count))]
    try:
        work()
    except BaseException:
        ended = True
        raise
    finally:
        for other in others:
            if not other.cancel():
                other.result()


def spread_groups(run: Callable[[int, int], None], groups: int, size: int, nanoseconds: int) -> None:
    """As `spread` over `groups * size` items, but one thread takes each group of `size` items, in order."""
    check, step = checkpoint(), max(groups * size * LONGEST_PIECE_NS // max(nanoseconds, 1), 1)

    def in_order(first: int, last: int) -> None:
        for start in range(first * size, last * size, step):
            check()
            run(start, min(start + step, last * size))

    spread(in_order, groups, nanoseconds)
