"""The rows of "You wrote / Write / Why": which usual calls deserve one, and the verified port of each."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.casefile.case import Case
from conformance.guides import calls, wording
from conformance.guides.comparison import Comparison, Pair
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.reasons import LAYOUT, Reason, departure, features, reasons
from conformance.guides.spelling import idiomatic, meaning_of
from conformance.lowering.plan import Plan, Routine, Step
from conformance.lowering.sampling import natural_rank
from conformance.operators.recipes.pieces import Glue
from conformance.porting.candidates import best_plans
from conformance.porting.source import measure
from conformance.porting.verifier import ALL, Verifier

SIZES = range(calls.SMALLEST_SIZE, 65)
"""Of each spatial axis, at which a port has to hold."""


@dataclass(frozen=True, eq=False)
class Ported:
    comparison: Comparison
    reasons: Sequence[Reason]
    news: Sequence[Reason]
    """Those that no earlier row has."""
    plan: Plan | None
    holds_for: str

    @property
    def case(self) -> Case:
        return self.comparison.case

    @property
    def is_literal(self) -> bool:
        return self.plan is not None and self.plan is self.comparison.literal

    @property
    def is_one_call(self) -> bool:
        """To the page's own API."""
        return self.plan is not None and self.plan in (self.comparison.literal, self.comparison.equivalent)


def usual_comparisons(pair: Pair) -> list[Comparison]:
    found = []
    for case in calls.usual_calls(pair.source.api):
        shapes = calls.trial_shapes(len(case.input.shape), case.input.layout)
        found.append(pair.compare([calls.on(case, replace(case.input, shape=shape)) for shape in shapes]))
    return list(filter(None, found))


def ported_calls(pair: Pair, comparisons: Sequence[Comparison]) -> Iterator[Ported]:
    """The calls that bring a new argument or a new difference."""
    seen: set[object] = set()
    for comparison in comparisons:
        found = reasons(pair, comparison, comparisons)
        kinds = {(feature, comparison.equivalent is None) for feature in features(comparison.case) if feature[1]}
        marks = {*features(comparison.case), *kinds}
        if seen >= {*marks, *(reason.topic for reason in found)}:
            continue
        source = pair.source
        origin = source.runs.session if source.is_installed else None
        verifier = Verifier(pair.target.runs.session, measure(source.framework, comparison.case, origin, sizes=SIZES))
        plan, holds_for = _port(pair, comparison, verifier)
        if comparison.literal and not comparison.failing and plan is not comparison.literal:
            comparison = _with_a_failing_size(pair, comparison, verifier)
            found = [departure(pair, comparison, comparisons), *found] if comparison.failing else found
        if plan and all(call.api != pair.target.api.name for call in plan.calls):
            # How that API would have to be called is beside the point.
            found = [
                reason for reason in found if not reason.cure or (reason.topic == LAYOUT and without_transposes(plan))
            ]
        yield Ported(comparison, found, [reason for reason in found if reason.topic not in seen], plan, holds_for)
        seen |= {*marks, *(reason.topic for reason in found)}


def _port(pair: Pair, comparison: Comparison, verifier: Verifier) -> tuple[Plan | None, str]:
    """The call of the same meaning if it holds, then code around the page's API, then any code."""
    single = comparison.equivalent if comparison.failing else comparison.literal
    if single and verifier.holds_everywhere(single):
        return single, ALL
    target = pair.target.api
    others = [api for api in pair.target.runs.session.apis if api is not target]
    others.sort(key=lambda api: (api.applied is None) != (target.applied is None) or api.applied_by_position)
    plans = best_plans(verifier, [target, *others])
    if not plans:
        return None, ""
    plan = _tidied(pair.target, plans[-1], len(comparison.case.input.shape))
    for candidate in (plan, plans[-1]):
        if verifier.holds_everywhere(candidate):
            return candidate, ALL
    return plans[-1], verifier.coverage(plans[-1]).holds_for


def _with_a_failing_size(pair: Pair, comparison: Comparison, verifier: Verifier) -> Comparison:
    assert comparison.literal
    case = comparison.case
    shapes = verifier.coverage(comparison.literal).fails_at
    cases = (calls.on(case, replace(case.input, shape=tuple(shape))) for shape in reversed(shapes))
    failing = next(([one] for one in cases if not one.invalid and not pair.agrees(comparison.literal, one)), [])
    return replace(comparison, cases=[*comparison.cases, *failing], failing=failing)


def _tidied(side: MeasuredApi, plan: Plan, rank: int) -> Plan:
    def means_exactly(api: Api, one: Call, other: Call) -> bool:
        shape = (SIZES[-1],) * (rank if api.takes_rank(rank) else natural_rank(api))
        first, second = meaning_of(api, one, shape), meaning_of(api, other, shape)
        return bool(first and second and first.comparable() == second.comparable())

    def tidy(step: Step) -> Step:
        if isinstance(step, Routine):
            return replace(step, steps=tuple(map(tidy, step.steps)))
        if not isinstance(step, Call):
            return step
        api = side.framework.by_name[step.api]
        return idiomatic(api, step, partial(means_exactly, api, step))

    return replace(plan, steps=tuple(map(tidy, plan.steps)))


def without_transposes(plan: Plan) -> Plan | None:
    """The plan on input in the other layout, if all that it does about the layout is to transpose and back."""
    steps = (*plan.before, *plan.steps, *plan.after)
    transposes = [isinstance(step, Glue) and step.idiom == "transpose" for step in steps]
    if len(steps) < 3 or not (transposes[0] and transposes[-1]) or any(transposes[1:-1]):
        return None
    indexed = None if plan.indexed_step is None else plan.indexed_step + len(plan.before) - 1
    return replace(plan, steps=steps[1:-1], before=(), after=(), indexed_step=indexed)


def in_a_cell(side: MeasuredApi, plan: Plan) -> str:
    """The plan's steps, with the page's own API under its short name. Empty if they are too many for a table."""
    steps = (*plan.before, *plan.steps, *plan.after)
    if len(steps) == 1 and isinstance(steps[0], Call):
        return f"`{_call_in_a_cell(side, steps[0], plan)}`"
    statements = side.runs.statements(plan)
    if len(statements) != len(steps) or len(steps) > 3 or not all(line.startswith("x = ") for line in statements):
        return ""
    expressions = (ast.unparse(ast.parse(line.removeprefix("x = "))) for line in statements)
    words = ", then ".join(f"`{one.replace(side.api.name + '(', side.name + '(')}`" for one in expressions)
    return words if len(words) <= wording.LONGEST_CELL else ""


def _call_in_a_cell(side: MeasuredApi, call: Call, plan: Plan) -> str:
    # The statement has what the framework needs around a literal, unless a function of ours stands for the API.
    spelt = side.runs.statements(plan)[0].partition(" = ")[2] if side.is_installed else ""
    spelt = spelt if spelt.startswith(call.api) else str(call)
    spelt = spelt.removesuffix("(x)") if call.applied else spelt
    return side.name + spelt.removeprefix(call.api) if call.api == side.api.name else spelt
