"""What a target's call would do without an argument that it had to add: in a sentence, and in numbers.

A run records only that the argument is needed. The rest follows from the API's declaration and the definition.
"""

from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from conformance.comparing.answers import compare
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, Operation
from conformance.core.problem import Output, Problem
from conformance.operators.causes import Setting
from conformance.report.additions import LAYOUT, Addition, Translation
from conformance.report.outcomes import Parting, told_apart
from conformance.results.tensors import tensor

if TYPE_CHECKING:
    from conformance.workers.recorded import Variation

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
    variation: "Variation | None" = None
    """The target's call without the argument."""
    answers: Parting | None = None
    """What the source's call gives, and what that one would."""


def omission(addition: Addition) -> Omission:
    """For the addition's example."""
    example, parameter = addition.example, addition.parameter
    source, target = example.source or "the original", addition.target
    if parameter == LAYOUT:
        ours, theirs = ("first", "last") if example.case.input.get("layout", FIRST) == FIRST else ("last", "first")
        return Omission(f"Here {source} has the channels {ours}, and {target} expects them {theirs}.")
    if (found := _left_out(example, parameter)) is None:
        return Omission(f"{source} and {target} have other defaults for {parameter}.")
    problem, without = found
    wanted, default = getattr(problem.operation, parameter), getattr(without.meaning, parameter)
    if parameter in FLAG_EFFECTS:
        does, does_not = (source, target) if wanted else (target, source)
        sentence = f"By default {does} {FLAG_EFFECTS[parameter]}, and {does_not} does not."
    else:
        ours, theirs = (_spelt(problem.operation, parameter, value) for value in (wanted, default))
        sentence = f"By default {source} uses {ours} here, and {target} uses {theirs}."
    # A framework that leaves the definition would give other numbers than it does.
    is_predictable = example.result.verdict == "match" and not (example.result.quirks or example.result.reshaped)
    return Omission(sentence, without, _answers(problem, parameter, without.meaning) if is_predictable else None)


def _spelt(operation: Operation, parameter: str, value: Any) -> str:
    return str(Setting(parameter, operation.parameters[parameter].spelt(value)))


def _left_out(example: Translation, parameter: str) -> "tuple[Problem, Variation] | None":
    """The problem that the call solves with the argument, and the call without it."""
    # A report with no added argument should not wait for the frameworks' declarations to load.
    from conformance.casefile.recorded import recorded_case, recorded_problem
    from conformance.programs import catalog
    from conformance.programs.direct import as_given, direct_programs
    from conformance.programs.program import Program
    from conformance.programs.translation import Unspellable, lift
    from conformance.workers.recorded import Variation

    case, (problem, _) = recorded_case(example.case), recorded_problem(example.case)
    if case is None or problem is None:
        return None
    try:
        _, api = catalog.find_api(example.result.api)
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
    return replace(problem, operation=program.meaning), Variation(call, instead)


def _answers(problem: Problem, parameter: str, instead: Operation) -> Parting | None:
    def answer(one: Problem) -> Output:
        return one.defined_answer() if one.x.size <= _PLAIN_CELLS else one.answer()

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
    right, wrong = answer(problem), answer(other)
    difference = compare(problem, right, wrong) if right.values.shape == wrong.values.shape else None
    return told_apart(tensor(right), tensor(wrong), difference)
