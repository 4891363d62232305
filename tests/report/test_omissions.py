"""What is said of an added argument, held to what the framework does without it."""

import pytest
from fakes.harness import records, run

from conformance.report import comparison
from conformance.report.omissions import omission
from conformance.results.reading import read_results

CASES = """
- id: mean
  call: torch.nn.functional.avg_pool1d(x, 3, 2, 1)
  input: {values: [[[3, 6, 9, 12]]]}
- id: large
  call: torch.nn.functional.max_pool2d(x, 2)
  input: {shape: [1, 2, 16, 16]}
- id: without
  call: onnx.AveragePool(x, kernel_shape=[3], pads=[1, 1], strides=[2])
  input: {values: [[[3, 6, 9, 12]]]}
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("omissions")
    done, results = run(folder, CASES, "-t", "onnxruntime", "--against", "torch")
    assert done.returncode == 0, done.stderr
    [pair] = comparison.compare(read_results([folder / "out"]), "torch")
    return {addition.parameter: omission(addition) for addition in pair.additions}, results


def test_it_says_which_framework_does_what_with_the_numbers_that_both_really_give(ran):
    omissions, results = ran
    said = omissions["count_include_pad"]
    assert said.sentence == "By default torch counts padding in the average, and onnxruntime does not."
    assert str(said.call) == results["without", "onnxruntime"]["call"]
    assert said.answers.words == ("3 9", "4.5 9")
    assert results["without", "onnxruntime"]["output"]["values"] == [4.5, 9]


def test_a_default_that_changes_the_shape_shows_both_shapes(ran):
    said = ran[0]["stride"]
    assert said.sentence == "By default torch uses stride=[2,2] here, and onnxruntime uses stride=[1,1]."
    assert said.answers.words == ("shape [1, 2, 8, 8]", "shape [1, 2, 15, 15]")


def test_no_numbers_are_foretold_where_the_framework_has_a_rule_of_its_own(tmp_path):
    """TVM's default takes the even cell at a half: up from 1.5, like the definition, but down from 0.5."""
    cases = "- {id: a, op: resize, input: {shape: [1, 1, 2, 8]}, params: {size: [1, 2], rounding: round_prefer_floor}}"
    done, _ = run(tmp_path, cases, "-t", "tvm", "--against", "onnxruntime")
    assert "onnxruntime and tvm have other defaults for rounding." in done.stdout
    assert "by the definition" not in done.stdout


def test_a_call_that_is_refused_without_the_argument_is_shown_with_its_error(tmp_path):
    """MindSpore answers the first case without `pad_mode`, and takes `output_padding` only with it."""
    cases = """
- {id: plain, call: "torch.nn.ConvTranspose2d(1, 1, 3, 2, bias=False)(x)", input: {shape: [1, 1, 3, 3]}}
- {id: longer, call: "torch.nn.ConvTranspose2d(1, 1, 1, 2, 0, 1, bias=False)(x)", input: {shape: [1, 1, 3, 3]}}
"""
    run(tmp_path, cases, "-t", "mindspore", "--against", "torch")
    results = records(tmp_path / "out", "result")
    refusals = {one["case"]: one["refusals"] for one in results if one["target"] == "mindspore" and "refusals" in one}
    error = "ValueError: when output_padding is not zero, pad_mode must be 'pad'"
    assert {case: own["padding"] for case, own in refusals.items()} == {"longer": error}
    done, _ = run(tmp_path, cases, "-t", "mindspore", "--against", "torch", "-k", "longer")
    assert "mindspore refuses the call with its own default for padding." in done.stdout
    assert f"-> {error}" in done.stdout
    assert "by the definition" not in done.stdout
