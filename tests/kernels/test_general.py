import random
from collections import Counter

import numpy as np
import pytest
from kernels.drawing import ON_KERNELS, assert_follows_definition, draw_case
from shorthands import compute

from conformance.operators import resolve


@pytest.mark.parametrize("op", ON_KERNELS)
@pytest.mark.parametrize("count", [600, pytest.param(20_000, marks=pytest.mark.accept)])
def test_random_cases_follow_the_definition(op, count):
    rng = random.Random(op)
    kinds = Counter(assert_follows_definition(compute, *draw_case(rng, op)) for _ in range(count))
    assert kinds["values"] > count / 2
    assert kinds["empty"] and kinds["invalid"]


def _other_nan(operation, x, conventions):
    return compute(operation, x, conventions ^ {"last_nan_index"})


def _narrow_sums(operation, x, conventions):
    return compute(operation, x, conventions | {"narrow_accumulator"})


@pytest.mark.parametrize(("op", "wrong"), [("max_pool", _other_nan), ("avg_pool", _narrow_sums)])
def test_a_subtly_wrong_kernel_is_caught(op, wrong):
    rng = random.Random(op)
    with pytest.raises(AssertionError):
        for _ in range(600):
            assert_follows_definition(wrong, *draw_case(rng, op))


def test_float32_coordinates_start_from_the_centres_even_where_the_first_output_lies_on_a_cell():
    """In float32, 0.5 * (1 / 1.5) lies just above a third, and so the first output just beyond the first cell."""
    params = {"scale": 1.5, "coordinates": "half_pixel_symmetric", "rounding": "ceil"}
    found = compute(resolve("resize", params, 3), np.float32([[[1, 2, 3]]]), frozenset({"float32_product"}))
    assert found.values[0, 0, 0] == 2
