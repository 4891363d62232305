"""`run --against`: choosing the target that the others are held to, and what then counts as a failure."""

from collections.abc import Sequence, Set
from dataclasses import replace

from conformance.comparing.pairs import Answers, Pairing
from conformance.core.errors import BadInput, RunError, suggestion
from conformance.results.store import REFERENCE, Results
from conformance.workers.targets import Target, parse_target


def with_source(targets: Sequence[Target], spelling: str) -> tuple[list[Target], str]:
    """The targets with the source among them, and its name. `spelling` is a listed name, or what `-t` takes."""
    by_name = {target.name: target for target in targets}
    try:
        source = by_name.get(spelling) or parse_target(spelling)
    except BadInput as error:
        hint = suggestion(spelling, by_name)
        raise BadInput(
            f'--against: no target is named "{spelling}".{hint}' if hint else f"--against: {error}"
        ) from None
    if by_name.get(source.name, source) != source or (source.name == REFERENCE != spelling):
        raise BadInput(f'--against: another target is named "{source.name}". Name this one: --against other=...')
    if not (others := [target for target in targets if target.name != source.name]):
        raise BadInput(f"--against {source.name} needs another target to hold to it. Add one with -t")
    return (others if source.name == REFERENCE else [replace(source, named=True), *others]), source.name


def _pairings(results: Results, source: str) -> dict[str, list[Pairing]]:
    answers = Answers(results)
    return {name: list(answers.pairings(source, name)) for name in results.target_names if name != source}


def require_pairs(results: Results, source: str, required: Set[str]) -> None:
    """Two targets that each answer some cases may still have none in common."""
    if not results.comparable_cases:
        return
    pairings = _pairings(results, source)
    idle = [name for name, own in pairings.items() if not any(one.agrees is not None or one.fails for one in own)]
    if blamed := [name for name in idle if name in required or len(idle) == len(pairings)]:
        raise RunError(f"no value was compared between {source} and {', '.join(blamed)}: no case has an answer in both")


def fails_against(results: Results, source: str) -> bool:
    """A layer that was not compared fails too: nothing shows that it will run there."""
    return any(pairing.fails or pairing.is_uncompared for own in _pairings(results, source).values() for pairing in own)
