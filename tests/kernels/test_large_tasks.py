"""The kernels for large convolutions, unpoolings, resizes and Lp gradients give the answers of those for small ones."""

import gc
import random
import weakref
from unittest import mock

import numpy as np
import pytest
from kernels.forcing import behind_a_fence, forced
from operators.drawn_problems import draw_convolution, draw_unpooling, whole

from conformance import reference
from conformance.comparing.answers import blocks
from conformance.core.dtypes import FLOATS, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.core.problem import Problem
from conformance.core.rounding import Rounding
from conformance.kernels import products
from conformance.kernels.cpu import dispatch, fast_convolution, team, threads
from conformance.operators import resolve


def both(rng, problem, compute=lambda problem: problem.answer().values):
    """By the kernels for large tasks and by those for small ones, and the former's names."""
    traversals, fenced = set(), {name: behind_a_fence(rng, array) for name, array in problem.operands.items()}
    with forced(rng, traversals):
        large = compute(problem.holding(fenced))
    with mock.patch.object(products, "_VECTOR_WORK", np.inf), mock.patch.object(dispatch, "FAST_WORK", np.inf):
        small = compute(problem)
    assert (large.shape, large.dtype) == (small.shape, small.dtype)
    return large.astype("float64"), small.astype("float64"), traversals


def check_every_pass(rng, problem, wrts):
    """The numbers are whole, so every order of summing gives the same bits."""
    try:
        dy, traversals = whole(rng, problem.output_shape(), problem.dtype), set()
    except InvalidCase:
        return set()
    for wrt in wrts:
        large, small, used = both(rng, problem.backward(dy, wrt) if wrt else problem)
        np.testing.assert_array_equal(large, small, f"{problem.operation}, {problem.x.shape}, by {wrt}")
        traversals |= used
    return traversals


def convolution(rng, op, params, layout, groups, ins, outs, dtype="float32", specials=False):
    sizes = [rng.randint(5, 23) for _ in params["kernel"]]
    shape = (rng.randint(1, 3), *([groups * ins, *sizes] if layout == FIRST else [*sizes, groups * ins]))
    operation = resolve(
        op, params | {"groups": groups, "out_channels": groups * outs, "bias": True}, len(shape), layout
    )
    shapes = {"x": shape} | {operand.name: operand.shape(operation, shape) for operand in operation.operands}
    return Problem(operation, {name: whole(rng, own, dtype, specials) for name, own in shapes.items()})


SAME, STRIDED = {"kernel": [3, 3], "padding": 1}, {"kernel": [3, 4], "stride": 2, "padding": [[0, 2], [2, -1]]}
REFLECTED = {"kernel": [2, 3], "dilation": [1, 2], "padding": 2, "padding_mode": "reflect", "mirrored": True}


@pytest.mark.parametrize(
    ("traversal", "op", "params", "layout", "groups", "ins", "outs"),
    [
        ("dense", "conv", SAME, FIRST, (1, 2), (2, 9), (9, 40)),
        ("dense", "conv", STRIDED, LAST, (2, 7), (3, 4), (3, 4)),
        ("dense", "conv_transpose", STRIDED, FIRST, (1, 3), (3, 4), (3, 4)),
        ("depthwise", "conv", REFLECTED, FIRST, (8, 40), (1, 1), (1, 1)),
        ("depthwise", "conv", SAME, LAST, (8, 40), (1, 1), (1, 1)),
    ],
)
def test_each_kind_of_convolution_and_its_gradients(traversal, op, params, layout, groups, ins, outs, monkeypatch):
    rng, traversals = random.Random(repr((op, params, layout))), set()
    for number in range(12):
        monkeypatch.setattr(fast_convolution, "BAND_OUTPUTS", range(1, rng.choice((5, 60, 1024))))
        monkeypatch.setattr(fast_convolution, "PIECE_OUTPUTS", rng.choice((15, 100, 1 << 17)))
        counts = [rng.randint(*limits) for limits in (groups, ins, outs)]
        problem = convolution(rng, op, params, layout, *counts, specials=number % 4 == 3)
        traversals |= check_every_pass(rng, problem, [None, "x", "w"])
    fast_convolution._plan.cache_clear()
    assert traversals >= {traversal, f"{traversal} by weights"}


def test_a_large_convolutions_error_bound_sums_magnitudes():
    rng = random.Random(0)
    problem = convolution(rng, "conv", SAME, FIRST, 2, 3, 9, specials=True)
    (block,) = blocks(problem.output_shape())
    size = np.zeros(problem.output_shape())
    large, small, traversals = both(
        rng, problem, lambda own: own.operator.error_bound(own.operation, own, block, size, Rounding(1, 1))
    )
    np.testing.assert_array_equal(large, small)
    assert traversals == {"dense"}


@pytest.mark.accept
@pytest.mark.parametrize("op", ["conv", "conv_transpose"])
@pytest.mark.parametrize("seed", range(20))
def test_random_convolutions_and_their_gradients(op, seed):
    rng, traversals = random.Random(seed), set()
    for _ in range(12):
        problem = draw_convolution(rng, op)
        traversals |= check_every_pass(rng, problem, [None, "x", "w"] if problem.dtype in FLOATS else [None])
    window = {name: [rng.randint(1, most) for _ in "hw"] for name, most in (("kernel", 4), ("stride", 3))}
    channels = rng.choice([(rng.randint(8, 40), 1, 1), (rng.randint(1, 5), rng.randint(1, 20), rng.randint(1, 20))])
    wide = convolution(rng, op, window | {"padding": "same"}, rng.choice((FIRST, LAST)), *channels, rng.choice(FLOATS))
    assert check_every_pass(rng, wide, [None, "x", "w"])


