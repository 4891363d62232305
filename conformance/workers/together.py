"""Several workers side by side."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, as_completed, wait
from typing import Protocol, TypeVar

from conformance.core.interruption import limited
from conformance.core.machine import cores

_Item = TypeVar("_Item")
_Found = TypeVar("_Found")
_Worker = TypeVar("_Worker", bound="Startable")


class Startable(Protocol):
    """A session, or a supervisor."""

    @property
    def timeout(self) -> float: ...
    def start(self) -> object: ...
    def abort(self) -> None: ...
    def close(self) -> None: ...


def in_parallel(
    tasks: Sequence[tuple[Startable, Callable[[], None]]],
    jobs: int | None,
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """Starts each task's worker, runs the task and closes the worker, `jobs` at a time. This thread runs `meanwhile`.

    The first failure, or Ctrl-C, stops every worker, and whatever the reference is computing for it.
    """
    stop = threading.Event()

    def perform(worker: Startable, task: Callable[[], None]) -> None:
        with contextlib.closing(worker), limited(worker.timeout, stop):
            worker.start()
            task()

    with _threads([worker for worker, _ in tasks], jobs or cores(), stop) as pool:
        futures = [pool.submit(perform, *task) for task in tasks]
        meanwhile()
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()


def start_together(workers: Sequence[Startable]) -> None:
    """If one cannot start, all are closed. Otherwise closing them is left to the caller."""
    with contextlib.ExitStack() as on_failure:
        for worker in workers:
            on_failure.callback(worker.close)
        at_once(lambda worker: worker.start(), workers)
        on_failure.pop_all()


def at_once(
    work: Callable[[_Worker], _Found], workers: Sequence[_Worker], spared: tuple[type[Exception], ...] = ()
) -> list[_Found]:
    """A thread for each. Ctrl-C stops every worker, and so does a failure that is not one of those `spared`."""
    with _threads(workers, len(workers), threading.Event()) as pool:
        futures = [pool.submit(work, worker) for worker in workers]
        for future in as_completed(futures):
            with contextlib.suppress(*spared):
                future.result()
    return [future.result() for future in futures]


def side_by_side(examine: Callable[[_Item], _Found], items: Sequence[_Item]) -> list[_Found]:
    """For work that starts and closes its own workers, and whose failures are answers. One for each core at a time."""
    with _threads([], cores(), threading.Event()) as pool:
        return list(pool.map(examine, items))


@contextlib.contextmanager
def _threads(workers: Sequence[Startable], count: int, stop: threading.Event) -> Iterator[ThreadPoolExecutor]:
    """An error in the block aborts the workers, so that no thread goes on waiting for one."""
    with ThreadPoolExecutor(max(count, 1)) as pool:
        try:
            yield pool
        except BaseException:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.abort()
            raise
