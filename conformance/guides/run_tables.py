"""The mapping tables that go with a run."""

from collections import defaultdict
from collections.abc import Iterator

from conformance.adapters.api import Api
from conformance.guides.parameter_table import Side, table
from conformance.programs import catalog
from conformance.programs.sampling import natural_rank
from conformance.results.records import MappingRecord
from conformance.results.store import Results


def tables_of_run(results: Results) -> Iterator[MappingRecord]:
    """For each operator and rank that ran, from the first framework that has it to each of the others."""
    matched = _matched(results)
    for source, target in _pairs(results):
        ours, theirs = matched[source.api.name], matched[target.api.name]
        shared = ours.keys() & theirs.keys()
        same = bool(shared) and all(ours[case] and theirs[case] for case in shared)
        yield table(source, target, lambda meant, same=same: same or meant == {"input"})  # type: ignore[misc]


def _pairs(results: Results) -> list[tuple[Side, Side]]:
    ran = {(result.target, result.api) for result in results.results if result.verdict != "unsupported"}
    signatures = {(signature.target, signature.api): signature.parameters for signature in results.signatures}
    sides: dict[tuple[str, int], dict[str, Side]] = defaultdict(dict)
    for name in results.runs[0].targets:
        if not (framework := catalog.frameworks().get(results.targets[name].framework)):
            continue
        for api in framework.apis:
            if (name, api.name) in ran and (name, api.name) in signatures:
                side = Side(framework, api, signatures[name, api.name], live=True)
                rank = natural_rank(api) if api.has_channels else 0
                for op in api.ops:
                    sides[op, rank].setdefault(framework.name, side)
    pairs: dict[tuple[Api, Api], tuple[Side, Side]] = {}
    for by_framework in sides.values():
        first, *others = by_framework.values()
        pairs |= {(first.api, other.api): (first, other) for other in others}
    return list(pairs.values())


def _matched(results: Results) -> dict[str, dict[str, bool]]:
    """By API, then by valid case: whether it gave the reference's answer on every target that did not refuse it."""
    matched: dict[str, dict[str, bool]] = defaultdict(dict)
    for result in results.results:
        if result.verdict not in ("unsupported", "rejected") and not results.cases[result.case].invalid:
            cases = matched[result.api]
            cases[result.case] = cases.get(result.case, True) and result.verdict == "match" and not result.causes
    return matched
