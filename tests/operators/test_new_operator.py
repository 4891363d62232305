"""An operator that the package has never heard of works everywhere."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from fakes.harness import records
from operators.min_pool import PARTS

from conformance.core.operator import Operator, register
from conformance.operators.pooling import Pooling

CASES = """
- {id: plain, op: min_pool, params: {kernel: 2}, input: {values: [[[3, 1, 4, 5]]]}, expect: {values: [1, 4]}}
- {id: padded, op: min_pool, params: {kernel: 3, stride: 2, padding: 1}, input: {shape: [2, 3, 50]}}
"""


@pytest.fixture
def conformance(tmp_path):
    (tmp_path / "cases.yaml").write_text(CASES)

    def command(*arguments):
        script = Path(__file__).with_name("min_pool.py")
        done = subprocess.run([sys.executable, script, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return command


def test_it_is_read_run_explained_and_shrunk(conformance, tmp_path):
    conformance("run", "cases.yaml", "-t", "minlib", "--out", "out")
    results = {
        (one["case"], one["api"]): (one["verdict"], one["causes"]) for one in records(tmp_path / "out", "result")
    }
    assert results.pop(("padded", "minlib.zeroed")) == ("differs", ["min_pads_with_zero"])
    assert list(results.values()) == [("match", [])] * 5
    (finding,) = records(tmp_path / "out", "finding")
    assert finding["example"]["input"]["shape"] == [1, 1, 1]
    assert "lets padding take part in a min as 0" in conformance(
        "explain", "cases.yaml", "-k", "padded", "-t", "minlib"
    )


def test_a_sweep_finds_its_convention(conformance, tmp_path):
    conformance("sweep", "-t", "minlib", "--budget", "6", "--out", "out")
    found = {(tuple(one["causes"]), *one["apis"]) for one in records(tmp_path / "out", "finding")}
    assert (("min_pads_with_zero",), "minlib.zeroed") in found


def test_it_has_a_mapping_table(conformance):
    page = json.loads(conformance("map", "minlib.right", "minlib.zeroed", "--format", "json"))
    assert (["size"], ["window"]) in [(row["source"], row["target"]) for row in page["rows"]]
    assert "lets padding take part in a min as 0" in page["differences"][0]["sentence"]


@pytest.mark.parametrize("part", PARTS)
def test_an_operator_that_lacks_a_part_cannot_be_made(part):
    with pytest.raises(TypeError, match=part):
        Operator(**{name: value for name, value in PARTS.items() if name != part})


def test_a_parameter_type_that_lacks_a_method_cannot_be_registered():
    @dataclass(frozen=True, kw_only=True)
    class Unfinished(Pooling):
        pass

    with pytest.raises(TypeError, match=r"Unfinished, the parameter type of min_pool, lacks .*placed"):
        register(Operator(**PARTS | {"parameters": Unfinished}))
