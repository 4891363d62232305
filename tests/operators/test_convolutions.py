"""Both convolutions and unpooling: the fast path against the plain loops, and both against facts from elsewhere."""

import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from operators.drawn_problems import draw_convolution, draw_problem, whole
from scipy import signal

from conformance import reference
from conformance.comparing.answers import agrees, blocks
from conformance.comparing.bounds import Allowance
from conformance.core.dtypes import numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.core.problem import Output, Problem
from conformance.core.rounding import Rounding
from conformance.kernels import products
from conformance.operators import OPERATORS, resolve
from conformance.operators.pooling import NUMBERINGS

CONVOLUTIONS = ("conv", "conv_transpose")


def outcome(answer):
    try:
        return answer().values
    except InvalidCase:
        return None


@pytest.mark.parametrize("op", [*CONVOLUTIONS, "max_unpool"])
@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.accept)])
def test_random_cases_follow_the_definition(op, count, monkeypatch):
    rng, kinds = random.Random(op), Counter()
    for _ in range(count):
        problem = draw_problem(rng, op)
        monkeypatch.setattr(products, "_PIECE_CELLS", rng.choice((1 << 20, 1 << 20, 60)))
        fast, plain = outcome(problem.answer), outcome(problem.defined_answer)
        assert (fast is None) == (plain is None), problem
        if plain is not None:
            assert (fast.shape, fast.dtype) == (plain.shape, plain.dtype), problem
            np.testing.assert_array_equal(fast.astype("float64"), plain.astype("float64"), str(problem))
        kinds["invalid" if plain is None else "values" if plain.size else "empty"] += 1
    assert kinds["values"] > count / 3
    assert kinds["empty"] and kinds["invalid"]


@pytest.mark.parametrize("op", [*CONVOLUTIONS, "max_unpool"])
def test_an_equivalent_gives_the_same_answer(op):
    rng, respelt = random.Random(op), set()
    for _ in range(200):
        problem = draw_problem(rng, op).under(())
        if (expected := outcome(problem.answer)) is not None:
            for other in problem.operation.equivalents(problem.x.shape):
                found = Problem(other, problem.operands).answer().values
                np.testing.assert_array_equal(found.astype("float64"), expected.astype("float64"), str(other))
                respelt |= {name for name, value in other.params().items() if value != problem.operation.params()[name]}
    wanted = {"conv": {"padding"}, "conv_transpose": {"padding", "output_padding"}}
    assert respelt >= wanted.get(op, {"output_size", "numbering"})


@pytest.mark.parametrize("op", CONVOLUTIONS)
def test_the_bound_of_any_block_is_the_sum_of_magnitudes(op, monkeypatch):
    rng = random.Random(op)
    for _ in range(100):
        drawn = draw_convolution(rng, op)
        operation, shape = drawn.operation.with_all_axes(), drawn.operation.full_shape(drawn.x.shape)
        operands = {"x": whole(rng, shape, "float64"), "w": whole(rng, drawn.operands["w"].shape, "float64")}
        magnitudes = outcome(Problem(operation, {name: abs(a) for name, a in operands.items()}).defined_answer)
        monkeypatch.setattr("conformance.comparing.answers._BLOCK_CELLS", rng.choice((5, 50, 5000)))
        for block in [] if magnitudes is None else list(blocks(magnitudes.shape))[-20:]:
            problem = Problem(operation, operands)
            bound = OPERATORS[op].error_bound(operation, problem, block, magnitudes[block], Rounding(1, 1))
            np.testing.assert_array_equal(bound, (operation.largest_window(shape) + 2) * magnitudes[block])


def test_a_convolution_is_a_correlation_and_a_transposed_one_is_a_full_convolution():
    x, w = whole(random.Random(0), (6, 7), "float64"), whole(random.Random(1), (3, 2), "float64")
    np.testing.assert_array_equal(reference.conv([[x]], [[w]])[0, 0], signal.correlate2d(x, w, "valid"))
    np.testing.assert_array_equal(reference.conv_transpose([[x]], [[w]])[0, 0], signal.convolve2d(x, w, "full"))


