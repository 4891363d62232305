"""What changed in an API's parameters, as its callers would notice."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from conformance.gate.baseline import StoredSignature


@dataclass(frozen=True)
class ParameterChange:
    kind: Literal["regressed", "changed", "noted"]
    summary: str
    old: str
    new: str


@dataclass(frozen=True)
class _Parameter:
    text: str
    default: str | None
    position: int | None


def differences(old: StoredSignature, new: StoredSignature) -> Iterator[ParameterChange]:
    """Names that came from our own declaration, on either side, say nothing about the framework."""
    if not all(_parameters(side, ignored=set(side.documented)) for side in (old, new)):
        return
    ours = {*old.documented, *new.documented}
    before, after = _parameters(old, ours), _parameters(new, ours)
    orders = _order(before), _order(after)
    for name, was in before.items():
        now = after.get(name)
        if now is None:
            yield ParameterChange("regressed", f"the parameter {name} is gone", was.text, "absent")
        elif was.position is not None and now.position is None:
            yield ParameterChange("regressed", f"{name} must now be given by keyword", *orders)
        if now is None or _same_default(was.default, now.default):
            continue
        if now.default is None:
            yield ParameterChange("regressed", f"{name} has lost its default", was.text, f"{name} is required")
        elif was.default is None:
            yield ParameterChange("noted", f"{name} now has a default", f"{name} is required", now.text)
        else:
            yield ParameterChange("changed", f"{name} has another default", was.text, now.text)
    was_positional = [name for name, was in before.items() if name in after and was.position is not None]
    positions = {name: position for name in was_positional if (position := after[name].position) is not None}
    if list(positions.values()) != sorted(positions.values()):
        yield ParameterChange("regressed", "the parameters are in another order", *orders)
    for name, now in after.items():
        later = [other for other, at in positions.items() if now.position is not None and at > now.position]
        if later and name not in was_positional:
            yield ParameterChange("regressed", f"{name} is inserted before {later[0]}", *orders)
        elif name not in before and now.default is None:
            yield ParameterChange("regressed", f"the new parameter {name} is required", "absent", now.text)
        elif name not in before:
            yield ParameterChange("noted", f"{name} is a new optional parameter", "absent", now.text)


def _parameters(signature: StoredSignature, ignored: set[str]) -> dict[str, _Parameter]:
    found, by_position = {}, True
    for position, text in enumerate(signature.parameters):
        name, optional, default = text.partition("=")
        if text == "*":
            by_position = False
        elif name not in ignored:
            found[name] = _Parameter(text, default if optional else None, position if by_position else None)
    return found


def _order(parameters: dict[str, _Parameter]) -> str:
    return f"({', '.join(name for name, one in parameters.items() if one.position is not None)})"


def _same_default(old: str | None, new: str | None) -> bool:
    return old == new or (old is not None and new is not None and _value(old) == _value(new))


def _value(source: str) -> object:
    """So that `0` and `0.0`, or `(2, 2)` and `[2, 2]`, are one default."""
    try:
        value = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return {"source": source}
    return list(value) if isinstance(value, tuple) else value
