"""Ports between the real frameworks."""

import functools
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from porting.random_ports import FRAMEWORKS, accepted_answer, assert_equal, port, port_all_pairs, run_code, source_code
from shorthands import define, observe

from conformance.operators.recipes.pieces import Glue, constant, scalar, take
from conformance.porting.call import pasted_case
from conformance.porting.candidates import best_programs
from conformance.porting.sessions import unprepared
from conformance.porting.settings import dependence
from conformance.porting.source import measure
from conformance.porting.traps import _without
from conformance.porting.verifier import Verifier
from conformance.programs import catalog
from conformance.programs.program import Program
from conformance.workers.planning import lowered
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EVEN, ODD = (1, 2, 8, 8), (1, 2, 7, 7)
TORCH = "torch.nn.functional"
TRAPS = {
    "resnet": ("torch.nn.MaxPool2d(3, 2, 1)", "tensorflow"),
    "inception-paddle": (f"{TORCH}.avg_pool2d(x, kernel_size=3, stride=1, padding=1)", "paddle"),
    "inception-tensorflow": (f"{TORCH}.avg_pool2d(x, kernel_size=3, stride=1, padding=1)", "tensorflow"),
    "googlenet": ("torch.nn.MaxPool2d(3, stride=2, ceil_mode=True)", "tensorflow"),
    "extra-window": (f"{TORCH}.max_pool2d(x, 2, 2, 1, ceil_mode=True)", "paddle"),
    "densenet": ("paddle.nn.AvgPool2D(2)", "mindspore"),
    "inverted": (f"{TORCH}.avg_pool2d(x, 3, 1, 1, False, False)", "paddle"),
}
FLUID = [f"paddle.fluid.layers.adaptive_pool2d(x, [3, 3], pool_type='{kind}')" for kind in ("avg", "max")]
TO_TENSOR = {"tensorflow": "tf.constant", "paddle": "paddle.to_tensor", "mindspore": "mindspore.Tensor"}

ALONE = """
import pickle, sys
sys.modules["conformance"] = None
answers = []
for code, inputs in pickle.load(open("jobs", "rb")):
    scope = {}
    exec(code, scope)
    answers.append([scope["ported"](eval(sys.argv[1], scope)(x)).numpy() for x in inputs])
pickle.dump(answers, open("answers", "wb"))
"""


@pytest.fixture(scope="module")
def ported(sessions):
    @functools.cache
    def run(text, to, shape=EVEN, dtype="float32", sizes=None):
        framework, case = pasted_case(text, shape, dtype)
        plain = {sessions(to): cold} if to == "mindspore" else {}
        return port(framework, case, sessions(framework.name), sessions(to), sizes=sizes, unprepared=plain)

    with session_for(unprepared(parse_target("mindspore"))) as cold:
        yield run


def numbers(shape):
    return (np.random.default_rng(0).standard_normal(shape) - 0.5).astype("float32")


def source_answer(sessions, text, x):
    framework, case = pasted_case(text, x.shape, x.dtype.name)
    if text in FLUID:
        return [define(case.operation, x).values]
    return run_code(sessions(framework.name), source_code(sessions(framework.name), case.call), x)


def assert_ports(sessions, found, text, to, shapes):
    assert found.verified, found.reason
    for x in map(numbers, shapes):
        assert_equal(run_code(sessions(to), found.code, x), source_answer(sessions, text, x), found.code)


