"""Faults that one call's answer does not show: reads beside the input, writes to it, and dependence on other calls."""

import subprocess
import sys

import pytest
from fakes.harness import environment, records, run

CASES = """
defaults: {op: max_pool, input: {values: [[[1, 2, 3, 4, 5, 6, 7]]]}}
cases:
  - {id: first, params: {kernel: 2, stride: 2}}
  - {id: culprit, params: {kernel: 3, stride: 2}}
  - {id: between, params: {kernel: 4, stride: 2}}
  - {id: victim, params: {kernel: 3, stride: 1}}
"""
FAULTS = ("overwrites", "reads_beside", "uninitialised", "stale_cache", "garbage")


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hidden")
    done, results = run(folder, CASES, *(f"-t{fault}=fake:mode={fault}" for fault in FAULTS))
    assert done.returncode == 0, done.stderr
    return results, {finding["target"]: finding for finding in records(folder / "out", "finding")}


def printed_by(finding):
    command = [sys.executable, "-c", finding["example"]["script"]]
    return subprocess.check_output(command, env=environment(), text=True).splitlines()


@pytest.mark.parametrize(
    ("fault", "case", "verdict", "causes"),
    [
        ("overwrites", "culprit", "differs", ["modifies_input"]),
        ("reads_beside", "culprit", "differs", ["reads_outside_input"]),
        ("uninitialised", "culprit", "unstable", ["invents_values"]),
        ("garbage", "culprit", "differs", ["invents_values"]),
        ("stale_cache", "culprit", "match", []),
        ("stale_cache", "victim", "differs", ["depends_on_earlier_call"]),
        *((fault, "between", "match", []) for fault in FAULTS),
    ],
)
def test_a_planted_fault_is_named_on_its_own_case(judged, fault, case, verdict, causes):
    result = judged[0][case, fault]
    assert (result["verdict"], result["causes"]) == (verdict, causes)


def test_the_pair_of_calls_is_named_and_the_script_makes_both(judged):
    result = judged[0]["victim", "stale_cache"]
    assert result["after"] == [["culprit", "fakelib.max_pool1d"]]
    assert "kernel=3, stride=2" in result["reason"] and "kernel=3, stride=1" in result["reason"]
    assert printed_by(judged[1]["stale_cache"]) == ["float32 (1, 1, 3) [[[3.0, 5.0, 7.0]]]"]


def test_a_script_shows_the_guard_value_that_was_read(judged):
    assert "777.0" in printed_by(judged[1]["reads_beside"])[0]


def test_a_script_shows_the_input_before_and_after(judged):
    before, after, _ = (line.partition(":")[2].strip() for line in printed_by(judged[1]["overwrites"]))
    assert after.endswith("0.0]]]") and not before.endswith(" 0.0]]]") and before != after


def test_an_answer_that_follows_unused_memory_too_is_not_put_down_to_the_guards(tmp_path):
    _, results = run(tmp_path, CASES, "-kculprit", "-tfake:mode=uninitialised_and_beside")
    assert results["culprit", "fake"]["verdict"] == "unstable"


def test_an_input_too_large_to_be_copied_is_seen_to_be_overwritten(tmp_path):
    case = "{id: a, op: max_pool, input: {shape: [1, 400000, 3]}, params: {kernel: 3}}"
    _, results = run(tmp_path, case, "-tfake:mode=overwrites")
    assert (results["a", "fake"]["verdict"], results["a", "fake"]["causes"]) == ("differs", ["modifies_input"])


@pytest.mark.accept
def test_tvms_reflect_pad_of_one_cell_reads_beside_its_input(tmp_path):
    case = """{id: a, call: "tvm.relax.op.nn.pad(x, pad_width=[1, 1], pad_mode='reflect')", input: {values: [5]}}"""
    result = run(tmp_path, case, "-ttvm")[1]["a", "tvm"]
    assert (result["causes"], result["output"]["values"]) == (["reads_outside_input"], [777, 5, 777])
