"""The changes that `check` and `diff` found, arranged for reading."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from conformance.operators import causes as causes_module
from conformance.render import text
from conformance.render.overview import shortfall
from conformance.results.records import Change
from conformance.results.store import Results

_KINDS = ("regressed", "changed", "missing", "fixed", "new", "edited", "noted")


@dataclass(frozen=True)
class Group:
    """Changes of one kind and target that share their causes or, lacking any, their summary."""

    changes: list[Change]

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def label(self) -> str:
        return self.first.kind if self.first.fails or self.first.kind == "noted" else f"{self.first.kind}, allowed"

    @property
    def sentence(self) -> str:
        """Reads on from the target's name."""
        if not self.first.causes:
            return self.first.summary
        words = causes_module.sentence(self.first.causes)
        if self.first.kind == "fixed":
            return f"no longer {words.replace('; ', '; no longer ')}"
        return f"now {words}" if self.first.kind == "regressed" else words

    @property
    def places(self) -> list[str]:
        """The cases that it touches, or else the APIs."""
        return list(dict.fromkeys(filter(None, (change.case or change.api for change in self.changes))))


def applies(results: Results) -> bool:
    return bool(results.changes) or any(run.command in ("check", "diff") for run in results.runs)


def groups(results: Results) -> list[Group]:
    """Those that fail the gate come first."""
    alike: dict[tuple[bool, int, str, tuple[str, ...]], list[Change]] = defaultdict(list)
    for change in results.changes:
        cause = tuple(change.causes) or (change.summary,)
        alike[not change.fails, _KINDS.index(change.kind), change.target, cause].append(change)
    return [Group(alike[key]) for key in sorted(alike)]


def passes(results: Results) -> bool:
    return not shortfall(results) and not any(change.fails for change in results.changes)


def headline(results: Results) -> str:
    if failing := sum(change.fails for change in results.changes):
        return f"{text.counted(failing, 'change')} fail{'s' if failing == 1 else ''} the gate"
    if shortfall(results):
        return "The comparison is incomplete"
    return "No change fails the gate" if results.changes else "Nothing changed"


def advice(results: Results) -> str:
    """Empty unless a fix fails the gate, which surprises people."""
    if any(change.fails and change.kind == "fixed" for change in results.changes):
        return "A fix fails too, as it changes a model's numbers. To let fixes pass, use --allow fixed."
    return ""


def kinds(results: Results) -> str:
    """Such as "2 regressed, 1 noted"."""
    counts = Counter[str](change.kind for change in results.changes)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in _KINDS if counts[kind])
