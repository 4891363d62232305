"""From a difference between two targets to the mapping of their APIs."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from conformance.report.comparison import TargetComparison
from conformance.results.records import MappingRecord, Row
from conformance.results.store import Results

MAX_MAPPINGS = 400
"""On a page."""


@dataclass(frozen=True)
class MappingLink:
    source: str
    target: str
    anchor: str
    """Of its table. Empty where the page has none for the two APIs."""

    @property
    def command(self) -> str:
        """Writes the whole mapping page."""
        return shlex.join(["conformance", "map", self.source, self.target])


class MappingLinks:
    def __init__(self, results: Results) -> None:
        self._anchors = {
            frozenset((mapping.source, mapping.target)): anchor(number)
            for number, mapping in enumerate(results.mappings[:MAX_MAPPINGS], 1)
        }

    def of(self, comparison: TargetComparison, op: str) -> MappingLink | None:
        """For two APIs that compute the operator: with a table if any two have one, and else the first example's."""
        if comparison.frameworks[0] == comparison.frameworks[1]:
            return None
        links = [MappingLink(*apis, self._anchors.get(frozenset(apis), "")) for apis in _api_pairs(comparison, op)]
        return min(links, key=lambda link: not link.anchor, default=None)


def anchor(number: int) -> str:
    return f"mapping-{number}"


def _api_pairs(comparison: TargetComparison, op: str) -> Iterator[tuple[str, str]]:
    """Each pair once, those of the examples first."""
    shown = [addition.example.case.id for addition in comparison.additions_to(op)]
    shown += [gap.example.case.id for gap in comparison.gaps if gap.op == op]
    place = {case: number for number, case in enumerate(dict.fromkeys(shown))}
    pairings = (one for one in comparison.pairings if one.case.op == op and not one.case.calls)
    pairs = (
        (one.source.api, result.api)
        for one in sorted(pairings, key=lambda one: place.get(one.case.id, len(place)))
        for result in (one.target, *one.candidates)
        if one.source and result and all(side.via == "direct" and side.output for side in (one.source, result))
    )
    yield from dict.fromkeys(pairs)


def numbered_rows(mapping: MappingRecord, *, differing: bool) -> list[tuple[int, Row]]:
    """Those that tell of a difference, or else the others, each with its place in the table."""

    def differs(row: Row) -> bool:
        return row.differences != ["not_involved"] and bool(row.differences or row.text not in ("", "-"))

    return [(number, row) for number, row in enumerate(mapping.rows, 1) if differs(row) == differing]
