"""The statements that go with the expressions of `vectors`: loads and stores, variables, branches and loops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from conformance.kernels.cpu.vectors import I8, I32, Number, State, Value, builder, smaller, splat, vector_type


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

    def prefetch(self, position: Number) -> None:
        """A hint, which is harmless at any address."""
        code = builder()
        address = code.bitcast(self._address(position, 1), I8.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, I32, I32, I32])
        code.call(code.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, I32(0), I32(3), I32(1)])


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


def branch(condition: Value) -> Iterator[bool]:
    """A run-time `if`: the body of `for holds in branch(...)` is compiled once for True and once for False."""
    with builder().if_else(condition.ir) as blocks:
        for holds, block in zip((True, False), blocks, strict=True):
            with block:
                yield holds


def loop(start: Number, stop: Number, step: int = 1) -> Iterator[Value]:
    """The body of `for i in loop(...)` is compiled once, and repeats at run time."""
    code, counter = builder(), Variable(start)
    head, body, after = (code.append_basic_block(name) for name in ("head", "body", "after"))
    code.branch(head)
    code.position_at_end(head)
    (position,) = counter.get()
    code.cbranch((position < stop).ir, body, after)
    code.position_at_end(body)
    yield position
    counter.set(position + step)
    # These loops are short or already wide: LLVM's unrolling would only add set-up and compile time.
    module = code.module
    hints = ir.MDValue(module, [], name=str(len(module.metadata)))
    hints.operands = (hints, module.add_metadata(["llvm.loop.disable_nonforced"]))
    code.branch(head).set_metadata("llvm.loop", hints)
    code.position_at_end(after)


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
