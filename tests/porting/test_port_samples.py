import numpy as np
import pytest
from shorthands import problem

from conformance.core.problem import Output
from conformance.operators import resolve
from conformance.porting.samples import Question, finite_questions, reproduces


def sample(asked, answer):
    return Question(asked).answered(answer)


def test_a_divisor_that_is_off_by_one_in_a_large_window_is_not_taken_for_rounding():
    operation = resolve("avg_pool", {"kernel": 112}, 4)
    _, *probed = finite_questions(operation, (1, 1, 112, 112), "float32")
    assert probed
    for question in probed:
        x = question.problem.x
        total = x.sum(keepdims=True, dtype="float64")
        wanted = question.answered(Output((total / x.size).astype("float32")))
        assert reproduces(Output(x.ravel().cumsum()[-1:].reshape(1, 1, 1, 1) / np.float32(x.size)), wanted)
        assert not reproduces(Output((total / (x.size + 1)).astype("float32")), wanted)


def test_an_answer_differs_by_its_shape_its_dtype_an_index_or_a_nan():
    x = np.array([[[1, 2, 3, 4]]], "float32")
    values, indices = x[..., 1::2], np.array([[[1, 3]]])
    wanted = sample(problem(resolve("max_pool", {"kernel": 2, "indices": True}, 3), x), Output(values, indices))
    assert reproduces(Output(values, indices.astype("int32")), wanted)
    assert not reproduces(Output(values[0], indices[0]), wanted)
    assert not reproduces(Output(values.astype("float64"), indices), wanted)
    assert not reproduces(Output(values, indices - 1), wanted)
    assert not reproduces(Output(values), wanted)
    assert not reproduces(Output(values * np.float32("nan"), indices), wanted)


@pytest.mark.parametrize(("p", "cells", "alike"), [(2.5, [-1, 2], False), (3, [-2, 1], False), (3, [-2, 2], True)])
def test_nan_passes_for_zero_only_where_a_signed_sum_cancels(p, cells, alike):
    zero = Output(np.zeros((1, 1, 1), "float32"))
    wanted = sample(
        problem(resolve("lp_pool", {"kernel": 2, "p": p}, 3), np.array([[cells]], "float32"), ["lp_without_abs"]), zero
    )
    assert reproduces(Output(zero.values + np.float32("nan")), wanted) == alike


def test_a_signed_norm_differs_from_the_true_one():
    x = np.array([[[-1, -2]]], "float32")
    wanted = sample(problem(resolve("lp_pool", {"kernel": 2, "p": 1}, 3), x), Output(np.full((1, 1, 1), 3, "float32")))
    assert not reproduces(Output(np.full((1, 1, 1), -3, "float32")), wanted)
    assert not reproduces(Output(np.full((1, 1, 1), np.nan, "float32")), wanted)
