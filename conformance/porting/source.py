"""What the source call really gives, at the given shape and around it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from conformance.adapters.framework import Framework
from conformance.casefile.build import native_case
from conformance.casefile.case import Case
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import BadInput
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.judge import planning
from conformance.judge.agreement import alike
from conformance.judge.causes import Hypothesis, Trial, fitting
from conformance.lowering.plan import Plan
from conformance.porting.samples import finite_inputs, neighbours, sample, special_inputs
from conformance.runner.session import Request, Session


@dataclass
class Source:
    samples: dict[Shape, list[Trial]]
    """The given shape comes first. A neighbour at which the source gives no steady answer is left out."""
    specials: list[tuple[str, Trial]]
    hypothesis: Hypothesis | None
    """What accounts for the answers at the given shape. None if nothing does."""
    explained: list[Shape]
    """The shapes at which it does."""
    live: bool
    """Whether the answers are the framework's own, and not the reference's."""
    failure: str = ""
    """Why the framework has no answer to port."""
    notes: list[str] = field(default_factory=list)

    @property
    def given(self) -> Trial:
        return next(iter(self.samples.values()))[0]


class _NoAnswer(Exception):
    pass


def measure(framework: Framework, case: Case, session: Session | None) -> Source:
    """Without a session, or where the framework has no answer, the reference stands in."""
    assert case.call
    if session is None or case.call.api not in session.signatures:
        lack = f"{framework.label} is not installed"
        if session is not None:
            lack = f"{framework.label} {session.facts['version']} has no {case.call.api}"
        return replace(_measured(case, None, None), notes=[f"{lack}, so the call's documented meaning stands in."])
    try:
        return _measured(case, session, Plan.of(case.call, case.operation))
    except _NoAnswer as error:
        failure = f"{framework.label} {error}"
    api = framework.by_name[case.call.api]
    by_keyword = Plan.of(api.call(api.bind(case.call)), case.operation)
    if transposed := planning.other_layout(session, replace(case, call=None), by_keyword):
        try:
            note = f"{framework.label} refuses this layout here, so its numbers come from the other one, transposed."
            return replace(_measured(case, session, transposed), notes=[note])
        except _NoAnswer:
            pass
    return replace(_measured(case, None, None), failure=failure)


def _measured(case: Case, session: Session | None, plan: Plan | None) -> Source:
    def asked(operation: Operation, x: Array) -> Trial:
        problem = Problem(operation, {"x": x})
        return sample(problem, _steady_answer(session, plan, problem) if session and plan else problem.answer())

    assert case.operation
    samples, specials, dtype = dict[Shape, list[Trial]](), [], case.input.dtype
    for operation, shape in _calls_around(case):
        try:
            found = [asked(operation, x) for x in finite_inputs(operation, shape, dtype)]
        except _NoAnswer:
            if not samples:
                raise
            continue
        if not samples or found[0].actual.values.size:
            samples[shape] = found
    for name, x in special_inputs(case.input.shape, dtype):
        try:
            specials.append((name, asked(case.operation, x)))
        except _NoAnswer:
            continue
    hypothesis, explained = _account(samples)
    if hypothesis:
        samples |= {shape: [one.under(hypothesis) for one in samples[shape]] for shape in explained}
        specials = [(name, one.under(hypothesis)) for name, one in specials]
    return Source(samples, specials, hypothesis, explained, live=session is not None)


def _calls_around(case: Case) -> Iterator[tuple[Operation, Shape]]:
    """The call's meaning can follow the shape, as a global pool's window does."""
    assert case.call and case.operation
    yield case.operation, case.input.shape
    for shape in neighbours(case.operation, case.input.shape):
        try:
            near = native_case(case.id, case.call, replace(case.input, shape=shape))
        except BadInput:
            continue
        if near.operation and not near.invalid and shape != case.input.shape:
            yield near.operation, shape


def _steady_answer(session: Session, plan: Plan, problem: Problem) -> Output:
    seen = session.run(Request(plan, problem.operands))
    if seen.failure:
        raise _NoAnswer(f"gives no answer to the call: {seen.reason}")
    if seen.output is None:
        error = next(answer for answer in seen.answers if isinstance(answer, str))
        raise _NoAnswer(f"refuses the call: {' '.join(error.split())[:400]}")
    if not all(isinstance(other, Output) and alike(problem, seen.output, other) for other in seen.answers[1:]):
        session.refresh()
        raise _NoAnswer("gives a different answer each time")
    return seen.output


def _account(samples: dict[Shape, list[Trial]]) -> tuple[Hypothesis | None, list[Shape]]:
    """Among the hypotheses that fit the given shape, the first that fits the most neighbours."""
    given = next(iter(samples.values()))
    same = {
        shape: found for shape, found in samples.items() if found[0].problem.operation == given[0].problem.operation
    }
    best: tuple[Hypothesis | None, list[Shape]] = None, []
    for hypothesis in fitting(*given):
        shapes = [shape for shape, found in same.items() if all(one.fits(hypothesis) for one in found)]
        best = (hypothesis, shapes) if len(shapes) > len(best[1]) else best
        if len(shapes) == len(same):
            break
    return best
