"""The program stays its own, however it ends, and what it has called by then is kept."""

import os
import re
import shlex
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from capture.running import PROGRAMS
from fakes.harness import COMMAND, ROOT, conformance

from conformance.casefile.load import load_cases

LOADER = PROGRAMS / "torch_loader.py"
POOL = "torch.nn.functional.max_pool1d(x, kernel_size=2)"


def capture(folder, *command, **env):
    return conformance("capture", "--out", "layers.yaml", "--", *command, cwd=folder, **env)


def calls(folder):
    return [str(case.call) for case in load_cases([folder / "layers.yaml"])]


def test_loaders_and_threads_are_seen_in_a_python_without_this_package_and_an_exception_is_its_own(tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    # A folder that a .pth file names is searched, but its own .pth files, and so this checkout, are not.
    torch = Path(next(path for path in [sysconfig.get_path("purelib"), *sys.path] if Path(path, "torch").is_dir()))
    (packages / "frameworks.pth").write_text(str(torch))
    command = [tmp_path / "venv/bin/python", LOADER, "raise", "fork", "spawn"]
    # `capture` finds this package in its working directory, and the program must not inherit a path to it.
    done = conformance("capture", "--out", tmp_path / "layers.yaml", "--", *command, cwd=ROOT, PYTHONPATH="")
    alone = subprocess.run(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": ""}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (alone.returncode, alone.stdout) == (1, alone.stdout)
    assert "has the package: False" in done.stdout
    assert done.stderr.startswith(alone.stderr)
    assert "torch.nn.functional.avg_pool1d: it raised RuntimeError" in done.stderr
    assert calls(tmp_path) == [*(f"torch.nn.functional.pad(x, pad=({width}, 0))" for width in (1, 2)), POOL]
    assert "98765" not in (tmp_path / "layers.yaml").read_text()


def test_a_program_that_is_killed_loses_nothing(tmp_path):
    assert capture(tmp_path, sys.executable, LOADER, "kill").returncode == 128 + signal.SIGKILL
    assert calls(tmp_path) == [POOL]


@pytest.mark.parametrize(
    ("send", "number", "last_words"), [(os.killpg, signal.SIGINT, "cleaned up\n"), (os.kill, signal.SIGTERM, "")]
)
def test_a_signal_reaches_the_program_once_and_loses_nothing(tmp_path, send, number, last_words):
    with subprocess.Popen(
        [*COMMAND, "capture", "--out", "layers.yaml", "--", sys.executable, LOADER, "wait"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        assert "ready\n" in iter(process.stdout.readline, "")
        send(process.pid, number)
        assert process.stdout.read() == last_words
    assert (process.returncode, calls(tmp_path)) == (128 + number, [POOL])


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ([sys.executable, "-c", "pass"], 3, "made no pooling"),
        ([sys.executable, "-c", "raise SystemExit(7)"], 7, "made no pooling"),
        ([sys.executable, "-I", "-c", "pass"], 3, "started no Python that reads PYTHONPATH"),
        (["train.py"], 2, "Write: python train.py"),
    ],
)
def test_with_nothing_seen_the_file_is_left_as_it_was(tmp_path, command, status, said):
    (tmp_path / "layers.yaml").write_text(earlier := "cases:\n  - id: earlier\n    origin: [train.py:1]\n")
    done = capture(tmp_path, *command)
    assert (done.returncode, said in done.stderr, done.stdout) == (status, True, "")
    assert (tmp_path / "layers.yaml").read_text() == earlier


def test_the_programs_own_path_and_sitecustomize_still_hold(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customised')")
    command, env = [sys.executable, "-c", "import sys; print(sys.path)"], {"PYTHONPATH": str(tmp_path)}
    alone = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    # The first line is from the interpreter of `capture` itself.
    assert capture(tmp_path, *command, **env).stdout == "customised\n" + alone.stdout


def test_the_manuals_example_writes_the_file_that_it_shows(tmp_path):
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/capturing.md").read_text(), re.S)))
    (tmp_path / "train.py").write_text(blocks["python"])
    (tmp_path / "pyproject.toml").write_text('[tool.conformance]\ntargets = ["torch"]\n')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for line in blocks["sh"].splitlines():
        done = conformance(*shlex.split(line)[1:], cwd=tmp_path, PATH=path)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "layers.yaml").read_text() == blocks["yaml"]
