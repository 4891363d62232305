"""A run arranged for reading: counts by operator and target, and differences by cause, the weightiest first."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import msgspec

from conformance.core.errors import error_kind
from conformance.operators.causes import INVENTS_VALUES
from conformance.report import additions, coverage, routes, text, weights
from conformance.report.additions import Addition
from conformance.report.weights import UNEXPLAINED, Weight
from conformance.report.weights import sentence as sentence
from conformance.results.findings import build_finding, by_fault, fault_of, plainest, unshrunk_example
from conformance.results.records import NATURES, PASSING, CaseRecord, Finding, Nature, Result
from conformance.results.store import REFERENCE, Results

MATRIX_KEY = "Each cell: calls that matched / calls made."
ADDITIONS = "The same numbers only with an added argument"


@dataclass
class Tally:
    """Verdicts, with direct calls and recipes apart. Calls to an API that has no kernel are in neither."""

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
        ways = {"Direct": self.direct, "By recipe": self.recipe}
        counts = {way: [f"{n:,} {verdict}" for verdict, n in verdicts.items()] for way, verdicts in ways.items()}
        return ". ".join(f"{way}: {', '.join(parts)}" for way, parts in counts.items() if parts)


@dataclass(frozen=True)
class Difference:
    """A finding, with the results that it stands for."""

    finding: Finding
    results: list[Result]
    """This run's results with the same target, operator, way, blame, verdict and causes."""
    weights: dict[str, Weight]
    """For each name that it is listed under."""

    @property
    def weight(self) -> Weight:
        return min(self.weights.values())

    @property
    def name(self) -> str:
        """The weightiest."""
        return min(self.weights, key=self.weights.__getitem__)

    @property
    def natures(self) -> list[Nature]:
        """The gravest first. One API may contradict its documentation where another's is silent."""
        seen = {result.nature for result in self.results}
        return [nature for nature in NATURES if nature in seen]

    @property
    def contradicts(self) -> list[str]:
        return list(dict.fromkeys(result.contradicts for result in self.results if result.contradicts))

    @property
    def errors(self) -> list[tuple[str, int]]:
        """One of each kind of error and how often it came, the commonest first."""
        kinds: dict[str, list[str]] = defaultdict(list)
        for result in self.results:
            kinds[error_kind(result.reason, limit=160)].append(result.reason)
        return sorted(((alike[0], len(alike)) for alike in kinds.values() if alike[0]), key=lambda kind: -kind[1])

    @property
    def sentence(self) -> str:
        return sentence(self.finding.verdict, self.finding.causes, self.finding.target)


