"""Runs a sweep's units on a Dask cluster. Every Dask worker needs this package and the target's framework."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from conformance import __version__
from conformance.core.errors import BadInput, RunError
from conformance.judge.routed import judge_for
from conformance.sweep.search import Executor
from conformance.sweep.units import Outcome, Unit, run_unit
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

_CONNECT_SECONDS = 20
_local = threading.local()


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise BadInput("--scheduler needs Dask: pip install distributed, or this package's extra `cluster`") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def remotely(client: Any, session: Session) -> Executor:
    """Dask runs a unit again elsewhere when its worker dies, and a unit gives the same outcome wherever it runs."""
    versions = (__version__, session.facts["version"])

    def execute(units: Sequence[Unit], deadline: float) -> Iterator[Outcome]:
        arguments = (session.target.spelling, versions, session.timeout, deadline - time.monotonic())
        futures = [client.submit(_run_there, unit, *arguments, pure=False) for unit in units]
        try:
            for future in futures:
                with contextlib.suppress(TimeoutError):
                    yield future.result(max(deadline - time.monotonic(), 0.01))
        finally:
            client.cancel(futures)

    return execute


def _run_there(unit: Unit, spelling: str, versions: tuple[str, str], timeout: float, seconds: float) -> Outcome:
    """Each of a Dask worker's threads keeps the last target that it ran started, as an import takes seconds."""
    if getattr(_local, "key", None) != (spelling, timeout):
        if hasattr(_local, "key"):
            del _local.key
            _local.judge.session.close()
        _local.judge = judge_for(session_for(parse_target(spelling), timeout).__enter__())
        _local.key = (spelling, timeout)
    found = (__version__, _local.judge.session.facts["version"])
    if found != versions:
        raise RunError(f"a Dask worker has conformance and framework versions {found}, but this machine has {versions}")
    return run_unit(_local.judge, unit, seconds)
