"""The expressions of a small language for vector code: Python that runs once, at compile time, and emits LLVM IR.

A Python number is a compile-time constant and a `Value` is known at run time. Vectors may have any width, and LLVM
fits them to the machine's registers, so nothing here is specific to one instruction set.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias

from llvmlite import ir

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F16, F32, F64 = ir.HalfType(), ir.FloatType(), ir.DoubleType()

Number: TypeAlias = Any
"""A `Value`, or a Python number."""
State: TypeAlias = tuple["Value", ...]

_builder: ContextVar[Any] = ContextVar("builder")


@contextmanager
def emitting(code: Any) -> Iterator[None]:
    token = _builder.set(code)
    try:
        yield
    finally:
        _builder.reset(token)


def builder() -> Any:
    return _builder.get()


def vector_type(element: Any, lanes: int) -> Any:
    return element if lanes == 1 else ir.VectorType(element, lanes)


def bytes_of(element: Any) -> int:
    return 8 if element == F64 else 4 if element == F32 else int(element.width) // 8


def _broadcast(*numbers: Number) -> list["Value"]:
    model = max((number for number in numbers if isinstance(number, Value)), key=lambda value: value.lanes)
    return [splat(number, model.element, model.lanes) for number in numbers]


def _arithmetic(integer: str, floating: str = "", swapped: bool = False) -> Callable[["Value", Number], "Value"]:
    def apply(self: "Value", other: Number) -> "Value":
        a, b = _broadcast(other, self) if swapped else _broadcast(self, other)
        return Value(getattr(builder(), floating if a.floating else integer)(a.ir, b.ir))

    return apply


def _comparison(symbol: str) -> Callable[["Value", Number], "Value"]:
    def apply(self: "Value", other: Number) -> "Value":
        (a, b), code = _broadcast(self, other), builder()
        return Value((code.fcmp_ordered if a.floating else code.icmp_signed)(symbol, a.ir, b.ir))

    return apply


@dataclass(frozen=True, eq=False)
class Value:
    """A scalar or a vector. Integers are signed, and `//` truncates toward zero."""

    ir: Any

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", swapped=True)
    __floordiv__, __mod__, __truediv__ = _arithmetic("sdiv"), _arithmetic("srem"), _arithmetic("", "fdiv")
    __and__, __or__, __xor__ = _arithmetic("and_"), _arithmetic("or_"), _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("ashr")
    __lt__, __le__, __gt__, __ge__, equals = (_comparison(symbol) for symbol in ("<", "<=", ">", ">=", "=="))

    def __invert__(self) -> "Value":
        return Value(builder().not_(self.ir))

    def __bool__(self) -> bool:
        raise TypeError("a run-time value cannot steer Python: use branch() or select()")

    @property
    def lanes(self) -> int:
        return int(self.ir.type.count) if isinstance(self.ir.type, ir.VectorType) else 1

    @property
    def element(self) -> Any:
        return self.ir.type.element if self.lanes > 1 else self.ir.type

    @property
    def floating(self) -> bool:
        return self.element in (F16, F32, F64)

    def is_nan(self) -> "Value":
        return Value(builder().fcmp_unordered("uno", self.ir, self.ir))

    def bits_as(self, element: Any) -> "Value":
        return Value(builder().bitcast(self.ir, vector_type(element, self.lanes)))

    def to(self, element: Any) -> "Value":
        if element == self.element:
            return self
        if element in (F32, F64):
            name = "sitofp" if not self.floating else "fptrunc" if self.element == F64 else "fpext"
        else:
            name = "fptosi" if self.floating else "sext" if element.width > self.element.width else "trunc"
        return Value(getattr(builder(), name)(self.ir, vector_type(element, self.lanes)))

    def take_lanes(self, lanes: Sequence[int]) -> "Value":
        if len(lanes) == 1:
            return self if self.lanes == 1 else Value(builder().extract_element(self.ir, I32(lanes[0])))
        return Value(builder().shuffle_vector(self.ir, self.ir, ir.VectorType(I32, len(lanes))(list(lanes))))

    def apply(self, intrinsic: str, *others: Number) -> "Value":
        """Calls an LLVM function of floats, such as `sqrt` or `fma`."""
        code, kind, arguments = builder(), self.ir.type, [value.ir for value in _broadcast(self, *others)]
        name = f"llvm.{intrinsic}.{f'v{self.lanes}' if self.lanes > 1 else ''}{self.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [kind] * len(arguments))
        function = code.module.globals.get(name) or ir.Function(code.module, signature, name)
        return Value(code.call(function, arguments))


def splat(number: Number, element: Any = I64, lanes: int = 1) -> Value:
    """The number in every lane."""
    if not isinstance(number, Value):
        return Value(vector_type(element, lanes)(number if lanes == 1 else [number] * lanes))
    if number.lanes == lanes:
        return number
    first = builder().insert_element(vector_type(element, lanes)(ir.Undefined), number.ir, I32(0))
    return Value(first).take_lanes([0] * lanes)


def iota(element: Any, lanes: int) -> Value:
    return Value(vector_type(element, lanes)(list(range(lanes)) if lanes > 1 else 0))


def concatenate(values: Sequence[Value]) -> Value:
    """Vectors of one width, end to end. Lanes of no meaning follow, where their number is no power of two."""
    while len(values) > 1:
        both = ir.VectorType(I32, 2 * values[0].lanes)(list(range(2 * values[0].lanes)))
        pairs = zip(values[::2], [*values[1::2], values[-1]], strict=False)
        values = [Value(builder().shuffle_vector(a.ir, b.ir, both)) for a, b in pairs]
    return values[0]


def transposed(rows: Sequence[Value]) -> list[Value]:
    """The columns of a square of vectors, whose side is a power of two."""
    side, found = len(rows), list(rows)
    zipped = [lane // 2 + lane % 2 * side for lane in range(2 * side)]
    for _ in range(side.bit_length() - 1):
        pairs = map(concatenate, zip(found[: side // 2], found[side // 2 :], strict=True))
        found = [pair.take_lanes(half) for pair in pairs for half in (zipped[:side], zipped[side:])]
    return found


def lane_sums(vectors: Sequence[Value]) -> Value:
    """Lane `i` is the sum of the lanes of vector `i`."""
    sums = concatenate(vectors)
    for _ in range(vectors[0].lanes.bit_length() - 1):
        sums = sums.take_lanes(range(0, sums.lanes, 2)) + sums.take_lanes(range(1, sums.lanes, 2))
    return sums.take_lanes(range(len(vectors)))


def select(condition: Value, chosen: Number, otherwise: Number) -> Value:
    return Value(builder().select(condition.ir, *(value.ir for value in _broadcast(chosen, otherwise))))


def only_where(condition: Value, value: Value) -> Value:
    """Floats, with 0 in the other lanes. As a `select`, LLVM would widen the floats first, and then the mask too."""
    bits = I64 if value.element == F64 else I32
    kept: Value = value.bits_as(bits) & condition.to(bits)
    return kept.bits_as(value.element)


def _extreme(beats: Callable[[Number, Number], Any]) -> Callable[[Number, Number], Number]:
    def apply(a: Number, b: Number) -> Number:
        wins = beats(a, b)
        return select(wins, a, b) if isinstance(wins, Value) else a if wins else b

    return apply


larger, smaller = _extreme(operator.gt), _extreme(operator.lt)
"""Both give their second argument when either is NaN."""
