"""The smallest case that still shows the same fault on the same API."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from conformance.casefile.build import on_input, why_not_writable
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.core.errors import BadInput, InvalidCase, error_kind
from conformance.judge.further_inputs import LARGE_CELLS, twin
from conformance.judge.hypotheses import Hypothesis, Trial
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.simpler import plainer_numbers, simpler, smaller_inputs
from conformance.operators.causes import ACCEPTS_INVALID, READS_OUTSIDE_INPUT, kind_of, names_of
from conformance.programs.program import Program
from conformance.workers import planning
from conformance.workers.observing import Care

_PREDICTIONS = 2000


def fault(judgement: Judgement) -> tuple[object, ...]:
    """Equal for two judgements that show the same fault."""
    if judgement.erratic and READS_OUTSIDE_INPUT not in judgement.causes:
        return ("crash" if judgement.verdict == "crash" else "erratic",)
    if judgement.verdict == "rejected":
        return ("rejected", error_kind(judgement.reason))
    if ACCEPTS_INVALID in judgement.causes:
        return (ACCEPTS_INVALID.name, error_kind(judgement.reason))
    if judgement.causes or judgement.verdict != "differs":
        return (judgement.verdict, *kind_of(judgement.causes))
    difference = judgement.difference
    if difference and difference.in_shape:
        return ("unexplained", "shape")
    first = next(difference.cells(), None) if difference else None
    return ("unexplained", first is not None and first.of == "indices")


def shrink(judge: Judge, case: Case, judgement: Judgement, calls: int = 40) -> tuple[Case, Judgement]:
    """Spends about `calls` calls on the framework. What it returns has been confirmed like any other verdict."""
    if judgement.verdict in ("match", "unsupported", "timeout") or judgement.after:
        return case, judgement
    case, judgement = judgement.on_probe or (case, judgement)
    if judgement.exported_at:
        return case, judgement
    session, name, wanted = judge.session, judgement.program.api, fault(judgement)

    def planned(candidate: Case) -> Program | None:
        is_alike = (bool(candidate.invalid), candidate.is_gradient, candidate.wrt) == (
            bool(case.invalid),
            case.is_gradient,
            case.wrt,
        )
        program = planning.replanned(session, name, candidate) if is_alike and not why_not_writable(candidate) else None
        return program if program and no_more_glue(program) else None

    def no_more_glue(program: Program) -> bool:
        return len(program.before + program.after) <= len(judgement.program.before + judgement.program.after)

    def shown(candidate: Case, care: Care = Care.GLANCE) -> Judgement | None:
        program = planned(candidate)
        found = program and judge.judge(candidate, program, care)
        is_same = found and (fault(found), found.blame) == (wanted, judgement.blame)
        return found if found and is_same and no_more_glue(found.program) else None

    def observed(candidate: Case) -> bool | None:
        return None if planned(candidate) is None else shown(candidate) is not None

    def predicted(candidate: Case) -> bool | None:
        program = planned(candidate)
        if program is None or program.meaning is None or not judgement.hypothesis:
            return None
        problem = PreparedCase(candidate).problem(program)
        if not judgement.hypothesis.shows(problem, problem.answer()):
            return False
        trial = Trial(problem, problem.under(conventions).answer())
        return not any(
            trial.fits(Hypothesis(fewer)) for fewer in itertools.combinations(conventions, len(conventions) - 1)
        )

    x = materialise(case.input)
    x = twin(case.operation, x) if x.size > LARGE_CELLS and case.operation and not case.invalid else x
    start = on_input(case, x)
    if case.call and case.operation:
        # A call as written can only have its input shrunk, so try its neutral meaning on the same API.
        neutral = on_input(replace(case, call=None), x)
        start = neutral if case.call.api != name or shown(neutral) else start
    conventions = judgement.hypothesis.conventions if judgement.hypothesis else ()
    # Where conventions explain the fault, the reference can stand in for the framework until the last step.
    searches = [(predicted, _PREDICTIONS)] if conventions and list(conventions) == names_of(judgement.causes) else []
    for holds, budget in (*searches, (observed, calls)):
        for smaller in reversed(descend(start, holds, budget)[-2:]):
            # The search took all kinds of garbage for one, but a finding says which it is.
            if (found := shown(smaller, Care.CONFIRMED)) and kind_of(found.causes) == kind_of(judgement.causes):
                return smaller, found
    return case, judgement


def descend(case: Case, holds: Callable[[Case], bool | None], budget: int) -> list[Case]:
    """Ever simpler cases for which it holds. A candidate that cannot be tried (None) costs nothing."""
    path, tried = [case], set()
    while budget > 0:
        for candidate in _candidates(path[-1]):
            if (key := (candidate.operation, candidate.input.shape, materialise(candidate.input).tobytes())) in tried:
                continue
            tried.add(key)
            outcome = holds(candidate)
            budget -= outcome is not None
            if outcome:
                path.append(candidate)
            if outcome or budget <= 0:
                break
        else:
            break
    plainer = (on_input(path[-1], numbers) for numbers in plainer_numbers(materialise(path[-1].input)))
    return [*path, *filter(None, [next(filter(holds, plainer), None)])]


def _candidates(case: Case) -> Iterator[Case]:
    x = materialise(case.input)
    if case.operation and not case.calls:
        yield from (on_input(case, smaller, operation) for operation, smaller in simpler(case.operation, x))
        return
    for smaller in smaller_inputs(case.operation, x):
        with suppress(BadInput, InvalidCase):  # A chain is never invalid.
            yield on_input(case, smaller)
