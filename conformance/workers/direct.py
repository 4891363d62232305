"""A session that runs each program in its framework's own worker."""

import re
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conformance.core.dtypes import Array, dtype_name, numpy_dtype
from conformance.core.errors import RunError
from conformance.core.problem import Output
from conformance.workers.patience import Patience
from conformance.workers.replies import History, Refusal, Reply, Request
from conformance.workers.session import Session
from conformance.workers.supervisor import START_TIMEOUT, Death, Message, Supervisor, printed_by

_CALLS_AHEAD, _BYTES_AHEAD = 32, 100_000
"""More could fill the channel, and we would block in sending while the child blocks in replying."""
_MESSAGE_BYTES = 1000
"""Beside the source and the operands."""
_GUARDED_BYTES = 64 << 20
"""Guards cost a copy, so larger inputs go without."""
_GPU_FAULT = re.compile(
    r"illegal (memory access|address|instruction)|misaligned address|device-side assert|unspecified launch failure"
    r"|hardware stack error|invalid program counter|launch timed out and was terminated"
    r"|cudaError(Illegal(Address|Instruction)|MisalignedAddress|Assert|LaunchFailure)"
    r"|CUDA_ERROR_(ILLEGAL_(ADDRESS|INSTRUCTION)|MISALIGNED_ADDRESS|ASSERT|LAUNCH_FAILED)"
)
"""CUDA's words for a kernel that died. Frameworks raise them as any refusal, and so does every later call."""


@dataclass(eq=False)
class _Ticket:
    """A request, and the place for its reply."""

    request: Request
    size: int
    reply: Reply | None = None


