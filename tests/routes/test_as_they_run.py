"""Faults that need a neighbour, another size or a runtime's own settings, on the real exporters and runtimes."""

import itertools
import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from fakes.harness import ROOT, conformance, records, run

from conformance.judge.routed import judge_for
from conformance.sweep import neighbours
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

OLD_RUNTIME = ROOT / ".venv-onnxruntime-1.17/bin/python"
FUSING = f"torch:route=onnx-legacy+onnxruntime,opset=17,runtime_python={OLD_RUNTIME}"
PAD_THEN_MAX = """
- id: stem
  calls: ["torch.nn.ZeroPad2d(1)(x)", "torch.nn.MaxPool2d(3, 2)(x)"]
  input: {values: [[[[-1, -2, -3, -4], [-5, -6, -7, -8], [-9, -10, -11, -12], [-13, -14, -15, -16]]]]}
  expect: {values: [0, 0, 0, -6]}
"""
ADAPTIVE = "- {id: head, call: torch.nn.AdaptiveAvgPool2d(2)(x), input: {shape: [1, 1, 4, 4]}}"


def outcome(result):
    return result["verdict"], result["causes"], result.get("blame")


def printed_by_the_script(folder):
    [finding] = records(folder / "out", "finding")
    done = subprocess.run([sys.executable, "-c", finding["example"]["script"]], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_pad_that_is_folded_into_a_max_pool_is_fused(tmp_path):
    done, found = run(
        tmp_path, PAD_THEN_MAX, "--strict", "-t", f"old={FUSING}", "-t", "new=torch:route=onnx-legacy+onnxruntime"
    )
    assert (done.returncode, outcome(found["stem", "old"])) == (1, ("differs", ["fused"], "runtime"))
    assert (found["stem", "old"]["output"]["values"], found["stem", "new"]["verdict"]) == ([-1, -2, -5, -6], "match")


def test_the_gate_sees_that_fusion_change_in_an_imported_model(tmp_path):
    graph = """g (float[1,1,4,4] x) => (float[1,1,2,2] y) <int64[8] p = {0,0,1,1,0,0,1,1}> {
        a = Pad(x, p)
        y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = [0, 0, 0, 0]> (a) }"""
    (tmp_path / "net.onnxtxt").write_text(f'<ir_version: 8, opset_import: ["": 17]> {graph}', "utf-8-sig")
    assert conformance("import", "net.onnxtxt", "--out", "layers.yaml", cwd=tmp_path).returncode == 0
    gate = ("layers.yaml", "--baseline", "baseline.toml", "-t")
    assert conformance("baseline", *gate, f"onnxruntime:python={OLD_RUNTIME}", cwd=tmp_path).returncode == 0
    assert conformance("check", *gate, "onnxruntime", "--out", "out", cwd=tmp_path).returncode == 1
    changes = [change for change in records(tmp_path / "out", "change") if change.get("case") and change["fails"]]
    assert [(change["kind"], change["case"], change["causes"]) for change in changes] == [
        ("fixed", "net/a+y", ["fused"])
    ]


def test_a_port_keeps_apart_what_a_route_would_fuse(tmp_path):
    (tmp_path / "cases.yaml").write_text(PAD_THEN_MAX)
    done = conformance("port", "cases.yaml", "--to", FUSING, "--format=json", "--out", "layers.py", cwd=tmp_path)
    [port] = json.loads(done.stdout)["ports"]
    assert (done.returncode, port["verified"], port["obvious"]) == (0, True, "wrong")
    program = f"""
import layers, subprocess, torch
class Model(torch.nn.Module):
    def forward(self, x):
        return layers.LAYERS["stem"]()(x)
torch.onnx.export(Model(), (torch.ones(1, 1, 4, 4),), "net.onnx", dynamo=False, opset_version=17, input_names=["x"])
subprocess.run([{str(OLD_RUNTIME)!r}, "-c", '''
import numpy as np, onnxruntime
x = -np.arange(1, 17, dtype="float32").reshape(1, 1, 4, 4)
print(onnxruntime.InferenceSession("net.onnx").run(None, dict(x=x))[0].ravel().tolist())'''])
"""
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "[0.0, 0.0, 0.0, -6.0]\n", ran.stderr


def test_openvino_loses_a_pad_before_a_same_convolution_whatever_its_precision(tmp_path):
    cases = """
- id: pair
  calls: ["torch.nn.ZeroPad2d((1, 1, 0, 0))(x)", "torch.nn.Conv2d(1, 1, (1, 3), padding='same', bias=False)(x)"]
  input: {values: [[[[1, 2, 4]]]]}
  weights: {values: [[[[1, 1, 1]]]]}
  expect: {values: [1, 3, 7, 6, 4]}
"""
    result = run(tmp_path, cases, "-t", "r=torch:route=openvino")[1]["pair", "r"]
    assert (result["causes"][0], result["output"]["values"]) == ("fused", [3, 7, 6])


def test_an_adaptive_pool_keeps_its_examples_window_unless_only_fixed_sizes_are_asked_for(tmp_path):
    route = "torch:route=onnx+onnxruntime"
    _, found = run(tmp_path, ADAPTIVE, "-t", f"both={route}", "-t", f"fixed={route},sizes=fixed")
    assert outcome(found["head", "both"]) == ("differs", ["fixed_at_export"], "export")
    assert (found["head", "fixed"]["verdict"], "other_sizes" in found["head", "fixed"]) == ("match", False)
    expected, actual = printed_by_the_script(tmp_path).splitlines()
    assert ("(1, 1, 2, 2)" in expected, "(1, 1, 4, 4)" in actual) == (True, True)


@pytest.mark.parametrize(("kind", "right"), [("Avg", [7, 10, 25, 28]), ("Max", [14, 17, 32, 35])])
def test_the_port_of_an_adaptive_pool_is_right_when_it_is_exported_with_open_sizes(kind, right, tmp_path):
    call = (f"torch.nn.Adaptive{kind}Pool2d(2)", "--shape", "1,1,4,4")
    port = json.loads(conformance("port", *call, "--to", "torch:route=onnx-legacy+onnxruntime", "--format=json").stdout)
    assert (port["verified"], port["holds_for"]) == (True, "all")
    exporting = """
class Model(torch.nn.Module):
    def forward(self, x):
        return ported(x)
sizes = {"input_names": ["x"], "dynamic_axes": {"x": [2, 3]}}
torch.onnx.export(Model(), (torch.ones(1, 1, 4, 4),), "net.onnx", dynamo=False, **sizes)
"""
    subprocess.run([sys.executable, "-c", port["code"] + exporting], cwd=tmp_path, capture_output=True, check=True)
    onnx.checker.check_model(tmp_path / "net.onnx")
    x = np.arange(36, dtype="float32").reshape(1, 1, 6, 6)
    assert onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, {"x": x})[0].ravel().tolist() == right


