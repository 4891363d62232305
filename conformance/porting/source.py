"""What the source call really gives, at the given shape and at the other sizes."""

import contextlib
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from conformance.adapters.framework import Framework
from conformance.casefile.build import native_case
from conformance.casefile.case import Case
from conformance.comparing.conventions import first_departure
from conformance.core.dtypes import FLOATS, Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.problem import Output, Problem
from conformance.judge.answers import observed
from conformance.judge.hypotheses import Hypothesis, Trial, fitting
from conformance.operators.causes import sentence
from conformance.porting.layouts import Turn
from conformance.porting.limits import spelt_shapes
from conformance.porting.samples import Question, finite_questions, gradient_questions, special_inputs
from conformance.porting.sizes import Sizes
from conformance.programs.program import Program
from conformance.workers import planning
from conformance.workers.observing import Observation, Observer
from conformance.workers.session import Session

_MOST_UNEXPLAINED = 3
"""Shapes that nothing explains, after which no other hypothesis is looked for."""


class _NoAnswer(Exception):
    """Its words read on from the framework's name."""


class _Erratic(_NoAnswer):
    """The framework takes the call, and then gives numbers that cannot be relied on."""


class Source:
    """Asks the framework about a shape when it is first needed, so the session must stay open."""

    def __init__(
        self,
        case: Case,
        wanted: range | None,
        session: Session | None = None,
        program: Program | None = None,
        turn: Turn | None = None,
    ):
        self._native, self._turn = case, turn
        self.case = case = turn.case(case) if turn else case
        """In the port's layout, as are all shapes and answers."""
        assert case.operation
        self.wanted, self.sizes = wanted, Sizes.of(case.operation, case.input.shape)
        self.session, self.program = session, turn.program(program) if turn and program else program
        """Without them, the answers are the reference's."""
        self._observer = session and Observer(session)
        self.failure = ""
        """Why no port can be verified: the framework has no answer, or is absent and would give another one."""
        self.is_absent = session is None
        """Whether the framework was never asked."""
        self.notes: list[str] = []
        self.erratic: dict[str, list[Shape]] = {}
        """The shapes at which its numbers are garbage, by what it does there."""
        self._gradients: dict[Shape, dict[str, Trial]] = {}
        self._samples = {case.input.shape: self._measured(case.input.shape)}
        self.required = self._with_lone_axes(self.sizes.within(wanted)) if wanted else self.swept
        """The shapes that a port is to serve: the given one first, and the small ones last."""
        self.explained = _account({shape: self._samples[shape] for shape in self.required})
        """For each of those that anything explains, what accounts for it and for all that come before it."""
        for shape, hypothesis in self.explained.items():
            self._samples[shape] = [one.under(hypothesis) for one in self._samples[shape]]

    @property
    def live(self) -> bool:
        return self.session is not None

    @property
    def given(self) -> Trial:
        return self._samples[self.case.input.shape][0]

    @property
    def modest(self) -> Shape:
        """The given shape, or a smaller one that stands for it."""
        return self.sizes.modest if self.at(self.sizes.modest) else self.case.input.shape

    @property
    def usual(self) -> list[Shape]:
        """The required shapes, without those that are about as small as a window."""
        return list(filter(self.sizes.is_usual, self.required))

    @cached_property
    def swept(self) -> list[Shape]:
        """The shapes that stand for all that the source accepts."""
        return self._with_lone_axes(self.sizes.sweep())

    @cached_property
    def specials(self) -> list[tuple[str, Trial]]:
        """The answers at the modest shape to inputs that hold NaN and the like, by what they hold."""
        found, hypothesis = [], self.hypothesis_for([self.case.input.shape]) or Hypothesis()
        given = self.at(self.modest)[0].problem
        for name, x in special_inputs(given.x.shape, self.case.input.dtype):
            with contextlib.suppress(_NoAnswer):
                found.append((name, self._asked(Question(given.on(x))).under(hypothesis)))
        return found

    def at(self, shape: Shape) -> list[Trial]:
        """Empty where the source refuses the shape, gives no cells, or has no steady answer."""
        if shape not in self._samples:
            try:
                found = self._measured(shape)
            except _NoAnswer as error:
                found = []
                if isinstance(error, _Erratic):
                    self.erratic.setdefault(str(error), []).append(shape)
            self._samples[shape] = found if found and found[0].actual.values.size else []
        return self._samples[shape]

    def gradients(self, shape: Shape) -> dict[str, Trial]:
        """By what the input holds. Empty where the source has no steady one. The modest shape stands for the given."""
        shape = self.modest if shape == self.case.input.shape else shape
        if shape not in self._gradients:
            try:
                self._gradients[shape] = dict(self._differentiated(shape))
            except (_NoAnswer, InvalidCase):
                self._gradients[shape] = {}
        return self._gradients[shape]

    def _differentiated(self, shape: Shape) -> Iterator[tuple[str, Trial]]:
        if self.case.input.dtype not in FLOATS or (self.session and not self.session.dialect.gradient):
            return
        for forward in self.at(shape)[:1]:
            for name, question in gradient_questions(forward.problem, forward.actual.values.shape):
                if question.problem.wrt != "x" and not self._differentiates(question.problem):
                    continue
                try:
                    asked = self._asked(question)
                except _NoAnswer:
                    if question.problem.wrt == "x":
                        raise
                else:
                    yield name, replace(asked, allowance=replace(forward.allowance, probe=question.probe))

    def _differentiates(self, problem: Problem) -> bool:
        return not (self.session and self.program) or self.session.printer.can_differentiate(
            self.program.for_problem(problem)
        )

    def accepted(self, shapes: Iterable[Shape]) -> list[Shape]:
        return [shape for shape in dict.fromkeys(shapes) if self.at(shape)]

    def hypothesis_for(self, shapes: Collection[Shape]) -> Hypothesis | None:
        """What accounts for those of the shapes that are explained."""
        return next((self.explained[shape] for shape in reversed(self.explained) if shape in shapes), None)

    def _with_lone_axes(self, shapes: list[Shape]) -> list[Shape]:
        """Those that the source accepts. One axis may be to blame for a refusal, so the others are then tried alone."""
        accepted = self.accepted(shapes)
        doubtful = [min(accepted, key=math.prod), *(shape for shape in shapes if shape not in accepted)]
        return self.accepted([*accepted, *(alone for shape in doubtful for alone in self.sizes.apart(shape))])

    def _measured(self, shape: Shape) -> list[Trial]:
        """The call's meaning can follow the shape, as a global pool's window does."""
        case, turn = self._native, self._turn
        assert case.call and case.operation
        if case.follows_size and shape[1:] != self.case.input.shape[1:]:
            raise _NoAnswer("would be given other arguments there")
        try:
            near = native_case(
                case.id, case.call, replace(case.input, shape=turn.native_shape(shape) if turn else shape)
            )
        except BadInput as error:
            raise BadInput(f"the call cannot be tried on an input of shape {list(shape)}: {error}") from None
        if near.unsupported or (near.operation and near.operation.rank != case.operation.rank):
            raise _NoAnswer("would read the call as another operation there")
        # A framework may accept a size that its documentation rules out.
        if near.invalid and not self.live:
            raise _NoAnswer(near.invalid)
        operation = near.operation or case.operation
        # Indices outside the output could write to any memory.
        if near.invalid and any(operand.why_invalid for operand in operation.operands):
            raise _NoAnswer(near.invalid)
        operation = turn.operation(operation) if turn else operation
        is_given = shape == self.case.input.shape
        return list(map(self._asked, finite_questions(operation, shape, case.input.dtype, on_every_probe=is_given)))

    def _asked(self, question: Question) -> Trial:
        if self._observer and self.program:
            return question.answered(_steady_answer(observed(self._observer, self.program, question.problem)))
        return question.answered(question.problem.answer())


