"""The rows of "You wrote / Write / Why": which usual calls deserve one, and the verified port of each."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.casefile.case import Case
from conformance.core.operation import FIRST, LAST
from conformance.guides import calls
from conformance.guides.blame import features
from conformance.guides.cells import with_weights_first, without_transposes
from conformance.guides.combinations import combined_comparisons
from conformance.guides.comparison import ApiPair, CallComparison
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.pitfalls import LAYOUT, WEIGHTS, Reason
from conformance.guides.reasons import departure, on_probes_only, reasons, weights
from conformance.operators.recipes.pieces import Glue
from conformance.porting.choice import best_code
from conformance.porting.forms import Form
from conformance.porting.layouts import Turn, turn_to
from conformance.porting.source import measure
from conformance.porting.spelling import idiomatic, meaning_of
from conformance.porting.verifier import ALL, Verifier
from conformance.programs.program import Program, Routine, Step
from conformance.programs.sampling import natural_rank

SIZES = range(calls.SMALLEST_SIZE, 65)
"""Of each spatial axis, at which a port has to hold."""


@dataclass(frozen=True, eq=False)
class Ported:
    """One row: a usual call, why the target's differs, and the code to write for it."""

    comparison: CallComparison
    reasons: Sequence[Reason]
    news: Sequence[Reason]
    """The reasons that no earlier row has."""
    program: Program | None
    holds_for: str
    failure: str = ""
    """Why the source gives no numbers to verify a port against."""

    @property
    def case(self) -> Case:
        return self.comparison.case

    @property
    def is_literal(self) -> bool:
        return self.program is not None and self.program is self.comparison.literal

    @property
    def is_one_call(self) -> bool:
        """Whether the port is a single call to the page's own API."""
        return self.program is not None and self.program in (self.comparison.literal, self.comparison.equivalent)


def usual_comparisons(pair: ApiPair) -> list[CallComparison]:
    found = (pair.compare(calls.on_trial_shapes(case)) for case in calls.usual_calls(pair.source.api))
    return list(filter(None, found))


def ported_calls(pair: ApiPair, comparisons: Sequence[CallComparison]) -> list[Ported]:
    """The usual calls that bring a new argument or a new difference, then the combinations that bring a new harm."""
    rows: list[Ported] = []
    seen: set[object] = set()
    for comparison in itertools.chain(comparisons, combined_comparisons(pair, comparisons)):
        found = reasons(pair, comparison, comparisons)
        if comparison.combined:
            marks = {_mark(reason) for reason in found if reason.harm != "none"}
            rows = [_also_about(row, found, comparison) for row in rows]
        else:
            marks = {*_novelties(comparison), *map(_mark, found)}
        if seen >= marks:
            continue
        row = port_of(pair, comparison, found, comparisons)
        rows.append(replace(row, news=[reason for reason in row.reasons if _mark(reason) not in seen]))
        seen |= {*marks, *(mark for reason in (*found, *row.reasons) for mark in (_mark(reason), reason.topic))}
    return rows


def _novelties(comparison: CallComparison) -> set[object]:
    """What a reader would look up by itself: each argument with the kind of its value, and each of its words."""
    own, operation = features(comparison.case), comparison.case.operation
    assert operation
    kinds = ((feature, comparison.equivalent is None) for feature in own if not feature.is_plain)
    return {*own, *kinds, *(entry for entry in operation.params().items() if isinstance(entry[1], str))}


def _also_about(row: Ported, found: Sequence[Reason], comparison: CallComparison) -> Ported:
    """A way to write one size often holds for the next. It then needs no row, but belongs to both parameters."""
    if len(comparison.combined) > 1:
        return row
    more = {reason.topic: reason.names for reason in found}
    news = [replace(one, names=tuple(dict.fromkeys((*one.names, *more.get(one.topic, ()))))) for one in row.news]
    return replace(row, news=news)


def refused(ported: Sequence[Ported]) -> list[str]:
    """The neutral names for which the target has an argument, and refuses it on this device."""
    return ["layout"] if any(row.comparison.refused_layout for row in ported) else []


def _mark(reason: Reason) -> object:
    """A difference is told again when it first changes the numbers without an error."""
    return (reason.topic, "silent") if reason.is_silent else reason.topic


def port_of(
    pair: ApiPair, comparison: CallComparison, found: Sequence[Reason], others: Sequence[CallComparison]
) -> Ported:
    """The call's row, with the reasons that bear on its port, and any that verifying it brings to light."""
    verifier = _verifier(pair, comparison.case)
    if failure := verifier.source.failure:
        return Ported(comparison=comparison, reasons=found, news=found, program=None, holds_for="", failure=failure)
    program, holds_for = _port(pair, comparison, verifier)
    if comparison.literal and not comparison.failing and program is not comparison.literal:
        comparison = _with_a_failing_size(pair, comparison, verifier)
        found = [departure(pair, comparison, others) if comparison.failing else on_probes_only(pair), *found]
    if program and all(call.api != pair.target.api.name for call in program.calls):
        # How that API would have to be called is beside the point.
        found = [
            reason for reason in found if not reason.cure or (reason.topic == LAYOUT and without_transposes(program))
        ]
    if program and all(reason.topic != WEIGHTS for reason in found):
        found = [*found, *weights(pair, program, comparison)]
    return Ported(comparison=comparison, reasons=found, news=found, program=program, holds_for=holds_for)


