"""Compiling a kernel once: one signature, no GIL, and a disk cache that is allowed to fail."""

import hashlib
import os
import threading
import types
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from conformance.core.interruption import uninterrupted

Kernel: TypeAlias = Callable[..., Any]
F = TypeVar("F", bound=Kernel)

INT = numba.int64
FLOAT = numba.float64
SOURCE = numba.types.Array(numba.uint8, 1, "C", readonly=True)
"""Tensors cross as bytes, so that one compiled kernel serves read-only inputs and several dtypes."""
TARGET = numba.uint8[::1]
SUMS = numba.float64[::1]
LIST = numba.int64[::1]
TABLE = numba.int64[:, ::1]

_compiling = threading.RLock()
# A child must not inherit Numba's compiler lock from a thread that it does not have.
os.register_at_fork(before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release)


def part(function: F) -> F:
    """Compiles a function that only kernels call, to be inlined into them."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(F, numba.njit(error_model="numpy", **options)(function))


def compiled(function: Kernel, variant: str, *arguments: Any) -> Kernel:
    """The kernel for these argument types. `variant` must tell apart those and all that `function` closes over."""
    # Numba's cache misses edits to other files, and processes that add to one index can mix up its entries.
    # A name of its own for each variant and state of the source avoids both.
    named = types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    named.__qualname__ = f"{function.__name__}_{variant}_{_source_digest()}"
    with _compiling, uninterrupted():
        kernel = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(named)
        with suppress(RuntimeError, OSError):  # No directory can be written.
            kernel._cache = _OptionalCache(named)
        kernel.compile(arguments)
        kernel.disable_compile()
    return cast(Kernel, kernel)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A full disk or a damaged file costs a compilation, never the run.

    Numba's `cache=True` raises on both, and never hits for our kernels. This class relies on Numba's private methods,
    so pyproject.toml bounds the version and tests/kernels/test_runtime.py checks them.
    """

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # The default adds a pickle of the closure, which differs between processes when it holds kernel parts.
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The default first imports all of Numba's library, which takes a second and which no kernel links to.
            return self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


@cache
def _source_digest() -> str:
    here = Path(__file__).parent
    sources = [path.read_bytes() for path in [*sorted(here.glob("*.py")), here.parent / "task.py"]]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:10]
