"""A capture says what ran, changes nothing, and owns up to what it leaves out."""

import json
import sys

import pytest
from capture.running import captured, plain_output
from fakes.harness import conformance

from conformance.casefile.load import load_files

F = "torch.nn.functional"


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    done, cases = captured(folder, "as_it_ran.py", chains=True)
    return folder, done, {"; ".join(map(str, case.calls)): case for case in cases}


def only(cases, *words):
    [found] = (case for call, case in cases.items() if all(word in call for word in words) and not case.links)
    return found


def test_a_function_is_still_itself_to_code_that_asks(taken):
    assert taken[1].stdout == plain_output("as_it_ran.py") == "it is conv1d\ntorch.Size([2, 2, 7, 7])\n"


def test_a_case_has_the_dtype_the_weights_the_bias_and_the_memory_format_that_ran(taken):
    cases = taken[2]
    assert only(cases, "out_channels=5").input.dtype == "bfloat16"
    assert only(cases, "bias=False").others["w"].shape == (6, 4, 3, 3)
    assert only(cases, f"{F}.conv1d").others["b"].shape == (3,)
    assert only(cases, "AdaptiveMaxPool2d").memory_format == "channels_last"
    assert only(cases, "adaptive_avg_pool2d").lacks == "dropping the pooled axes"


def test_only_calls_with_nothing_between_them_are_a_chain(taken):
    assert [[link.op for link in case.links] for case in taken[2].values() if case.links] == [["pad", "conv"]]


def test_arguments_follow_the_size_only_where_the_program_read_it(taken):
    assert {case.call.api for case in taken[2].values() if case.follows_size} == {f"{F}.pad", f"{F}.avg_pool2d"}
    assert not only(taken[2], "pad=(2, 0)").follows_size


def test_what_is_left_out_is_in_the_file_is_repeated_and_fails_a_strict_run(taken):
    folder = taken[0]
    left_out = "\n".join(load_files([folder / "layers.yaml"]).left_out)
    assert all(
        words in left_out for words in ("Fractional", "which its settings do not give", "follow the input's size")
    )
    assert not any("out_channels=7" in call for call in taken[2])
    arguments = ("run", "layers.yaml", "-k", "conv1d", "-t", "reference", "--out", "out")
    usual, strict = (conformance(*arguments, *more, cwd=folder) for more in ((), ["--strict"]))
    assert (usual.returncode, strict.returncode) == (0, 1)
    assert "Left out: as_it_ran.py" in usual.stdout and "To test the model itself: conformance compare" in " ".join(
        usual.stdout.split()
    )


def test_no_port_looks_wider_or_more_complete_than_it_is(taken):
    done = conformance("port", "layers.yaml", "--to=torch", "--format=json", "--out=layers.py", cwd=taken[0])
    ports = {port["call"]: port for port in json.loads(done.stdout)["ports"]}
    assert ports[f"{F}.avg_pool2d(x, kernel_size=(9, 9))"]["holds_for"].startswith("Only at 2x4x9x9")
    assert ports[f"{F}.max_pool2d(x, kernel_size=9)"]["holds_for"] == "all"
    module = (taken[0] / "layers.py").read_text()
    assert "INCOMPLETE: add whatever else Delayed.forward does." in module and "# Left out: " in module


def test_paddles_layers_carry_nothing_of_ours_and_a_copy_is_still_known(tmp_path):
    program = """
import copy, pickle, paddle
layer = paddle.nn.AvgPool2D(3, 1, 1, exclusive=False)
print(b"conformance" in pickle.dumps(layer))
copy.deepcopy(layer)(paddle.ones([1, 1, 4, 4]))
"""
    done, [case] = captured(tmp_path, "-c", program)
    assert (done.stdout, case.operation.count_include_pad) == ("False\n", True)


def test_keras_masks_activations_and_transposed_sizes_are_not_lost_by_either_reader(tmp_path):
    program = """
import keras, numpy as np
from keras import layers
steps = [keras.Input((6,), dtype="int32"), layers.Embedding(9, 4, mask_zero=True), layers.GlobalAveragePooling1D()]
image = [layers.Reshape((2, 2, 1)), layers.Conv2DTranspose(4, 2, 3, activation="relu"), layers.MaxPooling2D()]
model = keras.Sequential([*steps, *image])
model.save("net.keras")
model(np.ones((1, 6), "int32"))
"""
    conformance("capture", "--out", "captured.yaml", "--", sys.executable, "-c", program, cwd=tmp_path)
    conformance("import", "net.keras", "--out", "imported.yaml", cwd=tmp_path)
    for file in ("captured.yaml", "imported.yaml"):
        (transposed, pool), left_out = load_files([tmp_path / file])
        assert (transposed.lacks, pool.input.shape, pool.layers) == (
            "activation=relu",
            (1, 6, 6, 4),
            ("max_pooling2d",),
        )
        assert any("mask" in sentence for sentence in left_out), file
