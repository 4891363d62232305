"""Runs a sweep's units on a Dask cluster. The scheduler needs this package, and each worker the framework too."""

import contextlib
import pkgutil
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
_ITS_VERSION = f"{__name__}:__version__"
"""For `pkgutil.resolve_name`, which every Python has: a function of ours could not even be sent where we are absent."""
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
        _require_our_package(client, address)
        yield client


def _require_our_package(client: Any, address: str) -> None:
    """The scheduler runs no unit, but unpacks each one."""
    try:
        found = {f"scheduler at {address}": client.run_on_scheduler(pkgutil.resolve_name, _ITS_VERSION)}
    except ImportError as error:
        raise _cannot_import(f"the Dask scheduler at {address}", error) from None
    on_workers = client.run(pkgutil.resolve_name, _ITS_VERSION, on_error="return")
    found |= {f"worker at {worker}": version for worker, version in on_workers.items()}
    for where, version in found.items():
        if isinstance(version, Exception):
            raise _cannot_import(f"the Dask {where}", version)
        if version != __version__:
            raise RunError(f"the Dask {where} has conformance {version}, but this machine has {__version__}")


def _cannot_import(who: str, error: Exception) -> RunError:
    return RunError(
        f"{who} cannot import conformance: {error}. "
        f"Install conformance {__version__} for the scheduler and for every worker, and restart them"
    )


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
        except ImportError as error:
            raise _cannot_import("a Dask worker that joined later", error) from None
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
