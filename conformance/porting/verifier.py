"""Runs code on the target, exactly as it would be printed, and holds it against the source's answers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from conformance.core.dtypes import Shape
from conformance.core.problem import Output
from conformance.judge.causes import Trial
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.porting.limits import Limit, limit_of, only_at, only_where, spelt_shapes
from conformance.porting.samples import reproduces
from conformance.porting.source import Source
from conformance.runner.routed import RoutedSession
from conformance.runner.session import Observation, Request, Session

ALL = "all"


@dataclass(frozen=True)
class Coverage:
    holds_at: list[Shape]
    fails_at: list[Shape]
    holds_for: str
    """`ALL`, or a sentence with the sizes that the code is limited to."""


class Verifier:
    def __init__(self, session: Session, source: Source, *, gradients: bool = False) -> None:
        """With `gradients`, code holds at a shape only if its gradient is the source's too."""
        self.session, self.source, self.gradients = session, source, gradients
        self._unrouted = session.unrouted if isinstance(session, RoutedSession) else None
        """Code for a route must be right without it too: that is how the model is trained."""
        self._held: dict[str, dict[Shape, bool]] = {}
        """By the code's text."""

    def text(self, plan: Plan) -> str:
        return code.ported(self.session.framework, self.session.dialect, plan)

    @cached_property
    def unchanged(self) -> Plan | None:
        """The source's own call, where that is to go down a route of its own framework."""
        plan, session = self.source.plan, self.source.session
        is_own = session and session.framework is self.session.framework and self._unrouted
        return plan if is_own and plan and not plan.before else None

    @property
    def differentiating(self) -> Session:
        """The session that gives gradients. An exported model has none, so those of the code before export count."""
        routed = self.session
        return routed.unrouted if isinstance(routed, RoutedSession) and not routed.exporter.differentiable else routed

    def observe(self, plan: Plan, sample: Trial) -> Observation:
        return (self.differentiating if sample.problem.is_gradient else self.session).run(_request(plan, sample))

    def answer(self, plan: Plan, sample: Trial) -> Output | None:
        return self.observe(plan, sample).output

    def samples(self, shape: Shape) -> list[Trial]:
        return [*self.source.at(shape), *(self.source.gradients(shape).values() if self.gradients else ())]

    def passes(self, plan: Plan, samples: Iterable[Trial]) -> bool:
        """A first look, in a process that other code may have damaged."""
        if self._unrouted:
            samples = list(samples)
            if not all(reproduces(self._unrouted.run(_request(plan, one)).output, one) for one in samples):
                return False
        return all(reproduces(self.answer(plan, sample), sample) for sample in samples)

    def expect(self, plan: Plan, shapes: Iterable[Shape]) -> None:
        """Lets a route export the plan for many shapes in one model, as each export has a large fixed cost."""
        if isinstance(self.session, RoutedSession):
            new = [shape for shape in shapes if shape not in self._held.get(self.text(plan), ())]
            self.session.export_together([_request(plan, sample) for shape in new for sample in self.source.at(shape)])

    def holds(self, plan: Plan, shape: Shape) -> bool:
        """In a process that has run no other code. The source must have an answer at the shape."""
        text, samples = self.text(plan), self.samples(shape)
        held = self._held.setdefault(text, {})
        if shape not in held:
            self.isolate(plan)
            held[shape] = self.passes(plan, samples)
        return held[shape]

    def isolate(self, plan: Plan) -> None:
        """Replaces the process, unless it has run nothing but this code."""
        inlined = code.inlined(plan)
        session = self._unrouted or self.session
        history = (request.plan for request in session.history)
        if any((other.steps, other.preamble) != (inlined.steps, inlined.preamble) for other in history):
            session.refresh()
            self.session.refresh()

    def first_failure(self, plan: Plan, shapes: Iterable[Shape]) -> Shape | None:
        return next((shape for shape in shapes if not self.holds(plan, shape)), None)

    def holds_everywhere(self, plan: Plan) -> bool:
        """At every shape that the port is asked to serve."""
        return self.first_failure(plan, self.source.required) is None

    def coverage(self, plan: Plan) -> Coverage:
        """For code that holds at the given shape."""
        tried = self._tried(plan, [*self.source.required, *self.source.swept])
        holds_at, fails_at = ([shape for shape in tried if tried[shape] == wanted] for wanted in (True, False))
        return Coverage(holds_at, fails_at, self._holds_for(plan, tried))

    def _tried(self, plan: Plan, shapes: Iterable[Shape]) -> dict[Shape, bool]:
        self.expect(plan, accepted := self.source.accepted(shapes))
        return {shape: self.holds(plan, shape) for shape in accepted}

    def _holds_for(self, plan: Plan, tried: dict[Shape, bool]) -> str:
        sizes, wanted = self.source.sizes, self.source.wanted
        if not self.source.at(sizes.distant) and all(tried.values()):
            return f"Only tried at {spelt_shapes(tried)}: the source call takes few other sizes, or none."
        if sizes.is_complete and all(tried.values()):
            return ALL
        limits = {}
        for axis in sizes.axes if sizes.is_complete else ():
            along = self._tried(plan, sizes.along(axis))
            limits[axis] = limit_of(axis, {shape[axis.number]: holds for shape, holds in along.items()})
        if wanted and self.holds_everywhere(plan):
            if not limits or not all(limit.covers(wanted) for limit in limits.values()):
                limits = dict.fromkeys(sizes.axes, Limit(wanted[0], wanted[-1]))
        elif not limits and all(tried.values()):
            return f"Only tried at {spelt_shapes(tried)}: the window is too large to try every remainder."
        # The limits come from one axis at a time, so they are checked against the shapes that changed several.
        failed = [shape for shape, holds in tried.items() if not holds]
        for claim in (limits, limits | {axis: Limit(axis.given, axis.given) for axis in sizes.free_axes}):
            if limits and not any(all(shape[axis.number] in claim[axis] for axis in claim) for shape in failed):
                return only_where(claim)
        return only_at([shape for shape, holds in tried.items() if holds])


def _request(plan: Plan, sample: Trial) -> Request:
    inlined = replace(code.inlined(plan), gradient=sample.problem.is_gradient)
    return Request(inlined, sample.problem.operands, repeats=1)
