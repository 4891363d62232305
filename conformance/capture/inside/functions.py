"""Around a call to a declared function: a look-up if it has been seen before, and otherwise a line in the log."""

from __future__ import annotations

import re
import sys
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

from .literals import Name, written
from .places import line_of, position_in_model
from .recorder import REMEMBERED, Plan, Positional, Recorder, Tensors, reason_for
from .stand_in import thread

_MOST_CALLS = 2000
"""Different ones to one API from one place. A program whose sizes keep changing must not fill the memory."""

REPEAT = object()
"""What `before` returns for a call that needs no line in the log."""


class _New(NamedTuple):
    """Written down once the call has returned."""

    frame: types.FrameType | None
    fields: Mapping[str, Any]
    key: Any
    state: Any


class _Unreadable(NamedTuple):
    """Listed, unless a call inside it is recorded that has the same operator."""

    frame: types.FrameType | None
    reason: str


class FunctionWatcher:
    def __init__(self, recorder: Recorder, api: Plan) -> None:
        self._recorder, self._api, self._ops = recorder, api, frozenset(api["ops"])
        self._seen: dict[Any, Any] = {}
        self._calls_at: dict[Any, set[Any]] = {}

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        frame = self._recorder.places.innermost(sys._getframe(1).f_back)
        try:
            found = self._look_up(args, kwargs, frame)
        except Exception as error:
            thread.latest_ops = frozenset()
            return _Unreadable(frame, reason_for(error))
        thread.covered = True
        return found

    def after(self, found: Any, error: BaseException | None) -> None:
        thread.covered = False
        if found is REPEAT:
            pass
        elif isinstance(found, _Unreadable):
            if not self._ops & thread.latest_ops:
                self._recorder.miss(self._api["name"], found.reason, found.frame)
        elif error is None:
            if len(self._seen) > REMEMBERED:
                self._seen.clear()
            self._seen[found.key] = found.state
            self._recorder.log.write("call", **found.fields)
        elif isinstance(error, Exception):
            self._recorder.miss(self._api["name"], f"it raised {type(error).__name__}", found.frame)
        thread.latest_ops = self._ops

    def _look_up(self, args: Positional, kwargs: dict[str, Any], frame: types.FrameType | None) -> Any:
        arguments, tensors = self._recorder.read(self._api["signature"], args, kwargs)
        key = line_of(frame), tensors, *arguments.items()
        if key in self._seen:
            return REPEAT
        return self._new(bracketed(arguments, self._api["signature"]), tensors, frame, key)

    def _new(self, source: str, tensors: Tensors, frame: Any, key: Any, layer: Any = None, state: Any = None) -> Any:
        recorder, calls = self._recorder, self._calls_at.setdefault(line_of(frame), set())
        if (source, tensors) not in calls and len(calls) >= _MOST_CALLS:
            recorder.miss(self._api["name"], f"only its first {_MOST_CALLS:,} different calls there are kept", frame)
            return REPEAT
        calls.add((source, tensors))
        model, name = position_in_model(layer, recorder.hooks)
        fields = {
            "api": self._api["name"],
            "arguments": source,
            "shapes": {operand: list(map(_size, shape)) for operand, shape, _ in tensors},
            "dtype": next((_dtype_name(dtype) for operand, _, dtype in tensors if operand == "x"), ""),
            "origin": recorder.places.origin(frame, recorder.hooks),
            "model": model,
            "layer": name,
        }
        return _New(frame, fields, key, state)


def bracketed(arguments: Mapping[str, Any], signature: Plan) -> str:
    """A None for a parameter that is not declared is left out."""
    kept = {name: value for name, value in arguments.items() if value is not None or name in signature["all"]}
    symbols = {name: Name(value) for name, value in kept.items() if name in signature["operands"]}
    return f"({written(kept | symbols)})"


def _size(size: Any) -> int | None:
    return size if isinstance(size, int) and size >= 0 else None


def _dtype_name(dtype: Any) -> str:
    """Frameworks print `torch.float32`, `Float32`, `<dtype: 'float32'>` and `DataType.FLOAT32`."""
    return str(re.findall(r"\w+", str(dtype))[-1]).lower()
