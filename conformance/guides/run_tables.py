"""The mapping tables that go with a run."""

from collections.abc import Iterator

from conformance.guides.parameter_table import Side, table
from conformance.lowering import catalog
from conformance.lowering.sampling import natural_rank
from conformance.results.records import Mapping
from conformance.results.store import Results


def tables_of_run(results: Results) -> Iterator[Mapping]:
    """For each operator and rank that ran, from the first framework that has it to each of the others."""
    ran = {(result.target, result.api) for result in results.results if result.verdict != "unsupported"}
    signatures = {(signature.target, signature.api): signature.parameters for signature in results.signatures}
    kinds: dict[tuple[str, int], dict[str, Side]] = {}
    for name in results.runs[0].targets:
        framework = catalog.frameworks().get(results.targets[name].framework)
        for api in framework.apis if framework else ():
            if framework and (name, api.name) in ran and (name, api.name) in signatures:
                side = Side(framework, api, signatures[name, api.name], live=True)
                for op in api.ops:
                    kinds.setdefault((op, natural_rank(api) if api.has_channels else 0), {}).setdefault(
                        framework.name, side
                    )
    pairs = {
        (first.api, other.api): (first, other)
        for first, *others in map(dict.values, kinds.values())
        for other in others
    }
    answers: dict[str, dict[str, tuple[str, ...]]] = {}
    for result in results.results:
        if result.output and not results.cases[result.case].invalid:
            answers.setdefault(result.api, {})[result.case] = (result.verdict, *result.causes)
    for source, target in pairs.values():
        ours, theirs = answers.get(source.api.name, {}), answers.get(target.api.name, {})
        shared = [(ours[case], theirs[case]) for case in ours.keys() & theirs.keys()]
        same = bool(shared) and all(one == other == ("match",) for one, other in shared)
        yield table(source, target, lambda meant, same=same: same or meant == {"input"})  # type: ignore[misc]
