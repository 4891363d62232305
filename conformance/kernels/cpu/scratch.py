"""A thread's scratch memory: a few buffers of rows, and a few shorter lines for tables and the stages of streams."""

import itertools
from dataclasses import dataclass
from typing import Any

from conformance.kernels.cpu.statements import Memory
from conformance.kernels.cpu.vectors import Number, State

BUFFER_CELLS = 1 << 17
"""The most cells in a buffer."""
MOST_CELLS = 3 << 20
"""What a kernel that lays out its own scratch memory may take, in float64."""
_BUFFERS, _LINES, _CELL_BYTES = 3, 7, 8
_OVERRUN_CELLS = 512


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def scratch_sizes(buffer_cells: int, line_cells: int) -> tuple[int, int, int]:
    """The bytes in a buffer, in a line, and in all. The odd amounts keep them from the same sets of the cache."""
    buffer = rounded_up(buffer_cells * _CELL_BYTES, 4096) + 1344
    line = rounded_up((line_cells + _OVERRUN_CELLS) * _CELL_BYTES, 4096) + 576
    return buffer, line, _BUFFERS * buffer + _LINES * line


@dataclass(frozen=True)
class Buffer:
    """States in scratch memory, one array for each part."""

    parts: tuple[Memory, ...]

    def load(self, position: Number, lanes: int) -> State:
        return tuple(part.load(position, lanes) for part in self.parts)

    def store(self, position: Number, state: State) -> None:
        for part, value in zip(self.parts, state, strict=True):
            part.store(position, value)


class Scratch:
    def __init__(self, memory: Memory, buffer_bytes: Number, line_bytes: Number) -> None:
        self._memory, self._buffer_bytes, self._line_bytes = memory, buffer_bytes, line_bytes
        self._lines_taken = itertools.count()

    @property
    def line_cells(self) -> Number:
        return self._line_bytes // _CELL_BYTES

    def buffer(self, like: State) -> Buffer:
        """Every call gives the same memory, so a kernel may ask only once."""
        assert len(like) <= _BUFFERS
        return Buffer(tuple(self._memory.after(i * self._buffer_bytes, part.element) for i, part in enumerate(like)))

    def line(self, element: Any) -> Memory:
        number = next(self._lines_taken)
        assert number < _LINES
        return self._memory.after(_BUFFERS * self._buffer_bytes + number * self._line_bytes, element)