class DirectSession(Session):
    def __init__(self, supervisor: Supervisor) -> None:
        super().__init__(supervisor.target, supervisor.timeout)
        if self.target.exporter:
            raise ValueError(f"{self.target.name} has an exporter, and must not run without it")
        self._supervisor, self.forks, self.facts = supervisor, supervisor.forks, supervisor.facts
        self._unsent: deque[_Ticket] = deque()
        self._sent: deque[_Ticket] = deque()
        """Replies come in order, so a crash belongs to the first of these."""
        self._history, self._child = History(), 0
        self._patience = Patience(self.timeout)
        self._known_good: Request | None = None
        """On a GPU, the smallest call that has given an output."""

    def start(self) -> None:
        offered = [api.name for api in self.framework.apis if api.modes is None or self.options.mode in api.modes]
        self.signatures = self._supervisor.start(offered)
        self.options, self.dialect = self._supervisor.options, self._supervisor.dialect

    def run(self, request: Request) -> Reply:
        if request.afresh:
            self.refresh()
        self._collect()
        ticket = self._ticket(request)
        while ticket.reply is None:  # A wait that was cut short leaves it unsent, and a fresh child gets it.
            if ticket in self._unsent:
                self._unsent.remove(ticket)
            self._send([ticket])
            self._collect()
        return ticket.reply

    def run_all(self, requests: Sequence[Request]) -> Iterator[Reply]:
        tickets = deque(map(self._ticket, requests))
        self._unsent.extendleft(reversed(tickets))
        self._send_ahead()
        return self._replies(tickets)

    def _replies(self, tickets: deque[_Ticket]) -> Iterator[Reply]:
        try:
            while tickets:
                while tickets[0].reply is None:
                    self._send_ahead()
                    self._receive()
                self._send_ahead()
                reply = tickets.popleft().reply
                assert reply
                yield reply
        finally:
            # The caller may be in the middle of another batch, whose calls must stay.
            self._unsent = (
                deque(ticket for ticket in self._unsent if ticket not in tickets) if tickets else self._unsent
            )

    def evaluate(self, source: str, **arguments: Any) -> Any:
        self._collect()
        process = self._supervisor.process
        reply = self._supervisor.ask({"do": "evaluate", "source": source, "arguments": arguments}, START_TIMEOUT)
        if isinstance(reply, Death):
            raise RunError(f"{self.target.name}: {reply.reason}\n{printed_by(process)[-1500:]}".strip())
        return reply["value"]

    def refresh(self) -> None:
        self._supervisor.refresh()
        self._follow_child()

    def abort(self) -> None:
        self._supervisor.abort()
        for companion in self.companions:
            companion.abort()

    def close(self) -> None:
        self._supervisor.close()
        for companion in self.companions:
            companion.close()

    @property
    def calls_in_child(self) -> list[Request]:
        return self._history.calls

    def can_guard(self, request: Request) -> bool:
        """bfloat16 is cast on its way in, and a recipe's glue need not take a framework's own tensors."""
        shareable = self.options.device == "cpu" and request.dtype != "bfloat16"
        return shareable and request.program.via == "direct" and request.size <= _GUARDED_BYTES

    def _ticket(self, request: Request) -> _Ticket:
        source = self.printer.runnable(request.program, request.dtype)
        # bfloat16 travels as float32.
        return _Ticket(request, len(source) + 2 * request.size + _MESSAGE_BYTES)

    def _send_ahead(self) -> None:
        """Keeps the child busy. Where replacing it costs an import, it gets one call at a time."""
        most = _CALLS_AHEAD if self.forks else 1
        if 2 * len(self._sent) >= most:
            return
        tickets, room = list[_Ticket](), _BYTES_AHEAD - sum(ticket.size for ticket in self._sent)
        while self._unsent and len(self._sent) + len(tickets) < most:
            room -= self._unsent[0].size
            if room < 0 and (self._sent or tickets):
                break
            tickets.append(self._unsent.popleft())
        if tickets:
            self._send(tickets)

    def _send(self, tickets: Sequence[_Ticket]) -> None:
        self._supervisor.send([self._message(ticket.request) for ticket in tickets])
        self._sent += tickets

    def _collect(self) -> None:
        while self._sent:
            self._receive()

    def _receive(self) -> None:
        ticket, is_first, started = self._sent[0], not self._history.count, time.monotonic()
        # Where a fresh child costs an import, it is not worth a shorter wait.
        seconds = self._patience.seconds(ticket.request, decides=is_first or not self.forks)
        received = self._supervisor.receive(seconds)
        if not isinstance(received, Death):
            self._patience.answered(time.monotonic() - started)
            ticket.reply = self._reply(self._sent.popleft().request, received)
        elif death := self._counted(ticket.request, received, seconds, is_first=is_first):
            self._sent.popleft().reply = Reply(death=death)
        self._follow_child()

    def _counted(self, request: Request, death: Death, seconds: float, *, is_first: bool) -> Death | None:
        """None for a short wait in a child that has made other calls: the call is then sent to a fresh one."""
        is_short = seconds < self.timeout
        if death.verdict == "crash":
            return death
        if not is_first:
            return None if is_short else death
        self._patience.hung(request)
        earlier = f", after another call of it gave none in {self.timeout:g} s" if is_short else ""
        return Death("timeout", death.reason + earlier, is_confirmed=True)

    def _follow_child(self) -> None:
        """What was sent to a child that has ended is sent again to the next, and so is a call that it was slow on."""
        if self._child != self._supervisor.children_ended:
            self._history, self._child = History(), self._supervisor.children_ended
            self._unsent.extendleft(reversed(self._sent))
            self._sent.clear()

    def _reply(self, request: Request, received: Message) -> Reply:
        for device in received["devices"]:
            if self.options.device not in (device, device.partition(":")[0]):
                wanted = self.options.device
                raise RunError(f"{self.target.name}: {request.program.api} ran on {device}, not on {wanted}")
        forward = received["answers"][0].get("forward")
        reply = Reply(
            tuple(Refusal.of(one) if "error" in one else _output(one) for one in received["answers"]),
            inferred=None if received.get("inferred") is None else tuple(received["inferred"]),
            modified_input=received["modified"],
            forward=forward and _output(forward),
            history=self._history,
            place=self._history.count,
        )
        self._history.add(request)
        self._supervisor.limit_growth(received)
        if (self._sent or self._unsent) and request.is_invalid and reply.outputs:
            self._supervisor.refresh()  # A damaged child would refuse the next invalid call, and so seem right.
        return reply if self.options.device == "cpu" else self._after_gpu_call(request, reply)

    def _after_gpu_call(self, request: Request, reply: Reply) -> Reply:
        """Some errors leave CUDA unusable until the process ends, so the worker must not outlive them."""
        errors = [answer.words for answer in reply.answers if isinstance(answer, Refusal)]
        if not errors:
            if self._known_good is None or request.size < self._known_good.size:
                self._known_good = Request(request.program, request.operands, repeats=1)
        elif fault := next(filter(_GPU_FAULT.search, errors), None):
            self._supervisor.refresh()
            return Reply(death=Death("crash", f"a kernel died on the GPU: {fault}"))
        elif not self._still_works():
            self._supervisor.refresh()
        return reply

    def _still_works(self) -> bool:
        """A library such as cuDNN may report a dead kernel in words of its own, which only another call tells apart."""
        received = self._known_good and self._supervisor.ask(self._message(self._known_good))
        return isinstance(received, dict) and "error" not in received["answers"][0]

    def _message(self, request: Request) -> Message:
        return {
            "do": "forward",
            "source": self.printer.runnable(request.program, request.dtype),
            "inputs": for_worker(request.inputs),
            "repeats": request.repeats,
            "symbolic": None if request.symbolic is None else list(request.symbolic),
            "conversions": self.printer.conversions(request.dtype),
            "watch_input": request.watch_input,
            "guard": request.guard if self.can_guard(request) else None,
            "litter": request.litter,
            "watch_device": self.options.device != "cpu",
        }


def for_worker(operands: Mapping[str, Array]) -> dict[str, Array]:
    """With bfloat16 as float32, which holds it exactly: a worker's NumPy may not know bfloat16."""
    return {name: a.astype("float32") if dtype_name(a) == "bfloat16" else a for name, a in operands.items()}


def _output(received: Message) -> Output:
    values = received["values"]
    if "bfloat16" in received["dtype"].lower():
        values = values.astype(numpy_dtype("bfloat16"))
    return Output(values, received["indices"])
