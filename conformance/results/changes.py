"""The records that the gate compares and writes: the evidence for a difference, and a change."""

# ruff: noqa: RUF012 (msgspec copies a mutable default for each record)

from typing import Literal

from conformance.results.parts import Cell, Part, Record

ChangeKind = Literal["regressed", "fixed", "changed", "new", "missing", "edited", "noted"]

REVISION = 3
"""Counts the corrections of the reference and the new probes, which change verdicts though no framework has changed."""
AFTER_ANOTHER_CALL, AMONG_GUARDS = "after another call", "guard values around the input"
AT_OPEN_SIZES = "an export with open sizes"
"""Some of the values of `Evidence.probe`."""


class WrongCell(Part, frozen=True):
    at: list[int]
    expected: Cell
    actual: Cell
    bound: Cell = 0
    """How far apart the two may be."""
    of: Literal["values", "indices"] = "values"


class Evidence(Part, frozen=True):
    count: int
    """How many cells differ, among those that both shapes have."""
    cells: list[WrongCell] = []
    """The first 16."""
    digest: str | None = None
    """Of the whole answer. Left out where its bits were seen to vary."""
    sums: list[Cell] | None = None
    """Where agreement is not exact: a weighted sum of the whole answer, and how far rounding may move it."""
    expected_shape: list[int] | None = None
    """Where the answer has another."""
    inferred_shape: list[int | None] | None = None
    """Where the framework declared a wrong shape before it ran."""
    probe: str | None = None
    """Set where the case alone looks right: the probe, or the circumstance, that exposed these cells."""


class KeptOpset(Part, frozen=True):
    """For a target that names no opset, and so was run at its baseline's."""

    target: str
    """As it would be written after `-t`."""
    for_every_case: bool = False
    """Also for those that have an opset of their own."""


class Invocation(Part, frozen=True):
    """What a command was given, so that a report can say what to run next."""

    paths: list[str] = []
    targets: list[str] = []
    """As they were written after `-t`."""
    baseline: str = ""
    gradients: bool = False
    kept_opsets: dict[str, KeptOpset] = {}
    """By the target's name."""


class Change(Record, frozen=True):
    """One difference between a baseline or an old run, and a new run."""

    kind: ChangeKind
    target: str
    summary: str
    fails: bool
    case: str = ""
    api: str = ""
    causes: list[str] = []
    old: str = ""
    new: str = ""
    reference: str = ""
    """Each a few words or numbers, to stand side by side."""
    comment: str = ""
    """The reason that a person gave in the baseline."""
    topic: str = ""
    """The summary without its numbers, where it has some."""
    error: str = ""
    """What the framework raised. `new` has its first line."""
    setting: str = ""
    """For a change in what ran, such as `version` or `opset`. `old` and `new` are then its values."""
    probe: str = ""
    """The probe that shows the change, where the case's own numbers do not."""
