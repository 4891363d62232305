"""Around a call to a declared function: a look-up if it has been seen before, and otherwise a line in the log."""

from __future__ import annotations

import contextlib
import re
import sys
import types
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from .literals import Name, written
from .places import line_of, position_in_model
from .recorder import REMEMBERED, Plan, Positional, Recorder, Tensors, reason_for
from .stand_in import thread

_MOST_CALLS = 2000
"""Different ones to one API from one place. A program whose sizes keep changing must not fill the memory."""


class Seen(NamedTuple):
    """A call that is in the log, or will be once it has returned."""

    name: str
    """Its key there. Empty for one of too many, and for one that a compiled graph repeats."""
    earlier: tuple[str, ...] = ()
    """The calls that gave its input."""
    new: _New | None = None


class _New(NamedTuple):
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
        """By a call's key: the state of its layer, if it has one, and its name."""
        self._calls_at: dict[Any, set[Any]] = {}

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        caller = sys._getframe(1).f_back or sys._getframe(1)
        frame = self._recorder.places.innermost(caller)
        try:
            found = Seen("") if self._recorder.hooks.replays(caller) else self._look_up(args, kwargs, caller, frame)
        except Exception as error:
            thread.latest_ops = frozenset()
            return _Unreadable(frame, reason_for(error))
        thread.covered = True
        return found

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        thread.covered = False
        recorder = self._recorder
        if isinstance(found, _Unreadable):
            if not self._ops & thread.latest_ops:
                recorder.miss(self._api["name"], found.reason, found.frame)
        elif error is None and found.name:
            if found.new:
                self._write(found.name, found.new, result)
            recorder.feeding.gave(found.earlier, found.name, result)
            if thread.recorded is not None:
                thread.recorded.append(found.name)
        elif isinstance(error, Exception) and found.new:
            recorder.miss(self._api["name"], f"it raised {type(error).__name__}", found.new.frame)
        thread.latest_ops = self._ops

    def _write(self, name: str, new: _New, result: Any) -> None:
        if len(self._seen) > REMEMBERED:
            self._seen.clear()
        self._seen[new.key] = new.state, name
        fields = dict(new.fields)
        with contextlib.suppress(Exception):
            fields["output"], dtype = described(self._recorder, result[0] if type(result) in (tuple, list) else result)
            if "autocast" in fields:
                fields["dtype"] = dtype  # It casts some operators' inputs, which their outputs then show.
        self._recorder.log.write("call", name=name, **fields)

    def _look_up(self, args: Positional, kwargs: dict[str, Any], caller: types.FrameType, frame: Any) -> Seen:
        recorder, signature = self._recorder, self._api["signature"]
        (arguments, tensors), x = recorder.read(signature, args, kwargs), recorder.input_of(signature, args, kwargs)
        circumstances, earlier = recorder.around(x)
        more = {**circumstances, "follows_size": recorder.sizes.in_function(caller, self._api)}
        key = line_of(frame), tensors, *arguments.items(), *more.values()
        if known := self._seen.get(key):
            return Seen(known[1], earlier)
        return self._new(bracketed(arguments, signature), tensors, frame, key, more)._replace(earlier=earlier)

    def _new(
        self,
        source: str,
        tensors: Tensors,
        frame: Any,
        key: Any,
        more: Mapping[str, Any],
        layer: Any = None,
        state: Any = None,
    ) -> Seen:
        recorder, calls = self._recorder, self._calls_at.setdefault(line_of(frame), set())
        if (source, tensors) not in calls and len(calls) >= _MOST_CALLS:
            recorder.miss(self._api["name"], f"only its first {_MOST_CALLS:,} different calls there are kept", frame)
            return Seen("")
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
            **more,
        }
        return Seen(f"{zlib.crc32(repr(fields).encode()):x}{len(repr(fields))}", new=_New(frame, fields, key, state))


def described(recorder: Recorder, tensor: Any) -> tuple[list[int | None], str]:
    """Its shape and its dtype, as the log has them."""
    shape, dtype = recorder.hooks.describe(tensor)
    return list(map(_size, shape)), _dtype_name(dtype)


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
