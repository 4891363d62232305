"""Which recorded calls feed one another with nothing between them."""

from __future__ import annotations

import contextlib
import weakref
from typing import Any

from .hooks import Hooks
from .log import Log

_LONGEST, _REMEMBERED_OUTPUTS, _MOST_RUNS = 4, 32, 20_000


class Feeding:
    """Calls go by their keys in the log. No tensor is kept alive."""

    def __init__(self, log: Log, hooks: Hooks) -> None:
        self._log, self._hooks = log, hooks
        self._outputs: dict[int, tuple[Any, Any, tuple[str, ...]]] = {}
        self._runs: set[tuple[str, ...]] = set()

    def leading_to(self, x: Any) -> tuple[str, ...]:
        """The run of calls that gave this very tensor, unless it has been written to since."""
        known = self._outputs.get(id(x))
        return known[2] if known and known[0]() is x and known[1] == self._hooks.version(x) else ()

    def gave(self, earlier: tuple[str, ...], call: str, result: Any) -> None:
        run = (*earlier, call)[-_LONGEST:]
        if earlier and run not in self._runs and len(self._runs) < _MOST_RUNS:
            self._runs.add(run)
            self._log.write("run", calls=run)
        with contextlib.suppress(Exception):  # Such as a tuple with indices.
            self._outputs[id(result)] = weakref.ref(result), self._hooks.version(result), run
            if len(self._outputs) > _REMEMBERED_OUTPUTS:
                del self._outputs[next(iter(self._outputs))]
