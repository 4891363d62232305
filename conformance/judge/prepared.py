"""A case's operands and right answer, computed once for all the APIs that run it."""

from dataclasses import replace
from functools import cached_property

from conformance.casefile.build import on_operands
from conformance.casefile.case import Case
from conformance.casefile.fills import operands_of
from conformance.comparing.answers import Difference, agrees, alike, compare, identical
from conformance.comparing.bounds import Allowance
from conformance.comparing.conventions import applicable
from conformance.core.dtypes import Array
from conformance.core.errors import InvalidCase
from conformance.core.interruption import TooSlow
from conformance.core.operation import Operation
from conformance.core.probe import WHOLE, Probe, sums_exactly
from conformance.core.problem import Output, Problem
from conformance.judge.further_inputs import LARGE_CELLS, twin
from conformance.judge.hypotheses import Hypothesis
from conformance.operators.probing import probed, probes_of
from conformance.programs.program import Program
from conformance.results.records import Tensor
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.workers.observing import watched
from conformance.workers.replies import Request

_SMALL_CELLS = 1 << 14


class PreparedCase:
    def __init__(self, case: Case) -> None:
        self.case, self.allowance = case, Allowance(case.tolerance, probe=case.probe)
        if case.probe is WHOLE and case.operation and not case.is_gradient and case.operation.operator.is_linear:
            window = case.operation.largest_window(case.input.shape)
            self.allowance = replace(self.allowance, exact_sums=sums_exactly(window))
        self._probes: dict[object, list[PreparedCase]] = {}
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
        return Problem(operation, self.operands, self.case.conventions, self.case.wrt, self.case.quantized)

    @cached_property
    def expected(self) -> Output:
        try:
            return self.problem().answer()
        except TooSlow as error:
            raise TooSlow(f"{self.case.id}: {error}") from None

    def on_probes(self, program: Program, *, is_exported: bool) -> list["PreparedCase"]:
        """The case on each of its operator's probes. A case's own tolerance suits only its own numbers.

        An exported model holds its weights, so one set of them serves every probe.
        """
        is_large = self.operands["x"].size > LARGE_CELLS
        key = is_exported, is_large and (program.via, program.meaning)
        if key not in self._probes:
            problems = [] if self.case.tolerance else self._probed_problems(program, is_large=is_large)
            if is_exported and problems:
                weights = {one.name: problems[0][1].operands[one.name] for one in program.operands if one.is_learned}
                problems = [(probe, one.holding({**one.operands, **weights})) for probe, one in problems]
            self._probes[key] = [self._on_probe(*pair) for pair in problems]
        return self._probes[key]

    def _probed_problems(self, program: Program, *, is_large: bool) -> list[tuple[Probe, Problem]]:
        """Of a large input they take a corner, except that weights are tried once at its full size."""
        whole = problem = self.problem(program if is_large else None)
        if is_large:
            problem = whole.on(twin(whole.operation, whole.x))
        has_weights = any(operand.is_learned for operand in whole.operation.operands)
        first = probes_of(whole)[:1] if is_large and has_weights else []
        try:
            problem.output_shape()
            fits = not is_large or (program.via == "direct" and problem.x.size <= LARGE_CELLS)
        except InvalidCase:
            fits = False
        others = [probe for probe in probes_of(problem) if fits and probe not in first]
        return [*((one, probed(whole, one)) for one in first), *((one, probed(problem, one)) for one in others)]

    def _on_probe(self, probe: Probe, problem: Problem) -> "PreparedCase":
        prepared = PreparedCase(
            on_operands(replace(self.case, operation=problem.operation, probe=probe), problem.operands)
        )
        prepared.operands = dict(problem.operands)
        return prepared

    def request(self, program: Program) -> Request:
        """Static shapes are asked only of a valid call with nothing around it."""
        case = self.case
        alone = program.via == "direct" and not (program.before or program.after or program.gradient or case.invalid)
        alone = alone and len(program.steps) == 1 and case.probe is None and not case.quantized
        symbolic = case.input.symbolic_axes if alone else None
        return watched(program, self.operands)._replace(
            symbolic=symbolic, case="" if case.probe else case.id, is_invalid=bool(case.invalid)
        )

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
