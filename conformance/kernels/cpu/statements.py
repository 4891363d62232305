"""The statements that go with the expressions of `vectors`: loads and stores, variables, branches and loops."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from llvmlite import ir

from conformance.kernels.cpu.processor import CACHE_LINE
from conformance.kernels.cpu.vectors import (
    I8,
    I32,
    I64,
    Number,
    State,
    Value,
    builder,
    bytes_of,
    emitting,
    larger,
    smaller,
    splat,
    vector_type,
)

PREFETCH_BYTES = 2048


@dataclass(frozen=True)
class Memory:
    pointer: Any
    element: Any

    def _address(self, position: Number, lanes: int) -> Any:
        code = builder()
        address = code.gep(code.bitcast(self.pointer, self.element.as_pointer()), [splat(position).ir])
        return code.bitcast(address, vector_type(self.element, lanes).as_pointer())

    def after(self, position: Number, element: Any = None) -> "Memory":
        return Memory(self._address(position, 1), element or self.element)

    def load(self, position: Number, lanes: int = 1) -> Value:
        return Value(builder().load(self._address(position, lanes), align=1))

    def store(self, position: Number, value: Value) -> None:
        builder().store(value.ir, self._address(position, value.lanes), align=1)

    @property
    def address(self) -> Value:
        return Value(builder().ptrtoint(self.pointer, I64))

    @classmethod
    def at(cls, address: Value, element: Any = I8) -> "Memory":
        return cls(builder().inttoptr(address.ir, element.as_pointer()), element)

    def load_up_to(self, position: Value, lanes: int, limit: Number) -> Value:
        """Reads nothing before 0, or from `limit` on. Those lanes hold no meaning."""
        with builder().goto_entry_block():
            spare = Memory(builder().alloca(vector_type(self.element, lanes)), self.element)
        return self.readable(position, lanes, limit, spare).load(0, lanes)

    def readable(self, start: Value, count: Number, limit: Number, spare: "Memory") -> "Memory":
        """So many elements from `start` on, or a copy in `spare` if some lie before 0 or from `limit` on."""
        address, size = Variable(self.after(start).address), bytes_of(self.element)
        for _ in when((start < 0) | (start + count > limit), usually=False):
            arguments = spare.address, self.address, start * size, count * size, limit * size
            builder().call(_copy_what_exists(builder().module), [splat(each).ir for each in arguments])
            address.set(spare.address)
        return Memory.at(address.get()[0], self.element)

    def load_first(self, position: Number, lanes: int, count: Value, step: int = 1) -> Value:
        """`count` elements that lie `step` apart, and zeros in the other lanes. Nothing beyond them is read."""
        zeros, mask = splat(0, self.element, lanes * step), _first_lanes(lanes, count, step)
        loaded = _masked("load", zeros, zeros.ir.type, self._address(position, zeros.lanes), I32(1), mask.ir, zeros.ir)
        return Value(loaded).take_lanes(range(0, lanes * step, step))

    def store_first(self, position: Number, value: Value, count: Value, step: int = 1) -> None:
        """The first `count` lanes, `step` apart. Nothing else is written."""
        spread = value.take_lanes([lane // step for lane in range(value.lanes * step)])
        address, mask = self._address(position, spread.lanes), _first_lanes(value.lanes, count, step)
        # Some processors are slow to store through a mask.
        for is_whole in branch(count >= value.lanes) if step == 1 else [False]:
            if is_whole:
                self.store(position, value)
            else:
                _masked("store", spread, ir.VoidType(), spread.ir, address, I32(1), mask.ir)

    def gather(self, positions: Value) -> Value:
        vector = vector_type(self.element, positions.lanes)(ir.Undefined)
        for lane in range(positions.lanes):
            vector = builder().insert_element(vector, self.load(positions.take_lanes([lane]).to(I64)).ir, I32(lane))
        return Value(vector)

    def copy_from(self, source: "Memory", count: Number) -> None:
        code = builder()
        into, out_of = (code.bitcast(memory.pointer, I8.as_pointer()) for memory in (self, source))
        memcpy = code.module.declare_intrinsic("llvm.memcpy", [into.type, out_of.type, I64])
        code.call(memcpy, [into, out_of, splat(count * bytes_of(self.element)).ir, ir.IntType(1)(0)])

    def prefetch_ahead(self, position: Number, count: int) -> None:
        """A hint that reading goes on from these elements, which is harmless at any address.

        The processor's own prefetcher misses short rows that are read side by side, and rests while a kernel writes.
        """
        code, position = builder(), position + PREFETCH_BYTES // bytes_of(self.element)
        for line in range(0, count, CACHE_LINE // bytes_of(self.element)):
            address = code.bitcast(self._address(position + line, 1), I8.as_pointer())
            kind = ir.FunctionType(ir.VoidType(), [address.type, I32, I32, I32])
            code.call(code.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, I32(0), I32(3), I32(1)])


def _first_lanes(lanes: int, count: Value, step: int) -> Value:
    ranks = [lanes if lane % step else lane // step for lane in range(lanes * step)]
    mask: Value = Value(vector_type(I32, len(ranks))(ranks)) < smaller(count, lanes).to(I32)
    return mask


def _masked(action: str, like: Value, returns: Any, *arguments: Any) -> Any:
    code, name = builder(), f"llvm.masked.{action}.v{like.lanes}{like.element.intrinsic_name}.p0"
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return code.call(code.module.globals.get(name) or ir.Function(code.module, signature, name), arguments)


def _copy_what_exists(module: Any) -> Any:
    """A function of its own, which keeps its arithmetic out of the loops that so seldom need it."""
    if (name := "copy_what_exists") in module.globals:
        return module.globals[name]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [I64] * 5), name)
    function.linkage = "internal"
    function.attributes.add("noinline")
    with emitting(ir.IRBuilder(function.append_basic_block("entry"))):
        target, source, start, count, limit = map(Value, function.args)
        first, stop = larger(start, 0), smaller(start + count, limit)
        Memory.at(target + first - start).copy_from(Memory.at(source + first), larger(stop - first, 0))
        builder().ret_void()
    return function


class Variable:
    """Values that change as a loop runs."""

    def __init__(self, *initial: Number) -> None:
        code = builder()
        values = [value if isinstance(value, Value) else splat(value) for value in initial]
        with code.goto_entry_block():
            self._slots = [code.alloca(value.ir.type) for value in values]
        self.set(*values)

    def get(self) -> State:
        return tuple(Value(builder().load(slot)) for slot in self._slots)

    def set(self, *values: Value) -> None:
        for slot, value in zip(self._slots, values, strict=True):
            builder().store(value.ir, slot)


def branch(condition: Value, usually: bool | None = None) -> Iterator[bool]:
    """A run-time `if`: the body of `for holds in branch(...)` is compiled once for True and once for False."""
    with builder().if_else(condition.ir, likely=usually) as blocks:
        for holds, block in zip((True, False), blocks, strict=True):
            with block:
                yield holds


def cases(values: Sequence[Value], known: Sequence[tuple[int, ...]]) -> Iterator[Sequence[int | None]]:
    """A run-time `switch`: the body is compiled for each known set of the values, and with Nones for all others."""
    if not known:
        yield [None] * len(values)
        return
    equal = (value.equals(number) for value, number in zip(values, known[0], strict=True))
    for holds in branch(reduce(operator.and_, equal)):
        yield from known[:1] if holds else cases(values, known[1:])


def stepping(start: Number, stop: Number) -> Iterator[tuple[Value, Variable]]:
    """A loop whose body says how far to go on. Yields the position, and the variable to set to the next."""
    cursor = Variable(start)
    for _ in as_long_as(lambda: cursor.get()[0] < stop):
        yield cursor.get()[0], cursor


def when(condition: Value | bool, usually: bool | None = None) -> Iterator[None]:
    """The body of `for _ in when(...)` runs only if the condition holds."""
    if isinstance(condition, Value):
        with builder().if_then(condition.ir, likely=usually):
            yield
    elif condition:
        yield


def as_long_as(condition: Callable[[], Value]) -> Iterator[None]:
    """A run-time `while`."""
    code = builder()
    head, body, after = (code.append_basic_block(name) for name in ("head", "body", "after"))
    code.branch(head)
    code.position_at_end(head)
    code.cbranch(condition().ir, body, after)
    code.position_at_end(body)
    yield
    # These loops are short or already wide: LLVM's unrolling would only add set-up and compile time.
    module = code.module
    hints = ir.MDValue(module, [], name=str(len(module.metadata)))
    hints.operands = (hints, module.add_metadata(["llvm.loop.disable_nonforced"]))
    code.branch(head).set_metadata("llvm.loop", hints)
    code.position_at_end(after)


def loop(start: Number, stop: Number, step: Number = 1) -> Iterator[Value]:
    """The body of `for i in loop(...)` is compiled once, and repeats at run time."""
    for position, cursor in stepping(start, stop):
        yield position
        cursor.set(position + step)


def repeat(count: Number) -> Iterator[Number]:
    """A loop from 0 that is unrolled when `count` is a constant."""
    return loop(0, count) if isinstance(count, Value) else iter(range(count))


def vector_loop(count: Number, widths: Sequence[int], slack: Number = None) -> Iterator[tuple[Value, int]]:
    """Cover `count` elements with vectors of each width in turn, then one by one. Yields position and lanes.

    Vectors may run past the end by less than the narrowest width, and by no more than `slack` if that is given.
    That usually leaves nothing for the scalars.
    """
    reach = count + (widths[-1] - 1 if slack is None else smaller(slack, widths[-1] - 1))
    done: Number = 0
    for lanes in widths:
        stop = reach & -lanes  # Rounded down to a multiple of the width, which is a power of two.
        for position in loop(done, stop, lanes):
            yield position, lanes
        done = stop
    if slack is not None:
        for position in loop(done, count):
            yield position, 1
