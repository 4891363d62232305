"""Where evenly spaced windows lie along one axis. Pools and convolutions share it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from conformance.core.errors import InvalidCase
from conformance.core.windows import Sliding


@dataclass(frozen=True)
class Placement:
    """The steps of placing windows that conventions replace."""

    same_covers: Callable[[Sliding], int] = lambda axis: axis.extent
    """The window for which `same` pads."""
    same_total: Callable[[int], int] = lambda needed: max(needed, 0)
    same_rounds_up: bool = False
    divide: Callable[[int, int], int] = lambda room, stride: room // stride
    drops_empty_last: bool = True
    counted_end: Callable[[int, int], int] = lambda begin, end: end
    """The end padding that an average counts."""


def check_steps(axis: Sliding) -> None:
    for name in ("kernel", "stride", "dilation"):
        if (number := getattr(axis, name)) < 1:
            raise InvalidCase(f"{name} must be at least 1, not {number}")


def place(axis: Sliding, padding: str | tuple[int, int], rules: Placement, *, ceil_mode: bool = False) -> Sliding:
    """The axis with its length and its padding filled in."""
    size, stride, same = axis.size, axis.stride, padding in ("same", "same_lower")
    rounds_up = ceil_mode and (not same or rules.same_rounds_up)
    begin, end = (0, 0) if isinstance(padding, str) else padding
    length = -(-size // stride)
    if same:
        total = rules.same_total((length - 1) * stride + rules.same_covers(axis) - size)
        begin = math.trunc((total + (padding == "same_lower")) / 2)
        end = max(total - begin, 0)
    room = size + begin + end - axis.extent
    if same and rules.same_covers(axis) == axis.extent:
        if rounds_up and size > 0 and room > (length - 1) * stride:
            length += 1
    else:
        length = rules.divide(room + (stride - 1 if rounds_up else 0), stride) + 1
        if length < 0:
            raise InvalidCase(
                f"a window of {axis.extent} cells on an axis of {size + begin + end} gives {length} outputs"
            )
        if rounds_up and rules.drops_empty_last and length > 0 and (length - 1) * stride - begin >= size:
            length -= 1
    return Sliding(size, length, axis.kernel, stride, axis.dilation, begin, rules.counted_end(begin, end))
