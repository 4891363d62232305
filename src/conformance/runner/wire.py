"""Messages between the main process and a worker: JSON, followed by the bytes of any arrays in it.

Workers load this file by path, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import json
import math
import socket
import struct
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PROTOCOL = 1
MAPPED_BYTES = 1 << 22
"""Larger arrays travel as files in the scratch directory, which the reader maps."""
_LENGTH = struct.Struct("<Q")


def send(channel: socket.socket, message: dict[str, Any], scratch: str) -> None:
    blobs = []

    def describe(array: Any) -> dict[str, Any]:
        described = {"__array__": array.dtype.str, "shape": array.shape}
        if array.nbytes <= MAPPED_BYTES:
            blobs.append(array.tobytes())
            return described
        with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
            file.write(np.ascontiguousarray(array).data)
        return {**described, "file": Path(file.name).name}

    header = json.dumps(message, default=describe).encode()
    channel.sendall(b"".join([_LENGTH.pack(len(header)), header, *blobs]))


def receive(channel: socket.socket, scratch: str) -> dict[str, Any]:
    """Raises `EOFError` when the other side is gone."""

    def load(item: dict[str, Any]) -> Any:
        if "__array__" not in item:
            return item
        dtype, shape = np.dtype(item["__array__"]), tuple(item["shape"])
        if "file" not in item:
            return np.frombuffer(_read(channel, math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
        path = Path(scratch, item["file"])
        mapped = np.memmap(path, dtype, "c", shape=shape)
        path.unlink()
        return np.asarray(mapped)

    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    message: dict[str, Any] = json.loads(_read(channel, length), object_hook=load)
    return message


def _read(channel: socket.socket, count: int) -> bytearray:
    buffer = bytearray(count)
    rest = memoryview(buffer)
    while rest:
        received = channel.recv_into(rest)
        if not received:
            raise EOFError
        rest = rest[received:]
    return buffer
