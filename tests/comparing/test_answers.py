import contextlib
import functools
import random
import tracemalloc

import numpy as np
import pytest
from kernels.drawing import draw_case, draw_input
from shorthands import define, problem

from conformance.comparing import answers
from conformance.comparing.answers import agrees, compare
from conformance.comparing.bounds import Allowance, bounds
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output
from conformance.core.tolerance import Tolerance
from conformance.core.windows import windows
from conformance.operators import resolve

U = 2.0**-24
MAX = resolve("max_pool", {"kernel": 1}, 3)


def row(*values, dtype="float32"):
    return np.array([[values]], dtype)


def test_nan_equals_nan_and_zero_has_no_sign():
    assert agrees(problem(MAX, row(np.nan, 0)), Output(row(np.nan, 0.0)), Output(row(-np.nan, -0.0)))


@pytest.mark.parametrize(("right", "wrong"), [(1, 1 + 2 * U), (np.nan, 0), (-np.inf, -3.4028234663852886e38)])
def test_a_max_must_agree_exactly(right, wrong):
    assert compare(problem(MAX, row(right)), Output(row(right)), Output(row(wrong))).count == 1


def test_large_integers_are_not_compared_through_floats():
    x = row(2**53 + 1, dtype="int64")
    assert not agrees(problem(MAX, x), Output(x), Output(x - 1))


def test_a_wrong_index_is_a_difference_but_its_width_is_not():
    x, indices = row(5), row(0, dtype="int64")
    assert compare(problem(MAX, x), Output(x, indices), Output(x, indices.astype("int32"))) is None
    assert compare(problem(MAX, x), Output(x, indices), Output(x, indices + 1)).evidence.cells[0].of == "indices"


@pytest.mark.parametrize(
    ("params", "cells", "divisor"),
    [({}, 2, 2), ({"divisor": -8}, 2, 8), ({"kernel": 4, "padding": 1, "count_include_pad": True}, 2, 4)],
)
def test_an_average_agrees_up_to_the_stated_bound_and_no_further(params, cells, divisor):
    operation, x = resolve("avg_pool", {"kernel": 2} | params, 3), row(1000.5, -1000.5)
    bound = (cells + 2) * U * 2001 / divisor
    assert agrees(problem(operation, x), Output(row(0)), Output(row(bound * 0.99)))
    assert not agrees(problem(operation, x), Output(row(0)), Output(row(bound * 1.01)))
    assert not agrees(problem(operation, x), Output(row(0)), Output(row(bound * 0.01)), Allowance(exact_sums=True))


def test_a_tolerance_replaces_the_rule_but_never_excuses_an_infinity():
    rule = Allowance(Tolerance(rtol=0.1))
    assert agrees(problem(MAX, row(10)), Output(row(10)), Output(row(10.9)), rule)
    assert not agrees(problem(MAX, row(10)), Output(row(10)), Output(row(11.1)), rule)
    assert not agrees(problem(MAX, row(np.inf)), Output(row(np.inf)), Output(row(1e38)), rule)


@pytest.mark.parametrize("op", ["max_pool", "avg_pool"])
def test_evidence_is_the_same_in_blocks_and_sees_the_last_cell(op, monkeypatch):
    operation = resolve(op, {"kernel": 1}, 4)
    x = np.arange(2 * 3 * 5 * 7, dtype="float32").reshape(2, 3, 5, 7)
    wrong, further = x + (x % 3 == 0), x + (x % 3 == 0) + (x == x.max())
    whole = compare(problem(operation, x), Output(x), Output(wrong)).evidence
    monkeypatch.setattr(answers, "_BLOCK_CELLS", 10)
    pieces, other = (compare(problem(operation, x), Output(x), Output(y)).evidence for y in (wrong, further))
    assert (pieces.count, pieces.cells, pieces.digest) == (70, whole.cells, whole.digest)
    assert [cell.expected for cell in pieces.cells] == list(range(0, 48, 3))
    assert other.digest != pieces.digest or other.sums[0] - pieces.sums[0] > pieces.sums[1]


@pytest.mark.parametrize("op", ("avg_pool", "adaptive_avg_pool"))
def test_the_bound_of_any_block_follows_the_magnitudes_in_each_window(op, monkeypatch):
    monkeypatch.setattr(answers, "_BLOCK_CELLS", 40)
    rng, split = random.Random(op), set()
    for _ in range(300):
        operation, x, _ = draw_case(rng, op)
        x = draw_input(rng, x.shape, "float32", ["spread"])
        with contextlib.suppress(InvalidCase):
            magnitudes = np.abs(define(operation, np.abs(x, dtype="float64")).values)
            cells = functools.reduce(np.multiply.outer, [windows(a).count for a in operation.geometry(x.shape)])
            for block in answers.blocks(cells.shape):
                bound = bounds(problem(operation, x), block, np.zeros(cells[block].shape), "float32", Allowance())
                np.testing.assert_allclose(bound, ((cells + 2) * U * magnitudes)[block] + 2.0**-149, rtol=1e-9)
                split |= {axis for axis, piece in enumerate(block) if piece.start}
    assert split >= {0, 1, 2}, "no block started inside these axes"


def test_large_answers_are_compared_bit_for_bit_without_a_copy_of_either():
    one, other = np.zeros((2, 8, 1024, 1024), "float32")
    tracemalloc.start()
    try:
        assert answers.identical(Output(one), Output(other))
        assert tracemalloc.get_traced_memory()[1] < one.nbytes / 2
    finally:
        tracemalloc.stop()
    other[-1, -1, -1] = -0.0
    assert not answers.identical(Output(one), Output(other))
    assert not answers.identical(Output(one), Output(one.reshape(8, -1)))
    assert not answers.identical(Output(one), Output(one, one))
