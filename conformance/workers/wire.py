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


class Channel:
    def __init__(self, link: socket.socket, scratch: str, *, carries_sockets: bool = False) -> None:
        self.socket, self._scratch = link, scratch
        # Reading ahead would swallow the byte that a socket is attached to.
        self._reader: Any = link.makefile("rb", 0 if carries_sockets else 1 << 16)

    def close(self) -> None:
        self._reader.close()
        self.socket.close()

    def send(self, *messages: dict[str, Any]) -> None:
        """Sends them all in one write, because waking the other process is slow."""
        self.socket.sendall(b"".join(part for message in messages for part in self._encode(message)))

    def _encode(self, message: dict[str, Any]) -> list[bytes]:
        blobs = []

        def describe(array: Any) -> dict[str, Any]:
            described = {"__array__": array.dtype.str, "shape": array.shape}
            if array.nbytes <= MAPPED_BYTES:
                blobs.append(array.tobytes())
                return described
            with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as file:
                file.write(np.ascontiguousarray(array).data)
            return {**described, "file": Path(file.name).name}

        header = json.dumps(message, default=describe).encode()
        return [_LENGTH.pack(len(header)), header, *blobs]

    def receive(self) -> dict[str, Any]:
        """Raises `EOFError` when the other side is gone."""
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        message: dict[str, Any] = json.loads(self._read(length), object_hook=self._restore_array)
        return message

    def _restore_array(self, item: dict[str, Any]) -> Any:
        if "__array__" not in item:
            return item
        dtype, shape = np.dtype(item["__array__"]), tuple(item["shape"])
        if "file" not in item:
            return np.frombuffer(self._read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
        path = Path(self._scratch, item["file"])
        mapped = np.memmap(path, dtype, "c", shape=shape)
        path.unlink()
        return np.asarray(mapped)

    def _read(self, count: int) -> bytearray:
        buffer = bytearray(count)
        rest = memoryview(buffer)
        while rest:
            received = self._reader.readinto(rest)
            if not received:
                raise EOFError
            rest = rest[received:]
        return buffer
