"""Arithmetic on vectors of float64: to and from each dtype, division by a count, and powers."""

import math
from collections.abc import Callable, Sequence

from conformance.core.dtypes import FLOATS
from conformance.kernels.cpu.processor import CONVERTS_FLOAT16
from conformance.kernels.cpu.vectors import (
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    Number,
    Value,
    larger,
    select,
    smaller,
    splat,
)

STORED_AS = {
    "float16": I16, "bfloat16": I16, "float32": F32, "float64": F64, "int8": I8, "uint8": I8, "int32": I32, "int64": I64
}  # fmt: skip
LARGEST_DENOMINATOR = 1 << 48

_LOG2 = [2 / math.log(2) / (2 * k + 1) for k in range(11)]
"""log2((1 + s) / (1 - s)) / s, as a series in s squared."""
_EXP2 = [math.log(2) ** k / math.factorial(k) for k in range(14)]


def widened(cells: Value, dtype: str) -> Value:
    if dtype == "uint8":
        cells = cells.to(I32) & 0xFF
    elif dtype == "bfloat16":
        cells = (cells.to(I32) << 16).bits_as(F32)
    elif dtype == "float16" and CONVERTS_FLOAT16:
        cells = cells.bits_as(F16).to(F32)
    elif dtype == "float16":
        bits = cells.to(I32)
        magnitude = bits & 0x7FFF
        # Subnormals go through an integer, since arithmetic on subnormal floats is very slow on some processors.
        normal = (magnitude << 13) + select(magnitude >= 0x7C00, splat(224 << 23, I32, bits.lanes), 112 << 23)
        unsigned = select(magnitude < 0x400, (magnitude.to(F32) * 2.0**-24).bits_as(I32), normal)
        cells = (unsigned | bits & -(2**31)).bits_as(F32)
    return cells.to(F64)


def narrowed(value: Value, dtype: str) -> Value:
    """Rounded once to the dtype, or truncated toward zero."""
    if dtype not in FLOATS:
        return value.to(I64).to(STORED_AS[dtype])
    if dtype in ("float32", "float64"):
        return value.to(STORED_AS[dtype])
    digits, least = (10, -14) if dtype == "float16" else (7, -126)
    magnitude = smaller(value.apply("fabs"), 2.0 ** (2 - least))
    # Adding a power of two whose last place is the dtype's leaves the rounded significand in the low bits.
    exponent = larger(magnitude, 2.0**least).bits_as(I64) >> 52
    shifter = (exponent + (52 - digits)) << 52
    significand = (magnitude + shifter.bits_as(F64)).bits_as(I64) - shifter
    bits = select(value.is_nan(), 0x7FFF, ((exponent - (1023 + least)) << digits) + significand)
    return (bits | select(value < 0, splat(0x8000, I64, value.lanes), 0)).to(I16)


def rounded(value: Value, dtype: str) -> Value:
    """The number that the dtype would hold, still as float64."""
    return widened(narrowed(value, dtype), dtype)


def reciprocal(denominator: Value) -> tuple[Value, Value]:
    """1 / denominator as a sum of two floats, good to about 103 bits. Both have one sign, which keeps infinities."""
    high = ((splat(1.0, F64, denominator.lanes) / denominator).bits_as(I64) - 1).bits_as(F64)
    return high, (0.0 - high).apply("fma", denominator, 1.0) * high


def times_reciprocal(total: Value, high: Value, low: Value) -> Value:
    """Equals the much slower division, as no quotient by a count lies so close to a rounding boundary.

    The count is below `LARGEST_DENOMINATOR`. The total comes from a dtype narrower than float64, so nothing underflows.
    """
    return total.apply("fma", high, total.apply("fma", low, 0.0))


def undivided(total: Value) -> Value:
    return total


def divider(count: Number, dtype: str) -> Callable[[Value], Value]:
    """The fastest way to divide sums of this dtype by a count, with the bits of a true division. It never gives -0."""
    if isinstance(count, int) and count & (count - 1) == 0:
        return lambda total: total.apply("fma", 1 / count, 0.0)
    denominator = (count if isinstance(count, Value) else splat(count)).to(F64)
    if dtype == "float64" or denominator.lanes > 1:
        return lambda total: total / denominator + 0.0
    parts = reciprocal(denominator)
    return lambda total: times_reciprocal(total, *parts)


def power(base: Value, exponent: Number) -> Value:
    """A constant exponent is a whole number or a half. Any other is positive, and gives NaN for a negative base."""
    if isinstance(exponent, Value):
        return _any_power(base, exponent)
    if exponent <= 1:
        return base if exponent == 1 else base.apply("sqrt")
    half = power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _any_power(base: Value, exponent: Value) -> Value:
    """The relative error is a few last places for each unit of the exponent, whatever the base's size."""
    magnitude = base.apply("fabs")
    subnormal = magnitude < 2.0**-1022
    bits = select(subnormal, magnitude * 2.0**54, magnitude).bits_as(I64)
    # The magnitude is 2**twos * rest, with the rest between the square roots of 1/2 and 2.
    twos = (bits - splat(math.sqrt(0.5), F64).bits_as(I64)) >> 52
    rest, twos = (bits - (twos << 52)).bits_as(F64), select(subnormal, twos - 54, twos).to(I32).to(F64)
    ratio = (rest - 1.0) / (rest + 1.0)
    # The power's logarithm is `high + low`. One number would lose as many bits as `twos` has.
    high = twos * exponent
    low = (ratio * _polynomial(ratio * ratio, _LOG2)).apply("fma", exponent, twos.apply("fma", exponent, 0.0 - high))
    whole = _within(high + low, 2040.0) + 1.5 * 2**52 - 1.5 * 2**52
    result, twos = _polynomial(_within(high - whole + low, 1.0), _EXP2), whole.to(I32).to(I64)
    for part in (twos >> 1, twos - (twos >> 1)):
        result *= ((part + 1023) << 52).bits_as(F64)
    return select((magnitude > 0.0) & (magnitude < math.inf), select(base < 0.0, math.nan, result), magnitude)


def _within(value: Value, limit: float) -> Number:
    return larger(smaller(value, limit), -limit)


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    result = splat(coefficients[-1], F64, x.lanes)
    for coefficient in reversed(coefficients[:-1]):
        result = result.apply("fma", x, coefficient)
    return result
