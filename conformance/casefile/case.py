"""A validated case."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from conformance.adapters.call import Call
from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.operation import FIRST, Operation
from conformance.core.probe import Probe
from conformance.core.quantization import Quantization
from conformance.core.tolerance import Tolerance

GENERATED = "generated"
"""The default fill of a further operand: numbers that suit the case's operation."""
UNSAID = 0
"""The fill of a layer's bias that its case does not give. Stored expectations rest on it; probes fill it properly."""


@dataclass(frozen=True)
class CaseInput:
    """Exactly one of `values`, `file` and `fill` gives the numbers."""

    shape: Shape
    dtype: str = "float32"
    layout: str = FIRST
    fill: str | float = "random"
    seed: int = 0
    values: Array | None = None
    file: Path | None = None
    symbolic_axes: tuple[int, ...] = ()
    """Axes that the file wrote as symbols. `shape` holds the sizes given to them in this case."""

    @property
    def is_generated(self) -> bool:
        return self.fill == GENERATED and self.values is None and self.file is None


@dataclass(frozen=True)
class Expect:
    shape: Shape | None = None
    values: Array | None = None
    indices: Array | None = None
    error: bool = False


@dataclass(frozen=True)
class Case:
    id: str
    op: str
    input: CaseInput
    operation: Operation | None
    """The neutral meaning. None where there is none: a call that its API does not define, a list of a wrong length."""
    invalid: str | None = None
    """Why the case has no answer."""
    call: Call | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    """As written; only needed where `operation` is None."""
    conventions: frozenset[str] = frozenset()
    expect: Expect | None = None
    tolerance: Tolerance | None = None
    tags: tuple[str, ...] = ()
    note: str = ""
    origin: str = ""
    """`file:line`, for messages."""
    opset: int | None = None
    """The ONNX opset to run it at, unless the target names one."""
    places: tuple[str, ...] = ()
    """Where a user's program or model makes the call: `origin` in a case file."""
    layers: tuple[str, ...] = ()
    """The names that the layers which make the call have in the user's model."""
    unsupported: str | None = None
    """Why a call that its API defines has no `operation`. It is not invalid, and runs nowhere."""
    assumptions: tuple[str, ...] = ()
    """For a pasted call: a sentence for each thing that the user left open, and that we chose."""
    others: Mapping[str, CaseInput] = field(default_factory=dict)
    """The operands beside the input, arranged as the operation says."""
    wrt: str = "x"
    """The operand that a gradient is taken with respect to."""
    probe: Probe | None = None
    """Where a probe has filled its operands."""
    links: "tuple[Case, ...]" = ()
    """For a chain: a case for each of its calls, at the shape that this one gives it."""
    memory_format: str = ""
    """Of the input, where it is not the framework's usual one. The order of its axes stays."""
    follows_size: bool = False
    """The program worked out the call's arguments from the input's size, so it is the model's at this size only."""
    lacks: str = ""
    """What the model's layer does beside this call."""
    quantized: Quantization | None = None

    @property
    def calls(self) -> list[Call]:
        """Its own, or those of its chain."""
        return [one.call for one in (self, *self.links) if one.call]

    @property
    def is_gradient(self) -> bool:
        """Whether its answer is a gradient."""
        return DY.name in self.others

    @property
    def operands(self) -> dict[str, CaseInput]:
        """By the operator's names for them. `input` is `x`."""
        return {"x": self.input, **self.others}
