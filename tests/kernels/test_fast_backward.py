"""The backward vector kernels give the general kernel's bits, however their work is cut into pieces."""

import random
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from kernels.drawing import assert_same_bits, draw_case, draw_dy, draw_input, draw_kind, draw_large_case
from kernels.forcing import behind_a_fence, forced
from shorthands import problem, task_for

from conformance import reference
from conformance.core.dtypes import FLOATS
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.kernels.cpu import dispatch, general_backward, pad_rows, team, threads
from conformance.kernels.task import PAD_MODES, TIES
from conformance.operators import resolve


def by_general_kernel(task, x, dy):
    dx = np.empty(task.shape, task.dtype)
    general_backward.backward(task, *(tensor.ravel().view(np.uint8) for tensor in (x, dy, dx)))
    return dx


def check(rng, operation, x, conventions=(), ties=None):
    """The traversals that ran."""
    try:
        is_empty = 0 in (*problem(operation, x, conventions).output_shape(), *x.shape)
    except InvalidCase:
        return set()
    if is_empty:
        return set()
    task, traversals = task_for(operation, x.shape, x.dtype.name, conventions), set()
    task = replace(task, ties=ties) if ties else task
    dy = draw_dy(rng, task)
    with forced(rng, traversals):
        dx = dispatch.backward(task, behind_a_fence(rng, x), behind_a_fence(rng, dy))
    assert_same_bits(dx, by_general_kernel(task, x, dy), (operation, x.shape, x.dtype, conventions, ties))
    return traversals


STEM, SAME = {"kernel": 3, "stride": 2, "padding": 1}, {"kernel": 3, "stride": 1}


@pytest.mark.parametrize(
    ("traversal", "op", "params", "layout", "sizes", "dtype", "ties"),
    [
        ("one_pass", "max_pool", STEM, FIRST, [(3, 9), (3, 90)], "float32", "first"),
        ("one_pass", "max_pool", STEM, FIRST, [(20, 40), (1, 5)], "float32", "first"),
        ("one_pass", "max_pool", {"kernel": [2, 5], "stride": [3, 2]}, FIRST, [(3, 9), (5, 70)], "float16", "first"),
        ("one_pass", "max_pool", STEM, LAST, [(3, 9), (3, 9)], "float32", "first"),
        ("phases", "max_pool", STEM, FIRST, [(3, 9), (3, 90)], "float32", "last"),
        ("phases", "max_pool", STEM, FIRST, [(3, 4), (1900, 2000)], "float32", "last"),
        ("phases", "max_pool", {"kernel": 2, "stride": 3, "padding": 0}, FIRST, [(3, 5), (3, 50)], "float16", "split"),
        ("phases", "avg_pool", SAME, FIRST, [(3, 9), (3, 80)], "float32", None),
        (
            "phases",
            "avg_pool",
            STEM | {"dilation": 3, "divisor": -3},
            FIRST,
            [(7, 9), (7, 9), (7, 20)],
            "float64",
            None,
        ),
        ("phases", "max_pool", STEM, FIRST, [(20, 40), (1, 5)], "float32", "last"),
        ("channels", "max_pool", STEM, LAST, [(3, 9), (3, 9)], "float32", "last"),
        ("channels", "max_pool", SAME | {"dilation": 2}, LAST, [(5, 9)], "float64", "all"),
        ("channels", "max_pool", SAME, LAST, [(950, 990)], "bfloat16", "last"),
        ("channels", "avg_pool", SAME | {"count_include_pad": True}, LAST, [(3, 9), (3, 9)], "float32", None),
        ("channels", "adaptive_avg_pool", {"output_size": [5, 7]}, LAST, [(2, 4), (8, 13)], "float32", None),
        ("runs", "adaptive_avg_pool", {"output_size": [5, 7]}, FIRST, [(6, 9), (2, 90)], "float32", None),
        ("runs", "adaptive_max_pool", {"output_size": 1}, FIRST, [(3, 40), (6, 40)], "float32", "split"),
        ("runs", "avg_pool", {"kernel": 7, "stride": 5}, FIRST, [(7, 2000)], "bfloat16", None),
    ],
)
def test_each_kind_of_window_gives_the_general_kernels_bits(traversal, op, params, layout, sizes, dtype, ties):
    rng, traversals = random.Random(repr((op, params, layout))), set()
    for _ in range(8):
        operation, shape, conventions = draw_kind(rng, op, params, layout, sizes)
        traversals |= check(rng, operation, draw_input(rng, shape, dtype), conventions, ties)
    assert traversal in traversals


@pytest.mark.parametrize(
    ("op", "params", "sizes", "dtype", "ties", "conventions"),
    [
        ("adaptive_max_pool", {"output_size": [3, 7]}, [(19, 20), (45, 48)], "float32", "first", set()),
        ("adaptive_max_pool", {"output_size": 1}, [(6, 9), (6, 40)], "bfloat16", "first", set()),
        ("max_pool", {"kernel": [4, 9], "stride": 1}, [(4, 9), (9, 40)], "float16", "last", {"max_pads_with_zero"}),
        ("max_pool", {"kernel": 33, "stride": 2, "padding": 40}, [(33, 99)], "float64", "first", {"nan_ignored"}),
    ],
)
def test_a_max_of_wide_windows_is_unpooled_to_the_general_kernels_bits(op, params, sizes, dtype, ties, conventions):
    rng = random.Random(repr((op, params)))
    with mock.patch.object(dispatch, "scatter_add", wraps=dispatch.scatter_add) as unpooling:
        for _ in range(12):
            operation, shape, _ = draw_kind(rng, op, params, FIRST, sizes)
            check(rng, operation, draw_input(rng, shape, dtype), conventions, ties)
    assert unpooling.call_count == 12


