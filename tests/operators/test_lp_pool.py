"""Norms whose powers leave float64's range, and the norm of infinite order."""

import math
from decimal import Decimal

import numpy as np
import pytest
from shorthands import compute, define

from conformance import reference
from conformance.operators import resolve

EXTREME = [
    ([100, 100], 200, "float32"),
    ([0.01, 0.01], 200, "float32"),
    ([0.5, -0.75], 5000, "float64"),
    ([3e200, -4e200], 2, "float64"),
    ([3e-200, 4e-200], 2, "float64"),
    ([1e-160, 0], 2, "float64"),
    ([1e300, 1e-300], 1.5, "float64"),
    ([60000, 30000], 100, "float16"),
]


def exact_norm(cells, p):
    return float(sum(abs(Decimal(float(cell))) ** Decimal(p) for cell in cells) ** (1 / Decimal(p)))


@pytest.mark.parametrize("way", [compute, define])
@pytest.mark.parametrize(("cells", "p", "dtype"), EXTREME)
def test_a_norm_is_right_where_its_powers_overflow_or_underflow(way, cells, p, dtype):
    x = np.array([[cells]], dtype)
    norm = way(resolve("lp_pool", {"kernel": 2, "p": p}, 3), x).values.item()
    assert math.isclose(norm, exact_norm(x.ravel(), p), rel_tol=2 * np.finfo(dtype).eps)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_one_extreme_window_in_a_large_input_is_right(unit):
    x = np.tile([3.0, 4.0, 0.0, 0.0], (1, 1, 1 << 16))
    x[0, 0, :2] *= unit
    np.testing.assert_allclose(reference.lp_pool(x, 2)[0, 0, :3], [5 * unit, 0, 5], rtol=1e-15)


@pytest.mark.parametrize("way", [compute, define])
def test_the_norm_of_infinite_order_is_the_largest_magnitude(way):
    x = np.float32([[[1, -3, 0, 0, math.nan, 2, -math.inf, 1]]])
    pool = resolve("lp_pool", {"kernel": 2, "p": math.inf, "padding": [[0, 2]]}, 3)
    np.testing.assert_array_equal(way(pool, x).values.ravel(), [3, 0, math.nan, math.inf, 0])
    np.testing.assert_array_equal(way(pool, x, ["lp_without_abs"]).values.ravel(), [1, 0, math.nan, 1, 0])
