"""The search for code: the shortest that holds at the given shape, then at each size where that code fails."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from conformance.adapters.api import Api
from conformance.core.dtypes import FLOATS, Shape
from conformance.core.errors import InvalidCase
from conformance.judge.hypotheses import Trial, fitting
from conformance.operators import CONVENTIONS
from conformance.operators.recipes.pieces import Need
from conformance.porting.forms import FUNCTION, Form
from conformance.porting.samples import Question, finite_questions, gradient_questions
from conformance.porting.verifier import Verifier
from conformance.programs.program import Program
from conformance.programs.recipe_search import port_programs
from conformance.workers.planning import lowered

_MOST_ATTEMPTS = 24
"""Whole candidates that are run in order to mend one failure."""
_MOST_CONCESSIONS = 2
"""Shapes that no code is found for, before the search stops trying to mend others."""


def best_programs(verifier: Verifier, apis: Sequence[Api], form: Form = FUNCTION) -> list[Program]:
    """Each holds at more sizes than the one before, so the last is the port. Empty if none holds at the given shape.

    `apis` are those that may be called, the preferred ones first. Each program is tried as `form` writes it.
    """
    search = _Search(verifier, apis, form)
    programs: list[Program] = []
    served: list[Shape] = []
    conceded = 0
    for shape in verifier.source.required:
        if programs and verifier.holds(form.runnable(programs[-1]), shape):
            served.append(shape)
        elif better := search.serving(shape, served):
            programs.append(better)
            served.append(shape)
            verifier.expect(form.runnable(better), verifier.source.required)
        else:
            conceded += 1
            if not programs or conceded == _MOST_CONCESSIONS:
                break
    return programs


class _Search:
    def __init__(self, verifier: Verifier, apis: Sequence[Api], form: Form) -> None:
        self.verifier, self.source, self.apis, self.form = verifier, verifier.source, apis, form
        self._lessons: list[Shape] = []
        """The shapes at which earlier code failed. Candidates are built for these alone, which keeps that cheap."""
        self._worked: dict[tuple[str, Need, Shape], bool] = {}

    def serving(self, shape: Shape, served: Sequence[Shape]) -> Program | None:
        """The shortest code that holds at the shape, and at those that are served already."""
        lessons, tried = [*self._lessons, shape], set[str]()
        candidates = self._candidates(lessons)
        while len(tried) < _MOST_ATTEMPTS and (program := next(candidates, None)):
            if (text := self.verifier.text(program)) in tried:
                continue
            tried.add(text)
            if not self.form.can_write(program):
                continue
            runnable = self.form.runnable(program)
            if not all(
                self.verifier.seems_to_hold(runnable, self.verifier.samples(lesson)) for lesson in reversed(lessons)
            ):
                continue
            failure = self.verifier.first_failure(runnable, [shape, *served])
            if failure is None:
                self._lessons = lessons
                return program
            if failure not in lessons:
                lessons = [*lessons, failure]
                candidates = self._candidates(lessons)
        return None

    def _candidates(self, shapes: Sequence[Shape]) -> Iterator[Program]:
        case, explained = self.source.case, self.source.explained
        # An API may share a quirk of the source that we have no name for.
        literal = (program for api in self.apis for program in lowered(api, case))
        unchanged = self.verifier.unchanged
        first = [unchanged] if unchanged and any(api.name == unchanged.api for api in self.apis) else []
        if not all(shape in explained for shape in shapes):
            return itertools.chain(first, literal)
        hypothesis = self.source.hypothesis_for(shapes)
        assert hypothesis
        supposed = hypothesis.supposing(self.source.given.problem)
        framework, dtype = self.verifier.session.framework, case.input.dtype
        built = port_programs(
            framework, self.apis, supposed.operation, shapes, dtype, self._works, supposed.conventions
        )
        if self.form.is_optional:
            built = itertools.takewhile(lambda program: program.via == "direct", built)
        return itertools.chain(first, built, literal)

    def _works(self, program: Program, need: Need) -> bool:
        key = self.verifier.text(program), need, need.shape
        if key not in self._worked:
            allowance = self.source.given.allowance
            samples = (
                Trial(problem, problem.answer(), replace(allowance, probe=probe))
                for problem, probe in self._questions(need)
            )
            try:
                self._worked[key] = self.verifier.seems_to_hold(program, samples)
            except InvalidCase:
                self._worked[key] = False
        return self._worked[key]

    def _questions(self, need: Need) -> Iterator[Question]:
        usual, *others = finite_questions(need.operation, need.shape, need.dtype, need.conventions)
        yield from (usual, *others)
        if self.verifier.gradients and need.dtype in FLOATS:
            forward = usual.problem.under(need.conventions | self._backward_rules)
            each = (question for _, question in gradient_questions(forward, forward.output_shape()))
            yield from (question for question in each if question.problem.wrt == "x")

    @cached_property
    def _backward_rules(self) -> frozenset[str]:
        """The source's, such as its rule for ties."""
        found = next(fitting(*self.source.gradients(self.source.case.input.shape).values()), None)
        return frozenset(name for name in (found.conventions if found else ()) if CONVENTIONS[name].of == "gradient")
