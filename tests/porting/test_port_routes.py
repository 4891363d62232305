"""Ports to a route: a spelling that survives the export."""

import json

import pytest
from fakes.harness import conformance
from porting.random_ports import port

from conformance.porting.call import pasted_case
from conformance.porting.sessions import choose_destination

LEGACY = "torch:route=onnx-legacy+onnxruntime"


@pytest.mark.parametrize(
    ("to", "targets"),
    [(LEGACY, []), ("torch+onnx-legacy+onnxruntime", []), ("torch", [LEGACY]), ("mine", [f"mine={LEGACY}"])],
)
def test_the_target_has_the_route_and_the_source_has_none(to, targets):
    destination = choose_destination(to, targets)
    (origin,) = destination.origins([destination.target.framework])
    assert (destination.target.route.name, origin.route) == ("onnx-legacy+onnxruntime", None)


def test_a_call_that_survives_is_left_as_it_is(sessions):
    routed = sessions(LEGACY)
    found = port(*pasted_case("torch.nn.functional.max_pool1d(x, 2)", None, "float32"), routed.unrouted, routed)
    assert (found.steps, found.obvious) == (["x = torch.nn.functional.max_pool1d(x, 2)"], "right")
    assert "The call survives the route as it is." in found.notes


def test_a_models_layers_are_exported_as_they_are_written_weights_included(tmp_path):
    calls = ["torch.nn.Conv2d(2, 3, 3)(x)", "torch.nn.AvgPool2d(2, divisor_override=3)(x)"]
    cases = [{"id": f"c{n}", "call": call, "input": {"shape": [1, 2, 6, 6]}} for n, call in enumerate(calls)]
    (tmp_path / "layers.json").write_text(json.dumps({"version": 1, "cases": cases}))
    done = conformance("port", "layers.json", "--to", LEGACY, "--format=json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    conv, average = json.loads(done.stdout)["ports"]
    assert (conv["steps"], conv["obvious"], average["obvious"]) == (["torch.nn.Conv2d(2, 3, 3)"], "right", "wrong")
    assert average["steps"][-1] == "return x * (4 / 3)"


@pytest.mark.accept
def test_a_graph_for_another_runtime_is_verified_on_that_runtime(sessions):
    """TVM's importer misplaces SAME_LOWER, which ONNX Runtime gets right."""
    call = pasted_case("onnx.MaxPool(x, kernel_shape=[3], strides=[2], auto_pad='SAME_LOWER')", (1, 1, 7), "float32")
    found = port(*call, sessions("onnxruntime"), sessions("onnx:route=tvm"))
    assert (found.verified, found.obvious) == (True, "wrong")
    assert "def ported_layer" in found.code and "onnxruntime" not in found.code