def _port(pair: ApiPair, comparison: CallComparison, verifier: Verifier) -> tuple[Program | None, str]:
    """The call of the same meaning if it holds, then code around the page's API, then any code."""
    single = comparison.equivalent if comparison.failing else comparison.literal
    if single and verifier.holds_everywhere(single):
        return single, ALL
    if (program := _between_transposes(pair, comparison)) and verifier.holds_everywhere(program):
        return program, ALL
    programs = _searched(pair, verifier)
    if not programs:
        return None, ""
    program = with_weights_first(_tidied(pair.target, programs[-1], comparison.case))
    for candidate in (program, programs[-1]):
        if verifier.holds_everywhere(candidate):
            return candidate, ALL
    return programs[-1], verifier.coverage(programs[-1]).holds_for


def port_with_its_gradient(pair: ApiPair, ported: Ported) -> Program | None:
    """Code that gives the source's gradient too, at every size."""
    verifier = _verifier(pair, ported.case, gradients=True)
    if not (programs := _searched(pair, verifier)):
        return None
    tidy = with_weights_first(_tidied(pair.target, programs[-1], ported.case))
    return next(filter(verifier.holds_everywhere, (tidy, programs[-1])), None)


def _verifier(pair: ApiPair, case: Case, turn: Turn | None = None, *, gradients: bool = False) -> Verifier:
    origin = pair.source.runs.session if pair.source.is_installed else None
    source = measure(pair.source.framework, case, origin, sizes=SIZES, turn=turn)
    return Verifier(pair.target.runs.session, source, gradients=gradients)


def _between_transposes(pair: ApiPair, comparison: CallComparison) -> Program | None:
    """Code that does all its work in the target's layout, where the plainest call has to be transposed."""
    case, plainest = comparison.case, pair.spelt(calls.usual_calls(pair.source.api)[:1])
    operation = case.operation
    assert operation
    if not (plainest and plainest.transposed) or operation.layout != calls.default_layout(pair.source.api):
        return None
    if not operation.has_channels or not operation.keepdims or "indices" in (*operation.outputs, *case.others):
        return None
    turn, _ = turn_to(operation.other_layout, pair.source.framework, case)
    if not turn or not (programs := _searched(pair, verifier := _verifier(pair, case, turn))):
        return None
    inner = with_weights_first(_tidied(pair.target, programs[-1], verifier.source.case))
    if inner.before or inner.after or not inner.meaning:
        return None
    there, back = (Glue("transpose", {"axes": axes}) for axes in (turn.there, turn.back))
    return replace(inner, meaning=inner.meaning.but(layout=operation.layout), before=(there,), after=(back,))


def _searched(pair: ApiPair, verifier: Verifier) -> list[Program]:
    target = pair.target.api
    others = [api for api in pair.target.runs.session.apis if api is not target]
    others.sort(key=lambda api: (api.applied is None) != (target.applied is None) or api.applied_by_position)
    # A layer owns its weights, so padding in front of it serves better than a function in its place.
    beside = [api for api in others if not set(api.ops) & set(target.ops)]
    preferred = [(Form(None, is_optional=True), [target, *beside])] if target.loading else []
    return best_code(verifier, preferred, [target, *others])[1]


def _with_a_failing_size(pair: ApiPair, comparison: CallComparison, verifier: Verifier) -> CallComparison:
    assert comparison.literal
    case = comparison.case
    shapes = verifier.coverage(comparison.literal).fails_at
    cases = (calls.on(case, replace(case.input, shape=tuple(shape))) for shape in reversed(shapes))
    failing = next(([one] for one in cases if not one.invalid and not pair.agrees(comparison.literal, one)), [])
    return replace(comparison, cases=[*comparison.cases, *failing], failing=failing)


def _tidied(side: MeasuredApi, program: Program, case: Case) -> Program:
    rank = len(case.input.shape)
    # A call that names its channels is defined only on an input that has so many, in whichever layout.
    sizes = SIZES[-1], calls.channels(case) if program.operands else SIZES[-1]

    def means_exactly(api: Api, one: Call, other: Call) -> bool:
        axes = rank if api.takes_rank(rank) else natural_rank(api)
        for layout in (FIRST, LAST):
            shape = calls.shaped([sizes[0]] * (axes - 2), layout, *sizes)[-axes:]
            if first := meaning_of(api, one, shape):
                second = meaning_of(api, other, shape)
                return bool(second and first.comparable() == second.comparable())
        return False

    def tidy(step: Step) -> Step:
        if isinstance(step, Routine):
            return replace(step, steps=tuple(map(tidy, step.steps)))
        if not isinstance(step, Call):
            return step
        api = side.framework.by_name[step.api]
        return idiomatic(api, step, partial(means_exactly, api, step))

    return replace(program, steps=tuple(map(tidy, program.steps)))