@pytest.mark.accept
@pytest.mark.parametrize("to", TO_TENSOR)
def test_the_printed_code_of_each_trap_and_of_the_removed_call_is_right_in_a_process_of_its_own(
    to, sessions, ported, tmp_path
):
    calls = [text for text, target in TRAPS.values() if target == to] + FLUID * (to == "paddle")
    found = [(text, ported(text, to, shape)) for text in calls for shape in (EVEN, ODD)]
    assert all(one.verified and one.holds_for == "all" and not one.settings for _, one in found)
    inputs = [numbers(shape) for shape in (EVEN, ODD, (2, 3, 14, 9), (1, 1, 15, 22))]
    (tmp_path / "jobs").write_bytes(pickle.dumps([(one.code, inputs) for _, one in found]))
    done = subprocess.run([sys.executable, "-c", ALONE, TO_TENSOR[to]], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (text, one), answers in zip(found, pickle.loads((tmp_path / "answers").read_bytes()), strict=True):
        for x, answer in zip(inputs, answers, strict=True):
            assert_equal([answer], source_answer(sessions, text, x), one.code)


def test_code_that_needs_a_warm_up_runs_as_it_is_pasted(sessions, ported, tmp_path):
    text, x = "tf.nn.max_pool2d(x, (3, 2), (2, 1), 'SAME')", numbers((1, 9, 6, 2))
    (tmp_path / "jobs").write_bytes(pickle.dumps([(ported(text, "mindspore", (1, 8, 8, 2)).code, [x])]))
    command = [sys.executable, "-c", ALONE, TO_TENSOR["mindspore"]]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert_equal(pickle.loads((tmp_path / "answers").read_bytes())[0], source_answer(sessions, text, x), text)


@pytest.mark.parametrize(
    ("name", "code_has", "trap_says"),
    [
        ("resnet", "padding=[[0, 0], [1, 1], [1, 1], [0, 0]]", "padding=same"),
        ("inception-paddle", "exclusive=False", "it means count_include_pad=False"),
        ("inception-tensorflow", "tf.pad(", "count_include_pad=False"),
        ("googlenet", "padding=[[0, 0], [0, 1], [0, 1], [0, 0]]", "ceil_mode=False"),
        ("extra-window", "max_pool2d", "Paddle keeps a last ceil window"),
        ("densenet", "stride", "it means stride=[1, 1]"),
        ("inverted", "exclusive=True", "it means count_include_pad=True"),
    ],
)
def test_a_trap_gets_the_known_fix_and_the_reason_why_the_obvious_call_fails(name, code_has, trap_says, ported):
    found = ported(*TRAPS[name])
    assert code_has in found.code
    assert any(trap_says in trap.why for trap in found.traps), found.traps


def test_same_padding_is_said_to_fit_the_resnet_stem_on_odd_sizes_only(ported):
    (trap,) = ported(*TRAPS["resnet"]).traps
    assert list(EVEN) in trap.fails_at
    assert list(ODD) in trap.holds_at


def test_half_a_kernel_of_padding_is_said_to_stand_for_same_on_odd_sizes_only(ported):
    (trap,) = ported("tf.nn.max_pool2d(x, 3, 2, 'SAME')", "torch", (1, 8, 8, 2)).traps
    assert "padding=1" in trap.call
    assert (trap.fails_at[0], [1, 7, 7, 2] in trap.holds_at) == ([1, 8, 8, 2], True)


def test_a_right_translation_is_not_called_a_trap(ported):
    assert ported(f"{TORCH}.max_pool2d(x, 3, 2, 1)", "paddle").traps == []


def test_a_removed_call_is_verified_against_the_reference_and_says_so(ported):
    found = ported(FLUID[0], "paddle")
    assert (found.verified_against, found.api) == ("reference", "paddle.nn.functional.adaptive_avg_pool2d")
    assert "has no paddle.fluid.layers.adaptive_pool2d" in found.notes[0]


def test_a_source_that_is_not_installed_is_verified_against_the_reference(sessions):
    found = port(*pasted_case(TRAPS["resnet"][0], EVEN, "float32"), None, sessions("onnxruntime"))
    assert (found.verified, found.verified_against) == (True, "reference")
    assert "PyTorch is not installed" in found.notes[0]


@pytest.mark.parametrize(("ceil_mode", "verified"), [(False, True), (True, False)])
def test_the_reference_cannot_stand_in_for_a_source_that_is_known_to_depart_from_it(sessions, ceil_mode, verified):
    call = f"paddle.nn.MaxPool2D(2, 2, 1, ceil_mode={ceil_mode})"
    _, case = pasted_case(call, (1, 1, 9, 9), "float32")
    found = port(catalog.framework("paddle"), case, None, sessions("onnxruntime"))
    assert (found.verified, found.verified_against) == (verified, "reference")
    assert ("would change the answer at" in found.reason) != verified


def test_the_reference_cannot_stand_in_for_tvms_default_rounding(sessions):
    call = "tvm.relax.op.image.resize2d(x, size=(2, 2), method='nearest_neighbor')"
    found = port(*pasted_case(call, (1, 1, 4, 4), "float32"), None, sessions("onnxruntime"))
    assert not found.verified
    assert "takes the even cell" in found.reason


@pytest.mark.parametrize(
    ("text", "to", "convention"),
    [
        ("paddle.nn.functional.max_pool2d(x, 2, 2, 1, ceil_mode=True)", "torch", "ceil_keeps_empty_window"),
        ("paddle.nn.functional.avg_pool2d(x, 2, 2, 1, ceil_mode=True)", "tensorflow", "empty_average_is_nan"),
        (f"{TORCH}.lp_pool2d(x, 1, 2)", "onnxruntime", "lp_without_abs"),
        (f"{TORCH}.lp_pool2d(x, 2, 3, 2, ceil_mode=True)", "onnxruntime", "lp_scales_to_kernel"),
        (f"{TORCH}.pad(x, (3, -6, 0, 0), mode='reflect')", "onnxruntime", "crop_last"),
        ("mindspore.ops.lp_pool2d(x, 2.5, 2)", "onnxruntime", "lp_nan_is_zero"),
        ("paddle.nn.functional.avg_pool2d(x, 3, 2, 1, divisor_override=2)", "torch", "divisor_rescales_average"),
    ],
)
def test_a_port_gives_the_sources_real_numbers_where_they_depart_from_the_definition(
    text, to, convention, sessions, ported
):
    found = ported(text, to)
    assert convention in found.conventions
    assert_ports(sessions, found, text, to, [EVEN, (1, 2, 9, 9), (2, 1, 13, 10)])


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("tf.nn.max_pool2d(x, 3, 2, 'SAME')", "torch"),
        ("tf.nn.avg_pool2d(x, 4, 3, 'SAME')", "torch"),
        ("tf.nn.max_pool_with_argmax(x, 3, 2, 'SAME')", "torch"),
        ("tf.pad(x, [[0, 0], [2, 1], [0, 3], [1, 0]], 'SYMMETRIC')", "paddle"),
        (f"{TORCH}.adaptive_avg_pool2d(x, (3, 5))", "onnxruntime"),
        (f"{TORCH}.adaptive_max_pool2d(x, (3, 5), return_indices=True)", "onnxruntime"),
        (f"{TORCH}.max_pool2d(x, 3, 2, 1, dilation=2)", "tensorflow"),
    ],
)
def test_code_that_depends_on_the_size_works_it_out_when_it_runs(text, to, sessions, ported):
    assert_ports(sessions, ported(text, to, (1, 6, 6, 6)), text, to, [(1, 6, 6, 6), (2, 11, 17, 12), (1, 20, 9, 23)])


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("torch.nn.AvgPool2d(10, 10, padding=2, ceil_mode=True)", "paddle"),
        ("torch.nn.MaxPool2d(7, 9, 3, ceil_mode=True)", "paddle"),
        ("paddle.nn.AvgPool2D(3, 2)", "torch"),
        ("onnx.MaxPool(x, kernel_shape=[3, 3], dilations=[2, 2], strides=[2, 2], auto_pad='SAME_UPPER')", "torch"),
        ("onnx.AveragePool(x, kernel_shape=[1, 2], strides=[4, 5], auto_pad='SAME_LOWER')", "torch"),
        ("onnx.Pad(x, pads=[0, 0, 3, 5, 0, 0, 2, 0], mode='wrap')", "torch"),
    ],
)
def test_a_port_for_all_sizes_is_right_at_each_size_that_the_source_accepts(text, to, sessions, ported):
    found = ported(text, to, (1, 4, 60, 60))
    framework, case = pasted_case(text, (1, 4, 60, 60), "float32")
    assert found.holds_for == "all"
    inputs = (numbers((1, 2, height, (7 * height) % 67 + 1)) for height in range(1, 68))
    answers = [(x, answer) for x in inputs if (answer := accepted_answer(sessions(framework.name), case, x))]
    assert answers
    for x, answer in answers:
        assert_equal(run_code(sessions(to), found.code, x), answer, f"{x.shape}\n{found.code}")


