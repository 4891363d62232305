"""Whole sweeps of the real frameworks, held against the faults that bare scripts once recorded."""

import re
from collections import Counter

import pytest
from fakes.harness import ROOT, conformance, records
from sweep.confirming import erratic, unconfirmed

from conformance.casefile.load import load_cases
from conformance.operators.causes import predicts, read_causes
from conformance.programs import catalog
from conformance.sweep.traits import traits

pytestmark = pytest.mark.accept

OBSERVED = ROOT / "cases/observed.yaml"
# A framework's tests share one sweep, so they go to one worker.
FRAMEWORKS = [
    pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in catalog.BUILT_IN if name != "reference"
]


@pytest.fixture(scope="module", params=FRAMEWORKS)
def framework(request):
    return request.param


@pytest.fixture(scope="module")
def swept(framework, tmp_path_factory):
    out = tmp_path_factory.mktemp(framework)
    done = conformance("sweep", "-t", framework, "--budget", 600 if framework == "tvm" else 120, "--out", out)
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    return out


def family(api):
    """The same for an API's ranks, and for its function and its layer."""
    return re.sub(r"_|[123]d$", "", api.rpartition(".")[2].lower())


def rediscovered(case, result, findings, examples):
    """A named cause must be found by name. Any other fault needs its symptom, under a condition that the case meets."""
    near = [finding for finding in findings if family(result["api"]) in map(family, finding["apis"])]
    if result["causes"] and not erratic(result) and not case.invalid:
        return set(result["causes"]) <= {cause for finding in near for cause in finding["causes"]}

    def symptom(record, subject):
        seen = "erratic" if erratic(record) else (record["verdict"], record["causes"])
        return seen, bool(subject.invalid), subject.operation is None

    return any(
        symptom(finding, examples[finding["id"]]) == symptom(result, case)
        and traits(examples[finding["id"]]) <= traits(case)
        for finding in near
    )


def missed(framework, sweep, observed):
    """The ids of the framework's own wrong answers and crashes in a run of observed.yaml that the sweep lacks."""
    own = {case.id: case for case in load_cases([OBSERVED]) if case.note.startswith(framework)}
    examples = {case.id: case for case in load_cases([sweep / "findings.yaml"])}
    results = [r for r in records(observed, "result") if r["target"] == framework and r["case"] in own]
    faults = [result for result in results if result["verdict"] in ("differs", "unstable", "crash")]
    assert {result["case"] for result in faults} == {
        name for name, case in own.items() if not case.note.endswith(("agrees", "raises"))
    }
    findings = records(sweep, "finding")
    return [r["case"] for r in faults if not rediscovered(own[r["case"]], r, findings, examples)]


def test_a_sweep_rediscovers_every_observed_wrong_answer_and_crash(framework, swept, tmp_path):
    done = conformance("run", OBSERVED, "-t", framework, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert missed(framework, swept, tmp_path) == []


def test_a_sweep_reports_no_explained_fault_twice(swept):
    findings = records(swept, "finding")
    explained = [one for one in findings if one["causes"] and predicts(read_causes(one["causes"]))]
    kinds = Counter((one["op"], one.get("condition"), *one["causes"]) for one in explained)
    assert kinds
    assert [kind for kind, count in kinds.items() if count > 1] == []


def test_each_finding_shows_in_its_stand_alone_script(swept, tmp_path):
    assert unconfirmed(records(swept, "finding"), tmp_path) == {}
