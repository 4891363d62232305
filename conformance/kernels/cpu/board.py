"""The board: words in memory over which threads share out a round's pieces, in native code.

Waking a thread takes about as long as a vector kernel runs. So a helper watches the board for a moment after each
piece, and is at hand if another call follows.
"""

import ctypes
import hashlib
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from conformance.core.dtypes import Array
from conformance.core.errors import RunError
from conformance.kernels.cpu.jit import INT, LIST, SOURCE, TARGET, Kernel, compiled
from conformance.kernels.cpu.processor import CACHE_LINE
from conformance.kernels.cpu.statements import Memory, Variable, as_long_as, branch, when
from conformance.kernels.cpu.vectors import I32, I64, Value, builder, emitting, splat

TENSORS = 5
IDLE_LOOKS = 1000
"""A helper offers its core to others so many times before it sleeps, which takes a fraction of a millisecond."""
PATIENT_LOOKS = 100_000
"""The caller looks so many times for the helpers' last pieces before it offers them its core."""

# The board's words. Those that threads change at different times lie on different cache lines.
UNCLAIMED, BACK, ANNOUNCED, DONE, FUNCTION, ARGUMENTS = 0, 1, 2, 16, 32, 33
WORDS = 48
_SIGNATURE = (LIST, *[SOURCE] * TENSORS, LIST, TARGET, INT, INT, INT, INT)
_PIECE = ir.FunctionType(ir.VoidType(), [I64, I64, I64])
"""Takes the board's address, the piece's number and the thread's."""
_PYTHON_PIECE = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 3)


class Piece(NamedTuple):
    """What a kernel's code is given. It makes the items from `first` up to `last`."""

    tensors: Sequence[Memory]
    numbers: Memory
    scratch: Memory
    """This thread's own, and aligned to a cache line."""
    first: Value
    last: Value


class KernelForm(Hashable, Protocol):
    """Everything that a compiled kernel depends on, as a frozen dataclass."""

    def emit(self, piece: Piece) -> None: ...


def _word(board: Memory, position: int) -> Any:
    return board.after(position).pointer


def _look(board: Memory, position: int) -> Value:
    return Value(builder().load_atomic(_word(board, position), "acquire", 8))


def _add(board: Memory, position: int, amount: int) -> Value:
    """Gives the word as it was."""
    return Value(builder().atomic_rmw("add", _word(board, position), I64(amount), "acq_rel"))


def _claims(board: Memory, unclaimed: Value) -> Value:
    """Whether this thread gets a piece. If so, the job stays on the board until that piece is done."""
    outcome = builder().cmpxchg(_word(board, UNCLAIMED), unclaimed.ir, (unclaimed - 1).ir, "acq_rel", "acquire")
    return Value(builder().extract_value(outcome, 1))


def _offer_core() -> None:
    module = builder().module
    builder().call(
        module.globals.get("sched_yield") or ir.Function(module, ir.FunctionType(I32, []), "sched_yield"), []
    )


def _perform(board: Memory, piece: Value, thread: Value) -> None:
    function = builder().inttoptr(board.load(FUNCTION).ir, _PIECE.as_pointer())
    builder().call(function, [board.address.ir, piece.ir, thread.ir])


def _lead(board: Memory, pieces: Value) -> None:
    """The caller takes pieces from the front and the helpers from the back, so each stays in its part of memory."""
    mine = Variable(0)
    board.store(BACK, pieces)
    board.store(DONE, splat(0))
    builder().store_atomic(pieces.ir, _word(board, UNCLAIMED), "release", 8)
    builder().store_atomic(I64(0), _word(board, ANNOUNCED), "release", 8)
    looks = Variable(0)
    for _ in as_long_as(lambda: _look(board, DONE) + mine.get()[0] < pieces):
        unclaimed = _look(board, UNCLAIMED)
        for any_left in branch(unclaimed > 0):
            if any_left:
                for _ in when(_claims(board, unclaimed)):
                    _perform(board, mine.get()[0], splat(0))
                    mine.set(mine.get()[0] + 1)
            else:
                looks.set(looks.get()[0] + 1)
                for _ in when(looks.get()[0] > PATIENT_LOOKS):
                    _offer_core()


