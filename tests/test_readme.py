"""The README shows what its commands really print. `...` stands for words that are left out."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fakes.harness import ROOT, environment

README = (ROOT / "README.md").read_text()
EXPORTING_OR_COMPARING = re.compile(r"route=|conformance compare")
"""Finds the sessions that take minutes, which run under `make accept`."""
SESSIONS = [
    pytest.param(session, marks=pytest.mark.accept if EXPORTING_OR_COMPARING.search(session) else ())
    for page in (README, (ROOT / "docs/comparing.md").read_text())
    for session in re.findall(r"```console\n(.*?)```", page, re.S)
]


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: re.findall(r"\$ (\w+ \w+)", session)[-1])
def test_a_session_prints_what_is_shown(session, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "old").symlink_to(ROOT / ".venv-onnxruntime-1.17")
    settings = environment(COLUMNS="120")
    settings["PATH"] = f"{Path(sys.executable).parent}:{settings['PATH']}"
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.M):
        if command == "pip install .":
            continue  # test_installation.py does that.
        done = subprocess.run(shlex.split(command), cwd=tmp_path, env=settings, capture_output=True, text=True)
        finds_a_fault = command.startswith(("conformance check", "conformance compare"))
        assert done.returncode == (1 if finds_a_fault else 0), done.stderr
        pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("...")))
        assert re.search(pattern, " ".join(done.stdout.split())), done.stdout


def test_the_mapping_page_is_quoted_from_the_guide():
    page = (ROOT / re.search(r"\[the whole page\]\((.*?)\)", README)[1]).read_text().splitlines()
    quoted = re.findall(r"^> (.+)", README, re.M)
    assert [line for line in quoted if line in page] == quoted != []
