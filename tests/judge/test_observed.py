"""The real frameworks on the cases whose behaviour was recorded by bare scripts."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml
from fakes.harness import ROOT, conformance, environment, records

from conformance.adapters.parameters import Flag
from conformance.casefile.load import load_cases
from conformance.judge.prepared import PreparedCase
from conformance.judge.routed import judge_for
from conformance.programs import catalog
from conformance.workers.planning import programs_for
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

FILES = [ROOT / "cases/observed.yaml", ROOT / "cases/guides.yaml"]
OBSERVED = yaml.safe_load(FILES[0].read_text())["cases"]
TARGETS = [name for name in catalog.BUILT_IN if name != "reference"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("observed")
    done = conformance("run", *FILES, "--out", out, *(f"-t{name}" for name in TARGETS))
    assert done.returncode == 0, done.stderr
    return records(out, "result")


def of(results, case, target):
    return [result for result in results if (result["case"], result["target"]) == (case, target)]


@pytest.mark.parametrize("case", OBSERVED, ids=lambda case: case["id"])
def test_a_framework_does_what_the_note_says(results, case):
    target, _, said = case["note"].split(" ", 2)
    (result,) = of(results, case["id"], target)
    verdict = {
        "agrees": "match",
        "raises": "rejected",
        "kills the process": "crash",
        "gives another answer each time the call is repeated": "unstable",
    }.get(said)
    if verdict:
        assert result["verdict"] == verdict
    elif said == "returns values that are not in the input":
        assert (result["verdict"], result["causes"]) == ("differs", ["reads_outside_input"])
        assert not set(result["output"]["values"]) <= set(np.ravel(case["input"]["values"]))
    else:
        numbers, _, causes = said.partition("; causes: ")
        assert result["verdict"] == "differs"
        assert result["causes"] == causes.split(", ") or not causes
        expected = [repr(float(number)) for number in re.findall(r"[^][, ]+", numbers.removeprefix("gives"))]
        assert [repr(float(number)) for number in result["output"]["values"]] == expected


def test_a_removed_api_names_its_replacement_which_runs_beside_it(results):
    removed, replacement = of(results, "fluid-adaptive-average", "paddle")
    assert (removed["api"], removed["verdict"]) == ("paddle.fluid.layers.adaptive_pool2d", "unsupported")
    assert (replacement["api"], replacement["verdict"]) == ("paddle.nn.functional.adaptive_avg_pool2d", "match")
    assert replacement["api"] in removed["reason"]


def test_a_refused_layout_is_retried_through_transposes(results):
    (result,) = [r for r in of(results, "guide-non-square", "mindspore") if r["api"] == "mindspore.nn.MaxPool2d"]
    assert (result["verdict"], result["via"], result["transposed"]) == ("match", "direct", True)


def test_a_case_with_conventions_runs_on_the_reference_alone(results):
    assert [result["target"] for result in results if result["case"] == "early-tvm-ceil-rule"] == ["reference"]


def test_onnx_at_opset_19_declares_a_shape_that_it_does_not_compute(tmp_path):
    (tmp_path / "case.yaml").write_text(
        "{id: a, op: max_pool, input: {shape: [1, 1, 5]}, params: {kernel: 2, padding: 1, ceil_mode: true}}"
    )
    conformance("run", tmp_path / "case.yaml", "-told=onnxruntime:opset=19", "-tnew=onnxruntime", "--out", tmp_path)
    (old,), (new,) = (of(records(tmp_path, "result"), "a", target) for target in ("old", "new"))
    assert (old["causes"], old["evidence"]["inferred_shape"]) == (["infers_other_shape"], [1, 1, 4])
    assert (old["output"]["shape"], new["verdict"]) == ([1, 1, 3], "match")
    (example,) = [finding["example"] for finding in records(tmp_path, "finding") if finding["target"] == "old"]
    quiet = environment(ORT_DISABLE_TELEMETRY="1")
    printed = subprocess.check_output([sys.executable, "-c", example["script"]], env=quiet, text=True)
    assert printed.splitlines()[-1] == example["reason"].replace(" before it ran:", "")


def test_a_shape_is_declared_for_the_weights_in_the_frameworks_own_order(tmp_path):
    # Keras holds these weights as 3 x 3 x 1 x 1. Read in that order, they would give three channels of 2 x 3.
    (tmp_path / "case.yaml").write_text(
        "{id: a, call: \"tf.keras.layers.Conv2DTranspose(1, 3, data_format='channels_first', use_bias=False)(x)\","
        " input: {shape: [1, 1, 2, 3]}}"
    )
    (case,) = load_cases([tmp_path / "case.yaml"])
    with session_for(parse_target("tvm")) as session:
        declared = [session.run(PreparedCase(case).request(one)).inferred for one in programs_for(session, case)]
    assert set(declared) == {(1, 1, 4, 5)}


def test_a_wrong_declaration_turns_a_match_into_a_difference(monkeypatch):
    api = catalog.framework("torch").by_name["torch.nn.functional.avg_pool1d"]
    wrong = Flag("count_include_pad", inverted=True, default=True)
    misdeclared = replace(api, parameters=api.parameters | {"count_include_pad": wrong})
    monkeypatch.setitem(catalog.framework("torch").by_name, api.name, misdeclared)
    (case,) = load_cases(FILES[:1], "torch-default-divisor")
    with session_for(parse_target("torch")) as session:
        (program,) = programs_for(session, case)
        judge = judge_for(session)
        result = judge.record(case, judge.judge(case, program))
    assert (result.verdict, result.causes) == ("differs", ["as_if count_include_pad=true"])
