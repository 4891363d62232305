"""A native call. One value is both printed and, once printed, executed."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class Symbol:
    """A name where a literal cannot stand: an operand, or a constant that a framework declares (`jax.lax.max`)."""

    name: str
    shape: tuple[int, ...] | None = None
    """Of an operand whose shape is part of what the call means, as the weights' is."""


X = Symbol("x")


@dataclass(frozen=True, slots=True)
class Arguments:
    positional: tuple[Any, ...] = ()
    keywords: tuple[tuple[str, Any], ...] = ()

    def __str__(self) -> str:
        return ", ".join(self.written())

    def written(self) -> Iterator[str]:
        yield from map(literal, self.positional)
        yield from (f"{name}={literal(value)}" for name, value in self.keywords)


@dataclass(frozen=True, slots=True)
class Call:
    api: str
    arguments: Arguments
    applied: Arguments | None = None
    """A layer's second pair of brackets."""
    opset: int | None = None
    """Where the case names one, and the target does not. Only for a framework that `has_opset`."""

    def __str__(self) -> str:
        return f"{self.api}({self.arguments})" + ("" if self.applied is None else f"({self.applied})")

    @property
    def symbols(self) -> dict[str, Symbol]:
        """Those that are arguments, by name."""
        parts = (self.arguments, self.applied or Arguments())
        values = (value for part in parts for value in (*part.positional, *dict(part.keywords).values()))
        return {value.name: value for value in values if isinstance(value, Symbol)}

    def with_shapes(self, shapes: Mapping[str, tuple[int, ...]]) -> "Call":
        """With the operands of these names told their shapes."""

        def shaped(value: Any) -> Any:
            known = isinstance(value, Symbol) and value.name in shapes
            return replace(value, shape=shapes[value.name]) if known else value

        def told(part: Arguments) -> Arguments:
            return Arguments(tuple(map(shaped, part.positional)), tuple((key, shaped(v)) for key, v in part.keywords))

        return replace(self, arguments=told(self.arguments), applied=self.applied and told(self.applied))


def literal(value: Any) -> str:
    """Python source for a value, and never anything that could run."""
    if value is None or type(value) in (bool, int, str):
        return repr(value)
    if isinstance(value, Symbol):
        return value.name
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({literal(value[0])},)" if len(value) == 1 else f"({', '.join(map(literal, value))})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if type(value) is float:
        return repr(value)
    raise TypeError(f"{type(value).__name__} is not a literal")
