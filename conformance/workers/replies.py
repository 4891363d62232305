"""One call to a worker: what is asked, and what comes back. A reply is not yet trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from conformance.core.dtypes import Array, dtype_name
from conformance.core.problem import Output
from conformance.programs.program import Program
from conformance.workers.supervisor import Death, without_colours

_REMEMBERED_CALLS, _REMEMBERED_BYTES = 6000, 128 << 20
_KEPT_AT_EACH_END = 2000
"""Characters of an error. One may spell out a whole tensor or model, and its cause may stand first or last."""


class Request(NamedTuple):
    program: Program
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
    is_invalid: bool = False
    """The call has no answer by the definition. One that is answered all the same may have written anywhere."""
    afresh: bool = False
    """To be the first call of a new child. On a route, it is also exported anew, and alone."""
    exported_at: Mapping[str, Array] | None = None
    """On a route: the operands to export the call on, with its sizes left open."""

    @property
    def inputs(self) -> dict[str, Array]:
        """Those that the program takes. A mistaken translation may lack the case's bias, or have one of its own."""
        operands, program = self.operands, self.program
        if program.meaning is None or list(operands) == program.inputs:
            return dict(operands)
        x = operands["x"]
        taken = {one.name: operands.get(one.name) for one in program.operands}
        made = (one for one in program.operands if taken[one.name] is None)
        taken |= {one.name: one.generate(program.meaning, x.shape, self.dtype) for one in made}
        return {"x": x} | {name: array for name, array in taken.items() if array is not None}

    @property
    def size(self) -> int:
        """Of the operands, in bytes."""
        return sum(array.nbytes for array in self.operands.values())

    @property
    def dtype(self) -> str:
        return dtype_name(self.operands["x"])


@dataclass(frozen=True)
class Refusal:
    """An error in place of an answer."""

    words: str
    raised: str = ""
    """The name of the exception's class."""
    in_backward_pass: bool = False
    lacks_gradient: bool = False
    """The framework has no backward pass for the call."""

    @classmethod
    def of(cls, reply: Mapping[str, Any]) -> Self:
        words = without_colours(reply["error"]).strip().encode(errors="replace").decode()
        if (surplus := len(words) - 2 * _KEPT_AT_EACH_END) > 0:
            gap = f"\n[{surplus:,} more characters. Make the call yourself to see them.]\n"
            words = words[:_KEPT_AT_EACH_END] + gap + words[-_KEPT_AT_EACH_END:]
        return cls(words, **{key: value for key, value in reply.items() if key != "error"})

    def __str__(self) -> str:
        return f"in the backward pass: {self.words}" if self.in_backward_pass else self.words


@dataclass(frozen=True, eq=False)
class ExportedModel:
    """One call's ONNX model."""

    model: Array
    """Its bytes."""
    nodes: list[str]
    is_shared: bool
    """Whether it was cut out of a model of many calls."""
    sizes: Sequence[int | None] = ()
    """Those that it declares for its first input. None where one is open."""

    def takes(self, shape: Sequence[int]) -> bool:
        return all(declared in (None, size) for declared, size in zip(self.sizes, shape, strict=False))


class History:
    """The latest calls that one child has answered."""

    def __init__(self) -> None:
        self.damaging: set[int] = set()
        """The places of those that have turned out to be of a kind that may spoil the calls after them."""
        self.count = 0
        self._calls: dict[int, Request] = {}
        self._bytes = 0

    def add(self, request: Request) -> None:
        self._calls[self.count] = request
        self.count, self._bytes = self.count + 1, self._bytes + request.size
        while len(self._calls) > _REMEMBERED_CALLS or self._bytes > _REMEMBERED_BYTES:
            self._bytes -= self._calls.pop(self.count - len(self._calls)).size

    @property
    def calls(self) -> list[Request]:
        return list(self._calls.values())

    def before(self, place: int) -> list[Request]:
        """Without the damaging ones: what goes wrong only after those is their fault, and is reported with them."""
        return [request for number, request in self._calls.items() if number < place and number not in self.damaging]


@dataclass(frozen=True)
class Reply:
    answers: tuple[Output | Refusal, ...] = ()
    """What the repeats gave. One entry if they were identical."""
    death: Death | None = None
    inferred: tuple[int | None, ...] | None = None
    """The shape that the framework declared before it ran."""
    modified_input: bool = False
    forward: Output | None = None
    """Beside a gradient: the output that it is the gradient of."""
    history: History = field(default_factory=History, repr=False)
    place: int = 0
    """Of the child that answered, and of this call in it."""
    model: ExportedModel | None = None
    """On a route, if the export succeeded."""
    is_shared: bool = False
    """Whether it was exported along with other calls."""

    @property
    def outputs(self) -> list[Output]:
        return [answer for answer in self.answers if isinstance(answer, Output)]

    @property
    def refusal(self) -> Refusal | None:
        return next((answer for answer in self.answers if isinstance(answer, Refusal)), None)

    @property
    def output(self) -> Output | None:
        """The first answer, unless something failed."""
        return None if self.death or self.refusal else self.outputs[0]

    @property
    def follows_damage(self) -> bool:
        return any(place < self.place for place in self.history.damaging)

    @property
    def failure(self) -> str:
        """Why there is no output, in words."""
        return self.death.reason if self.death else str(self.refusal or "")
