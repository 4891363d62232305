"""Calls that went wrong, sorted by the fault that they seem to show."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.casefile.case import Case
from conformance.core.errors import error_kind
from conformance.judge.judgement import Judgement
from conformance.judge.shrink import fault
from conformance.operators.causes import ACCEPTS_INVALID

_KEPT = 3
_SLIP = re.compile(r"\b(Attribute|Index|Key|Name|UnboundLocal|ZeroDivision)Error: ")
"""Errors that a framework runs into, unlike those that it raises to refuse a call."""

Fault = tuple[object, ...]


class Key(NamedTuple):
    """Where no cause tells faults apart, the calls' traits and their API do."""

    fault: Fault
    traits: frozenset[str] | None = None
    api: str = ""


@dataclass
class Suspect:
    """Calls that seem to share a fault. However many there are, it keeps only the plainest few."""

    traits: frozenset[str]
    """Those that all of them have."""
    count: int = 0
    apis: set[str] = field(default_factory=set)
    plainest: list[tuple[tuple[object, ...], Case]] = field(default_factory=list)

    def absorb(self, other: "Suspect") -> None:
        self.traits &= other.traits
        self.count += other.count
        self.apis |= other.apis
        self.plainest = sorted([*self.plainest, *other.plainest], key=lambda entry: entry[0])[:_KEPT]


Suspects = dict[Key, Suspect]


def faults(case: Case, judgement: Judgement) -> list[tuple[Fault, bool]]:
    """Each fault that a judgement shows, and whether it is known only by its symptom.

    On a route each step has faults of its own, and one that the framework has without the route does not count.
    """
    if judgement.verdict in ("match", "unsupported") or judgement.fails_without_route:
        return []
    step = (judgement.blame,) if judgement.blame else ()
    return [((*found, *step), by_symptom) for found, by_symptom in _faults(case, judgement)]


def _faults(case: Case, judgement: Judgement) -> list[tuple[Fault, bool]]:
    op = f"{case.op} gradient" if judgement.is_of_backward_pass else case.op
    if judgement.verdict == "rejected" and _SLIP.search(judgement.reason):
        return [(("slip", error_kind(judgement.reason)), False)]
    if judgement.verdict == "rejected":
        # A framework refuses what its manual rules out. What a route cannot carry is written down nowhere.
        refused = op.removeprefix("adaptive_") if judgement.blame else judgement.is_of_backward_pass
        return [(("rejected", refused), False)]
    if ACCEPTS_INVALID in judgement.causes:
        return [(("accepts_invalid", _mistake(case)), False)]
    if judgement.hypothesis:
        # Each cause stands alone, so that combinations of known ones are nothing new.
        return [
            (("cause", cause.topic, op), True) if cause.setting else (("cause", cause.name), False)
            for cause in judgement.causes
        ]
    # A check that is missing is usually missing from every operator.
    place = _mistake(case) if case.invalid else "an empty input" if 0 in case.input.shape else op
    return [((*fault(judgement), place), True)]


def _mistake(case: Case) -> str:
    """The kind of an invalid case."""
    return "an undefined option" if case.operation is None else " ".join(error_kind(str(case.invalid)).split()[:2])


def merge(into: Suspects, more: Suspects) -> None:
    for key, suspect in more.items():
        into.setdefault(key, Suspect(suspect.traits)).absorb(suspect)
