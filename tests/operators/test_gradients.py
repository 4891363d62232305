"""Every operator's gradient, held to its plain forward definition."""

import random
from collections import Counter

import numpy as np
import pytest
from kernels.drawing import draw_case

from conformance import reference
from conformance.core.dtypes import FLOATS, numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.problem import Problem
from conformance.kernels import products
from conformance.operators import CONVENTIONS, OPERATORS

CURVED = ("max_pool", "adaptive_max_pool", "lp_pool")
AFFINE = [op for op in OPERATORS if op not in CURVED]
ROUGH = {"lp_without_abs", "max_starts_at_float32_lowest"}
FORWARD_ONLY = {"antialias_repeats_first_row"}
"""Faults of a forward pass, whose framework still has the definition's gradient."""
COUNTS = [120, pytest.param(3000, marks=pytest.mark.accept)]


def drawn(op, count):
    """Valid float64 problems on distinct numbers that are not 0, each with a `dy`."""
    rng, numbers = random.Random(op), np.random.default_rng(0)
    for _ in range(count):
        operation, x, conventions = draw_case(rng, op)
        cells = (numbers.permutation(x.size) + 1.0) * numbers.choice([-1, 1], x.size)
        # A NaN, a floor or the root of a negative sum in place of an answer has no derivative.
        smooth = {name for name in conventions if not CONVENTIONS[name].non_finite} - ROUGH - FORWARD_ONLY
        problem = Problem.generated(operation, np.asarray(cells.reshape(x.shape)), frozenset(smooth))
        try:
            yield problem, np.asarray(numbers.integers(-9, 10, problem.output_shape()), "float64")
        except InvalidCase:
            continue


def rise(problem, start, end, dy):
    """How much the outputs, weighted by dy, grow between two inputs. Subtracting first keeps a max's rise exact.

    Cells that hold a fill or no input cell are the same for every x, and need not be finite.
    """
    outputs = (problem.on(np.asarray(x)).defined_answer().values for x in (start, end))
    before, after = (np.where(np.isfinite(y), y, 0) for y in outputs)
    return ((after - before) * dy).sum()


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("op", AFFINE)
def test_the_gradient_of_an_affine_operator_is_its_transpose(op, count, monkeypatch):
    rng, paid = random.Random(0), Counter()
    for problem, dy in drawn(op, count):
        monkeypatch.setattr(products, "_PIECE_CELLS", rng.choice((1 << 20, 60)))
        x, dx = problem.x, problem.backward(dy).answer().values
        assert (dx.shape, dx.dtype) == (x.shape, x.dtype)
        forward = rise(problem, np.zeros_like(x), x, dy)
        # Where dy cancels, dx is nothing but the rounding of its terms.
        one_rounding = np.finfo("float64").eps * np.abs(x).sum() * np.abs(dy).max(initial=0)
        bound = max(1e-9 * np.abs(x * dx).sum(), one_rounding)
        assert forward == pytest.approx((x * dx).sum(), rel=1e-9, abs=bound), problem
        paid[bool(dx.any())] += 1
    assert paid[True] > count / 4


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("op", CURVED)
def test_away_from_ties_a_gradient_is_the_finite_difference(op, count):
    numbers, paid = np.random.default_rng(1), Counter()
    for problem, dy in drawn(op, count):
        x, dx = problem.x, problem.backward(dy).answer().values
        step = numbers.uniform(-1e-5, 1e-5, x.shape)
        change = rise(problem, x - step, x + step, dy) / 2
        assert change == pytest.approx((step * dx).sum(), abs=1e-4 * np.abs(step * dx).sum()), problem
        paid[bool(dx.any())] += 1
    assert paid[True] > count / 4


@pytest.mark.parametrize(
    ("function", "x", "dy", "params", "dx"),
    [
        (reference.max_pool, [1, 5, 5, 5], [1], {"kernel": 4}, [0, 1, 0, 0]),
        (reference.max_pool, [1, np.nan, np.nan], [3], {"kernel": 3, "indices": True}, [0, 3, 0]),
        (reference.max_pool, [7], [1, 2, 3], {"kernel": 1, "padding": 1}, [2]),
        (reference.max_pool, [-np.inf, -np.inf], [4], {"kernel": 2}, [4, 0]),
        (reference.avg_pool, [1, 2, 3, 4, 5], [1, 2, 3], {"kernel": 2, "ceil_mode": True}, [0.5, 0.5, 1, 1, 3]),
        (reference.lp_pool, [0, 0, 0, 3], [1, 1], {"kernel": 2}, [0, 0, 0, 1]),
        (reference.lp_pool, [-3, 4], [10], {"kernel": 2}, [-6, 8]),
        (reference.lp_pool, [1, -4, 4], [2], {"kernel": 3, "p": np.inf}, [0, -2, 0]),
        (reference.pad, [1, 2], [1, 2, 4], {"pads": [[0, 0], [0, 0], [0, 1]], "mode": "reflect"}, [5, 2]),
        (reference.conv, [1, 2, 3], [1, 2], {"w": [[[1, 10]]]}, [1, 12, 20]),
        (reference.conv_transpose, [1, 2], [1, 2, 3], {"w": [[[1, 10]]]}, [21, 32]),
        (reference.max_unpool, [1, 2, 3], [5, 6, 7], {"indices": [[[2, 0, 2]]], "output_size": 3}, [0, 5, 7]),
    ],
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_gradients_that_were_worked_out_from_the_definition(function, x, dy, params, dx, dtype):
    found = reference.vjp(function, np.array([[x]]).astype(numpy_dtype(dtype)), dy=[[dy]], **params)
    assert (found.dtype.name, found.astype("float64").tolist()) == (dtype, [[dx]])


def test_vjp_takes_weights_by_position_and_follows_conventions():
    x = np.array([[[5.0, 5.0]]])
    assert reference.vjp(reference.conv, x, [[[3.0]]], dy=[[[1, 2]]]).tolist() == [[[3, 6]]]
    assert reference.vjp(reference.max_pool, x, dy=[[[2]]], kernel=2, conventions=["ties_split"]).tolist() == [[[1, 1]]]


@pytest.mark.parametrize(
    ("x", "dy", "message"),
    [
        (np.ones((1, 1, 4)), np.ones((1, 1, 4)), r"dy must have the output's shape \[1, 1, 2\], not \[1, 1, 4\]"),
        (np.ones((1, 1, 4), "int32"), np.ones((1, 1, 2)), "a gradient needs an input of floats, not int32"),
    ],
)
def test_vjp_names_what_does_not_fit(x, dy, message):
    with pytest.raises(ValueError, match=message):
        reference.vjp(reference.max_pool, x, dy=dy, kernel=2)


def test_vjp_refuses_a_function_that_is_not_the_references():
    with pytest.raises(TypeError, match=r"a function of conformance\.reference"):
        reference.vjp(lambda x: x, np.ones(3), dy=np.ones(3))
