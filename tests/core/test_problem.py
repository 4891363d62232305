import numpy as np
import pytest

from conformance.core.errors import InvalidCase
from conformance.core.problem import Problem
from conformance.operators import resolve

ROW = np.float32([[[1, 5, 2, 4]]])


def test_dy_turns_the_answer_into_the_gradient():
    problem = Problem(resolve("max_pool", {"kernel": 2}, 3), {"x": ROW})
    assert problem.answer().values.tolist() == [[[5, 4]]]
    assert problem.backward(np.float32([[[7, 9]]])).answer().values.tolist() == [[[0, 7, 0, 9]]]


def test_on_another_input_a_problem_keeps_the_operands_that_still_fit():
    problem = Problem(resolve("conv", {"kernel": 2, "out_channels": 1}, 3), {"x": ROW, "w": np.float32([[[1, -1]]])})
    assert problem.on(np.float32([[[3, 1]]])).answer().values.tolist() == [[[2]]]
    assert problem.on(np.ones((1, 2, 4), "float32")).operands["w"].shape == (1, 2, 2)


def test_a_gradient_of_integers_is_invalid():
    problem = Problem(resolve("max_pool", {"kernel": 2}, 3), {"x": ROW.astype("int32")})
    with pytest.raises(InvalidCase, match="needs an input of floats"):
        problem.backward().answer()
