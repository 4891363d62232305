"""Cutting a shape into blocks, so that work on a large tensor takes little memory at a time."""

import itertools
from collections.abc import Iterator, Sequence

from conformance.core.windows import Block


def tiles(shape: Sequence[int], sides: Sequence[int]) -> Iterator[Block]:
    """Blocks with these sides, in row-major order. The last along an axis may be shorter."""
    along_each_axis = [
        [slice(start, min(start + side, length)) for start in range(0, length, side)]
        for length, side in zip(shape, sides, strict=True)
    ]
    return itertools.product(*along_each_axis)


def contiguous_tiles(shape: Sequence[int], most_cells: int) -> Iterator[Block]:
    """Blocks of at most so many cells, each of which is one stretch of the row-major order."""
    sides, room = list[int](), most_cells
    for length in reversed(shape):
        sides.insert(0, max(min(room, length), 1))
        room //= sides[0]
    return tiles(shape, sides)
