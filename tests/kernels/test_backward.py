"""The general backward kernel, held to the forward kernels. Every other backward kernel is held to this one."""

import random
from collections import Counter
from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest
from kernels.drawing import draw_case, draw_input
from shorthands import compute, problem, task_for

from conformance.core.dtypes import numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.kernels.cpu import dispatch
from conformance.operators import resolve


def backward(operation, x, dy, conventions=()):
    return operation.operator.forward.backward(operation, problem(operation, x, conventions), dy)


def valid_cases(op, count):
    """An operation, a float64 input of distinct numbers, conventions, and small whole numbers as `dy`."""
    rng, numbers = random.Random(f"backward {op}"), np.random.default_rng(0)
    while count:
        operation, x, conventions = draw_case(rng, op)
        x = np.asarray(numbers.permutation(x.size) + 0.5 - x.size // 2).reshape(x.shape) / max(x.size / 8, 1)
        x = np.asarray(x)
        # Those that only change the finished answer are not the kernels' to differentiate.
        conventions -= {each.name for each in operation.operator.conventions if each.amend}
        try:
            shape = problem(operation, x, conventions).output_shape()
        except InvalidCase:
            continue
        count -= 1
        yield operation, x, conventions, np.asarray(numbers.integers(-8, 9, shape), np.float64)


@pytest.mark.parametrize("op", ["avg_pool", "adaptive_avg_pool", "pad"])
def test_the_backward_pass_of_an_affine_operator_is_its_transpose(op):
    for operation, x, conventions, dy in valid_cases(op, 300):
        linear = operation.but(value=0) if op == "pad" else operation
        y = np.nan_to_num(compute(linear, x, conventions).values)  # An empty average may be NaN, whatever x is.
        dx = backward(operation, x, dy, conventions)
        assert dx.shape == x.shape
        assert np.sum(x * dx) == pytest.approx(np.sum(y * dy), abs=1e-12 * np.sum(abs(y * dy)) + 1e-13), operation


@pytest.mark.parametrize("op", ["max_pool", "adaptive_max_pool", "lp_pool"])
def test_the_backward_pass_agrees_with_finite_differences(op):
    numbers, nonzero = np.random.default_rng(1), Counter()
    for operation, x, conventions, dy in valid_cases(op, 300):
        if op == "lp_pool":
            x = x + 0.1 / max(x.size, 8)  # No two magnitudes tie.
            x = abs(x) if "lp_without_abs" in conventions and operation.p not in (1, 2, inf) else x
        step = numbers.uniform(-1, 1, x.shape) * 1e-7
        above, below = (compute(operation, x + each, conventions).values for each in (step, -step))
        with np.errstate(invalid="ignore"):
            change = np.where(above == below, 0, above - below) * dy
        dx = backward(operation, x, dy, conventions)
        allowed = 1e-5 * np.sum(abs(change)) + 1e-13
        assert np.sum(2 * step * dx) == pytest.approx(np.sum(change), abs=allowed), (operation, conventions)
        nonzero[dx.any()] += 1
    assert nonzero[True] > 150


@pytest.mark.parametrize("op", ["max_pool", "adaptive_max_pool"])
def test_the_gradient_of_a_max_goes_to_the_cell_that_its_index_names_under_every_forward_convention(op):
    rng = random.Random(op)
    for operation, x, conventions, dy in valid_cases(op, 300):
        x, operation = draw_input(rng, x.shape, "float64"), operation.but(indices="tensor")
        # A rule about the gradient alone, such as a tie rule, is just what makes it depart from the indices.
        conventions -= {each.name for each in operation.operator.conventions if each.of == "gradient"}
        indices = compute(operation, x, conventions).indices
        expected = np.bincount(indices[indices >= 0], dy[indices >= 0], x.size).reshape(x.shape)
        np.testing.assert_array_equal(backward(operation, x, dy, conventions), expected, str(operation))


def received(op, params, cells, dy, ties="first", conventions=(), dtype="float64"):
    x, dy = (np.array([[each]], np.float64).astype(numpy_dtype(dtype)) for each in (cells, dy))
    task = task_for(resolve(op, params, 3), x.shape, dtype, conventions)
    return dispatch.backward(replace(task, ties=ties), x, dy).astype(np.float64)[0, 0].tolist()


@pytest.mark.parametrize(
    ("ties", "maxima", "magnitudes"),
    [
        ("first", [0, 6, 0, 0], [0, -6, 0, 0]),
        ("last", [0, 0, 0, 6], [0, 0, 0, 6]),
        ("split", [0, 3, 0, 3], [0, -2, 2, 2]),
        ("all", [0, 6, 0, 6], [0, -6, 6, 6]),
    ],
)
def test_a_tie_rule_says_which_equal_maxima_get_the_gradient(ties, maxima, magnitudes):
    assert received("max_pool", {"kernel": 4}, [1, 5, 2, 5], [6], ties) == maxima
    assert received("lp_pool", {"kernel": 4, "p": inf}, [1, -5, 5, 5], [6], ties) == magnitudes
    assert received("max_pool", {"kernel": 3}, [1, nan, nan], [6], ties) == [0, 6, 0]
    assert received("lp_pool", {"kernel": 2, "p": inf}, [0, 0], [6], ties) == [0, 0]


def test_a_norm_gives_a_zero_no_gradient_and_survives_huge_cells():
    assert received("lp_pool", {"kernel": 3}, [3, 0, -4], [10]) == [6, 0, -8]
    assert received("lp_pool", {"kernel": 2, "p": 0.5}, [0, 0], [inf]) == [0, 0]
    assert received("lp_pool", {"kernel": 2, "p": 1}, [0, -2], [3], conventions=["lp_without_abs"]) == [3, 3]
    assert received("lp_pool", {"kernel": 2}, [1.2e308, 1.6e308], [10]) == pytest.approx([6, 8])


@pytest.mark.parametrize(("dtype", "digits"), [("float16", 11), ("bfloat16", 8), ("float32", 24)])
def test_contributions_are_summed_in_float64_and_rounded_once(dtype, digits):
    big = 2.0**digits
    assert received("max_pool", {"kernel": 3, "stride": 1, "padding": 2}, [7], [big, 1, 1], dtype=dtype) == [big + 2]


def test_a_dy_of_another_shape_is_refused_before_a_kernel_reads_it():
    with pytest.raises(ValueError, match="dy must be"):
        backward(resolve("max_pool", {"kernel": 2}, 3), np.zeros((1, 1, 4)), np.zeros((1, 1, 1)))
