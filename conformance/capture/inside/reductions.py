"""Around a mean or a max, which is a global pool if it is over the spatial axes."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from .functions import described
from .places import position_in_model
from .recorder import Positional, Recorder


class ReductionWatcher:
    def __init__(self, recorder: Recorder, path: str, op: str) -> None:
        self._recorder, self._path, self._op = recorder, path, op
        self._seen: set[Any] = set()

    def before(self, args: Positional, kwargs: dict[str, Any]) -> Any:
        axes = args[1] if len(args) > 1 else kwargs.get("dim", kwargs.get("axis"))
        if not args or not isinstance(axes, (list, tuple)) or len(axes) < 2:
            return None
        caller = sys._getframe(1).f_back
        if caller and self._recorder.hooks.replays(caller):
            return None
        return args[0], axes, self._recorder.places.innermost(caller)

    def after(self, found: Any, error: BaseException | None, result: Any = None) -> None:
        (x, axes, frame), recorder = found, self._recorder
        with contextlib.suppress(Exception):
            (shape, dtype), output = described(recorder, x), described(recorder, result)[0]
            grid = recorder.around(x)[0].get("grid")
            key = frame and (frame.f_code, frame.f_lineno), tuple(shape), dtype, tuple(axes), grid
            if key not in self._seen:
                self._seen.add(key)
                model, layer = position_in_model(None, recorder.hooks)
                place = {"origin": recorder.places.origin(frame, recorder.hooks), "model": model, "layer": layer}
                over = sorted(int(axis) % len(shape) for axis in axes)
                recorder.log.write(
                    "reduction",
                    api=self._path,
                    op=self._op,
                    axes=over,
                    shape=shape,
                    dtype=dtype,
                    output=output,
                    grid=grid,
                    **place,
                )
