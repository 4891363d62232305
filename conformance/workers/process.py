"""The main process's handle on one worker: start it, open channels to its children, learn how they died."""

import contextlib
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from conformance.workers.wire import Channel

GUARD_FILE = Path(__file__).with_name("guard.py")
_TAIL_BYTES = 4096
_ENDING_SECONDS = 5
_BUFFER_BYTES = 200_000
"""Fits all the calls that are sent ahead. With less, we could block in sending while the child blocks in replying."""


class Died(Exception):
    """The other side closed the channel."""


class Launch(NamedTuple):
    """What a new guard is given."""

    python: str
    scratch: str
    environment: Mapping[str, str]
    link: int
    stdin: int
    stdout: int
    """The guard's ends of the control socket and of two pipes. Standard error shares the second."""
    not_inherited: Sequence[int]
    """Our own ends, which a copy of this process must close."""


Launcher = Callable[[Launch], int]
"""Starts `guard.py` in a session of its own, and returns its process id."""


def spawn(launch: Launch) -> int:
    link = 1 + max(launch.link, launch.stdin, launch.stdout)
    copies = ((launch.stdin, 0), (launch.stdout, 1), (launch.stdout, 2), (launch.link, link))
    return os.posix_spawn(
        launch.python,
        [launch.python, str(GUARD_FILE), str(link), launch.scratch],
        launch.environment,
        file_actions=[(os.POSIX_SPAWN_DUP2, *copy) for copy in copies],
        setsid=True,
    )


class Process:
    def __init__(self, python: str, environment: Mapping[str, str], launcher: Launcher = spawn) -> None:
        self.scratch = tempfile.mkdtemp(prefix="conformance-")
        ours, theirs = socket.socketpair()
        self.control = Channel(ours, self.scratch, carries_sockets=True)
        self.tail = b""
        """The last of what the worker printed. The rest is dropped as it comes."""
        variables = {**os.environ, "TMPDIR": self.scratch, **environment}
        if search_path := variables.get("PYTHONPATH"):
            variables["PYTHONPATH"] = os.pathsep.join(str(Path(p).absolute()) for p in search_path.split(os.pathsep))
        (stdin, lifeline), (output, stdout) = os.pipe(), os.pipe()
        self._lifeline, self._output = os.fdopen(lifeline, "wb", 0), os.fdopen(output, "rb", 0)
        self._status: int | None = None
        try:
            own = (ours.fileno(), lifeline, output)
            self._guard = launcher(Launch(python, self.scratch, variables, theirs.fileno(), stdin, stdout, own))
        finally:
            theirs.close()
            os.close(stdin)
            os.close(stdout)
        self._drainer = threading.Thread(target=self._drain, daemon=True)
        self._drainer.start()

    def _drain(self) -> None:
        with self._output as output:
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
        # The pipe ends when the guard does. Closing first would make the guard lose the worker's own status.
        self._drainer.join(_ENDING_SECONDS)
        self.close()
        code = self._wait()
        return 128 - code if code > 128 else code  # The guard reports signal N as 128 + N.

    def _wait(self) -> int:
        if self._status is None:
            try:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._guard, 0)[1])
            except ChildProcessError:
                self._status = 0  # Where the caller ignores SIGCHLD, no status is kept.
        return self._status

    def kill(self) -> None:
        """Safe from any thread. Whoever waits for an answer sees the worker die."""
        self._lifeline.close()

    def close(self) -> None:
        self.kill()
        self._wait()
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
