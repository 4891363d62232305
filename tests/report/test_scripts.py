"""Each script in a run's report, in a new process with nothing added, against what the report shows beside it."""

import pytest
from fakes.harness import ROOT, conformance, records, run
from sweep.confirming import unconfirmed

from conformance.programs import catalog

SAMPLE = """
cases:
  - id: late-error
    call: "mindspore.ops.max_unpool1d(x, indices, kernel_size=1, stride=1)"
    input: {values: [[[1, 2]]]}
    indices: {values: [[[0, 4]]]}
    expect: {error: true}
  - {id: unreflected, call: "mindspore.numpy.pad(x, (0, 1), 'reflect')", input: {values: [1, 2]}, dy: true}
"""


def test_an_erratic_fault_and_a_wrong_gradient_show_in_their_scripts(tmp_path):
    done, _ = run(tmp_path, SAMPLE, "-tmindspore")
    assert done.returncode == 0, done.stderr
    findings = records(tmp_path / "out", "finding")
    assert [(one["verdict"], one["causes"]) for one in findings] == [("unstable", []), ("differs", ["not_adjoint"])]
    assert unconfirmed(findings, tmp_path) == {}


@pytest.mark.accept
@pytest.mark.parametrize("framework", [name for name in catalog.BUILT_IN if name != "reference"])
def test_every_finding_of_the_built_in_cases_shows_in_its_script(framework, tmp_path):
    done = conformance("run", ROOT / "cases", "-t", framework, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    findings = records(tmp_path, "finding")
    assert findings
    assert [one["id"] for one in findings if not one.get("example", {}).get("script")] == []
    assert unconfirmed(findings, tmp_path) == {}