def test_openvino_runs_at_its_own_precision_and_says_how_to_stop_that(tmp_path):
    cases = "- {id: conv, op: conv, input: {shape: [1, 16, 8, 8]}, weights: {shape: [8, 16, 3, 3]}}"
    _, found = run(
        tmp_path, cases, "-t", "own=onnx:route=openvino", "-t", "exact=onnx:route=openvino,precision=float32"
    )
    hints = {
        one["name"]: one.get("settings", {}).get("INFERENCE_PRECISION_HINT")
        for one in records(tmp_path / "out", "target")
    }
    assert (hints["exact"], found["conv", "exact"]["verdict"]) == ("f32", "match")
    # It goes by the processor.
    lowers = hints["own"] != "f32"
    assert found["conv", "own"]["causes"] == ["lower_precision"] * lowers
    assert ("INFERENCE_PRECISION_HINT=f32" in found["conv", "own"].get("reason", "")) == lowers


def test_tensorflow_without_keys_is_as_its_users_get_it_and_takes_listed_widths(tmp_path):
    cases = """
- id: cropped
  call: tf.nn.conv2d_transpose(x, w, [1, 1, 3, 1], [1, 2], [[0, 0], [0, 0], [2, 0], [0, 0]])
  input: {values: [[[[1], [10]]]]}
  weights: {values: [[[[1]], [[2]], [[3]]]]}
  expect: {values: [13, 20, 30]}
"""
    _, found = run(tmp_path, cases, "-t", "tensorflow", TF_ENABLE_ONEDNN_OPTS="1")
    assert {result["verdict"] for result in found.values()} == {"match"}
    [target] = (one for one in records(tmp_path / "out", "target") if one["name"] == "tensorflow")
    assert (target["mode"], target["settings"]) == ("default", {"oneDNN": "on"})


def test_the_chains_that_a_sweep_draws_show_the_fusion():
    with session_for(parse_target(FUSING)) as session:
        judge, drawn = judge_for(session), itertools.islice(neighbours.drawn_cases(session, seed=0), 120)
        pairs = (case for case in drawn if [link.op for link in case.links] == ["pad", "max_pool"])
        found = next(filter(None, (neighbours.judged(judge, case) for case in pairs)))
    assert ([cause.name for cause in found.causes], found.blame) == (["fused"], "runtime")


@pytest.mark.parametrize("target", ["mindspore", "onnxruntime"])
def test_a_chain_runs_on_a_framework_of_the_other_layout(target, tmp_path):
    calls = [f"tf.keras.layers.{layer}(x)" for layer in ("ZeroPadding2D(1)", "Conv2D(2, 3, 2)", "Conv2D(3, 1)")]
    _, found = run(tmp_path, json.dumps({"id": "a", "calls": calls, "input": {"shape": [1, 8, 8, 2]}}), "-t", target)
    assert found["a", target]["verdict"] == "match"


@pytest.mark.accept
def test_the_memory_format_of_a_case_reaches_the_compiler(tmp_path):
    case = {"call": "torch.nn.AdaptiveMaxPool3d((2, 2, 3))(x)", "input": {"shape": [1, 3, 4, 4, 6]}, "dy": True}
    cases = [case | {"id": "plain"}, case | {"id": "last", "memory_format": "channels_last"}]
    _, found = run(tmp_path, json.dumps(cases), "-t", "r=torch:route=compile")
    assert [found[name, "r"]["causes"] for name in ("plain", "last")] == [[], ["not_adjoint"]]
