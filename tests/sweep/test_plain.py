"""The calls that a sweep makes first, and what they find."""

import subprocess
import sys
from dataclasses import replace

import pytest
from fakes.harness import ROOT, environment, records

from conformance.casefile.load import load_cases
from conformance.casefile.spelling import dump_cases
from conformance.programs import catalog
from conformance.sweep import grid
from conformance.sweep.calls import at_point, drawn
from conformance.sweep.plain import plain_cases
from conformance.sweep.units import Unit, unit_cases


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    out = tmp_path_factory.mktemp("siblings")
    command = [sys.executable, ROOT / "tests/fakes/sweep_rounds.py", "0", "-t", "sibling", "--out", out]
    printed = subprocess.check_output(command, env=environment(), text=True)
    assert "complete on 5 of the APIs" in printed
    return {
        tuple(api.removeprefix("siblinglib.") for api in finding["apis"]): finding
        for finding in records(out, "finding")
    }


def test_siblings_share_a_finding_only_if_they_give_the_same_wrong_answer(findings):
    assert set(findings) == {("doubles", "doubles_too"), ("triples",), ("misreads_a_number",), ("pad",)}


def test_a_fault_in_one_spelling_is_found_and_keeps_that_spelling(findings):
    finding = findings["misreads_a_number",]
    assert "stride=2" in finding["example"]["call"]
    assert "written this way" in finding["condition"]


def test_an_argument_that_should_make_no_difference_is_tried(findings):
    assert "mode='edge', value=" in findings["pad",]["example"]["call"]


def test_plain_calls_are_valid_and_have_every_documented_form_of_paddles_padding():
    cases = plain_cases(catalog.find_api("paddle.nn.functional.max_pool2d")[1])
    assert {(case.invalid, case.input.dtype, case.input.fill) for case in cases} == {(None, "float32", "random")}
    written = "\n".join(str(case.call) for case in cases)
    forms = ("'SAME'", "'same'", "'VALID'", "1", "[1, 1]", "[0, 1, 0, 1]", "[[0, 0], [0, 0], [1, 0], [1, 0]]")
    assert [form for form in forms if f"padding={form}" not in written] == []
    assert "padding='SAME', return_mask=True, ceil_mode=True" in written


def test_a_call_by_position_names_no_default_that_is_an_object():
    """Flax's are initialisers and dtypes, whose names mean nothing in the worker."""
    cases = plain_cases(catalog.find_api("flax.linen.ConvTranspose")[1])
    assert any(len(case.call.arguments.positional) > 4 for case in cases)
    assert {name for case in cases for name in case.call.symbols} == {"x"}


def test_no_drawn_call_keeps_the_reference_busy_for_seconds():
    api = catalog.find_api("torch.nn.functional.conv_transpose3d")[1]
    cases = [case for number in range(100) if (case := drawn(api, 0, number)) and case.operation and not case.invalid]
    reads = [case.operation.reads(case.input.shape, case.operation.output_shape(case.input.shape)) for case in cases]
    assert 10**5 < max(reads) < 10**7


@pytest.mark.parametrize("name", ["torch.nn.MaxUnpool1d", "onnx.MaxUnpool"])
def test_the_unpooling_calls_of_a_sweep_load_again_from_a_case_file(tmp_path, name):
    api = catalog.find_api(name)[1]
    cases = [case for number in range(6) for case in unit_cases(api, Unit(api.name, 0, number)) if not case.invalid]
    (tmp_path / "cases.yaml").write_text(dump_cases([replace(case, id=f"c{at}") for at, case in enumerate(cases)]))
    assert (
        [str(case.call) for case in load_cases([tmp_path / "cases.yaml"])] == [str(case.call) for case in cases] != []
    )


def test_the_first_round_tries_a_fill_that_float64_cannot_hold():
    api = catalog.find_api("torch.nn.functional.pad")[1]
    cases = (case for case in unit_cases(api, Unit(api.name, 0, 0)) if case.input.dtype == "int64" and case.operation)
    assert any(float(case.operation.value) != case.operation.value for case in cases)


@pytest.mark.parametrize("rounds", [1, pytest.param(12, marks=pytest.mark.accept)])
@pytest.mark.parametrize("framework", ["tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime"])
def test_every_api_has_calls_to_sweep(framework, rounds):
    def count(api):
        units = [Unit(api.name, 0, 0, plain=True), *(Unit(api.name, 0, number) for number in range(1, rounds))]
        return sum(len(list(unit_cases(api, unit))) for unit in units)

    assert [api.name for api in catalog.framework(framework).apis if not count(api)] == []


@pytest.mark.parametrize("framework", ["tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime"])
def test_every_api_has_drawn_calls_and_calls_of_the_grid(framework):
    apis = catalog.framework(framework).apis
    assert [api.name for api in apis if not any(drawn(api, 0, number) for number in range(17))] == []
    assert [api.name for api in apis if not any(at_point(api, one) for one in grid.span(api.ops, 0, 0, 400))] == []


@pytest.mark.parametrize("name", ["tf.nn.depthwise_conv2d", "tf.keras.layers.DepthwiseConv1D"])
def test_a_depthwise_convolution_is_drawn_with_several_channels(name):
    cases = filter(None, (drawn(catalog.find_api(name)[1], 0, number) for number in range(17)))
    assert max(case.operation.groups for case in cases if not case.invalid) >= 16


def test_a_pool_whose_window_is_the_whole_input_gets_plain_drawn_and_grid_calls():
    api = catalog.find_api("onnx.GlobalLpPool")[1]
    assert {case.operation.p for case in plain_cases(api)} == {1, 2, 3}
    cases = [drawn(api, 0, number) for number in range(17)]
    assert {len(case.input.shape) for case in cases if case and not case.invalid} == {3, 4, 5}
    assert at_point(api, ("lp_pool", 3, {"kernel": 3, "stride": 3})).input.shape == (1, 1, 1, 3)
