"""The one way to keep a worker: start it, pass messages to its child, and replace the child when it dies or grows."""

import re
import signal
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from conformance.core.errors import BadInput, RunError
from conformance.programs import scripts
from conformance.workers import wire
from conformance.workers.advice import cannot_start, cannot_use_gpu
from conformance.workers.process import Died, Launcher, Process, ask, ending, receive, send, spawn
from conformance.workers.targets import Target

DEFAULT_TIMEOUT = 60.0
START_TIMEOUT = 600.0
QUIET_THREADS = {"OMP_WAIT_POLICY": "PASSIVE"}
"""Idle OpenMP threads otherwise spin, which makes a tiny call take tens of milliseconds on a busy machine."""
_GROWTH_BYTES = 600 << 20
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

Message = dict[str, Any]


@dataclass(frozen=True)
class Death:
    """A child died or hung before it replied. It has been ended, and the next message starts another."""

    verdict: Literal["crash", "timeout"]
    reason: str
    is_confirmed: bool = False
    """A hang as the first call of a fresh child. To ask again would only wait for it a second time."""


class Supervisor:
    """Use it from one thread at a time. Only `abort` may come from another."""

    def __init__(
        self, target: Target, timeout: float, launcher: Launcher = spawn, tuning: Mapping[str, str] = QUIET_THREADS
    ) -> None:
        self.target, self.timeout, self._launcher, self._tuning = target, timeout, launcher, tuning
        self.options = target.options
        """With the opset filled in, once started."""
        self.facts: Message = {}
        """`version`, `numpy`, `python`, `devices`, `faults` and `settings`."""
        self.forks = target.framework.forks and target.options.device == "cpu"
        """Whether a fresh child costs a fork, and not an import."""
        self.children_ended = 0
        """Messages that were sent before this last rose will never be answered."""
        self.process: Process | None = None
        self._channel: wire.Channel | None = None
        self._is_used = self._aborted = False
        self._first_peak: int | None = None
        """The child's peak memory after its first call, in bytes."""

    def start(self, apis: Sequence[str] = ()) -> dict[str, Message | None]:
        """Returns an entry for each of the APIs that the installed version has: its signature, if that can be read."""
        try:
            self.send([{"do": "signatures", "apis": list(apis)}], START_TIMEOUT)
            reply = self._checked(receive(self._open_channel))
        except BaseException as error:
            failure = self._cannot_start(error) if isinstance(error, Died | TimeoutError) else error
            self.close()
            raise failure from None
        self._is_used = False
        self.facts["settings"] = reply["settings"]
        return dict(reply["signatures"])

    def send(self, messages: Sequence[Message], seconds: float = 0) -> None:
        """Each reply may then take so many seconds, or else the timeout."""
        if self._channel is None:
            try:
                self._start_child()
            except (Died, TimeoutError) as error:
                raise self._cannot_start(error) from None
        self._is_used = True
        send(self._open_channel, messages, seconds or self.timeout)

    def receive(self, seconds: float = 0) -> Message | Death:
        """The reply to the oldest message that has none yet. `seconds` replaces the time that `send` allowed it."""
        if seconds:
            self._open_channel.socket.settimeout(seconds)
        try:
            reply = self._checked(receive(self._open_channel))
        except TimeoutError:
            waited = self._open_channel.socket.gettimeout()
            self._end_child()
            return Death("timeout", f"no answer in {waited:g} s")
        except Died:
            if (status := self._end_child(died=True)) == -signal.SIGKILL:
                raise RunError(f"{self.target.name}: the worker was killed, probably for lack of memory") from None
            return Death("crash", f"the process {ending(status)}")
        return reply

    def ask(self, message: Message, seconds: float = 0) -> Message | Death:
        self.send([message], seconds)
        return self.receive()

    def limit_growth(self, reply: Message) -> None:
        """Replaces a child that has grown much since its first such reply."""
        self._first_peak = self._first_peak or reply["peak_bytes"]
        if reply["peak_bytes"] > self._first_peak + _GROWTH_BYTES:
            self.refresh()

    def refresh(self) -> None:
        """Makes the next message the first of a new child."""
        if self._is_used:
            self._end_child()

    def abort(self) -> None:
        self._aborted = True
        if process := self.process:
            process.kill()

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        if self.process:
            self.process.close()
        self.process = self._channel = self._first_peak = None

    @property
    def _open_channel(self) -> wire.Channel:
        assert self._channel
        return self._channel

    def _checked(self, reply: Message) -> Message:
        if "fault" in reply:
            raise RunError(f"{self.target.name}: our own code failed in the worker:\n{reply['fault']}")
        return reply

    def _start_worker(self) -> Process:
        framework = self.target.framework
        try:
            environment = {**self._tuning, **framework.environment, **framework.dialect(self.options).environment}
        except ValueError as error:
            raise BadInput(str(error)) from None
        self.process = process = Process(self.target.python, environment, self._launcher)
        if self._aborted:
            raise RunError("interrupted")
        driver = framework.driver and str(framework.driver)
        start = {"protocol": wire.PROTOCOL, "module": framework.module, "driver": driver, "forks": self.forks}
        opset = self._started(process.control, start | {"options": asdict(self.options)})["opset"]
        self.options = replace(self.options, opset=self.options.opset or opset)
        self.dialect = framework.dialect(self.options)
        self.facts |= self._started(process.control, {"source": scripts.prelude(self.dialect)})
        return process

    def _start_child(self) -> None:
        self._channel = (self.process or self._start_worker()).open_channel()
        request = {"do": "prepare", "source": self.dialect.setup, "device": self.options.device}
        self.facts |= self._started(self._channel, request)
        if "no_gpu" in self.facts:
            raise RunError(cannot_use_gpu(self.target, **self.facts.pop("no_gpu")))

    def _started(self, channel: wire.Channel, request: Message) -> Message:
        reply = ask(channel, request, START_TIMEOUT)
        if "fault" in reply:
            process = self.process
            self.close()  # Which waits for the last of what it printed.
            raise RunError(cannot_start(self.target, reply["fault"], printed_by(process)))
        return reply

    def _cannot_start(self, error: Exception) -> RunError:
        process = self.process
        status = self._end_child(died=isinstance(error, Died))
        end = ending(status) if isinstance(error, Died) else "hung"
        return RunError(cannot_start(self.target, f"the worker {end}\n{printed_by(process)[-1500:]}".strip()))

    def _end_child(self, *, died: bool = False) -> int:
        """Ends the child, or the whole worker where nothing forks. Returns the status that it died with, if it did."""
        process, channel = self.process, self._channel
        self._is_used, self.children_ended = False, self.children_ended + 1
        if process is None:
            return 0
        if self.forks and channel:
            try:
                status: int = ask(process.control, {}, START_TIMEOUT)["status"]
            except (Died, TimeoutError):
                died = True
            else:
                channel.close()
                self._channel = self._first_peak = None
                return status
        status = process.status() if died else 0
        self.close()
        if self._aborted:
            raise RunError("interrupted")
        return status


def printed_by(process: Process | None) -> str:
    return without_colours(process.tail.decode(errors="replace")).strip() if process else ""


def without_colours(words: str) -> str:
    return _ESCAPES.sub("", words)
