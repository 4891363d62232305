"""What a target's call would do without an argument that it had to add: in a sentence, and in numbers.

A run records that the argument is needed, and any error without it. The rest follows from the API's declaration and
the definition.
"""

from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from conformance.comparing.answers import compare
from conformance.comparing.conventions import first_departure
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, Operation
from conformance.core.problem import Output, Problem
from conformance.operators.causes import Setting
from conformance.report.additions import LAYOUT, Addition, Translation
from conformance.report.outcomes import Discrepancy, told_apart
from conformance.results.tensors import tensor

if TYPE_CHECKING:
    from conformance.adapters.call import Call
    from conformance.adapters.framework import Framework

FLAG_EFFECTS = {
    "count_include_pad": "counts padding in the average",
    "ceil_mode": "rounds the number of windows up",
    "indices": "returns the indices",
    "keepdims": "keeps the pooled axes",
    "bias": "adds a bias",
    "mirrored": "mirrors the kernel",
    "antialias": "smooths what it shrinks",
    "exclude_outside": "leaves out the filter's taps beyond the border",
}
"""What a framework does when a neutral flag is set."""
_PLAIN_CELLS, _MOST_CELLS = 256, 1 << 22
"""Of an input. Up to the first, the plain definition is quicker than loading a kernel. Past the second, no answer."""


@dataclass(frozen=True)
class Omission:
    sentence: str
    """Which side does what."""
    call: "Call | None" = None
    """The target's call without the argument."""
    answers: Discrepancy | None = None
    """What the source's call gives, and what that one would by the definition."""
    refusal: str = ""
    """The error that the run got for it. There are then no `answers`."""


def omission(addition: Addition) -> Omission:
    """For the addition's example."""
    example, parameter = addition.example, addition.parameter
    source, target = example.source or "the original", addition.target
    if parameter == LAYOUT:
        ours, theirs = ("first", "last") if example.case.input.get("layout", FIRST) == FIRST else ("last", "first")
        return Omission(f"Here {source} has the channels {ours}, and {target} expects them {theirs}.")
    in_general = f"{source} and {target} have other defaults for {parameter}."
    if (found := _left_out(example, parameter)) is None:
        return Omission(in_general)
    framework, problem, without, instead = found
    if refusal := example.result.refusals.get(parameter):
        return Omission(f"{target} refuses the call with its own default for {parameter}.", without, refusal=refusal)
    other = _problem_without(problem, parameter, instead)
    answer = other and _answer(other)
    if other and answer and first_departure(framework.conventions, other, answer):
        return Omission(in_general)  # Its default may mean something else than the definition says.
    wanted, default = getattr(problem.operation, parameter), getattr(instead, parameter)
    if parameter in FLAG_EFFECTS:
        does, does_not = (source, target) if wanted else (target, source)
        sentence = f"By default {does} {FLAG_EFFECTS[parameter]}, and {does_not} does not."
    else:
        ours, theirs = (_spelt(problem.operation, parameter, value) for value in (wanted, default))
        sentence = f"By default {source} uses {ours} here, and {target} uses {theirs}."
    # A framework that leaves the definition would give other numbers than it does.
    is_predictable = example.result.verdict == "match" and not (example.result.quirks or example.result.reshaped)
    return Omission(sentence, without, _apart(problem, answer) if answer and is_predictable else None)


def _spelt(operation: Operation, parameter: str, value: Any) -> str:
    return str(Setting(parameter, operation.parameters[parameter].spelt(value)))


def _left_out(example: Translation, parameter: str) -> "tuple[Framework, Problem, Call, Operation] | None":
    """The framework, the problem that the call solves with the argument, the call without it, and what that means."""
    # A report with no added argument should not wait for the frameworks' declarations to load.
    from conformance.casefile.recorded import recorded_case, recorded_problem
    from conformance.programs import catalog
    from conformance.programs.direct import as_given, direct_programs
    from conformance.programs.program import Program
    from conformance.programs.translation import Unspellable, lift

    case, (problem, _) = recorded_case(example.case), recorded_problem(example.case)
    if case is None or problem is None:
        return None
    try:
        framework, api = catalog.find_api(example.result.api)
        programs = direct_programs(api, problem.operation, problem.x.shape, problem.dtype, reshape=True)
        own = [Program.of(case.call, case.operation)] if case.call else []
        program = next((one for one in chain(own, programs) if str(one.calls[0]) == example.result.call), None)
        if program is None or program.meaning is None:
            return None
        given = api.bind(program.calls[0])
        call = api.call(
            {name: value for name, value in given.items() if parameter not in api.all_parameters[name].means}
        )
        instead = lift(api, call, as_given(program, problem.x).shape, problem.dtype)
    except (BadInput, InvalidCase, Unspellable):
        return None
    return framework, replace(problem, operation=program.meaning), call, instead


def _answer(problem: Problem) -> Output:
    return problem.defined_answer() if problem.x.size <= _PLAIN_CELLS else problem.answer()


def _problem_without(problem: Problem, parameter: str, instead: Operation) -> Problem | None:
    """What the call without the argument solves, if the definition has an answer to that on the case's numbers."""
    # With the parameter, another that was idle may begin to count, as a filter's border does once it is widened.
    options = (name for name, param in instead.parameters.items() if param.in_cases and not param.is_per_axis)
    try:
        operation = problem.operation.but(**{name: getattr(instead, name) for name in (parameter, *options)})
        names = {"x", *(operand.name for operand in operation.operands)}
        # A layer that gains a bias makes up its numbers.
        if problem.x.size > _MOST_CELLS or not names <= problem.operands.keys():
            return None
        other = replace(problem, operation=operation, operands={name: problem.operands[name] for name in names})
        other.output_shape()
    except InvalidCase:
        return None
    return other


def _apart(problem: Problem, wrong: Output) -> Discrepancy | None:
    right = _answer(problem)
    difference = compare(problem, right, wrong) if right.values.shape == wrong.values.shape else None
    return told_apart(tensor(right), tensor(wrong), difference)
