"""A gate's changes arranged for reading: those in real models' layers first, then by kind, then by cause."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from conformance.core.errors import error_kind
from conformance.core.probe import PROBES
from conformance.gate.advice import MEANINGS
from conformance.operators.causes import read_causes
from conformance.report import weights
from conformance.report.weights import Weight
from conformance.results.changes import Change, ChangeKind
from conformance.results.records import CaseRecord
from conformance.results.store import Results

_WORST_FIRST = list(MEANINGS)
_MODELS_TAG = "models"
"""The built-in cases with this tag are layers of well-known networks."""


class Tier(Enum):
    MODELS = "In layers of real models"
    OTHERS = "Elsewhere"
    PASSING = "Not failing the gate"


@dataclass(frozen=True)
class ChangeGroup:
    """Changes of one kind and target that share their cause, or else their error or their summary."""

    changes: list[Change]
    """The weightiest first."""

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def summary(self) -> str:
        """True of each of them. It reads on from the target's name."""
        first = self.first
        if all(change.summary == first.summary for change in self.changes):
            return first.summary
        if not first.causes or first.kind == "noted":
            return first.topic or first.summary
        causes = "; ".join(map(weights.sentence_of_name, weights.topics_of(first.causes)))
        return f"{'no longer' if first.kind == 'fixed' else 'now'} {causes}"

    @property
    def causes(self) -> list[str]:
        """Without a parameter's value, unless all have the same."""
        is_shared = all(change.causes == self.first.causes for change in self.changes)
        return self.first.causes if is_shared else weights.topics_of(self.first.causes)

    @property
    def why(self) -> str:
        """What the causes mean, where the summary does not say it already."""
        sentences = [
            cause.sentence if cause.name in self.causes else weights.sentence_of_name(cause.topic)
            for cause in read_causes(self.first.causes)
        ]
        if not (unsaid := [one for one in sentences if one not in self.summary]):
            return ""
        return " ".join(f"{'It no longer' if self.first.kind == 'fixed' else 'It'} {one}." for one in unsaid)

    @property
    def places(self) -> list[str]:
        """The cases that it touches, or else the APIs."""
        return list(dict.fromkeys(filter(None, (change.case or change.api for change in self.changes))))


@dataclass(frozen=True)
class Chapter:
    """The changes of one kind in one tier."""

    tier: Tier
    kind: ChangeKind
    groups: list[ChangeGroup]

    @property
    def label(self) -> str:
        return f"{self.kind}, allowed" if self.tier == Tier.PASSING and self.kind != "noted" else self.kind

    @property
    def count(self) -> int:
        return sum(len(group.changes) for group in self.groups)

    @property
    def anchor(self) -> str:
        return f"changes-{self.tier.name.lower()}-{self.kind}"


def chapters(results: Results) -> list[Chapter]:
    found: dict[tuple[Tier, ChangeKind], list[Change]] = defaultdict(list)
    for change in results.changes:
        found[_tier(change, results.cases.get(change.case)), change.kind].append(change)
    order = sorted(found, key=lambda key: (list(Tier).index(key[0]), _WORST_FIRST.index(key[1])))
    return [Chapter(tier, kind, _groups(found[tier, kind], results)) for tier, kind in order]


def first_groups(every: Sequence[Chapter], room: int) -> list[Chapter]:
    """The chapters with about so many groups in all. They take turns, so that many regressions cannot hide a fix."""

    def turn(chapter: Chapter, place: int) -> tuple[bool, bool, bool, float]:
        pace = 2 if chapter.kind == "regressed" else 1
        return place > 0, chapter.tier != Tier.MODELS, chapter.tier == Tier.PASSING, place / pace

    turns = {id(group): turn(chapter, place) for chapter in every for place, group in enumerate(chapter.groups)}
    kept = set(sorted(turns, key=turns.__getitem__)[: max(room, len(every))])
    return [replace(chapter, groups=[group for group in chapter.groups if id(group) in kept]) for chapter in every]


def by_tier(some: Sequence[Chapter]) -> Iterator[tuple[str, list[Chapter]]]:
    """Each tier under its title. Without changes in real models' layers, the tiers need none."""
    is_titled = any(chapter.tier == Tier.MODELS for chapter in some)
    for tier in Tier:
        if members := [chapter for chapter in some if chapter.tier == tier]:
            yield tier.value if is_titled else "", members


def _tier(change: Change, case: CaseRecord | None) -> Tier:
    if not change.fails:
        return Tier.PASSING
    return Tier.MODELS if case and (case.origin or _MODELS_TAG in case.tags) else Tier.OTHERS


def _groups(changes: Sequence[Change], results: Results) -> list[ChangeGroup]:
    def weight(change: Change) -> Weight:
        """A change without a case, such as one of a signature, may touch any call."""
        case = results.cases.get(change.case)
        needs_nan = change.probe in PROBES and not PROBES[change.probe].is_finite
        least = Weight.SPECIAL if needs_nan else Weight.ORDINARY
        return max(weights.weight_of_case(case), least) if case else least

    alike: dict[object, list[Change]] = defaultdict(list)
    for change in sorted(changes, key=weight):
        alike[change.target, _cause_of(change)].append(change)
    groups = map(ChangeGroup, alike.values())
    return sorted(groups, key=lambda group: (weight(group.first), -len(group.changes), group.first.target))


def _cause_of(change: Change) -> object:
    """Equal for changes that are one matter."""
    if change.causes and change.kind != "noted":
        return tuple(weights.topics_of(change.causes))
    return change.topic or change.summary, error_kind(change.error.partition("\n")[0], limit=1000)
