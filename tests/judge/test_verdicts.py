import subprocess
import sys

import pytest
from fakes.harness import environment, records, run

CASES = """
defaults: {op: max_pool}
cases:
  - {id: plain, input: {shape: [2, 3, 9]}, params: {kernel: 3, stride: 2}}
  - {id: ceil, input: {shape: [2, 3, 9]}, params: {kernel: 2, stride: 2, padding: 1, ceil_mode: true}}
  - {id: overhang, input: {shape: [2, 3, 9]}, params: {kernel: 2, stride: 2, ceil_mode: true}}
  - {id: coincidence, input: {values: [[[-1, -2, -3]]]}, params: {kernel: 2, stride: 2, padding: 1}}
  - {id: invalid, input: {shape: [1, 1, 4]}, params: {kernel: 2, stride: 0}, expect: {error: true}}
  - {id: last, input: {shape: [1, 6, 2], layout: NWC}, params: {kernel: 2}}
  - {id: volume, input: {shape: [1, 1, 2, 2, 2]}, params: {kernel: 2, indices: true}}
  - {id: whole, op: avg_pool, input: {dtype: int32, values: [[[1, 2]]]}, params: {kernel: 2}}
  - {id: wide, op: avg_pool, input: {shape: [1, 1, 20000]}, params: {kernel: 20000}}
"""
EXPECTED = [
    ("none", "plain", "match", []),
    ("none", "ceil", "match", []),
    ("none", "invalid", "match", []),
    ("none", "last", "match", []),
    ("none", "volume", "unsupported", []),
    ("none", "wide", "match", []),
    ("keeps_window", "ceil", "differs", ["ceil_keeps_empty_window", "max_starts_finite"]),
    ("ignores_ceil", "overhang", "differs", ["as_if ceil_mode=false"]),
    ("lenient", "invalid", "differs", ["accepts_invalid"]),
    ("widens", "plain", "differs", ["other_dtype"]),
    # 1.5 is not the integer average, but is right for the dtype that came back.
    ("widens", "whole", "differs", ["other_dtype"]),
    ("garbage", "plain", "differs", ["invents_values"]),
    # On this one input `max_pads_with_zero` fits, but it does not hold on another.
    ("zero_first", "coincidence", "differs", []),
    # Both are well inside the general bound for so large a window. Only the second is wrong.
    ("divides_first", "wide", "match", []),
    ("divisor_off_by_one", "wide", "differs", []),
]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    done, results = run(folder, CASES, *{f"-t{fault}=fake:mode={fault}" for fault, *_ in EXPECTED})
    assert done.returncode == 0, done.stderr
    return folder, results


@pytest.mark.parametrize(("fault", "case", "verdict", "causes"), EXPECTED)
def test_a_planted_fault_gets_its_verdict_and_causes(judged, fault, case, verdict, causes):
    result = judged[1][case, fault]
    assert (result["verdict"], result["causes"]) == (verdict, causes)


def test_a_match_names_the_conventions_that_it_rules_out(judged):
    assert "ceil_keeps_empty_window" in judged[1]["ceil", "none"]["exercises"]
    assert "ceil_keeps_empty_window" not in judged[1]["overhang", "none"].get("exercises", [])


def test_a_finding_is_shrunk_and_its_script_shows_the_fault(judged):
    (finding,) = [found for found in records(judged[0] / "out", "finding") if found["target"] == "keeps_window"]
    example = finding["example"]
    assert len(example["input"]["values"]) <= 2
    assert example["actual"]["values"][-1] == -3.4028234663852886e38
    assert "conformance" not in example["script"]
    printed = subprocess.check_output([sys.executable, "-c", example["script"]], env=environment(), text=True)
    assert "-3.4028234663852886e+38" in printed


def test_refusing_an_invalid_case_is_no_match_when_valid_ones_are_refused_too(tmp_path):
    _, results = run(tmp_path, CASES, "-k", "invalid", "-tfake:mode=refuses_all")
    assert results["invalid", "fake"]["verdict"] == "unsupported"
