"""Exports, and the files that come of them, on the real exporters and runtimes."""

import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from fakes.harness import conformance, environment
from junitparser import JUnitXml
from models.comparisons import LEGACY, OLD_RUNTIME, PROGRAMS, agreeing, compare, compared, parting

SMALL = ("--shape", "1,3,16,16")
CEIL_AVERAGE = """
<ir_version: 9, opset_import: ["" : 19]>
net (float[N, 2, H, W] x) => (float[N, 2, A, B] y) {
    r = Relu(x)
    [transition] p = AveragePool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1, count_include_pad = 1> (r)
    y = Sigmoid(p)
}"""
PADDED_MAX = """
<ir_version: 8, opset_import: ["" : 17]>
net (float[1, 1, 4, 4] x) => (float[1, 1, 2, 2] y) <int64[8] widths = {0, 0, 1, 1, 0, 0, 1, 1}> {
    [pad] p = Pad(x, widths)
    [pool] y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = [0, 0, 0, 0]> (p)
}"""

TWO_HEADS = """
<ir_version: 8, opset_import: ["" : 17]>
net (float[1, 4] x) => (float[1, 4] boxes, float[1, 4] scores) { boxes = Relu(x) scores = Sigmoid(x) }"""
ONE_HEAD = """
<ir_version: 8, opset_import: ["" : 17]>
net (float[1, 4] x) => (float[1, 4] boxes) { boxes = Relu(x) }"""

BOXES_AND_SCORES = """
<ir_version: 8, opset_import: ["" : 17]>
net (float[1, 8, 3] x) => (float[1, 8, 3] y) <float[3] k = {4000, 4000, 1}> { s = Sigmoid(x) y = Mul(s, k) }"""

ACTIVATED = """
<ir_version: 9, opset_import: ["" : 20]>
net (float[1, {rows}, 3] x) => (float[1, {rows}, 3] y) {{
    b = Constant <value = float[3] {{32, 0, {shift}}}> () k = Constant <value = float[3] {{640, 1, {last}}}> ()
    z = Add(x, b) {layer} y = Mul(s, k)
}}"""

ALL_BACKGROUND = """
<ir_version: 9, opset_import: ["" : 19]>
net (float[1, 1, 16, 16] x) => (float[1, 1, 16, 16] y) {{
    [pool] p = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = {counts_padding}> (x)
    b = Constant <value = float {{{shift}}}> () z = Add(p, b) y = Sigmoid(z)
}}"""

LABELLED = """
<ir_version: 8, opset_import: ["" : 17]>
net (float x) => (string label, float y) <string[2] words = {"no", "yes"}> {
    y = Relu(x) is_set = Cast <to = 9> (y) place = Cast <to = 7> (is_set) label = Gather(words, place)
}"""


def saved(folder, source, name="net.onnx"):
    onnx.save(onnx.parser.parse_model(source), folder / name)


def test_a_pad_that_a_runtime_fuses_wrongly_is_found_and_mended():
    route = f"{LEGACY},opset=17,runtime_python={OLD_RUNTIME}"
    first = parting("broken_exports.py:pad_then_max", "--shape=1,1,4,4", "-t", route)
    assert (first["source_layers"], first["causes"], first["blame"]) == (["0", "1"], ["fused"], "runtime")
    assert "torch.cat" in first["write"]
    assert "calls:" in first["case"] and "InferenceSession" in first["script"]


def test_a_kernel_that_follows_the_size_is_frozen_and_a_global_pool_is_offered():
    [comparison] = compared("broken_exports.py:kernel_from_the_size", "--shape=1,1,4,4", "-t", LEGACY, status=1)
    first = comparison["first"]
    assert comparison["shapes"] == [[1, 1, 4, 4], first["shape"]]
    assert (first["source_layers"], first["causes"], first["blame"]) == (["1"], ["fixed_at_export"], "export")
    assert "adaptive_avg_pool2d" in first["write"].lower().replace("adaptiveavgpool", "adaptive_avg_pool")
    assert first["source"][0]["origin"].startswith("broken_exports.py:")


