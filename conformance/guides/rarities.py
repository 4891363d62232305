"""What rarely matters: NaN and infinities, other dtypes, odd shapes, and corners that models avoid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from conformance.casefile.case import Case, Input
from conformance.casefile.fills import materialise, problem_of
from conformance.core.problem import Output
from conformance.guides import calls, wording
from conformance.guides.blame import conventions
from conformance.guides.cells import in_a_cell
from conformance.guides.comparison import Comparison, Pair
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.reasons import departure
from conformance.guides.runs import Failure, Runs
from conformance.judge.agreement import alike
from conformance.lowering.plan import Plan
from conformance.render import text

_DTYPES = ("float64", "float16", "int32", "uint8")


def odd_inputs(usual: Input) -> Iterator[tuple[str, Input]]:
    """Each with words that read on from "With"."""
    x = materialise(usual)
    thirds = np.arange(x.size).reshape(x.shape) % 3 == 1
    yield "NaN in the input", replace(usual, values=np.where(thirds, np.float32("nan"), x))
    yield "-inf in the input", replace(usual, fill=-np.inf)
    yield from ((f"{dtype} input", replace(usual, dtype=dtype)) for dtype in _DTYPES)
    yield "an empty batch", replace(usual, shape=(0, *usual.shape[1:]))


def corner_comparisons(pair: Pair) -> list[Comparison]:
    found = (pair.compare([case], tidy=False) for case in calls.corner_calls(pair.source.api))
    return list(filter(None, found))


def rarities(pair: Pair, usual: Sequence[Comparison], corners: Sequence[Comparison], told: set[str]) -> list[str]:
    """`told` holds the topics that the page has already."""
    plain = next((comparison for comparison in usual if not comparison.failing), None)
    if plain is None:
        return ["NaN, infinities and other dtypes were not compared."]
    found = list(_on_odd_inputs(pair, plain.case)) or ["No difference was seen with NaN, -inf or other dtypes."]
    return [*found, *_in_corners(pair, usual, corners, told)]


def _on_odd_inputs(pair: Pair, plain: Case) -> Iterator[str]:
    found: dict[str, list[str]] = {}
    odd = list(odd_inputs(plain.input))
    if calls.api_of(plain).has_channels:
        odd.append(("no batch axis", replace(plain.input, shape=plain.input.shape[1:])))
    for words, given in odd:
        case = calls.on(plain, given)
        if words == "no batch axis" and not (case.operation and case.operation.missing_axes):
            continue
        comparison = pair.compare([case], tidy=False)
        if not comparison or not comparison.literal:
            continue
        if comparison.literal.before and not comparison.literal.transposed:
            found.setdefault(f"`{pair.target.name}` is not documented to work", []).append(words)
        elif comparison.failing:
            found.setdefault(_outcome(pair, comparison.literal, case), []).append(words)
    for outcome, inputs in found.items():
        dtypes = [words.removesuffix(" input") for words in inputs if words.removesuffix(" input") in _DTYPES]
        rest = [words for words in inputs if words.removesuffix(" input") not in _DTYPES]
        yield f"With {wording.either([*([f'{wording.either(dtypes)} input'] if dtypes else []), *rest])}, {outcome}."


def _outcome(pair: Pair, plan: Plan, case: Case) -> str:
    ours, theirs = pair.source.own_answer(case), pair.target.runs.answer(plan, case)
    if isinstance(theirs, Failure):
        return f"{pair.labels[1]} {'raises an error' if theirs.is_refusal else theirs.does}"
    if isinstance(ours, Output) and ours.values.dtype != theirs.values.dtype:
        sides = zip(pair.labels, (ours.values.dtype.name, theirs.values.dtype.name), strict=True)
        return " and ".join(f"{label} returns {dtype}" for label, dtype in sides if dtype != case.input.dtype)
    return conventions(pair, plan, case) or "the two give other numbers"


def _in_corners(
    pair: Pair, usual: Sequence[Comparison], corners: Sequence[Comparison], told: set[str]
) -> Iterator[str]:
    told = set(told)
    for comparison in corners:
        case = comparison.case
        if not comparison.literal or not comparison.failing:
            continue
        reason = departure(pair, comparison, [*usual, *corners])
        if reason.topic not in told:
            told.add(reason.topic)
            assert case.call and case.operation
            call = in_a_cell(pair.source, Plan.of(case.call, case.operation))
            outcome = _outcome(pair, comparison.literal, case)
            yield f"For {call} on a {wording.sizes(case.input.shape)} input, {outcome}."


def settings(side: MeasuredApi, others: Sequence[Runs], plans: Sequence[tuple[Plan, Case]]) -> Iterator[str]:
    """How the side's answers depend on environment variables. The `others` run its framework with other values."""
    usual = side.runs.session.dialect.environment
    trials = [("usual calls", plan, case) for plan, case in plans]
    for plan, case in plans[:1]:
        trials += [(words, plan, calls.on(case, given)) for words, given in odd_inputs(case.input)]
    for other in others:
        changed = {name: value for name, value in other.session.dialect.environment.items() if usual.get(name) != value}
        moved = [
            words.removesuffix(" in the input")
            for words, plan, case in trials
            if not case.invalid and _differ(case, side.runs.answer(plan, case), other.answer(plan, case))
        ]
        if moved:
            measured = text.listed(f"`{name}={usual.get(name, '')}`" for name in changed)
            setting = text.listed(f"`{name}={value}`" for name, value in changed.items())
            yield (
                f"{side.framework.label} was measured with {measured}. "
                f"With {setting} it answers otherwise for {text.listed(dict.fromkeys(moved))}."
            )


def _differ(case: Case, one: Output | Failure, other: Output | Failure) -> bool:
    if isinstance(one, Failure) or isinstance(other, Failure):
        return isinstance(one, Failure) != isinstance(other, Failure)
    return not alike(problem_of(case), one, other)
