"""What `conformance compare` finds. `--format json` prints it, so keys may be added but never renamed or removed."""

from typing import Literal

import msgspec

Blame = Literal["export", "runtime", "port", ""]


class LayerShown(msgspec.Struct, frozen=True):
    name: str
    what: str
    """Its call, or its kind with its settings."""
    origin: str = ""
    """`file:line`."""


class Parting(msgspec.Struct, kw_only=True):
    """The shortest run of layers at which the two sides part."""

    shape: list[int]
    """Of the first input."""
    source_layers: list[str] = []
    target_layers: list[str] = []
    causes: list[str] = []
    blame: Blame = ""
    write: str = ""
    """What mends it."""
    summary: str = ""
    source: list[LayerShown] = []
    target: list[LayerShown] = []
    difference: float | None = None
    limit: float | None = None
    """The largest difference at the run's end, and what rounding could do there. None where the shapes differ."""
    is_hidden: bool = False
    """The outputs do not show it, with these weights."""
    in_gradient: bool = False
    verified: str = ""
    """Where `write` was run, and at which sizes it holds."""
    code: str = ""
    """`write` with its imports, as `conformance port` gives it."""
    case: str = ""
    """A case file."""
    script: str = ""
    """For a bug report, where a framework, an exporter or a runtime is at fault."""
    heat: list[list[float]] = []
    """The difference over the feature map's rows and columns, as shares of the largest."""


class Point(msgspec.Struct, frozen=True, array_like=True):
    """One of the source's layers. Both numbers are shares of its output's largest magnitude."""

    layer: str
    difference: float
    limit: float


class ComparisonRecord(msgspec.Struct, kw_only=True):
    source: str
    target: str
    """Each a target's name."""
    agrees: bool | None = None
    """None where the outputs, or gradients that were asked for, could not be compared. `reason` then says why."""
    shapes: list[list[int]] = []
    """Those of the first input that were compared."""
    first: Parting | None = None
    faults: list[Parting] = []
    """`first`, and those that showed once it was put right."""
    reason: str = ""
    source_model: str
    target_model: str
    source_settings: str = ""
    target_settings: str = ""
    """A target's keys, where its name does not say them, such as `mode=jit`."""
    source_versions: dict[str, str] = {}
    target_versions: dict[str, str] = {}
    difference: float | None = None
    limit: float | None = None
    """Of the output that is farthest off, and what rounding could do there."""
    tensors: int = 0
    """How many inner tensors were found on both sides."""
    gradients: Literal["agree", "differ", "unchecked"] = "unchecked"
    notes: list[str] = []
    profile: list[Point] = []
