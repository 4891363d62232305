"""Padding in PyTorch. Widths are a flat list that starts at the last axis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import Api, Choice, Input, Number, Spelling, Widths
from conformance.adapters.api import Rule
from conformance.adapters.parameters import Draft, Parameter
from conformance.ops.operation import Operation

MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@dataclass(frozen=True)
class LastAxisFirst(Widths):
    """The list of `F.pad`. Outside constant mode it must reach every spatial axis, padded or not."""

    def lower(self, operation: Operation, draft: Draft) -> Any:
        widths = super().lower(operation, draft)
        if operation.mode == "constant" or not isinstance(widths, tuple):
            return widths
        return widths + (0,) * (2 * draft.spatial - len(widths))


def spatial_axes_only(name: str, unpadded: tuple[int, ...] = (1, 2)) -> Rule:
    """The rule that outside constant mode the list `name` covers 1 to 3 axes and leaves the leading ones alone."""

    def rule(arguments: Mapping[str, Any], operation: Operation) -> str | None:
        covered = len(arguments[name]) // 2
        if operation.mode == "constant" or (1 <= covered <= 3 and operation.rank - covered in unpadded):
            return None
        return f"mode {arguments['mode']!r} is not defined for the last {covered} of {operation.rank} axes"

    return rule


def fills_only_constant(arguments: Mapping[str, Any], operation: Operation) -> str | None:
    return "value is only for mode 'constant'" if operation.mode != "constant" and arguments["value"] else None


def _layers(n: int) -> Iterator[Api]:
    padding: dict[str, Parameter] = {"padding": Widths("pads", [Spelling("int"), Spelling("flat_reversed")])}
    for name, mode, parameters in (
        ("Zero", "constant", padding),
        ("Constant", "constant", padding | {"value": Number("value")}),
        ("Reflection", "reflect", padding),
        ("Replication", "edge", padding),
        ("Circular", "wrap", padding),
    ):
        yield Api(
            f"torch.nn.{name}Pad{n}d",
            "pad",
            parameters,
            applied={"input": Input()},
            spatial=n,
            ranks=range(n, 9) if mode == "constant" else range(n + 1, n + 3),
            fixed={"mode": mode},
        )


APIS = [
    Api(
        "torch.nn.functional.pad",
        "pad",
        {
            "input": Input(),
            "pad": LastAxisFirst("pads", [Spelling("flat_reversed", "trailing")]),
            "mode": Choice.of("mode", MODES, default="constant"),
            "value": Number("value", default=None, unset=(None,)),
        },
        rules=[spatial_axes_only("pad"), fills_only_constant],
    ),
    *(api for n in (1, 2, 3) for api in _layers(n)),
]
