"""A started target: runs plans in a supervised child, and replaces the child when it dies, hangs or grows."""

import itertools
import math
import re
import signal
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

from conformance.adapters.api import Api
from conformance.adapters.framework import Dialect
from conformance.core.dtypes import Array, Shape, dtype_name, numpy_dtype
from conformance.core.errors import BadInput, RunError
from conformance.core.problem import Output
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.runner import wire
from conformance.runner.advice import cannot_start, cannot_use_gpu
from conformance.runner.process import Died, Process, ask, ending, receive, send
from conformance.runner.targets import Target

DEFAULT_TIMEOUT = 60.0
IN_BACKWARD_PASS = "in the backward pass: "
"""Starts the text of an error that the forward call does not raise."""
START_TIMEOUT = 600.0
_GROWTH_BYTES = 600 << 20
_UNMEASURED = 1 << 62
"""A first peak that marks a child as used, and that no later one can exceed."""
_CALLS_AHEAD, _BYTES_AHEAD = 32, 4096
_REMEMBERED_CALLS, _REMEMBERED_BYTES = 6000, 128 << 20
_GUARDED_BYTES = 64 << 20
"""Guards cost a copy, so larger inputs go without."""
_GPU_FAULT = re.compile(
    r"illegal (memory access|address|instruction)|misaligned address|device-side assert|unspecified launch failure"
    r"|hardware stack error|invalid program counter|launch timed out and was terminated"
    r"|cudaError(Illegal(Address|Instruction)|MisalignedAddress|Assert|LaunchFailure)"
    r"|CUDA_ERROR_(ILLEGAL_(ADDRESS|INSTRUCTION)|MISALIGNED_ADDRESS|ASSERT|LAUNCH_FAILED)"
)
"""CUDA's words for a kernel that died. Frameworks raise them as any refusal, and so does every later call."""
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass(frozen=True)
class Observation:
    answers: tuple[Output | str, ...] = ()
    """What the repeats gave: an output, or an error's text. One entry if they were identical."""
    failure: Literal["crash", "timeout"] | None = None
    reason: str = ""
    inferred: tuple[int | None, ...] | None = None
    """The shape that the framework declared before it ran."""
    modified_input: bool = False
    forward: Output | None = None
    """Beside a gradient: the output that it is the gradient of."""

    @classmethod
    def of_error(cls, words: str) -> Self:
        return cls((_answer({"error": words}),))

    @property
    def output(self) -> Output | None:
        """The first answer, unless something failed."""
        failed = self.failure or any(isinstance(answer, str) for answer in self.answers)
        return None if failed or isinstance(self.answers[0], str) else self.answers[0]


class Request(NamedTuple):
    plan: Plan
    operands: Mapping[str, Array]
    symbolic: Sequence[int] | None = None
    """Given axes, the framework is also asked for the static shape, with these as symbols."""
    repeats: int = 2
    case: str = ""
    """The id of the case, unless the operands are an experiment's."""
    watch_input: bool = False
    """Whether to see if the call changes its inputs."""
    guard: int | None = None
    """A number to put around the inputs in the last repeat, where the framework can be handed that memory."""
    litter: int | None = None
    """A byte other than 0 to fill unused memory with in the last repeat."""

    @property
    def size(self) -> int:
        """Of the operands, in bytes."""
        return sum(array.nbytes for array in self.operands.values())

    def is_same(self, other: "Request") -> bool:
        """The plan and the operands must be the very same objects. The fields after those two need only be equal."""
        return self.plan is other.plan and self.operands is other.operands and self[2:] == other[2:]


