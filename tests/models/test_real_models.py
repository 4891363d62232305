"""Real architectures: none that is sound may raise an alarm, and every planted mistake must be located."""

import runpy

import numpy as np
import pytest
from fakes.harness import ROOT
from models.comparisons import PROGRAMS, agreeing, compared, parting

pytestmark = pytest.mark.accept
SOUND = {
    "torch": {"resnet18": "1,3,224,224", "resnet50": "1,3,224,224", "whisper_encoder": "1,80,400"},
    "tensorflow": dict.fromkeys(("mobilenet_v3", "efficientnet", "inception"), "1,96,96,3"),
    "paddle": dict.fromkeys(("squeezenet", "shufflenet", "densenet"), "1,3,96,96"),
}
SLIPS = runpy.run_path(str(PROGRAMS / "slips.py"))["SLIPS"]


@pytest.mark.parametrize(("framework", "name"), [(framework, name) for framework in SOUND for name in SOUND[framework]])
def test_a_sound_architecture_agrees_through_onnx_runtime(framework, name):
    route = f"{framework}:route=onnx+onnxruntime"
    assert agreeing(f"real_nets.py:{name}", "--shape", SOUND[framework][name], "-t", route)["tensors"] > 45


def test_a_downloaded_text_encoder_agrees_with_the_definition(tmp_path):
    file = runpy.run_path(str(PROGRAMS / "real_nets.py"))["downloaded"]("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    tokens = np.array([[101, 7592, 2088, 2003, 1037, 3231, 102, 0, 0]])
    np.savez(tmp_path / "text.npz", attention_mask=(tokens > 0) * 1, input_ids=tokens, token_type_ids=0 * tokens)
    assert agreeing(file, "--input", tmp_path / "text.npz")["tensors"] > 300


def test_pspnets_head_on_a_trained_resnet_is_frozen_at_each_of_its_pools():
    [comparison] = compared("real_nets.py:pspnet", "--shape=1,3,192,192", "-ttorch:route=onnx+onnxruntime", status=1)
    assert [(one["source_layers"], one["causes"]) for one in comparison["faults"]] == [
        ([f"head.pools.{place}"], ["fixed_at_export"]) for place in (1, 2, 3)
    ]


@pytest.mark.parametrize("name", SLIPS)
def test_a_mistake_in_the_port_of_mobilenet_is_located(name):
    layer, cause = SLIPS[name]
    first = parting(f"{ROOT}/examples/port/keras_net.py:build", f"slips.py:{name}")
    assert first["source_layers"][-1] == layer
    assert any(found.startswith(cause) for found in first["causes"])