def test_an_upgrade_is_compared_at_the_sizes_where_it_matters_and_the_old_runtime_is_blamed(tmp_path):
    saved(tmp_path, CEIL_AVERAGE)
    upgrade = ("net.onnx", "--shape=1,2,8,8", "-t", f"old=onnxruntime:python={OLD_RUNTIME}", "-t", "onnxruntime")
    done = compare(*upgrade, "--out=out", cwd=tmp_path, GITHUB_STEP_SUMMARY=str(tmp_path / "step.md"))
    said = " ".join(done.stdout.split())
    assert done.returncode == 1, done.stderr
    assert "They part at 1x2x9x9. They agree at 1x2x8x8." in said
    assert "1. transition (ceil_divides_by_kernel)" in said and "the source's runtime departs" in said
    assert JUnitXml.fromfile(str(tmp_path / "out/junit.xml")).failures == 1
    assert "ceil_divides_by_kernel" in (tmp_path / "step.md").read_text()
    assert (tmp_path / "out/index.html").read_text().count("<figure>") == 2
    assert agreeing(*upgrade, "--sizes=fixed", cwd=tmp_path)["shapes"] == [[1, 2, 8, 8]]


def test_a_runtime_is_held_to_the_definition(tmp_path):
    saved(tmp_path, PADDED_MAX)
    old = f"onnxruntime:python={OLD_RUNTIME}"
    [comparison] = compared("net.onnx", "-t", old, status=1, cwd=tmp_path)
    assert (comparison["source"], comparison["first"]["target_layers"]) == ("onnx", ["pad", "pool"])
    assert (comparison["first"]["causes"], comparison["first"]["blame"]) == (["fused"], "runtime")
    assert agreeing("net.onnx", cwd=tmp_path)["target"] == "onnxruntime"


def test_gradients_that_a_file_cannot_give_are_not_compared(tmp_path):
    saved(tmp_path, PADDED_MAX)
    [comparison] = compared("net.onnx", "--gradients", status=3, cwd=tmp_path)
    assert (comparison["agrees"], comparison["gradients"]) == (None, "unchecked")
    assert comparison["reason"].startswith("The outputs agree, but the gradients were not compared")


def test_a_file_that_lacks_one_of_the_sources_outputs_differs(tmp_path):
    saved(tmp_path, TWO_HEADS)
    saved(tmp_path, ONE_HEAD, "other.onnx")
    assert parting("net.onnx", "other.onnx", cwd=tmp_path)["summary"] == "The target lacks the source's output scores."


def test_scores_that_are_off_beside_large_boxes_differ_and_their_channel_is_named(tmp_path):
    saved(tmp_path, BOXES_AND_SCORES)
    saved(tmp_path, BOXES_AND_SCORES.replace("4000, 1}", "4000, 0.95}"), "other.onnx")
    [comparison] = compared("net.onnx", "other.onnx", status=1, cwd=tmp_path)
    assert "index 2 of axis 2" in comparison["first"]["summary"]
    assert comparison["limit"] < comparison["difference"] < 0.05
    agreeing("net.onnx", cwd=tmp_path)


@pytest.mark.parametrize(
    ("layer", "rows", "shift", "right", "wrong"),
    [
        ("s = Identity(z)", 1, 0, 1e-12, 0),
        ("s = Sigmoid(z)", 8, 0, 1e-8, 0.99e-8),
        ("s = Sigmoid(z)", 1, -9, 1, 0.5),
    ],
)
def test_a_channel_of_tiny_numbers_cannot_be_wrong_unseen(tmp_path, layer, rows, shift, right, wrong):
    for name, last in (("net.onnx", right), ("other.onnx", wrong)):
        saved(tmp_path, ACTIVATED.format(layer=layer, rows=rows, shift=shift, last=last), name)
    assert "index 2 of axis 2" in parting("net.onnx", "other.onnx", cwd=tmp_path)["summary"]
    agreeing("net.onnx", cwd=tmp_path)


