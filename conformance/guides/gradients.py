"""Where the backward passes of a call and its port differ, although their forward passes agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.casefile.build import with_dy
from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.core.problem import Output
from conformance.guides import calls, cells
from conformance.guides.advice import Ported, port_with_its_gradient
from conformance.guides.blame import conventions
from conformance.guides.comparison import ApiPair
from conformance.guides.examples import gradient_example
from conformance.guides.records import GradientDifference, Gradients
from conformance.guides.runs import Failure
from conformance.judge.hypotheses import Trial
from conformance.porting.differences import parting
from conformance.porting.verifier import ALL
from conformance.report import text


def gradients(pair: ApiPair, ported: Sequence[Ported]) -> Gradients:
    for side in (pair.source, pair.target):
        if not side.is_installed or not side.runs.session.dialect.gradient:
            return Gradients(not_compared=f"`{side.api.name}` cannot be differentiated here")
    compared, found = [], dict[str, list[tuple[Ported, Case]]]()
    for row in (row for row in ported if row.program):
        cases = [case for case in _trials(row) if isinstance(pair.source.own_answer(case), Output)]
        compared += [cells.wrote(pair.source, row.case)] if cases else []
        if failing := next((case for case in cases if row.program and not pair.agrees(row.program, case)), None):
            found.setdefault(_sentence(pair, row, failing), []).append((row, failing))
    if not compared:
        return Gradients(not_compared=f"{pair.labels[0]} has none for these calls")
    return Gradients(compared=compared, differences=[_difference(pair, *entry) for entry in found.items()])


def _trials(row: Ported) -> Iterator[Case]:
    """Distinct cells, small whole numbers that tie, and zeros alone, as after a ReLU. Each at even and odd sizes."""
    assert row.case.operation
    cases = row.comparison.cases if row.holds_for == ALL else [row.case]
    for fill in ("random",) if row.case.operation.operator.is_linear else ("random", "ties", 0.0):
        yield from (with_dy(calls.on(case, replace(case.input, fill=fill))) for case in cases)


def _sentence(pair: ApiPair, row: Ported, case: Case) -> str:
    assert row.program
    answer = pair.target.runs.answer(row.program, case)
    if isinstance(answer, Failure):
        return f"{pair.labels[1]} {'gives no gradient' if answer.is_refusal else answer.does}"
    wanted = pair.source.own_answer(case)
    assert isinstance(wanted, Output)
    of_a_call = conventions(pair, row.program, case) if row.is_one_call else ""
    of_any_code = ". ".join(parting(Trial(problem_of(case), wanted), answer, pair.labels[0]))
    where = "" if case.input.fill == "random" else " where cells are equal or zero"
    return of_a_call or of_any_code or f"the gradients differ{where}"


def _difference(pair: ApiPair, sentence: str, places: Sequence[tuple[Ported, Case]]) -> GradientDifference:
    row, case = places[0]
    assert row.program
    answer = pair.target.runs.answer(row.program, case)
    sentence, mended = text.capitalised(sentence), port_with_its_gradient(pair, row)
    return GradientDifference(
        sentence=sentence,
        wrote=[cells.wrote(pair.source, one.case) for one, _ in places],
        is_silent=isinstance(answer, Output) or answer.is_silent,
        example=gradient_example(pair, row, sentence, len(places)) if isinstance(answer, Output) else None,
        code=cells.as_a_function(pair.target, mended) if mended else "",
        write=cells.in_a_cell(pair.target, mended) if mended and not cells.weight_moves(mended) else "",
    )
