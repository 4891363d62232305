"""Arguments as people pass them from Python. The command line's are checked by its parser."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase, RunError
from conformance.core.interruption import limited

_LONGEST_TIMEOUT = 86400


def wrong(name: str, wanted: str, value: object) -> BadInput:
    return BadInput(f"{name} must be {wanted}, not {repr(value)[:200]}")


def word(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(name, "a string", value)
    return value


def _items(value: Any) -> list[Any]:
    """One thing stands for a list of it."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def words(name: str, value: object) -> list[str]:
    items = _items(value)
    if not all(isinstance(item, str) for item in items):
        raise wrong(name, "a string or a list of strings", value)
    return items


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fspath(value):
        raise wrong(name, "a path", value)
    return Path(value).expanduser()


def paths(name: str, value: object) -> list[Path]:
    """An empty list, as from a glob that found nothing, must not stand for the built-in cases."""
    items = _items(value)
    if value is not None and not items:
        raise BadInput(f"{name} is empty. Leave it out to run the built-in cases")
    return [path(name, item) for item in items]


def whole(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise wrong(name, f"a whole number from {least} up", value)
    return int(value)


def shape(name: str, value: object) -> Shape | None:
    if value is None:
        return None
    with contextlib.suppress(BadInput):
        if sizes := tuple(whole(name, size) for size in _items(value)):
            return sizes
    raise wrong(name, "a tuple of sizes from 1 up, such as (1, 3, 8, 8)", value)


@contextlib.contextmanager
def as_a_library(timeout: object) -> Iterator[float]:
    """Holds the reference to the timeout, and gives its seconds.

    Only the two public errors leave the block, and the caller gets its SIGTERM handler back.
    """
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not 0 < float(timeout) <= _LONGEST_TIMEOUT:
        raise wrong("timeout", f"a number of seconds, above 0 and at most {_LONGEST_TIMEOUT}", timeout)
    handler = signal.getsignal(signal.SIGTERM)
    try:
        with limited(float(timeout)):
            yield float(timeout)
    except InvalidCase as error:
        raise BadInput(str(error)) from None
    except OSError as error:
        raise RunError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
