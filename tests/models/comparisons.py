"""Runs `conformance compare` as a user would, in the folder of the test models."""

import json

from fakes.harness import ROOT, conformance

PROGRAMS = ROOT / "tests/models/programs"
OLD_RUNTIME = ROOT / ".venv-onnxruntime-1.17/bin/python"
LEGACY = "torch:route=onnx-legacy+onnxruntime"


def compare(*arguments, cwd=PROGRAMS, **env):
    return conformance("compare", *arguments, cwd=cwd, **env)


def compared(*arguments, status, cwd=PROGRAMS):
    """The comparisons of the JSON form."""
    done = compare(*arguments, "--format=json", cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)["comparisons"]


def parting(*arguments, cwd=PROGRAMS):
    [comparison] = compared(*arguments, status=1, cwd=cwd)
    assert comparison["agrees"] is False
    return comparison["first"]


def agreeing(*arguments, cwd=PROGRAMS):
    [comparison] = compared(*arguments, status=0, cwd=cwd)
    assert (comparison["agrees"], comparison["first"]) == (True, None)
    return comparison
