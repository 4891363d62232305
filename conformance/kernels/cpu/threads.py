"""Splitting a kernel's range over threads. Numba's own thread layers do not all survive a fork."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from conformance.core.machine import cores

PIECE_NS = 150_000
"""Handing over a shorter piece costs more than it saves."""
PIECES_PER_THREAD = 4
"""Threads take the next piece when they are free, so one that starts late or shares its core delays no other."""


@cache
def thread_count() -> int:
    """`NUMBA_NUM_THREADS` if it is set, else one for each core."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) > 0 else cores()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(thread_count() - 1, 1), "conformance-kernel")


os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(run: Callable[[int, int], None], count: int, nanoseconds: int) -> None:
    """Call `run(first, last)` on pieces that cover `range(count)`. `nanoseconds` is a guess at the time for all."""
    most_pieces = min(count, nanoseconds // PIECE_NS)
    if most_pieces < 2 or (threads := min(thread_count(), most_pieces)) < 2:
        run(0, count)
        return
    pieces = threads * min(most_pieces // threads, PIECES_PER_THREAD)
    waiting = deque(range(pieces + threads))  # Each thread stops at one of the extra numbers.

    def work() -> None:
        while (piece := waiting.popleft()) < pieces:
            run(count * piece // pieces, count * (piece + 1) // pieces)

    others = [_pool().submit(work) for _ in range(threads - 1)]
    work()
    for other in others:
        if not other.cancel():
            other.result()
