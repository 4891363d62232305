"""Experiments on a framework's answer: which cause holds, and whether a small error is only rounding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, Array, smallest_subnormal, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.probe import FOR_GRIDS
from conformance.core.problem import Output
from conformance.judge import adjoint
from conformance.judge.further_inputs import LARGE_CELLS, TWIN_CELLS, other_input, twin
from conformance.judge.hypotheses import Hypothesis, Trial, fitting, hypotheses
from conformance.operators.probing import probed
from conformance.programs.program import Program
from conformance.workers.replies import Request
from conformance.workers.session import Session


@dataclass(frozen=True)
class Experiments:
    """Runs one program on further inputs."""

    session: Session
    program: Program

    def explanation(self, trial: Trial, *, confirm: bool = True) -> Hypothesis | None:
        """The first hypothesis that fits the answer, and that another input does not refute."""
        x = trial.problem.x
        if x.size > LARGE_CELLS:
            small = self._on(trial, twin(trial.problem.operation, x)) if self.program.via == "direct" else None
            found = self.explanation(small, confirm=confirm) if small and small.problem.x.size <= LARGE_CELLS else None
            return found if found and all(part.fits(found) for part in _pieces(trial, found)) else None
        whole = trial.first_fit
        if whole is None or whole == Hypothesis() or not (confirm or trial.forward):
            return whole
        if confirm:
            second = self._second(trial)
            if (whole := next(fitting(trial, second), None) if second else None) is None:
                return None
        # The second input, or a forward pass, may show faults that this answer does not. So the cause need only be
        # part of what fits them all.
        parts = (part for part in hypotheses(trial.problem) if set(part.causes) <= set(whole.causes))
        parts = (part for part in parts if part.precision in (None, whole.precision))
        return next(filter(replace(trial, forward=None).fits, parts), whole)

    def against_own_forward_pass(self, trial: Trial) -> str | None:
        """How a gradient is not the derivative of the framework's forward pass, if that can be shown."""
        x = trial.problem.x
        if trial.problem.wrt != "x":
            return None
        if x.size > TWIN_CELLS and self.program.via == "direct":
            x = twin(trial.problem.operation, x)
        own = trial if x is trial.problem.x else self._on(trial, x)
        if own and (shown := adjoint.contradiction(self.session, self.program, own)):
            return shown
        # Zeros, infinities and the like leave a step nothing to show.
        plain = self._on(trial, materialise(CaseInput(x.shape, x.dtype.name)))
        found = adjoint.contradiction(self.session, self.program, plain) if plain else None
        return found and f"on random numbers, {found}"

    def explanation_after_cast(self, trial: Trial, *, confirm: bool = True) -> Hypothesis | None:
        """For an answer in another float dtype: what explains it if the framework cast the input before it computed."""
        x, dtype = trial.problem.x, trial.actual.values.dtype
        if dtype == x.dtype or dtype.name not in FLOATS:
            return None
        with np.errstate(over="ignore"):
            problem = trial.problem.on(x.astype(dtype))
        return self.explanation(replace(trial, problem=problem), confirm=confirm)

    def _on(self, trial: Trial, x: Array) -> Trial | None:
        """The same trial on another input, if there is an answer there."""
        problem = trial.problem.on(x)
        try:
            problem.operation.output_shape(x.shape)
        except InvalidCase:
            return None
        reply = self.session.run(Request(self.program, problem.operands, repeats=1))
        return reply.output and Trial(problem, reply.output, trial.allowance, reply.forward)

    def _second(self, trial: Trial) -> Trial | None:
        x = trial.problem.x
        # A recipe's constants are worked out for one shape.
        larger = [trial.problem.operation.larger_shape(x.shape)] if self.program.via == "direct" else []
        loose = replace(trial, allowance=replace(trial.allowance, exact_sums=False, probe=None))
        inputs = (other_input(x, shape, keep_ties=self.program.gradient) for shape in (*larger, x.shape))
        if trial.problem.quantized:
            inputs = (probed(trial.problem.on(other), FOR_GRIDS[0]).x for other in inputs)
        return next(filter(None, (self._on(loose, other) for other in inputs)), None)

    def rounds_while_summing(self, trial: Trial, expected: Output) -> bool:
        """Whether a small error is the rounding of a framework that divides before it sums.

        With exact sums, a wrong divisor or window scales with the input, to within the last rounding or two. The
        roundings of many quotients do not.
        """
        x, dtype, values = trial.problem.x, trial.problem.dtype, trial.actual.values.astype("float64")
        noise = 2 * unit_roundoff(dtype) * np.abs(values) + smallest_subnormal(dtype)
        if (np.abs(values - expected.values.astype("float64")) <= 4 * noise).all():
            return True
        for factor in (3, 7):
            scaled = self._on(trial, (x.astype("float64") * factor).astype(x.dtype))
            if scaled is None or scaled.actual.values.shape != values.shape:
                return True
            if (np.abs(scaled.actual.values.astype("float64") / factor - values) > 2 * noise).any():
                return True
        return False


def _pieces(trial: Trial, found: Hypothesis) -> Iterator[Trial]:
    """A large trial in pieces that can be checked one at a time, where an axis is independent."""
    operation, x = trial.problem.operation, trial.problem.x
    idle = [axis for axis in range(x.ndim) if x.shape[axis] > 1 and axis not in operation.moving_axes]
    splits = idle and not found.as_if and operation.is_planewise and not operation.dropped_axes
    if not splits or len(trial.problem.operands) > 1 or trial.actual.values.ndim != x.ndim:
        yield trial
        return
    axis = max(idle, key=lambda number: x.shape[number])
    arrays = (array for array in (x, *trial.actual) if array is not None)
    for piece, *answer in zip(*(np.array_split(array, min(x.shape[axis], 16), axis) for array in arrays), strict=True):
        yield Trial(trial.problem.on(piece), Output(*answer), trial.allowance)
