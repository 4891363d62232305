"""Splitting a kernel's range over threads. Numba's own thread layers do not all survive a fork."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

PARALLEL_WORK = 1 << 18
"""Cells below which waking a thread costs more than it saves."""


@cache
def thread_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS`."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(thread_count() - 1, 1), "conformance-kernel")


os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(run: Callable[[int, int], None], count: int, work: int) -> None:
    """Call `run(first, last)` on pieces that cover `range(count)`. `work` is about how many cells they touch."""
    threads = min(thread_count(), count, 1 + work // PARALLEL_WORK)
    if threads <= 1:
        run(0, count)
        return
    others = [_pool().submit(run, count * i // threads, count * (i + 1) // threads) for i in range(1, threads)]
    run(0, count // threads)
    for other in others:
        other.result()