def test_a_cell_that_wins_four_adaptive_windows_gets_their_sum_rounded_once():
    x, expected = np.zeros((2, 1, 1, 401, 401), np.float32)
    x[..., 200, 200], expected[..., 200, 200] = 1, 2
    dy = np.float32([[[[2**24, 1], [1, -(2**24)]]]])
    np.testing.assert_array_equal(reference.vjp(reference.adaptive_max_pool, x, 2, dy=dy), expected)


@pytest.mark.parametrize("layout", [FIRST, LAST])
def test_a_max_that_is_given_minus_zero_by_every_window_gets_zero(layout):
    x = np.zeros((2, 17, 17, 17), np.float32)
    x[..., 1::4, 1::4] = 1
    x = x if layout == FIRST else np.ascontiguousarray(x.transpose(0, 2, 3, 1))
    task = task_for(resolve("max_pool", STEM, 4, layout), x.shape, "float32", ())
    with forced(random.Random(0), set()):
        dx = dispatch.backward(task, x, np.full(task.output_shape, -0.0, np.float32))
    assert not dx.view(np.uint32).any()


def test_every_pad_gives_the_general_kernels_bits():
    rng, ran = random.Random(0), 0
    for _ in range(400):
        operation, x, conventions = draw_case(rng, "pad")
        ran += "pad" in check(rng, operation, draw_input(rng, x.shape, rng.choice(FLOATS)), conventions)
    assert ran > 200


@pytest.mark.parametrize("mode", PAD_MODES)
@pytest.mark.parametrize(
    ("shape", "pads"),
    [
        ((2, 2 * pad_rows.TILE_CELLS + 9), [[1, 0], [3000, 5000]]),
        ((3, 50, 100), [[0, 0], [-3, 70], [0, 0]]),
        ((3, pad_rows.TILE_CELLS + 9), [[2, 4], [0, 0]]),
    ],
)
def test_a_pad_whose_rows_are_cut_into_tiles_gives_the_general_kernels_bits(mode, shape, pads):
    operation = resolve("pad", {"pads": pads, "mode": mode}, len(shape))
    assert check(random.Random(0), operation, np.zeros(shape, np.float32)) == {"pad"}


@pytest.mark.parametrize(
    ("op", "params", "layout"),
    [
        ("max_pool", STEM, FIRST),
        ("avg_pool", SAME | {"count_include_pad": True}, LAST),
        ("lp_pool", SAME, FIRST),
        ("pad", {"pads": [[0, 0], [0, 0], [2, 3], [3, 2]], "mode": "reflect"}, FIRST),
    ],
)
def test_the_number_of_threads_changes_no_bit(op, params, layout, monkeypatch):
    rng, shape = random.Random(0), (4, 37, 60, 101)
    task = task_for(resolve(op, params, 4, layout), shape, "float32", ())
    x, dy = draw_input(rng, shape, "float32", ["ties"]), draw_dy(rng, task)
    gradients = []
    for count in (1, 2, 5):
        helpers = threads.Helpers(count - 1)
        for module in (threads, team):
            monkeypatch.setattr(module, "thread_count", lambda count=count: count)
            monkeypatch.setattr(module, "helpers", lambda helpers=helpers: helpers)
        monkeypatch.setattr(team, "_team", lambda count=count: team._Team(count - 1))
        gradients.append((dispatch.backward(task, x, dy), by_general_kernel(task, x, dy)))
    for vectorised, general in gradients:
        assert_same_bits(general, gradients[0][1])
        # A norm's vector kernel multiplies by the cell after it has summed, and so rounds otherwise in float64.
        assert_same_bits(vectorised, gradients[0][0] if op == "lp_pool" else general)


@pytest.mark.accept
@pytest.mark.parametrize("seed", range(120))
def test_random_kinds_of_window_give_the_general_kernels_bits(seed):
    rng = random.Random(seed)
    op = rng.choice(["max_pool", "max_pool", "avg_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool"])
    ties = rng.choice(["first", *TIES]) if "max" in op else None
    for operation, x, conventions in draw_large_case(rng, op, rng.choice(FLOATS)):
        check(rng, operation, x, conventions, ties)


@pytest.mark.accept
@pytest.mark.parametrize("seed", range(40))
def test_random_small_maxima_give_the_general_kernels_bits_in_one_pass(seed):
    rng, traversals = random.Random(seed), set()
    rank, dtype, layout = rng.choice([1, 2, 2]), rng.choice(FLOATS), rng.choice([FIRST, LAST])
    kernel, stride = (rng.choices(range(1, most + 1), k=rank) for most in (5, 4))
    for _ in range(30):
        padding = [[rng.randrange(cells) for _ in "be"] for cells in kernel]
        params = {"kernel": kernel, "stride": stride, "padding": padding, "ceil_mode": rng.random() < 0.5}
        shape = (1, rng.randint(1, 3), *(rng.randint(6, most) for most in [12, 90][-rank:]))
        shape = shape if layout == FIRST else (*shape[1:], rng.randint(2, 40))
        traversals |= check(rng, resolve("max_pool", params, rank + 2, layout), draw_input(rng, shape, dtype))
    assert "one_pass" in traversals
