"""The lines of `results.jsonl`. Keys may be added, never renamed or removed: users keep these files."""

# ruff: noqa: RUF012 (msgspec copies a mutable default for each record)

from typing import Any, Literal, get_args

from conformance.results.changes import Change, Evidence, Invocation
from conformance.results.parts import Cell, Part, Record

FORMAT = 1

Verdict = Literal["match", "differs", "rejected", "unsupported", "unstable", "crash", "timeout"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
PASSING = ("match", "unsupported")
"""The verdicts that are no difference. Only the first is a pass."""
Nature = Literal["fault", "contradiction", "convention", "unknown"]
NATURES: tuple[Nature, ...] = get_args(Nature)
"""The gravest first."""
Blame = Literal["export", "runtime"]
TRANSPOSES = "transposes"
"""Stands among a result's `needs` where no argument gives the API the case's layout."""


class Tensor(Part, frozen=True):
    shape: list[int]
    dtype: str
    values: list[Cell] | None = None
    """Flat, and present up to 256 elements."""
    indices: list[int] | None = None
    indices_dtype: str | None = None
    indices_shape: list[int] | None = None
    """Present only where it is not the shape of the values."""


class RunRecord(Record, frozen=True):
    format: int
    version: str
    started: str = ""
    command: str = "run"
    targets: list[str] = []
    """The names of all that were asked for."""
    shard: list[int] | None = None
    """`[I, N]`, counted from 1."""
    selection: str = ""
    """A digest of the ids of all shards' cases together."""
    invocation: Invocation | None = None
    revision: int = 1
    """Of the reference and the probes that the verdicts rest on."""
    against: str = ""
    """The target that the others are held to."""
    left_out: list[str] = []
    """As the case files say."""


class TargetRecord(Record, frozen=True):
    name: str
    framework: str
    version: str
    device: str
    mode: str
    numpy: str
    cpu: str
    python: str = ""
    opset: int | None = None
    faults: list[str] = []
    """Faults of the environment that were worked round."""
    lacks: list[str] = []
    """The declared APIs that the installed version does not have."""
    route: str = ""
    packages: dict[str, str] = {}
    """The versions of what a route's exporter and runtime need, by package."""
    settings: dict[str, str] = {}
    """Those in force that can change an answer, whether we set them or the framework chose them."""
    sizes: str = ""
    """Which exports a route was tried on: `fixed`, `open` or `both`."""
    spelling: str = ""
    """As `-t` takes it, without any interpreter."""

    @property
    def has_exporter(self) -> bool:
        """Then it is held to its framework's own answers. ONNX's calls are models already, and need none."""
        return bool(self.route) and self.framework != "onnxruntime"


class ParameterRecord(Part, frozen=True):
    name: str
    default: str | None = None
    """Python source; None where it is required."""
    keyword_only: bool = False
    origin: Literal["signature", "schema", "documented"] = "signature"


class Signature(Record, frozen=True):
    """One for each declared API that the installed version has."""

    target: str
    api: str
    parameters: list[ParameterRecord]
    drift: list[str] = []
    """Where it departs from our declaration."""


class CaseRecord(Record, frozen=True):
    id: str
    op: str
    params: dict[str, Any]
    input: dict[str, Any]
    """As a case file spells it, always with `shape`, `dtype` and `layout`."""
    digest: str
    call: str | None = None
    calls: list[str] = []
    """Those of a chain, whose `op` is `chain`."""
    memory_format: str = ""
    quantized: dict[str, Any] | None = None
    """As a case file spells it."""
    invalid: str | None = None
    conventions: list[str] = []
    expect: dict[str, Any] | None = None
    tolerance: dict[str, float] | None = None
    tags: list[str] = []
    note: str = ""
    unsupported: str | None = None
    """Why our operators cannot express a call that its API defines."""
    opset: int | None = None
    origin: list[str] = []
    """The places in a user's program or model that make the call."""
    operands: dict[str, dict[str, Any]] = {}
    """`weights`, `bias`, `indices` and `dy`, as a case file spells them, always with `shape`."""
    states: list[str] | None = None
    """For `call`, as in a result."""
    wrt: str = "input"
    """What a gradient is by."""

    @property
    def is_gradient(self) -> bool:
        return "dy" in self.operands


class Probed(Part, frozen=True):
    """What a call gave on a probe."""

    verdict: Verdict
    causes: list[str] = []
    digest: str | None = None
    """Of the answer. For sums of non-finite numbers, only of which cells are NaN or infinite."""
    sums: list[Cell] | None = None
    """As in `Evidence`."""


class Result(Record, frozen=True):
    case: str
    target: str
    api: str
    """Empty where no API of the target can spell the case."""
    call: str
    via: Literal["direct", "recipe"]
    verdict: Verdict
    causes: list[str]
    output: Tensor | None = None
    evidence: Evidence | None = None
    reason: str = ""
    """The framework's error, why it is unsupported, or how the reference missed the case's `expect`."""
    transposed: bool = False
    exercises: list[str] = []
    """For a match: the conventions that would have changed the answer, so are seen not to hold."""
    after: list[tuple[str, str]] = []
    """For `depends_on_earlier_call`: the case and the API of each call that must come first."""
    nature: Nature | None = None
    """For `differs`, `unstable`, `crash` and `timeout`."""
    contradicts: str = ""
    """For a contradiction: where the framework's documentation promises what."""
    states: list[str] | None = None
    """The operator's parameters that the call cannot leave to the API's defaults. None where that was not examined."""
    needs: dict[str, str] = {}
    """For some of those: the optional arguments, such as `exclusive=False`, without which the answer is another."""
    refusals: dict[str, str] = {}
    """For some of those: the framework's error, where it gave no answer at all without them."""
    reshaped: bool = False
    """The call is given the input with further axes of length 1. Examined along with `states`."""
    weights: list[int] | None = None
    """The shape of the weights that the call is given as an argument. Examined along with `states`."""
    blame: Blame | None = None
    """The step of a route at which it departs from the framework's own answer."""
    exported: list[str] = []
    """The nodes of the ONNX model that a route made of the call."""
    quirks: list[str] | None = None
    """For a route whose framework itself differs from the reference: the causes of that. A match then has the
    framework's `evidence`."""
    backward: bool = False
    """It is a difference in a gradient that does not just follow from the forward pass."""
    probes: dict[str, Probed] = {}
    """By name: the probes on which the call did something that its verdict and causes do not foretell."""
    other_sizes: int = 0
    """On a route: at how many further shapes its export with open sizes was run."""
    lacks_kernel: bool = False
    """It is `unsupported` because the API exists, but not for the target's device."""
    fails_without_route: bool = False
    """On a route: the framework itself has no steady answer, so nothing was exported."""

    @property
    def passed_its_own_input(self) -> bool:
        """The call was right on the case's own input, and went wrong only on a further try, such as a probe."""
        return bool(self.evidence and self.evidence.probe)


class Pair(Record, frozen=True, omit_defaults=False):
    """Whether two targets give the same answer to a case."""

    case: str
    source: str
    target: str
    agrees: bool | None
    """None where either gave no answer."""
    causes: list[str]
    """What parts the two answers: the source's own causes, then the target's."""


class Window(Part, frozen=True):
    """Where the first wrong cell comes from. Lists cover every axis of the example's input."""

    at: list[int]
    """The output cell."""
    padding: list[list[int]]
    cells: list[list[int]]
    """Input positions per axis; those below 0 or past the end lie in the padding or beyond. A pad has one or none."""
    divisor: int | None = None


class Example(Part, frozen=True):
    """The smallest case that shows a fault."""

    case: CaseRecord
    call: str
    input: Tensor
    script: str
    """Reproduces it without this package."""
    expected: Tensor | None = None
    """None for an invalid case."""
    actual: Tensor | None = None
    wrong: list[int] = []
    """Flat positions in `actual` that are wrong, up to 256."""
    window: Window | None = None
    reason: str = ""
    causes: list[str] = []
    """With the values that hold for this very case."""
    declared_shape: list[int | None] | None = None
    """Where the framework declared a wrong shape before it ran."""
    exported: list[str] = []
    """As in a result. On a route, `expected` is what the framework gives without it."""
    operands: dict[str, Tensor] = {}
    """Those beside the input, by their keys in a case file."""


class Finding(Record, frozen=True):
    """Results of one target that share a fault."""

    id: str
    """Stable from run to run, and fit for a URL."""
    target: str
    op: str
    verdict: Verdict
    causes: list[str]
    apis: list[str]
    count: int
    cases: list[str]
    """Ids of the first few."""
    via: Literal["direct", "recipe"] = "direct"
    condition: str = ""
    """What sets it off, such as "only with ceil_mode"."""
    ordinary: bool = False
    """Whether it was seen on a valid float32 case with finite numbers."""
    example: Example | None = None
    blame: Blame | None = None
    backward: bool = False
    """As in its results."""


class Row(Part, frozen=True, omit_defaults=False):
    source: list[str]
    target: list[str]
    defaults: dict[str, dict[str, str]]
    """By side (`source`, `target`), then by name."""
    differences: list[str]
    text: str
    """The differences in words, with the actual defaults."""


class MappingRecord(Record, frozen=True):
    source: str
    target: str
    rows: list[Row]
    frameworks: list[str] = []
    """Display names, source then target."""
    verified: bool = False
    """Whether both signatures came from installed versions."""


class End(Record, frozen=True):
    results: int = 0
    seconds: float = 0.0


AnyRecord = RunRecord | TargetRecord | Signature | CaseRecord | Result | Pair | Finding | MappingRecord | Change | End
