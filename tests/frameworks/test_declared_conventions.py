"""`Framework.conventions`, which `port` relies on where a framework is not installed, against what it really does."""

import pytest

import conformance
from conformance.operators import CONVENTIONS
from conformance.programs import catalog


@pytest.mark.accept
@pytest.mark.parametrize("name", ["torch", "tensorflow", "mindspore", "paddle", "jax", "tvm", "onnxruntime"])
def test_a_framework_declares_each_convention_that_changes_its_finite_answers(name):
    def counts(known):
        return not (known.is_slip or known.excuse or known.non_finite or known.of_grids or known.narrows_sums)

    results = [one for one in conformance.run(targets=[name]).results if one.target == name and one.via == "direct"]
    seen = {CONVENTIONS[cause] for one in results for cause in one.causes if cause in CONVENTIONS}
    wanted = {known.name for known in seen if known.of != "gradient" and counts(known)}
    assert wanted <= set(catalog.framework(name).conventions)
