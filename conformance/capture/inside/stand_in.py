"""What takes the place of a function while its calls are recorded."""

from __future__ import annotations

import functools
import pkgutil
import sys
import threading
import types
from typing import Any, Protocol


class Watcher(Protocol):
    def before(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Never raises. What it returns goes to `after`, unless it is None."""

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        """Never raises."""


class _Thread(threading.local):
    covered = False
    """A call that is being recorded has not returned, so those inside it are passed over."""
    in_undeclared = False
    latest_ops: frozenset[str] = frozenset()
    """Of the declared call that returned last."""
    around: Any = None
    """While a model is traced: what each call is handed to, as `around(path, stand_in, args, kwargs)`."""
    recorded: list[str] | None = None
    """While it is traced: the log's names for the calls that have returned."""


thread = _Thread()


class StandIn:
    """Equal to its function, and with its attributes, code and class.

    A wrapping function would not do. Compilers read the source or the bytecode of what they are given, and frameworks
    look functions up in tables. All of those find the original here.
    """

    __slots__ = ("__dict__", "__weakref__", "_conformance")

    def __init__(self, original: Any, path: str, watcher: Watcher, calling: Any = None) -> None:
        """`calling` is as in `Hooks`."""
        self._conformance = original, watcher, path, calling
        functools.update_wrapper(self, original)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        original, watcher, path, calling = self._conformance
        if thread.around is not None:
            return thread.around(path, self, args, kwargs)
        found = None if thread.covered else watcher.before(args, kwargs)
        try:
            result = ((calling and calling(self, args, kwargs)) or original)(*args, **kwargs)
        except BaseException as error:
            if found is not None:
                watcher.after(found, error)
            # From Python 3.11, this keeps our frame out of the program's traceback.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        if found is not None:
            watcher.after(found, None, result)
        return result

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        binds = instance is not None and hasattr(type(self._conformance[0]), "__get__")
        return types.MethodType(self, instance) if binds else self

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._conformance[0].__class__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._conformance[0], name)

    def __eq__(self, other: object) -> bool:
        return bool(self._conformance[0] == original_of(other))

    def __hash__(self) -> int:
        return hash(self._conformance[0])

    def __repr__(self) -> str:
        return repr(self._conformance[0])

    def __reduce_ex__(self, protocol: Any) -> Any:
        """By a public name, so that the pickle loads where nothing is recorded."""
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return pkgutil.resolve_name, (self._conformance[2],)


def original_of(function: Any) -> Any:
    return function._conformance[0] if type(function) is StandIn else function
