"""The vector kernels. Every kind of window is a compilation, so each test runs many sizes through one kind."""

import random
import tracemalloc

import numpy as np
import pytest
from kernels.drawing import (
    assert_follows_definition,
    assert_same,
    draw_case,
    draw_input,
    draw_kind,
    draw_large_case,
    fills,
)
from kernels.forcing import vectorised
from shorthands import compute, task_for

from conformance.core.dtypes import DTYPES, FLOATS, numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.core.problem import Output
from conformance.kernels.cpu import dispatch, fast, general
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.task import PAD_MODES
from conformance.operators import resolve


def check_kind(traversal, op, params, dtype, layout, sizes, count=10, departures=frozenset()):
    op = f"adaptive_{op}" if "output_size" in params and "adaptive" not in op else op
    rng, traversals = random.Random(repr((op, params, dtype, layout))), set()
    for _ in range(count):
        operation, shape, conventions = draw_kind(rng, op, params, layout, sizes)
        x = draw_input(rng, shape, dtype, fills(op))
        assert_follows_definition(vectorised(rng, traversals), operation, x, conventions | departures)
    assert traversal in traversals


REDUCTIONS = {
    "max": ("max_pool", {}),
    "argmax": ("max_pool", {"indices": True}),
    "average": ("avg_pool", {}),
}
WALKS = {
    "rows": ({"kernel": 3, "stride": 2}, FIRST, [(5, 7), (5, 70)]),
    "spans": ({"kernel": [2, 43], "stride": [1, 40]}, FIRST, [(3, 4), (90, 130)]),
    "planes": ({"output_size": 1}, FIRST, [(3, 9), (4, 9)]),
    "pixels": ({"kernel": 3, "stride": 2}, LAST, [(5, 6), (5, 7)]),
    "columns": ({"kernel": [2, 3], "stride": 1}, LAST, [(3, 4), (4, 7)]),
    "slabs": ({"kernel": [2, 17], "stride": [2, 9], "channels": 131}, LAST, [(2, 2), (17, 20)]),
}


@pytest.mark.parametrize("traversal", WALKS)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_traversal_follows_the_definition_for_every_reduction(traversal, name):
    (op, extra), (window, layout, sizes) = REDUCTIONS[name], WALKS[traversal]
    check_kind(traversal, op, window | extra, "float32", layout, sizes)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "float32"])
def test_every_dtype_follows_the_definition(dtype):
    for (op, extra), traversal in zip(REDUCTIONS.values(), random.Random(dtype).sample(list(WALKS), 3), strict=True):
        if (op, dtype) != ("avg_pool", "int64"):
            window, layout, sizes = WALKS[traversal]
            check_kind(traversal, op, window | extra, dtype, layout, sizes, count=6)


