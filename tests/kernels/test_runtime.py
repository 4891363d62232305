"""Compiling, caching, threads, forks and the memory of outputs."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from conformance import reference
from conformance.kernels.cpu import outputs, team

POOL = """
import numpy as np
from conformance import reference
assert reference.max_pool(np.arange(2.0**18)[None, None], 2)[0, 0, 5] == 11
"""
SPY = """
from numba.core.dispatcher import Dispatcher
compile, kernels = Dispatcher.compile, []
Dispatcher.compile = lambda self, signature: (kernels.append(self), compile(self, signature))[1]
"""


def python(source, **environment):
    command = [sys.executable, "-c", source]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_the_reference_loads_no_compiler():
    assert python("import sys, conformance.reference; print({'numba', 'cupy'} & set(sys.modules))") == "set()"


def test_numba_has_the_private_methods_that_the_kernel_cache_relies_on():
    source = """
import inspect, numba
from numba.core.caching import FunctionCache
for name in ("_index_key", "_load_overload", "load_overload", "save_overload", "flush"):
    method = getattr(FunctionCache, name, None)
    print(name, method and inspect.signature(method))
print("_cache", type(getattr(numba.njit(lambda: 0), "_cache", None)).__name__)
"""
    assert python(source).splitlines() == [
        "_index_key (self, sig, codegen)",
        "_load_overload (self, sig, target_context)",
        "load_overload (self, sig, target_context)",
        "save_overload (self, sig, data)",
        "flush (self)",
        "_cache NullCache",
    ], "Numba's cache has changed: fit _OptionalCache in kernels/cpu/jit.py to it before raising the version bound"


def test_a_kernel_is_compiled_once_and_again_if_its_files_are_damaged(tmp_path):
    def hits():
        return python(f"{SPY}{POOL}print(len(kernels[0].stats.cache_hits))", NUMBA_CACHE_DIR=str(tmp_path))

    assert [hits(), hits()] == ["0", "1"]
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert hits() == "0"


@pytest.mark.parametrize("broken", ["_CacheLocator.ensure_cache_path", "IndexDataCacheFile._open_for_write"])
def test_kernels_run_when_the_cache_cannot_be_written(broken, tmp_path):
    refusal = f"from numba.core import caching\ndef refuse(*_): raise PermissionError\ncaching.{broken} = refuse\n"
    python(refusal + POOL, NUMBA_CACHE_DIR=str(tmp_path))
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_forked_child_gets_threads_of_its_own():
    source = """
import os, threading
from conformance.kernels.cpu.team import spread
meeting = threading.Barrier(2, timeout=60)
spread(lambda *_: meeting.wait(), 2, 10**7)
if os.fork() == 0:
    spread(lambda *_: meeting.wait(), 2, 10**7)
    print("both threads ran", flush=True)
    os._exit(0)
os.wait()
"""
    assert python(source, NUMBA_NUM_THREADS="2") == "both threads ran"


def test_a_helper_waits_for_a_caller_who_is_slow_to_start_the_round():
    source = """
import threading, time
from conformance.kernels.cpu import board, team
share_out = board.share_out
board.share_out = lambda *given: (time.sleep(0.5), share_out(*given))
meeting = threading.Barrier(2, timeout=60)
team.spread(lambda *_: meeting.wait(), 2, 10**7)
print("both threads ran")
"""
    assert python(source, NUMBA_NUM_THREADS="2") == "both threads ran"


def test_the_helpers_of_a_vector_kernel_go_to_sleep_and_a_forked_child_has_its_own():
    source = f"""
import os, threading, time
from conformance.kernels.cpu import team

def pool_and_rest():
    exec({POOL.replace("18", "22")!r})
    while any(team._team()._is_watching):
        time.sleep(0.01)
    print(len(team._team()._is_watching), threading.active_count(), flush=True)

pool_and_rest()
with team._team().lock:  # As if another thread were in a kernel.
    if os.fork() == 0:
        pool_and_rest()
        os._exit(0)
os.wait()
"""
    assert python(source, NUMBA_NUM_THREADS="3").splitlines() == ["2 3", "2 3"]


def test_ctrl_c_inside_the_compiler_is_neither_lost_nor_turned_into_another_error(tmp_path):
    # LLVM calls this hook through ctypes, which swallows what it raises.
    source = f"""
import signal
from numba.core.codegen import CPUCodeLibrary as Library
hook = Library._object_compiled_hook
Library._object_compiled_hook = lambda *given: (signal.raise_signal(signal.SIGINT), hook(*given))
try:{textwrap.indent(POOL, "    ")}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(source, NUMBA_CACHE_DIR=str(tmp_path)) == "interrupted"


LEAST = team.THROUGH_PYTHON.nanoseconds


@pytest.mark.parametrize(("nanoseconds", "count"), [(2 * LEAST - 1, 1), (2 * LEAST, 2), (10**8, 12), (10**9, 48)])
def test_pieces_cover_the_range_once(nanoseconds, count, monkeypatch):
    monkeypatch.setattr(team, "_team", lambda: team._Team(2))
    pieces = []
    team.spread(lambda first, last: pieces.append(range(first, last)), 101, nanoseconds)
    assert len(pieces) == count
    assert sorted(item for piece in pieces for item in piece) == list(range(101))


@pytest.mark.parametrize("nanoseconds", [1, 10**8, 10**10])
def test_the_items_of_a_group_are_done_in_order(nanoseconds):
    done = []
    team.spread_groups(lambda first, last: done.extend(range(first, last)), 5, 30, nanoseconds)
    assert sorted(done, key=lambda item: item // 30) == list(range(150))


@pytest.mark.parametrize("warm", [False, True])
def test_the_reference_works_in_a_thread_that_outlives_the_main_thread(warm):
    source = f"""
import threading

def late():
    threading.main_thread().join()
    exec({POOL.replace("18", "23")!r})
    print("answered")

exec({POOL.replace("18", "23") * warm!r})
threading.Thread(target=late).start()
"""
    assert python(source, NUMBA_NUM_THREADS="2") == "answered"


def test_a_failure_in_one_piece_is_raised_and_no_later_round_starts(monkeypatch):
    monkeypatch.setattr(team, "_team", lambda: team._Team(1))
    ran = []

    def piece(first, last):
        ran.append(1 / first)

    with pytest.raises(ZeroDivisionError):
        team.spread(piece, 10_000, 10_000 * team.ROUND_NS)
    assert len(ran) <= 1


def test_concurrent_callers_get_their_own_answers():
    def is_right(number):
        return (reference.max_pool(np.full((1, 4, 2**19), number, np.float32), 2) == number).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(24)))


def test_an_output_is_recycled_only_when_its_last_view_is_gone():
    def allocate():
        return outputs.allocate((outputs.LARGE_BYTES + 3,), np.dtype(np.int8))

    view = allocate()[5:].reshape(2, -1)
    address = view.ctypes.data - 5
    other = allocate()
    assert not np.shares_memory(other, view)
    del view
    assert allocate().ctypes.data == address
