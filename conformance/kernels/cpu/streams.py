"""Writing an output with vectors that may overrun, which spares kernels a loop for the remainder.

What a vector writes too far is written again later. That would harm another thread's part, so near the end of its
own a kernel writes to a stage, from which only the right elements are copied.
"""

from conformance.kernels.cpu.scratch import Scratch
from conformance.kernels.cpu.statements import Memory, Variable, when
from conformance.kernels.cpu.vectors import Number, Value, select, splat


class Stream:
    """Consecutive elements of an output: `seek`, then store `here` and `advance` in turn, by a line at most."""

    def __init__(self, output: Memory, scratch: Scratch) -> None:
        self.element, self._output = output.element, output
        self._stage, self._line_cells = scratch.line(output.element), scratch.line_cells
        self._position, self._staged_from = Variable(0), Variable(0)

    def seek(self, position: Value, stop: Number) -> None:
        """This thread goes on to write, in order, every element up to `stop`. That may be 0."""
        self._position.set(position)
        self._staged_from.set(splat(stop) - self._line_cells)

    @property
    def position(self) -> Value:
        return self._position.get()[0]

    def here(self) -> Memory:
        in_place = self._output.after(self._position.get()[0])
        return Memory.at(select(self._is_staged(), self._stage.address, in_place.address), self.element)

    def advance(self, count: Number) -> None:
        (position,) = self._position.get()
        for _ in when(self._is_staged(), usually=False):
            self._output.after(position).copy_from(self._stage, count)
        self._position.set(position + count)

    def _is_staged(self) -> Value:
        return self._position.get()[0] >= self._staged_from.get()[0]
