"""A file of cases as a table and a module of layers."""

import json
import subprocess
import sys

import numpy as np
import pytest
from fakes.harness import conformance
from porting.random_ports import assert_equal, run_code

from conformance.casefile.load import load_cases
from conformance.core.errors import BadInput
from conformance.porting.call import pasted_case
from conformance.porting.model import Wishes, port_case, port_cases, source_of
from conformance.porting.module import module
from conformance.porting.report import terminal
from conformance.porting.sessions import PortSessions
from conformance.porting.table import document
from conformance.report.markdown import as_markdown
from conformance.report.screen import as_text

EFFICIENTNET = """
import keras, numpy
keras.applications.EfficientNetV2B0(weights=None)(numpy.zeros((1, 224, 224, 3), "float32"))
"""
STRIDED = {"stem_conv", "block2a_expand_conv", "block3a_expand_conv", "block4a_dwconv2", "block6a_dwconv2"}


@pytest.fixture
def ported(sessions, tmp_path):
    """Takes each case as its id, call and shape."""

    def run(cases, to, **wishes):
        entries = [
            {"id": f"c{n}", "layers": [name], "call": call, "input": {"shape": shape}}
            for n, (name, call, shape) in enumerate(cases)
        ]
        (tmp_path / "layers.json").write_text(json.dumps({"version": 1, "cases": entries}))
        cases = load_cases([tmp_path / "layers.json"])
        sides = PortSessions({source_of(case).name: sessions(source_of(case).name) for case in cases}, sessions(to), {})
        found = port_cases(cases, [sides], Wishes(layer=True, **wishes), lambda done: None)
        return [port for port, _ in found], module(sides.target, found)

    return run


def numbers(*shape):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype("float32")


def test_a_default_that_capture_spells_out_does_not_make_the_obvious_translation_look_right(ported):
    call = "torch.nn.AvgPool2d(kernel_size=3, stride=1, padding=1, count_include_pad=True)(x)"
    ports, _ = ported([("plain", "torch.nn.MaxPool2d(2)(x)", [1, 2, 8, 8]), ("smooth", call, [1, 2, 8, 8])], "paddle")
    assert [port.obvious for port in ports] == ["right", "wrong"]
    first, second = [row for row in as_markdown(document(ports)).splitlines() if "paddle.nn" in row]
    assert first.startswith(
        "| smooth | `paddle.nn.AvgPool2D(3, 1, 1, exclusive=False)` | WRONG without exclusive=False"
    )
    assert second.startswith("| plain |")


def test_a_layer_that_is_simply_right_is_named_and_its_row_is_folded_unless_it_was_asked_for(ported):
    layers = [("plain", "MaxPool1d(2)"), ("smooth", "AvgPool1d(3, 1, 1)"), ("bad", "MaxPool1d(2, 2, 2)")]
    ports, _ = ported([(name, f"torch.nn.{call}(x)", [1, 1, 6]) for name, call in layers], "paddle")
    printed = as_text(document(ports))
    assert "NOT VERIFIED" in printed and "WRONG" in printed and "paddle.nn.MaxPool1D(2, 2)" not in printed
    assert "is right for 1 layer: plain. To see a layer's code, add -k" in printed
    assert "paddle.nn.MaxPool1D(2, 2)" in as_text(document(ports, every_row=True))
    assert "paddle.nn.MaxPool1D(2, 2)" in as_markdown(document(ports)).partition("<details>")[2]


def test_an_obvious_translation_that_loses_the_bias_is_wrong(ported):
    (port,), source = ported([("point", "torch.nn.Conv2d(2, 3, 1)(x)", [1, 2, 4, 4])], "mindspore")
    assert (port.obvious, [need for trap in port.traps for need in trap.needs]) == ("wrong", ["has_bias=True"])
    assert "# Added has_bias=True: PyTorch defaults to bias=True, and MindSpore defaults to has_bias=False." in source


def test_a_keras_layer_in_pytorchs_layout_has_no_transposes_and_takes_kerass_weights_and_bias(ported, sessions):
    call = "keras.layers.Conv2D(4, 3, 2, 'same')(x)"
    _, source = ported([("stem", call, [1, 8, 8, 2])], "torch", layout="channels_first")
    assert "x.permute" not in source
    x, w, bias = numbers(2, 14, 11, 2), numbers(3, 3, 2, 4), "np.float32([1, 2, 3, 4])"
    theirs = f"import numpy as np, tensorflow as tf\nported = lambda x, w: tf.nn.conv2d(x, w, 2, 'SAME') + {bias}"
    ours = f"{source}\nimport numpy as np\nported = lambda x, w: LOADERS['stem'](LAYERS['stem'](), w, {bias})(x)"
    (wanted,) = run_code(sessions("tensorflow"), theirs, x, w)
    assert_equal(
        run_code(sessions("torch"), ours, x.transpose(0, 3, 1, 2).copy(), w), [wanted.transpose(0, 3, 1, 2)], source
    )


