"""Which opset a target is checked at."""

import pytest

from conformance.gate import opsets
from conformance.gate.baseline import Baseline, Environment
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EXPORT = "torch:route=onnx+onnxruntime"


def checked_as(recorded_as, spelling, opset=20):
    """The target that `check` runs, against a baseline that was recorded at that opset."""
    recorded = parse_target(recorded_as)
    environment = Environment(recorded.framework.name, "1", "cpu", "optimized", "A", opset)
    baseline = opsets.with_named_opsets(Baseline({}, {recorded.name: environment}, {}, {}), [recorded])
    return opsets.at_baseline_opsets([parse_target(spelling)], baseline)[0]


@pytest.mark.parametrize(
    ("recorded_as", "spelling", "for_every_case", "for_cases_without_their_own"),
    [
        ("onnxruntime", "onnxruntime", None, 20),
        ("onnx:route=evaluator", "onnx:route=evaluator", None, 20),
        ("onnxruntime:opset=20", "onnxruntime", 20, None),
        ("onnxruntime", "onnxruntime:opset=22", 22, None),
        ("onnxruntime", "other=onnxruntime", None, None),
        (EXPORT, EXPORT, None, None),
        (f"{EXPORT},opset=20", EXPORT, 20, None),
    ],
)
def test_a_target_keeps_the_baselines_opset_unless_it_names_one_or_its_exporter_chose(
    recorded_as, spelling, for_every_case, for_cases_without_their_own
):
    options = checked_as(recorded_as, spelling).options
    assert (options.opset, options.default_opset) == (for_every_case, for_cases_without_their_own)


def test_a_version_that_lacks_the_baselines_opset_runs_at_its_newest():
    with session_for(checked_as("onnxruntime", "onnxruntime", opset=999)) as session:
        assert 20 <= session.options.opset < 999
