"""Writing an output in whole cache lines.

An ordinary store first reads its line from memory, which doubles the traffic of a large output. So a kernel writes to
a small stage, and whole lines go from there past the cache. A vector may overrun on the stage, which spares kernels
a loop for the remainder.
"""

from conformance.kernels.cpu.processor import CACHE_LINE
from conformance.kernels.cpu.statements import Memory, Variable, branch, fence, loop, when
from conformance.kernels.cpu.vectors import I8, I64, Number, Value, bytes_of, splat
from conformance.kernels.task import Task

BURST_BYTES = 1024
"""So many lines fit a processor's queue of stores, so it computes on while they drain."""
STREAMED_BYTES = 6 << 20
"""Where the input and output hold less, whoever reads the output next will find it in the cache."""
_NOWHERE = -2 * CACHE_LINE


def goes_past_cache(task: Task) -> bool:
    return task.cells * task.dtype.itemsize >= STREAMED_BYTES


class Stream:
    """Consecutive elements of an output: `seek`, then store `here` and `advance` in turn, and `close` at the end."""

    def __init__(self, output: Memory, stage: Memory, past_cache: Value) -> None:
        self.element, self._itemsize = output.element, bytes_of(output.element)
        self._output, self._stage, self._past_cache = output.after(0, I8), stage.after(0, I8), past_cache
        # In bytes: where the stage's first line belongs in the output, and the part of the stage that is ours.
        self._line, self._start, self._stop = Variable(_NOWHERE), Variable(0), Variable(0)

    def seek(self, position: Value) -> None:
        byte = position * self._itemsize
        (line,), (stop,) = self._line.get(), self._stop.get()
        for _ in when(~(line + stop).equals(byte), usually=False):
            self._drain()
            offset = (self._output.address + byte) & (CACHE_LINE - 1)
            self._line.set(byte - offset)
            self._start.set(offset)
            self._stop.set(offset)

    def here(self) -> Memory:
        return self._stage.after(self._stop.get()[0], self.element)

    def advance(self, count: Number) -> None:
        stop = self._stop.get()[0] + count * self._itemsize
        self._stop.set(stop)
        for _ in when(stop >= BURST_BYTES):
            self._write_whole_lines()

    def close(self) -> None:
        self._drain()
        fence()

    def _write_whole_lines(self) -> None:
        (line,), (start,), (stop,) = self._line.get(), self._start.get(), self._stop.get()
        target, first, last = self._output.after(line), (start + (CACHE_LINE - 1)) & -CACHE_LINE, stop & -CACHE_LINE
        # The rest of that line may be another thread's.
        for _ in when(start > 0, usually=False):
            target.after(start).copy_from(self._stage.after(start), first - start)
        for past_cache in branch(self._past_cache):
            for at in loop(first, last, CACHE_LINE):
                words, into = self._stage.after(at, I64).load(0, CACHE_LINE // 8), target.after(at, I64)
                (into.store_past_cache if past_cache else into.store)(0, words)
        self._stage.store(0, self._stage.load(last, CACHE_LINE))
        self._line.set(line + last)
        self._start.set(splat(0))
        self._stop.set(stop - last)

    def _drain(self) -> None:
        (line,), (start,), (stop,) = self._line.get(), self._start.get(), self._stop.get()
        self._output.after(line + start).copy_from(self._stage.after(start), stop - start)
