"""What is particular to a resize: respellings, the bound on its rounding, and the sizes that tell frameworks apart."""

import random

import numpy as np
import pytest
from kernels.drawing import draw_case
from shorthands import compute, define

import conformance
from conformance import reference
from conformance.core.errors import InvalidCase
from conformance.operators import resolve

FLOOR = {"coordinates": "asymmetric", "rounding": "floor"}


def test_an_equivalent_spelling_gives_the_same_cells():
    rng, compared = random.Random(0), 0
    for _ in range(40):
        operation, x, _ = draw_case(rng, "resize")
        x = np.random.default_rng(0).standard_normal(x.shape)
        try:
            expected = define(operation, x).values
        except InvalidCase:
            continue
        for other in operation.equivalents(x.shape):
            np.testing.assert_allclose(compute(other, x).values, expected, atol=1e-12, err_msg=f"{operation} {other}")
            compared += 1
    assert compared > 40


def test_the_two_meanings_of_nearest_are_equivalent_only_at_whole_scales():
    def are_equivalent(size):
        rules = (FLOOR, {"rounding": "round_prefer_ceil"})
        floor, centred = (resolve("resize", {"size": size, **rule}, 3) for rule in rules)
        return floor.is_equivalent(centred, (1, 1, 5))

    assert [size for size in range(1, 16) if are_equivalent(size)] == [5, 10, 15]


def test_a_port_is_tried_at_a_size_where_float32_takes_another_cell():
    operation = resolve("resize", {"size": 22, **FLOOR}, 3)
    rows = (np.arange(size, dtype="float32")[None, None] for size in operation.telling_sizes(0))
    assert any((compute(operation, x).values != compute(operation, x, ["float32_product"]).values).any() for x in rows)


def test_the_public_function_takes_a_layout_and_conventions():
    x = np.float32([0, 4, 8, 12, 16]).reshape(1, 5, 1)
    halved = {"scale": 0.5, "mode": "linear", "layout": "channels_last"}
    assert reference.resize(x, **halved).ravel().tolist() == [2, 10]
    assert reference.resize(x, **halved, conventions=["scale_from_sizes"]).ravel().tolist() == [3, 13]


@pytest.mark.parametrize("extent", [{}, {"size": 2, "scale": 2}])
def test_it_takes_either_a_size_or_a_scale(extent):
    with pytest.raises(Exception, match=r"size.*scale"):
        reference.resize(np.ones((1, 1, 3)), **extent)


def bilinear(shift=0.0, weight_dtype="float32"):
    """As frameworks write it, with its coordinates in float32."""

    def kernel(x, size, mode):
        if mode != "linear":
            raise NotImplementedError
        for axis, length in zip((2, 3), size, strict=True):
            cells, half = x.shape[axis], np.float32(0.5)
            at = (np.arange(length, dtype="float32") + half) * (np.float32(cells) / np.float32(length)) - half
            at = (at + np.float32(shift)).clip(0, cells - 1)
            before = at.astype(int)
            weight = (at - before).astype(weight_dtype).astype("float32").reshape(-1, *[1] * (3 - axis))
            x = x.take(before, axis) * (1 - weight) + x.take(np.minimum(before + 1, cells - 1), axis) * weight
        return x

    return kernel


def test_coordinates_in_float32_pass_verify():
    conformance.verify(bilinear(), op="resize", cases=10).assert_ok()


@pytest.mark.parametrize(
    "fault", [{"shift": 1e-3}, pytest.param({"weight_dtype": "float16"}, marks=pytest.mark.accept)], ids=str
)
def test_slightly_wrong_weights_do_not(fault, monkeypatch):
    monkeypatch.setattr("conformance.verifying.checking._COSTLY_FAILURES", 1)
    found = conformance.verify(bilinear(**fault), op="resize", cases=10)
    assert not found.ok and "rejected" not in found.causes, found


def test_a_doubled_length_can_ignore_its_scale():
    """PyTorch's answers for a row alone, and for the one row of an image."""
    operation, x = resolve("resize", {"scale": 2.1, **FLOOR}, 3), np.arange(6.0)[None, None]
    assert compute(operation, x).values.ravel().tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5]
    doubled = compute(operation, x, ["doubled_length_ignores_scale"])
    assert doubled.values.ravel().tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


def test_a_length_that_is_rounded_to_the_nearest_takes_a_half_to_the_even_one():
    """As `tvm.topi.nn.upsampling` does."""
    operation = resolve("resize", {"scale": 1.5}, 3)
    lengths = [operation.output_shape((1, 1, size), {"length_rounds_to_nearest"})[-1] for size in (1, 3, 5, 7)]
    assert lengths == [2, 4, 8, 10]
