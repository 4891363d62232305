"""Quantised cases on the real runtimes, from a file that was written, imported or captured."""

import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
import yaml
from fakes.harness import ROOT, conformance, records, run

CASES = """
defaults: {op: avg_pool, quantized: {dtype: uint8, scale: 1, zero_point: 3}}
cases:
  - {id: half, params: {kernel: [1, 2]}, input: {values: [[[[10, 21, 30, 63]]]]}}
  - {id: border, params: {kernel: 3, stride: 2, padding: 1}, input: {shape: [1, 1, 3, 3], fill: 90}}
  - id: overhang
    params: {kernel: [1, 3], stride: 2, ceil_mode: true, count_include_pad: true}
    input: {values: [[[[0, 0, 0, 0]]]]}
  - {id: indices, op: max_pool, params: {kernel: 2, indices: tensor}, input: {shape: [1, 1, 4, 4]}}
"""
HALVES = ["rounds_halves_otherwise"]
HEAD = '<ir_version: 9, opset_import: ["" : 19, "com.microsoft" : 1]>\n'


def outcome(result):
    return result["verdict"], result["causes"], result["output"]["values"]


@pytest.fixture(scope="module")
def on_onnxruntime(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnxruntime")
    run(folder, CASES, "-t", "onnxruntime", "-t", "plain=onnxruntime:mode=unoptimized")
    return folder, {(one["case"], one["target"], one["api"]): one for one in records(folder / "out", "result")}


def test_onnx_runtimes_integer_kernel_rounds_halves_otherwise(on_onnxruntime):
    _, results = on_onnxruntime
    assert outcome(results["half", "plain", "onnx.AveragePool"]) == ("match", [], [16, 46])
    for api in ("onnx.AveragePool", "com.microsoft.QLinearAveragePool"):
        assert outcome(results["half", "onnxruntime", api]) == ("differs", HALVES, [15, 47])
    assert results["indices", "onnxruntime", "onnx.MaxPool"]["verdict"] == "match"


def test_a_wrong_divisor_that_the_cases_own_numbers_hide_is_no_matter_of_halves(on_onnxruntime):
    _, results = on_onnxruntime
    assert results["overhang", "onnxruntime", "onnx.AveragePool"]["causes"][0] == "ceil_divides_by_kernel"
    assert results["overhang", "plain", "onnx.AveragePool"]["verdict"] == "match"


def test_a_findings_script_runs_alone(on_onnxruntime):
    examples = [finding["example"] for finding in records(on_onnxruntime[0] / "out", "finding")]
    assert examples
    for example in examples:
        done = subprocess.run([sys.executable, "-c", example["script"]], capture_output=True, text=True)
        printed = yaml.safe_load(done.stdout[done.stdout.index("[") :])
        assert np.ravel(printed).tolist() == example["actual"]["values"] != example["expected"]["values"]


def test_qnnpack_counts_the_padding_that_it_was_told_to_leave_out(tmp_path):
    _, results = run(tmp_path, CASES, "-k", "border", "-t", "torch", "-t", "phone=torch:engine=qnnpack")
    assert outcome(results["border", "torch"]) == ("match", [], [90] * 4)
    assert outcome(results["border", "phone"]) == ("differs", ["as_if count_include_pad=true"], [40] * 4)
    assert {one["name"]: one.get("settings") for one in records(tmp_path / "out", "target")}["phone"] == {
        "engine": "qnnpack"
    }


def test_litert_computes_on_the_integers_and_a_framework_without_such_kernels_says_so(tmp_path):
    call = "id: half\ncall: tf.nn.avg_pool2d(x, (1, 2), (1, 2), 'VALID')\nquantized: {dtype: uint8, scale: 1}\n"
    source = call + "input: {shape: [1, 1, 4, 1], values: [10, 21, 30, 63]}"
    _, results = run(tmp_path, source, "-t", "tensorflow:route=litert", "-t", "tvm")
    assert outcome(results["half", "tensorflow+litert"]) == ("differs", HALVES, [15, 46])
    assert results["half", "tvm"]["verdict"] == "unsupported"


def test_the_gate_sees_a_kernel_start_to_round_halves_otherwise_on_a_probe(tmp_path):
    (tmp_path / "cases.yaml").write_text(CASES.replace("10, 21, 30, 63", "10, 20, 30, 60").split("  - {id: border")[0])
    gate = ("cases.yaml", "--baseline", "baseline.toml", "-t")
    assert conformance("baseline", *gate, "onnx=onnx:route=evaluator", cwd=tmp_path).returncode == 0
    assert conformance("check", *gate, "onnx=onnx:route=evaluator", cwd=tmp_path).returncode == 0
    checked = conformance("check", *gate, "onnx=onnxruntime", cwd=tmp_path)
    assert checked.returncode == 1, checked.stdout + checked.stderr
    assert "every step of the grid" in " ".join(checked.stdout.split())


def imported(folder, graph):
    onnx.save(onnx.parser.parse_model(HEAD + graph), folder / "m.onnx")
    done = conformance("import", "m.onnx", "--out", "cases.yaml", cwd=folder)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load((folder / "cases.yaml").read_text())


def test_a_qdq_model_is_imported_with_its_grids_and_is_not_ported_as_floats(tmp_path):
    file = imported(
        tmp_path,
        """g (float[1,1,1,4] x) => (float[1,1,1,2] y) <float s = {1.0}, uint8 z = {3}> {
        a = QuantizeLinear(x, s, z) b = DequantizeLinear(a, s, z)
        c = AveragePool <kernel_shape = [1, 2], strides = [1, 2]> (b)
        d = QuantizeLinear(c, s, z) y = DequantizeLinear(d, s, z) }""",
    )
    assert [case["quantized"] for case in file["cases"]] == [{"dtype": "uint8", "scale": 1, "zero_point": 3}]
    assert "left_out" not in file
    ported = conformance("port", "cases.yaml", "--to", "onnxruntime", cwd=tmp_path)
    assert ported.returncode == 1 and "the case is quantised" in " ".join((ported.stdout + ported.stderr).split())


def test_a_qoperator_model_is_imported_with_its_grids_and_without_its_convolution(tmp_path):
    file = imported(
        tmp_path,
        """g (float[1,1,6,6] x) => (y) <float s = {0.5}, uint8 z = {3}, float t = {0.25}, uint8 u = {10},
            uint8[2,1,1,1] w = {1, 2}, int64[8] widths = {0, 0, 1, 1, 0, 0, 1, 1}> {
        a = QuantizeLinear(x, s, z)
        [conv] b = QLinearConv(a, s, z, w, s, z, t, u)
        [pad] c = Pad(b, widths)
        [max] d = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (c)
        [mean] e = com.microsoft.QLinearGlobalAveragePool(d, t, u, s, z)
        y = DequantizeLinear(e, s, z) }""",
    )
    cases, inner = {case["id"]: case for case in file["cases"]}, {"dtype": "uint8", "scale": 0.25, "zero_point": 10}
    assert file["left_out"] == ["conv: it is a quantised convolution, which is out of scope"]
    assert "constant_value=-2.5" in cases["m/pad"]["call"]  # It pads with the integer 0.
    assert (cases["m/max"]["quantized"], cases["m/max"]["input"]["shape"]) == (inner, [1, 2, 8, 8])
    assert cases["m/mean"]["quantized"] == inner | {"output_scale": 0.5, "output_zero_point": 3}
    assert cases["m/pad+max+mean"]["quantized"] == cases["m/mean"]["quantized"]


def test_capture_reads_the_grids_of_pytorchs_tensors_and_lists_its_convolutions(tmp_path):
    program = ROOT / "tests/capture/programs/torch_quantized.py"
    assert conformance("capture", "--out", "cases.yaml", "--", sys.executable, program, cwd=tmp_path).returncode == 0
    file = yaml.safe_load((tmp_path / "cases.yaml").read_text())
    grids = {case["id"]: case["quantized"] for case in file["cases"]}
    assert grids.keys() == {"Net/pad", "Net/pool", "Net/pad+pool", "Net/max_pool2d", "torch_quantized/mean"}
    assert grids["torch_quantized/mean"] == {"dtype": "int8", "scale": 0.5, "zero_point": -3}
    assert grids["Net/pool"]["scale"] == pytest.approx(12.7 / 127, rel=1e-3)
    assert ["Quantised convolutions are out of scope" in sentence for sentence in file["left_out"]] == [True, True]


def test_a_sweep_finds_qnnpacks_divisor():
    from conformance.judge.routed import judge_for
    from conformance.sweep import quantized
    from conformance.workers.starting import session_for
    from conformance.workers.targets import parse_target

    with session_for(parse_target("torch:engine=qnnpack")) as session:
        judge, drawn = judge_for(session), zip(range(4000), quantized.drawn_cases(session, 0), strict=False)
        found = (quantized.judged(judge, case) for _, case in drawn if case.op == "avg_pool")
        assert any(one.causes and one.causes[0].topic == "as_if count_include_pad" for one in filter(None, found))
