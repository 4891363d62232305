"""A case's input and right answer, computed once for all the APIs that run it."""

from functools import cached_property

from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.core.dtypes import Array
from conformance.core.operation import Operation, Output
from conformance.judge.agreement import disagreement, identical
from conformance.judge.bounds import Rule
from conformance.judge.causes import Hypothesis, relevant_conventions
from conformance.kernels.compute import compute
from conformance.lowering.plan import Plan
from conformance.results.records import Evidence, Tensor
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.runner.session import Request

_SMALL_CELLS = 1 << 14


class Subject:
    def __init__(self, case: Case) -> None:
        self.case, self.rule = case, Rule(case.tolerance)
        self._exercised: dict[Operation, list[str]] = {}
        self._agreed: Output | None = None
        self._recorded: tuple[Output, Tensor] | None = None

    @cached_property
    def x(self) -> Array:
        return materialise(self.case.input)

    @cached_property
    def expected(self) -> Output:
        assert self.case.operation
        return compute(self.case.operation, self.x, self.case.conventions)

    def request(self, plan: Plan) -> Request:
        """Static shapes are asked only of a valid call with nothing around it."""
        alone = plan.via == "direct" and not (plan.before or plan.after or self.case.invalid)
        return Request(plan, self.x, self.case.input.symbolic_axes if alone else None)

    def disagreement(self, operation: Operation, actual: Output) -> Evidence | None:
        """A framework's APIs mostly share a kernel, and an answer that has just agreed need not be compared again."""
        if self._agreed and identical(self._agreed, actual):
            return None
        evidence = disagreement(operation, self.x, self.expected, actual, self.rule)
        if evidence is None and actual.values.size <= _SMALL_CELLS:
            self._agreed = actual
        return evidence

    def tensor(self, output: Output) -> Tensor:
        """Answers that are the same share one record."""
        if output.values.size > MAX_CELLS:
            return tensor(output)
        if self._recorded is None or not identical(self._recorded[0], output):
            self._recorded = output, tensor(output)
        return self._recorded[1]

    def exercises(self, operation: Operation) -> list[str]:
        """The conventions that would change the answer."""
        if operation not in self._exercised:
            names = relevant_conventions(operation, self.x) if self.x.size <= _SMALL_CELLS else []
            if self.x.dtype.kind == "f" and self.x.itemsize >= 4:
                # The rule allows sums of this width, so a match says nothing about them.
                names = [name for name in names if name != "narrow_accumulator"]
            self._exercised[operation] = [
                name for name in names if Hypothesis((name,)).shows(operation, self.x, self.expected, self.rule)
            ]
        return self._exercised[operation]
