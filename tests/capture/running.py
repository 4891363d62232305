"""Runs the programs beside this file, with `capture` and without."""

import subprocess
import sys
from pathlib import Path

from fakes.harness import conformance

from conformance.casefile.load import load_cases

PROGRAMS = Path(__file__).with_name("programs")


def captured(folder, *words, cwd=PROGRAMS, chains=False):
    done = conformance("capture", "--out", folder / "layers.yaml", "--", sys.executable, *words, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done, [case for case in load_cases([folder / "layers.yaml"]) if chains or not case.links]


def plain_output(*words):
    return subprocess.run([sys.executable, *words], cwd=PROGRAMS, capture_output=True, text=True, check=True).stdout
