"""What the watchers of one framework share: reading a call's arguments, and listing what is not recorded."""

from __future__ import annotations

import contextlib
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

from .computed import SizeReader
from .feeding import Feeding
from .hooks import Hooks
from .literals import PLAIN, NoLiteral, literal
from .log import Log
from .places import Places, line_of

Plan = Mapping[str, Any]
"""Part of what `conformance.capture.plan` writes."""
Positional = tuple[Any, ...]
Tensors = tuple[tuple[str, tuple[Any, ...], Any], ...]
"""The name, shape and dtype of each operand."""

REMEMBERED = 100_000
"""Entries in any one cache."""


class Built(NamedTuple):
    """How a layer was built."""

    api: str
    settings: str
    """Its attributes just afterwards, as text."""
    follows_size: bool | None
    """None where the framework built it."""
    arguments: str
    """As source. Empty where the framework's layers keep them as attributes."""
    why_unreadable: str


class Recorder:
    def __init__(self, plan: Plan, log: Log, places: Places) -> None:
        self.plan, self.log, self.places, self.hooks = plan, log, places, Hooks(plan["hooks"])
        self.constants: dict[int, str] = {}
        self.feeding = Feeding(log, self.hooks)
        self.sizes = SizeReader(plan, places, self.hooks)
        self.built: dict[int, tuple[Any, Built]] = {}
        """By a layer's `id`: a weak reference to it, and how it was built."""
        self.built_alike: dict[tuple[str, str], Built] = {}
        """The same by its API and its settings, for a copy."""
        self._listed: set[Any] = set()

    def miss(self, api: str, reason: str, frame: types.FrameType | None) -> None:
        if (key := (api, reason, line_of(frame))) not in self._listed:
            self._listed.add(key)
            with contextlib.suppress(Exception):
                self.log.write("missed", api=api, reason=reason, origin=self.places.origin(frame, self.hooks))

    def read(self, signature: Plan, args: Positional, kwargs: Mapping[str, Any]) -> tuple[dict[str, Any], Tensors]:
        """The arguments by name, each operand as its symbol."""
        names, operands, ignored = signature["positional"], signature["operands"], signature["ignored"]
        if len(args) > len(names) and any(value is not None for value in args[len(names) :]):
            raise NoLiteral("it is given more arguments than are declared")
        arguments: dict[str, Any] = {}
        tensors: Tensors = ()
        for name, value in (*zip(names, args), *kwargs.items()):
            if name in operands and value is None:
                continue  # A call without a bias.
            if name in operands:
                try:
                    shape, dtype = self.hooks.describe(value)
                except Exception:
                    raise NoLiteral(f"its {name} is a {type(value).__name__}, whose shape is not known") from None
                tensors += ((operands[name], shape, dtype),)
                arguments[name] = operands[name]
            elif name not in ignored:
                arguments[name] = value if type(value) in PLAIN else self.literal(name, value)
        return arguments, tensors

    def input_of(self, signature: Plan, args: Positional, kwargs: Mapping[str, Any]) -> Any:
        name = signature["input"]
        return kwargs[name] if name in kwargs else args[signature["positional"].index(name)]

    def around(self, x: Any) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The circumstances of a call on this input, and the calls that gave it. Other versions may not tell."""
        try:
            return self.hooks.circumstances(x), self.feeding.leading_to(x)
        except Exception:
            return {}, ()

    def literal(self, name: str, value: Any) -> Any:
        try:
            return literal(value, self.hooks, self.constants)
        except NoLiteral as error:
            raise NoLiteral(f"its {name} {error}") from None


def reason_for(error: Exception) -> str:
    return str(error) if isinstance(error, NoLiteral) else f"reading its arguments raised {type(error).__name__}"
