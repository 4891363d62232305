"""Calls that are valid, but that models hardly ever make. Reports put differences on these after the others."""

from conformance.core.dtypes import Shape
from conformance.core.operation import Operation

_RARE_TRAITS = (
    "a window with no input cell",
    "a window longer than the input",
    "more outputs than inputs",
    "negative widths",
    "a width as large as the axis",
)


def is_rare(operation: Operation, shape: Shape) -> bool:
    """For an operation that is valid at this shape."""
    traits = operation.traits(shape, valid=True)
    return any(traits.get(name) for name in _RARE_TRAITS)
