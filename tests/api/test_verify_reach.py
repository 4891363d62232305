"""What `conformance.verify` tries beside small plain arrays."""

import re

import numpy as np
import pytest

import conformance
from conformance import reference


def pool(x, kernel, stride):
    return reference.max_pool(x, kernel=kernel, stride=stride)


def verify(function, **options):
    return conformance.verify(function, op="max_pool", cases=10, **options)


@pytest.mark.parametrize("axis", range(4))
def test_an_axis_of_a_models_size_is_tried(axis):
    assert not verify(
        lambda x, kernel, stride: pool(x, kernel, stride) + np.float32(x.shape[axis] > (32, 64, 256, 256)[axis])
    )


def test_a_size_beyond_those_is_named_as_not_tried_and_is_tried_when_asked_for():
    def wrong_when_long(x, kernel, stride):
        return pool(x, kernel, stride) + np.float32(x.shape[-1] > 1000)

    usual = verify(wrong_when_long)
    assert usual.ok
    assert "Not tried: inputs of more than" in str(usual)
    assert not verify(wrong_when_long, shapes=[(1, 1, 4, 1024)])


def test_what_a_function_skips_is_named_as_not_tried():
    def choosy(x, kernel, stride):
        if x.size > 99 or x.dtype != "float32":
            raise NotImplementedError
        return pool(x, kernel, stride)

    def backward(dy, x, kernel, stride):
        raise NotImplementedError

    said = " ".join(str(verify(choosy, dtypes=["float32", "float64"], backward=backward)).split())
    assert re.search(r"more than \d\d cells .* other than float32 \(.* the gradient \(backward=\)", said), said


def test_a_kernel_that_takes_its_input_for_contiguous_is_told_so():
    def by_pointer(x, kernel, stride):
        strides = np.empty(x.shape, x.dtype).strides
        return pool(np.lib.stride_tricks.as_strided(x, strides=strides), kernel, stride)

    assert verify(by_pointer).causes == {"assumes_contiguous"}


def test_an_answer_that_is_remembered_by_shape_is_caught():
    known = {}
    assert not verify(lambda x, kernel, stride: known.setdefault((x.shape, kernel, stride), pool(x, kernel, stride)))


@pytest.mark.parametrize(("conventions", "causes"), [([], set()), (["ties_last"], {"ties_last"})])
def test_a_backward_pass_is_held_to_the_definition(conventions, causes):
    def backward(dy, x, kernel, stride):
        return reference.vjp(reference.max_pool, x, dy=dy, kernel=kernel, stride=stride, conventions=conventions)

    assert verify(pool, backward=backward).causes == causes


def test_a_function_that_is_written_for_a_frameworks_tensors_gets_them():
    def with_tensors(input, kernel_size):
        height, width = np.broadcast_to(kernel_size, 2).tolist()
        return input.unfold(-2, height, height).unfold(-2, width, width).amax((-2, -1))

    conformance.verify(with_tensors, like="torch.nn.functional.max_pool2d", cases=10).assert_ok()