def measure(
    framework: Framework, case: Case, session: Session | None, sizes: range | None = None, turn: Turn | None = None
) -> Source:
    """Without a session, or where the framework has no answer, the reference stands in.

    With `sizes`, a port need only serve those, on each axis that the call pools or pads.
    """
    assert case.call
    if session is None or case.call.api not in session.signatures:
        lack = f"{framework.label} is not installed"
        if session is not None:
            lack = f"{framework.label} {session.facts['version']} has no {case.call.api}"
        source = Source(case, sizes, turn=turn)
        source.notes.append(f"{lack}, so the call's documented meaning stands in.")
        source.failure = _known_departure(framework, source)
        return source
    program = Program.of(case.call, case.operation)
    if case.opset and framework.has_opset and not session.target.options.opset:
        program = program.at_opset(case.opset)
    try:
        return Source(case, sizes, session, program, turn)
    except _NoAnswer as error:
        failure = f"{framework.label} {error}"
    api = framework.by_name[case.call.api]
    by_keyword = Program.of(api.call(api.bind(case.call)), case.operation)
    if transposed := planning.other_layout(session, replace(case, call=None), by_keyword):
        with contextlib.suppress(_NoAnswer):
            source = Source(case, sizes, session, transposed, turn)
            source.notes.append(
                f"{framework.label} refuses this layout here, so its numbers come from the other one, transposed."
            )
            return source
    source = Source(case, sizes, turn=turn)
    source.failure, source.is_absent = failure, False
    return source


def _known_departure(framework: Framework, source: Source) -> str:
    """Why the reference cannot stand in for a framework that did not run. Empty if nothing speaks against that."""
    for shape in source.required:
        for trial in source.at(shape):
            if known := first_departure(framework.conventions, trial.problem, trial.actual):
                return (
                    f"{framework.label} could not run this call, and in some calls it {known.sentence}. "
                    f"That would change the answer at {spelt_shapes([shape])}. Install a version that has the call."
                )
    return ""


def _steady_answer(seen: Observation) -> Output:
    if seen.answer:
        return seen.answer
    if seen.refusal:
        raise _NoAnswer(f"refuses the call: {' '.join(seen.reason.split())[:400]}")
    if seen.output is None:
        raise _NoAnswer(f"gives no answer to the call: {seen.reason}")
    raise _Erratic(sentence(seen.facts) if seen.facts else "gives a different answer each time")


def _account(samples: dict[Shape, list[Trial]]) -> dict[Shape, Hypothesis]:
    """Keeps a hypothesis until a shape contradicts it, then takes the first that fits all the shapes so far."""
    given = next(iter(samples.values()))
    hypothesis, explained, unexplained = next(fitting(*given), None), dict[Shape, Hypothesis](), 0
    seen: list[Trial] = []
    for shape, found in samples.items():
        if hypothesis is None:
            break
        if found[0].problem.operation != given[0].problem.operation:
            continue
        if not all(one.fits(hypothesis) for one in found):
            better = _first_fitting([*found, *seen]) if unexplained < _MOST_UNEXPLAINED else None
            if better is None:
                unexplained += 1
                continue
            hypothesis = better
        explained[shape] = hypothesis
        seen = [*found, *seen]
    return explained


def _first_fitting(trials: list[Trial]) -> Hypothesis | None:
    """The first trial may have no geometry by the definition, and then only conventions can explain it."""
    with contextlib.suppress(InvalidCase):
        return next(fitting(*trials), None)
    return None
