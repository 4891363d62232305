"""What `conformance explain` finds for one target."""

from dataclasses import dataclass

from conformance.results.records import Example, Result, TargetRecord


@dataclass(frozen=True)
class Fault:
    """The calls of one target that go wrong in one way."""

    results: list[Result]
    example: Example
    """The first of them, on the case as it is."""
    smallest: Example | None = None
    """Where the case is too large for its numbers to be shown."""


@dataclass(frozen=True)
class Explanation:
    target: TargetRecord
    results: list[Result]
    faults: list[Fault]
