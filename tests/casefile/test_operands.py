"""Weights and indices in case files."""

import numpy as np
import pytest

from conformance.casefile.fills import operands_of, problem_of
from conformance.casefile.spelling import case_record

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
