"""The unit of work: a few calls to one API, fixed by the seed, that give the same suspects wherever they run."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from conformance.adapters.api import Api
from conformance.casefile.build import gradient_of
from conformance.casefile.case import Case
from conformance.core.dtypes import DTYPES
from conformance.judge.judge import Judge, Judgement, error_kind
from conformance.judge.planning import adapted
from conformance.judge.shrink import fault
from conformance.lowering.plan import Plan
from conformance.lowering.sampling import word_points
from conformance.sweep import calls, grid
from conformance.sweep.traits import traits

GRID_POINTS = 96
"""Of which an API can often spell only a few."""
DRAWN_CALLS = 17
_KEPT = 3
PATIENCE = 2
"""The rounds in which an API must answer something."""
_SAME_REFUSALS = 5

Fault = tuple[object, ...]


@dataclass(frozen=True)
class Unit:
    api: str
    seed: int
    number: int
    gradients: bool = False
    """Whether each call that answers is followed by its gradient."""


@dataclass
class Suspect:
    """Calls that seem to share a fault. However many there are, it keeps only the plainest few."""

    traits: frozenset[str]
    """Those that all of them have."""
    count: int = 0
    apis: set[str] = field(default_factory=set)
    plainest: list[tuple[tuple[object, ...], Case]] = field(default_factory=list)

    def absorb(self, other: "Suspect") -> None:
        self.traits &= other.traits
        self.count += other.count
        self.apis |= other.apis
        self.plainest = sorted([*self.plainest, *other.plainest], key=lambda entry: entry[0])[:_KEPT]


Suspects = dict[tuple[Fault, frozenset[str] | None], Suspect]
"""By fault and, where no cause tells faults apart, by the calls' traits."""


@dataclass
class Outcome:
    unit: Unit
    suspects: Suspects = field(default_factory=dict)
    calls: int = 0
    answered: int = 0
    """Valid calls that gave an answer."""
    complete: bool = False


def faults(case: Case, judgement: Judgement) -> list[tuple[Fault, bool]]:
    """Each fault that a judgement shows, and whether it is known only by its symptom."""
    if judgement.verdict in ("match", "unsupported"):
        return []
    op = f"{case.op} gradient" if judgement.is_of_backward_pass else case.op
    if judgement.verdict == "rejected":
        return [(("rejected", op.removeprefix("adaptive_")), False)]
    if "accepts_invalid" in judgement.causes:
        return [(("accepts_invalid", _mistake(case)), False)]
    if judgement.hypothesis:
        # Each cause stands alone, so that combinations of known ones are nothing new.
        return [
            (("cause", cause.partition("=")[0], case.op if cause.startswith("as_if") else ""), False)
            for cause in judgement.causes
        ]
    # A check that is missing is usually missing from every operator.
    place = _mistake(case) if case.invalid else "an empty input" if 0 in case.input.shape else op
    return [((*fault(judgement), place), True)]


def _mistake(case: Case) -> str:
    """The kind of an invalid case."""
    return "an undefined option" if case.operation is None else " ".join(error_kind(str(case.invalid)).split()[:2])


def merge(into: Suspects, more: Suspects) -> None:
    for key, suspect in more.items():
        into.setdefault(key, Suspect(suspect.traits)).absorb(suspect)


def run_unit(judge: Judge, unit: Unit, seconds: float) -> Outcome:
    deadline, outcome = time.monotonic() + seconds, Outcome(unit)
    api = judge.session.framework.by_name[unit.api]
    place, confirmed = judge.session.framework.apis.index(api), set[tuple[str, ...]]()
    refusals = Counter[str]()
    cases, gradient = _cases(api, unit), None
    for number in itertools.count():
        if (case := gradient or next(cases, None)) is None:
            break
        # An API with no kernel for this device refuses everything in the same words, and often slowly.
        hopeless = unit.number < PATIENCE and not outcome.answered and _SAME_REFUSALS in refusals.values()
        if hopeless or time.monotonic() > deadline:
            return outcome
        assert case.call
        plan = adapted(judge.session, case, Plan.of(case.call, case.operation))
        judgement = judge.judge(case, plan, quick=True)
        if judgement.hypothesis and judgement.causes not in confirmed:
            # On so small an input a cause may fit by chance, and would then hide the real fault.
            judgement = judge.judge(case, plan)
            confirmed |= {judgement.causes} if judgement.hypothesis and not judgement.hypothesis.as_if else set()
        if judgement.verdict == "rejected" and case.input.dtype == "float32":
            refusals[error_kind(judgement.reason)] += 1
        is_differentiable = unit.gradients and judge.session.dialect.gradient and judgement.output
        gradient = gradient_of(case) if is_differentiable and not judgement.erratic else None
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
                unit.number,
                number,
            )
            merge(
                outcome.suspects,
                {(found, has if by_symptom else None): Suspect(has, 1, {api.name}, [(plainness, case)])},
            )
    outcome.complete = True
    return outcome


def _cases(api: Api, unit: Unit) -> Iterator[Case]:
    """Some drawn calls and some of the grid, so that a short sweep has had both."""
    if unit.number == 0:
        yield from calls.misworded(api)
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
