"""Why two runs of our operators differ: they are other operations, or one side does not follow its own."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.core.dtypes import Array, Pairs
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import Hypothesis, Trial, fitting
from conformance.models.locating import Run
from conformance.models.traces import Step
from conformance.models.weights import Held
from conformance.operators.causes import Cause, as_if

_SPELLINGS = ("padding", "pads", "bias", "out_channels", "indices")
"""These are compared by what they amount to, or with the weights."""


def cases_of(run: Run) -> list[Case]:
    return [step.case for step in run.steps if step.case]


def main_case(cases: Sequence[Case]) -> Case:
    """The convolution or the pool among its pads."""
    return next((case for case in cases if _operation(case).has_channels), cases[-1])


def _operation(case: Case) -> Operation:
    assert case.operation
    return case.operation


def other_parameters(own: Sequence[Case], others: Sequence[Case]) -> list[Cause]:
    """How the target's calls depart from the source's, by what each API declares."""
    case, other = main_case(own), main_case(others)
    operation, other_operation = _operation(case), _operation(other)
    if operation.op != other_operation.op:
        return [as_if("op", other_operation.op)]
    causes = _other_values(case, other)
    pads, other_pads = ([one for one in cases if one is not main] for cases, main in ((own, case), (others, other)))
    if pads and other_pads:
        causes += _other_values(pads[-1], other_pads[-1])
    widths, other_widths = _widths(own), _widths(others)
    # A pad fills its cells with a number, and a layer's own padding may fill them otherwise, or leave them out.
    is_filled_otherwise = bool(pads) != bool(other_pads) and not _amount_to_the_same(own if pads else others)
    if widths != other_widths or (is_filled_otherwise and not causes):
        causes.append(as_if("padding" if operation.has_channels else "pads", list(map(list, other_widths))))
    return causes


def _other_values(case: Case, other: Case) -> list[Cause]:
    """The parameters that differ, and that change the answer here."""
    own, others = _operation(case).params(), _operation(other).params()
    names = [name for name in own if name not in _SPELLINGS and own[name] != others.get(name, own[name])]
    return [as_if(name, others[name]) for name in names if _matters(case, name, getattr(other.operation, name))]


def _matters(case: Case, name: str, value: object) -> bool:
    problem = problem_of(case)
    with suppress(InvalidCase, ValueError, TypeError):
        return not np.array_equal(problem.answer().values, problem.under((), **{name: value}).answer().values)
    return True


def _widths(cases: Sequence[Case]) -> Pairs:
    """All that is added around the spatial axes. For pads alone, around the axes that they change."""
    main = _operation(main_case(cases))
    each = [
        dict(
            zip(
                _operation(case).axes,
                _operation(case).widths(_operation(case).full_shape(case.input.shape)),
                strict=False,
            )
        )
        for case in cases
    ]
    axes = (
        main.spatial_axes
        if main.has_channels
        else [axis for axis in main.axes if any(any(one.get(axis, ())) for one in each)]
    )
    return tuple(
        (sum(one.get(axis, (0, 0))[0] for one in each), sum(one.get(axis, (0, 0))[1] for one in each)) for axis in axes
    )


def _amount_to_the_same(cases: Sequence[Case]) -> bool:
    """Whether pads and then a layer give what the layer would with those widths as its own padding."""
    main = main_case(cases)
    if main is not cases[-1] or "padding" not in _operation(main).parameters:
        return False
    with suppress(InvalidCase, ValueError):
        x = whole = problem_of(cases[0]).x
        for case in cases:
            x = problem_of(case).on(x).answer().values
        return bool(np.allclose(problem_of(main).under((), padding=_widths(cases)).on(whole).answer().values, x))
    return False


def problem_at(run: Run, step: Step, held: Held) -> Problem | None:
    """The step's call on the numbers that it was really given. None if those are not all known."""
    case, x = step.case, run.trace.tensors.get(step.inputs[0] if step.inputs else "")
    if case is None or case.lacks or x is None or x.dtype != x.values.dtype.name:
        return None
    operands, unused = {"x": x.values}, list(held.get(step, {}).values())
    for operand in _operation(case).operands:
        shape = case.others[operand.name].shape
        place = next(
            (place for place, one in enumerate(unused) if one.size == np.prod(shape) and operand.is_learned), None
        )
        if place is None:
            return None
        operands[operand.name] = unused.pop(place).reshape(shape).astype(x.values.dtype)
    return Problem(_operation(case), operands)


def explanation(problem: Problem, actual: Array) -> Hypothesis | None:
    """The judge's, for an answer. One without causes says that the answer is the definition's."""
    with suppress(InvalidCase, BadInput):
        return next(fitting(Trial(problem, Output(np.asarray(actual)))), None)
    return None


def departures(run: Run, held: Held) -> list[Cause] | None:
    """How its calls depart from their definition, each on its own input. None if one does and nothing explains it."""
    causes: list[Cause] = []
    for step in run.steps:
        problem, result = problem_at(run, step, held), run.trace.tensors.get(step.outputs[0])
        if problem and result:
            if (found := explanation(problem.under((), **_without_indices(problem)), result.values)) is None:
                return None
            causes += found.causes
    return causes


def _without_indices(problem: Problem) -> dict[str, None]:
    return {"indices": None} if "indices" in problem.operation.outputs else {}


def follows_size(before: Sequence[Case], now: Sequence[Case]) -> bool:
    """Whether the same calls place their windows otherwise on another input, beyond there being more of them."""

    def geometry(case: Case) -> object:
        operation = _operation(case)
        shape = operation.full_shape(case.input.shape)
        return operation, operation.widths(shape), "kernel" in operation.parameters or shape[1:]

    is_resized = [case.input.shape[1:] for case in before] != [case.input.shape[1:] for case in now]
    moving = [
        [geometry(case) if _operation(case).has_windows else _operation(case) for case in cases]
        for cases in (before, now)
    ]
    return is_resized and moving[0] != moving[1]
