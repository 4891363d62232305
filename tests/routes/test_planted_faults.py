"""Each step of a route is given a fault in turn, through the plug-in in toy/."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fakes import harness
from fakes.harness import ROOT, records

ROUTE, NAME = "-tfake:route=toy+toyrun", "fake+toy+toyrun"
PATH = os.pathsep.join([str(ROOT / "tests/fakes"), str(Path(__file__).with_name("toy"))])
CASES = """
defaults: {input: {values: [[[1, 2, 3, 4, 5]]]}}
cases:
  - {id: plain, call: "fakelib.max_pool1d(x, 2, 2)"}
  - {id: ceil, call: "fakelib.max_pool1d(x, 2, 2, ceil_mode=True)"}
  - {id: three, call: "fakelib.max_pool1d(x, 3, 1)"}
"""
NODE = "y = MaxPool(x, ceil_mode={}, kernel_shape=[2], pads=[0, 0], strides=[2])"


@pytest.fixture(autouse=True)
def keep_out_of_our_own_jobs_summary(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def conformance(folder, *arguments, **env):
    (folder / "cases.yaml").write_text(CASES)
    return harness.conformance(*arguments, cwd=folder, PYTHONPATH=PATH, **env)


def run(folder, target=ROUTE, cases=CASES, **env):
    done, results = harness.run(folder, cases, target, PYTHONPATH=PATH, **env)
    assert done.returncode == 0, done.stderr
    return done.stdout, {case: result for (case, name), result in results.items() if name == NAME}


def python(folder, source, **env):
    environment = harness.environment(PYTHONPATH=PATH, **env)
    return subprocess.check_output([sys.executable, "-c", source], cwd=folder, env=environment, text=True)


def outcomes(results):
    return {case: (result["verdict"], result.get("blame")) for case, result in results.items()}


@pytest.mark.parametrize(("step", "ceil_mode"), [("export", 0), ("runtime", 1)])
def test_the_same_wrong_answer_is_blamed_on_the_step_that_caused_it(tmp_path, step, ceil_mode):
    fault = {f"TOY_{step.upper()}": "drops_ceil"}
    printed, results = run(tmp_path, **fault)
    assert outcomes(results) == {"plain": ("match", None), "ceil": ("differs", step), "three": ("match", None)}
    assert (results["ceil"]["output"]["values"], results["ceil"]["exported"]) == ([2, 4], [NODE.format(ceil_mode)])
    assert f"ceil on {NAME} [blame: {step}]" in printed and NODE.format(ceil_mode) in printed
    page = (tmp_path / "out/index.html").read_text()
    assert f"blame: {step}" in page and "Exported as" in page and "toy-runtime 1.0" in page
    assert {path.name for path in tmp_path.iterdir()} == {"cases.yaml", "out"}

    [finding] = records(tmp_path / "out", "finding")
    script, example = finding["example"]["script"], finding["example"]
    assert "conformance" not in script and ("fakelib" in script) == (step == "export")
    shown = python(tmp_path, script, **fault)
    assert example["actual"]["shape"] != example["expected"]["shape"]
    assert f"float32 {tuple(example['actual']['shape'])}" in shown.splitlines()[-1]


@pytest.mark.parametrize(
    ("fault", "verdict", "blame", "words"),
    [
        ({"TOY_EXPORT": "refuses"}, "rejected", "export", "the export (the toy exporter) refused it: NotImplemented"),
        ({"TOY_RUNTIME": "refuses"}, "rejected", "runtime", "the runtime (the toy runtime) refused it: NotImplemented"),
        ({"TOY_EXPORT": "aborts"}, "crash", "export", "in the export (the toy exporter), the process"),
        ({"FAKE_FAULT": "crash"}, "crash", None, "fails without the route"),
    ],
)
def test_a_failure_names_its_step_and_spares_the_calls_exported_with_it(tmp_path, fault, verdict, blame, words):
    printed, results = run(tmp_path, **fault)
    assert (f"[blame: {blame}]" if blame else "[without the route too]") in printed
    assert outcomes(results) == {"plain": ("match", None), "ceil": ("match", None), "three": (verdict, blame)}
    assert results["three"]["reason"].startswith(words)


def test_an_exporter_that_is_wrong_only_sometimes_is_unstable(tmp_path):
    cases = "cases: [{id: three, call: 'fakelib.max_pool1d(x, 3, 1)', input: {shape: [1, 1, 5]}}]"
    _, results = run(tmp_path, cases=cases, TOY_EXPORT="varies")
    assert outcomes(results) == {"three": ("unstable", "export")}


def test_calls_share_a_model(tmp_path):
    call = "  - {{id: k{0}, call: 'fakelib.max_pool1d(x, {0}, 1)', input: {{shape: [1, 1, 20]}}}}"
    calls = map(call.format, range(1, 17))
    _, results = run(tmp_path, cases="\n".join(["cases:", *calls]), TOY_LOG=str(tmp_path / "log"))
    assert set(outcomes(results).values()) == {("match", None)}
    assert (tmp_path / "log").read_text().split() == ["1", "8", "8"]  # The first tries the exporter out.


def test_a_call_that_differs_in_a_shared_model_is_judged_by_its_own(tmp_path):
    _, results = run(tmp_path, TOY_EXPORT="drops_ceil_in_company")
    assert (results["ceil"]["verdict"], results["ceil"]["exported"]) == ("match", [NODE.format(1)])
    assert results["ceil"]["reason"] == "differed in a model of many calls, but not in one of its own"


@pytest.mark.accept
def test_a_route_is_held_to_its_frameworks_quirk(tmp_path):
    printed, results = run(tmp_path, FAKE_FAULT="ignores_ceil")
    assert (results["ceil"]["verdict"], results["ceil"]["output"]["values"]) == ("match", [2, 4])
    assert printed.startswith("Every call made matches the framework without the route")
    _, results = run(tmp_path, FAKE_FAULT="ignores_ceil", TOY_EXPORT="follows_definition")
    assert (outcomes(results)["ceil"], results["ceil"]["causes"]) == (("differs", "export"), ["follows_definition"])


@pytest.mark.accept
def test_a_route_may_answer_an_invalid_case_only_if_its_framework_does(tmp_path):
    cases = CASES + "  - {id: invalid, call: 'fakelib.max_pool1d(x, 2, 0)', expect: {error: true}}"
    assert outcomes(run(tmp_path, cases=cases, FAKE_FAULT="lenient")[1])["invalid"] == ("match", None)
    assert outcomes(run(tmp_path, cases=cases)[1])["invalid"] == ("differs", "export")


def test_explain_shows_the_nodes_the_blame_and_a_script(tmp_path):
    printed = conformance(tmp_path, "explain", "cases.yaml", "-kceil", ROUTE, TOY_EXPORT="drops_ceil").stdout
    assert f"exported: {NODE.format(0)}" in printed
    assert "differs, blame: export" in printed
    assert "def export(function, inputs, members, opset)" in printed


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    done = conformance(folder, "baseline", "cases.yaml", "--baseline", "baseline.toml", ROUTE)
    assert done.returncode == 0, done.stderr
    return folder / "baseline.toml"


def check(folder, baseline, **env):
    done = conformance(folder, "check", "cases.yaml", "--baseline", baseline, ROUTE, "--out", "out", **env)
    return done.returncode, [(change["kind"], change["summary"]) for change in records(folder / "out", "change")]


@pytest.mark.accept
def test_the_gate_notes_a_harmless_upgrade_of_either_step(tmp_path, baseline):
    status, changes = check(tmp_path, baseline, TOY_EXPORTER_VERSION="2.0", TOY_RUNTIME_VERSION="3.0")
    assert (status, changes) == (
        0,
        [("noted", "toy-exporter was 1.0, and is now 2.0"), ("noted", "toy-runtime was 1.0, and is now 3.0")],
    )


def test_the_gate_fails_a_regression_and_names_its_step(tmp_path, baseline):
    status, [(kind, summary)] = check(tmp_path, baseline, TOY_RUNTIME="drops_ceil")
    assert (status, kind) == (1, "regressed")
    assert summary.endswith("(blame: runtime)")


@pytest.mark.accept
def test_the_gate_fails_when_a_route_follows_its_framework_to_another_answer(tmp_path, baseline):
    status, [(kind, summary)] = check(tmp_path, baseline, FAKE_FAULT="ignores_ceil")
    assert (status, kind) == (1, "changed")
    assert re.match(r"still follows its framework, which now gives \d+ outputs? where there should be \d+", summary)
    conformance(tmp_path, "baseline", "cases.yaml", "--baseline", "new.toml", ROUTE, FAKE_FAULT="ignores_ceil")
    assert check(tmp_path, tmp_path / "new.toml", FAKE_FAULT="ignores_ceil") == (0, [])


@pytest.mark.accept
def test_a_sweep_finds_the_routes_fault_and_not_the_frameworks(tmp_path):
    faults = {"TOY_RUNTIME": "drops_ceil", "FAKE_FAULT": "error"}
    done = conformance(tmp_path, "sweep", ROUTE, "--budget", 8, "--out", "out", **faults)
    assert done.returncode == 0, done.stderr
    findings = records(tmp_path / "out", "finding")
    assert all(finding.get("blame") for finding in findings)
    [found] = [finding for finding in findings if finding["causes"] == ["as_if ceil_mode=false"]]
    report = (tmp_path / "out/findings" / f"{found['id'].replace('+', '_')}.md").read_text()
    assert "the runtime is to blame" in report and "y = MaxPool(x, ceil_mode=1" in report


def test_doctor_says_what_a_route_lacks(tmp_path):
    done = conformance(tmp_path, "doctor", ROUTE, "-tfake:route=toy+absent")
    assert done.returncode == 3
    assert "through: toy-exporter 1.0, toy-runtime 1.0" in done.stdout
    assert "pip install absent-lib" in done.stdout
    listing = "from conformance.workers.describe import route_lines; print(*route_lines(), sep='\\n')"
    printed = python(tmp_path, listing)
    states = dict(line.split(maxsplit=1) for line in printed.splitlines())
    assert states["torch:route=onnx+toyrun"] == states["fake:route=toy+evaluator"] == "installed"
    assert states["onnx:route=absent"] == "needs: pip install absent-lib"