def test_code_that_reads_the_size_only_for_tiny_inputs_comes_with_a_shorter_one(sessions, ported):
    text = "paddle.nn.AvgPool2D(3, 2)"
    shorter = ported(text, "torch", (1, 4, 60, 60)).shorter
    assert shorter.holds_for == "Only where the height and the width are at least 3."
    x = numbers((1, 1, 3, 9))
    assert_equal(run_code(sessions("torch"), shorter.code, x), source_answer(sessions, text, x), shorter.code)


def test_shorter_code_that_was_passed_over_although_it_holds_at_all_sizes_is_not_offered(sessions, monkeypatch):
    """That happens where only the longer code has the gradient. Here the longer code is planted."""

    def and_a_longer_program(verifier, apis, form):
        program = best_programs(verifier, apis, form)[-1]
        return [program, replace(program, steps=(*program.steps, Glue("index", {"index": "..."})))]

    monkeypatch.setattr("conformance.porting.choice.best_programs", and_a_longer_program)
    framework, case = pasted_case(f"{TORCH}.pad(x, (1, 2))", EVEN, "float32")
    found = port(framework, case, sessions("torch"), sessions("paddle"))
    assert (found.verified, found.holds_for, found.shorter) == (True, "all", None)
    assert "[...]" in found.code


