"""Each parameter with the others' forms: what happens to a reader who puts two rows of a page into one call.

The usual calls try each option in one setting, and with one number for all axes. A framework may take `padding_mode`
and a tuple for `padding`, and yet refuse the two together.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters.call import Symbol
from conformance.adapters.parameters import PerAxis
from conformance.adapters.widths import Widths
from conformance.casefile.case import Case
from conformance.core.errors import BadInput
from conformance.guides import calls
from conformance.guides.blame import Feature, features, spoken
from conformance.guides.comparison import ApiPair, ArgumentForm, CallComparison
from conformance.operators.rarity import is_rare
from conformance.porting.spelling import is_essential, without, written
from conformance.programs.program import Program

_PER_AXIS = "a number for each axis"
_Shown = dict[Feature, tuple[ArgumentForm, Case]]
"""Forms that serve by themselves, each with the first call that has it."""


def combined_comparisons(pair: ApiPair, usual: Sequence[CallComparison]) -> Iterator[CallComparison]:
    """Each size with a number for each axis, and then each pair of forms that goes wrong though neither does alone."""
    usual = [one for one in usual if one.case.input.layout == calls.default_layout(pair.source.api)]
    shown: _Shown = {}
    for comparison in (one for one in usual if not one.failing):
        for feature in features(comparison.case):
            if feature not in shown and _is_an_argument(pair, comparison.case, feature.name):
                words = feature.pattern or spoken(comparison.case, feature.name)
                shown[feature] = _form(pair, comparison, feature.name, words), comparison.case
    for feature, (_, case) in list(shown.items()):
        if listed := _for_each_axis(pair, case, feature.name):
            words = f"a {type(calls.given(listed.case)[feature.name]).__name__} for `{feature.name}`"
            form = _form(pair, listed, feature.name, words)
            yield replace(listed, combined=(form,))
            if not listed.failing:
                shown[Feature(feature.name, pattern=_PER_AXIS)] = form, listed.case
    yield from _pairs_that_go_wrong(pair, usual, shown)


def _pairs_that_go_wrong(pair: ApiPair, usual: Sequence[CallComparison], shown: _Shown) -> Iterator[CallComparison]:
    tried = [set(features(one.case)) for one in usual]
    troubles = [set(features(one.case)) for one in usual if one.failing]
    # Plain numbers come first, so that they take the blame for what they spoil in any form.
    forms = sorted(shown, key=lambda feature: (feature.pattern == _PER_AXIS, not feature.is_plain))
    for first, second in itertools.combinations(forms, 2):
        if first.name == second.name or any({first, second} <= known for known in tried):
            continue
        cases = _with_both(pair, shown[second][1], *shown[first]) or _with_both(pair, shown[first][1], *shown[second])
        if not cases or any(known <= {first, second, *features(cases[0])} for known in troubles):
            continue
        combined = shown[first][0], shown[second][0]
        if not (quick := pair.compare(cases, tidy=False)):
            continue
        written_so = put_together(pair, replace(quick, combined=combined))
        if written_so and all(pair.agrees(written_so, case) for case in quick.cases):
            continue
        troubles.append({first, second})
        if comparison := pair.compare(cases):
            yield replace(comparison, combined=combined)


def put_together(pair: ApiPair, comparison: CallComparison) -> Program | None:
    """The target's call with each of the combined arguments written as it is where it stands alone."""
    api, case, program = pair.target.api, comparison.case, comparison.literal
    arguments = {name: value for form in comparison.combined for name, value in form.in_target.items()}
    if program:
        values = api.bind(program.calls[0])
        alike = program.calling(written(api, values | arguments))
        # An argument of the target may depend on the other, as widths can on the kernel.
        is_respelt = values | arguments != values and pair.is_needless(program, alike, comparison.cases)
        return alike if is_respelt else program
    if any(arguments[name] != value for form in comparison.combined for name, value in form.in_target.items()):
        return None  # Each needs its own value of one argument.
    for form in (form for form in comparison.combined if not is_essential(pair.source.api, form.name)):
        call = written(pair.source.api, without(calls.given(case), form.name))
        shorter = calls.on(replace(case, call=call), case.input)
        if form.in_target and shorter.operation and not shorter.invalid and (near := pair.spelt([shorter])):
            return pair.respelt(near, api.bind(near.calls[0]) | arguments, case)
    return None


def _is_an_argument(pair: ApiPair, case: Case, name: str) -> bool:
    """Operands and counts of channels are not: they have one form."""
    kind, value = pair.source.api.all_parameters[name], calls.given(case)[name]
    is_a_count = is_essential(pair.source.api, name) and type(value) is int and not isinstance(kind, PerAxis | Widths)
    return bool(kind.means) and not isinstance(value, Symbol) and not is_a_count


def _form(pair: ApiPair, comparison: CallComparison, name: str, words: str) -> ArgumentForm:
    api, meant = pair.target.api, set(pair.source.means(name))
    values = api.bind(comparison.literal.calls[0]) if comparison.literal else {}
    own = {
        one: value
        for one, value in values.items()
        if meant & set(pair.target.means(one)) and not isinstance(value, Symbol)
    }
    return ArgumentForm(name, words, _with_companions(calls.companions(api), own))


def _with_companions(companions: Mapping[str, tuple[str, Any]], values: Mapping[str, Any]) -> dict[str, Any]:
    return {**dict(companions[name] for name in values if name in companions), **values}


def _for_each_axis(pair: ApiPair, case: Case, name: str) -> CallComparison | None:
    """The call with another number along its last axis, where it has one for all."""
    kind, values = pair.source.api.all_parameters[name], calls.given(case)
    if not isinstance(kind, PerAxis | Widths) or type(number := values[name]) is not int:
        return None
    others = [number] * (len(calls.spatial_sizes(case)) - 1)
    # A size that the call must give grows, and any other shrinks if it can, so that the windows stay ordinary ones.
    grows = isinstance(kind, PerAxis) and (number == 1 or is_essential(pair.source.api, name))
    last = number + (1 if grows else -1) if others else number
    return pair.compare(_valid(pair, case, values | {name: getattr(kind, "container", tuple)([*others, last])}))


def _with_both(pair: ApiPair, case: Case, form: ArgumentForm, showing: Case) -> list[Case]:
    """The case's call with the argument that `showing` has for the form."""
    argument = _with_companions(calls.companions(pair.source.api), {form.name: calls.given(showing)[form.name]})
    values = calls.given(case)
    if any(values.get(name, value) != value for name, value in without(argument, form.name).items()):
        return []
    return _valid(pair, case, values | argument)


def _valid(pair: ApiPair, case: Case, values: Mapping[str, Any]) -> list[Case]:
    """The source's call with these arguments at the trial shapes, unless it is invalid or one that no model makes."""
    try:
        cases = calls.on_trial_shapes(replace(case, call=written(pair.source.api, values)))
    except BadInput:
        return []
    return [one for one in cases if one.operation and not one.invalid and not is_rare(one.operation, one.input.shape)]
