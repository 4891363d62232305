"""What `make gpu` installs and runs, with a fake nvidia-smi. Its steps themselves need a GPU."""

import importlib.util
import os
import subprocess
import sys

import pytest
from fakes.harness import ROOT

from conformance.cli import main


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("gpu", ROOT / "tools/gpu.py")
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    tool.ENVIRONMENT = tmp_path / "environment"
    monkeypatch.setenv("PATH", str(tmp_path))
    return tool


def driver(folder, says):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\necho '{says}'")
    (folder / "nvidia-smi").chmod(0o755)


@pytest.mark.parametrize(("version", "cupy"), [("12.4", "cupy-cuda12x[ctk]>=14"), ("13.0", "cupy-cuda13x[ctk]>=14")])
def test_cupy_is_for_the_drivers_cuda_and_is_left_out_if_there_is_one(gpu, tmp_path, monkeypatch, version, cupy):
    driver(tmp_path, f"| NVIDIA-SMI 550.54    Driver Version: 550.54    CUDA Version: {version}  |")
    *others, last = gpu.requirements(gpu.cupy_extra())
    assert last == cupy
    (tmp_path / "cupy.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert gpu.requirements(gpu.cupy_extra()) == others


@pytest.mark.parametrize(
    ("says", "message"),
    [(None, "no nvidia-smi"), ("CUDA Version: 11.8", "too old"), ("Failed to initialize NVML", "Failed to initialize")],
)
def test_without_a_driver_that_will_do_nothing_is_installed(gpu, tmp_path, says, message):
    if says:
        driver(tmp_path, says)
    with pytest.raises(SystemExit, match=message):
        gpu.main()
    assert not gpu.ENVIRONMENT.exists()


@pytest.mark.accept
def test_what_is_there_already_is_not_installed_again(gpu):
    python, wanted = gpu.create_environment(), gpu.requirements("cuda")[:-1]
    before = set(gpu.ENVIRONMENT.glob("lib/*/site-packages/*"))
    subprocess.run([python, "-m", "pip", "install", "--no-index", *wanted], check=True)
    subprocess.run([python, "-m", "conformance", "--version"], cwd=os.sep, check=True)
    assert set(gpu.ENVIRONMENT.glob("lib/*/site-packages/*")) == before


def test_every_step_runs_though_one_fails_on_just_the_frameworks_that_can_use_the_gpu(gpu, monkeypatch):
    commands = []

    def succeeds(python, _, program, *arguments):
        commands.append(arguments)
        return program != "pytest" and (arguments[0] != "doctor" or arguments[-1].startswith(("jax", "paddle")))

    gpu.succeeds = succeeds
    monkeypatch.chdir(ROOT)
    outcomes = gpu.check("python")
    assert [name for name, outcome in outcomes.items() if outcome == "passed"] == [
        *("cases on reference", "cases on paddle", "cases on jax", "bench")
    ]
    assert (outcomes["kernel tests"], outcomes["cases on torch"][:8]) == ("FAILED", "left out")
    runs = [command for command in commands if command[0] == "run"]
    assert all("--gradients" in command for command in runs) and "--strict" in runs[0]
    assert commands[-1] == ("bench", "--device", "cuda", "-t", f"jax:mode=jit,python={sys.executable}")
    for name, *arguments in commands[1:]:
        main.get_command(None, name).make_context(name, arguments)