@pytest.mark.parametrize(
    ("traversal", "op", "params", "layout", "sizes"),
    [
        ("rows", "avg_pool", {"kernel": 3, "stride": 1, "count_include_pad": True}, FIRST, [(3, 5), (3, 40)]),
        ("rows", "avg_pool", {"kernel": 2, "stride": 3, "dilation": 3, "divisor": -3}, FIRST, [(8, 90)]),
        ("rows", "max_pool", {"kernel": 3, "stride": 2, "indices": True}, FIRST, [(5, 6), (5, 6), (5, 20)]),
        ("rows", "lp_pool", {"kernel": 2, "p": 1}, FIRST, [(4, 5), (4, 40)]),
        ("rows", "adaptive_avg_pool", {"output_size": [3, 7]}, FIRST, [(4, 5), (8, 13)]),
        ("rows", "adaptive_max_pool", {"output_size": [5, 11], "indices": True}, FIRST, [(2, 4), (2, 10)]),
        ("spans", "adaptive_avg_pool", {"output_size": 1}, FIRST, [(23, 26), (23, 26)]),
        ("rows", "avg_pool", {"kernel": 2, "channels": 3}, LAST, [(4, 6), (4, 40)]),
        ("rows", "max_pool", {"kernel": 3, "stride": 1, "dilation": 2, "channels": 7}, LAST, [(5, 6), (5, 20)]),
        ("pixels", "max_pool", {"kernel": 3, "stride": 2, "indices": True, "channels": 3}, LAST, [(5, 6), (5, 7)]),
        ("rows", "max_pool", {"kernel": 3, "stride": 5, "dilation": 2}, FIRST, [(10, 120)]),
        ("spans", "adaptive_max_pool", {"output_size": [2, 3], "indices": True}, FIRST, [(3, 3), (100, 130)]),
        ("pixels", "lp_pool", {"kernel": 2, "stride": 1, "dilation": 2}, LAST, [(4, 5), (4, 5)]),
        ("pixels", "adaptive_max_pool", {"output_size": 1, "indices": True}, LAST, [(3, 4), (3, 4), (3, 4)]),
        ("pixels", "adaptive_avg_pool", {"output_size": [3, None]}, LAST, [(4, 5), (2, 4)]),
        ("columns", "avg_pool", {"kernel": [2, 1, 5], "stride": [1, 1, 2]}, LAST, [(3, 3), (2, 2), (7, 11)]),
        ("rows", "avg_pool", {"kernel": 3, "stride": 2}, FIRST, [(30, 90), (3, 14)]),
        ("pixels", "avg_pool", {"kernel": 7, "stride": 7}, LAST, [(7, 15), (7, 15)]),
        # Each pair lies on both sides of a threshold: shuffled strides, constants, spans, unrolling, tiles, rings.
        *[("rows", "max_pool", {"kernel": 3, "stride": stride}, FIRST, [(10, 120)]) for stride in (4, 5)],
        *[("rows", "avg_pool", {"kernel": kernel, "stride": 1}, FIRST, [(20, 60)]) for kernel in (16, 17)],
        *[
            (traversal, "max_pool", {"kernel": k, "stride": 17}, FIRST, [(60, 99)])
            for traversal, k in (("rows", 31), ("spans", 32))
        ],
        *[("pixels", "max_pool", {"kernel": k}, LAST, [(2 * n, 2 * n + 1) for n in k]) for k in ([3, 9], [4, 7])],
        *[
            ("rows", "max_pool", {"kernel": 3, "stride": 2}, FIRST, [(5, 5), bounds])
            for bounds in ((1050, 1060), (2100, 2200))
        ],
        *[
            (traversal, "max_pool", {"kernel": [2, k], "stride": 2}, LAST, [(4, 4), (7, 12)])
            for traversal, k in (("pixels", 4), ("columns", 5))
        ],
    ],
)
def test_each_kind_of_window_follows_the_definition(traversal, op, params, layout, sizes):
    check_kind(traversal, op, params, "float32", layout, sizes, count=6)


@pytest.mark.parametrize(("p", "dtype"), [(0.5, "float32"), (2.5, "float32"), (5, "float16"), (np.inf, "float32")])
def test_a_norm_of_any_order_follows_the_definition(p, dtype):
    check_kind("rows", "lp_pool", {"kernel": 2, "p": p}, dtype, FIRST, [(4, 5), (4, 40)], count=6)


@pytest.mark.parametrize("p", [0.3, 0.99, 1.5, 7.25])
def test_a_power_is_as_precise_at_every_magnitude(p):
    reach = min(1074, 890 / p)
    x = np.exp2(np.linspace(-reach, min(reach, 1020), 4000))[None, None]
    operation, traversals = resolve("lp_pool", {"kernel": 2, "p": p}, 3), set()
    assert_follows_definition(vectorised(random.Random(0), traversals), operation, x)
    assert traversals == {"rows"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("p", "dtype"), [(7, "float32"), (40, "float16")])
def test_a_norm_warns_of_no_overflow_where_none_happens(p, dtype):
    x, operation = np.array([[[0, 2, -3, 0]]], dtype), resolve("lp_pool", {"kernel": 2, "p": p}, 3)
    assert vectorised(random.Random(0), set())(operation, x).values.tolist() == [[[2, 3]]]


