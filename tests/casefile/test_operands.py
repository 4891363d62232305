"""Weights, indices and dy in case files."""

import numpy as np
import pytest

from conformance.casefile.fills import operands_of, problem_of
from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record, dump_cases

CONV = "- id: a\n  op: conv\n  input: {shape: [1, 4, 5]}\n"
UNPOOL = "- id: a\n  op: max_unpool\n  input: {values: [[[5, 7]]]}\n  params: {output_size: 4}\n"


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        (CONV, "1:3", "conv needs weights with a shape, values or a file"),
        (CONV + "  weights: {shape: [2, 3, 2]}", "4:12", "weights must have the shape [2, 4, 2]"),
        (CONV + "  weights: {shape: [2, 4]}", "4:12", "weights need 3 axes"),
        (CONV + "  weights: {shape: [3, 1, 2]}\n  params: {groups: 3}", "5:20", "groups must divide the input's 4"),
        (CONV + "  weights: {shape: [2, 4, 2], dtype: int8}", "4:38", "weights must be float32 here"),
        (CONV + "  weights: {shape: [2, 4, 2]}\n  indices: {fill: 0}", "5:12", "conv takes no indices"),
        (CONV + "  weights: {shape: [60000, 4, 60000]}", "4:20", "the limit is 4,294,967,296"),
        (UNPOOL + "  indices: {values: [[[1, 4]]]}", "5:12", "indices must be from 0 to 3"),
        (UNPOOL + "  indices: {values: [[[-1, 2]]]}", "5:12", "but [0, 0, 0] is -1"),
        (UNPOOL + "  indices: {values: [[[1]]]}", "5:12", "indices must have the shape [1, 1, 2]"),
        (UNPOOL.replace("size: 4", "size: 1"), "", "no distinct indices fit it"),
    ],
)
def test_a_mistake_in_an_operand_is_named_with_its_place(refusal, text, place, words):
    said = refusal(text)
    assert f"c.yaml:{place}" in said
    assert words in said


@pytest.mark.parametrize("op", ["conv", "conv_transpose"])
@pytest.mark.parametrize("key", ["kernel", "kernel_size", "ksize", "out_channels"])
def test_a_parameter_that_the_weights_decide_is_refused_with_a_pointer_to_them(refusal, op, key):
    said = refusal(CONV.replace("conv", op) + f"  params: {{{key}: 3}}")
    assert f'c.yaml:4:12: unknown parameter "{key}" for {op}. It follows from the shape of the weights' in said


def test_the_work_limit_counts_the_channels_of_a_convolution(refusal):
    text = "{id: a, op: conv, input: {shape: [1, 4096, 256, 256]}, weights: {shape: [4096, 4096, 3, 3]}}"
    assert "1,000,000,000,000" in refusal(text)


def test_generated_indices_are_distinct_and_in_range(load):
    [case] = load("{id: a, op: max_unpool, input: {shape: [2, 3, 4, 5]}, params: {output_size: [7, 9]}}")
    planes = operands_of(case)["indices"].reshape(6, 20)
    assert all(len(set(plane)) == 20 and 0 <= min(plane) <= max(plane) < 63 for plane in planes)


def test_generated_weights_change_when_mirrored_or_transposed(load):
    [case] = load("{id: a, op: conv, input: {shape: [1, 3, 5, 5]}, weights: {shape: [3, 3, 3, 3]}}")
    w = operands_of(case)["w"]
    assert not any(np.array_equal(w, np.flip(w, axis)) for axis in range(4))
    assert not any(np.array_equal(w, w.transpose(axes)) for axes in ((1, 0, 2, 3), (0, 1, 3, 2)))


def test_a_call_takes_weights_in_its_own_layout(load):
    call = "{id: a, call: 'tf.nn.conv1d(x, w, 1, \"VALID\")', input: {values: [[[1], [2], [3]]]}, "
    [case] = load(call + "weights: {values: [[[1, 100]], [[10, 1000]]]}}")
    assert problem_of(case).answer().values.tolist() == [[[21, 2100], [32, 3200]]]


def test_other_weights_make_another_case_for_a_baseline(load):
    digests = {case_record(*load(CONV + f"  weights: {{shape: [2, 4, 2], fill: {fill}}}")).digest for fill in (1, 2)}
    assert len(digests) == 2


POOL = "- id: a\n  op: max_pool\n  params: {kernel: 2}\n  input: {values: [[[5, 5, 1, 2]]]}\n"


@pytest.mark.parametrize(
    ("dy", "answer"),
    [
        ("true", [[[1, 0, 0, 2]]]),
        ("{values: [[[3, 4]]]}", [[[3, 0, 0, 4]]]),
        ("{values: [3, 4]}", [[[3, 0, 0, 4]]]),
        ("{fill: 7}", [[[7, 0, 0, 7]]]),
        ("false", [[[5, 2]]]),
    ],
)
def test_dy_asks_for_the_gradient(load, dy, answer):
    [case] = load(f"{POOL}  dy: {dy}")
    assert problem_of(case).answer().values.tolist() == answer
    assert case_record(*load(dump_cases([case]))) == case_record(case)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (POOL + "  dy: {values: [[[1, 2, 3]]]}", "5:7: dy must have the output's shape [1, 1, 2], not [1, 1, 3]"),
        (
            POOL.replace("]]]", "]]], dtype: int8") + "  dy: true",
            "5:7: dy asks for a gradient",
        ),
        (POOL + "  dy: 3", "5:7: dy must be true, or written like input, as {shape: [...]}, {values: [...]} or"),
    ],
)
def test_a_mistake_in_dy_is_named_with_its_place(refusal, text, words):
    assert words in refusal(text)


def test_gradients_are_added_for_valid_cases_on_floats_only(tmp_path):
    (tmp_path / "c.yaml").write_text(POOL + "  matrix: {input.dtype: [int8, float16], params.stride: [0, 1]}")
    added = [case.id for case in load_cases([tmp_path], gradients=True) if case.is_gradient]
    assert added == ["a[input.dtype=float16,params.stride=1][gradient]"]
    assert [case.id for case in load_cases([tmp_path], added[0])] == added
