"""Memory for outputs. New pages cost more to map and clear than a pad costs to run, so two freed blocks are kept."""

import math
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from conformance.core.dtypes import Array, Shape

LARGE_BYTES = 1 << 18
KEPT_BYTES = 1 << 27
"""A larger block goes back to the system at once."""
_CACHE_LINE = 64

_spare: deque[Array] = deque(maxlen=2)


class _Lease:
    """Returns a block for reuse. It is the base of an output and of all its views, so it dies with the last of them."""

    def __init__(self, block: Array) -> None:
        self._block, self._spare = block, _spare
        self.__array_interface__ = block.__array_interface__

    def __del__(self) -> None:
        self._spare.append(self._block)


def allocate(shape: Shape, dtype: np.dtype[Any]) -> Array:
    size = math.prod(shape) * dtype.itemsize
    if size < LARGE_BYTES:
        return np.empty(shape, dtype)
    block = _take_block(size)
    return (np.asarray(_Lease(block)) if size <= KEPT_BYTES else block).view(dtype).reshape(shape)


def _take_block(size: int) -> Array:
    # Each step on the deque is atomic. A lock could deadlock, as the collector may end a lease at any point.
    with suppress(IndexError):
        for _ in range(len(_spare)):
            block = _spare.popleft()
            if len(block) == size:
                return block
            _spare.append(block)
    # Aligned, so that no vector straddles two cache lines.
    block = np.empty(size + _CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % _CACHE_LINE :][:size]
