"""A run arranged for reading: counts by operator and target, and differences by cause, the weightiest first."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import IntEnum

import msgspec

from conformance.operators import CONVENTIONS, OPERATORS
from conformance.operators.causes import sentence as sentence_of_causes
from conformance.render import text
from conformance.results.findings import build_finding, by_fault, fault_of, plainest, unshrunk_example
from conformance.results.records import PASSING, Finding, Result
from conformance.results.store import REFERENCE, Results

_NON_FINITE_RULES = {name for name, convention in CONVENTIONS.items() if convention.non_finite}
_VERDICT_SENTENCES = {
    "rejected": "refuses a valid case",
    "unstable": "gives different answers to the same call",
    "crash": "kills the process",
    "timeout": "does not answer in time",
}
_UNEXPLAINED = "unexplained"
_MISSED = "misses what the case expects"


class Weight(IntEnum):
    """How much a difference matters; the lowest matters most."""

    EXPECTATION = 0
    ORDINARY = 1
    ERRATIC = 2
    SPECIAL = 3
    LENIENT = 4
    REFUSAL = 5

    @property
    def heading(self) -> str:
        return {
            Weight.EXPECTATION: "Failed expectations",
            Weight.ORDINARY: "Silently different on ordinary input",
            Weight.ERRATIC: "Crashes, hangs and unstable answers",
            Weight.SPECIAL: "Different on NaN, infinities or other dtypes",
            Weight.LENIENT: "Invalid cases answered",
            Weight.REFUSAL: "Valid cases refused",
        }[self]


@dataclass
class Tally:
    """Verdicts, with direct calls and recipes apart."""

    direct: Counter[str] = field(default_factory=Counter)
    recipe: Counter[str] = field(default_factory=Counter)

    @property
    def unsupported(self) -> int:
        return self.direct["unsupported"] + self.recipe["unsupported"]

    def tried(self, via: str) -> int:
        verdicts: Counter[str] = getattr(self, via)
        return verdicts.total() - verdicts["unsupported"]

    def score(self, via: str) -> str:
        """Matches out of the calls that were made; empty where none was."""
        return f"{getattr(self, via)['match']}/{self.tried(via)}" if self.tried(via) else ""

    @property
    def differing(self) -> bool:
        return any(verdict not in PASSING for verdict in self.direct + self.recipe)

    @property
    def shares(self) -> dict[str, int]:
        """Direct calls in four kinds; `differs` takes in crashes, hangs and unstable answers."""
        match, rejected = self.direct["match"], self.direct["rejected"]
        differs = self.tried("direct") - match - rejected
        return {"match": match, "differs": differs, "rejected": rejected, "unsupported": self.unsupported}

    @property
    def words(self) -> str:
        routes = {"Direct": self.direct, "By recipe": self.recipe}
        counts = {route: [f"{n:,} {verdict}" for verdict, n in verdicts.items()] for route, verdicts in routes.items()}
        return ". ".join(f"{route}: {', '.join(parts)}" for route, parts in counts.items() if parts)


@dataclass(frozen=True)
class Difference:
    """A finding, with the results that it stands for."""

    finding: Finding
    results: list[Result]
    """This run's results with the same target, operator, route, verdict and causes."""

    @property
    def weight(self) -> Weight:
        finding = self.finding
        if finding.target == REFERENCE:
            return Weight.EXPECTATION
        if finding.verdict != "differs":
            return Weight.REFUSAL if finding.verdict == "rejected" else Weight.ERRATIC
        if "accepts_invalid" in finding.causes:
            return Weight.LENIENT
        only_non_finite = finding.causes and _NON_FINITE_RULES.issuperset(finding.causes)
        return Weight.ORDINARY if finding.ordinary and not only_non_finite else Weight.SPECIAL

    @property
    def errors(self) -> list[tuple[str, int]]:
        """One of each kind of error and how often it came, the commonest first."""
        kinds: dict[str, list[str]] = defaultdict(list)
        for result in self.results:
            kinds[re.sub(r"[-\d\s,]+", " ", result.reason[:160])].append(result.reason)
        return sorted(((alike[0], len(alike)) for alike in kinds.values() if alike[0]), key=lambda kind: -kind[1])

    @property
    def sentence(self) -> str:
        return sentence(self.finding.verdict, self.finding.causes, self.finding.target)


@dataclass(frozen=True)
class Group:
    """Differences that share their first cause, or a verdict that has none."""

    name: str
    sentence: str
    differences: list[Difference]

    @property
    def weight(self) -> Weight:
        return self.differences[0].weight

    @property
    def count(self) -> int:
        return sum(difference.finding.count for difference in self.differences)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(difference.finding.target for difference in self.differences))

    @property
    def companions(self) -> list[str]:
        """The causes that come with this one in some of its differences."""
        return list(dict.fromkeys(cause for d in self.differences for cause in d.finding.causes[1:]))


