import random

import numpy as np
import pytest
from kernels.drawing import draw_case

from conformance.core.conventions import CONVENTIONS
from conformance.core.errors import InvalidCase
from conformance.core.operation import PARAMETERS, Output, resolve
from conformance.judge.agreement import agrees
from conformance.judge.bounds import Rule
from conformance.judge.causes import hypotheses, relevant_conventions
from conformance.kernels.compute import compute


@pytest.mark.parametrize("op", PARAMETERS)
def test_a_convention_that_the_search_leaves_out_could_not_have_changed_the_answer(op):
    rng, checked = random.Random(op), 0
    for _ in range(500):
        operation, x, _ = draw_case(rng, op)
        relevant = relevant_conventions(operation, x)
        others = frozenset(name for name in relevant if rng.random() < 0.6)
        try:
            compute(operation, x)
            without = compute(operation, x, others)
        except InvalidCase:
            continue
        for name in CONVENTIONS.keys() - relevant:
            answer = compute(operation, x, others | {name})
            assert agrees(operation, x, without, answer, Rule(exact_sums=True)), (name, operation, x.shape, others)
            checked += 1
    assert checked > 1000


NAN, INF, LOW, BIG = np.nan, np.inf, np.finfo(np.float32).min, 3e38
MAX, AVERAGE = ("max_pool", {"kernel": 3}), ("avg_pool", {"kernel": 3})
INDEXED = ("max_pool", {"kernel": 1, "padding": [[1, 0]], "indices": True})


@pytest.mark.parametrize(
    ("call", "row", "answer", "causes"),
    [
        (MAX, [1, NAN, 2, 5, NAN, 4], ([2, NAN],), ["some_maxima_lose_nan"]),
        (MAX, [1, NAN, 2, 5, NAN, 4], ([2, 5],), ["nan_ignored"]),
        # 5 is in the other window, and 1.5 in none.
        (MAX, [1, NAN, 2, 5, NAN, 4], ([5, NAN],), None),
        (MAX, [1, NAN, 2, 5, NAN, 4], ([1.5, NAN],), None),
        (MAX, [1, NAN, 2, 5, 3, 4], ([1, 4],), None),
        (MAX, [-INF] * 6, ([LOW, -INF],), ["some_maxima_start_finite"]),
        (MAX, [-INF] * 6, ([LOW, LOW],), ["max_starts_finite"]),
        (MAX, [-INF] * 6, ([0, -INF],), None),
        (AVERAGE, [1, NAN, 2, 5, NAN, 4], ([1.5, NAN],), ["some_averages_skip_nan"]),
        (AVERAGE, [1, NAN, 2, 5, NAN, 4], ([1, NAN],), None),
        (("avg_pool", {"kernel": 1, "padding": [[0, 3]]}), [NAN], ([NAN, NAN, 0, NAN],), None),
        (AVERAGE, [BIG, -BIG, BIG, 1, 2, 3], ([INF, 2],), ["sum_overflows"]),
        (AVERAGE, [BIG, -BIG, BIG, 1, 2, 3], ([INF, INF],), None),
        (("adaptive_avg_pool", {"output_size": 2}), [BIG, -BIG, BIG, 1, 2, 3], ([INF, 2],), ["sum_overflows"]),
        (
            ("max_pool", {"kernel": 2, "stride": 4, "dilation": 3, "padding": "same"}),
            [1, 2, 3, 4],
            ([2],),
            ["oversized_kernel_pools", "same_ignores_dilation", "same_pads_negatively"],
        ),
        (INDEXED, [7], ([-INF, 7], [-3, 0]), ["index_without_winner"]),
        (INDEXED, [7], ([LOW, 7], [0, 0]), ["max_starts_finite", "index_without_winner"]),
        (INDEXED, [7], ([-INF, 7], [-3, 1]), None),
        (INDEXED, [NAN], ([LOW, LOW], [0, 0]), ["nan_ignored", "max_starts_finite", "index_without_winner"]),
    ],
)
def test_a_cause_excuses_only_the_cells_that_it_describes(call, row, answer, causes):
    operation, x = resolve(*call, 3), np.float32([[row]])
    actual = Output(*(np.array([[part]], dtype) for part, dtype in zip(answer, ("float32", "int64"), strict=False)))
    fitting = (found.causes for found in hypotheses(operation, x) if found.fits(operation, x, actual, Rule()))
    assert next(fitting, None) == causes
