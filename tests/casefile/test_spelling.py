import json
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from conformance.casefile.document import node_of
from conformance.casefile.entries import FileContext, read_cases
from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record, dump_cases

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format1" / "cases.yaml"
AWKWARD = """
- {id: "null", op: pad, input: {values: 3}, params: {pads: [], value: -0.0}, note: "a: #b\\nc", tags: ["~", "(a"]}
- {id: "1", op: pad, input: {values: [], shape: [0, 3]}, params: {pads: [[0, 0], [1, 0]]}, expect: {values: []}}
- {id: wide, op: pad, input: {values: [-0.0, 1e300, 5e-324], dtype: f64}, params: {pads: [[0, 1]], value: nan}}
- {id: exact, op: pad, input: {shape: [1], dtype: int64, fill: 9007199254740993}, params: {pads: [[0, 0]]}}
- {id: unfit, op: max_pool, input: {shape: [1, 1, 4]}, params: {kernel: [2, 2], stride: null}, expect: {error: true}}
- {id: unbatched, call: torch.nn.MaxPool1d(2)(x), input: {shape: [2, 4]}}
"""
POOL = "{id: a, op: avg_pool, params: {kernel: 2}, input: {shape: [1, 2, 4]}}"
CALL = "{id: a, call: 'torch.nn.functional.avg_pool1d(x, (2,))', input: {values: [[[1, 2]]]}}"


@pytest.fixture
def cases(load):
    return [*load_cases([]), *load(FORMAT_1.read_text().replace("id: ", "id: old-")), *load(AWKWARD)]


def stored(case):
    return msgspec.json.encode(case_record(case))


def test_a_format_1_file_keeps_its_ids_and_digests():
    assert {case.id: case_record(case).digest for case in load_cases([FORMAT_1])} == {
        "stem": "9b4d0b9c34f154ca",
        "edges[input.dtype=float16,params.ceil_mode=false]": "3487849c0a724c2c",
        "edges[input.dtype=float16,params.ceil_mode=true]": "4165f64718403db9",
        "as-written": "9c3a858d2ed810ef",
        "symbolic[n=3]": "470b9967debcbbf7",
        "symbolic[n=4]": "4d91b6ff8e1f3d49",
        "symbolic[n=11]": "c629042969d111c7",
        "departure": "200ca569315e00e1",
        "invalid": "10983d31c9e58c41",
    }


def test_dumped_cases_load_back_the_same(cases, load):
    assert list(map(stored, load(dump_cases(cases)))) == list(map(stored, cases))


def test_a_record_is_strict_json_and_spells_its_case_as_a_file_would(cases):
    for case in cases:
        record = json.loads(json.dumps(msgspec.to_builtins(case_record(case)), allow_nan=False))
        is_native = "call" in record or "calls" in record
        unread = ("type", "digest", "invalid", "operands", *("op", "params") * is_native)
        entry = {key: value for key, value in record.items() if key not in unread} | record.get("operands", {})
        (again,) = read_cases(node_of(entry), FileContext(None), suffix=" ")
        assert stored(replace(again, id=case.id)) == stored(case)


def test_an_invalid_case_is_dumped_with_its_error_expected(load):
    cases = load(POOL.replace("id: a", "id: a, matrix: {params.stride: [0]}"))
    assert load(dump_cases(cases))[0].expect.error


def test_an_input_file_counts_by_its_numbers_and_is_dumped_inline(load):
    np.save("x.npy", np.array([[[1, 2]]], np.float32))
    [case] = load(CALL.replace("values: [[[1, 2]]]", "file: x.npy"))
    assert case_record(case).digest == case_record(*load(CALL)).digest
    assert "values: [[[1, 2]]]" in dump_cases([case])


@pytest.mark.parametrize(
    ("base", "old", "new"),
    [
        (POOL, "id: a", "id: b, note: why, tags: [t], expect: {shape: [1, 2, 2]}"),
        (POOL, "kernel: 2", "kernel: [2], stride: 2, padding: VALID, divisor: null"),
        (POOL, "shape:", "layout: NCW, fill: random, seed: 0, shape:"),
        (CALL, "(x, (2,))", "(input=x,kernel_size=[2])"),
        (CALL, "[[[1, 2]]]", "[1.0, 2e0], shape: [1, 1, 2]"),
    ],
)
def test_the_digest_ignores_spelling_and_remarks(load, base, old, new):
    assert old in base
    assert case_record(*load(base)).digest == case_record(*load(base.replace(old, new))).digest


@pytest.mark.parametrize(
    ("base", "old", "new"),
    [
        (POOL, "avg_pool", "max_pool"),
        (POOL, "kernel: 2", "kernel: 2, stride: 1"),
        (POOL, "[1, 2, 4]", "[2, 1, 4]"),
        *((POOL, "shape:", f"{key}, shape:") for key in ("seed: 1", "fill: ties", "dtype: int8", "layout: NWC")),
        (POOL, "id: a", "id: a, tolerance: {atol: 1}"),
        (POOL, "id: a", "id: a, conventions: [narrow_accumulator]"),
        (CALL, "1, 2]", "1, 3]"),
        (CALL, "(2,)", "(2,), ceil_mode=False"),
        (CALL, "functional.avg_pool1d(x, (2,))", "AvgPool1d((2,))(x)"),
    ],
)
def test_the_digest_changes_with_anything_that_can_change_a_verdict(load, base, old, new):
    assert case_record(*load(base)).digest != case_record(*load(base.replace(old, new))).digest
