import random

import numpy as np
import pytest
from kernels.drawing import draw_case
from shorthands import compute, problem

from conformance.comparing.answers import agrees
from conformance.comparing.bounds import Allowance
from conformance.comparing.conventions import applicable
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output
from conformance.judge.hypotheses import Trial, fitting, hypotheses
from conformance.operators import CONVENTIONS, OPERATORS, resolve
from conformance.operators.causes import computable_conventions, names_of


@pytest.mark.parametrize("op", OPERATORS)
def test_a_convention_that_the_search_leaves_out_could_not_have_changed_the_answer(op):
    rng, left_out = random.Random(op), set()
    every = {known.name for known in OPERATORS[op].conventions if known.of != "gradient"} & {*computable_conventions()}
    for _ in range(500):
        operation, x, _ = draw_case(rng, op)
        relevant = [known.name for known in applicable(problem(operation, x)) if known.name in every]
        others = frozenset(name for name in relevant if rng.random() < 0.6)
        try:
            compute(operation, x)
            without = compute(operation, x, others)
        except InvalidCase:
            continue
        overridden = {name for other in others for name in CONVENTIONS[other].overrides} & every
        for name in every.difference(relevant) | overridden - others:
            answer = compute(operation, x, others | {name})
            assert agrees(problem(operation, x), without, answer, Allowance(exact_sums=True)), (
                name,
                operation,
                x.shape,
                others,
            )
            left_out.add(name)
    assert every - left_out <= {"narrow_accumulator", "lp_without_abs", "lp_scales_to_kernel", "lp_nan_is_zero"}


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
    found = next(fitting(Trial(problem(operation, x), actual)), None)
    assert (found and names_of(found.causes)) == causes


def test_a_second_input_refutes_a_cause_that_fits_the_first_by_chance():
    operation = resolve("max_pool", {"kernel": 3}, 3)
    first, second = (
        Trial(problem(operation, np.float32([[row]])), Output(np.float32([[[answer]]])))
        for row, answer in (([1, NAN, 2], 2), ([5, NAN, 2], 2))
    )
    assert names_of(next(fitting(first)).causes) == ["nan_ignored"]
    assert names_of(next(fitting(first, second)).causes) == ["nan_restarts_max"]


def test_a_parameter_that_was_misread_is_named_with_the_value_that_was_used():
    operation, x = resolve("avg_pool", {"kernel": 2, "padding": [[1, 0]]}, 3), np.float32([[[2, 4, 8]]])
    assert names_of(next(fitting(Trial(problem(operation, x), Output(np.float32([[[1, 6]]]))))).causes) == [
        "as_if count_include_pad=true"
    ]
    assert names_of(next(fitting(Trial(problem(operation, x), Output(np.float32([[[3, 8]]]))))).causes) == [
        "as_if padding=same"
    ]


def test_no_hypothesis_holds_two_rules_of_which_one_silences_the_other():
    operation = resolve("max_pool", {"kernel": 3, "padding": 1}, 3)
    rules = {"nan_ignored", "nan_first_only", "nan_restarts_max", "some_maxima_lose_nan"}
    tried = [
        rules.intersection(names_of(one.causes)) for one in hypotheses(problem(operation, np.float32([[[1, NAN, 2]]])))
    ]
    assert set(map(frozenset, tried)) == {frozenset(), *(frozenset([rule]) for rule in rules)}


@pytest.mark.parametrize(
    ("second", "causes"),
    [(0.1, ["narrow_accumulator"]), (float(np.float32(0.1)), ["narrow_accumulator", "narrow_rounding"]), (0.11, None)],
)
def test_a_float64_norm_may_overflow_in_one_window_and_be_rounded_to_float32_in_another(second, causes):
    """The norm of one cell is that cell, and the square of 1e308 is beyond float64."""
    asked = problem(resolve("lp_pool", {"kernel": 1}, 3, "channels_first"), np.array([[[1e308, 0.1]]]))
    best = next(fitting(Trial(asked, Output(np.array([[[np.inf, second]]])))), None)
    assert (best and names_of(best.causes)) == causes


def test_an_answer_of_nothing_but_nan_is_not_blamed_on_another_setting():
    """The middle output lies on a cell, so its other weights are 0, and 0 times an infinity is NaN."""
    x = np.full((1, 1, 5), -np.inf, "float32")
    resize = problem(resolve("resize", {"size": 3, "mode": "cubic"}, 3), x)
    found = Trial(resize, Output(np.full((1, 1, 3), np.nan, "float32"))).first_fit
    assert [cause.name for cause in found.causes] == ["nan_from_zero_weights"]
