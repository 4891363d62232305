"""The steps of a route: what exports or compiles a framework's call, and what runs an ONNX model."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from conformance.adapters.framework import Quantizing


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    """As it stands in `route=`."""
    file: Path
    """Stand-alone Python from 3.9. The worker imports it, and scripts shown to users hold its text."""
    _: KW_ONLY
    title: str
    packages: Mapping[str, str]
    """The modules that it needs, each with what to give to `pip install`. Their versions are recorded."""
    programs: Sequence[str] = ()
    """Executables that it needs, such as a compiler."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Set before the import, in workers and in scripts."""
    warm_up: str = ""
    """Source that makes later calls faster and changes no answer. It runs before the fork, and not in scripts."""
    float32: Mapping[str, str] = field(default_factory=dict)
    """For one that lowers precision unasked: what to put into its file's `CONFIG` to stop that."""
    config: Mapping[str, str] = field(default_factory=dict)
    """What is put there. A target's `precision` decides."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Exporter(Step):
    """Its file defines `export(function, inputs, members, opset)`.

    `function(*inputs)` returns a tensor or a tuple of them. `members` has the layers and weights that it uses, under
    names fit for a model's attributes. `opset` is None unless the target names one.
    """

    framework: str
    writes_onnx: bool = False
    """`export` returns a model's bytes, for any `Runtime`. Otherwise it returns what to call in `function`'s place."""
    to_weights: str = "{x}"
    """Makes of a tensor what the exporter stores in the model, for a call that is handed its weights."""
    batch: int = 1
    """How many calls to put into one model. Worth raising where each export has a large fixed cost."""
    differentiable: bool = False
    """What `export` returns takes part in the framework's own differentiation."""
    open_sizes: bool = False
    """`export` takes a fifth argument: for each input, the axes to leave open."""
    quantizing: Quantizing | None = None
    """Where it makes a quantised model of a function that marks its grids so."""


@dataclass(frozen=True, eq=False)
class Runtime(Step):
    """Its file defines `load(model)`: from an ONNX model's bytes to a function from NumPy arrays to a list of them."""
