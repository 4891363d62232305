"""Calls that give another call's numbers only because they spell out what that one leaves to a default."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from conformance.comparing.pairs import Answers, Pairing, give_the_same, is_own_call
from conformance.report.weights import place_of_operator, weight_of_case
from conformance.results.records import TRANSPOSES, CaseRecord, Result
from conformance.results.store import REFERENCE, Results
from conformance.results.tensors import input_of

LAYOUT = "layout"


@dataclass(frozen=True)
class Translation:
    """A call, and a target's call that gives its answer."""

    case: CaseRecord
    original: Result | None
    """The result of `call`. None where no target of the run makes the case's own."""
    call: str
    result: Result

    @property
    def source(self) -> str:
        """The target that made the first call, if any did."""
        return self.original.target if self.original else ""

    @property
    def is_users_call(self) -> bool:
        return self.call == self.case.call


@dataclass(frozen=True)
class Addition:
    """What one target must be told about one of the operators' parameters."""

    parameter: str
    target: str
    translations: list[Translation]

    @cached_property
    def example(self) -> Translation:
        return min(self.translations, key=_oddness)

    @property
    def argument(self) -> str:
        """As the example writes it."""
        return self.example.result.needs[self.parameter]

    @property
    def in_general(self) -> str:
        """The same, but with "..." for a value that depends on the case."""
        name = self.argument.partition("=")[0]
        written = {translation.result.needs[self.parameter] for translation in self.translations}
        values = {argument for argument in written if argument.partition("=")[0] == name}
        return self.argument if len(values) == 1 else f"{name}=..."

    @property
    def is_argument(self) -> bool:
        return self.argument != TRANSPOSES

    @property
    def ops(self) -> list[str]:
        return sorted({translation.case.op for translation in self.translations}, key=place_of_operator)

    @property
    def apis(self) -> list[str]:
        """The example's first."""
        return list(dict.fromkeys(translation.result.api for translation in (self.example, *self.translations)))

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(translation.case.id for translation in self.translations))


def _oddness(translation: Translation) -> tuple[object, ...]:
    """The best example is an everyday 2-D call that needs nothing else, with a layer where the source has one."""
    case, result = translation.case, translation.result
    is_layer = [bool(re.search(r"\)\(x[,)]", call)) for call in (translation.call, result.call)]
    return (
        weight_of_case(case),
        result.verdict != "match",
        len(input_of(case).shape) != 4,
        not translation.is_users_call,
        result.reshaped + result.transposed,
        len(result.states or ()),
        is_layer[0] != is_layer[1],
        len(translation.call) + len(result.call),
    )


def between(pairings: Iterable[Pairing]) -> list[Addition]:
    """From one source to one target, for each operator. The layout is the same for all, so it comes once, and last."""
    found = defaultdict(list)
    for parameter, translation in (one for pairing in pairings for one in _of_pairing(pairing)):
        op = "" if parameter == LAYOUT else translation.case.op
        found[not op, place_of_operator(op), op, parameter].append(translation)
    return [Addition(key[-1], found[key][0].result.target, found[key]) for key in sorted(found)]


def of_run(results: Results) -> list[Addition]:
    """For each parameter and target. A case's own call is the only source for it; for other cases every target is."""
    if not any(result.needs for result in results.results):
        return []
    answers, names = Answers(results), results.target_names
    pairings = (one for pair in permutations(names, 2) for one in answers.pairings(*pair) if not one.case.call)
    found = defaultdict(list)
    for parameter, translation in (*_of_own_calls(results), *(one for each in pairings for one in _of_pairing(each))):
        found[parameter == LAYOUT, parameter, names.index(translation.result.target)].append(translation)
    return [Addition(key[1], names[key[2]], found[key]) for key in sorted(found)]


def _of_pairing(pairing: Pairing) -> Iterator[tuple[str, Translation]]:
    source = pairing.source
    if source is None or source.states is None:
        return
    for result in pairing.candidates:
        added = [parameter for parameter in result.needs if parameter not in source.states]
        if added and give_the_same(pairing.case, source, result):
            translation = Translation(pairing.case, source, source.call, result)
            yield from ((parameter, translation) for parameter in added)


def _of_own_calls(results: Results) -> Iterator[tuple[str, Translation]]:
    others = [result for result in results.results if result.target != REFERENCE]
    own = {
        result.case: result for result in others if result.output and is_own_call(results.cases[result.case], result)
    }
    for result in (result for result in others if result.needs):
        case, source = results.cases[result.case], own.get(result.case)
        if case.call is None or case.states is None:
            continue
        if give_the_same(case, source, result) if source else result.verdict == "match":
            translation = Translation(case, source, case.call, result)
            yield from ((parameter, translation) for parameter in result.needs if parameter not in case.states)
