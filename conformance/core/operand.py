"""A tensor that an operator takes beside its input, such as a convolution's weights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from conformance.core.dtypes import Array, Shape


class Move(NamedTuple):
    """One step of rearranging a tensor."""

    kind: Literal["transpose", "flip", "reshape"]
    argument: Shape
    """The order of axes, the axes to mirror, or the new shape."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Operand:
    """The operation fixes its shape and its arrangement. Each function takes the operation first, if it takes one."""

    name: str
    """In calls and in programs."""
    key: str
    """In a case file."""
    description: str
    """For the case file's schema."""
    dtype: str | None
    """None where it has the input's."""
    shape: Callable[[Any, Shape], Shape]
    """Given the input's."""
    implies: Callable[[Shape, int, Mapping[str, Any]], Mapping[str, Any]] | None
    """The parameters that follow from its shape, given the input's rank and the other parameters.

    None if none do, so that a case may leave it out. Raises `InvalidCase`.
    """
    generate: Callable[[Any, Shape, str], Array]
    """Numbers that suit the operation, given the input's shape and its own dtype."""
    why_invalid: Callable[[Any, Shape, Array], str | None] | None
    """For one that cannot hold just any numbers. Given the input's shape."""
    why_not_generated: Callable[[Any, Shape], str | None]
    """Why generated numbers cannot be all that the manual says of them."""
    moves: Callable[[Any, Any, Shape], Sequence[Move]] | None
    """From one operation's arrangement to another's, given the second's input shape. None if it follows the input's."""
    role: Literal["factor", "addend"] | None = None
    """For one that a model learns, and that may hold any numbers."""
    flag: str = ""
    """For one that may be left out: the parameter that says whether it is there."""

    @property
    def is_learned(self) -> bool:
        """A model holds it, so that an exporter sees a constant."""
        return self.role is not None


def moved(array: Array, moves: Sequence[Move]) -> Array:
    """A view where that can be. It serves CuPy's arrays too."""
    for kind, argument in moves:
        if kind == "flip":
            array = array[tuple(slice(None, None, -1 if axis in argument else 1) for axis in range(array.ndim))]
        else:
            array = array.transpose(argument) if kind == "transpose" else array.reshape(argument)
    return array
