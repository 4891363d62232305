"""Several sessions side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from conformance.core.interruption import limited
from conformance.core.machine import cores
from conformance.runner.session import Session


def in_parallel(
    tasks: Sequence[tuple[Session, Callable[[], None]]], jobs: int | None, meanwhile: Callable[[], None] = lambda: None
) -> None:
    """Runs each task inside its session, `jobs` at a time, while this thread runs `meanwhile`.

    The first failure, or Ctrl-C, stops every worker, and whatever the reference is computing for it.
    """
    stop = threading.Event()

    def perform(session: Session, task: Callable[[], None]) -> None:
        with session, limited(session.timeout, stop):
            task()

    with ThreadPoolExecutor(jobs or cores()) as pool:
        futures = [pool.submit(perform, *task) for task in tasks]
        try:
            meanwhile()
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        except BaseException:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for session, _ in tasks:
                session.abort()
            raise