# Where the width is a multiple of 3, Paddle adds a window beyond the input, and averages it to NaN.
GIVES_NAN = "paddle.compat.nn.AvgPool2D([1, 2], [1, 3], ceil_mode=True, count_include_pad=True)"


def test_code_that_holds_at_some_sizes_only_says_at_which(sessions, ported):
    found = ported(GIVES_NAN, "onnxruntime")
    assert found.holds_for == "Only where the width is 1 or 2 modulo 3."
    assert_ports(sessions, found, GIVES_NAN, "onnxruntime", [(1, 1, 21, 31), (1, 1, 1, 2)])
    with pytest.raises(AssertionError):
        assert_ports(sessions, found, GIVES_NAN, "onnxruntime", [(1, 1, 22, 30)])


def test_a_port_that_misses_some_of_the_sizes_asked_for_is_not_verified(ported):
    found = ported(GIVES_NAN, "onnxruntime", sizes=range(20, 41))
    assert not found.verified
    assert "at every size from 20 to 40" in found.reason


def test_a_window_too_large_for_every_remainder_is_not_said_to_hold_at_all_sizes(ported):
    found = ported("torch.nn.MaxPool1d(1000)", "paddle", (1, 1, 3000))
    assert (found.verified, found.holds_for[:13]) == (True, "Only tried at")


