"""A call's arguments as values that can be hashed, and whose `repr` is what a case file would say."""

from __future__ import annotations

import enum
import math
import numbers
from collections.abc import Mapping
from typing import Any

from .hooks import Hooks

PLAIN = frozenset({int, float, bool, str, type(None)})
_LARGEST_TENSOR = 64
"""Cells. A larger one is data, and never read."""


class Name(str):
    """An operand or a constant."""

    def __repr__(self) -> str:
        return str(self)


class List(tuple[Any, ...]):
    """Some APIs take a list and refuse a tuple."""

    def __repr__(self) -> str:
        return repr(list(self))


class NoLiteral(Exception):
    """Why a call cannot be written down."""


def literal(value: Any, hooks: Hooks, constants: Mapping[int, str]) -> Any:
    """`constants` are by the `id` of what each stands for."""
    kind = type(value)
    if kind in PLAIN:
        return value
    if kind is tuple or kind is list:
        entries = value if PLAIN.issuperset(map(type, value)) else [literal(one, hooks, constants) for one in value]
        return tuple(entries) if kind is tuple else List(entries)
    if id(value) in constants:
        return Name(constants[id(value)])
    return literal(_simpler(value, hooks), hooks, constants)


def _simpler(value: Any, hooks: Hooks) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, list):
        return list(value)
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return tuple(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    try:
        cells = math.prod(hooks.describe(value)[0])
    except Exception:
        cells = 1
    try:
        simpler = hooks.plain(value) if cells <= _LARGEST_TENSOR else value
    except Exception:
        simpler = value
    if simpler is value:
        raise NoLiteral(f"is a {type(value).__name__} whose value is not known")
    return simpler


def written(arguments: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in arguments.items())
