"""Whole sweeps of the real frameworks, held against the faults that bare scripts once recorded."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fakes.harness import ROOT, conformance, records

from conformance.casefile.load import load_cases
from conformance.lowering import catalog
from conformance.sweep.traits import traits

pytestmark = pytest.mark.accept

OBSERVED = ROOT / "cases/observed.yaml"
FRAMEWORKS = [name for name in catalog.BUILT_IN if name != "reference"]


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


def erratic(record):
    return record["verdict"] == "unstable" or bool({"invents_values", "reads_outside_input"} & set(record["causes"]))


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


def is_answer(printed, tensor):
    dtype, shape, *numbers = printed
    if shape != tensor["shape"] or not re.search(rf"(?<![a-z]){tensor['dtype']}", dtype.lower()):
        return False
    wanted = [tensor.get("values"), tensor.get("indices")]
    return all(
        [repr(n if isinstance(n, int) else float(n)) for n in want] == list(map(repr, np.ravel(got).tolist()))
        for got, want in zip(numbers, wanted, strict=False)
        if want is not None
    )


def shows(finding, outcome):
    example, printed = finding["example"], outcome["printed"]
    if finding["verdict"] == "timeout":
        return outcome["status"] == -signal.SIGALRM
    if finding["verdict"] == "crash":
        return outcome["status"] not in (0, -signal.SIGALRM)
    if finding["verdict"] == "rejected":
        return bool(outcome["error"]) and outcome["error"].split(":")[0] == example["reason"].split(":")[0]
    if "expected" not in example:
        return bool(printed)
    if "infers_other_shape" in finding["causes"]:
        declared = [parts[1] for parts in printed if parts[0] == "declared"]
        return bool(declared) and declared[0] not in (example["expected"]["shape"], printed[0][1])
    if "but also raises" in example.get("reason", "") and outcome["error"]:
        return outcome["error"].split(":")[0] in example["reason"]
    if erratic(finding):
        return not all(is_answer(answer, example["expected"]) for answer in printed)
    return bool(printed) and is_answer(printed[0], example["actual"])


def unconfirmed(sweep, scratch):
    """What the script did, for each finding whose script does not show its fault."""
    findings = records(sweep, "finding")
    (scratch / "scripts.json").write_text(json.dumps([finding["example"]["script"] for finding in findings]))
    command = [sys.executable, "-I", Path(__file__).with_name("run_scripts.py"), "scripts.json", "outcomes.json"]
    done = subprocess.run(command, cwd=scratch, env={"ORT_DISABLE_TELEMETRY": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads((scratch / "outcomes.json").read_text())
    return {f["id"]: outcome for f, outcome in zip(findings, outcomes, strict=True) if not shows(f, outcome)}


def test_a_sweep_rediscovers_every_observed_wrong_answer_and_crash(framework, swept, tmp_path):
    done = conformance("run", OBSERVED, "-t", framework, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert missed(framework, swept, tmp_path) == []


def test_a_sweep_has_at_most_40_findings(swept):
    assert 0 < len(records(swept, "finding")) <= 40


def test_each_finding_shows_in_its_stand_alone_script(swept, tmp_path):
    assert unconfirmed(swept, tmp_path) == {}
