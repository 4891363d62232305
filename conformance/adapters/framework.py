"""A framework's declaration: its APIs, and the source text that surrounds a call to one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from conformance.adapters.api import Api, Composite
from conformance.adapters.call import Call
from conformance.adapters.capturing import Capturing
from conformance.core.quantization import Quantization

NUMPY_IDIOMS = {
    "transpose": "np.ascontiguousarray(np.transpose({x}, {axes}))",
    "index": "{x}[{index}]",
    "add_bias": "{x} + b{index}",
}


@dataclass(frozen=True)
class Options:
    """How a target runs its framework."""

    device: str = "cpu"
    mode: str = ""
    opset: int | None = None
    precision: str = "default"
    """With `float32`, nothing may be computed in a narrower format unasked."""
    engine: str = ""
    """The library that computes on quantised tensors, where there is a choice."""
    default_opset: int | None = None
    """Takes the place of the newest opset, if the version has it. Unlike `opset`, it leaves a case its own."""


@dataclass(frozen=True, eq=False)
class Quantizing:
    """How a framework runs a call on a grid. A template may use `{dtype}`, `{scale}`, `{zero_point}` and `{ends}`."""

    quantize: str
    """Puts the real numbers `{x}` on the grid."""
    _: KW_ONLY
    requantize: str = ""
    """Puts a call's result on its grid. Empty where that stays on the input's by itself, and can have no other."""
    dequantize: str = ""
    """Gives real numbers again, where the other two do not."""
    no_kernel: str = ""
    """A regular expression for the error that says that an operator takes no quantised tensor."""
    opset: int | None = None
    """To run it at, unless the case or the target names one."""
    on_integers: Callable[[Call, Quantization], tuple[str, str] | None] = lambda call, quantized: None
    """Where a call has a counterpart that takes the integers: its name, and an expression from `x` to real numbers."""


@dataclass(frozen=True, eq=False)
class Dialect:
    """Source text. The worker executes exactly this, and scripts shown to users hold it. `np` is always imported."""

    imports: str
    """What a call needs in order to run: imports, and any function that `statement` uses."""
    _: KW_ONLY
    environment: Mapping[str, str] = field(default_factory=dict)
    """Set before the import. Only what can change an answer; the rest belongs in `Framework.environment`."""
    warm_up: str = ""
    """Follows the imports, to get past a fault of the installation. A port holds it only where it needs it."""
    setup: str = ""
    """Selects the device and the mode. Runs after the fork, if there is one."""
    decorator: str = ""
    """Stands over the function that holds the call, such as `@jax.jit`."""
    declaring: str = ""
    """Ends a script about a wrong static shape: prints "declared" and the shape that is declared for `run(x)`."""
    to_tensor: str = "{x}"
    to_shared_tensor: str = ""
    """Where `to_tensor` copies: a tensor on the array's own memory, so that reads beside the input can be seen."""
    to_numpy: str = "np.asarray({x})"
    to_bfloat16: str = "{x}.astype('bfloat16')"
    """Casts a float32 tensor, as NumPy has no bfloat16 of its own."""
    to_float32: str = "{x}.astype('float32')"
    statement: Callable[[Call], str] = str
    """The expression that performs a call, where the call is not Python as it stands."""
    gradient: str = ""
    """Defines `gradient(function, x, dy)` on tensors, which returns None where the framework has none for the call."""
    idioms: Mapping[str, str] = field(default_factory=dict)
    """Templates for the glue of a port, such as `transpose`. See `NUMPY_IDIOMS` for the fallbacks."""
    graph: "Dialect | None" = None
    """Where models are shipped as graphs: the dialect in which a port adds its steps to one. See `porting.graphs`."""
    quantizing: Quantizing | None = None
    """Where it has kernels for quantised tensors. With a `graph`, the templates are in that one's dialect."""


@dataclass(frozen=True, eq=False)
class Framework:
    name: str
    apis: Sequence[Api]
    """Preferred ones first."""
    dialect: Callable[[Options], Dialect]
    """May raise `ValueError` for options that do not go together."""
    _: KW_ONLY
    module: str
    """The top-level module whose presence means that it is installed."""
    title: str = ""
    install: str = ""
    """What to give to `pip install`."""
    install_gpu: str = ""
    """The same for a GPU, where that is another build."""
    requires: Mapping[str, str] = field(default_factory=dict)
    """Other modules that a target may lack, each with what to give to `pip install`."""
    modes: Sequence[str] = ("eager",)
    """The first is the default."""
    devices: Sequence[str] = ("cpu",)
    composites: Sequence[Composite] = ()
    has_opset: bool = False
    engines: Sequence[str] = ()
    """The values of the target key `engine`."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other full spellings of a name's start, such as `{"tensorflow": "tf"}`."""
    shorthands: Mapping[str, str] = field(default_factory=dict)
    """Starts that only mean something once the framework is known, such as `{"F": "torch.nn.functional"}`."""
    constants: Sequence[str] = ()
    """Names that may stand as arguments."""
    named_literals: Mapping[str, Any] = field(default_factory=dict)
    """Names that may stand as arguments too, and are read as these words or numbers."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """For workers only: logging, telemetry, memory."""
    driver: Path | None = None
    """A stand-alone file of optional hooks; see `conformance.workers.worker.Driver`."""
    capturing: Capturing | None = None
    """Lets `conformance capture` record a program's calls to these APIs."""
    model_hooks: Path | None = None
    """Lets `conformance compare` run its models: a file of hooks; see `conformance.models.inside.hooks.Hooks`."""
    forks: bool = True
    """Whether a process may fork between importing it and using it on the CPU."""
    call_seconds: float = 0.001
    """Roughly what a call of a new geometry costs. The slowest targets start first, so that a run ends sooner."""
    conventions: Sequence[str] = ()
    """Those that change its forward answers to finite numbers, in any of its APIs.

    Where the framework is not installed, `port` does not verify a call whose answer one of them would change.
    """
    no_kernel: str = ""
    """A regular expression for the error that says that an operator has no kernel at all for the device."""

    @cached_property
    def by_name(self) -> dict[str, Api]:
        return {api.name: api for api in self.apis}

    @property
    def label(self) -> str:
        return self.title or self.name