@pytest.mark.parametrize(
    ("text", "to", "needs"),
    [
        (
            "keras.layers.AveragePooling2D(3, 1, 'same', data_format='channels_last')",
            "torch",
            "count_include_pad=False",
        ),
        ("torch.nn.AvgPool2d(3, 2, 1)", "paddle", "exclusive=False"),
        ("torch.nn.MaxPool2d(2)", "onnxruntime", "strides=[2, 2]"),
        ("torch.nn.MaxPool2d(3, 2, 1)", "paddle", None),
    ],
)
def test_a_trap_names_the_argument_that_the_port_had_to_add(text, to, needs, ported):
    found = ported(text, to, (1, 8, 8, 8))
    assert [argument for trap in found.traps for argument in trap.needs] == ([needs] if needs else [])
    assert not needs or needs in found.code


SUM_OF_THREE = "jax.lax.reduce_window(x, 0.0, jax.lax.add, (1, 3, 1), (1, 1, 1), 'VALID')"
"""Only 2-D averages take a divisor, so this needs an added axis. For PyTorch's it needs a transpose too."""


def test_a_port_may_both_add_an_axis_and_transpose(ported):
    found = ported(SUM_OF_THREE, "torch", (1, 6, 3))
    assert (found.verified, found.holds_for, found.api) == (True, "all", f"{TORCH}.avg_pool2d")


@pytest.mark.parametrize("name", [f"{TORCH}.avg_pool2d", "paddle.nn.functional.avg_pool2d"])
def test_what_a_call_for_more_axes_means_without_an_argument_is_said_in_the_sources_axes(name):
    _, case = pasted_case(SUM_OF_THREE, (1, 6, 3), "float32")
    program = next(lowered(catalog.find_api(name)[1], case, reshape=True))
    # Both APIs default the stride to the kernel.
    assert _without(case, program, "stride").meaning == program.meaning.but(stride=(3,))


def test_a_layer_is_ported_to_the_targets_own_layer_where_one_is_enough(ported):
    assert ported("torch.nn.AvgPool2d(3, 1, 1)", "paddle").steps == ["paddle.nn.AvgPool2D(3, 1, 1, exclusive=False)"]


def test_a_port_holds_no_environment_variable_and_no_warm_up(ported):
    assert ported(*TRAPS["resnet"]).code.startswith("import tensorflow as tf\n\n\ndef ported(x):")
    assert ported(*TRAPS["densenet"]).code.startswith("import mindspore\n\n\ndef ported")


def test_a_port_that_cannot_do_without_the_warm_up_says_so(ported):
    (sentence,) = ported("tf.nn.max_pool2d(x, 2, 2, 'VALID')", "mindspore").settings
    assert "first call" in sentence
    assert "SystemError" in sentence


def test_a_port_that_works_only_under_a_setting_names_it(sessions):
    """Only oneDNN pools channels first on the CPU. The eager session stands for a program that runs without it."""
    with session_for(parse_target("tensorflow:mode=onednn")) as onednn:
        call = pasted_case("torch.nn.MaxPool2d(2)", EVEN, "float32")
        source = measure(*call, sessions("torch"))
        (program,) = best_programs(Verifier(onednn, source), [onednn.framework.by_name["tf.nn.max_pool2d"]])
        assert dependence("the port", program, onednn, onednn, source) == []
        (sentence,) = dependence("the port", program, onednn, sessions("tensorflow:mode=eager"), source)
    assert "use TF_ENABLE_ONEDNN_OPTS=1" in sentence


def test_a_different_nan_rule_is_reported_and_an_equal_one_is_not(ported):
    assert any("NaN" in line and "skips NaN" in line for line in ported(*TRAPS["resnet"]).still_differs)
    assert ported(*TRAPS["inception-paddle"]).still_differs == []


def test_a_call_that_the_source_refuses_is_not_verified(ported):
    found = ported(f"{TORCH}.max_pool2d(x, 2, 2, 2)", "onnxruntime")
    assert (found.verified, found.holds_at) == (False, [])
    assert "PyTorch refuses the call" in found.reason


