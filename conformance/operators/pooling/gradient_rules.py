"""What the conventions of the backward pass share.

A window's gradient goes to input cells: a max's to its winner, an average's to all of its cells.
"""

from collections.abc import Callable

import numpy as np

from conformance.core.convention import following
from conformance.core.dtypes import Array
from conformance.core.dy import DY, fitted
from conformance.core.problem import Output, Problem
from conformance.operators.pooling import Pooling

Amendment = Callable[[Pooling, Problem, Output], Output]


def _placed(problem: Problem) -> Problem:
    """The forward problem, with only the conventions that move its windows."""
    return problem.forward.under(one.name for one in problem.operation.followed(problem.conventions) if one.geometry)


def cells_of(problem: Problem, outputs: Array) -> Array:
    """For each input cell: whether it lies in the window of one of the marked outputs."""
    ones = _placed(problem).on(np.ones_like(problem.x, "float32"))
    everyone = ones.under(ones.conventions | {"ties_all"})
    return everyone.backward(outputs.astype("float32")).answer().values > 0


def spreading_nan(marks: Callable[[Array], Array]) -> Amendment:
    """Every cell gets NaN from a window whose output is marked."""

    def amend(pool: Pooling, problem: Problem, gradient: Output) -> Output:
        gradient.values[cells_of(problem, marks(problem.forward.answer().values))] = np.nan
        return gradient

    return amend


def passing_nothing(marks: Callable[[Array], Array]) -> Amendment:
    """A window whose output is marked passes no gradient on."""

    def amend(pool: Pooling, problem: Problem, gradient: Output) -> Output:
        y, followed = problem.forward.answer().values, pool.followed(problem.conventions)
        dy = fitted(problem.operands[DY.name], y.shape)
        unamended = problem.under(one.name for one in followed if not (one.amend and one.of == "gradient"))
        return unamended.backward(np.where(marks(y), np.zeros_like(dy), dy)).answer()

    return amend


def unsettled_outputs(problem: Problem) -> Array:
    """Where the output is NaN or infinite, by the definition or under the problem's conventions."""
    followed = problem.operation.followed(problem.conventions)
    plain, computed = _placed(problem), problem.forward.under(one.name for one in followed if not one.amend)
    unsettled: Array = ~np.isfinite(plain.answer().values) | ~np.isfinite(computed.answer().values)
    return unsettled


def excuse_unsettled(pool: Pooling, problem: Problem, predicted: Output, actual: Output) -> Output:
    return following(cells_of(problem, unsettled_outputs(problem)), predicted, actual)
