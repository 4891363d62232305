"""Stopping a long computation of the reference. Native code sees no signal, so it runs in pieces and asks between them.

check = checkpoint()
for piece in pieces:
    check()
    compute(piece)
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from conformance.core.errors import RunError

_LEAST_SECONDS = 2.0
"""A timeout below this is meant for a framework's call, and would end runs at random on a busy machine."""
_limits: ContextVar[tuple[float, threading.Event | None]] = ContextVar("limits", default=(math.inf, None))


class TooSlow(RunError):
    """One computation of the reference took longer than the timeout."""


@contextmanager
def limited(seconds: float, stop: threading.Event | None = None) -> Iterator[None]:
    """In this thread, each computation may take so long, and ends once `stop` is set."""
    token = _limits.set((max(seconds, _LEAST_SECONDS), stop))
    try:
        yield
    finally:
        _limits.reset(token)


def checkpoint() -> Callable[[], None]:
    """Starts a computation's clock. What it returns raises `RunError` once the computation must end."""
    seconds, stop = _limits.get()
    deadline = time.monotonic() + seconds

    def check() -> None:
        if stop and stop.is_set():
            raise RunError("interrupted")
        if time.monotonic() > deadline:
            raise TooSlow(f"the reference gave no answer in {seconds:g} s. Raise --timeout, or make the case smaller")

    return check


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C waits until the end. A compiler that it stops midway swallows it, or reports a failure of its own."""
    received: list[int] = []
    try:
        with ExitStack() as handlers:
            # Python runs handlers in the main thread alone.
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    if callable(handler := signal.getsignal(number)):
                        handlers.callback(signal.signal, number, handler)
                        signal.signal(number, lambda which, _: received.append(which))
            yield
    finally:
        for which in received:
            signal.raise_signal(which)
