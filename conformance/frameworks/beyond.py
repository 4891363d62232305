"""Rules for `Api.beyond`: what several frameworks define, and our operators cannot express."""

from collections.abc import Callable, Mapping
from typing import Any

from conformance.adapters import literal

Beyond = Callable[[Mapping[str, Any], tuple[int, ...], str], str | None]
"""Takes a call's arguments and its input's shape and dtype. Gives what is out of scope in them, or None."""


def when(name: str, holds: Callable[[Any], object]) -> Beyond:
    """The rule that the argument `name` is out of scope where `holds` is true of its value."""

    def rule(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
        return f"{name}={literal(arguments[name])}" if holds(arguments.get(name)) else None

    return rule


def one_of(name: str, *values: Any) -> Beyond:
    return when(name, lambda value: value in values)


def many_axes(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    """The rule that more than three spatial axes are out of scope, for an API that takes any rank."""
    return f"an input of {len(shape)} axes" if len(shape) > 5 else None


def whole_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(type(entry) is int for entry in value)


NEGATIVE_NORM = when("norm_type", lambda p: type(p) in (int, float) and p < 0)
NUMPY_PAD = [
    one_of("mode", "linear_ramp", "maximum", "mean", "median", "minimum"),
    one_of("reflect_type", "odd"),
    when("constant_values", lambda value: isinstance(value, list | tuple) and value),
]
