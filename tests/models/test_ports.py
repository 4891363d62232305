"""One model against another."""

import sys

import pytest
import torch
from fakes import harness
from fakes.harness import ROOT
from models.comparisons import PROGRAMS, agreeing, compare, compared, parting

import conformance

SMALL, ODD = ("--shape", "1,3,16,16"), ("--shape", "1,4,8,8")
EXAMPLE = ROOT / "examples/port"


def test_a_port_in_the_other_layout_agrees_at_every_remainder_and_in_its_gradients():
    comparison = agreeing("small_net.py:in_torch", "small_net.py:in_keras", *SMALL, "--gradients")
    assert (comparison["target"], comparison["gradients"], comparison["tensors"]) == ("tensorflow", "agree", 8)
    heights = {shape[2] for shape in comparison["shapes"]}
    assert {height % 2 for height in heights} == {(height + 1) // 2 % 2 for height in heights} == {0, 1}


def test_a_wrong_default_is_named_with_the_line_that_mends_it():
    first = parting("small_net.py:in_torch", "small_net.py:in_paddle_with_its_default", *SMALL)
    assert (first["source_layers"], first["target_layers"]) == (["pool"], ["pool"])
    assert (first["causes"], first["blame"]) == (["as_if count_include_pad=false"], "port")
    assert first["write"] == "paddle.nn.AvgPool2D(3, 2, 1, exclusive=False)"
    line = int(first["target"][0]["origin"].removeprefix("small_net.py:"))
    assert "nn.AvgPool2D(" in (PROGRAMS / "small_net.py").read_text().splitlines()[line - 1]


def test_a_fault_behind_a_weight_of_zero_does_not_pass():
    first = parting("odd_nets.py:Residual", "odd_nets.py:residual_with_reflection", *ODD)
    assert (first["source_layers"], first["is_hidden"]) == (["inner"], True)


def test_other_tensors_on_the_way_to_the_same_numbers_are_no_fault():
    agreeing("odd_nets.py:Plain", "odd_nets.py:Respelt", *ODD, "--sizes=fixed")


def test_live_models_show_several_faults_in_one_run_and_are_left_as_they_were():
    def build():
        torch.manual_seed(0)
        layers = [torch.nn.Conv2d(2, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Flatten(), torch.nn.Linear(4, 4)]
        return torch.nn.Sequential(*layers)

    source, other = build(), build()
    other[0].weight.data, other[1].eps = other[0].weight.data.flip(2, 3), 1e-3
    other[3].weight.data = other[3].weight.data.T.contiguous()
    found = conformance.compare(source, other, shape=(1, 2, 3, 3))
    faults = [(one.source_layers, one.causes, one.summary.split()[-1]) for one in found.comparisons[0].faults]
    assert faults == [
        (["0"], ["other_weights"], "mirrored."),
        (["1"], ["other_layer"], "settings."),
        (["3"], ["other_weights"], "transposed."),
    ]
    assert source.training and not found.ok and "<svg" in found._repr_html_()
    with pytest.raises(AssertionError, match=r"eps=0\.001"):
        found.assert_ok()


@pytest.mark.parametrize(
    ("source", "other", "status", "words"),
    [
        ("noisy", "noisy", 3, "other numbers each time"),
        ("with_spectrum", "with_other_spectrum", 1, "Differs"),
        ("Added", "crashing", 3, 'SIGSEGV. It was at: File "'),
        pytest.param("not_a_number", "not_a_number", 3, "Both sides give NaN", marks=pytest.mark.accept),
        pytest.param("Added", "hanging", 3, "odd_nets.py:hanging (torch) hung", marks=pytest.mark.accept),
        pytest.param("pair", "swapped_pair", 1, "outputs are in another order", marks=pytest.mark.accept),
        pytest.param("whole", "Halved", 1, "rounds to bfloat16", marks=pytest.mark.accept),
        pytest.param("blind", "blind_with_another_divisor", 1, "count_include_pad=false", marks=pytest.mark.accept),
        pytest.param("Added", "added_without_padding", 1, "return x + self.conv(x)", marks=pytest.mark.accept),
    ],
)
def test_what_must_not_pass(source, other, status, words):
    done = compare(f"odd_nets.py:{source}", f"odd_nets.py:{other}", *ODD, "--timeout=10")
    assert (done.returncode, words in " ".join(done.stdout.split())) == (status, True), done.stdout + done.stderr


def test_a_weight_that_the_port_cannot_learn_does_not_pass():
    [comparison] = compared("odd_nets.py:Added", "odd_nets.py:Detached", *ODD, "--gradients", "--sizes=fixed", status=3)
    assert comparison["reason"].endswith("the target has none by conv.weight.")


@pytest.mark.accept
def test_gradients_that_go_to_other_cells_are_located():
    models = ("odd_nets.py:first_of_ties", "odd_nets.py:all_of_ties", *ODD)
    agreeing(*models)
    first = parting(*models, "--gradients")
    assert (first["source_layers"], first["in_gradient"]) == (["adaptive_max_pool2d"], True)
    assert first["causes"] != []


@pytest.mark.accept
@pytest.mark.parametrize("other", ["in_paddle", "in_mindspore", "in_linen", "in_nnx", "in_jax"])
def test_the_same_network_agrees_in_every_framework(other):
    assert agreeing("small_net.py:in_torch", f"small_net.py:{other}", *SMALL, "--gradients")["gradients"] == "agree"


@pytest.mark.accept
@pytest.mark.parametrize(
    ("other", "layer", "written"),
    [
        ("in_keras_with_same_padding", "pool", "ZeroPadding2D"),
        ("in_mindspore_with_its_default", "stem", "mindspore.nn.Conv2d"),
        ("in_linen_transposed", "branch", "np.transpose(w, (2, 3, 1, 0))"),
    ],
)
def test_a_slip_is_located_in_every_framework(other, layer, written):
    first = parting("small_net.py:in_torch", f"small_net.py:{other}", *SMALL)
    assert (first["source_layers"], first["target_layers"]) == ([layer], [layer])
    assert written in first["write"]


@pytest.mark.accept
def test_the_examples_port_agrees_and_its_first_attempt_has_two_slips():
    assert agreeing("keras_net.py:build", "torch_net.py:build", cwd=EXAMPLE)["tensors"] > 150
    [comparison] = compared("keras_net.py:build", "torch_net.py:first_attempt", status=1, cwd=EXAMPLE)
    assert [fault["target_layers"] for fault in comparison["faults"]] == [["stem.conv"], ["head.norm"]]


@pytest.mark.accept
def test_a_unet_that_is_captured_in_keras_and_ported_to_pytorch_agrees(tmp_path):
    source, port = PROGRAMS / "unet.py", PROGRAMS / "unet_in_torch.py"
    harness.conformance("capture", "--out=layers.yaml", "--", sys.executable, source, cwd=tmp_path)
    harness.conformance("port", "layers.yaml", "--to=torch", "--layout=channels_first", "--out=ported.py", cwd=tmp_path)
    comparison = agreeing(f"{source}:build", f"{port}:ported", "--shape=1,16,24,3", cwd=tmp_path)
    assert len(comparison["shapes"]) > 2 and comparison["tensors"] >= 8
    first = parting(f"{source}:build", f"{port}:with_pytorchs_own_bicubic", "--shape=1,16,24,3", cwd=tmp_path)
    assert (first["source_layers"], first["target_layers"]) == (["up2"], ["up2"])
    assert "antialias=True" in first["write"]
