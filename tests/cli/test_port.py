import json
import subprocess
import sys

import pytest
from fakes.harness import conformance

from conformance import port_model

STEM = ("port", "nn.MaxPool2d(3, 2, 1)", "--from", "torch", "--to", "onnxruntime", "--shape", "1,1,4,4")


def test_the_whole_terminal_output_is_a_program_that_defines_the_port():
    done = conformance(*STEM)
    assert done.returncode == 0, done.stderr
    assert "# Holds at all sizes: " in done.stdout
    use = "print(ported(np.arange(16, dtype='float32').reshape(1, 1, 4, 4)).ravel().tolist())"
    ran = subprocess.run([sys.executable, "-c", done.stdout + use], capture_output=True, text=True)
    assert ran.stdout == "[5.0, 7.0, 13.0, 15.0]\n", ran.stderr


def test_an_unverified_port_exits_1_and_its_json_says_why():
    done = conformance("port", "onnx.Pad(x, pads=[9, 0], mode='reflect')", *STEM[4:6], "--shape=3", "--format=json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verified"], found["verified_against"]) == (1, False, "framework")
    assert "refuses the call" in found["reason"]


def test_sizes_lets_plainer_code_serve_and_the_port_still_says_where_it_is_wrong():
    call = ("port", "onnx.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])", "--to=torch", "--shape=1,1,8,8")
    found = json.loads(conformance(*call, "--sizes=200..520", "--format=json").stdout)
    assert (found["verified"], found["api"]) == (True, "torch.nn.functional.max_pool2d")
    assert found["holds_for"] == "Only where the height and the width are at least 2."
    assert [1, 1, 520, 520] in found["holds_at"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--to", "onnxruntme"), 'Did you mean "onnxruntime"'),
        (("--shape", "1,3,h,w"), "is not a list of sizes"),
        (("--shape", "1,3,99999,999999"), "too large"),
        (("--sizes", "520..200"), "is not a range of sizes"),
        (("--sizes", "0..8"), "is not a range of sizes"),
        (("--sizes", "8..999999999"), "too large"),
        (("--dtype", "float"), "unknown dtype"),
        (("--layout", "channel_first"), 'Did you mean "channels_first"'),
        (("--out", "layers.yaml"), "must end in .py"),
        (("-k", "stem"), "-k is for a case file"),
        (("--to", "torch:route=onnx"), "needs a runtime after it"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(arguments, message):
    done = conformance(*STEM, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("model.onnx",), "conformance import model.onnx"), (("layers.yaml", "--shape=1,3,8,8"), "--shape is for a call")],
)
def test_a_mistake_about_a_file_exits_2_with_the_cause(arguments, message):
    done = conformance("port", *arguments, "--to=torch")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_k_ports_only_the_layer_of_that_name_and_shows_its_code(tmp_path):
    entry = "- {{id: c{0}, layers: [{1}], call: 'onnx.MaxPool(x, kernel_shape=[{0}])', input: {{shape: [1, 1, 6]}}}}\n"
    (tmp_path / "layers.yaml").write_text(entry.format(2, "stem") + entry.format(3, "head"))
    done = conformance("port", tmp_path / "layers.yaml", "--to=onnxruntime", "-k", "head")
    assert done.returncode == 0, done.stderr
    assert "1 of 1 layer verified" in done.stdout and "kernel_shape=[3]" in done.stdout
    missing = conformance("port", tmp_path / "layers.yaml", "--to=onnxruntime", "-k", "tail")
    assert missing.returncode == 2 and 'no case has "tail"' in missing.stderr


@pytest.mark.parametrize(
    ("top", "lacks", "headline"),
    [
        ({}, "", "1 of 1 layer verified"),
        ({}, "the activation relu", "Not the whole model: 1 layer lacks a part"),
        ({"left_out": ["net.py:3: a masked average"]}, "", "Not the whole model: some of its layers"),
    ],
)
def test_a_model_is_verified_only_if_every_layer_is_there_and_complete(top, lacks, headline, tmp_path):
    entry = {"id": "c", "call": "onnx.MaxPool(x, kernel_shape=[2])", "input": {"shape": [1, 1, 6]}}
    path, is_whole = tmp_path / "layers.json", not (top or lacks)
    path.write_text(json.dumps({"version": 1, **top, "cases": [entry | ({"lacks": lacks} if lacks else {})]}))
    done = conformance("port", path, "--to=onnxruntime", "--format=json", "--out", tmp_path / "ported.py")
    assert (done.returncode, json.loads(done.stdout)["verified"]) == (0, is_whole)
    docstring, module = (tmp_path / "ported.py").read_text().split('"""', 2)[1:]
    assert ("Not the whole model" not in docstring, "NotImplementedError" in module) == (is_whole, False)
    model = port_model(path, to="onnxruntime")
    assert (model.verified, repr(model).endswith(": 1 of 1 layer verified>")) == (is_whole, is_whole)
    assert str(model).lstrip().startswith(headline)
