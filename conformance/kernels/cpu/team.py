"""Running a kernel on all threads: its items are cut into pieces, which the threads take from a `board`.

A long job runs in rounds, and Ctrl-C and timeouts are noticed between them.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.interruption import checkpoint, uninterrupted
from conformance.kernels.cpu import board
from conformance.kernels.cpu.board import TENSORS, KernelForm
from conformance.kernels.cpu.jit import Kernel
from conformance.kernels.cpu.processor import CACHE_LINE
from conformance.kernels.cpu.threads import helpers, thread_count

ROUND_NS = 100_000_000
"""How long a thread works between two looks at Ctrl-C."""
NO_TENSOR = np.empty(0, np.uint8)


class Grain(NamedTuple):
    """How finely a round is cut. With several pieces each, a thread that starts late delays no other."""

    nanoseconds: int
    """Handing over a shorter piece costs more than it saves."""
    pieces_per_thread: int


NATIVE = Grain(10_000, 16)
THROUGH_PYTHON = Grain(150_000, 4)


class _Team:
    def __init__(self, helper_count: int) -> None:
        self.lock = threading.Lock()
        self.board = np.zeros(board.WORDS, np.int64)
        self._scratch = NO_TENSOR
        self._is_watching = [False] * helper_count
        self._leaving = threading.Lock()
        """Held by a helper that is about to sleep and by the caller who calls it, so that neither misses the other."""

    def scratch(self, bytes_each: int) -> Array:
        if len(self._scratch) < (needed := (len(self._is_watching) + 1) * bytes_each):
            self._scratch = np.zeros(needed, np.uint8)
        return self._scratch

    def rounds(self, items: int, nanoseconds: int, grain: Grain) -> Iterator[tuple[int, int, int]]:
        """The first item, the last and the number of pieces of each round, with the helpers called to it."""
        threads, check = len(self._is_watching) + 1, checkpoint()
        rounds = max(min(nanoseconds // (ROUND_NS * threads) + 1, items // threads), 1)
        pieces = min(items // rounds, nanoseconds // grain.nanoseconds, threads * grain.pieces_per_thread)
        pieces = max(pieces, 1) if threads > 1 else 1
        for number in range(rounds):
            check()
            if pieces > 1:
                self._call_helpers(min(pieces, threads) - 1)
            yield items * number // rounds, items * (number + 1) // rounds, pieces

    def _call_helpers(self, count: int) -> None:
        """They stay until the round is on the board, however long the caller takes to put it there."""
        watcher = board.watcher()
        with self._leaving:
            self.board[board.ANNOUNCED] = True
            for place in range(count):
                if not self._is_watching[place]:
                    helpers().submit(partial(self._watch, watcher, place))
                    self._is_watching[place] = True

    def _watch(self, watcher: Kernel, place: int) -> None:
        while True:
            watcher(self.board, place + 1)
            with self._leaving:
                if not self.board[board.ANNOUNCED] and not self.board[board.UNCLAIMED]:
                    self._is_watching[place] = False
                    return


@cache
def _team() -> _Team:
    return _Team(helpers().count if thread_count() > 1 else 0)


os.register_at_fork(after_in_child=_team.cache_clear)


def _with_a_team(work: Callable[[_Team], None]) -> None:
    """A second caller works alone, as the helpers are busy."""
    team = _team()
    is_free = team.lock.acquire(blocking=False)
    try:
        work(team if is_free else _Team(0))
    finally:
        if is_free:
            team.board[board.ANNOUNCED] = False  # Ctrl-C may have come between announcing a round and starting it.
            team.lock.release()


@dataclass(frozen=True, eq=False)
class VectorPlan:
    form: KernelForm
    numbers: Array
    items: int
    scratch_bytes: int
    nanoseconds: int
    """A guess at the time for all items on one thread."""

    @cached_property
    def kernel(self) -> Kernel:
        return board.vector_kernel(self.form)

    def run(self, *tensors: Array) -> None:
        """The tensors are flat bytes."""
        kernel, own, given = self.kernel, self.scratch_bytes + CACHE_LINE, (*tensors, *[NO_TENSOR] * TENSORS)[:TENSORS]

        def work(team: _Team) -> None:
            scratch = team.scratch(own)
            for first, last, pieces in team.rounds(self.items, self.nanoseconds, NATIVE):
                kernel(team.board, *given, self.numbers, scratch, own, first, last, pieces)

        _with_a_team(work)


def spread(run: Callable[[int, int], None], count: int, nanoseconds: int) -> None:
    """Calls `run(first, last)` on pieces that cover `range(count)`. `nanoseconds` is a guess at the time for all."""

    def work(team: _Team) -> None:
        for first, last, pieces in team.rounds(count, nanoseconds, THROUGH_PYTHON):
            if pieces == 1:
                run(first, last)
                continue
            edges = [first + (last - first) * number // pieces for number in range(pieces + 1)]
            with uninterrupted():
                board.share_out(team.board, [partial(run, *pair) for pair in itertools.pairwise(edges)])

    _with_a_team(work)


class ScalarPlan(NamedTuple):
    """A general kernel. It takes two tensors, the first item and the last, and then `arguments`."""

    kernel: Kernel
    items: int
    nanoseconds: int
    arguments: tuple[Any, ...]

    def run(self, x: Array, out: Array) -> None:
        """The tensors are flat bytes."""
        spread(lambda first, last: self.kernel(x, out, first, last, *self.arguments), self.items, self.nanoseconds)


def spread_groups(run: Callable[[int, int], None], groups: int, size: int, nanoseconds: int) -> None:
    """As `spread` over `groups * size` items, but the `size` items of a group are done one after another."""
    check, step = checkpoint(), max(groups * size * ROUND_NS // max(nanoseconds, 1), 1)
    if step >= size:
        spread(lambda first, last: run(first * size, last * size), groups, nanoseconds)
        return

    def part_of_each(start: int, first: int, last: int) -> None:
        for group in range(first, last):
            run(group * size + start, group * size + min(start + step, size))

    for start in range(0, size, step):
        check()
        spread(partial(part_of_each, start), groups, groups * ROUND_NS)