class Session:
    """Use it as a context manager, from one thread at a time. Only `abort` may come from another."""

    def __new__(cls, target: Target, timeout: float = DEFAULT_TIMEOUT) -> "Session":
        """A target with an exporter gets a `RoutedSession`, so that no caller can run it without its route."""
        from conformance.runner.routed import RoutedSession

        return super().__new__(RoutedSession if target.route and target.route.exporter else cls)

    def __init__(self, target: Target, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.target, self.framework, self.timeout = target, target.framework, timeout
        self.options = target.options
        """With the opset filled in, once started."""
        self.tuning = {"OMP_WAIT_POLICY": "PASSIVE"}
        """Idle OpenMP threads otherwise spin, which makes a tiny call take tens of milliseconds on a busy machine."""
        self.launch: Callable[[str, Mapping[str, str]], Process] = Process
        """Starts a worker, given the interpreter and the environment."""
        self.facts: dict[str, Any] = {}
        """`version`, `numpy`, `python`, `devices` and `faults`, and for an exporter's route `packages`."""
        self.signatures: dict[str, dict[str, Any] | None] = {}
        """An entry for each API that the installed version has; None where its signature cannot be read."""
        self.forks = target.framework.forks and target.options.device == "cpu"
        """Whether a fresh child costs a fork, and not an import."""
        self.calls = 0
        self._history: list[Request] = []
        self._history_bytes = 0
        self._unanswered: deque[Request] = deque()
        self._process: Process | None = None
        self._channel: wire.Channel | None = None
        self._first_peak: int | None = None
        """The child's peak memory after its first call, in bytes. None while it is fresh."""
        self._aborted = False
        self._known_good: Request | None = None
        """On a GPU, the smallest call that has given an output."""

    def __enter__(self) -> Self:
        offered = [api.name for api in self.framework.apis if api.modes is None or self.options.mode in api.modes]
        try:
            self.signatures = self._ask({"do": "signatures", "apis": offered}, START_TIMEOUT)["signatures"]
        except BaseException as error:
            failure = self._cannot_start(error) if isinstance(error, Died | TimeoutError) else error
            self.close()
            raise failure from None
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def apis(self) -> list[Api]:
        """The declared APIs that the installed version has."""
        return [api for api in self.framework.apis if api.name in self.signatures]

    def run(self, request: Request, *, clean: bool = False) -> Observation:
        """With `clean`, runs in a fresh child."""
        self.calls += 1
        # A call out of turn must not meet a child that one sent ahead may have damaged.
        if clean or (self._unanswered and not self._unanswered[0].is_same(request)):
            self.refresh()
        try:
            if not self._unanswered:
                self._submit([request])
            reply = self._receive()
            self._remember(self._unanswered.popleft())
        except (Died, TimeoutError) as error:
            return self._failed(error)
        for device in reply["devices"]:
            if self.options.device not in (device, device.partition(":")[0]):
                raise RunError(f"{self.target.name}: {request.plan.api} ran on {device}, not on {self.options.device}")
        self._limit_growth(reply["peak_bytes"])
        inferred = None if reply.get("inferred") is None else tuple(reply["inferred"])
        forward = reply["answers"][0].get("forward")
        observation = Observation(
            tuple(map(_answer, reply["answers"])),
            inferred=inferred,
            modified_input=reply["modified"],
            forward=forward and _output(forward),
        )
        return observation if self.options.device == "cpu" else self._after_gpu_call(request, observation)

    @property
    def history(self) -> Sequence[Request]:
        """The latest calls that the present child has answered, in order. It may grow later, and never shrinks."""
        return self._history

    def can_guard(self, request: Request) -> bool:
        """bfloat16 is cast on its way in, and a recipe's glue need not take a framework's own tensors."""
        shareable = self.options.device == "cpu" and dtype_name(request.operands["x"]) != "bfloat16"
        return shareable and request.plan.via == "direct" and request.size <= _GUARDED_BYTES

    def output(self, plan: Plan, operands: Mapping[str, Array]) -> Output | None:
        """One answer, unconfirmed, if there is any."""
        return self.run(Request(plan, operands, repeats=1)).output

    def takes_ahead(self, shape: Shape, dtype: str) -> bool:
        """Whether calls on such an input may be sent ahead. Larger ones could fill the channel in both directions."""
        return self.forks and math.prod(shape) * numpy_dtype(dtype).itemsize <= _BYTES_AHEAD

    def send_ahead(self, requests: Sequence[Request]) -> None:
        """Starts the first of the calls that `run` will be given next, up to any recipe. The child works meanwhile."""
        waiting = requests[len(self._unanswered) : _CALLS_AHEAD]
        self._submit(list(itertools.takewhile(lambda request: request.plan.via == "direct", waiting)))

    def evaluate(self, source: str, **arguments: Any) -> Any:
        """Executes source of ours after the prelude, and returns what its `main(**arguments)` does: JSON and arrays."""
        try:
            return self._ask({"do": "evaluate", "source": source, "arguments": arguments}, START_TIMEOUT)["value"]
        except (Died, TimeoutError) as error:
            raise RunError(f"{self.target.name}: the worker {self._last_words(error)}") from None
        finally:
            self._first_peak = self._first_peak or _UNMEASURED

    def refresh(self) -> None:
        """Make the next call the first of a new child."""
        if self._first_peak is not None or self._unanswered:
            self._end_child()

    def abort(self) -> None:
        self._aborted = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        if self._process:
            self._process.close()
        self._process = self._channel = self._first_peak = None

    def _failed(self, error: Died | TimeoutError) -> Observation:
        if isinstance(error, TimeoutError):
            self._end_child()
            return Observation(failure="timeout", reason=f"no answer in {self.timeout:g} s")
        status = self._end_child(died=True)
        if status == -signal.SIGKILL:
            raise RunError(f"{self.target.name}: the worker was killed, probably for lack of memory") from None
        return Observation(failure="crash", reason=f"the process {ending(status)}")

    def _after_gpu_call(self, request: Request, observation: Observation) -> Observation:
        """Some errors leave CUDA unusable until the process ends, so the worker must not outlive them."""
        errors = [answer for answer in observation.answers if isinstance(answer, str)]
        if not errors:
            if self._known_good is None or request.size < self._known_good.size:
                self._known_good = Request(request.plan, request.operands, repeats=1)
        elif fault := next(filter(_GPU_FAULT.search, errors), None):
            self._end_child()
            return Observation(failure="crash", reason=f"a kernel died on the GPU: {fault}")
        elif not self._still_works():
            self._end_child()
        return observation

    def _still_works(self) -> bool:
        """A library such as cuDNN may report a dead kernel in words of its own, which only another call tells apart."""
        if self._known_good is None:
            return False
        try:
            return "error" not in self._ask(self._message(self._known_good), self.timeout)["answers"][0]
        except (Died, TimeoutError):
            return False

    def _limit_growth(self, peak_bytes: int) -> None:
        self._first_peak = self._first_peak or peak_bytes
        if peak_bytes > self._first_peak + _GROWTH_BYTES:
            self.refresh()

    def _remember(self, request: Request) -> None:
        self._history.append(request)
        self._history_bytes += request.size
        while len(self._history) > _REMEMBERED_CALLS or self._history_bytes > _REMEMBERED_BYTES:
            older = max(len(self._history) // 4, 1)
            self._history_bytes -= sum(forgotten.size for forgotten in self._history[:older])
            self._history = self._history[older:]

    def _ask(self, message: dict[str, Any], timeout: float) -> dict[str, Any]:
        self._send([message], timeout)
        return self._receive()

    def _submit(self, requests: Sequence[Request]) -> None:
        self._send([self._message(request) for request in requests], self.timeout)
        self._unanswered += requests

    def _message(self, request: Request) -> dict[str, Any]:
        operands = request.operands
        return {
            "do": "forward",
            "source": code.program(self.framework, self.dialect, request.plan, dtype_name(operands["x"])),
            "inputs": for_worker(operands),
            "repeats": request.repeats,
            "symbolic": None if request.symbolic is None else list(request.symbolic),
            "conversions": conversions(self.dialect, dtype_name(operands["x"])),
            "watch_input": request.watch_input,
            "guard": request.guard if self.can_guard(request) else None,
            "litter": request.litter,
            "watch_device": self.options.device != "cpu",
        }

    def _send(self, messages: Sequence[dict[str, Any]], timeout: float) -> None:
        if self._channel is None:
            try:
                self._start_child()
            except (Died, TimeoutError) as error:
                raise self._cannot_start(error) from None
        assert self._channel
        send(self._channel, messages, timeout)

    def _receive(self) -> dict[str, Any]:
        assert self._channel
        reply = receive(self._channel)
        if "fault" in reply:
            raise RunError(f"{self.target.name}: our own code failed in the worker:\n{reply['fault']}")
        return reply

    def _start_worker(self) -> Process:
        framework = self.framework
        try:
            environment = {**self.tuning, **framework.environment, **framework.dialect(self.options).environment}
        except ValueError as error:
            raise BadInput(str(error)) from None
        self._process = process = self.launch(self.target.python, environment)
        if self._aborted:
            raise RunError("interrupted")
        driver = framework.driver and str(framework.driver)
        start = {"protocol": wire.PROTOCOL, "module": framework.module, "driver": driver, "forks": self.forks}
        opset = self._started(process.control, start | {"options": asdict(self.options)})["opset"]
        self.options = replace(self.options, opset=self.options.opset or opset)
        self.dialect = framework.dialect(self.options)
        self.facts |= self._started(process.control, {"source": code.prelude(self.dialect)})
        return process

    def _start_child(self) -> None:
        self._channel = (self._process or self._start_worker()).open_channel()
        request = {"do": "prepare", "source": self.dialect.setup, "device": self.options.device}
        self.facts |= self._started(self._channel, request)
        if "no_gpu" in self.facts:
            raise RunError(cannot_use_gpu(self.target, **self.facts.pop("no_gpu")))

    def _started(self, channel: wire.Channel, request: dict[str, Any]) -> dict[str, Any]:
        reply = ask(channel, request, START_TIMEOUT)
        if "fault" in reply:
            process = self._process
            self.close()  # Which waits for the last of what it printed.
            raise RunError(cannot_start(self.target, reply["fault"], _printed(process)))
        return reply

    def _cannot_start(self, error: Exception) -> RunError:
        return RunError(cannot_start(self.target, f"the worker {self._last_words(error)}"))

    def _last_words(self, error: Exception) -> str:
        process = self._process
        status = self._end_child(died=isinstance(error, Died))
        return f"{ending(status) if isinstance(error, Died) else 'hung'}\n{_printed(process)[-1500:]}".strip()

    def _end_child(self, *, died: bool = False) -> int:
        """Ends the child, or the whole worker where nothing forks. Returns the status that it died with, if it did."""
        process, channel = self._process, self._channel
        self._unanswered.clear()
        self._history, self._history_bytes = [], 0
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


@lru_cache(maxsize=64)
def conversions(dialect: Dialect, dtype: str) -> str:
    """Source that defines `to_array` and `to_shared_tensor`, between the framework's tensors and NumPy's."""
    array = code.as_array(dialect, "x", dtype)
    tensor = (dialect.to_shared_tensor or dialect.to_tensor).format(x="x")
    return f"def to_array(x):\n    return {array}\n\n\ndef to_shared_tensor(x):\n    return {tensor}\n"


def for_worker(operands: Mapping[str, Array]) -> dict[str, Array]:
    """With bfloat16 as float32, which holds it exactly: a worker's NumPy may not know bfloat16."""
    return {name: a.astype("float32") if dtype_name(a) == "bfloat16" else a for name, a in operands.items()}


def _printed(process: Process | None) -> str:
    return _ESCAPES.sub("", process.tail.decode(errors="replace")).strip() if process else ""


def _answer(reply: dict[str, Any]) -> Output | str:
    if "error" in reply:
        stage = IN_BACKWARD_PASS if reply.get("is_backward") else ""
        return stage + _ESCAPES.sub("", reply["error"]).strip().encode(errors="replace").decode()
    return _output(reply)


def _output(reply: dict[str, Any]) -> Output:
    values = reply["values"]
    if "bfloat16" in reply["dtype"].lower():
        values = values.astype(numpy_dtype("bfloat16"))
    return Output(values, reply["indices"])
