"""The package as a stranger gets it: outside the checkout, with no framework."""

import importlib.metadata
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from fakes.harness import ROOT, records
from packaging.requirements import Requirement


def core_dependencies(name="op-conformance"):
    for requirement in map(Requirement, importlib.metadata.requires(name) or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield importlib.metadata.distribution(requirement.name)
            yield from core_dependencies(requirement.name)


@pytest.fixture
def python(tmp_path):
    """An environment with the declared dependencies, linked from ours, and nothing else."""
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = (tmp_path / "venv").glob("lib/python*/site-packages")
    tops = {Path(found.locate_file(file.parts[0])) for found in core_dependencies() for file in found.files}
    for top in (top for top in tops if top.name not in ("..", "__pycache__")):
        (packages / top.name).symlink_to(top)
    return tmp_path / "venv/bin/python"


@pytest.mark.accept
@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["checkout", "git"])
def test_an_installed_wheel_runs_its_own_cases_and_says_how_to_add_a_framework(python, tmp_path, source):
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", tmp_path, source], check=True)
    subprocess.run([*pip, "--python", python, "install", *offline, *tmp_path.glob("*.whl")], check=True)

    def conformance(*arguments):
        return subprocess.run(
            [python.with_name("conformance"), *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    done = conformance("run")
    assert done.returncode == 0, done.stderr
    assert "pip install" in done.stdout
    results = records(tmp_path / "reports/latest", "result")
    assert len(results) > 500
    assert {(result["target"], result["verdict"]) for result in results} == {("reference", "match")}
    assert "<h1" in (tmp_path / "reports/latest/index.html").read_text()
    assert "paddle: not installed. Add it with: pip install paddlepaddle" in conformance("doctor").stdout
    assert "Unverified" in conformance("map", "tf.nn.max_pool2d", "mindspore.nn.MaxPool2d").stdout
    named = conformance("run", "-k", "resnet", "-t", "torch")
    assert (named.returncode, "pip install torch" in named.stderr) == (3, True)


@pytest.mark.accept
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_with_dependencies_resolved_it_runs_captures_and_verifies(tmp_path, source):
    venv.create(tmp_path / "venv", symlinks=True, with_pip=True)
    programs, url = tmp_path / "venv/bin", f"git+file://localhost{ROOT}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
        url = next(tmp_path.glob("*.whl")).as_uri()
    subprocess.run([programs / "pip", "install", "--quiet", f"op-conformance[onnxruntime] @ {url}"], check=True)

    def printed(program, *arguments):
        return subprocess.check_output([programs / program, *arguments], cwd=tmp_path, text=True)

    printed("conformance", "capture", "--out", "layers.yaml", "--", sys.executable, ROOT / "examples/exported_model.py")
    printed("conformance", "run", "layers.yaml")
    results = records(tmp_path / "reports/latest", "result")
    # The second layer has a divisor, which ONNX's AveragePool lacks. The third case is the chain of the two.
    verdicts = [result["verdict"] for result in results if result["target"] == "onnxruntime"]
    assert verdicts == ["match", "unsupported", "unsupported"]
    assert "ceil_overhang_is_zero" in printed("python", ROOT / "examples/own_kernel.py")
