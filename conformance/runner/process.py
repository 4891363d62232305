"""The main process's handle on one worker: start it, open channels to its children, learn how they died."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any, Protocol

from conformance.runner.wire import Channel

GUARD_FILE = Path(__file__).with_name("guard.py")
_TAIL_BYTES = 4096
_BUFFER_BYTES = 200_000
"""Fits a whole batch of prefetched calls. With less, we could block in sending while the child blocks in replying."""


class Died(Exception):
    """The other side closed the channel."""


class Guard(Protocol):
    """What is used of `subprocess.Popen`."""

    stdin: IO[bytes] | None
    stdout: IO[bytes] | None

    def wait(self, timeout: float | None = None) -> int: ...


class Process:
    def __init__(self, python: str, environment: Mapping[str, str]) -> None:
        self.scratch = tempfile.mkdtemp(prefix="conformance-")
        ours, theirs = socket.socketpair()
        self.control = Channel(ours, self.scratch, carries_sockets=True)
        self.tail = b""
        """The last of what the worker printed. The rest is dropped as it comes."""
        inherited = dict(os.environ)
        if search_path := inherited.get("PYTHONPATH"):
            inherited["PYTHONPATH"] = os.pathsep.join(str(Path(p).absolute()) for p in search_path.split(os.pathsep))
        with theirs:
            self._guard = self._start_guard(python, theirs, {**inherited, "TMPDIR": self.scratch, **environment})
        self._drainer = threading.Thread(target=self._drain, daemon=True)
        self._drainer.start()

    def _start_guard(self, python: str, link: socket.socket, environment: Mapping[str, str]) -> Guard:
        return subprocess.Popen(
            [python, str(GUARD_FILE), str(link.fileno()), self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            cwd=self.scratch,
            env=environment,
            pass_fds=[link.fileno()],
            start_new_session=True,
        )

    def _drain(self) -> None:
        assert self._guard.stdout
        with self._guard.stdout as output:
            while chunk := output.read(1 << 16):
                self.tail = (self.tail + chunk)[-_TAIL_BYTES:]

    def open_channel(self) -> Channel:
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        with theirs:
            try:
                socket.send_fds(self.control.socket, [b"c"], [theirs.fileno()])
            except ConnectionError as error:
                raise Died from error
        return Channel(ours, self.scratch)

    def status(self) -> int:
        """How a worker that has closed its channel ended; negative for a signal."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._guard.wait(5)
        self.close()
        code = self._guard.wait()
        return 128 - code if code > 128 else code  # The guard reports signal N as 128 + N.

    def kill(self) -> None:
        """Safe from any thread. Whoever waits for an answer sees the worker die."""
        assert self._guard.stdin
        self._guard.stdin.close()

    def close(self) -> None:
        self.kill()
        self._guard.wait()
        self._drainer.join(1)
        self.control.close()
        with contextlib.suppress(OSError):
            Path(self.scratch).rmdir()


def ask(channel: Channel, message: dict[str, Any], timeout: float) -> dict[str, Any]:
    """Raises `Died` or `TimeoutError`."""
    send(channel, [message], timeout)
    return receive(channel)


def send(channel: Channel, messages: Iterable[dict[str, Any]], timeout: float) -> None:
    """Does not raise if the worker is dead: `receive` does, after the replies that the worker sent first."""
    channel.socket.settimeout(timeout)
    with contextlib.suppress(ConnectionError):
        channel.send(*messages)


def receive(channel: Channel) -> dict[str, Any]:
    try:
        return channel.receive()
    except (EOFError, ConnectionError) as error:
        raise Died from error


def ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    names = {known.value: known.name for known in signal.Signals}
    return f"was killed by {names.get(-status, -status)}"
