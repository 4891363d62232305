import numpy as np
import pytest
from frameworks.probing import apis_that_match, as_written, meaning, sample
from frameworks.signatures import declared_signature, live_signature

from conformance.core.errors import InvalidCase, RunError
from conformance.frameworks.onnxruntime import FRAMEWORK
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EXCLUDED = {
    "onnx.MaxRoiPool": "ROI pooling",
    "onnx.CausalConvWithState": "carries a state from call to call",
    "onnx.ConvInteger": "quantised",
    "onnx.QLinearConv": "quantised",
    "onnx.DeformConv": "its windows follow a tensor of offsets",
    "onnx.CenterCropPad": "takes a target shape, not widths; the standard defines it by Pad and Slice",
}
LISTING = """
import re

def main():
    names = (schema.name for schema in onnx.defs.get_all_schemas())
    return [f"onnx.{name}" for name in names if re.search("[Pp]ool|Pad|Conv|Resize|Upsample", name)]
"""
WINDOW = {"kernel": [2, 3], "stride": [2, 1], "dilation": [1, 2], "padding": [[1, 0], [2, 1]], "ceil_mode": True}
PADS = [[0, 1], [0, 0], [1, 2], [3, 0]]


def started(settings=""):
    return session_for(parse_target(f"onnxruntime:{settings}"))


@pytest.fixture(scope="module")
def session():
    with started() as newest:
        yield newest


def test_every_pooling_and_padding_operator_is_declared_or_excluded(session):
    assert set(session.evaluate(LISTING)) == {*FRAMEWORK.by_name, *EXCLUDED}


@pytest.mark.parametrize("api", FRAMEWORK.apis, ids=lambda api: api.name)
def test_declared_signature_are_those_of_the_schema(session, api):
    assert live_signature(session, api) == declared_signature(api)


@pytest.mark.parametrize(
    ("op", "params", "api"),
    [
        ("max_pool", WINDOW, "MaxPool"),
        ("max_pool", {**WINDOW, "indices": "tensor"}, "MaxPool"),
        ("max_pool", {**WINDOW, "indices": "tensor_transposed"}, "MaxPool"),
        ("max_pool", {"kernel": 2, "padding": "same_lower"}, "MaxPool"),
        ("avg_pool", {**WINDOW, "count_include_pad": True}, "AveragePool"),
        ("avg_pool", {"kernel": 2, "padding": "same"}, "AveragePool"),
        ("lp_pool", {**WINDOW, "p": 3.0}, "LpPool"),
        ("adaptive_max_pool", {"output_size": 1}, "GlobalMaxPool"),
        ("adaptive_avg_pool", {"output_size": 1}, "GlobalAveragePool"),
        *(
            ("pad", {"pads": PADS, "mode": mode, "value": 1.5}, "Pad")
            for mode in ("constant", "reflect", "edge", "wrap")
        ),
    ],
)
def test_a_lowered_call_equals_the_reference(session, op, params, api):
    assert apis_that_match(session, op, params, sample((2, 3, 5, 7))) == {f"onnx.{api}"}


def test_global_lp_pool_equals_the_reference_at_the_last_opset_with_a_kernel_for_it():
    # onnxruntime 1.32 has none for the version of opset 22.
    with started("opset=21") as older:
        ran = apis_that_match(older, "lp_pool", {"kernel": [5, 7], "p": 3}, sample((2, 3, 5, 7)))
    assert ran == {"onnx.LpPool", "onnx.GlobalLpPool"}


def test_bfloat16_reaches_the_kernel_and_comes_back(session):
    assert apis_that_match(session, "pad", {"pads": PADS, "value": 3}, sample((1, 2, 3, 4), "bfloat16"))


def test_pads_follow_the_order_of_axes(session):
    text, x = "onnx.Pad(x, pads=[1, 0, 2, 3], axes=[-1, 0])", sample((2, 3, 4))
    pads = ((0, 3), (0, 0), (1, 2))
    assert meaning(FRAMEWORK, text, x.shape).pads == pads
    np.testing.assert_array_equal(as_written(session, text, x).output.values, np.pad(x, pads))


def test_valid_ignores_ceil_mode_as_the_specification_has_it():
    text = "onnx.MaxPool(x, kernel_shape=[2], strides=[2], ceil_mode=1, auto_pad='{}')"
    assert not meaning(FRAMEWORK, text.format("VALID"), (1, 1, 5)).ceil_mode
    assert meaning(FRAMEWORK, text.format("NOTSET"), (1, 1, 5)).ceil_mode


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("onnx.MaxPool(x, [2])", "positional"),
        ("onnx.MaxPool(x, kernel_shape=[2], pads=[1, 0], auto_pad='SAME_UPPER')", "together with auto_pad"),
        ("onnx.MaxPool(x, kernel_shape=[2], outputs=3)", "outputs"),
        ("onnx.LpPool(x, kernel_shape=[2], p=1.5)", "integer"),
        ("onnx.Pad(x, pads=[1, 1, 1, 1], axes=[2, -1])", "distinct axes"),
        ("onnx.Pad(x, pads=[1, 1], axes=[2], mode='symmetric')", "mode"),
    ],
)
def test_a_node_that_the_standard_does_not_define_has_no_meaning(text, reason):
    with pytest.raises(InvalidCase, match=reason):
        meaning(FRAMEWORK, text, (1, 1, 5))


def test_an_old_opset_has_fewer_attributes_and_takes_pads_as_one():
    with started("opset=9") as old:
        names = {name for name, *_ in live_signature(old, FRAMEWORK.by_name["onnx.MaxPool"])}
        assert names == {"X", "kernel_shape", "auto_pad", "pads", "storage_order", "strides", "outputs"}
        assert not old.signatures["onnx.MaxPool"]["open"]
        assert apis_that_match(old, "pad", {"pads": PADS, "value": 2}, sample((1, 2, 3, 4)))
        assert as_written(old, "onnx.Pad(x, pads=[1, 0], value=2)", np.float32([1])).output.values.tolist() == [2, 1]


def test_an_opset_that_the_installed_version_lacks_stops_the_target(session):
    newest = session.options.opset
    with pytest.raises(RunError, match=f"runs opsets 7 to {newest}, not {newest + 1}"), started(f"opset={newest + 1}"):
        pass


@pytest.mark.parametrize("symbolic", [[], [0, 2]])
def test_opset_19_declares_a_ceil_window_that_it_does_not_compute(symbolic):
    text = "onnx.MaxPool(x, kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1)"
    with started("opset=19,mode=unoptimized") as unoptimized:
        assert "ORT_DISABLE_ALL" in unoptimized.dialect.imports
        seen = as_written(unoptimized, text, np.float32([[[1, 2, 3, 4, 5]]]), symbolic=symbolic)
    assert (seen.inferred, seen.output.values.tolist()) == ((1, 1, 4), [[[1, 3, 5]]])


def test_symbolic_lengths_are_reported_at_the_inputs_sizes(session):
    seen = as_written(session, "onnx.AveragePool(x, kernel_shape=[2, 2])", sample((4, 2, 5, 7)), symbolic=[0, 3])
    assert seen.inferred == (4, 2, 4, 6)


def test_run_node_serves_other_operators_too(session):
    source = "def main(x):\n    return run_node('Mul', run_node('Gather', x, np.array([2, 0]), axis=0), np.float32(2))"
    assert session.evaluate(source, x=np.float32([1, 2, 3])).tolist() == [6, 2]
