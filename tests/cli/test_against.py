"""One framework against another, and arguments that a translation adds, on the real frameworks."""

import re
import shlex

import junitparser
import pytest
from fakes.harness import ROOT, conformance, records, run

LAYERS = """
cases:
  - {id: lp, call: "torch.nn.functional.lp_pool1d(x, 1, 2)", input: {values: [[[-1, 4]]]}}
  - {id: large-lp, op: lp_pool, input: {shape: [1, 2, 40, 40], fill: negative}, params: {kernel: 2, p: 1}}
  - {id: inception, call: "torch.nn.AvgPool2d(3, 1, 1)(x)", input: {shape: [1, 2, 8, 8]}}
  - {id: unpadded, call: "torch.nn.AvgPool2d(2)(x)", input: {shape: [1, 2, 8, 8]}}
  - {id: ceil, call: "torch.nn.MaxPool1d(2, 2, 1, ceil_mode=True)(x)", input: {values: [[[1, 2, 3]]]}}
  - {id: invalid, op: max_pool, input: {shape: [1, 1, 4]}, params: {kernel: 2, stride: 0}, expect: {error: true}}
"""
MAX = "{id: a, op: max_pool, input: {values: [[[1, 2, 3]]]}, params: {kernel: 3}}"


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    folder = tmp_path_factory.mktemp("against")
    return folder, run(folder, LAYERS, "-tpaddle", "--against", "torch", "--strict")[0]


def test_each_case_gets_a_pair_and_a_shared_departure_agrees(held):
    folder, done = held
    assert done.returncode == 1, done.stderr
    pairs = {pair["case"]: pair for pair in records(folder / "out", "pair")}
    same = {"type": "pair", "case": "lp", "source": "torch", "target": "paddle", "agrees": True, "causes": []}
    assert pairs["lp"] == same
    assert [pair["agrees"] for pair in pairs.values()] == [True, True, True, True, False, None]
    assert "ceil_keeps_empty_window" in pairs["ceil"]["causes"]
    assert {
        found["nature"] for found in records(folder / "out", "result") if found["case"] == "lp" and found["causes"]
    } == {"convention"}


def test_the_summary_says_what_to_add_and_leaves_out_what_the_two_share(held):
    shown = held[1].stdout
    assert shown.startswith("paddle differs from torch in 1 of 5 cases")
    assert "paddle needs exclusive=False (1 case)" in shown
    assert "Not compared, as one side gave no answer: invalid." in shown
    assert "absolute value" not in shown
    assert (shown.count("to port"), shown.count("ceil, shown above")) == (1, 1)


def test_the_port_command_that_the_summary_offers_works(held):
    done = conformance(*shlex.split(re.search(r"to port +conformance (.*)", held[1].stdout)[1]))
    assert done.returncode == 0, done.stderr


@pytest.mark.accept
def test_the_port_command_for_a_convolution_gives_the_shape_of_its_weights(tmp_path):
    case = """
      id: short-kernel
      call: "jax.lax.conv_transpose(x, w, (3,), 'VALID')"
      input: {shape: [1, 4, 2]}
      weights: {shape: [2, 2, 3]}
    """
    summary = run(tmp_path, f"cases:\n    -{case}", "-ttorch", "--against", "jax")[0].stdout
    command = shlex.split(re.search(r"to port +conformance (.*)", summary)[1])
    assert command[-2:] == ["--weights", "2,2,3"]
    done = conformance(*command)
    assert done.returncode == 0, done.stderr


def test_a_stored_run_can_be_held_to_another_target_or_to_the_reference(held):
    def report(*arguments):
        return conformance("report", "out", *arguments, cwd=held[0])

    assert report("--format", "markdown", "--against", "paddle").stdout.startswith("# torch differs from paddle")
    assert "absolute value" in report("--format", "markdown", "--against", "reference").stdout
    (suite,) = junitparser.JUnitXml.fromstring(report("--format", "junit").stdout.encode())
    assert (suite.name, suite.tests, suite.failures, suite.skipped) == ("paddle", 6, 1, 1)
    unknown = report("--against", "trch")
    assert (unknown.returncode, 'Did you mean "torch"' in unknown.stderr) == (2, True)


