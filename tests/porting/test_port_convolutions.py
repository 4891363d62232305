"""Ports of convolutions and unpoolings, held against the source at sizes and on weights that `port` never saw."""

import re

import numpy as np
import pytest
from porting.random_ports import FRAMEWORKS, assert_equal, port, run_code

from conformance.porting.call import pasted_case
from conformance.programs import scripts
from conformance.programs.program import Program

CLASSICS = [
    # The call, where it goes, what the code holds, and what a trap holds.
    ("keras.layers.Conv2D(4, 3, 2, 'same')", "torch", "x.shape[1]", "padding=1"),
    ("keras.layers.DepthwiseConv2D(5, 2, 'same')", "torch", "groups=3", "padding=2"),
    ("tf.nn.conv2d(x, w, 2, 'SAME')", "torch", "x.shape[1]", "padding=1"),
    ("torch.nn.Conv2d(3, 8, 3, 2, 1)", "tf.keras", "ZeroPadding2D", "padding='same'"),
    ("torch.nn.Conv2d(3, 8, 3, 2, 1)", "mindspore", "pad_mode='pad'", "kernel_size=3, stride=2)"),
    ("keras.layers.Conv1D(4, 3, padding='causal', dilation_rate=2)", "torch", "4, 0)", "padding='same'"),
    ("torch.nn.Conv2d(3, 8, 3, padding=1, padding_mode='reflect')", "tf.keras", "mode='reflect'", None),
    ("torch.nn.ConvTranspose2d(3, 4, 3, 2, 1, output_padding=1)", "tf.keras", "1:", "padding='same'"),
    ("keras.layers.Conv2DTranspose(4, 3, 2, 'same')", "torch", ":-1", "output_padding=1"),
]


def ported(sessions, text, to, shape=None):
    framework, case = pasted_case(text, shape, "float32")
    session = sessions("tensorflow" if to == "tf.keras" else to)
    return framework, case, session, port(framework, case, sessions(framework.name), session, within=to)


def source_code(session, case):
    function = session.printer.ported(Program.of(case.call, case.operation))
    return f"{scripts.prelude(session.dialect)}\n{function}"


def whole_numbers(shape):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype("float32")


@pytest.mark.parametrize(("text", "to", "code_has", "trap_has"), CLASSICS)
def test_a_classic_is_right_at_every_size_and_its_obvious_translation_is_named(text, to, code_has, trap_has, sessions):
    framework, case, session, found = ported(sessions, text, to)
    assert (found.verified, found.holds_for) == (True, "all")
    assert code_has in found.code
    assert not trap_has or any(trap_has in trap.call for trap in found.traps), found.traps
    assert not any("unexpected keyword" in trap.effect for trap in found.traps)
    origin, w = sessions(framework.name), whole_numbers(case.others["w"].shape)
    for sizes in ((30, 31), (33, 20)):
        shape = [2, *case.input.shape[1:]]
        for axis, size in zip(case.operation.axes, sizes, strict=False):
            shape[axis] = size
        x = whole_numbers(shape)
        assert_equal(run_code(session, found.code, x, w), run_code(origin, source_code(origin, case), x, w), found.code)


def test_weights_that_are_rearranged_as_the_port_says_fit_the_targets_own_call(sessions):
    _, case, torch, found = ported(sessions, "keras.layers.DepthwiseConv2D(3, depth_multiplier=2)", "torch")
    x, w = whole_numbers((1, 5, 6, 3)), whole_numbers((3, 3, 3, 2))
    converted = eval(re.search(r"use (np\..*\))\.", found.weights)[1], {"np": np, "w": w}).copy()
    plain = "import torch\nported = lambda x, w: torch.conv2d(x.permute(0, 3, 1, 2), w, groups=3).permute(0, 2, 3, 1)"
    keras = sessions("tensorflow")
    assert_equal(run_code(torch, plain, x, converted), run_code(keras, source_code(keras, case), x, w), found.weights)


UNPOOLED = np.array([[[[0, 1], [0, 0]], [[0, 0], [2, 0]]]], "float32")


@pytest.mark.parametrize(
    ("text", "to", "indices"),
    [
        ("torch.nn.MaxUnpool2d(2)", "onnxruntime", [1, 2]),
        ("torch.nn.MaxUnpool2d(2)", "tensorflow", [1, 2]),
        ("onnx.MaxUnpool(x, indices, kernel_shape=[2, 2], strides=[2, 2])", "torch", [1, 6]),
    ],
)
def test_an_unpooling_takes_indices_in_the_sources_numbering(text, to, indices, sessions):
    *_, session, found = ported(sessions, text, to)
    assert (found.verified, found.holds_for) == (True, "all")
    operands = (np.reshape(values, (1, 2, 1, 1)) for values in (np.float32([1, 2]), indices))
    assert_equal(run_code(session, found.code, *operands), [UNPOOLED], found.code)
    assert any("taken to be a max pool's" in note for note in found.notes) == text.startswith("onnx")


@pytest.mark.parametrize("to", FRAMEWORKS)
def test_a_bias_is_ported_to_every_framework(to, sessions):
    framework, case = pasted_case("onnx.Conv(x, w, b)", (1, 1, 8), "float32", weights=(2, 1, 3))
    found = port(framework, case, sessions(framework.name), sessions(to))
    assert (found.verified, found.holds_for) == (True, "all")
    x, w, b = np.float32([[[1, 2, 3, 4]]]), np.float32([[[100, 10, 1]], [[1, 0, 0]]]), np.float32([0.5, -7])
    assert_equal(run_code(sessions(to), found.code, x, w, b), [np.float32([[[123.5, 234.5], [-6, -5]]])], found.code)
