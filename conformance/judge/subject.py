"""A case's input and right answer, computed once for all the APIs that run it."""

from functools import cached_property

from conformance.casefile.case import Case
from conformance.casefile.fills import operands_of
from conformance.core.dtypes import Array
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.judge.agreement import agrees, alike, disagreement, identical
from conformance.judge.bounds import Allowance
from conformance.judge.causes import Hypothesis, applicable
from conformance.judge.stray import GUARD, LITTER
from conformance.lowering.plan import Plan
from conformance.operators.corrections import uncorrected_answer, was_invalid
from conformance.results.changes import Evidence, Uncorrected
from conformance.results.records import Tensor
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.runner.session import Request

_SMALL_CELLS = 1 << 14


class Subject:
    def __init__(self, case: Case) -> None:
        self.case, self.allowance = case, Allowance(case.tolerance)
        self._exercised: dict[Operation, list[str]] = {}
        self._agreed: Output | None = None
        self._recorded: tuple[Output, Tensor] | None = None

    @cached_property
    def operands(self) -> dict[str, Array]:
        return operands_of(self.case)

    def problem(self, plan: Plan | None = None) -> Problem:
        """As the case states it, or as a plan that means the same does."""
        operation = plan.meaning if plan else self.case.operation
        assert operation
        return Problem(operation, self.operands, self.case.conventions)

    @cached_property
    def expected(self) -> Output:
        return self.problem().answer()

    def request(self, plan: Plan) -> Request:
        """Static shapes are asked only of a valid call with nothing around it."""
        alone = plan.via == "direct" and not (plan.before or plan.after or plan.gradient or self.case.invalid)
        symbolic = self.case.input.symbolic_axes if alone else None
        # A backward pass adds into a buffer. If it never zeroed that buffer, tiny leftovers would hide in the rounding.
        litter = LITTER if plan.gradient else None
        return Request(plan, self.operands, symbolic, case=self.case.id, watch_input=True, guard=GUARD, litter=litter)

    def disagreement(self, problem: Problem, actual: Output) -> Evidence | None:
        """A framework's APIs mostly share a kernel, and an answer that has just agreed need not be compared again."""
        if self._agreed and identical(self._agreed, actual):
            return None
        evidence = disagreement(problem, self.expected, actual, self.allowance)
        if evidence is None and actual.values.size <= _SMALL_CELLS:
            self._agreed = actual
        return evidence

    def alike(self, plan: Plan, one: Output, other: Output) -> bool:
        """Whether two answers are the same up to rounding. Two that each agree with the reference are."""
        if self.case.invalid or plan.meaning is None:
            return identical(one, other)
        problem = self.problem(plan)
        right = all(agrees(problem, self.expected, output, self.allowance) for output in (one, other))
        return right or alike(problem, one, other, self.allowance)

    @cached_property
    def _uncorrected_answer(self) -> Output | None:
        return uncorrected_answer(self.problem())

    def uncorrected(self, plan: Plan, actual: Output | None) -> Uncorrected | None:
        """How an answer stands to the reference of the first baselines, where that was not today's."""
        if self.case.operation is None or self.case.invalid:
            return None
        if was_invalid(self.case.operation):
            return Uncorrected(invalid=True)
        if actual is None or self.case.is_gradient or self._uncorrected_answer is None:
            return None
        return Uncorrected(evidence=disagreement(self.problem(plan), self._uncorrected_answer, actual, self.allowance))

    def tensor(self, output: Output) -> Tensor:
        """Answers that are the same share one record."""
        if output.values.size > MAX_CELLS:
            return tensor(output)
        if self._recorded is None or not identical(self._recorded[0], output):
            self._recorded = output, tensor(output)
        return self._recorded[1]

    def exercises(self, problem: Problem) -> list[str]:
        """The conventions that would change the answer."""
        if problem.operation not in self._exercised:
            # The bound allows sums of 32 bits, so a match in a dtype of that width says nothing about narrow ones.
            is_wide = problem.dtype in ("float32", "float64")
            relevant = applicable(problem) if problem.x.size <= _SMALL_CELLS else []
            relevant = [known for known in relevant if known.concerns(problem) and not known.is_slip]
            names = (known.name for known in relevant if not known.excuse and not (known.narrows_sums and is_wide))
            shown = [name for name in names if Hypothesis((name,)).shows(problem, self.expected, self.allowance)]
            self._exercised[problem.operation] = shown
        return self._exercised[problem.operation]
