"""Runs code on the target, exactly as it would be printed, and holds it against the source's answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from conformance.core.dtypes import Shape
from conformance.core.problem import Output
from conformance.judge.answers import observed
from conformance.judge.hypotheses import Trial
from conformance.porting.limits import Limit, limit_of, only_at, only_where, spelt_shapes
from conformance.porting.samples import reproduces
from conformance.porting.source import Source
from conformance.programs.program import Program
from conformance.workers.observing import Observation, Observer
from conformance.workers.replies import Request
from conformance.workers.routed import RoutedSession
from conformance.workers.session import Session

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
        self._observers = {one: Observer(one) for one in (session.unrouted, session)}
        """Code for a route must be right without it too: that is how the model is trained."""
        self._held: dict[str, dict[Shape, bool]] = {}
        """By the code's text."""

    def text(self, program: Program) -> str:
        return self.session.printer.ported(program)

    @cached_property
    def unchanged(self) -> Program | None:
        """The source's own call, where that is to go down a route of its own framework."""
        program, session = self.source.program, self.source.session
        is_own = session and session.framework is self.session.framework and self.session.target.exporter
        return program if is_own and program and not program.before else None

    @property
    def differentiating(self) -> Session:
        """The session that gives gradients. An exported model has none, so those of the code before export count."""
        exporter = self.session.target.exporter
        return self.session if exporter and exporter.differentiable else self.session.unrouted

    def observe(self, program: Program, sample: Trial) -> Observation:
        return self._observed(self._sessions(sample)[-1], program, sample)

    def samples(self, shape: Shape) -> list[Trial]:
        return [*self.source.at(shape), *(self.source.gradients(shape).values() if self.gradients else ())]

    def seems_to_hold(self, program: Program, samples: Iterable[Trial]) -> bool:
        """A first look for the search, in a process that other code may have damaged."""
        return self._reproduces(samples, lambda session, sample: session.run(_request(program, sample)).output)

    def _reproduces(self, samples: Iterable[Trial], answer: Callable[[Session, Trial], Output | None]) -> bool:
        """Without any route first, which is far quicker."""
        samples = samples if len(self._observers) == 1 else list(samples)
        return all(
            reproduces(answer(session, sample), sample)
            for session in self._observers
            for sample in samples
            if session in self._sessions(sample)
        )

    def _sessions(self, sample: Trial) -> list[Session]:
        if sample.problem.wrt != "x":
            return [self.session.unrouted]
        return [self.session.unrouted, self.differentiating if sample.problem.is_gradient else self.session]

    def _observed(self, session: Session, program: Program, sample: Trial) -> Observation:
        return observed(self._observers[session], program.inlined(), sample.problem, sample.allowance)

    def expect(self, program: Program, shapes: Iterable[Shape]) -> None:
        """Lets a route export the program for many shapes in one model, as each export has a large fixed cost."""
        if isinstance(self.session, RoutedSession):
            new = [shape for shape in shapes if shape not in self._held.get(self.text(program), ())]
            self.session.export_together(
                [_request(program, sample) for shape in new for sample in self.source.at(shape)]
            )

    def holds(self, program: Program, shape: Shape) -> bool:
        """In a process that has run no other code. The source must have an answer at the shape."""
        text, samples = self.text(program), self.samples(shape)
        held = self._held.setdefault(text, {})
        if shape not in held:
            self.isolate(program)
            held[shape] = self._reproduces(samples, lambda session, one: self._observed(session, program, one).answer)
        return held[shape]

    def isolate(self, program: Program) -> None:
        """Replaces the processes, unless they have run nothing but this code."""
        inlined, earlier = program.inlined(), (request.program for request in self.session.calls_in_child)
        if any((other.steps, other.preamble) != (inlined.steps, inlined.preamble) for other in earlier):
            for session in self._observers:
                session.refresh()

    def first_failure(self, program: Program, shapes: Iterable[Shape]) -> Shape | None:
        return next((shape for shape in shapes if not self.holds(program, shape)), None)

    def holds_everywhere(self, program: Program) -> bool:
        """At every shape that the port is asked to serve."""
        return self.first_failure(program, self.source.required) is None

    def coverage(self, program: Program) -> Coverage:
        """For code that holds at the given shape."""
        tried = self._tried(program, [*self.source.required, *self.source.swept])
        holds_at, fails_at = ([shape for shape in tried if tried[shape] == wanted] for wanted in (True, False))
        return Coverage(holds_at, fails_at, self._holds_for(program, tried))

    def _tried(self, program: Program, shapes: Iterable[Shape]) -> dict[Shape, bool]:
        self.expect(program, accepted := self.source.accepted(shapes))
        return {shape: self.holds(program, shape) for shape in accepted}

    def _holds_for(self, program: Program, tried: dict[Shape, bool]) -> str:
        sizes, wanted = self.source.sizes, self.source.wanted
        if self.source.case.follows_size:
            return f"Only at {spelt_shapes([sizes.given])}: the model works out its arguments from the input's size."
        if not self.source.at(sizes.distant) and all(tried.values()):
            return f"Only tried at {spelt_shapes(tried)}: the source call takes few other sizes, or none."
        if sizes.is_complete and all(tried.values()):
            return ALL
        limits = {}
        for axis in sizes.axes if sizes.is_complete else ():
            along = self._tried(program, sizes.along(axis))
            limits[axis] = limit_of(axis, {shape[axis.number]: holds for shape, holds in along.items()})
        if wanted and self.holds_everywhere(program):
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


def _request(program: Program, sample: Trial) -> Request:
    inlined = program.inlined().for_problem(sample.problem)
    return Request(inlined, sample.problem.operands, repeats=1)
