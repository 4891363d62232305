"""Whether a framework's backward pass is the derivative of its own forward pass. No reference answer takes part.

A small step `d` from `x` changes the sum of `y * dy` by the sum of `gradient * d`. What is left over shrinks faster
than the step if the gradient is right, and in proportion to it if not.
"""

from typing import NamedTuple

import numpy as np

from conformance.comparing.bounds import Allowance, bounds
from conformance.core.dtypes import Array, unit_roundoff
from conformance.core.dy import DY, fitted
from conformance.core.problem import Problem
from conformance.judge.hypotheses import Trial
from conformance.operators.probing import terms
from conformance.programs.program import Program
from conformance.workers.session import Session

_STEPS = (1 / 4, 1 / 8, 1 / 16)
_SPREAD = 0.25
"""How far the leftovers, each over its step, may lie from their mean."""
_SIGMAS = 4


class _Change(NamedTuple):
    """Of the sum of `y * dy`, over one step."""

    seen: float
    predicted: float
    noise: float


def contradiction(session: Session, program: Program, trial: Trial) -> str | None:
    """The evidence in words, if the trial's gradient is shown not to be the derivative."""
    x = trial.problem.x.astype("float64")
    if trial.forward is None or not trial.forward.values.size or trial.actual.values.shape != x.shape:
        return None
    # Beside an output that is NaN, a gradient of NaN is no contradiction.
    if not x.size or not (np.isfinite(trial.forward.values).all() or np.isfinite(trial.actual.values).all()):
        return None
    direction, changes = _direction(np.where(np.isfinite(x), x, 0)), []
    for step in _STEPS:
        with np.errstate(all="ignore"):
            change = _change(session, program, trial, (x + step * direction).astype(trial.problem.x.dtype))
        if change is None or abs(change.seen - change.predicted) <= change.noise:
            return None
        changes.append(change)
    slopes = np.array([change.seen - change.predicted for change in changes]) / _STEPS
    if np.isfinite(slopes).all() and (np.abs(slopes - slopes.mean()) > _SPREAD * abs(slopes.mean())).any():
        return None
    seen, predicted, _ = changes[-1]
    return f"a small step in x changes the sum of y * dy by {seen:.4g}, where the gradient says {predicted:.4g}"


def _direction(x: Array) -> Array:
    """Each cell grows by a share that rises with its magnitude, so that signs, zeros, ties and order all stay."""
    magnitudes, ranks = np.unique(np.abs(x), return_inverse=True)
    shares = np.cumsum(1 + np.arange(len(magnitudes)) ** 2 % 7)
    return np.asarray(x * (shares / shares[-1])[ranks.reshape(x.shape)])


def _change(session: Session, program: Program, trial: Trial, moved: Array) -> _Change | None:
    """None where the forward pass gives no finite answer, or rounding has changed the order of the cells."""
    problem, before = trial.problem.forward, trial.forward
    assert before
    if len(np.unique(moved.astype("float64"))) != len(np.unique(problem.x.astype("float64"))):
        return None
    after = session.output(program.forward, problem.on(moved).operands)
    if after is None or after.values.shape != before.values.shape:
        return None
    dy = fitted(trial.problem.operands[DY.name], after.values.shape).astype("float64")
    y, y_moved = (output.values.astype("float64") for output in (before, after))
    # A window with no input cell may hold an infinity, or NaN, which no step changes.
    is_fixed = (y == y_moved) | (np.isnan(y) & np.isnan(y_moved))
    seen = float(np.where(is_fixed, 0, (y_moved - y) * dy).sum())
    step = np.where(np.isfinite(moved), moved.astype("float64") - problem.x.astype("float64"), 0)
    products = np.where(step == 0, 0, trial.actual.values.astype("float64") * step)
    forward_noise = np.where(is_fixed, 0, _rounding(problem, y_moved, after.values.dtype.name) * dy)
    roundings = terms(trial.problem) + 2
    backward_noise = (
        np.nan_to_num(products, posinf=0, neginf=0) * unit_roundoff(after.values.dtype.name) * roundings**0.5
    )
    noise = _SIGMAS * float(np.linalg.norm(forward_noise.ravel()) + np.linalg.norm(backward_noise.ravel()))
    return _Change(seen, float(products.sum()), noise) if np.isfinite(seen) and np.isfinite(noise) else None


def _rounding(problem: Problem, y: Array, dtype: str) -> Array | float:
    """Of each cell of a forward pass, if its sums are as narrow as they ever are."""
    if not problem.operation.rounds and dtype == problem.dtype:
        return 0.0
    return bounds(problem, tuple(slice(0, length) for length in y.shape), y, dtype, Allowance(narrow_sums=True))