@dataclass(frozen=True)
class Group:
    """Every difference that has one cause, or a verdict that needs none. One with two causes is in two groups."""

    name: str
    differences: list[Difference]
    """The weightiest first."""

    @property
    def sentence(self) -> str:
        return weights.sentence_of_name(self.name)

    @property
    def weight(self) -> Weight:
        return self.differences[0].weights[self.name]

    @property
    def filed(self) -> list[Difference]:
        """Those whose weightiest cause it is. A list of all findings shows each of them here, and only here."""
        return [difference for difference in self.differences if difference.name == self.name]

    @cached_property
    def counts(self) -> Counter[str]:
        """Its results, by target."""
        counts = Counter[str]()
        for difference in self.differences:
            counts[difference.finding.target] += len(difference.results)
        return counts

    @cached_property
    def contradicting(self) -> Counter[str]:
        """By target, its results that have no other cause and contradict the framework's documentation."""
        alone = (difference for difference in self.differences if len(difference.weights) == 1)
        return Counter(result.target for difference in alone for result in difference.results if result.contradicts)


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
    additions: list[Addition]
    caveat: str
    """What follows words that would otherwise be an all-clear."""
    compared_with: str
    """What the targets are held to, in words."""

    @cached_property
    def differences(self) -> list[Difference]:
        return [difference for group in self.groups for difference in group.filed]

    @property
    def tiers(self) -> dict[Weight, list[Group]]:
        """For a list of all findings: each once, under its own weight and its weightiest cause."""
        tiers: dict[Weight, list[Group]] = defaultdict(list)
        for weight, group in product(Weight, self.groups):
            if members := [difference for difference in group.filed if difference.weight == weight]:
                tiers[weight].append(Group(group.name, members))
        return dict(tiers)

    @property
    def headline(self) -> str:
        """What a person would act on first."""
        if missed := sum(group.counts.total() for group in self.groups if group.weight == Weight.EXPECTATION):
            return f"The reference misses the expectation of {text.counted(missed, 'case')}"
        pressing = [
            self._where("faults", Weight.FAULT),
            self._where("silent differences on ordinary calls", Weight.ORDINARY),
        ]
        rarer = [
            self._where("differences on rare calls or input", Weight.RARE, Weight.SPECIAL, Weight.LENIENT),
            self._where("valid cases refused", Weight.REFUSAL),
        ]
        if any(pressing) or any(rarer):
            parts = pressing if any(pressing) else [self._defaults, *rarer]
            return text.capitalised("; ".join(filter(None, parts)))
        idle = [name for name, total in self.totals.items() if not total.tried("direct") + total.tried("recipe")]
        if len(idle) == len(self.targets):
            return "Nothing was compared"
        if self.additions:
            rest = f"; nothing was compared on {text.listed(idle)}" if idle else self.caveat
            return text.capitalised(self._defaults) + rest
        if idle:
            return f"No differences, but nothing was compared on {text.listed(idle)}"
        if self.caveat:
            return f"No differences{self.caveat}"
        if self.targets == [REFERENCE]:
            return "The reference ran alone, and met every case"
        return f"Every call made matches {self.compared_with}"

    def _where(self, what: str, *kinds: Weight) -> str:
        affected = {difference.finding.target for difference in self.differences if difference.weight in kinds}
        names = [name for name in self.targets if name in affected]
        return f"{what} in {text.listed(names) if len(names) <= 3 else f'{len(names)} targets'}" if names else ""

    @property
    def _defaults(self) -> str:
        needed = defaultdict(list)
        for addition in self.additions:
            if any(translation.is_users_call for translation in addition.translations):
                needed[addition.target].append(addition.in_general)
        if len(needed) > 2:
            return f"{len(needed)} targets give the same numbers only with an added argument"
        if needed:
            each = (f"{text.listed(arguments, 2)} in {target}" for target, arguments in needed.items())
            return f"the same numbers only with {', and '.join(each)}"
        parameters = dict.fromkeys(addition.parameter for addition in self.additions)
        return f"the same numbers, but other defaults for {text.listed(parameters)}" if parameters else ""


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


def missed_expectations(results: Results) -> list[Result]:
    return [result for result in results.results if result.target == REFERENCE and result.verdict not in PASSING]


def arrange(results: Results) -> Overview:
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    totals: dict[str, Tally] = defaultdict(Tally)
    for result in (result for result in results.results if not result.lacks_kernel):
        op = results.cases[result.case].op
        getattr(tallies[op, result.target], result.via)[result.verdict] += 1
        getattr(totals[result.target], result.via)[result.verdict] += 1
    differences = _differences(results)
    named = dict.fromkeys((*results.target_names, *(difference.finding.target for difference in differences)))
    targets = [name for name in named if name != REFERENCE]
    if not targets or REFERENCE in named:
        targets.insert(0, REFERENCE)
    ops = sorted(dict.fromkeys(results.cases[r.case].op for r in results.results), key=weights.place_of_operator)
    return Overview(
        targets,
        ops,
        tallies={(op, target): tallies[op, target] for op in ops for target in targets},
        totals={name: totals[name] for name in targets},
        groups=_groups(differences, targets),
        additions=additions.of_run(results),
        caveat=coverage.caveat(len(coverage.uncompared(results)), results.left_out),
        compared_with=routes.compared_with(results.targets[name] for name in targets if name in results.targets),
    )


