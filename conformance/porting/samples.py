"""The inputs on which a port is tried, and when two frameworks' answers to one are equal."""

import math
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

import numpy as np

from conformance.casefile.case import Input
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, Array, Shape, finite_range, smallest_subnormal, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.geometry import NONE
from conformance.core.operation import AVERAGES, Operation, Output
from conformance.judge.causes import Hypothesis, hypotheses
from conformance.kernels.compute import compute

_LARGE_CELLS = 1 << 18
_MOST_REMAINDERS = 6


def neighbours(operation: Operation, shape: Shape) -> list[Shape]:
    """Odd, even and non-square sizes around the shape, with every remainder that a small stride can leave."""
    axes = [axis for axis, pair in enumerate(operation.pads) if any(pair)] or operation.axes
    moving = [axis - operation.missing_axes for axis in axes if axis >= operation.missing_axes]
    if math.prod(shape) > _LARGE_CELLS:
        shape = tuple(size if axis in moving else min(size, 3) for axis, size in enumerate(shape))
    stride = max((*operation.stride, 2))
    even = [-1, *range(1, min(stride, _MOST_REMAINDERS)), stride]
    steps = [dict.fromkeys(moving, step) for step in even]
    steps += [dict.fromkeys(moving[start::2], 1 + 2 * start) for start in (0, 1) if len(moving) > 1]
    found = (tuple(size + step.get(axis, 0) for axis, size in enumerate(shape)) for step in steps if step)
    return [near for near in dict.fromkeys(found) if min(near) > 0]


def finite_inputs(operation: Operation, shape: Shape, dtype: str) -> Iterator[Array]:
    """Mixed signs; then all negative, which shows padding that counts as 0; then whatever else the operator needs."""
    yield materialise(Input(shape, dtype))
    if operation.op != "pad" and dtype != "uint8":
        negative = materialise(Input(shape, dtype, fill="negative"))
        yield negative
        if operation.op == "lp_pool":
            # A signed fractional power makes NaN of both other inputs, and any code would equal that.
            yield -negative
    if operation.indices:
        yield materialise(Input(shape, dtype, fill="ties"))


def special_inputs(shape: Shape, dtype: str) -> Iterator[tuple[str, Array]]:
    """Named by what they hold. Each has a sprinkling of it, or enough of it to fill whole windows."""
    low, high = finite_range(dtype)
    floats = {"NaN": math.nan, "-inf": -math.inf, "inf": math.inf}
    specials = floats if dtype in FLOATS else {f"the lowest {dtype}": low, f"the highest {dtype}": high}
    draw = materialise(Input(shape, "int32", fill="ties", seed=1))
    for name, number in specials.items():
        for chosen in (draw == 0, draw != 0, draw == draw):
            x = materialise(Input(shape, dtype))
            x[chosen] = number
            yield name, x


@dataclass(frozen=True, eq=False)
class Sample:
    """An input, and the answer that the port has to give."""

    operation: Operation
    x: Array
    answer: Output
    conventions: Set[str] = NONE
    """Those that shape the answer, as far as they are known."""
    narrow: bool = False
    """Whether the source rounds its sums to the input's dtype."""

    def equals(self, other: Output | None) -> bool:
        wrong = self.wrong(other)
        return wrong is not None and not wrong.any()

    def wrong(self, other: Output | None) -> Array | None:
        """The cells in which another answer differs by more than rounding. None if its shape or dtype does."""
        values, indices = self.answer
        if other is None or (other.values.shape, other.values.dtype) != (values.shape, values.dtype):
            return None
        with np.errstate(all="ignore"):
            wrong = np.asarray((values != other.values) & ((values == values) | (other.values == other.values)))
            if wrong.any() and values.dtype.name in FLOATS and self.operation.op in (*AVERAGES, "lp_pool"):
                wrong = wrong & ~self._rounds_to(other.values.astype("float64"))
        if indices is None:
            return wrong
        if other.indices is None or not indices.shape == other.indices.shape == wrong.shape:
            return None
        return np.asarray(wrong | (indices != other.indices))

    def _rounds_to(self, theirs: Array) -> Array:
        """Both sides round, so this is not the agreement rule, which holds one answer against an exact one."""
        operation, ours, dtype = self.operation, self.answer.values.astype("float64"), self.answer.values.dtype.name
        magnitudes = np.nan_to_num(np.abs(self.x.astype("float64")), nan=0, posinf=0)
        try:
            scale = np.abs(compute(operation, magnitudes, self.conventions).values)
        except InvalidCase:
            scale = np.abs(ours)
        scale = scale if scale.shape == ours.shape else np.abs(ours)
        u_out = unit_roundoff(dtype)
        u_sum = u_out if self.narrow else min(u_out, unit_roundoff("float32"))
        cells = math.prod(operation.kernel) if operation.kernel else 2**operation.rank * self.x.size / ours.size
        # Errors in a long sum grow with the root of its length. The worst-case bound would let a wrong divisor pass.
        slack = (8 + 4 * math.sqrt(cells)) * u_sum
        if operation.op != "lp_pool":
            return np.asarray(
                np.abs(ours - theirs) <= slack * scale + 4 * u_out * abs(ours) + smallest_subnormal(dtype)
            )
        # A signed sum may cancel, and its root would magnify the rounding. So compare the sums.
        p = operation.p
        slack += max(p, 1) * (16 * u_sum + 4 * u_out)
        sums = [np.sign(root) * np.abs(root / scale) ** p for root in (ours, theirs)]
        close = np.abs(sums[0] - sums[1]) <= slack
        if (lone_nan := np.isnan(ours) != np.isnan(theirs)).any():
            # Rounding makes a NaN only by tipping a sum of almost 0 below it.
            total = replace(operation, op="avg_pool", divisor=1)
            exact = compute(total, self.x.astype("float64") ** p, self.conventions).values
            if exact.shape == ours.shape:
                close |= lone_nan & (np.abs(exact) <= slack * scale**p) & (np.abs(np.fmax(*sums)) <= slack)
        return np.asarray(close & np.isfinite(scale))

    def under(self, hypothesis: Hypothesis) -> "Sample":
        operation = replace(self.operation, **dict([hypothesis.as_if])) if hypothesis.as_if else self.operation
        narrow = hypothesis.narrow_rounding or "narrow_accumulator" in hypothesis.conventions
        return Sample(operation, self.x, self.answer, frozenset(hypothesis.conventions), narrow)

    def follows(self, hypothesis: Hypothesis) -> bool:
        supposed = self.under(hypothesis)
        try:
            predicted = compute(supposed.operation, self.x, supposed.conventions)
        except InvalidCase:
            return False
        return supposed.equals(predicted._replace(values=predicted.values.astype(self.answer.values.dtype)))

    def cause(self) -> Hypothesis | None:
        """The simplest account of this one answer."""
        return next(filter(self.follows, hypotheses(self.operation, self.x)), None)