@dataclass(frozen=True)
class Overview:
    targets: list[str]
    """Without the reference, unless it ran alone or missed an expectation."""
    ops: list[str]
    tallies: dict[tuple[str, str], Tally]
    """By operator and target."""
    totals: dict[str, Tally]
    """By target."""
    groups: list[Group]

    @property
    def differences(self) -> list[Difference]:
        return [difference for group in self.groups for difference in group.differences]

    @property
    def headline(self) -> str:
        frameworks = [name for name in self.targets if name != REFERENCE]
        differing = {difference.finding.target for difference in self.differences}
        if REFERENCE in differing:
            missed = sum(group.count for group in self.groups if group.weight == Weight.EXPECTATION)
            return f"The reference misses the expectation of {text.counted(missed, 'case')}"
        if differing:
            if len(frameworks) == 1:
                return f"{frameworks[0]} departs from the reference"
            every = "Both" if len(differing) == 2 else f"All {len(differing)}"
            some = every if differing >= set(frameworks) else f"{len(differing)} of {len(frameworks)}"
            return f"{some} targets depart{'s' if len(differing) == 1 else ''} from the reference"
        idle = [name for name, total in self.totals.items() if not total.tried("direct") + total.tried("recipe")]
        if len(idle) == len(self.targets):
            return "Nothing was compared"
        if idle:
            return f"No differences, but nothing was compared on {text.listed(idle)}"
        return "Every call made matches the reference" if frameworks else "The reference ran alone, and met every case"


def sentence(verdict: str, causes: list[str], target: str = "") -> str:
    """What a target does; reads on from its name."""
    if target == REFERENCE and verdict == "differs":
        return _MISSED
    if verdict == "differs":
        return sentence_of_causes(causes)
    return _VERDICT_SENTENCES.get(verdict, verdict) + (f"; {sentence_of_causes(causes)}" if causes else "")


def leading_api(finding: Finding) -> str:
    """The one that its example calls."""
    call = finding.example.call if finding.example else ""
    return min(finding.apis, key=lambda api: f"{api}(" not in call, default="")


def shortfall(results: Results) -> str | None:
    """Why the results are incomplete. A shard that reports on itself is not blamed for the absence of the others."""
    if results.files:
        return results.unfinished
    return "the run stopped before its end" if results.interrupted else None


def extent(results: Results) -> str:
    """Such as "12 cases, 80 results, shard 1 of 3"."""
    parts = [text.counted(len(results.cases), "case"), text.counted(len(results.results), "result")]
    if len(results.runs) == 1 and (shard := results.runs[0].shard):
        parts.append(f"shard {shard[0]} of {shard[1]}")
    return ", ".join(parts)


def arrange(results: Results) -> Overview:
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    totals: dict[str, Tally] = defaultdict(Tally)
    for result in results.results:
        op = results.cases[result.case].op
        getattr(tallies[op, result.target], result.via)[result.verdict] += 1
        getattr(totals[result.target], result.via)[result.verdict] += 1
    differences = _differences(results)
    asked = (name for run in results.runs for name in run.targets)
    named = dict.fromkeys((*asked, *results.targets, *totals, *(d.finding.target for d in differences)))
    targets = [name for name in named if name != REFERENCE]
    if not targets or any(difference.finding.target == REFERENCE for difference in differences):
        targets.insert(0, REFERENCE)
    seen = dict.fromkeys(op for op, _ in tallies)
    ops = [op for op in dict.fromkeys((*OPERATORS, *seen)) if op in seen]
    table = {(op, target): tallies[op, target] for op in ops for target in targets}
    return Overview(targets, ops, table, {name: totals[name] for name in targets}, _groups(differences, targets))


def _differences(results: Results) -> list[Difference]:
    """Recorded findings with their results. Where a run wrote none, or was cut short, they are built here."""
    faults, recorded = by_fault(results.results, results.cases), defaultdict(list)
    for finding in results.findings:
        recorded[fault_of(finding, finding.op)].append(finding)
    answers = {result.case: result.output for result in results.results if result.target == REFERENCE}
    differences = []
    for fault in dict.fromkeys((*recorded, *faults)):
        members, findings = faults.get(fault, []), recorded.get(fault, [])
        if len(findings) > 1:
            # A sweep tells faults apart more finely, and names the cases of each.
            differences += [Difference(f, [result for result in members if result.case in f.cases]) for f in findings]
            continue
        known = findings[0] if findings else None
        if known and (not members or (known.example and known.count >= len(members))):
            differences.append(Difference(known, members))
            continue
        shown = plainest(members, results.cases)
        expected = None if shown.target == REFERENCE else answers.get(shown.case)
        example = (known and known.example) or unshrunk_example(shown, results.cases[shown.case], expected)
        finding = build_finding(members, results.cases, example)
        if known:
            apis = list(dict.fromkeys(known.apis + finding.apis))
            finding = msgspec.structs.replace(known, count=max(known.count, finding.count), apis=apis, example=example)
        differences.append(Difference(finding, members))
    return differences


def _groups(differences: list[Difference], targets: list[str]) -> list[Group]:
    by_cause: dict[tuple[str, str, Weight | None], list[Difference]] = defaultdict(list)
    for difference in sorted(differences, key=lambda d: (d.weight, targets.index(d.finding.target), -d.finding.count)):
        name, words = _cause(difference)
        # Unexplained differences share no cause, so a weighty one must not lift the others.
        by_cause[name, words, difference.weight if name == _UNEXPLAINED else None].append(difference)
    groups = [Group(name, words, members) for (name, words, _), members in by_cause.items()]
    return sorted(groups, key=lambda g: (g.weight, g.name == _UNEXPLAINED, -g.count, g.name))


def _cause(difference: Difference) -> tuple[str, str]:
    """The name and the sentence of its group."""
    finding = difference.finding
    if finding.target == REFERENCE:
        return "expect", _MISSED
    if finding.verdict != "differs":
        return finding.verdict, sentence(finding.verdict, [])
    if not finding.causes:
        return _UNEXPLAINED, sentence_of_causes([])
    cause = finding.causes[0]
    if cause.startswith("as_if "):
        name = cause.partition("=")[0]
        return name, f"behaves as if `{name.removeprefix('as_if ')}` had another value"
    return cause, sentence_of_causes([cause])