def _differences(results: Results) -> list[Difference]:
    """Recorded findings with their results. Where a run wrote none, or was cut short, they are built here."""
    faults, recorded = by_fault(results.results, results.cases), defaultdict(list)
    for finding in results.findings:
        recorded[fault_of(finding, finding.op)].append(finding)
    answers = {result.case: result.output for result in results.results if result.target == REFERENCE}
    differences: list[tuple[Finding, list[Result]]] = []
    for fault in dict.fromkeys((*recorded, *faults)):
        members, findings = faults.get(fault, []), recorded.get(fault, [])
        if len(findings) > 1:
            # A sweep tells faults apart more finely, and names the cases of each.
            differences += [(f, [result for result in members if result.case in f.cases]) for f in findings]
            continue
        known = findings[0] if findings else None
        if known and (not members or (known.example and known.count >= len(members))):
            differences.append((known, members))
            continue
        shown = plainest(members, results.cases)
        expected = None if shown.target == REFERENCE or shown.quirks is not None else answers.get(shown.case)
        example = (known and known.example) or unshrunk_example(shown, results.cases[shown.case], expected)
        finding = build_finding(members, results.cases, example)
        if known:
            apis = list(dict.fromkeys(known.apis + finding.apis))
            finding = msgspec.structs.replace(known, count=max(known.count, finding.count), apis=apis, example=example)
        differences.append((finding, members))
    return [
        Difference(_with_declared_shape(finding, members), members, _weights(finding, members, results.cases))
        for finding, members in differences
    ]


def _with_declared_shape(finding: Finding, members: list[Result]) -> Finding:
    """An example that was made from a stored result has it only in that result's evidence."""
    example = finding.example
    if example is None or example.declared_shape is not None:
        return finding
    own = (r.evidence for r in members if (r.case, r.call, r.output) == (example.case.id, example.call, example.actual))
    shape = next((evidence.inferred_shape for evidence in own if evidence and evidence.inferred_shape), [])
    declared = msgspec.structs.replace(example, declared_shape=shape or None)
    return msgspec.structs.replace(finding, example=declared)


def _weights(finding: Finding, members: list[Result], cases: dict[str, CaseRecord]) -> dict[str, Weight]:
    seen: list[tuple[Result | Finding, Weight]] = [(r, weights.weight_of_case(cases[r.case])) for r in members]
    seen = seen or [(finding, Weight.ORDINARY if finding.ordinary else Weight.SPECIAL)]
    found = {name: min(weights.weight_of_cause(name, *one) for one in seen) for name in weights.cause_names(finding)}
    if (weight := found.get(UNEXPLAINED, Weight.ORDINARY)) != Weight.ORDINARY:
        # Unexplained differences share no cause, so a weighty one must not lift the others.
        return {weights.set_apart(UNEXPLAINED, weight): weight}
    # A rounded maximum is not in the input either. It is no fault, and must not be counted among them.
    return {
        weights.set_apart(name, weight) if name == INVENTS_VALUES.name and weight != Weight.FAULT else name: weight
        for name, weight in found.items()
    }


def _groups(differences: list[Difference], targets: list[str]) -> list[Group]:
    by_name: dict[str, list[Difference]] = defaultdict(list)
    for difference in differences:
        for name in difference.weights:
            by_name[name].append(difference)
    for name, members in by_name.items():
        members.sort(key=lambda d: (d.weights[name], len(d.weights), targets.index(d.finding.target), -d.finding.count))

    def order(group: Group) -> tuple[object, ...]:
        """What touches the commonest operators comes first among ordinary calls, where a count says little."""
        ordinary = (d.finding.op for d in group.differences if d.weights[group.name] == Weight.ORDINARY)
        place = min(map(weights.place_of_operator, ordinary), default=0) if group.weight == Weight.ORDINARY else 0
        return group.weight, group.name.startswith(UNEXPLAINED), place, -group.counts.total(), group.name

    return sorted((Group(name, members) for name, members in by_name.items()), key=order)