@pytest.mark.parametrize("padding", ["same", "same_lower", 1, [[2, 0], [-1, 1]]])
def test_a_transposed_convolution_is_the_transpose_of_a_convolution(padding):
    rng, options = random.Random(0), {"stride": [2, 3], "dilation": [2, 1], "groups": 2, "padding": padding}
    dy, w = whole(rng, (1, 4, 3, 4), "float64"), whole(rng, (4, 3, 2, 4), "float64")
    back = reference.conv_transpose(dy, w, **options)
    x = whole(rng, back.shape, "float64")
    assert (reference.conv(x, w, **options) * dy).sum() == (x * back).sum()


@pytest.mark.parametrize("layout", [FIRST, LAST])
@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_unpooling_puts_each_maximum_back(numbering, layout):
    x = np.random.default_rng(0).permutation(2 * 4 * 4 * 6).reshape(2, 4, 4, 6) + 1
    values, indices = reference.max_pool(x, 2, indices=numbering, layout=layout)
    size = x.shape[2:] if layout == FIRST else x.shape[1:3]
    found = reference.max_unpool(values, indices, output_size=size, numbering=numbering, layout=layout)
    np.testing.assert_array_equal(found, np.where(np.isin(x, values), x, 0))


def test_the_last_write_of_an_unpooling_wins():
    assert reference.max_unpool([[[1.0, 2.0, 3.0]]], [[[2, 0, 2]]], output_size=4).tolist() == [[[2, 0, 3, 0]]]


def test_bfloat16_is_rounded_once():
    # 1 + 2**-8 is a tie, and 2**-40 more breaks it. Through float32 that is lost.
    x = np.array([[[1, 2**-8, 2**-40]]]).astype(numpy_dtype("bfloat16"))
    assert float(reference.conv(x, [[[1, 1, 1]]])[0, 0, 0]) == 1 + 2**-7


def test_among_512_channels_only_exact_sums_show_one_cell_of_padding():
    operation = resolve("conv", {"kernel": 3, "padding": 1, "out_channels": 2}, 4)
    problem = Problem.generated(operation, np.ones((1, 512, 4, 4), "float32"))
    padded = np.pad(problem.x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    padded[0, 0, 0, 0] = 1
    wrong = Output(reference.conv(padded, problem.operands["w"]))
    assert agrees(problem, problem.answer(), wrong)
    assert not agrees(problem, problem.answer(), wrong, Allowance(exact_sums=True))


@pytest.mark.parametrize(
    ("function", "shape", "weights"),
    [
        (reference.conv, (1, 64, 400, 400), (4, 64, 5, 5)),
        (reference.conv_transpose, (1, 4096, 2, 2), (4096, 2048, 2, 2)),
    ],
)
def test_scratch_memory_stays_small(function, shape, weights):
    x, w = np.ones(shape, "float32"), np.ones(weights, "float32")
    tracemalloc.start()
    y = function(x, w)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert y.max() == (64 * 25 if function is reference.conv else 4096 * 4)
    assert peak - y.nbytes < 128 << 20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: reference.conv(x, np.ones((2, 3, 2))), r"weights must have the shape \[2, 4, 2\].*not \[2, 3, 2\]"),
        (lambda x: reference.conv(x, np.ones((2, 4))), "weights need 3 axes"),
        (lambda x: reference.conv(x, np.ones((3, 1, 2)), groups=3), "groups must divide the input's 4 channels"),
        (lambda x: reference.max_unpool(x, np.full(x.shape, 9), 9), r"from 0 to 8 .* but \[0, 0, 0\] is 9"),
        (lambda x: reference.max_unpool(x, x / 2, 9), "indices must be whole numbers"),
    ],
)
def test_an_operand_that_does_not_fit_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.ones((1, 4, 5)))
