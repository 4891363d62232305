"""Whether a finding's stand-alone script shows its fault."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np


def erratic(record):
    return record["verdict"] == "unstable" or bool({"invents_values", "reads_outside_input"} & set(record["causes"]))


def is_answer(printed, tensor):
    dtype, shape, *numbers = printed
    if shape != tensor["shape"] or not re.search(rf"(?<![a-z]){tensor['dtype']}", dtype.lower()):
        return False
    wanted = [tensor.get("values"), tensor.get("indices")]
    return all(
        [repr(n if isinstance(n, int) else float(n)) for n in want] == list(map(repr, np.ravel(got).tolist()))
        for got, want in zip(numbers, wanted, strict=False)
        if want is not None
    )


def exported_answer_differs(outcome):
    """The script of a route with an exporter prints the framework's own outputs, and then the route's."""
    expected, actual = (
        [repr(rest) for title, *rest in outcome["printed"] if title.startswith(side)] for side in ("expected", "actual")
    )
    return bool(actual) and actual != expected


def shows(finding, outcome):
    example, printed = finding["example"], outcome["printed"]
    if finding["verdict"] == "timeout":
        return outcome["status"] == -signal.SIGALRM
    if finding["verdict"] == "crash":
        return outcome["status"] not in (0, -signal.SIGALRM)
    if finding["verdict"] == "rejected":
        # On a route, the reason first names the step.
        error = example["reason"].split("refused it: ")[-1]
        return bool(outcome["error"]) and outcome["error"].split(":")[0] == error.split(":")[0]
    if "but also raises" in example.get("reason", "") and outcome["error"]:
        return outcome["error"].split(":")[0] in example["reason"]
    if printed and printed[0][0] == "expected:":
        return exported_answer_differs(outcome)
    if "expected" not in example:
        return bool(printed)
    if "infers_other_shape" in finding["causes"]:
        declared = [parts[1] for parts in printed if parts[0] == "declared"]
        return bool(declared) and declared[0] not in (example["expected"]["shape"], printed[0][1])
    if erratic(finding):
        return not all(is_answer(answer, example["expected"]) for answer in printed)
    return bool(printed) and is_answer(printed[0], example["actual"])


def unconfirmed(findings, scratch):
    """What the script did, for each finding whose script does not show its fault."""
    (scratch / "scripts.json").write_text(json.dumps([finding["example"]["script"] for finding in findings]))
    command = [sys.executable, "-I", Path(__file__).with_name("run_scripts.py"), "scripts.json", "outcomes.json"]
    environment = {"ORT_DISABLE_TELEMETRY": "1", "PATH": os.defpath}
    done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads((scratch / "outcomes.json").read_text())
    return {f["id"]: outcome for f, outcome in zip(findings, outcomes, strict=True) if not shows(f, outcome)}