def test_a_layout_that_the_source_refuses_here_is_measured_through_transposes(sessions):
    call = pasted_case("tf.nn.max_pool2d(x, 2, 2, 'VALID', 'NCHW')", EVEN, "float32")
    found = port(*call, sessions("tensorflow:mode=eager"), sessions("torch"))
    assert (found.verified, found.verified_against) == (True, "framework")
    assert "transposed" in found.notes[0]


def test_a_dtype_that_the_target_cannot_pool_is_widened_and_comes_back(sessions, ported):
    found = ported(f"{TORCH}.max_pool2d(x, 2)", "paddle", EVEN, "int32")
    x = np.arange(-8, 8, dtype="int32").reshape(1, 1, 4, 4)
    assert_equal(run_code(sessions("paddle"), found.code, x), [np.array([[[[-3, -1], [5, 7]]]], "int32")], found.code)


def test_nothing_is_verified_where_no_code_gives_the_sources_numbers(ported):
    found = ported(f"{TORCH}.avg_pool2d(x, 3, 2, 1)", "onnxruntime", EVEN, "int64")
    assert (found.verified, found.code) == (False, "")
    assert "no ONNX Runtime code" in found.reason


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_each_idiom_computes_what_numpy_does(name, sessions):
    x = np.array([[1, -2, 3], [-4, 6, 5]], "float32")
    whole, two, seven = x.astype("int64") + 4, scalar(2.0, "float32"), scalar(7, "int64")
    for glue, given, expected in [
        (Glue("transpose", {"axes": (1, 0)}), x, x.T),
        (Glue("reshape", {"shape": "[3, -1]"}), x, x.reshape(3, 2)),
        (Glue("flip", {"axes": (1,)}), x, x[:, ::-1]),
        (Glue("scatter", {"indices": constant([3, 0, 1]), "size": 4, "dtype": "float32"}), x[0], [-2, 3, 0, 1]),
        (Glue("cast", {"dtype": "int64"}), x, x.astype("int64")),
        (Glue("ones_like"), x, np.ones_like(x)),
        (take("x", constant([[2, 0], [1, 1]]), 1), x, x[:, [[2, 0], [1, 1]]]),
        *((Glue(how, {"axis": 1}), x, getattr(x, how)(1)) for how in ("max", "sum", "argmax")),
        *(
            (Glue(f"{how}_over", {"axes": (1, 2)}), x[None], [getattr(x, how)()])
            for how in ("max", "sum")
            if f"{how}_over" in sessions(name).dialect.idioms
        ),
        (Glue("abs"), x, abs(x)),
        (Glue("nan_to_zero"), np.where(x < 0, np.nan, x), x.clip(0)),
        *((Glue(how, {"y": two}), x, getattr(np, how)(x, 2)) for how in ("power", "add", "multiply", "divide")),
        *((Glue(how, {"y": seven}), whole, getattr(np, how)(whole, 7)) for how in ("floor_divide", "remainder")),
    ]:
        seen = observe(sessions(name), Program("recipe:", (glue,), None), given, repeats=1)
        assert seen.output, (glue, seen)
        np.testing.assert_allclose(seen.output.values, expected, rtol=1e-6, err_msg=glue.idiom)


@pytest.mark.accept
def test_a_random_call_of_each_framework_ports_to_every_other(sessions):
    tally, short = port_all_pairs(sessions, seed=0, calls=1)
    assert (tally["ports"], tally["verified"]) == (42, 42), short


@pytest.mark.accept
@pytest.mark.parametrize("source", FRAMEWORKS)
def test_no_verified_port_is_wrong_at_sizes_that_were_not_tried(source, sessions):
    tally, short = port_all_pairs(sessions, seed=1 + FRAMEWORKS.index(source), calls=8, sources=[source], untried=6)
    print(dict(tally), *short, sep="\n")
    assert tally["verified"] >= 0.95 * tally["ports"], short
    assert tally["at all sizes"] >= 0.75 * tally["ports"], short
    assert tally["runs at untried sizes"] >= 2 * tally["ports"]
