"""The conventions table: what each target was seen to do where frameworks are known to part ways."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from conformance.comparing.pairs import is_own_call
from conformance.operators import CONVENTIONS
from conformance.report.overview import Overview
from conformance.results.records import CaseRecord, Finding, Result
from conformance.results.store import Results
from conformance.results.tensors import input_of


@dataclass(frozen=True)
class Behaviour:
    title: str
    definition: str
    """What the reference does."""
    departures: dict[str, str]
    """Words for each convention. A match that rules out the first shows that a target follows the definition."""


_PADDING = Behaviour("Padding in an average's divisor", "either", {})
_NUMBERING = Behaviour("Index numbering", "any", {})


def _behaviours() -> list[Behaviour]:
    by_title: dict[str, Behaviour] = {}
    for convention in CONVENTIONS.values():
        if convention.topic:
            title, definition, departure = convention.topic
            by_title.setdefault(title, Behaviour(title, definition, {})).departures[convention.name] = departure
    return [_PADDING, *by_title.values(), _NUMBERING]


_BEHAVIOURS = _behaviours()


@dataclass(frozen=True)
class Sighting:
    words: str
    evidence: Finding | Result
    """The finding that shows a departure, or else the smallest matching result."""


@dataclass(frozen=True)
class BehaviourRow:
    behaviour: Behaviour
    cells: dict[str, list[Sighting]]
    """By target. Its APIs may disagree with each other, and the run may not have shown the behaviour at all."""


def rows(results: Results, view: Overview) -> list[BehaviourRow]:
    """From direct calls only: what a recipe does is partly our doing."""
    seen: dict[tuple[str, str], dict[str, Finding | Result]] = defaultdict(dict)
    for finding in (difference.finding for difference in view.differences if difference.finding.via == "direct"):
        for behaviour in _BEHAVIOURS:
            for cause in (cause for cause in finding.causes if cause in behaviour.departures):
                words, cell = behaviour.departures[cause], seen[behaviour.title, finding.target]
                if words not in cell or len(finding.causes) < len(cell[words].causes):
                    cell[words] = finding
    sizes = {name: math.prod(input_of(case).shape) for name, case in results.cases.items()}
    matches = (r for r in results.results if r.verdict == "match" and r.via == "direct" and r.target in view.totals)
    smallest_first = sorted(matches, key=lambda one: (results.cases[one.case].is_gradient, sizes[one.case]))
    seen.update({(_PADDING.title, name): own for name, own in _padding_in_averages(results, smallest_first).items()})
    for result in smallest_first:
        for behaviour, words in _shown_by(result, results.cases[result.case]):
            seen[behaviour.title, result.target].setdefault(words, result)
    table = []
    for behaviour in _BEHAVIOURS:
        cells = {name: [Sighting(*item) for item in seen[behaviour.title, name].items()] for name in view.targets}
        for sightings in cells.values():
            sightings.sort(
                key=lambda sighting: (
                    isinstance(sighting.evidence, Result),
                    "default" not in sighting.words,
                    sighting.words,
                )
            )
        table.append(BehaviourRow(behaviour, cells))
    return [row for row in table if any(row.cells.values())]


def _shown_by(match: Result, case: CaseRecord) -> Iterator[tuple[Behaviour, str]]:
    if case.invalid or case.conventions:
        return
    for behaviour in _BEHAVIOURS if match.exercises else ():
        if next(iter(behaviour.departures), None) in match.exercises:
            yield behaviour, behaviour.definition
    if numbering := case.params.get("indices"):
        yield _NUMBERING, "plane" if numbering is True else str(numbering).removeprefix("tensor_")


def _padding_in_averages(results: Results, matches: list[Result]) -> dict[str, dict[str, Finding | Result]]:
    """By target: what it does unasked. Its preferred API speaks for it, and the others only where that was not seen."""
    preferred: dict[tuple[str, str], Result] = {}
    for result in results.results:
        preferred.setdefault((result.target, result.case), result)
    seen: dict[tuple[bool, str], dict[str, Finding | Result]] = defaultdict(dict)
    for match in matches:
        case = results.cases[match.case]
        if "count_include_pad" not in case.params or case.params.get("divisor") or case.invalid or case.conventions:
            continue
        if _reaches_padding(case.params) and "count_include_pad" not in (match.states or ()):
            words = "counted" if case.params["count_include_pad"] else "left out"
            is_preferred = preferred[match.target, match.case] is match and not is_own_call(case, match)
            seen[is_preferred, match.target].setdefault(words if match.states is None else f"{words} by default", match)
    return {target: sightings for (_, target), sightings in sorted(seen.items(), key=lambda item: item[0])}


def _reaches_padding(params: dict[str, Any]) -> bool:
    """True only where some window is sure to hold padding, whatever the input's size."""
    padding = params.get("padding")
    try:
        if padding in ("same", "same_lower"):
            return any(kernel > stride for kernel, stride in zip(params["kernel"], params["stride"], strict=True))
        return isinstance(padding, list) and any(begin > 0 for begin, _ in padding)
    except (KeyError, TypeError, ValueError):
        return False
