"""The order of a run's calls. While all goes as planned, the worker is sent tiny cases before their turn."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.casefile.case import Case
from conformance.judge import planning
from conformance.judge.subject import Subject
from conformance.lowering.plan import Plan
from conformance.runner.routed import RoutedSession
from conformance.runner.session import Session

_CALM_CASES = 16
"""Prefetch only after so many cases that needed no further call: such a call discards the prefetched batch."""
_CASES_AHEAD = 16
_BATCHED_CELLS = 1 << 20


class Planned(NamedTuple):
    subject: Subject
    entries: list[Plan | planning.Unsupported]

    @property
    def plans(self) -> list[Plan]:
        return [entry for entry in self.entries if isinstance(entry, Plan)]


def scheduled(session: Session, cases: Iterable[Case]) -> Iterator[Planned]:
    """Each case with its plans. The caller runs them, in order, before it takes the next case."""
    upcoming = (Planned(Subject(case), planning.plans(session, case)) for case in cases)
    if isinstance(session, RoutedSession):
        return _exported_together(session, upcoming)
    return _sent_ahead(session, upcoming)


def _exported_together(session: RoutedSession, upcoming: Iterator[Planned]) -> Iterator[Planned]:
    """A call that the framework itself refuses would spoil a model of many, so it is left out."""
    while chunk := list(itertools.islice(upcoming, session.batch)):
        small = [planned for planned in chunk if math.prod(planned.subject.case.input.shape) <= _BATCHED_CELLS]
        requests = [planned.subject.request(plan) for planned in small for plan in planned.plans]
        if session.batch > 1 and len(requests) > 1:
            session.export_together([one for one in requests if session.unrouted.output(one.plan, one.operands)])
        chunk.reverse()
        while chunk:
            yield chunk.pop()


def _sent_ahead(session: Session, upcoming: Iterator[Planned]) -> Iterator[Planned]:
    queue, calm = deque[Planned](), 0
    while True:
        prefetches = calm >= _CALM_CASES and 2 * len(queue) <= _CASES_AHEAD
        if prefetches or not queue:
            queue.extend(itertools.islice(upcoming, _CASES_AHEAD - len(queue) if prefetches else 1))
        if not queue:
            return
        if prefetches:
            tiny = itertools.takewhile(
                lambda planned: session.takes_ahead((given := planned.subject.case.input).shape, given.dtype), queue
            )
            if requests := [planned.subject.request(plan) for planned in tiny for plan in planned.plans]:
                session.send_ahead(requests)
        calls_after = session.calls + len(queue[0].plans)
        yield queue.popleft()
        calm = calm + 1 if session.calls == calls_after else 0
