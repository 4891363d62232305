"""The gate on real frameworks. The Makefile builds the old environments from tests/environments."""

import re
import shlex
import subprocess
import sys

import pytest
from fakes.harness import ROOT, conformance, records

from conformance.programs.catalog import BUILT_IN

MANUAL = (ROOT / "docs/gate.md").read_text()


@pytest.fixture(autouse=True)
def keep_out_of_our_own_jobs_summary(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def upgrade(folder, name, old, *settings):
    python = ROOT / f".venv-{name}-{old}/bin/python"
    gate = (ROOT / f"tests/fixtures/upgrades/{name}.yaml", "--baseline", folder / "baseline.toml")
    done = conformance("baseline", *gate, "-t", f"{name}:{','.join([f'python={python}', *settings])}")
    assert done.returncode == 0, done.stderr
    done = conformance("check", *gate, "-t", f"{name}:{','.join(settings)}", "--out", folder)
    assert done.returncode == 1, done.stderr
    return done.stdout, records(folder, "change")


def test_upgrading_onnxruntime_reports_its_four_changes_as_the_manual_shows(tmp_path):
    printed, changes = upgrade(tmp_path, "onnxruntime", "1.17")
    by_case = {change["case"]: change for change in changes if "case" in change}
    assert {case: change["kind"] for case, change in by_case.items()} == {
        "ceil-average": "fixed",
        "ceil-max": "changed",
        "same-subsample": "regressed",
        "wide-reflect": "noted",
    }
    assert [by_case["ceil-average"][side] for side in ("old", "new", "reference")] == ["[1.5, 1.5]", *["[1.5, 3]"] * 2]
    assert by_case["ceil-max"]["old"].startswith("[1, 3, -3.4") and by_case["ceil-max"]["new"].startswith("[1, 3],")
    assert all(by_case[case]["new"].startswith("raises") for case in ("same-subsample", "wide-reflect"))
    excerpt = re.findall(r"```text\n(.*?)```", MANUAL, re.DOTALL)[-1]
    for piece in re.split(r"\.\.\.|\n\n", excerpt):
        assert " ".join(piece.split()) in " ".join(printed.split())
    assert "-k same-subsample -t onnxruntime:opset=20" in printed


GLOBAL_NORM = """
- {id: norm, call: "onnx.GlobalLpPool(x)", input: {values: [[[3, 4]]]}}
- {id: own, opset: 12, call: "onnx.MaxPool(x, kernel_shape=[2])", input: {values: [[[3, 4]]]}}
"""


@pytest.mark.accept
def test_an_upgrade_is_checked_and_accepted_at_the_baselines_opset_unless_the_target_names_one(tmp_path):
    """ONNX Runtime has no kernel for GlobalLpPool from opset 22 on."""
    (tmp_path / "cases.yaml").write_text(GLOBAL_NORM)
    gate, python = (
        (tmp_path / "cases.yaml", "--baseline", tmp_path / "b.toml"),
        ROOT / ".venv-onnxruntime-1.17/bin/python",
    )
    assert conformance("baseline", *gate, "-t", f"onnxruntime:python={python}").returncode == 0
    done = conformance("check", *gate, "-t", "onnxruntime", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stdout
    assert re.search(r"\nonnxruntime 1\.17\.3 to [\d.]+, both at opset 20\n", done.stdout)
    done = conformance("check", *gate, "-t", "onnxruntime:opset=22", "--out", tmp_path / "out")
    assert done.returncode == 1 and ", opset 20 to 22\n" in done.stdout
    assert "go back to onnxruntime 1.17.3 and opset 20" in done.stdout
    assert conformance("baseline", *gate, "-t", "onnxruntime").returncode == 0
    assert "onnxruntime.opset = 20\n" in (tmp_path / "b.toml").read_text()


@pytest.mark.accept
def test_the_port_that_a_failed_gate_advises_keeps_the_old_numbers(tmp_path):
    printed, _ = upgrade(tmp_path, "onnxruntime", "1.17")
    command = re.search(r"conformance (port .*)", printed)[1].replace("OLD", str(ROOT / ".venv-onnxruntime-1.17"))
    done = conformance(*shlex.split(command))
    assert done.returncode == 0 and "1 of 1 layer verified" in done.stdout, done.stdout + done.stderr


@pytest.mark.accept
def test_upgrading_paddle_reports_the_inserted_parameter(tmp_path):
    _, changes = upgrade(tmp_path, "paddle", "2.6")
    regressed = [(change["api"], change["summary"]) for change in changes if change["kind"] == "regressed"]
    assert ("paddle.nn.functional.pad", "pad_from_left_axis is inserted before name") in regressed
    assert not any("case" in change for change in changes)


@pytest.mark.accept
def test_upgrading_tensorflow_reports_the_lost_default_as_a_regression(tmp_path):
    _, changes = upgrade(tmp_path, "tensorflow", "2.15")
    layer = {c["summary"]: c for c in changes if c.get("api") == "tf.keras.layers.AveragePooling2D" and c["fails"]}
    assert layer["pool_size has lost its default"]["kind"] == layer["now raises"]["kind"] == "regressed"
    assert (layer["now raises"]["old"], "TypeError" in layer["now raises"]["new"]) == ("[2.5]", True)
    assert [change["case"] for change in changes if "case" in change] == ["default-average"]


@pytest.mark.accept
@pytest.mark.parametrize("framework", [name for name in BUILT_IN if name != "reference"])
def test_the_library_passes_its_own_baseline_three_times_running(tmp_path, framework):
    gate = ("--baseline", tmp_path / "baseline.toml", "-t", framework)
    done = conformance("baseline", *gate, "--jobs", 1)
    assert done.returncode == 0, done.stderr
    for jobs in (2, 3, 1):
        done = conformance("check", *gate, "--jobs", jobs, "--out", tmp_path / str(jobs))
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "checker",
    [
        pytest.param([sys.executable, "-m", "check_jsonschema", "--builtin-schema", "github-workflows"], id="schema"),
        pytest.param([ROOT / ".venv-actionlint/bin/actionlint"], id="actionlint", marks=pytest.mark.accept),
    ],
)
def test_the_manuals_workflow_is_valid(tmp_path, checker):
    [workflow] = [block for block in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if "jobs:" in block]
    (tmp_path / "gate.yml").write_text(workflow)
    done = subprocess.run([*checker, "gate.yml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.accept
def test_the_manuals_commands_take_a_user_to_passing_gates(tmp_path):
    (tmp_path / "layers.yaml").write_text(re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[0])
    printed = {}
    for line in "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).splitlines():
        program, *arguments = line.split()
        done = subprocess.run([sys.executable, "-m", program, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, line + done.stdout + done.stderr
        printed[arguments[0]] = done.stdout
    assert "Nothing changed" in printed["check"] and "Nothing changed" in printed["diff"]
    assert "2 passed" in printed["--conformance"]
    assert '"stem[gradient]"' in (tmp_path / "training.toml").read_text()
