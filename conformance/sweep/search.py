"""Sweeps one target: every API's plain calls, then rounds of others, with pauses to confirm what has turned up."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from conformance.judge.judge import Judge
from conformance.judge.shrink import fault, shrink
from conformance.sweep import grid, neighbours, pairs, quantized
from conformance.sweep.ledger import Ledger
from conformance.sweep.units import DRAWN_CALLS, PATIENCE, Outcome, Unit, grid_points, plain_units, run_unit

Executor = Callable[[Sequence[Unit], float], Iterable[Outcome]]
"""Runs units until a deadline on the monotonic clock, and gives their outcomes in order."""

_SEARCH_SHARE = 0.85
"""The rest of the budget is kept for confirming what the last rounds find."""
_FIRST_ROUND_SHARE = 0.55
"""The first round turns up most of the faults, so most of the confirming comes after it."""
_NEIGHBOURS_SHARE = 0.25
"""On a route, for chains and open sizes."""
_QUANTIZED_SHARE = 0.1
_LEEWAY = 1.3
"""How far a unit may overdraw its even share of the time. Much more, and the last APIs of a round starve."""
_PLAIN_LEEWAY = 5
"""The same for plain calls. An API that is far slower than the others gets its turn again after the first round."""


@dataclass
class SweepCoverage:
    calls: int = 0
    chains: int = 0
    quantized: int = 0
    """These two are among those calls."""
    plain: int = 0
    """APIs whose plain calls were all made."""
    rounds: int = 0
    bounds: dict[str, int] = field(default_factory=dict)
    """By API: the bound up to which every single-axis geometry was tried."""
    paired: int = 0
    """APIs whose drawn calls have had every pair of options."""
    apis: int = 0
    """APIs that answered a valid call."""
    idle: int = 0
    """APIs that were called, and answered none."""
    unreached: int = 0
    """APIs for which the time ran out before their first call."""
    unexamined: int = 0
    """Suspects for which the time ran out."""


def locally(judge: Judge) -> Executor:
    def execute(units: Sequence[Unit], deadline: float) -> Iterator[Outcome]:
        for number, unit in enumerate(units):
            # In a round that cannot be finished, every API still gets its share of what is left.
            share = min((_PLAIN_LEEWAY if unit.plain else _LEEWAY) / (len(units) - number), 1)
            if unit.plain and judge.session.target.exporter:
                share = 1  # Every export is slow, so no API's plain calls would be finished.
            yield run_unit(judge, unit, (deadline - time.monotonic()) * share)

    return execute


def search(
    judge: Judge,
    ledger: Ledger,
    execute: Executor,
    seed: int,
    deadline: float,
    coverage: SweepCoverage,
    rounds: int | None = None,
) -> None:
    """Fills in `coverage` as it goes. A number of `rounds` fixes the work, whatever the speed of the machine."""
    apis = {api.name: api for api in judge.session.apis}
    answered, finished = dict.fromkeys(apis, 0), dict.fromkeys(apis, 0)
    reached = set[str]()

    def outcomes(units: Sequence[Unit], until: float) -> Iterator[Outcome]:
        for outcome in execute(units, until):
            ledger.add(outcome.suspects)
            coverage.calls += outcome.calls
            if outcome.calls or outcome.complete:
                reached.add(outcome.unit.api)
            coverage.apis += bool(outcome.answered and not answered[outcome.unit.api])
            answered[outcome.unit.api] += outcome.answered
            yield outcome

    def make_plain_calls(units: list[Unit], until: float) -> list[Unit]:
        """These units, and their APIs' later ones. Returns those that ran out of time."""
        cut_short = list[Unit]()
        while units and time.monotonic() < until:
            made = [outcome for outcome in outcomes(units, until) if answered[outcome.unit.api]]
            cut_short += [outcome.unit for outcome in made if not outcome.complete]
            following = [replace(one.unit, number=one.unit.number + 1) for one in made if one.complete]
            units = [unit for unit in following if unit.number < plain_units(apis[unit.api])]
            coverage.plain += len(following) - len(units)
        return cut_short

    if judge.session.target.route:
        _neighbours(judge, ledger, seed, _after_share(_NEIGHBOURS_SHARE, deadline), coverage, rounds)
    _quantized(judge, ledger, seed, _after_share(_QUANTIZED_SHARE, deadline), coverage, rounds)

    slow = make_plain_calls([Unit(name, seed, 0, plain=True) for name in apis], _after_share(_SEARCH_SHARE, deadline))
    ledger.examine(deadline)

    first_stop, stop = _after_share(_FIRST_ROUND_SHARE, deadline), _after_share(_SEARCH_SHARE, deadline)
    while time.monotonic() < stop and coverage.rounds != rounds:
        live = [name for name in apis if answered[name] or coverage.rounds < PATIENCE]
        if not live:
            break
        units = [Unit(name, seed, coverage.rounds) for name in live]
        for outcome in outcomes(units, stop if coverage.rounds else first_stop):
            name = outcome.unit.api
            finished[name] += outcome.complete and finished[name] == outcome.unit.number
        coverage.rounds += 1
        coverage.bounds = {
            n: grid.bound_reached(apis[n].ops, seed, grid_points(finished[n])) for n in apis if answered[n]
        }
        coverage.paired = sum(finished[name] * DRAWN_CALLS >= pairs.ROWS for name in coverage.bounds)
        if coverage.rounds.bit_count() == 1 or coverage.rounds % 32 == 0:
            ledger.examine(deadline)
        while slow:
            make_plain_calls([slow.pop(0)], stop)
    ledger.examine(deadline)
    coverage.idle, coverage.unreached = len(reached) - coverage.apis, len(apis) - len(reached)
    coverage.unexamined = len({(key.fault, key.traits) for key, _, _ in ledger.pending()})


def _neighbours(
    judge: Judge, ledger: Ledger, seed: int, stop: float, coverage: SweepCoverage, rounds: int | None
) -> None:
    for case in itertools.islice(neighbours.drawn_cases(judge.session, seed), rounds and rounds * DRAWN_CALLS):
        if time.monotonic() > stop:
            return
        coverage.calls, coverage.chains = coverage.calls + 1, coverage.chains + bool(case.links)
        if found := neighbours.judged(judge, case):
            ledger.adopt(case, found)


def _quantized(
    judge: Judge, ledger: Ledger, seed: int, stop: float, coverage: SweepCoverage, rounds: int | None
) -> None:
    seen = set[object]()
    for case in itertools.islice(quantized.drawn_cases(judge.session, seed), rounds and rounds * DRAWN_CALLS):
        if time.monotonic() > stop:
            return
        coverage.calls, coverage.quantized = coverage.calls + 1, coverage.quantized + 1
        if (found := quantized.judged(judge, case)) and (kind := (case.op, fault(found))) not in seen:
            seen.add(kind)
            ledger.adopt(*shrink(judge, case, found))


def _after_share(share: float, deadline: float) -> float:
    """The moment at which that share of the remaining time has passed."""
    now = time.monotonic()
    return now + (deadline - now) * share
