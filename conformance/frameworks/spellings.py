"""Spellings and rules that several frameworks share, most of them taken from NumPy or PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import Spelling, Widths
from conformance.adapters.api import Rule
from conformance.adapters.parameters import Draft
from conformance.core.operation import Operation

TORCH_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@dataclass(frozen=True)
class LastAxisFirst(Widths):
    """The list of PyTorch's `F.pad`. Outside constant mode it must reach every spatial axis, padded or not."""

    def lower(self, operation: Operation, draft: Draft) -> Any:
        widths = super().lower(operation, draft)
        if operation.mode == "constant" or not isinstance(widths, tuple):
            return widths
        return widths + (0,) * (2 * draft.spatial - len(widths))


@dataclass(frozen=True)
class _Broadcast(Widths):
    """One number or one pair serves every axis."""

    def lift(self, value: Any, draft: Draft) -> None:
        if isinstance(value, list | tuple) and len(value) == 1:
            value = value[0]
        if isinstance(value, list | tuple) and len(value) == 2 and type(value[0]) is int:
            value = [value] * draft.rank
        super().lift(value, draft)


NUMPY_WIDTHS = _Broadcast("pads", [Spelling("pairs", "all"), Spelling("int", "all")])


def spatial_axes_only(name: str, unpadded: tuple[int, ...] = (1, 2)) -> Rule:
    """The rule that outside constant mode the list `name` covers 1 to 3 axes and leaves the leading ones alone."""

    def rule(arguments: Mapping[str, Any], operation: Operation) -> str | None:
        covered = len(arguments[name]) // 2
        if operation.mode == "constant" or (1 <= covered <= 3 and operation.rank - covered in unpadded):
            return None
        return f"mode {arguments['mode']!r} is not defined for the last {covered} of {operation.rank} axes"

    return rule


def fill_needs_constant(name: str, *unset: Any) -> Rule:
    """The rule that outside constant mode the fill value `name` is one of `unset`."""

    def rule(arguments: Mapping[str, Any], operation: Operation) -> str | None:
        stray = arguments["mode"] != "constant" and arguments[name] not in unset
        return f"{name} needs mode='constant'" if stray else None

    return rule


def sizes_given(arguments: Mapping[str, Any], operation: Operation) -> str | None:
    return "an output size cannot be None" if None in operation.output_size else None
