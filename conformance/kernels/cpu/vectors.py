"""A small language for vector code: Python that runs once, at compile time, and leaves LLVM IR behind.

A Python number is a compile-time constant and a `Value` is known at run time. Vectors may have any width, and LLVM
fits them to the machine's registers, so nothing here is specific to one processor.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias

from llvmlite import ir

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()

Number: TypeAlias = Any
"""A `Value`, or a Python number."""
State: TypeAlias = tuple["Value", ...]

_builder: ContextVar[Any] = ContextVar("builder")


@contextmanager
def emitting(builder: Any) -> Iterator[None]:
    token = _builder.set(builder)
    try:
        yield
    finally:
        _builder.reset(token)


def _vector_type(element: Any, lanes: int) -> Any:
    return element if lanes == 1 else ir.VectorType(element, lanes)


def _broadcast(*numbers: Number) -> list["Value"]:
    model = max((number for number in numbers if isinstance(number, Value)), key=lambda value: value.lanes)
    return [splat(number, model.element, model.lanes) for number in numbers]


def _arithmetic(integer: str, floating: str = "", swapped: bool = False) -> Callable[["Value", Number], "Value"]:
    def apply(self: "Value", other: Number) -> "Value":
        a, b = _broadcast(other, self) if swapped else _broadcast(self, other)
        return Value(getattr(_builder.get(), floating if a.floating else integer)(a.ir, b.ir))

    return apply


def _comparison(symbol: str) -> Callable[["Value", Number], "Value"]:
    def apply(self: "Value", other: Number) -> "Value":
        (a, b), builder = _broadcast(self, other), _builder.get()
        return Value((builder.fcmp_ordered if a.floating else builder.icmp_signed)(symbol, a.ir, b.ir))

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
        return self.element in (F32, F64)

    def is_nan(self) -> "Value":
        return Value(_builder.get().fcmp_unordered("uno", self.ir, self.ir))

    def bits_as(self, element: Any) -> "Value":
        return Value(_builder.get().bitcast(self.ir, _vector_type(element, self.lanes)))

    def to(self, element: Any) -> "Value":
        if element == self.element:
            return self
        if element in (F32, F64):
            name = "sitofp" if not self.floating else "fpext" if element == F64 else "fptrunc"
        else:
            name = "fptosi" if self.floating else "sext" if element.width > self.element.width else "trunc"
        return Value(getattr(_builder.get(), name)(self.ir, _vector_type(element, self.lanes)))

    def take_lanes(self, lanes: Sequence[int]) -> "Value":
        if len(lanes) == 1:
            return self if self.lanes == 1 else Value(_builder.get().extract_element(self.ir, I32(lanes[0])))
        return Value(_builder.get().shuffle_vector(self.ir, self.ir, ir.VectorType(I32, len(lanes))(list(lanes))))

    def apply(self, intrinsic: str, *others: Number) -> "Value":
        """Calls an LLVM function of floats, such as `sqrt` or `fma`."""
        builder, kind, arguments = _builder.get(), self.ir.type, [value.ir for value in _broadcast(self, *others)]
        name = f"llvm.{intrinsic}.{f'v{self.lanes}' if self.lanes > 1 else ''}{self.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [kind] * len(arguments))
        function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
        return Value(builder.call(function, arguments))


def splat(number: Number, element: Any = I64, lanes: int = 1) -> Value:
    """The number in every lane."""
    if not isinstance(number, Value):
        return Value(_vector_type(element, lanes)(number if lanes == 1 else [number] * lanes))
    if number.lanes == lanes:
        return number
    first = _builder.get().insert_element(_vector_type(element, lanes)(ir.Undefined), number.ir, I32(0))
    return Value(first).take_lanes([0] * lanes)


def iota(element: Any, lanes: int) -> Value:
    return Value(_vector_type(element, lanes)(list(range(lanes)) if lanes > 1 else 0))


def select(condition: Value, chosen: Number, otherwise: Number) -> Value:
    return Value(_builder.get().select(condition.ir, *(value.ir for value in _broadcast(chosen, otherwise))))


def _extreme(beats: Callable[[Number, Number], Any]) -> Callable[[Number, Number], Number]:
    def apply(a: Number, b: Number) -> Number:
        wins = beats(a, b)
        return select(wins, a, b) if isinstance(wins, Value) else a if wins else b

    return apply


larger, smaller = _extreme(operator.gt), _extreme(operator.lt)
"""Both give their second argument when either is NaN."""


@dataclass(frozen=True)
class Memory:
    pointer: Any
    element: Any

    def _address(self, position: Number, lanes: int) -> Any:
        builder = _builder.get()
        address = builder.gep(builder.bitcast(self.pointer, self.element.as_pointer()), [splat(position).ir])
        return builder.bitcast(address, _vector_type(self.element, lanes).as_pointer())

    def after(self, position: Number, element: Any = None) -> "Memory":
        return Memory(self._address(position, 1), element or self.element)

    def load(self, position: Number, lanes: int = 1) -> Value:
        return Value(_builder.get().load(self._address(position, lanes), align=1))

    def store(self, position: Number, value: Value) -> None:
        _builder.get().store(value.ir, self._address(position, value.lanes), align=1)

    def prefetch(self, position: Number) -> None:
        """A hint, which is harmless at any address."""
        builder = _builder.get()
        address = builder.bitcast(self._address(position, 1), I8.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, I32, I32, I32])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, I32(0), I32(3), I32(1)])


class Variable:
    """Values that change as a loop runs."""

    def __init__(self, *initial: Number) -> None:
        builder = _builder.get()
        values = [value if isinstance(value, Value) else splat(value) for value in initial]
        with builder.goto_entry_block():
            self._slots = [builder.alloca(value.ir.type) for value in values]
        self.set(*values)

    def get(self) -> State:
        return tuple(Value(_builder.get().load(slot)) for slot in self._slots)

    def set(self, *values: Value) -> None:
        for slot, value in zip(self._slots, values, strict=True):
            _builder.get().store(value.ir, slot)


def branch(condition: Value) -> Iterator[bool]:
    """A run-time `if`: the body of `for holds in branch(...)` is compiled once for True and once for False."""
    with _builder.get().if_else(condition.ir) as blocks:
        for holds, block in zip((True, False), blocks, strict=True):
            with block:
                yield holds


def loop(start: Number, stop: Number, step: int = 1) -> Iterator[Value]:
    """The body of `for i in loop(...)` is compiled once, and repeats at run time."""
    builder, counter = _builder.get(), Variable(start)
    head, body, after = (builder.append_basic_block(name) for name in ("head", "body", "after"))
    builder.branch(head)
    builder.position_at_end(head)
    (position,) = counter.get()
    builder.cbranch((position < stop).ir, body, after)
    builder.position_at_end(body)
    yield position
    counter.set(position + step)
    # These loops are short or already wide: LLVM's unrolling would only add set-up and compile time.
    module = builder.module
    hints = ir.MDValue(module, [], name=str(len(module.metadata)))
    hints.operands = (hints, module.add_metadata(["llvm.loop.disable_nonforced"]))
    builder.branch(head).set_metadata("llvm.loop", hints)
    builder.position_at_end(after)


def repeat(count: Number) -> Iterator[Number]:
    """A loop from 0 that is unrolled when `count` is a constant."""
    return loop(0, count) if isinstance(count, Value) else iter(range(count))


def vector_loop(count: Number, widths: Sequence[int], slack: Number = 0) -> Iterator[tuple[Value, int]]:
    """Cover `count` elements with vectors of each width in turn, then one by one. Yields position and lanes.

    The narrowest vector may run up to `slack` elements past the end, which usually leaves nothing for the scalars.
    """
    done: Number = 0
    for lanes in widths:
        reach = count + smaller(slack, lanes - 1) if lanes == widths[-1] else count
        stop = reach & -lanes  # Rounded down to a multiple of the width, which is a power of two.
        for position in loop(done, stop, lanes):
            yield position, lanes
        done = stop
    if isinstance(slack, Value) or slack < widths[-1] - 1:
        for position in loop(done, count):
            yield position, 1