def test_a_convolution_reads_arrays_with_any_strides():
    numbers = np.random.default_rng(0)
    x, w = (numbers.integers(-9, 9, shape).astype("float32") for shape in ((2, 6, 40, 90), (3, 3, 6, 12)))
    for view in (x[:, :, ::-1, ::-3], np.broadcast_to(x[:1, :1], x.shape)):
        weights = w.transpose(3, 2, 0, 1)[::-1]
        with mock.patch.object(products, "_VECTOR_WORK", np.inf):
            expected = reference.conv(view, weights, padding=1)
        np.testing.assert_array_equal(reference.conv(view, weights, padding=1), expected)


@pytest.mark.parametrize("function", [reference.conv, reference.conv_transpose])
def test_a_large_convolution_and_its_gradients_read_the_other_byte_order(function):
    swapped = np.dtype("float32").newbyteorder()
    x, w = np.full((2, 16, 40, 40), 2, swapped), np.full((16, 16, 1, 1), 3, swapped)
    dy = np.full(x.shape, 5, swapped)
    assert (function(x, w) == 16 * 2 * 3).all()
    assert (reference.vjp(function, x, w, dy=dy) == 16 * 3 * 5).all()
    assert (reference.vjp(function, x, w, dy=dy, wrt="weights") == 2 * 40 * 40 * 2 * 5).all()


def test_an_unpooling_and_its_gradient():
    rng = random.Random(0)
    problems = [draw_unpooling(rng, "max_unpool") for _ in range(300)]
    with mock.patch.object(dispatch, "scatter", wraps=dispatch.scatter) as kernel:
        for problem in problems:
            check_every_pass(rng, problem, [None, "x"] if problem.dtype in FLOATS else [None])
    assert kernel.call_count > 150


def spread_out(rng, shape, dtype, specials=()):
    cells = np.random.default_rng(rng.getrandbits(32)).standard_normal(shape)
    for special in specials:
        cells.flat[rng.randrange(cells.size)] = special
    return cells.astype(dtype)


def assert_close(large, small, dtype, note):
    """They may differ by float64's roundings, and so in the dtype's last place."""
    finite = np.abs(small[np.isfinite(small)])
    np.testing.assert_allclose(large, small, 2 * unit_roundoff(dtype), 1e-14 * finite.max(initial=0), err_msg=str(note))


@pytest.mark.parametrize(("traversal", "channels"), [("rows as lanes", (1, 7)), ("channels as lanes", (8, 110))])
def test_a_resize_and_its_gradient(traversal, channels):
    rng, traversals = random.Random(0), set()
    for _ in range(40):
        spatial, mode = rng.randint(1, 3), rng.choice(["linear", "cubic"])
        sizes, lengths = ([rng.randint(1, most) for most in (3, 9, 50)[-spatial:]] for _ in range(2))
        operation = resolve(
            "resize", {"size": lengths, "mode": mode, "antialias": rng.random() < 0.3}, spatial + 2, LAST
        )
        x = spread_out(rng, (rng.randint(1, 5), *sizes, rng.randint(*channels)), "float32", [np.nan, np.inf])
        problem = Problem(operation, {"x": x})
        for own in (problem, problem.backward(spread_out(rng, problem.output_shape(), "float32", [np.nan]))):
            large, small, used = both(rng, own)
            assert_close(large, small, "float32", (operation, x.shape))
            traversals |= used
    assert traversals == {traversal}


@pytest.mark.parametrize(
    ("p", "stride", "layout", "dtype"),
    [(2, 2, FIRST, "float32"), (1, 4, LAST, "float32"), (2.5, 1, LAST, "float64"), (0.5, 5, FIRST, "float32")],
)
def test_the_gradient_of_a_norm(p, stride, layout, dtype):
    rng, vectorised = random.Random(0), 0
    extremes = [np.nan, np.inf, *([1e-300, 1e300] if dtype == "float64" else [1e-44, 1e38])]
    for number in range(24):
        operation = resolve("lp_pool", {"kernel": 3, "stride": stride, "padding": 1, "p": p}, 4, layout)
        x = spread_out(
            rng, (2, rng.randint(3, 20), rng.randint(3, 9), rng.randint(3, 30)), dtype, extremes[number:][:1]
        )
        x[0, :3, :3, :3] = 0
        problem = Problem(operation, {"x": x})
        large, small, used = both(rng, problem.backward(spread_out(rng, problem.output_shape(), dtype)))
        assert_close(large, small, dtype, x.shape)
        vectorised += bool(used & {"phases", "runs", "channels"})
    assert vectorised >= 20


def test_a_large_output_is_freed_without_the_collector():
    gc.disable()
    try:
        output = weakref.ref(reference.resize(np.ones((4, 32, 100, 100), "int32"), scale=2).base)
        assert output() is None
    finally:
        gc.enable()


def test_the_number_of_threads_changes_no_bit_of_a_convolution(monkeypatch):
    rng = random.Random(0)
    operation = resolve("conv", SAME | {"out_channels": 40}, 4)
    problem = Problem(
        operation, {"x": spread_out(rng, (3, 9, 50, 50), "float64"), "w": spread_out(rng, (40, 9, 3, 3), "float64")}
    )
    dy, answers = spread_out(rng, problem.output_shape(), "float64"), []
    for helpers in (0, 4):
        monkeypatch.setattr(team, "helpers", mock.Mock(return_value=threads.Helpers(helpers)))
        monkeypatch.setattr(team, "_team", lambda count=helpers: team._Team(count))
        answers.append(
            [one.answer().values.tobytes() for one in (problem, problem.backward(dy), problem.backward(dy, "w"))]
        )
    assert answers[0] == answers[1]
