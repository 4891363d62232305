"""Around the calls that cannot be recorded, so that they are listed."""

from __future__ import annotations

import contextlib
import sys
import types
from typing import Any

from .places import line_of
from .recorder import REMEMBERED, Positional, Recorder
from .stand_in import thread


class UndeclaredWatcher:
    """For what is named like a pool, a pad or a convolution. The declared calls inside it are still recorded."""

    _reason = ""
    """Empty says that the API is not declared."""

    def __init__(self, recorder: Recorder, path: str) -> None:
        self._recorder, self._path = recorder, path

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        # What takes no tensor only works out shapes.
        if thread.in_undeclared or not any(map(self._is_tensor, (*args, *kwargs.values()))):
            return None
        if (caller := sys._getframe(1).f_back) and self._recorder.hooks.replays(caller):
            return None
        thread.in_undeclared = True
        return [self._recorder.places.innermost(caller)]

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        thread.in_undeclared = False
        self._recorder.miss(self._path, self._reason, found[0])

    def _is_tensor(self, value: Any) -> bool:
        try:
            self._recorder.hooks.describe(value)
        except Exception:
            return False
        return True


class OperatorWatcher(UndeclaredWatcher):
    """For one of `Hooks.operators`. The framework calls these too, and only the program's own calls are listed."""

    _reason = "a direct call to an operator is not recorded. Call the framework's public function for it instead"

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        if thread.in_undeclared:
            return None
        with contextlib.suppress(Exception):
            caller = sys._getframe(3)  # Past the stand-in, and the operator's method that calls it.
            frame = self._recorder.places.innermost(caller)
            if not self._recorder.hooks.relays(caller) and (frame is caller or self._is_compiling_the_call(caller)):
                thread.in_undeclared = True
                return [frame]
        return None

    def _is_compiling_the_call(self, caller: types.FrameType) -> bool:
        places, hooks = self._recorder.places, self._recorder.hooks
        return hooks.repeats_source(caller) and places.is_compiling_users_line(caller, hooks)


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