@pytest.mark.parametrize(
    ("layer", "shift"), [("s = Sigmoid(z)", -16), ("g = Sigmoid(z) s = Mul(z, g)", -16), ("s = Gelu(z)", -7)]
)
def test_a_channel_in_the_tail_of_a_function_that_the_runtime_approximates_agrees(tmp_path, layer, shift):
    saved(tmp_path, ACTIVATED.format(layer=layer, rows=32, shift=shift, last=1))
    agreeing("net.onnx", cwd=tmp_path)


@pytest.mark.parametrize("shift", [-9, -25])
def test_an_output_wholly_in_a_sigmoids_tail_is_no_fault_and_hides_none_before_it(tmp_path, shift):
    saved(tmp_path, ALL_BACKGROUND.format(shift=shift, counts_padding=0))
    saved(tmp_path, ALL_BACKGROUND.format(shift=shift, counts_padding=1), "other.onnx")
    done = compare("net.onnx", cwd=tmp_path)
    assert (done.returncode, "sigmoid's tail" in " ".join(done.stdout.split())) == (3, True), done.stdout
    assert parting("net.onnx", "other.onnx", cwd=tmp_path)["source_layers"] == ["pool"]


def test_labels_that_are_words_are_compared_and_an_input_may_be_a_scalar(tmp_path):
    saved(tmp_path, LABELLED)
    saved(tmp_path, LABELLED.replace('"no", "yes"', '"yes", "no"'), "other.onnx")
    np.savez(tmp_path / "x.npz", np.float32(0.5))
    parting("net.onnx", "other.onnx", "--input=x.npz", cwd=tmp_path)
    agreeing("net.onnx", "--input=x.npz", cwd=tmp_path)


def test_inputs_of_whole_numbers_go_by_name_and_a_dictionary_comes_back(tmp_path):
    np.savez(tmp_path / "tokens.npz", mask=np.array([[1] * 9 + [0] * 3]), tokens=3 * np.arange(12)[None])
    first = parting("odd_nets.py:Tagger", "odd_nets.py:tagger_with_tanh", "--input", tmp_path / "tokens.npz")
    assert (first["source_layers"], first["causes"]) == (["gelu"], ["other_layer"])
    assert first["target"][0]["what"] == "gelu(approximate='tanh')"
    assert first["target"][0]["origin"].startswith("odd_nets.py:")


def test_a_model_that_draws_its_own_weights_gets_the_same_on_both_sides():
    comparison = agreeing("odd_nets.py:unseeded", "--shape=1,4,8,8", "-t", LEGACY, "--sizes=20..40")
    assert {20, 40} <= {size for shape in comparison["shapes"] for size in shape[2:]}
    assert [2, 4, 8, 8] in comparison["shapes"]


@pytest.mark.accept
@pytest.mark.parametrize("route", ["openvino", "onnx-legacy+openvino"])
def test_the_pad_that_openvino_loses_is_found(route):
    first = parting("broken_exports.py:pad_then_same_convolution", "--shape=1,1,1,3", f"-ttorch:route={route}")
    assert (first["source_layers"], first["causes"]) == (["0", "1"], ["fused"])


@pytest.mark.accept
def test_an_adaptive_pool_is_frozen_and_its_case_fails_alone(tmp_path):
    route = "torch:route=onnx+onnxruntime"
    first = parting("broken_exports.py:adaptive_head", "--shape=1,1,4,4", "-t", route)
    assert (first["source_layers"], first["causes"]) == (["0"], ["fixed_at_export"])
    assert first["verified"].endswith("at all sizes.") and "torch.where" in first["write"]
    (tmp_path / "case.yaml").write_text(first["case"])
    assert conformance("run", "case.yaml", "--strict", "-t", route, cwd=tmp_path).returncode == 1


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for framework in ("torch", "keras"):
        command = [sys.executable, PROGRAMS / "save_files.py", framework]
        subprocess.run(command, cwd=folder, env=environment(), check=True, capture_output=True)
    return folder


