import hashlib
import tracemalloc

import numpy as np
import pytest

from conformance.casefile import fills
from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.casefile.shards import shard_of
from conformance.core.dtypes import DTYPES, FLOATS

# Baselines hold answers to these inputs. If one of these digests changes, every user's baseline is void.
GOLDEN = {
    "random": "2bcdead5ffa1a990",
    "arange": "483f1a6f670dec74",
    "negative": "ada4ed6a315d33f0",
    "ties": "29608bd5db210fd9",
    "specials": "df9d05271b3518c8",
}
CAPACITY = {"float16": 1 << 15, "bfloat16": 1 << 14, "int8": 256, "uint8": 256}


def digest(fill):
    made = hashlib.sha256()
    for dtype in DTYPES:
        for count, seed in ((2, 0), (3, 1), (30, 0), (300, 2**64 - 1), (9000, 0), (70_000, 7)):
            if (fill, dtype) != ("negative", "uint8"):
                cells = materialise(CaseInput((count,), dtype, fill=fill, seed=seed))
                made.update(cells.view(f"u{cells.itemsize}").astype(f"<u{cells.itemsize}").tobytes())
    return made.hexdigest()[:16]


@pytest.mark.parametrize("fill", fills.FILLS)
def test_a_fill_never_changes(fill):
    assert digest(fill) == GOLDEN[fill]


def test_a_case_never_moves_to_another_shard():
    # SHA-256 of "abc" starts with these eight bytes in the standard's own example.
    assert [shard_of("abc", count) for count in (1, 7, 1000)] == [0xBA7816BF8F01CFEA % n + 1 for n in (1, 7, 1000)]
    assert {shard_of(f"größe-{number}", 4) for number in range(40)} == {1, 2, 3, 4}


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_default_fill_has_both_signs_and_no_repeats(dtype):
    sizes = [(count, seed) for count in (2, 3, 5) for seed in range(300)] + [(200, 0), (CAPACITY.get(dtype, 99_999), 0)]
    for count, seed in sizes:
        cells = materialise(CaseInput((count,), dtype, seed=seed)).astype(np.float64)
        assert len(np.unique(cells)) == count
        assert dtype == "uint8" or cells.min() < 0 < cells.max()


@pytest.mark.parametrize("dtype", FLOATS)
def test_random_floats_are_moderate_unordered_and_use_their_last_bit(dtype):
    cells = materialise(CaseInput((1000,), dtype))
    assert 0.4 < (cells.view(f"u{cells.itemsize}") & 1).mean() < 0.6
    wide = cells.astype(np.float64)
    assert 0.25 <= np.abs(wide).min() < np.abs(wide).max() < 4
    assert all(abs(np.corrcoef(wide[:-lag], wide[lag:])[0, 1]) < 0.12 for lag in (1, 2, 8, 32))


def test_runs_of_a_small_dtype_do_not_repeat_each_other():
    rows = materialise(CaseInput((64, 256), "int8"))
    assert len(np.unique(rows, axis=0)) == 64


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "uint8"])
def test_the_named_fills_are_what_their_names_say(dtype):
    def made(fill, count=100):
        return materialise(CaseInput((count,), dtype, fill=fill)).astype(np.float64)

    assert made("arange").tolist() == list(range(100))
    assert made("negative").max() < 0
    assert len(set(made("negative"))) == 100
    assert set(made("ties")) == {-1, 0, 1, 2}
    assert set(made(-3)) == {-3}
    extremes = ["nan", "inf", "-inf"] if dtype in FLOATS else [str(float(np.iinfo(dtype).min)), "0.0"]
    assert all(set(extremes) <= set(map(str, made("specials", count).tolist())) for count in (4, 7, 100))


@pytest.mark.parametrize("fill", fills.FILLS)
def test_the_size_of_a_piece_makes_no_difference(fill, monkeypatch):
    input = CaseInput((3, 500), "int8", fill=fill, seed=5)
    whole = materialise(input)
    monkeypatch.setattr(fills, "_PIECE_CELLS", 37)
    np.testing.assert_array_equal(materialise(input), whole)


def test_a_large_input_needs_little_more_memory_than_itself():
    tracemalloc.start()
    size = materialise(CaseInput((8 << 20,))).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * size


def test_empty_and_scalar_inputs_have_their_shape():
    assert [materialise(CaseInput(shape)).shape for shape in ((2, 0, 3), ())] == [(2, 0, 3), ()]
