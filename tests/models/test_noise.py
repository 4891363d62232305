"""What counts as agreement, on tensors alone."""

import numpy as np
import pytest

from conformance.models.arrangements import arrangements, layouts
from conformance.models.inside.storing import jittered
from conformance.models.matching import agreement
from conformance.models.noise import PRECISIONS, Noise
from conformance.models.outputs import paired_outputs
from conformance.models.sides import Jitter
from conformance.models.traces import ModelOutput, Tensor, Trace
from conformance.report import charts

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((2, 3, 4, 5), "float32")


def agrees(own, other, noise=None):
    return bool(agreement("y", Tensor.of(own), Tensor.of(other), noise or Noise(PRECISIONS["float32"])))


@pytest.mark.parametrize("other", [X.transpose(0, 2, 3, 1), X.reshape(2, -1), X.reshape(2, 3, 20).transpose(0, 2, 1)])
def test_the_same_numbers_agree_in_another_order_of_axes(other):
    assert agrees(X, other)
    for way in arrangements(X.shape, other.shape):
        assert np.array_equal(way.as_target(way.as_source(other, X.shape), other.shape), other)


def test_one_wrong_cell_or_a_mirror_does_not_agree():
    wrong = X.copy()
    wrong[1, 2, 3, 0] += 1e-3
    assert not agrees(X, wrong) and not agrees(X, X[..., ::-1])


def test_an_output_may_move_its_channels_but_not_swap_rows_and_columns():
    assert layouts((1, 3, 4, 5), (1, 4, 5, 3)) and not layouts((1, 3, 4, 5), (1, 3, 5, 4))


@pytest.mark.parametrize("mask", [-1e9, -np.inf, np.finfo("float32").min])
def test_a_mask_does_not_widen_the_limit(mask):
    scores = np.where(X > 1, np.float32(mask), X)
    assert agrees(scores, scores) and not agrees(scores, scores + np.float32(0.01))


def test_a_nan_on_one_side_does_not_agree():
    assert not agrees(X, np.where(X.flat[7] == X, np.float32("nan"), X))


def test_labels_may_flip_only_as_often_as_rounding_flips_them():
    labels, noise = RANDOM.integers(0, 9, 1000), Noise(PRECISIONS["float32"])

    def flipped(count):
        return np.where(np.arange(1000) < count, (labels + 1) % 9, labels)

    assert not agrees(labels, flipped(1), noise)
    noise.measure(Trace({"y": Tensor.of(labels)}), Trace({"y": Tensor.of(flipped(2))}), Jitter(2.0**-19, 1))
    assert agrees(labels, flipped(1), noise) and not agrees(labels, flipped(50), noise)


def output_pair(model, x, actual):
    """The target's answer beside the model's, once all the model's noise has been measured."""

    def trace(y):
        return Trace({"output 0": Tensor.of(y)}, outputs=[ModelOutput("")])

    noise, expected = Noise(PRECISIONS["float32"]), trace(model(x))
    for jitter in (noise.first_jitter, *noise.further_jitters):
        moved = jittered(x, {"amplitude": jitter.amplitude, "seed": jitter.seed})
        noise.measure(expected, trace(model(moved)), jitter)
    [pair] = paired_outputs(expected, trace(actual), noise, is_other_model=False, has_order=True)
    return pair


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, "float32")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(("large", "factor"), [(4000, 0.95), (1e6, -1), (1e9, 0.99)])
@pytest.mark.parametrize(("shape", "axis"), [((1, 3, 8, 8), 1), ((1, 8, 8, 3), 3), ((1, 3, 3000), 1), ((1, 3), 1)])
def test_a_small_channel_is_not_judged_by_a_large_one(shape, axis, large, factor):
    def model(x, last=1):
        return np.moveaxis(np.moveaxis(x, axis, -1) * np.float32([large, large, last]), -1, axis)

    x = 1 + normal(*shape) / 64
    assert output_pair(model, x, model(x)).agrees
    assert output_pair(model, x, model(x, factor)).channel[:2] == (axis, 2)


@pytest.mark.parametrize("rows", [1, 2, 16, 64])
def test_large_logits_agree_though_some_cancel_to_nearly_nothing(rows):
    x, weights = normal(rows, 256), 1000 * normal(256, 2000)
    assert output_pair(lambda x: x @ weights, x, (x.astype("float64") @ weights).astype("float32")).agrees


def test_a_channel_that_is_a_difference_of_large_numbers_has_their_noise():
    def model(x):
        return np.stack([4000 * x[0], (4000 * x[0] + x[1]) - 4000 * x[0]])

    x = normal(2, 64)
    assert output_pair(model, x, np.stack([4000 * x[0], x[1]])).agrees


def test_scores_in_the_tail_of_an_approximate_sigmoid_agree_beside_boxes():
    x, sizes = normal(64, 3) - np.float32([0, 0, 18]), np.float32([640, 640, 1])
    assert output_pair(lambda x: sigmoid(x) * sizes, x, (1 + np.tanh(x / 2)) / 2 * sizes).agrees


@pytest.mark.parametrize("factor", [0, -1, 0.95])
@pytest.mark.parametrize("shape", [(1, 3), (64, 3)])
def test_a_channel_below_1_is_judged_by_its_own_numbers(shape, factor):
    def model(x, last=1):
        return x * np.float32([4000, 1, 1e-4 * last])

    x = 1 + normal(*shape) / 64
    assert output_pair(model, x, np.nextafter(model(x), np.float32(0))).agrees
    assert output_pair(model, x, model(x, factor)).channel[:2] == (1, 2)


@pytest.mark.parametrize("mask", [-1e4, -1e9])
def test_the_rounding_of_a_mask_in_an_output_hides_no_error_beside_it(mask):
    def model(x, factor=1):
        return factor * x + np.float32(mask) * (np.arange(3000) % 2).astype("float32")

    x = normal(3000)
    noise, expected = Noise(PRECISIONS["float32"]), Tensor.of(model(x))
    for jitter in noise.further_jitters:
        moved = Tensor.of(jittered(model(x), jitter._asdict()))
        noise.measure(Trace({"output 0": expected}), Trace({"output 0": moved}), jitter)
    assert not noise.is_chaotic("output 0")
    assert noise.excess("output 0", expected, model(x)) <= 1 < noise.excess("output 0", expected, model(x, 0.999))


def test_a_relu_that_is_dead_only_by_rounding_has_the_noise_of_its_terms():
    def model(x):
        return np.stack([x[0], np.maximum(4000 * x[0] - 4000 * x[1], 0)])

    x = np.stack([normal(64), np.nextafter(normal(64), np.float32(9))])
    assert not model(x)[1].any()
    assert output_pair(model, x, np.stack([x[0], np.spacing(np.abs(4000 * x[0]))])).agrees


def test_jitter_moves_the_last_bit_and_keeps_ties_and_whole_numbers():
    jitter = {"amplitude": 2.0**-23, "seed": 0}
    moved = jittered(np.stack([X, X]), jitter)
    assert np.array_equal(*moved) and 0 < np.abs(moved[0] / X - 1).max() < 2.0**-21
    assert np.array_equal(jittered(np.rint(100 * X), jitter), np.rint(100 * X))


def test_a_layers_name_stays_text_in_a_figure():
    assert "<script" not in charts.against_limits([("<script>", 1e-7, 1e-5), ("</svg>\x1b", 0.3, 1e-5)])
