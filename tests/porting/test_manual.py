"""The commands of the porting page and of the model port in examples/, and the output that the page shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fakes.harness import ROOT

EXAMPLE = ROOT / "examples/port_a_model"
PAGE = (ROOT / "docs/porting.md").read_text()


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "120"}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_shows(printed, shown):
    """Versions and trailing spaces aside. A line of dots stands for what is left out."""

    def plain(text):
        return re.sub(r" +$|\d+\.\d+\.\d+[\w+]*", "", text, flags=re.M).strip()

    for part in re.split(r"^(?:# )?\.\.\.$", shown, flags=re.M):
        assert plain(part) in plain(printed), printed


CALLS = dict(re.findall(r'```sh\n(conformance port ".*)\n```\n\n```python\n([^`]*)```', PAGE))


@pytest.mark.parametrize(
    "command", [pytest.param(one, marks=pytest.mark.accept) if at else one for at, one in enumerate(CALLS)]
)
def test_a_call_of_the_manual_prints_what_is_shown(command, tmp_path):
    assert_shows(shell(command, tmp_path), CALLS[command])


@pytest.mark.accept
def test_the_example_model_has_pytorchs_outputs_and_gradients_in_paddle_and_mindspore_at_other_sizes(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    script = "".join(re.findall(r"```sh\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.S))
    printed = shell(script, tmp_path)
    assert printed.count("the output and the gradient are PyTorch's") == 6
    commands, table, layer = re.search(
        r"```sh\n(conformance capture.*?)```.*?```text\n(.*?)```.*?```python\n(.*?)```", PAGE, re.S
    ).groups()
    assert commands in script
    assert_shows(printed, table)
    assert_shows((tmp_path / "paddle_layers.py").read_text(), layer)
