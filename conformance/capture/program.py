"""Runs the user's command as their shell would have, and outlives it."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from conformance.core.errors import BadInput

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_WITNESS_SECONDS = 0.3


def run(command: Sequence[str], folder: Path) -> int:
    """Returns its exit status, which is 128 plus the signal's number if one ended it."""
    search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    received: list[int] = []
    with ExitStack() as stack:
        for number in _ENDING:
            if signal.getsignal(number) != signal.SIG_IGN:  # The program inherits that, as under nohup.
                stack.callback(signal.signal, number, signal.signal(number, lambda which, _: received.append(which)))
        witness = stack.enter_context(_witness())
        try:
            program = subprocess.Popen(command, env={**os.environ, "PYTHONPATH": search_path}, close_fds=False)
        except OSError as error:
            hint = f" Write: python {command[0]}" if command[0].endswith(".py") else ""
            raise BadInput(f"cannot run {command[0]}: {error.strerror}.{hint}") from None
        while not _has_ended(program, 0.05):
            if received and _has_ended(witness, _WITNESS_SECONDS):
                witness = stack.enter_context(_witness())
                received.clear()
            while received:
                program.send_signal(received.pop(0))
    return program.returncode if program.returncode >= 0 else 128 - program.returncode


def _witness() -> subprocess.Popen[bytes]:
    """An idle child whose death shows that a signal went to the whole process group, as Ctrl-C does.

    The program has then had that signal already, so it is not passed on.
    """
    waiting = "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); sys.stdin.read()"
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", waiting], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    )


def _has_ended(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None
