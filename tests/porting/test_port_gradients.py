"""What `port` says of gradients, and which code it chooses for them."""

import numpy as np
import pytest
from porting.random_ports import port, run_code

from conformance.porting import search
from conformance.porting.call import pasted_case
from conformance.porting.gradients import GradientCheck
from conformance.porting.report import terminal


@pytest.fixture
def ported(sessions):
    def run(text, to, shape=None, dtype="float32", **options):
        framework, case = pasted_case(text, shape, dtype)
        return port(framework, case, sessions(framework.name), sessions(to), **options)

    return run


def test_a_gradient_that_agrees_is_said_to(ported):
    found = ported("torch.nn.MaxPool2d(3, 2, 1)", "paddle", gradients=True)
    assert (found.verified, found.gradient) == (True, "agrees")
    assert "# The gradient agrees at " in terminal(found)


@pytest.mark.parametrize(
    ("to", "dtype", "why"),
    [("onnxruntime", "float32", "ONNX Runtime computes none"), ("jax", "int32", "int32 has none")],
)
def test_a_gradient_that_cannot_be_checked_is_said_to_be_so_and_fails_only_where_it_is_asked_for(
    to, dtype, why, ported
):
    usual, strict = (
        ported("torch.nn.functional.max_pool2d(x, 2)", to, None, dtype, gradients=on) for on in (False, True)
    )
    assert (usual.verified, usual.gradient, strict.verified) == (True, "unchecked", False)
    assert f"The gradient was not checked: {why}." in terminal(usual)
    assert why in strict.reason


def test_code_with_the_sources_rule_for_ties_is_preferred(ported, sessions):
    """Keras's global max splits a tie's gradient evenly. PyTorch's adaptive pool would pay the first cell."""
    found = ported("keras.layers.GlobalMaxPooling2D()", "torch")
    assert found.gradient == "agrees"
    assert any("adaptive_max_pool2d gives the same output, but was passed over" in note for note in found.notes)
    backward = f"{found.code}\nforward = ported\nported = lambda x: torch.func.grad(lambda x: forward(x).sum())(x)"
    (dx,) = run_code(sessions("torch"), backward, np.ones((1, 2, 2, 1), "float32"))
    assert dx.ravel().tolist() == [0.25] * 4


def test_a_gradient_that_differs_is_listed_with_its_cause_and_fails_only_where_it_is_asked_for(ported):
    usual, strict = (ported("tf.nn.max_pool3d(x, 2, 2, 'VALID')", "torch", gradients=on) for on in (False, True))
    assert (usual.verified, usual.gradient, strict.verified) == (True, "differs", False)
    assert "TensorFlow gives the whole gradient to each of tied maxima" in usual.still_differs[0]
    assert usual.still_differs[0] in strict.reason
    assert "# Verified for inference only" in terminal(usual)


def test_a_gradient_that_is_wrong_only_once_is_not_said_to_agree(ported, monkeypatch):
    """As TVM's max pool was seen to be."""
    faults, compare = [GradientCheck("differs", "It differs.")], search.compare
    monkeypatch.setattr(search, "compare", lambda *arguments: faults.pop() if faults else compare(*arguments))
    found = ported("torch.nn.functional.avg_pool1d(x, 2)", "torch")
    assert found.gradient == "differs"
    assert "varies from run to run" in found.still_differs[0]


def test_a_gradient_that_differs_every_time_at_one_size_is_not_said_to_vary(ported, monkeypatch):
    holds = search.Verifier.holds

    def failing_at_one_size(verifier, program, shape):
        return holds(verifier, program, shape) and not (verifier.gradients and shape == verifier.source.required[-1])

    monkeypatch.setattr(search, "compare", lambda *arguments: GradientCheck("differs", "It differs."))
    monkeypatch.setattr(search.Verifier, "holds", failing_at_one_size)
    found = ported("torch.nn.functional.avg_pool1d(x, 2)", "torch")
    assert found.gradient == "differs"
    assert "varies" not in found.still_differs[0]
