"""Kinds of parameter, and rules, that only TensorFlow needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters import Choice, Number, Widths
from conformance.adapters.parameters import Draft
from conformance.core.operation import LAYOUTS, Operation

FORMATS = {1: ("NWC", "NCW"), 2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}
ALGORITHMS = {"VALID": "valid", "SAME": "same"}


def data_format(rank: int) -> Choice:
    return Choice.of("layout", {name: LAYOUTS[name] for name in FORMATS[rank]}, default=FORMATS[rank][0])


def _named(operation: Operation) -> Operation:
    unpadded = not isinstance(operation.padding, str) and not any(map(any, operation.padding))
    return replace(operation, padding="valid") if unpadded else operation


@dataclass(frozen=True)
class Algorithm(Choice):
    """A padding algorithm. With "EXPLICIT", another parameter holds the widths."""

    def lower(self, operation: Operation, draft: Draft) -> Any:
        return super().lower(_named(operation), draft)


@dataclass(frozen=True)
class PoolPadding(Widths):
    """Written as "VALID", or not at all, when it is all zeros: explicit padding has fewer kernels."""

    def lift(self, value: Any, draft: Draft) -> None:
        if self.default != [] or value not in (None, (), []):
            super().lift(value, draft)

    def lower(self, operation: Operation, draft: Draft) -> Any:
        return super().lower(_named(operation), draft)

    def explain(self, value: Any) -> str:
        return "no explicit padding" if value == [] else ""


@dataclass(frozen=True)
class Fill(Number):
    """A constant that must have the tensor's type: TensorFlow does not turn 2.0 into an integer."""

    def lower(self, operation: Operation, draft: Draft) -> Any:
        value = super().lower(operation, draft)
        return int(value) if "int" in draft.dtype and isinstance(value, float) and value.is_integer() else value


def pads_only_spatial_axes(arguments: Mapping[str, Any], operation: Operation) -> str | None:
    if isinstance(operation.padding, str) or len(operation.padding) < operation.rank:
        return None
    padded = any(any(operation.padding[axis]) for axis in (0, operation.channel_axis))
    return "the batch and channel axes cannot be padded" if padded else None
