"""The session for a target."""

from conformance.workers.direct import DirectSession
from conformance.workers.routed import RoutedSession
from conformance.workers.session import Session
from conformance.workers.supervisor import DEFAULT_TIMEOUT, Supervisor
from conformance.workers.targets import Target


def session_for(target: Target, timeout: float = DEFAULT_TIMEOUT) -> Session:
    """Not yet started: use it as a context manager."""
    return RoutedSession(target, timeout) if target.exporter else DirectSession(Supervisor(target, timeout))
