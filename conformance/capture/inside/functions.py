"""Around a call to a declared function: a look-up if it has been seen before, and otherwise a line in the log."""

from __future__ import annotations

import contextlib
import re
import sys
import types
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from .computed import reads_a_size
from .literals import Name, written
from .places import line_of, position_in_model
from .recorder import REMEMBERED, Plan, Positional, Recorder, Tensors, reason_for
from .stand_in import thread

_MOST_CALLS = 2000
"""Different ones to one API from one place. A program whose sizes keep changing must not fill the memory."""
_NOT_SEEN = 0, ""


class Seen(NamedTuple):
    """A call that is in the log, or will be once it has returned."""

    name: str
    """Its key there. Empty for one of too many."""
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
        """By a call's key: its state and its name. A function's state is how many callers must be added to the key."""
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

    def _remember(self, key: Any, state: Any, name: str) -> None:
        if len(self._seen) > REMEMBERED:
            self._seen.clear()
        self._seen[key] = state, name

    def _write(self, name: str, new: _New, result: Any) -> None:
        self._remember(new.key, new.state, name)
        fields = dict(new.fields)
        with contextlib.suppress(Exception):
            fields["output"], dtype = described(self._recorder, result[0] if type(result) in (tuple, list) else result)
            if "autocast" in fields:
                fields["dtype"] = dtype  # It casts some operators' inputs, which their outputs then show.
        self._recorder.log.write("call", name=name, **fields)

    def _look_up(self, args: Positional, kwargs: dict[str, Any], frame: types.FrameType | None) -> Seen:
        recorder, signature = self._recorder, self._api["signature"]
        (arguments, tensors), x = recorder.read(signature, args, kwargs), recorder.input_of(signature, args, kwargs)
        circumstances, earlier = recorder.around(x)
        key = line_of(frame), tensors, *arguments.items(), *circumstances.values()
        # Where callers give the arguments, one may give a constant and another a size, so they are part of the key.
        depth, name = self._seen.get(key, _NOT_SEEN)
        if depth:
            _, name = self._seen.get((key, recorder.places.callers(frame, depth)), _NOT_SEEN)
        if name:
            return Seen(name, earlier)
        verdict = reads_a_size(recorder.places.stack(frame, recorder.hooks), self._api["name"], signature)
        if depth := max(depth, verdict.depth):
            self._remember(key, depth, "")
            key = key, recorder.places.callers(frame, depth)
        source, more = bracketed(arguments, signature), {**circumstances, "reads_a_size": verdict.follows_size}
        return self._new(source, tensors, frame, key, more, state=0)._replace(earlier=earlier)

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
