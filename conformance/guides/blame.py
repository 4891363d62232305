"""Which argument of a call is to blame for a difference: the one that the calls which went well do not have."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters.call import Symbol, literal
from conformance.adapters.parameters import Parameter
from conformance.adapters.widths import Widths
from conformance.casefile.case import Case
from conformance.guides import calls, wording
from conformance.guides.comparison import Pair
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.spelling import flattened
from conformance.lowering.plan import Plan
from conformance.operators.causes import sentence


def features(case: Case) -> list[tuple[str, str]]:
    """Each argument with the kind of its value: enough to tell calls that a reader would look up separately."""
    kinds = calls.api_of(case).all_parameters
    return [(name, _kind_of(case, kinds[name], value)) for name, value in calls.given(case).items()]


def _kind_of(case: Case, kind: Parameter, value: Any) -> str:
    """A word or a flag is its own kind. Plain numbers have none."""
    assert case.operation
    if isinstance(value, str | bool | Symbol):
        return f"`{literal(value)}`"
    if not isinstance(kind, Widths):
        return "`None`" if None in flattened(value) else ""
    widths = case.operation.widths(case.input.shape)
    if min(flattened(widths), default=0) < 0 and not kind.crops:
        return "negative widths"
    if len(widths) > 2 and len(widths) == case.operation.rank and any(widths[0]):
        return "widths on every axis"
    return "uneven widths" if any(begin != end for begin, end in widths) else ""


def blamed(case: Case, fine: Sequence[Case]) -> tuple[str, str]:
    """The argument that sets the call apart from those that went well, and words for how.

    The words are empty if no call went well.
    """
    known = {feature for other in fine for feature in features(other)}
    kinds, values = calls.api_of(case).all_parameters, calls.given(case)
    mine = [
        (name, kind)
        for name, kind in features(case)
        if set(kinds[name].means) - {"bias"} and not isinstance(values[name], Symbol)
    ]
    new = [feature for feature in mine if feature not in known]
    name, kind = (new or mine or features(case))[-1]
    if not fine:
        return name, ""
    if new:
        return name, kind if kind and not kind.startswith("`") else spoken(case, name)
    if trait := _new_trait(case, fine):
        return name, trait
    others = [other for other in fine if other.call != case.call]
    for feature in (feature for feature in reversed(mine) if feature[1].startswith("`")):
        if trait := _new_trait(case, [other for other in others if feature in features(other)]):
            return feature[0], f"{spoken(case, feature[0])} and {trait} together"
    for first, second in itertools.combinations(mine, 2):
        if (first[1] or second[1]) and not any({first, second} <= set(features(other)) for other in fine):
            return second[0], f"{spoken(case, first[0])} and {spoken(case, second[0])} together"
    return name, spoken(case, name)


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
    feature = name, dict(features(case))[name]
    return what == spoken(case, name) and any(feature in features(other) for other in fine)


def conventions(pair: Pair, plan: Plan, case: Case) -> str:
    """What each side does that the other does not, where experiments can name it."""
    assert case.call
    own = Plan.of(case.call, case.operation)
    ours = pair.source.runs.judged(own, case).causes if pair.source.is_installed else ()
    theirs = pair.target.runs.judged(plan, replace(case, operation=plan.meaning)).causes if plan.calls else ()
    sides = ((pair.labels[0], pair.source, ours, theirs), (pair.labels[1], pair.target, theirs, ours))
    # Where one cause follows from another, as an empty window's NaN does, the judge names the root first.
    apart = ((label, side, [one for one in causes if one not in shared]) for label, side, causes, shared in sides)
    return ", while ".join(f"{label} {_cause(side, causes[0])}" for label, side, causes in apart if causes)


def _cause(side: MeasuredApi, cause: str) -> str:
    """In the API's own words, also where the cause names a neutral parameter."""
    if not cause.startswith("as_if "):
        return sentence([cause])
    neutral, _, value = cause.removeprefix("as_if ").partition("=")
    if neutral in wording.FLAG_EFFECTS and value in ("true", "false"):
        return f"{'always' if value == 'true' else 'never'} {wording.FLAG_EFFECTS[neutral]} here"
    names = side.speaking_of(neutral)
    return f"does not apply `{names[-1]}` as documented" if names else "does not follow its documentation"
