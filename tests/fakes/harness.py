"""Runs the command line as a user would, with the fake framework installed."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from conformance.programs import catalog

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "conformance"]
BARE_ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1", "PATH": os.defpath}
"""For scripts that must run with nothing added."""


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(Path(__file__).parent), **more}


@contextmanager
def installed(folder=Path(__file__).parent):
    """The folder's frameworks, in this process and its workers, whatever earlier tests had the catalog remember."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder))
        _forget_frameworks()
        try:
            yield
        finally:
            _forget_frameworks()


def _forget_frameworks():
    catalog.plugins.cache_clear()
    catalog.frameworks.cache_clear()


def conformance(*arguments, cwd=ROOT, **env):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment(**env), capture_output=True, text=True, timeout=1500)


def records(folder, kind):
    lines = (Path(folder) / "results.jsonl").read_text().splitlines()
    return [record for record in map(json.loads, lines) if record["type"] == kind]


def run(folder, cases, *arguments, **env):
    """The finished process, and the results by case and target."""
    (folder / "cases.yaml").write_text(cases)
    done = conformance("run", "cases.yaml", "--out", "out", *arguments, cwd=folder, **env)
    found = records(folder / "out", "result") if (folder / "out/results.jsonl").exists() else []
    return done, {(result["case"], result["target"]): result for result in found}