@pytest.mark.parametrize(
    ("op", "params", "dtype", "layout", "departures"),
    [
        ("max_pool", {"indices": True}, "float32", FIRST, {"nan_ignored", "max_starts_finite"}),
        ("max_pool", {"stride": 5}, "float16", FIRST, {"nan_first_only", "max_starts_finite"}),
        ("max_pool", {"indices": True}, "float32", LAST, {"nan_restarts_max", "max_pads_with_zero"}),
        ("max_pool", {"indices": True}, "bfloat16", FIRST, {"last_nan_index", "same_pads_negatively"}),
        ("max_pool", {}, "uint8", LAST, {"max_pads_with_zero"}),
        ("avg_pool", {}, "float16", FIRST, {"narrow_accumulator", "empty_average_is_nan"}),
        ("avg_pool", {}, "int8", LAST, {"narrow_accumulator"}),
        ("lp_pool", {"p": 3}, "float32", FIRST, {"lp_without_abs", "lp_scales_to_kernel"}),
    ],
)
def test_conventions_follow_the_definition(op, params, dtype, layout, departures):
    traversal, width = ("rows_in_order", (5, 70)) if layout == FIRST else ("pixels", (5, 7))
    check_kind(
        traversal, op, {"kernel": 3, "stride": 2} | params, dtype, layout, [(4, 5), width], departures=departures
    )


def test_a_narrow_global_average_follows_the_definition():
    departures = {"narrow_accumulator"}
    check_kind("rows_in_order", "avg_pool", {"output_size": 1}, "bfloat16", FIRST, [(2, 7)] * 2, departures=departures)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("divisor", [1, 3])
def test_halves_round_as_defined_at_every_magnitude(dtype, divisor):
    bits = np.arange(0, 2**16, 7, dtype=np.uint16).repeat(2) ^ np.resize(np.uint16([0, 1, 0, 0, 0, 0x83]), 18726)
    operation, x = resolve("avg_pool", {"kernel": 2, "divisor": divisor}, 3), bits.view(numpy_dtype(dtype))[None, None]
    with np.errstate(invalid="ignore"):
        assert_follows_definition(compute, operation, x)
        assert_follows_definition(vectorised(random.Random(0), set()), operation, x)


