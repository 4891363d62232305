"""Where the backward passes of a call and its port differ, although their forward passes agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.casefile.build import with_dy
from conformance.casefile.case import Case
from conformance.core.problem import Output
from conformance.guides import calls, cells
from conformance.guides.advice import Ported
from conformance.guides.blame import conventions
from conformance.guides.comparison import Pair
from conformance.guides.examples import gradient_example
from conformance.guides.records import GradientDifference, Gradients
from conformance.guides.runs import Failure
from conformance.render import text


def gradients(pair: Pair, ported: Sequence[Ported]) -> Gradients:
    for side in (pair.source, pair.target):
        if not side.is_installed or not side.runs.session.dialect.gradient:
            return Gradients(not_compared=f"`{side.api.name}` cannot be differentiated here")
    compared, found = [], dict[str, list[tuple[Ported, Case]]]()
    for row in (row for row in ported if row.plan):
        cases = [case for case in _trials(row.case) if isinstance(pair.source.own_answer(case), Output)]
        compared += [cells.wrote(pair.source, row.case)] if cases else []
        if failing := next((case for case in cases if row.plan and not pair.agrees(row.plan, case)), None):
            found.setdefault(_sentence(pair, row, failing), []).append((row, failing))
    if not compared:
        return Gradients(not_compared=f"{pair.labels[0]} has none for these calls")
    return Gradients(compared=compared, differences=[_difference(pair, *entry) for entry in found.items()])


def _trials(case: Case) -> Iterator[Case]:
    """Distinct cells, then small whole numbers: maxima tie, and windows hold zeros."""
    assert case.operation
    for fill in ("random",) if case.operation.operator.is_linear else ("random", "ties"):
        yield with_dy(calls.on(case, replace(case.input, fill=fill)))


def _sentence(pair: Pair, row: Ported, case: Case) -> str:
    assert row.plan
    answer = pair.target.runs.answer(row.plan, case)
    if isinstance(answer, Failure):
        return f"{pair.labels[1]} {'gives no gradient' if answer.is_refusal else answer.does}"
    where = " where cells are equal or zero" if case.input.fill == "ties" else ""
    return conventions(pair, row.plan, case) or f"the gradients differ{where}"


def _difference(pair: Pair, sentence: str, places: Sequence[tuple[Ported, Case]]) -> GradientDifference:
    row, case = places[0]
    assert row.plan
    answer = pair.target.runs.answer(row.plan, case)
    sentence = text.capitalised(sentence)
    return GradientDifference(
        sentence=sentence,
        wrote=[cells.wrote(pair.source, one.case) for one, _ in places],
        is_silent=isinstance(answer, Output) or answer.is_silent,
        example=gradient_example(pair, row, sentence, len(places)) if isinstance(answer, Output) else None,
    )