def test_released_results_can_be_held_to_one_of_their_targets():
    stored = ROOT / "tests/fixtures/format1"
    source = records(stored, "run")[0]["targets"][0]
    done = conformance("report", stored / "results.jsonl", "--against", source)
    assert done.returncode == 0, done.stderr
    assert "do not say which arguments the calls needed" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["-ta=fake:mode=widens", "-tb=fake:mode=widens", "--strict"], 1),
        (["-ta=fake:mode=widens", "-tb=fake:mode=widens", "--strict", "--against", "a"], 0),
        (["-tfake", "--strict", "--against", "old=fake:mode=widens"], 1),
        (["-tfake", "--against", "old=fake:mode=widens"], 0),
        (["-tfake", "--strict", "--against", "reference"], 0),
        (["-tfake", "--against", "old=fake:mode=refuses_all"], 3),
        (["-tfake", "--against", "fake"], 2),
        (["-tfake", "--against", "fake:mode=widens"], 2),
        (["-tfake", "--against", "nonesuch"], 2),
    ],
)
def test_the_exit_status_follows_the_source(tmp_path, arguments, code):
    done, _ = run(tmp_path, MAX, *arguments)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("call", "needs"),
    [("AveragePooling2D(3, 1, 'same')", True), ("AveragePooling2D(3, 1, 'valid')", False)],
)
def test_a_match_that_rests_on_an_added_argument_does_not_read_as_no_difference(tmp_path, call, needs):
    case = f'{{id: a, call: "tf.keras.layers.{call}(x)", input: {{shape: [1, 5, 5, 2]}}}}'
    done, _ = run(tmp_path, case, "-ttorch")
    assert done.returncode == 0, done.stderr
    assert ("count_include_pad=False" in done.stdout.splitlines()[0]) is needs
    assert "transposes" in done.stdout.splitlines()[0]


def test_an_argument_that_the_original_spells_out_too_is_no_addition(tmp_path):
    cases = """
    - {id: a, call: "torch.nn.MaxPool2d(3, 2, 1)(x)", input: {shape: [1, 2, 8, 8]}}
    - {id: as-its-default, call: "torch.nn.MaxPool2d(2, 2)(x)", input: {shape: [1, 2, 8, 8]}}
    """
    done, _ = run(tmp_path, cases, "-ttorch", "-tonnxruntime")
    assert done.stdout.startswith("Every call made matches the reference")


def test_the_port_command_for_a_transposed_call_gives_the_shape_that_the_call_takes(tmp_path):
    case = "{id: a, op: max_pool, input: {shape: [1, 5, 2], layout: NWC}, params: {kernel: 2}}"
    done, _ = run(tmp_path, case, "-tfake:mode=widens", "--against", "torch")
    assert "--shape 1,2,5" in done.stdout


def test_a_layer_that_the_target_has_no_call_for_fails_a_strict_run(tmp_path):
    """The fake framework has pools, and no pad."""
    cases = f"- {MAX}\n- {{id: frame, op: pad, input: {{values: [1, 2]}}, params: {{pads: [[1, 1]]}}}}"
    done, _ = run(tmp_path, cases, "-tfake", "--against", "onnxruntime", "--strict")
    assert done.returncode == 1, done.stderr
    assert "but 1 case could not be compared" in " ".join(done.stdout.split("\n\n")[0].split())
    assert "pad: fake has no call for it (1 case)" in done.stdout


def test_passing_the_bias_is_no_added_argument_but_switching_it_off_is(tmp_path):
    cases = """
    - {id: with, call: "torch.nn.Conv1d(1, 1, 2)(x)", input: {shape: [1, 1, 4]}}
    - {id: without, call: "onnx.Conv(x, w)", input: {shape: [1, 1, 4]}, weights: {shape: [1, 1, 2]}}
    """
    run(tmp_path, cases, "-ttorch", "-tonnxruntime")
    needs = {(one["case"], one["api"]): one.get("needs") for one in records(tmp_path / "out", "result")}
    assert needs["with", "onnx.Conv"] is None
    assert needs["without", "torch.nn.Conv1d"] == {"bias": "bias=False"}
