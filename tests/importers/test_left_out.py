"""What an ONNX file holds beside plain layers."""

from unittest import mock

import onnx
import pytest

from conformance.importers.cases import import_model
from conformance.importers.onnx_shapes import scoped_graphs, with_shapes

MEAN = "ReduceMean <keepdims = 0, axes = [-1, -2]>"
POOL = "MaxPool <kernel_shape = [2, 2]>"


@pytest.fixture
def listed(tmp_path):
    def read(graph, *shapes):
        (tmp_path / "net.onnxtxt").write_text(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
        return import_model(tmp_path / "net.onnxtxt", shapes).listing

    return read


def test_a_mean_over_the_spatial_axes_is_a_global_pool_and_no_other_is(listed):
    found = listed(f"g (float[1,2,4,4] x) => (float[1,2] y, z) {{ y = {MEAN} (x) z = ReduceMean <axes = [1]> (x) }}")
    assert [(entry["call"], entry["lacks"]) for entry in found.entries] == [
        ("onnx.GlobalAveragePool(x)", "dropping the pooled axes")
    ]


def test_layers_that_are_alike_all_keep_their_names(listed):
    found = listed(f"g (float[1,2,4,4] x) => (y, z) {{ y = {POOL} (x) z = {POOL} (x) }}")
    assert [entry["layers"] for entry in found.entries] == [("y", "z")]


def test_a_layer_whose_output_the_file_sizes_otherwise_is_left_out(listed):
    found = listed(f"g (float[1,2,4,4] x) => (float[1,2,9,9] y) {{ y = {POOL} (x) }}")
    assert (found.entries, found.left_out) == (
        [],
        ["y: its output has the shape [?, 2, 9, 9], which its settings do not give"],
    )


def test_thirty_sizes_that_had_to_be_guessed_are_one_sentence(listed):
    pools = " ".join(f"y{n} = MaxPool <kernel_shape = [{n + 1}]> (x)" for n in range(30))
    graph = f"g (float[1,2,n] x) => (y0) {{ {pools} }}"
    [sentence] = listed(graph).left_out
    assert "27 more: the size of its input is not known" in sentence
    assert listed(graph, (1, 2, 40)).left_out == []


def test_a_quantised_layer_is_not_passed_off_as_its_float_case(listed):
    nodes = f"a = QuantizeLinear(x, s) b = DequantizeLinear(a, s) y = {POOL} (b)"
    [sentence] = listed(f"g (float[1,1,4,4] x) => (y) <float s = {{1.0}}> {{ {nodes} }}").left_out
    assert sentence.startswith("y: it is quantised")


def test_widths_that_the_model_works_out_follow_the_size(listed):
    nodes = "s = Shape(x) r = Mod(s, two) p = Concat <axis = 0> (none, r) y = Pad(x, p)"
    graph = f"g (float[1,1,n] x) => (y) <int64[3] two = {{1,1,2}}, int64[3] none = {{0,0,0}}> {{ {nodes} }}"
    [entry] = listed(graph, (1, 1, 5)).entries
    assert (entry["call"], entry["follows_size"]) == ("onnx.Pad(x, pads=[0, 0, 0, 0, 0, 1])", True)


def test_the_whole_model_is_not_inferred_anew_for_each_computed_pad():
    """Each pad adds one cell, and another if the length is odd, so it needs the length that the one before gave."""
    step = "s{0} = Shape(x{0}) r{0} = Mod(s{0}, two) p{0} = Concat <axis = 0> (one, r{0})"
    step += " y{0} = Pad(x{0}, p{0}) x{1} = Relu(y{0})"
    nodes = " ".join(step.format(number, number + 1) for number in range(30))
    constants = "<int64[3] two = {1,1,2}, int64[3] one = {0,0,1}>"
    model = onnx.parser.parse_model(f'<opset_import: ["" : 18]> g (float[1,1,4] x0) => (x30) {constants} {{ {nodes} }}')
    with mock.patch.object(onnx.shape_inference, "infer_shapes", wraps=onnx.shape_inference.infer_shapes) as inferring:
        (_, scope), *_ = scoped_graphs(with_shapes(model, {}, 18).graph)
    assert scope.shapes["x30"] == (1, 1, 4 + 1 + 2 * 29)
    assert inferring.call_count == 2
