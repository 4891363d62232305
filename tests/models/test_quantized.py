"""Quantised models: against their floats, and from one runtime to another."""

import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from ai_edge_litert.interpreter import Interpreter
from models.comparisons import PROGRAMS, agreeing, parting

NETS = PROGRAMS / "quantized_nets.py"
RUNTIMES = ("-t", "plain=onnxruntime:mode=unoptimized", "-t", "onnxruntime")
AVERAGED = """<ir_version: 8, opset_import: ["" : 13]>
g (float[1,4,8,8] x) => (y) <float s = {{0.03}}, uint8 z = {{120}}> {{
    a = QuantizeLinear(x, s, z) b = DequantizeLinear(a, s, z)
    [first] c = AveragePool <kernel_shape = [1, 2]> (b)
    d = QuantizeLinear(c, s, z) e = DequantizeLinear(d, s, z)
    [second] f = AveragePool <kernel_shape = [2, 2], strides = [2, 2], count_include_pad = 1, ceil_mode = {}> (e)
    g = QuantizeLinear(f, s, z) y = DequantizeLinear(g, s, z)
}}"""


def saved(what, folder):
    subprocess.run([sys.executable, NETS, what], cwd=folder, check=True, capture_output=True)
    return folder


def test_steps_of_rounding_between_two_runtimes_are_no_fault(tmp_path):
    onnx.save(onnx.parser.parse_model(AVERAGED.format(0)), tmp_path / "net.onnx")
    comparison = agreeing("net.onnx", *RUNTIMES, cwd=tmp_path)
    assert comparison["difference"] > 0.029
    assert "(rounds_halves_otherwise), at first and second" in comparison["notes"][-1]


def test_a_wrong_divisor_is_found_behind_steps_of_rounding(tmp_path):
    source = AVERAGED.format(1).replace('"" : 13', '"" : 19')
    onnx.save(onnx.parser.parse_model(source), tmp_path / "net.onnx")
    first = parting("net.onnx", "-t", "onnxruntime", cwd=tmp_path)
    assert (first["source_layers"], first["blame"]) == (["second"], "runtime")
    assert first["causes"][0] == "ceil_divides_by_kernel" and "quantized: {dtype: uint8, scale: 0.03" in first["case"]


def test_a_fill_that_has_ruined_a_calibration_is_named(tmp_path):
    saved("padded_max", tmp_path)
    runner = Interpreter(str(tmp_path / "padded_max.tflite")).get_signature_runner()
    [answer] = runner(x=np.load(tmp_path / "x.npz")["arr_0"]).values()
    assert answer.ravel().tolist() == [0, 0, 0, 0]  # In floats it is 6 8 14 16.
    first = parting(f"{NETS}:padded_max", "padded_max.tflite", "--input=x.npz", cwd=tmp_path)
    assert first["causes"] == ["scale_set_by_fill"] and "pad" in first["source_layers"]


def test_pytorchs_engines_are_compared_on_its_quantised_tensors():
    engines = ("-t", "x86=torch:engine=x86", "-t", "torch:engine=qnnpack")
    first = parting("quantized_nets.py:small_in_torch", "--shape=1,3,16,16", *engines)
    assert (first["source_layers"], first["causes"][0]) == (["module.pool"], "as_if count_include_pad=true")


@pytest.fixture(scope="module")
def resnet18(tmp_path_factory):
    return saved("resnet18", tmp_path_factory.mktemp("resnet18"))


@pytest.mark.accept
@pytest.mark.parametrize(
    ("file", "cause"),
    [("narrow", "quantization_saturation"), ("wide", "quantization_rounding"), ("weights", "other_layer")],
)
@pytest.mark.parametrize("source", ["float.onnx", f"{PROGRAMS}/real_nets.py:resnet18"], ids=["onnx", "torch"])
def test_a_layer_that_is_miscalibrated_in_a_resnet_is_located(resnet18, source, file, cause):
    first = parting(source, f"{file}.onnx", "--input=x.npz", cwd=resnet18)
    assert first["source_layers"][0] in ("/layer3/layer3.0/conv1/Conv", "layer3.0.conv1")
    assert first["causes"] == [cause]


@pytest.mark.accept
def test_a_quantised_resnet_agrees_from_runtime_to_runtime(resnet18):
    assert agreeing("sound.onnx", "--input=x.npz", *RUNTIMES, cwd=resnet18)["tensors"] >= 30
    assert agreeing("sound.onnx", "--input=x.npz", "-t", "onnx:route=openvino", cwd=resnet18)["tensors"] >= 30