def _watch(board: Memory, thread: Value) -> None:
    looks = Variable(0)
    for _ in as_long_as(lambda: looks.get()[0] < IDLE_LOOKS):
        unclaimed = _look(board, UNCLAIMED)
        for any_left in branch(unclaimed > 0):
            if any_left:
                for _ in when(_claims(board, unclaimed)):
                    _perform(board, _add(board, BACK, -1) - 1, thread)
                    _add(board, DONE, 1)
                looks.set(splat(0))
            else:
                _offer_core()
                looks.set(looks.get()[0] + 1)


@cache
def _on_the_board(routine: Callable[[Memory, Value], None]) -> Kernel:
    def emit(context: Any, code: Any, _: Any, given: Any) -> None:
        with emitting(code):
            routine(Memory(context.make_array(LIST)(context, code, given[0]).data, I64), Value(given[1]))

    native = intrinsic(lambda context, board, number: (types.void(LIST, INT), emit))

    def on_the_board(board: Array, number: int) -> None:
        native(board, number)

    return compiled(on_the_board, routine.__name__, LIST, INT)


def watcher() -> Kernel:
    """What a helper runs. It takes the board and the helper's number, from 1."""
    return _on_the_board(_watch)


def share_out(board: Array, pieces: Sequence[Callable[[], None]]) -> None:
    """Runs pieces that are Python functions. After one fails no other starts, and its error is raised here."""
    done, errors = list[int](), list[BaseException]()

    def perform(_board: int, piece: int, _thread: int) -> None:
        try:
            if not errors:
                pieces[piece]()
                done.append(piece)
        except BaseException as error:  # ctypes would print it and go on.
            errors.append(error)

    native = _PYTHON_PIECE(perform)
    # `ctypes.cast` would make a cycle, which keeps the pieces' tensors alive until the collector next runs.
    board[FUNCTION] = ctypes.c_void_p.from_address(ctypes.addressof(native)).value
    _on_the_board(_lead)(board, len(pieces))
    if len(done) < len(pieces):
        raise errors[0] if errors else RunError("a signal's handler cut the reference's work short")


def _piece_function(form: KernelForm, module: Any) -> Any:
    function = ir.Function(module, _PIECE, module.get_unique_name("piece"))
    function.linkage = "internal"
    with emitting(ir.IRBuilder(function.append_basic_block("entry"))):
        address, number, thread = map(Value, function.args)
        arguments = Memory.at(address, I64).after(ARGUMENTS)
        *tensors, numbers, scratch, own_bytes, first, last, pieces = map(arguments.load, range(len(_SIGNATURE) - 1))
        scratch = (scratch + thread * own_bytes + (CACHE_LINE - 1)) & -CACHE_LINE
        start, stop = (first + (last - first) * each // pieces for each in (number, number + 1))
        form.emit(
            Piece([Memory.at(each) for each in tensors], Memory.at(numbers, I64), Memory.at(scratch), start, stop)
        )
        builder().ret_void()
    return function


@cache
def vector_kernel(form: KernelForm) -> Kernel:
    def emit(context: Any, code: Any, _: Any, given: Any) -> None:
        words = [
            value if kind == INT else code.ptrtoint(context.make_array(kind)(context, code, value).data, I64)
            for kind, value in zip(_SIGNATURE, given, strict=True)
        ]
        function = code.ptrtoint(_piece_function(form, code.module), I64)
        with emitting(code):
            board = Memory.at(Value(words[0]), I64)
            for position, word in enumerate([function, *words[1:]], FUNCTION):
                board.store(position, Value(word))
            _lead(board, Value(words[-1]))

    def typing(
        context: Any, board: Any, a: Any, b: Any, c: Any, d: Any, e: Any, numbers: Any,
        scratch: Any, own_bytes: Any, first: Any, last: Any, pieces: Any,
    ) -> Any:  # fmt: skip
        return types.void(*_SIGNATURE), emit

    native = intrinsic(typing)

    def vectorised(
        board: Array, a: Array, b: Array, c: Array, d: Array, e: Array, numbers: Array,
        scratch: Array, own_bytes: int, first: int, last: int, pieces: int,
    ) -> None:  # fmt: skip
        native(board, a, b, c, d, e, numbers, scratch, own_bytes, first, last, pieces)

    return compiled(vectorised, hashlib.sha256(repr(form).encode()).hexdigest()[:16], *_SIGNATURE)
