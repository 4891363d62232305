"""A case's operands and right answer, computed once for all the APIs that run it."""

from functools import cached_property

from conformance.casefile.case import Case
from conformance.casefile.fills import operands_of
from conformance.comparing.answers import Difference, agrees, alike, compare, identical
from conformance.comparing.bounds import Allowance
from conformance.core.dtypes import Array
from conformance.core.interruption import TooSlow
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import Hypothesis, applicable
from conformance.programs.program import Program
from conformance.results.records import Tensor
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.workers.observing import watched
from conformance.workers.replies import Request

_SMALL_CELLS = 1 << 14


class PreparedCase:
    def __init__(self, case: Case) -> None:
        self.case, self.allowance = case, Allowance(case.tolerance)
        self._exercised: dict[Operation, list[str]] = {}
        self._agreed: Output | None = None
        self._recorded: tuple[Output, Tensor] | None = None

    @cached_property
    def operands(self) -> dict[str, Array]:
        return operands_of(self.case)

    def problem(self, program: Program | None = None) -> Problem:
        """As the case states it, or as a program that means the same does."""
        operation = program.meaning if program else self.case.operation
        assert operation
        return Problem(operation, self.operands, self.case.conventions)

    @cached_property
    def expected(self) -> Output:
        try:
            return self.problem().answer()
        except TooSlow as error:
            raise TooSlow(f"{self.case.id}: {error}") from None

    def request(self, program: Program) -> Request:
        """Static shapes are asked only of a valid call with nothing around it."""
        case = self.case
        alone = program.via == "direct" and not (program.before or program.after or program.gradient or case.invalid)
        symbolic = case.input.symbolic_axes if alone else None
        return watched(program, self.operands)._replace(symbolic=symbolic, case=case.id, is_invalid=bool(case.invalid))

    def difference(self, program: Program, actual: Output) -> Difference | None:
        """From the right answer. A framework's APIs mostly share a kernel, so the last that agreed is remembered."""
        known = self._agreed
        if known and (known is actual or (actual.values.size <= _SMALL_CELLS and identical(known, actual))):
            return None
        difference = compare(self.problem(program), self.expected, actual, self.allowance)
        if difference is None:
            self._agreed = actual
        return difference

    def alike(self, program: Program, one: Output, other: Output) -> bool:
        """Whether two answers are the same up to rounding. Two that each agree with the reference are."""
        if self.case.invalid or program.meaning is None:
            return identical(one, other)
        problem = self.problem(program)
        right = all(agrees(problem, self.expected, output, self.allowance) for output in (one, other))
        return right or alike(problem, one, other, self.allowance)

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
