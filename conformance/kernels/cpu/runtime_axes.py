"""Windows along one axis, and what follows from them, as a vector kernel computes them while it runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from conformance.kernels.cpu.arithmetic import reciprocal, times_reciprocal
from conformance.kernels.cpu.reductions import LEAST_LANES
from conformance.kernels.cpu.statements import Memory, Variable, loop, when
from conformance.kernels.cpu.vectors import F64, I64, Number, State, Value, iota, larger, select, smaller, splat
from conformance.kernels.task import ABSENT, BY_CELLS, BY_PADDED, Axis

CONSTANT_UP_TO = 16
"""A larger kernel, stride or dilation is a run-time number."""
SHUFFLED_STRIDE = 4
"""Up to this stride, a vector's lanes can be neighbouring windows."""


class AxisWindow(NamedTuple):
    start: Number
    cells: Number
    padded: Number


class RuntimeAxis(NamedTuple):
    """An `Axis` whose numbers may be known only at run time."""

    size: Number
    length: Number
    kernel: Number
    """The constant 0 on an adaptive axis."""
    stride: Number
    dilation: Number
    begin: Number
    end: Number

    @classmethod
    def constants(cls, axis: Axis) -> "RuntimeAxis":
        """The numbers to compile in, with None for the others."""
        if axis == ABSENT:
            return cls(*axis)
        window = (number if number <= CONSTANT_UP_TO else None for number in (axis.kernel, axis.stride, axis.dilation))
        return cls._make((None, None, *window, None, None))

    def completed(self, numbers: Iterator[Value]) -> "RuntimeAxis":
        """Takes as many numbers as an axis has, and keeps those that are not constants."""
        return RuntimeAxis._make(read if known is None else known for known, read in zip(self, numbers, strict=False))

    @property
    def is_shuffled(self) -> bool:
        return isinstance(self.stride, int) and 0 < self.stride <= SHUFFLED_STRIDE

    @property
    def is_dense(self) -> bool:
        """Whether it is known to have no dilation."""
        return isinstance(self.dilation, int) and self.dilation == 1

    @property
    def adaptive(self) -> bool:
        return isinstance(self.kernel, int) and self.kernel == 0

    @property
    def absent(self) -> bool:
        """An axis that only fills the rank up to three. No other has a constant size."""
        return isinstance(self.size, int)

    @property
    def most_taps(self) -> Number:
        return self.size // self.length + 2 if self.adaptive else self.kernel

    @property
    def usual_readers(self) -> list[int]:
        """How many windows hold a cell that is far from the borders and in any. Empty if that is not known."""
        if not (isinstance(self.kernel, int) and isinstance(self.stride, int) and self.kernel and self.is_dense):
            return []
        return sorted({max(self.kernel // self.stride, 1), -(-self.kernel // self.stride)})

    def revisits(self, step: Number) -> bool:
        """Whether this tap is known to read what the window before has read."""
        known = all(isinstance(number, int) for number in (step, self.kernel, self.stride))
        return known and bool(step < self.kernel - self.stride)

    def origin(self, output: Value) -> Number:
        """Where the unclipped window starts."""
        return output * self.size // self.length if self.adaptive else output * self.stride - self.begin

    def stop(self, output: Value) -> Number:
        if self.adaptive:
            return ((output + 1) * self.size + self.length - 1) // self.length
        return self.origin(output) + (self.kernel - 1) * self.dilation + 1

    def whole_until(self) -> Number:
        """The first output whose sliding window ends beyond the input, if an earlier one does not."""
        return (self.size + self.begin - (self.kernel - 1) * self.dilation - 1) // self.stride + 1

    def taps_before(self, output: Value, limit: Number) -> Number:
        return smaller(larger(limit - self.origin(output) + self.dilation - 1, 0) // self.dilation, self.kernel)

    def window(self, output: Value, whole: bool = False) -> AxisWindow:
        if self.adaptive:
            cells = self.stop(output) - self.origin(output)
            return AxisWindow(self.origin(output), cells, cells)
        if whole or self.absent:
            return AxisWindow(0 if self.absent else self.origin(output), self.kernel, self.kernel)
        skipped = self.taps_before(output, 0)
        cells, padded = self.taps_before(output, self.size) - skipped, self.taps_before(output, self.size + self.end)
        return AxisWindow(self.origin(output) + skipped * self.dilation, cells, padded)

    def reaching(self, cell: Value) -> tuple[Number, Number]:
        """The range of outputs whose windows reach over a cell. With dilation, not all of them hold it."""
        if self.absent:
            return 0, 1
        if self.adaptive:
            return cell * self.length // self.size, ((cell + 1) * self.length + self.size - 1) // self.size
        beyond = cell + self.begin + self.stride
        stop = smaller(larger(beyond, 0) // self.stride, self.length)
        return smaller(larger(beyond - (self.kernel - 1) * self.dilation - 1, 0) // self.stride, stop), stop

    def holding(self, cell: Value, first: Number, stop: Number, count: int | None = None) -> Iterator[Number]:
        """A loop over the outputs whose windows hold a cell, given those that are `reaching` it. `count` unrolls it."""
        unrolled = [first + step for step in range(count or 1)]
        for output in unrolled if count or self.absent else loop(first, stop):
            for _ in when(self.is_dense or ((cell - self.origin(splat(output))) % self.dilation).equals(0)):
                yield output


def cells_counted(windows: Sequence[AxisWindow], divides_by: int, divisor: Number = 1) -> Number:
    """These axes' factor in an average's denominator. Never 0, so that an empty window gives 0."""
    if divides_by not in (BY_CELLS, BY_PADDED):
        return divisor
    return larger(math.prod(window.cells if divides_by == BY_CELLS else window.padded for window in windows), 1)


class RowDivider:
    """Divides rows of sums by their denominators, whose reciprocals it keeps from one row to the next."""

    def __init__(self, tables: Sequence[Memory], count: Value, factors: Callable[[Value], Number], dtype: str) -> None:
        """`factors` gives the width's share of the denominators at some positions in the row."""
        self._factors, self._high, self._low = tables
        self._count, self._divides, self._row_factor = count + 2 * LEAST_LANES, dtype == "float64", Variable(0)
        for at in loop(0, self._count, LEAST_LANES):
            positions = smaller(at + iota(I64, LEAST_LANES), count - 1)
            self._factors.store(at, splat(factors(positions), I64, LEAST_LANES).to(F64))

    def begin_row(self, factor: Number) -> None:
        for _ in when(~self._row_factor.get()[0].equals(factor), usually=False):
            self._row_factor.set(splat(factor))
            for at in loop(0, self._count, LEAST_LANES):
                denominators = self._factors.load(at, LEAST_LANES) * splat(factor).to(F64)
                high, low = (denominators, denominators) if self._divides else reciprocal(denominators)
                self._high.store(at, high)
                self._low.store(at, low)

    def at(self, position: Value) -> Callable[[Value], Value]:
        """What divides the sums from this position in the row on."""

        def divide(total: Value) -> Value:
            high, low = self._high.load(position, total.lanes), self._low.load(position, total.lanes)
            return total / high + 0.0 if self._divides else times_reciprocal(total, high, low)

        return divide


class Odometer:
    """The coordinates (outer, ...) of consecutive outputs, without a division for each."""

    def __init__(self, start: Value, lengths: Sequence[Number]) -> None:
        self._lengths = lengths
        digits: list[Value] = []
        for length in reversed(lengths):
            start, digits = start // length, [start % length, *digits]
        self._digits = Variable(start, *digits)

    def take(self) -> State:
        """The current coordinates. Moves on to the next."""
        current = self._digits.get()
        carry, following = splat(1), []
        for digit, length in zip(current[:0:-1], reversed(self._lengths), strict=True):
            wraps = (digit + carry).equals(length)
            following.append(select(wraps, 0, digit + carry))
            carry = select(wraps, splat(1), 0)
        self._digits.set(current[0] + carry, *reversed(following))
        return current
