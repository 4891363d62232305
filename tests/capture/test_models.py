"""A model of each framework is captured, through the command line."""

import re

import pytest
from capture.running import PROGRAMS, captured, plain_output
from fakes.harness import conformance, records

FIRST, LAST = (2, 4, 9, 10), (2, 9, 10, 4)

# Each case's id, API, input shape, output shape, layers and place. Then what is not recorded, and where.
MODELS = {
    "torch": (
        [
            ("Net/stem", "torch.nn.Conv2d", (2, 3, 17, 20), FIRST, ("stem",), "stem"),
            ("Net/blocks.0", "torch.nn.AvgPool2d", FIRST, FIRST, ("blocks.0", "blocks.2"), "blocks"),
            ("Net/own/conv2d", "torch.nn.functional.conv2d", FIRST, FIRST, (), "own"),
            ("Net/pad", "torch.nn.functional.pad", FIRST, (2, 4, 9, 12), (), "pad"),
            ("Net/down", "torch.nn.MaxPool2d", (2, 4, 9, 12), (2, 4, 5, 6), ("down",), "down"),
        ],
        [("odd", "torch.nn.FractionalMaxPool2d")],
    ),
    "keras": (
        [
            ("net/stem", "tf.keras.layers.Conv2D", (2, 17, 20, 3), LAST, ("stem",), "predict"),
            ("net/first", "tf.keras.layers.AveragePooling2D", LAST, LAST, ("first", "second"), "predict"),
            ("net/halves/depthwise", "tf.keras.layers.DepthwiseConv2D", LAST, LAST, ("halves/depthwise",), "predict"),
            ("net/halves/pointwise", "tf.keras.layers.Conv2D", LAST, LAST, ("halves/pointwise",), "predict"),
            ("net/same", "tf.keras.layers.Resizing", LAST, LAST, ("same",), "predict"),
            ("net/down", "tf.keras.layers.MaxPooling2D", LAST, (2, 4, 5, 4), ("down",), "predict"),
            ("keras_model/pad", "tf.pad", (2, 4, 5, 4), (2, 6, 7, 4), (), "pad"),
        ],
        [("odd", "tensorflow.nn.fractional_max_pool")],
    ),
    "paddle": (
        [
            ("Net/stem", "paddle.nn.Conv2D", (2, 3, 17, 20), FIRST, ("stem",), "stem"),
            ("Net/blocks.0", "paddle.nn.AvgPool2D", FIRST, FIRST, ("blocks.0", "blocks.2"), "blocks"),
            ("Net/pad", "paddle.nn.functional.pad", FIRST, (2, 4, 9, 12), (), "pad"),
            ("Net/down/max_pool2d", "paddle.nn.functional.max_pool2d", (2, 4, 9, 12), (2, 4, 5, 6), (), "down"),
        ],
        [],
    ),
    "mindspore": (
        [
            ("Net/stem", "mindspore.nn.Conv2d", (2, 3, 17, 20), FIRST, ("stem",), "stem"),
            ("Net/blocks.0", "mindspore.nn.AvgPool2d", FIRST, FIRST, ("blocks.0", "blocks.2"), "blocks"),
            ("Net/pad", "mindspore.ops.pad", FIRST, (2, 4, 9, 12), (), "pad"),
            ("Net/down", "mindspore.ops.MaxPool", (2, 4, 9, 12), (2, 4, 5, 6), ("down",), "down"),
        ],
        [("odd", "mindspore.ops.Conv2D")],
    ),
    "jax": (
        [
            ("Net/stem", "flax.linen.Conv", (2, 17, 20, 3), LAST, ("stem",), "stem"),
            ("Net/avg_pool", "flax.linen.avg_pool", LAST, LAST, (), "average"),
            ("Net/pad", "jax.numpy.pad", LAST, (2, 9, 12, 4), (), "pad"),
            ("Head/up", "flax.nnx.ConvTranspose", (2, 9, 12, 4), (2, 18, 24, 2), ("up",), "up"),
            ("jax_model/reduce_window", "jax.lax.reduce_window", (2, 18, 24, 2), (2, 9, 12, 2), (), "down"),
            ("jax_model/conv_general_dilated", "jax.lax.conv_general_dilated", (2, 9, 12, 2), (2, 8, 11, 1), (), "end"),
        ],
        [],
    ),
}


def places_in(program):
    """`file:line` by the word after each `# place:`."""
    lines = enumerate((PROGRAMS / program).read_text().splitlines(), 1)
    return {line.rpartition("# place: ")[2]: f"{program}:{number}" for number, line in lines if "# place: " in line}


@pytest.mark.parametrize("name", MODELS)
def test_a_models_calls_are_captured_in_order_with_their_names_and_places(tmp_path, name):
    (expected, missed), places = MODELS[name], places_in(f"{name}_model.py")
    done, cases = captured(tmp_path, f"{name}_model.py")
    assert [
        (c.id, c.call.api, c.input.shape, c.operation.output_shape(c.input.shape), c.layers, *c.places) for c in cases
    ] == [(*case, places[place]) for *case, place in expected]
    listed = re.findall(r"Left out: (\S+:\d+): (\S+)", done.stderr)
    assert listed == [(places[place], api) for place, api in missed]
    assert [case.id for case in cases if case.follows_size] == ([] if name == "keras" else ["Net/pad"])


@pytest.mark.accept
@pytest.mark.parametrize("name", MODELS)
def test_a_model_prints_what_it_prints_alone_and_its_cases_run(tmp_path, name):
    done, cases = captured(tmp_path, f"{name}_model.py")
    assert done.stdout == plain_output(f"{name}_model.py")
    target = name.replace("keras", "tensorflow")
    ran = conformance("run", "layers.yaml", "-t", target, "--out", ".", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    answered = [
        one
        for one in records(tmp_path, "result")
        if one["target"] == target and "output" in one and " + " not in one["api"]
    ]
    assert {(one["case"], one["call"]) for one in answered} == {(case.id, str(case.call)) for case in cases}


def test_settings_that_are_numpy_numbers_sizes_or_changed_lists_are_not_taken_for_a_repeat(tmp_path):
    _, cases = captured(tmp_path, "torch_settings.py")
    lengths = [case.operation.output_shape(case.input.shape)[2:] for case in cases]
    assert lengths == [(6, 6), (4, 4), (3, 3), (2, 2), (3, 3), (4, 4), (11, 11), (4, 11)]