@pytest.mark.accept
@pytest.mark.parametrize("file", ["net.keras", "net.pt2", "net.tflite", "net.xml"])
def test_each_kind_of_file_agrees_with_the_onnx_file(files, file):
    # The first -t goes to the source. The second keeps OpenVINO from bfloat16, on a CPU that has it.
    exact = ["-tonnxruntime", "-tonnx:route=openvino,precision=float32"] if file == "net.xml" else []
    assert agreeing("net.onnx", file, *SMALL, *exact, cwd=files)["tensors"] >= 6


@pytest.mark.accept
def test_files_that_differ_are_located(files):
    stale = parting("net.pt2", "stale.onnx", *SMALL, cwd=files)
    assert (stale["source_layers"], stale["causes"]) == (["pool"], ["as_if count_include_pad=false"])
    assert parting("net.onnx", "halved.xml", *SMALL, cwd=files)["causes"] == ["lower_precision"]
    assert parting("net.keras", "same.tflite", "--shape=1,16,16,3", cwd=files)["source_layers"][-1] == "pool"


@pytest.mark.accept
@pytest.mark.parametrize(
    ("model", "target"),
    [
        *(
            ("in_torch", f"torch:route={route},precision=float32")
            for route in ("tvm", "compile", "openvino", "onnx+tvm")
        ),
        *(("in_keras", f"tensorflow:{key}") for key in ("route=onnx+onnxruntime", "route=litert", "mode=xla")),
        ("in_paddle", "paddle:route=onnx+onnxruntime"),
        ("in_mindspore", "mindspore:mode=graph"),
        ("in_linen", "jax:mode=jit"),
    ],
)
def test_a_sound_model_survives_each_kind_of_route(model, target):
    shape = "1,16,16,3" if model in ("in_keras", "in_linen") else "1,3,16,16"
    agreeing(f"small_net.py:{model}", "--shape", shape, "-t", target)


@pytest.mark.accept
@pytest.mark.parametrize("route", ["compile", "tvm", "openvino"])
def test_a_compiled_model_whose_output_says_nothing_is_looked_into(route):
    assert agreeing("odd_nets.py:blind", "--shape=1,4,8,8", f"-ttorch:route={route},precision=float32")["tensors"] > 40


def test_the_tensors_that_a_keras_layer_holds_are_no_inputs_of_its_export(tmp_path):
    (tmp_path / "net.py").write_text(
        "import keras\n"
        "def build():\n"
        "    normalise = keras.layers.Normalization(mean=[0.4, 0.5, 0.6], variance=[0.2, 0.3, 0.1])\n"
        "    return keras.Sequential([keras.Input((8, 8, 3)), normalise, keras.layers.Conv2D(2, 3)])\n"
    )
    agreeing("net.py:build", "--shape=1,8,8,3", "-t", "tensorflow:route=onnx+onnxruntime", cwd=tmp_path)


@pytest.mark.accept
def test_the_tail_of_a_keras_layers_own_activation_agrees(tmp_path):
    (tmp_path / "net.py").write_text(
        "import keras\n"
        "def build():\n"
        "    bias = keras.initializers.Constant([0, -16])\n"
        "    head = keras.layers.Conv2D(2, 3, activation='sigmoid', bias_initializer=bias)\n"
        "    return keras.Sequential([keras.Input((8, 8, 3)), head])\n"
    )
    agreeing("net.py:build", "--shape=1,8,8,3", "-t", "tensorflow:route=onnx+onnxruntime", cwd=tmp_path)
