"""The unit of work: a few calls to one API, fixed by the seed, that give the same suspects wherever they run."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from conformance.adapters.api import Api
from conformance.casefile.build import gradients_of, why_not_writable
from conformance.casefile.case import Case
from conformance.core.dtypes import DTYPES
from conformance.core.errors import error_kind
from conformance.judge.judge import Judge
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import Cause
from conformance.programs.program import Program
from conformance.programs.sampling import hardest_points, word_points
from conformance.sweep import calls, grid
from conformance.sweep.plain import plain_cases
from conformance.sweep.suspects import Key, Suspect, Suspects, faults, merge
from conformance.sweep.traits import traits
from conformance.workers.observing import Care
from conformance.workers.planning import adapted, can_run

GRID_POINTS = 96
"""Of which an API can often spell only a few."""
DRAWN_CALLS = 17
PLAIN_CALLS = 32
PATIENCE = 2
"""The rounds in which an API must answer something."""
_SAME_REFUSALS = 5


@dataclass(frozen=True)
class Unit:
    api: str
    seed: int
    number: int
    gradients: bool = False
    """Whether each call that answers is followed by its gradient."""
    plain: bool = False
    """Whether it is a part of the API's plain calls, which have numbers of their own."""


@dataclass
class Outcome:
    unit: Unit
    suspects: Suspects = field(default_factory=dict)
    calls: int = 0
    answered: int = 0
    """Valid calls that gave an answer."""
    complete: bool = False


def run_unit(judge: Judge, unit: Unit, seconds: float) -> Outcome:
    deadline, outcome = time.monotonic() + seconds, Outcome(unit)
    api = judge.session.framework.by_name[unit.api]
    place, confirmed = judge.session.framework.apis.index(api), set[tuple[Cause, ...]]()
    refusals = Counter[str]()
    cases, gradients = unit_cases(api, unit), list[Case]()
    for number in itertools.count():
        if (case := gradients.pop(0) if gradients else next(cases, None)) is None:
            break
        # An API with no kernel for this device refuses everything in the same words, and often slowly.
        is_early = unit.number < (1 if unit.plain else PATIENCE)
        hopeless = is_early and not outcome.answered and _SAME_REFUSALS in refusals.values()
        if hopeless or time.monotonic() > deadline:
            return outcome
        assert case.call
        program = adapted(judge.session, case, Program.of(case.call, case.operation))
        if not can_run(judge.session, program):
            continue
        judgement = judge.judge(case, program, Care.GLANCE)
        if judgement.verdict == "match" and unit.plain:
            case, judgement = judge.probed(PreparedCase(case), judgement).on_probe or (case, judgement)
        if judgement.hypothesis and judgement.causes not in confirmed:
            # On so small an input a cause may fit by chance, and would then hide the real fault.
            judgement = judge.judge(case, program)
            confirmed |= {judgement.causes} if judgement.hypothesis and not judgement.hypothesis.as_if else set()
        if judgement.verdict in ("rejected", "unsupported") and case.input.dtype == "float32":
            refusals[error_kind(judgement.reason)] += 1
        is_differentiable = unit.gradients and judge.session.dialect.gradient and judgement.output
        gradients += gradients_of(case) if is_differentiable and not judgement.erratic else []
        outcome.calls += 1
        outcome.answered += bool(judgement.output and not case.invalid)
        for found, by_symptom in faults(case, judgement):
            has, shape = traits(case), case.input.shape
            plainness = (
                len(judgement.causes),
                case.is_gradient,
                0 in shape,
                len(shape),
                place,
                len(has),
                math.prod(shape),
                not unit.plain,
                unit.number,
                number,
            )
            key = Key(found, has, api.name) if by_symptom else Key(found)
            merge(outcome.suspects, {key: Suspect(has, 1, {api.name}, [(plainness, case)])})
    outcome.complete = True
    return outcome


def plain_units(api: Api) -> int:
    return math.ceil(len(plain_cases(api)) / PLAIN_CALLS)


def unit_cases(api: Api, unit: Unit) -> Iterator[Case]:
    """Only such as a finding can be written from."""
    cases = _plain_cases(api, unit) if unit.plain else _cases(api, unit)
    return (case for case in cases if not why_not_writable(case))


def _plain_cases(api: Api, unit: Unit) -> Iterator[Case]:
    return iter(plain_cases(api)[unit.number * PLAIN_CALLS :][:PLAIN_CALLS])


def _cases(api: Api, unit: Unit) -> Iterator[Case]:
    """Some drawn calls and some of the grid, so that a short sweep has had both."""
    if unit.number == 0:
        yield from calls.misworded(api)
        for op, dtype in itertools.product(api.ops, DTYPES):
            yield from filter(None, (calls.at_point(api, point, dtype) for point in hardest_points(op, dtype)))
    if unit.number <= len(DTYPES):
        # First the widest pads, which the grid reaches last. Then every mode in every dtype, as each is its own kernel.
        width, dtype = (1, DTYPES[unit.number - 1]) if unit.number else (grid.LARGEST_BOUND, "float32")
        yield from filter(
            None, (calls.at_point(api, point, dtype) for op in api.ops for point in word_points(op, width))
        )
    rows = range(unit.number * DRAWN_CALLS, (unit.number + 1) * DRAWN_CALLS)
    yield from filter(None, (calls.drawn(api, unit.seed, row) for row in rows))
    start = grid_points(unit.number)
    points = grid.span(api.ops, unit.seed, start, grid_points(unit.number + 1))
    yield from filter(None, (calls.at_point(api, point) for point in points))


def grid_points(units: int) -> int:
    """How much of the grid the first units cover. The very first take less, as there may be time for no more."""
    return sum(min(16 << number, GRID_POINTS) for number in range(min(units, 8))) + GRID_POINTS * max(units - 8, 0)
