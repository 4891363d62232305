"""What rarely matters: NaN and infinities, other dtypes, odd shapes, and corners that models avoid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from conformance.casefile.case import Case, CaseInput
from conformance.casefile.fills import materialise, problem_of
from conformance.comparing.answers import alike
from conformance.core.problem import Output
from conformance.guides import calls, wording
from conformance.guides.blame import conventions
from conformance.guides.cells import in_a_cell
from conformance.guides.comparison import ApiPair, CallComparison
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.reasons import departure
from conformance.guides.runs import Failure, Runs
from conformance.programs.program import Program
from conformance.report import text

_DTYPES = ("float64", "float16", "int32", "uint8")


class OddInput(NamedTuple):
    what: str
    """Such as "NaN", "float64" or "an empty batch"."""
    given: CaseInput
    sort: Literal["number", "dtype", "shape"]

    @property
    def words(self) -> str:
        """They read on from "With"."""
        return self.what + {"number": " in the input", "dtype": " input", "shape": ""}[self.sort]


class Rarity(NamedTuple):
    sentence: str
    kind: str
    """Without the API, the call and the shape, which follow the number of axes."""


def odd_inputs(usual: CaseInput) -> Iterator[OddInput]:
    x = materialise(usual)
    thirds = np.arange(x.size).reshape(x.shape) % 3 == 1
    yield OddInput("NaN", replace(usual, values=np.where(thirds, np.float32("nan"), x)), "number")
    yield OddInput("-inf", replace(usual, fill=-np.inf), "number")
    yield from (OddInput(dtype, replace(usual, dtype=dtype), "dtype") for dtype in _DTYPES)
    yield OddInput("an empty batch", replace(usual, shape=(0, *usual.shape[1:])), "shape")


def corner_comparisons(pair: ApiPair) -> list[CallComparison]:
    found = (pair.compare([case], tidy=False) for case in calls.corner_calls(pair.source.api))
    return list(filter(None, found))


def edge_cases(
    pair: ApiPair, usual: Sequence[CallComparison], corners: Sequence[CallComparison], told: set[str]
) -> list[Rarity]:
    """`told` holds the topics that the page has already."""
    plain = next((comparison for comparison in usual if not comparison.failing), None)
    if plain is None:
        return [Rarity("NaN, infinities and other dtypes were not compared.", "not compared")]
    nothing = Rarity("No difference was seen with NaN, -inf or other dtypes.", "no difference")
    return [*(list(_on_odd_inputs(pair, plain.case)) or [nothing]), *_in_corners(pair, usual, corners, told)]


def _on_odd_inputs(pair: ApiPair, plain: Case) -> Iterator[Rarity]:
    found: dict[str, list[OddInput]] = {}
    """By outcome. That is empty where the target's API is not documented to work."""
    odd = list(odd_inputs(plain.input))
    unbatched = replace(plain.input, shape=plain.input.shape[1:])
    if calls.api_of(plain).has_channels and (meant := calls.on(plain, unbatched).operation) and meant.missing_axes:
        odd.append(OddInput("no batch axis", unbatched, "shape"))
    for one in odd:
        comparison = pair.compare([case := calls.on(plain, one.given)], tidy=False)
        if not comparison or not comparison.literal:
            continue
        if comparison.literal.before and not comparison.literal.transposed:
            found.setdefault("", []).append(one)
        elif comparison.failing:
            found.setdefault(_outcome(pair, comparison.literal, case), []).append(one)
    for outcome, inputs in found.items():
        dtypes = wording.either([one.what for one in inputs if one.sort == "dtype"])
        given = wording.either(
            [*([f"{dtypes} input"] if dtypes else []), *(one.words for one in inputs if one.sort != "dtype")]
        )
        said = outcome or f"`{pair.target.name}` is not documented to work"
        yield Rarity(f"With {given}, {said}.", f"{given}: {outcome}")


def _outcome(pair: ApiPair, program: Program, case: Case) -> str:
    ours, theirs = pair.source.own_answer(case), pair.target.runs.answer(program, case)
    if isinstance(theirs, Failure):
        return f"{pair.labels[1]} {'raises an error' if theirs.is_refusal else theirs.does}"
    if isinstance(ours, Output) and ours.values.dtype != theirs.values.dtype:
        sides = zip(pair.labels, (ours.values.dtype.name, theirs.values.dtype.name), strict=True)
        return " and ".join(f"{label} returns {dtype}" for label, dtype in sides if dtype != case.input.dtype)
    return conventions(pair, program, case) or "the two give other numbers"


def _in_corners(
    pair: ApiPair, usual: Sequence[CallComparison], corners: Sequence[CallComparison], told: set[str]
) -> Iterator[Rarity]:
    told = set(told)
    for comparison in corners:
        case = comparison.case
        if not comparison.literal or not comparison.failing:
            continue
        reason = departure(pair, comparison, [*usual, *corners])
        if reason.topic not in told:
            told.add(reason.topic)
            assert case.call and case.operation
            call = in_a_cell(pair.source, Program.of(case.call, case.operation))
            outcome = _outcome(pair, comparison.literal, case)
            yield Rarity(f"For {call} on a {wording.sizes(case.input.shape)} input, {outcome}.", outcome)


def settings(side: MeasuredApi, others: Sequence[Runs], programs: Sequence[tuple[Program, Case]]) -> Iterator[str]:
    """How the side's answers depend on environment variables. The `others` run its framework with other values."""
    usual = side.runs.session.dialect.environment
    trials = [("usual calls", program, case) for program, case in programs]
    for program, case in programs[:1]:
        for odd in odd_inputs(case.input):
            trials.append((odd.what if odd.sort == "number" else odd.words, program, calls.on(case, odd.given)))
    for other in others:
        changed = {name: value for name, value in other.session.dialect.environment.items() if usual.get(name) != value}
        moved = [
            words
            for words, program, case in trials
            if not case.invalid and _differ(case, side.runs.answer(program, case), other.answer(program, case))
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
