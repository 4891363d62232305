import hashlib

import numpy as np
import pytest

from conformance.core.probe import BETWEEN, FOR_GRIDS, MOST_SPARSE_TERMS, PRECISE, PROBES, Slot
from conformance.core.rounding import Rounding


def filled(probe, dtype="float32", role="input", cells=4096, terms=9):
    return probe.filled(Slot(role, dtype, cells, terms, 12, role == "input"), (cells,))


def digest(arrays):
    return hashlib.sha256(b"".join(one.tobytes() for one in arrays)).hexdigest()[:16]


def test_the_numbers_that_baselines_hold_the_answers_to_stay_as_they_are():
    plain = [probe for probe in PROBES.values() if probe not in FOR_GRIDS]
    every = (filled(probe, role=role) for probe in plain for role in ("input", "factor", "addend", "dy"))
    assert digest(every) == "e1f85f3295216881"
    assert digest(filled(probe, dtype) for probe in FOR_GRIDS for dtype in ("int8", "uint8")) == "8087be157538da2d"


@pytest.mark.parametrize(("dtype", "bits"), [("float16", 10), ("bfloat16", 7), ("float32", 23), ("float64", 52)])
def test_precise_numbers_have_both_signs_and_use_every_bit(dtype, bits):
    numbers = filled(PRECISE, dtype)
    stored = numbers.view(f"uint{8 * numbers.itemsize}")
    assert int(np.bitwise_or.reduce(stored)) % 2**bits == 2**bits - 1
    assert list(np.sign(numbers[:2].astype("float64"))) == [-1, 1]


@pytest.mark.parametrize("coarser", ["float16", "bfloat16"])
def test_the_errors_of_a_coarser_format_add_up_in_a_sum_that_stays_short(coarser):
    numbers = filled(BETWEEN, cells=50_000, terms=50_000)
    kept = numbers[numbers != 0]
    assert 0 < len(kept) <= MOST_SPARSE_TERMS
    assert (kept.astype(coarser).astype("float32") < kept).all()


@pytest.mark.parametrize("terms", [9, 4608, 50_176])
def test_a_sum_from_left_to_right_stays_within_the_bound_for_varied_numbers(terms):
    rows = np.abs(filled(PRECISE, cells=16 * terms)).reshape(16, terms)
    exact, unit = rows.sum(1, dtype="float64"), 2.0**-24
    error = np.abs(rows.cumsum(1, dtype="float32")[:, -1] - exact)
    assert (error <= Rounding(unit, unit, is_varied=True).count(terms) * unit * exact).all()