@pytest.mark.parametrize("to", ["tensorflow", "jax", "tvm"])
def test_the_module_of_any_framework_builds_a_layer_with_the_sources_numbers(to, ported, sessions):
    _, source = ported([("down", "torch.nn.MaxPool1d(3, 2, 1)(x)", [1, 1, 8])], to)
    x = -np.arange(1, 8, dtype="float32").reshape(1, 1, 7)
    answer = run_code(sessions(to), f"{source}\nported = LAYERS['down']()", x)
    assert_equal(answer, [np.float32([[[-1, -2, -4, -6]]])], source)


def test_a_recipe_for_onnx_is_a_graph_that_runs_from_its_file_alone(ported, tmp_path):
    (port,), source = ported([("norm", "tf.nn.avg_pool1d(x, 2, 2, 'SAME')", [1, 6, 1])], "onnxruntime")
    assert len(port.steps) > 1
    saving = f"{source}\nmodel = LAYERS['norm']()\nonnx.checker.check_model(model, True)\nonnx.save(model, 'm.onnx')"
    running = (
        "import onnxruntime as o\nprint(o.InferenceSession('m.onnx').run(None, {'x': [[[1], [3], [8]]]})[0].tolist())"
    )
    for program in (saving, running):
        done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert done.stdout == "[[[2.0], [8.0]]]\n"


def test_a_graph_takes_a_bias_just_where_the_layer_has_one(ported):
    layers = [(f"bias_{on}", f"torch.nn.Conv1d(1, 1, 1, bias={on})(x)", [1, 1, 4]) for on in (True, False)]
    ports, _ = ported(layers, "onnxruntime")
    assert [port.verified for port in ports] == [True, True]
    assert ["node('Conv', x, w, b)" in port.code for port in ports] == [True, False]


def test_a_layer_that_is_not_verified_raises_and_stops_no_other_and_names_stay_text(ported, sessions):
    odd, refused = 'import\'""" {x}', "torch.nn.MaxPool1d(2, 2, 2)(x)"
    ports, source = ported([("bad", refused, [1, 1, 4]), (odd, "torch.nn.MaxPool1d(2)(x)", [1, 1, 4])], "paddle")
    assert [port.verified for port in ports] == [False, True]
    assert "raise NotImplementedError(" in source.partition("def bad():")[2].partition("\n\n")[0]
    answer = run_code(sessions("paddle"), f"{source}\nported = LAYERS[{odd!r}]()", np.float32([[[1, 2, 4, 3]]]))
    assert_equal(answer, [np.float32([[[2, 4]]])], source)


def test_a_module_does_not_claim_a_framework_that_did_not_run(sessions):
    _, case = pasted_case("torch.nn.MaxPool1d(2)", (1, 1, 4), "float32")
    sides = PortSessions({}, sessions("onnxruntime"), {})
    source = module(sides.target, port_cases([case], [sides], Wishes(layer=True), lambda done: None))
    assert source.partition("\n")[0].endswith("verified against the reference.")


def test_what_still_differs_in_a_later_call_of_a_chain_is_told(sessions, tmp_path):
    """PyTorch's max gives NaN for a window that holds one, and TensorFlow's skips it."""
    calls = ["torch.nn.ZeroPad2d(1)(x)", "torch.nn.MaxPool2d(2)(x)"]
    entry = {"id": "stem", "calls": calls, "input": {"shape": [1, 2, 6, 6]}}
    (tmp_path / "chain.json").write_text(json.dumps({"version": 1, "cases": [entry]}))
    sides = PortSessions({"torch": sessions("torch")}, sessions("tensorflow"), {})
    found = port_case(*load_cases([tmp_path / "chain.json"]), sides, Wishes()).port
    assert found.verified and "NaN" in found.differs_with
    assert "No difference seen" not in terminal(found)
    with pytest.raises(BadInput, match="a chain is ported in its own layout only"):
        port_case(*load_cases([tmp_path / "chain.json"]), sides, Wishes(layout="channels_last"))


@pytest.mark.accept
def test_of_efficientnets_layers_just_the_stride_2_convolutions_are_flagged(tmp_path):
    done = conformance("capture", "--out", "layers.yaml", "--", sys.executable, "-c", EFFICIENTNET, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    done = conformance("port", "layers.yaml", "--to=torch", "--layout=channels_first", "--format=json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["verified"]) == (0, False), done.stderr
    ports = json.loads(done.stdout)["ports"]
    # Only the convolutions that squeeze and excite have an activation of their own, which their ports lack.
    lacking = {name: bool(port["lacks"]) for port in ports for name in port["layers"]}
    assert lacking == {name: name.endswith(("_se_reduce", "_se_expand")) for name in lacking}
    assert all(port["verified"] for port in ports)
    assert len(ports) == (tmp_path / "layers.yaml").read_text().count("  - id:") > len(STRIDED)
    assert {name for port in ports if port["obvious"] == "wrong" for name in port["layers"]} == STRIDED
    assert all(port["holds_for"] == "all" and "def ported_layer" in port["layer"] for port in ports)
