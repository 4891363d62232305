"""Experiments on a framework's answer: which cause holds, and whether a loose bound hides a wrong average."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from conformance.core.dtypes import FLOATS, Array, dtype_name, smallest_subnormal, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.geometry import output_shape
from conformance.core.operation import AVERAGES, Operation, Output
from conformance.judge import probes
from conformance.judge.agreement import agrees, wrong_cells
from conformance.judge.bounds import Rule
from conformance.judge.causes import Hypothesis, hypotheses
from conformance.kernels.compute import compute
from conformance.lowering.plan import Plan
from conformance.runner.session import Session

LARGE_CELLS = 1 << 22
"""Above this, experiments are made on a corner of the input."""
_LARGE_WINDOW = 64


@dataclass(frozen=True)
class Trial:
    """One input to a plan, and the framework's answer."""

    plan: Plan
    operation: Operation
    x: Array
    actual: Output
    rule: Rule

    def fits(self, hypothesis: Hypothesis) -> bool:
        return hypothesis.fits(self.operation, self.x, self.actual, self.rule)

    def on(self, session: Session, x: Array) -> "Trial | None":
        """The same plan on another input, if it gives an answer there."""
        try:
            output_shape(self.operation, x.shape)
        except InvalidCase:
            return None
        actual = session.run(self.plan, x, repeats=1).output
        return actual and replace(self, x=x, actual=actual)


def explanation(session: Session, trial: Trial, *, confirm: bool = True) -> Hypothesis | None:
    """The first hypothesis that fits the answer, and that another input does not refute."""
    if trial.x.size > LARGE_CELLS:
        small = trial.on(session, probes.twin(trial.operation, trial.x)) if trial.plan.via == "direct" else None
        found = explanation(session, small, confirm=confirm) if small and small.x.size <= LARGE_CELLS else None
        return found if found and all(part.fits(found) for part in _pieces(trial, found)) else None
    first = next(filter(trial.fits, hypotheses(trial.operation, trial.x)), None)
    if first is None or first == Hypothesis() or not confirm:
        return first
    second = _second_trial(session, trial)
    if second is None:
        return None
    # The second input may set off faults that the first did not, so the cause need only be part of what fits both.
    for whole in hypotheses(trial.operation, trial.x, second.x):
        if trial.fits(whole) and second.fits(whole):
            parts = (part for part in hypotheses(trial.operation, trial.x) if set(part.causes) <= set(whole.causes))
            return next(filter(trial.fits, parts), whole)
    return None


def explanation_after_cast(session: Session, trial: Trial, *, confirm: bool = True) -> Hypothesis | None:
    """For an answer in another float dtype: what explains it if the framework cast the input before it computed."""
    dtype = trial.actual.values.dtype
    if dtype == trial.x.dtype or dtype.name not in FLOATS:
        return None
    with np.errstate(over="ignore"):
        cast = replace(trial, x=trial.x.astype(dtype))
    return explanation(session, cast, confirm=confirm)


def _pieces(trial: Trial, found: Hypothesis) -> Iterator[Trial]:
    """A large trial in pieces that can be checked one at a time, where an axis is independent."""
    operation, x = trial.operation, trial.x
    idle = [axis for axis in range(x.ndim) if x.shape[axis] > 1 and _independent(operation, axis)]
    whole = not idle or found.as_if or operation.indices not in (None, "plane") or operation.plain() is not operation
    if whole or trial.actual.values.ndim != x.ndim:
        yield trial
        return
    axis = max(idle, key=lambda number: x.shape[number])
    pieces = min(x.shape[axis], 16)
    split = (None if part is None else np.array_split(part, pieces, axis) for part in (x, *trial.actual))
    inputs, values, indices = split
    for number in range(pieces):
        assert inputs and values
        yield replace(trial, x=inputs[number], actual=Output(values[number], indices[number] if indices else None))


def _independent(operation: Operation, axis: int) -> bool:
    return operation.pads[axis] == (0, 0) if operation.op == "pad" else axis not in operation.axes


def _second_trial(session: Session, trial: Trial) -> Trial | None:
    # A recipe's constants are worked out for one shape.
    reshaped = [probes.other_shape(trial.operation, trial.x.shape)] if trial.plan.via == "direct" else []
    loose = replace(trial, rule=replace(trial.rule, exact_sums=False))
    trials = (loose.on(session, probes.other_input(trial.x, shape)) for shape in (*reshaped, trial.x.shape))
    return next(filter(None, trials), None)


def hidden_fault(session: Session, trial: Trial) -> Trial | None:
    """For an average that agrees within the general bound: a trial on small whole numbers that shows it to be wrong."""
    operation, x = trial.operation, trial.x
    if (
        operation.op not in AVERAGES
        or dtype_name(x) not in FLOATS
        or trial.rule.tolerance
        or trial.plan.via != "direct"
    ):
        return None
    window = probes.largest_window(operation, x.shape)
    exact: Trial | None = trial
    if x.size > LARGE_CELLS or not probes.sums_are_exact(x, window):
        shape = probes.twin(operation, x).shape if window >= _LARGE_WINDOW and x.size > LARGE_CELLS else x.shape
        if window < _LARGE_WINDOW or np.prod(shape) > LARGE_CELLS:
            return None
        window = probes.largest_window(operation, shape)
        whole = probes.whole_numbers(shape, x.dtype, window)
        exact = trial.on(session, whole) if probes.sums_are_exact(whole, window) else None
    if exact is None:
        return None
    exact = replace(exact, rule=Rule(exact_sums=True))
    expected = compute(operation, exact.x)
    if agrees(operation, exact.x, expected, exact.actual, exact.rule):
        return None
    loosely = agrees(operation, exact.x, expected, exact.actual)
    return None if loosely and _rounds_while_summing(session, exact, expected) else exact


def _rounds_while_summing(session: Session, trial: Trial, expected: Output) -> bool:
    """Whether a small error is the rounding of a framework that divides before it sums.

    With exact sums, a wrong divisor or window scales with the input, to within the last rounding or two. The
    roundings of many quotients do not.
    """
    dtype, values = trial.x.dtype.name, trial.actual.values.astype("float64")
    noise = 2 * unit_roundoff(dtype) * np.abs(values) + smallest_subnormal(dtype)
    wrong = [block for _, block, _, _ in wrong_cells(trial.operation, trial.x, expected, trial.actual, trial.rule)]
    if not wrong or (np.abs(values - expected.values.astype("float64")) <= 4 * noise).all():
        return True
    for factor in (3, 7):
        scaled = trial.on(session, (trial.x.astype("float64") * factor).astype(trial.x.dtype))
        if scaled is None or scaled.actual.values.shape != values.shape:
            return True
        if (np.abs(scaled.actual.values.astype("float64") / factor - values) > 2 * noise).any():
            return True
    return False
