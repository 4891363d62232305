"""Which argument of a call is to blame for a difference: the one that the calls which went well do not have."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from conformance.adapters.call import Symbol, literal
from conformance.adapters.widths import Widths
from conformance.casefile.case import Case
from conformance.guides import calls, wording
from conformance.guides.comparison import ApiPair
from conformance.guides.measured_api import MeasuredApi
from conformance.operators.causes import Cause
from conformance.porting.differences import apart
from conformance.porting.spelling import flattened
from conformance.programs.program import Program
from conformance.report.omissions import FLAG_EFFECTS


class Feature(NamedTuple):
    """An argument with the kind of its value: enough to tell calls that a reader would look up separately."""

    name: str
    value: str = ""
    """As it is written, if it is a word, a flag or an operand, or holds `None`."""
    pattern: str = ""
    """What is unusual about a list of widths."""

    @property
    def is_plain(self) -> bool:
        return not (self.value or self.pattern)


class Blamed(NamedTuple):
    """The argument that sets a call apart, and words for how. The words are empty if no call went well."""

    name: str
    words: str
    how: Literal["by_itself", "in_its_numbers", "with_another"] = "by_itself"


def features(case: Case) -> list[Feature]:
    return [_feature(case, name, value) for name, value in calls.given(case).items()]


def _feature(case: Case, name: str, value: Any) -> Feature:
    assert case.operation
    kind = calls.api_of(case).all_parameters[name]
    if isinstance(value, str | bool | Symbol):
        return Feature(name, literal(value))
    if not isinstance(kind, Widths):
        return Feature(name, "None" if None in flattened(value) else "")
    widths = case.operation.widths(case.input.shape)
    if min(flattened(widths), default=0) < 0 and not kind.crops:
        return Feature(name, pattern="negative widths")
    if len(widths) > 2 and len(widths) == case.operation.rank and any(widths[0]):
        return Feature(name, pattern="widths on every axis")
    return Feature(name, pattern="uneven widths" if any(begin != end for begin, end in widths) else "")


def blamed(case: Case, fine: Sequence[Case]) -> Blamed:
    """Beside the calls that went well."""
    known = {feature for other in fine for feature in features(other)}
    kinds, values = calls.api_of(case).all_parameters, calls.given(case)
    mine = [
        feature
        for feature in features(case)
        if set(kinds[feature.name].means) - {"bias"} and not isinstance(values[feature.name], Symbol)
    ]
    new = [feature for feature in mine if feature not in known]
    name, _, pattern = (new or mine or features(case))[-1]
    if not fine:
        return Blamed(name, "")
    if new:
        return Blamed(name, pattern, "in_its_numbers") if pattern else Blamed(name, spoken(case, name))
    if trait := _new_trait(case, fine):
        return Blamed(name, trait, "in_its_numbers")
    others = [other for other in fine if other.call != case.call]
    for feature in (feature for feature in reversed(mine) if feature.value):
        if trait := _new_trait(case, [other for other in others if feature in features(other)]):
            return Blamed(feature.name, f"{spoken(case, feature.name)} and {trait} together", "with_another")
    for first, second in itertools.combinations(mine, 2):
        if not (first.is_plain and second.is_plain) and not any({first, second} <= {*features(one)} for one in fine):
            both = f"{spoken(case, first.name)} and {spoken(case, second.name)} together"
            return Blamed(second.name, both, "with_another")
    return Blamed(name, spoken(case, name))


def _new_trait(case: Case, fine: Sequence[Case]) -> str:
    """The last unusual feature of its geometry that no call which went well has."""

    def traits(one: Case) -> list[str]:
        assert one.operation
        return [trait for trait, holds in one.operation.traits(one.input.shape, valid=True).items() if holds]

    known = {trait for other in fine for trait in traits(other)}
    trait = next((trait for trait in reversed(traits(case)) if fine and trait not in known), "")
    return wording.PLAINER_TRAITS.get(trait, trait)


def spoken(case: Case, name: str) -> str:
    value = calls.given(case)[name]
    return wording.argument(name, value) if isinstance(value, str | bool) else f"`{name}`"


def is_sometimes_fine(case: Case, name: str, what: str, fine: Sequence[Case]) -> bool:
    feature = _feature(case, name, calls.given(case)[name])
    return what == spoken(case, name) and any(feature in features(other) for other in fine)


def conventions(pair: ApiPair, program: Program, case: Case) -> str:
    """What each side does that the other does not, where experiments can name it."""
    assert case.call
    own = Program.of(case.call, case.operation)
    ours = pair.source.runs.judged(own, case).causes if pair.source.is_installed else ()
    theirs = pair.target.runs.judged(program, replace(case, operation=program.meaning)).causes if program.calls else ()
    sides = dict(zip(pair.labels, (pair.source, pair.target), strict=True))
    # Where one cause follows from another, as an empty window's NaN does, the judge names the root first.
    return ", while ".join(f"{who} {_in_words_of(sides[who], own[0])}" for who, own in apart(pair.labels, ours, theirs))


def _in_words_of(side: MeasuredApi, cause: Cause) -> str:
    """With the API's own name for a parameter."""
    if cause.setting is None:
        return cause.sentence
    neutral, value = cause.setting
    if neutral in FLAG_EFFECTS and isinstance(value, bool):
        return f"{'always' if value else 'never'} {FLAG_EFFECTS[neutral]} here"
    names = side.speaking_of(neutral)
    return f"does not apply `{names[-1]}` as documented" if names else "does not follow its documentation"
