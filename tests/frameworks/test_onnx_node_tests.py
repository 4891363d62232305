"""The ONNX standard's own examples, read through our declarations and computed by the reference."""

import numpy as np
import pytest

from conformance import reference
from conformance.adapters.call import Symbol, X
from conformance.core.errors import InvalidCase
from conformance.frameworks.onnxruntime import FRAMEWORK
from conformance.programs.translation import lift
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

# Importing a module of examples generates them. `collect_testcases` imports those of every operator, which is slow.
COLLECT = """
import importlib
from unittest import mock

from onnx.backend.test.case import node

def described(case):
    [made], [(inputs, outputs)] = case.model.graph.node, case.data_sets
    attributes = {one.name: onnx.helper.get_attribute_value(one) for one in made.attribute}
    arguments = {name: value.decode() if isinstance(value, bytes) else value for name, value in attributes.items()}
    given = [formal.name for formal, name in zip(onnx.defs.get_schema(made.op_type).inputs, made.input) if name]
    further = dict(zip(given[1:], inputs[1:], strict=True))
    operands = {name: further.pop(name) for name in ("W", "I") if name in further}
    arguments |= {name: np.asarray(value).tolist() for name, value in further.items()}
    if len(outputs) > 1:
        arguments["outputs"] = len(outputs)
    return {
        "api": f"onnx.{made.op_type}",
        "arguments": arguments,
        "x": inputs[0],
        "operands": operands,
        "outputs": list(outputs),
        "tolerance": {"rtol": case.rtol, "atol": case.atol},
    }

def main(operators):
    np.random.seed(0)
    for operator in operators:
        importlib.import_module(f"{node.__name__}.{operator.lower()}")
    with mock.patch.object(node, "import_recursive"):
        return {case.name: described(case) for case in node.collect_testcases()}
"""
# Its last window hangs over the padding, and the example divides by the whole kernel.
OVERHANG = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
# Its expected values were written down with four digits, so only ONNX's own tolerance admits the right ones.
FOUR_DIGITS = "test_averagepool_2d_ceil_last_window_starts_on_pad"
# Our operators end at three.
FOUR_SPATIAL_AXES = "test_maxunpool_export_4d"
# We resize whole images, and these resize a region.
REGION = "tf_crop_and_resize"


@pytest.fixture(scope="module")
def examples():
    with session_for(parse_target("onnxruntime")) as session:
        return session.evaluate(COLLECT, operators=[name.removeprefix("onnx.") for name in FRAMEWORK.by_name])


def passes(example, conventions=(), tolerance=None):
    api, x = FRAMEWORK.by_name[example["api"]], example["x"]
    operands = example["operands"]
    symbols = {name: Symbol("w", array.shape) if name == "W" else Symbol("indices") for name, array in operands.items()}
    call = api.call({next(iter(api.parameters)): X, **symbols, **example["arguments"]})
    operation = lift(api, call, x.shape, x.dtype.name).in_case_terms(x.shape)
    computed = getattr(reference, operation.op)(x, *operands.values(), **operation.params(), conventions=conventions)
    exact = operation.op in ("max_pool", "adaptive_max_pool", "pad")
    # The examples sum in float32, and the reference in float64.
    tolerance = tolerance or {"rtol": 0 if exact else 1e-5, "atol": 0 if exact else 1e-6}
    return all(
        (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype) and np.allclose(ours, theirs, **tolerance)
        for ours, theirs in zip(
            computed if "indices" in operation.outputs else [computed], example["outputs"], strict=True
        )
    )


def test_the_examples_cover_every_declared_operator(examples):
    assert len(examples) >= 110
    assert {example["api"] for example in examples.values()} == set(FRAMEWORK.by_name)


def test_all_but_two_examples_pass_by_the_definition_at_a_tight_tolerance(examples):
    in_scope = {name: example for name, example in examples.items() if name != FOUR_SPATIAL_AXES and REGION not in name}
    assert {name for name, example in in_scope.items() if not passes(example)} == {OVERHANG, FOUR_DIGITS}


def test_a_region_of_interest_is_refused(examples):
    regions = [example for name, example in examples.items() if REGION in name]
    assert regions
    for example in regions:
        with pytest.raises(InvalidCase, match=REGION):
            passes(example)


def test_one_example_counts_the_ceil_overhang(examples):
    assert passes(examples[OVERHANG], conventions=["ceil_divides_by_kernel"])


def test_one_example_needs_the_standards_own_tolerance(examples):
    assert passes(examples[FOUR_DIGITS], tolerance=examples[FOUR_DIGITS]["tolerance"])
