"""Which calls a function is expected to serve."""

from dataclasses import dataclass

from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation

EMPTY, NEGATIVE_WIDTHS, NON_FINITE, INVALID = UNUSUAL = ("empty", "negative_widths", "non_finite", "invalid")
"""The kinds of case that must be asked for."""


@dataclass(frozen=True)
class Scope:
    op: str
    rank: int
    dtypes: tuple[str, ...]
    include: frozenset[str]
    shapes: tuple[Shape, ...] = ()
    """The user's own, which are tried beside ours."""
    gradients: bool = False

    def admits(self, operation: Operation, shape: Shape) -> bool:
        if operation.has_channels and operation.axes != operation.spatial_axes:
            return False
        try:
            output = operation.validate(shape, self.dtypes[0])
        except InvalidCase:
            return INVALID in self.include
        traits = operation.traits(shape, valid=True)
        has = {
            EMPTY: 0 in shape or 0 in output or traits.get("a window with no input cell"),
            NEGATIVE_WIDTHS: traits.get("negative widths"),
        }
        return all(kind in self.include for kind, present in has.items() if present)