@pytest.mark.parametrize("divisor", [3, 49, 107, -161])
def test_an_average_that_lies_midway_between_two_floats_rounds_to_even(divisor):
    midpoints = np.arange(2**24 + 1, 2**24 + 4001, 2) * float(divisor)
    x = np.float32([midpoints // 4096 * 4096, midpoints % 4096])[None]
    operation = resolve("avg_pool", {"kernel": 2, "divisor": divisor}, 3, LAST)
    values = vectorised(random.Random(0), set())(operation, x).values
    np.testing.assert_array_equal(values[0, 0], np.float32(midpoints / divisor))


def test_every_pad_follows_the_definition():
    rng, ran = random.Random(0), 0
    for _ in range(300):
        traversals = set()
        assert_follows_definition(vectorised(rng, traversals), *draw_case(rng, "pad"))
        ran += traversals == {"pad"}
    assert ran > 100


@pytest.mark.parametrize("mode", PAD_MODES)
@pytest.mark.parametrize(
    ("shape", "pads"),
    [((2, 5000), [[1, 0], [3000, 6000]]), ((3, 50, 100), [[0, 0], [3, 70], [0, 0]]), ((3, 2100), [[2, 4], [0, 0]])],
)
def test_a_pad_with_long_rows_agrees_with_numpy(mode, shape, pads):
    rng, traversals = random.Random(0), set()
    x, operation = draw_input(rng, shape, "int32"), resolve("pad", {"pads": pads, "mode": mode}, len(shape))
    np.testing.assert_array_equal(vectorised(rng, traversals)(operation, x).values, np.pad(x, pads, mode))
    assert traversals == {"pad"}


def by_general_kernel(operation, x, conventions=()):
    of_values = [known.name for known in operation.followed(conventions) if known.of != "gradient"]
    task = task_for(operation, x.shape, x.dtype.name, of_values)
    values, indices = (
        np.empty(task.output_shape, x.dtype),
        np.empty(task.output_shape if "indices" in operation.outputs else 0, "i8"),
    )
    general.plan(task, indices.ravel().view(np.uint8)).run(*(tensor.ravel().view(np.uint8) for tensor in (x, values)))
    return Output(values, indices if "indices" in operation.outputs else None)


@pytest.mark.parametrize(("cells", "vector_runs"), [(dispatch.FAST_WORK // 2 - 2, 0), (dispatch.FAST_WORK, 1)])
def test_only_large_inputs_wait_for_a_specialised_kernel(cells, vector_runs, monkeypatch):
    runs, run = [], VectorPlan.run
    monkeypatch.setattr(VectorPlan, "run", lambda *arguments: runs.append(run(*arguments)))
    x = draw_input(random.Random(1), (1, 1, cells), "float32")
    values = compute(resolve("max_pool", {"kernel": 2}, 3), x).values
    np.testing.assert_array_equal(values, np.maximum(x[..., ::2], x[..., 1::2]))
    assert len(runs) == vector_runs


@pytest.mark.parametrize(
    ("op", "params", "shape", "dtype", "planned"),
    [
        ("avg_pool", {"kernel": fast.EXACT_INTEGER_CELLS}, (1, 1, 2**22), "int32", True),
        ("avg_pool", {"kernel": fast.EXACT_INTEGER_CELLS + 1}, (1, 1, 2**22), "int32", False),
        ("max_pool", {"kernel": 2, "stride": 1, "dilation": 60_000}, (1, 1, 2**18), "float32", True),
        ("max_pool", {"kernel": 2, "stride": 1, "dilation": 70_000}, (1, 1, 2**18), "float32", False),
        ("max_pool", {"kernel": 2, "indices": "tensor_transposed"}, (2, 3, 200, 300), "float32", False),
        ("max_pool", {"kernel": [1, 2, 2, 2]}, (2, 4, 200, 300), "float32", False),
        ("avg_pool", {"kernel": 2}, (1, 1, 2**18), "int64", False),
        ("lp_pool", {"kernel": 2, "p": 3}, (1, 1, 2**18), "float32", True),
        ("lp_pool", {"kernel": 2, "p": 200}, (1, 1, 2**18), "float32", True),
        ("lp_pool", {"kernel": 2, "p": 2000}, (1, 1, 2**18), "float32", False),
    ],
)
def test_the_general_kernel_takes_what_vectors_cannot_do(op, params, shape, dtype, planned):
    operation, x = resolve(op, params, len(shape)), draw_input(random.Random(2), shape, dtype, ["spread"])
    assert (fast.plan(task_for(operation, shape, dtype, frozenset())) is not None) == planned
    assert_same(compute(operation, x), by_general_kernel(operation, x), operation)


@pytest.mark.parametrize(("cells", "planned"), [(2**31 - 2, True), (2**31 - 1, False)])
def test_positions_beyond_32_bits_are_left_to_the_general_kernel(cells, planned):
    task = task_for(resolve("max_pool", {"kernel": 2, "indices": True}, 3), (1, 1, cells), "int8", frozenset())
    assert (fast.plan(task) is not None) == planned


def test_a_convention_holds_on_a_large_input():
    x = np.resize(np.float32([np.nan, 1]), (1, 1, 2**18))
    assert (compute(resolve("max_pool", {"kernel": 2}, 3), x, {"nan_ignored"}).values == 1).all()


@pytest.mark.parametrize(
    ("op", "params", "conventions"),
    [
        ("max_pool", {"kernel": 2}, set()),
        ("max_pool", {"kernel": 2}, {"nan_ignored"}),
        ("pad", {"pads": [[0, 0], [0, 0], [3, 3]], "mode": "reflect"}, set()),
    ],
)
def test_memory_stays_near_the_size_of_the_output(op, params, conventions):
    operation, x = resolve(op, params, 3), np.ones((1, 1, 2**22), np.float32)
    compute(operation, x[..., 1:], conventions)
    tracemalloc.start()
    try:
        output = compute(operation, x, conventions).values
        assert tracemalloc.get_traced_memory()[1] < 1.5 * output.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.accept
@pytest.mark.parametrize("seed", range(300))
def test_random_kinds_of_window_agree_with_the_general_kernel(seed):
    rng = random.Random(seed)
    op = rng.choice(
        ["max_pool", "max_pool", "avg_pool", "avg_pool", "lp_pool", "adaptive_max_pool", "adaptive_avg_pool"]
    )
    dtype = rng.choice(FLOATS if op == "lp_pool" else [d for d in DTYPES if d != "int64" or "max" in op])
    for operation, x, conventions in draw_large_case(rng, op, dtype):
        try:
            actual = vectorised(rng, set())(operation, x, conventions)
        except InvalidCase:
            continue
        if actual.values.size:
            expected = by_general_kernel(operation, x, conventions)
            assert_same(actual, expected, operation, f"{dtype} {x.shape} {conventions}")
