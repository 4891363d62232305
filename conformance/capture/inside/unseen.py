"""Around the calls that cannot be recorded, so that they are listed."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from .places import line_of
from .recorder import REMEMBERED, Positional, Recorder
from .stand_in import thread


class UndeclaredWatcher:
    """For what is named like a pool, a pad or a convolution. The declared calls inside it are still recorded."""

    def __init__(self, recorder: Recorder, path: str) -> None:
        self._recorder, self._path = recorder, path

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        # What takes no tensor only works out shapes.
        if thread.in_undeclared or not any(map(self._is_tensor, (*args, *kwargs.values()))):
            return None
        thread.in_undeclared = True
        return [self._recorder.places.innermost(sys._getframe(1).f_back)]

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        thread.in_undeclared = False
        self._recorder.miss(self._path, "", found[0])

    def _is_tensor(self, value: Any) -> bool:
        try:
            self._recorder.hooks.describe(value)
        except Exception:
            return False
        return True


class OpaqueWatcher:
    """For what runs or loads code whose calls Python does not see."""

    def __init__(self, recorder: Recorder, path: str, words: str) -> None:
        self._recorder, self._path, self._words = recorder, path, words
        self._asked: set[Any] = set()

    def before(self, args: Positional, kwargs: dict[str, Any]) -> None:
        frame = self._recorder.places.innermost(sys._getframe(1).f_back)
        key = line_of(frame), id(args[0]) if args else None
        if key in self._asked:
            return
        if len(self._asked) > REMEMBERED:
            self._asked.clear()
        self._asked.add(key)
        with contextlib.suppress(Exception):
            if not self._recorder.hooks.hides_calls(self._path, args):
                return
        self._recorder.miss("", self._words, frame)

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        """Never called, as `before` returns None."""
