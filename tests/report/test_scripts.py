"""Each script in a run's report, in a new process with nothing added, against what the report shows beside it."""

import json
import math
import re
import sys

import pytest
from fakes.harness import ROOT, conformance, records, run
from msgspec.structs import replace
from report.shown_calls import shown_calls, untrue
from sweep.confirming import unconfirmed

from conformance.programs import catalog
from conformance.programs.scripts import SPELT_CELLS
from conformance.results.reading import read_results
from conformance.workers.recorded import installation_of, script_of

SAMPLE = """
cases:
  - id: late-error
    call: "mindspore.ops.max_unpool1d(x, indices, kernel_size=1, stride=1)"
    input: {values: [[[1, 2]]]}
    indices: {values: [[[0, 4]]]}
    expect: {error: true}
  - {id: unreflected, call: "mindspore.numpy.pad(x, (0, 1), 'reflect')", input: {values: [1, 2]}, dy: true}
"""
BETWEEN_TWO = """
cases:
  - {id: counted, call: "torch.nn.functional.avg_pool1d(x, 3, 2, 1)", input: {values: [[[3, 6, 9, 12]]]}}
  - {id: tie, op: max_pool, input: {values: [[[5, 5]]]}, params: {kernel: 2}, dy: {values: [[[7]]]}}
  - {id: positive, op: lp_pool, input: {values: [[[3]]]}, params: {kernel: 1, p: 1}}
"""
ON_A_ROUTE = """
cases:
  - {id: counted, call: "torch.nn.functional.avg_pool1d(x, 3, 2, 1)", input: {values: [[[3, 6, 9, 12]]]}}
  - {id: last, op: avg_pool, input: {shape: [1, 3, 2], layout: channels_last}, params: {kernel: 3, padding: 1}}
  - {id: where, op: max_pool, input: {values: [[[1, 5, 2, 0]]]}, params: {kernel: 2, stride: 2, indices: true}}
"""


def test_an_erratic_fault_and_a_wrong_gradient_show_in_their_scripts(tmp_path):
    done, _ = run(tmp_path, SAMPLE, "-tmindspore")
    assert done.returncode == 0, done.stderr
    findings = records(tmp_path / "out", "finding")
    assert [(one["verdict"], one["causes"]) for one in findings] == [("unstable", []), ("differs", ["not_adjoint"])]
    assert unconfirmed(findings, tmp_path) == {}


@pytest.fixture(scope="module")
def between_two(tmp_path_factory):
    """The folder of a run, and the calls on its page."""
    folder = tmp_path_factory.mktemp("calls")
    done, _ = run(folder, BETWEEN_TWO, "-tonnxruntime", "--against", "torch")
    assert done.returncode == 0, done.stderr
    return folder / "out", shown_calls(folder / "out/index.html")


def test_the_script_under_a_call_prints_what_stands_beside_the_call(between_two, tmp_path):
    calls = between_two[1]
    words = {call.words for call in calls}
    # A default, the call without it, a gradient, and a cell that only a probe shows.
    assert {"3 9", "4.5 9 (by the definition)", "gradient of the input: 7 0"} <= words
    assert any("at [0, 0, 0], given" in one for one in words)
    assert any(call.original for call in calls)
    assert untrue(calls, tmp_path) == []


def test_a_script_that_prints_other_numbers_is_noticed(between_two, tmp_path):
    without = next(call for call in between_two[1] if call.words.startswith("4.5 9"))
    advised = next(call for call in between_two[1] if call.original and "count_include_pad=1" in call.script)
    wrong = [without._replace(words="3 9"), advised._replace(script=without.script)]
    assert [call for call, _ in untrue(wrong, tmp_path)] == wrong


def test_a_call_that_cannot_be_made_again_as_it_was_has_no_script(between_two):
    results = read_results([between_two[0]])
    result = next(one for one in results.results if (one.case, one.target) == ("counted", "onnxruntime"))
    installed, case = installation_of(results.targets["onnxruntime"]), results.cases["counted"]
    assert script_of(installed, case, result)
    assert script_of(installed, case, replace(result, call=result.call.replace("pad=1", "pad=0"))) == ""
    assert script_of(installed, replace(case, input={**case.input, "file": "x.npy"}), result) == ""
    assert script_of(installed, replace(case, input={"shape": [1, 1, 1 << 30]}), result) == ""
    assert installation_of(replace(results.targets["onnxruntime"], spelling="unknown")) is None


def test_a_stored_target_is_spelt_without_its_interpreter(tmp_path):
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (tmp_path / "python").chmod(0o755)
    run(tmp_path, BETWEEN_TWO, "-k", "counted", "-t", f"old=onnxruntime:opset=19,python={tmp_path / 'python'}")
    stored = {one["name"]: one.get("spelling") for one in records(tmp_path / "out", "target")}
    assert stored["old"] == "old=onnxruntime:device=cpu,mode=optimized,opset=19"


@pytest.mark.accept
@pytest.mark.parametrize("route", ["torch:route=onnx+onnxruntime", "onnxruntime:route=openvino"])
def test_a_call_on_a_route_has_a_script_that_takes_the_route(route, tmp_path):
    done, _ = run(tmp_path, ON_A_ROUTE, "-t", route, "-t", "jax")
    assert done.returncode == 0, done.stderr
    calls = [call for call in shown_calls(tmp_path / "out/index.html") if "def load(" in call.script]
    assert len(calls) >= 3
    assert untrue(calls, tmp_path) == []


@pytest.mark.accept
def test_every_script_in_the_report_of_the_built_in_cases_prints_what_the_page_shows(tmp_path):
    targets, out = [name for name in catalog.BUILT_IN if name != "reference"], tmp_path / "out"
    done = conformance("run", ROOT / "cases", *(f"-t{name}" for name in targets), "--out", out)
    assert done.returncode == 0, done.stderr
    findings, page = records(out, "finding"), (out / "index.html").read_text()
    assert {one["target"] for one in findings} == set(targets)
    assert [one["id"] for one in findings if not one.get("example", {}).get("script")] == []
    assert page.count('class="comparison card"') == len(targets) * (len(targets) - 1)
    entries = page.split('<div class="gap ')[1:]
    lacking = [entry for entry in entries if re.search('<dd><code>[^<]+</code><span class="gives', entry)]
    for given in (re.search("<dt>Input</dt><dd><code>(.*?)</code>", entry)[1] for entry in lacking):
        assert max(math.prod(json.loads(shape)) for shape in re.findall(r"\[.*?\]", given)) > SPELT_CELLS, given
    assert "<dt>Call</dt><dd>" not in page
    assert (untrue(shown_calls(out / "index.html"), tmp_path), unconfirmed(findings, tmp_path)) == ([], {})
