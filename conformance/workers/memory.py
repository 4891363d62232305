"""What a worker does to memory, so that a kernel which reads what is not its own gives itself away.

Workers load this file by path, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator

import numpy as np

M_PERTURB = -6
"""glibc's `mallopt` option that fills each block as it is allocated and freed."""
_CACHED_SIZES, _CACHED_BLOCKS = range(24, 1033, 16), 8
"""glibc keeps a few freed blocks of these sizes for each thread, and hands them out unfilled."""


def guarded(x: np.ndarray, guard: int) -> np.ndarray:
    """A copy of `x` in the middle of a buffer that is full of `guard`."""
    buffer = np.full(x.size + 8192, guard % 100 if x.itemsize == 1 else guard, x.dtype)
    # Frameworks share only memory that is aligned to 64 bytes.
    offset = 4096 * x.itemsize + -buffer.ctypes.data % 64
    inside = np.ndarray(x.shape, x.dtype, buffer, offset)
    inside[...] = x
    return inside


@functools.cache
def _libc() -> ctypes.CDLL:
    """Its calls keep the GIL: to let go of it takes longer than they do."""
    libc = ctypes.PyDLL(None)
    libc.malloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    return libc


@contextlib.contextmanager
def littered(byte: int) -> Iterator[None]:
    """Within it, newly allocated memory holds this byte and not the zeros of a fresh page, as far as libc allows."""
    libc = _libc()
    perturb = getattr(libc, "mallopt", lambda option, value: None)
    perturb(M_PERTURB, byte ^ 0xFF)
    for size in _CACHED_SIZES:
        for block in [libc.malloc(size) for _ in range(_CACHED_BLOCKS)]:
            ctypes.memset(block, byte, size)
            libc.free(block)
    try:
        yield
    finally:
        perturb(M_PERTURB, 0)
