"""Whether a finding's stand-alone script shows its fault."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from fakes.harness import BARE_ENVIRONMENT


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
        error = example["reason"].split("refused it: ")[-1].removeprefix("in the backward pass: ")
        return bool(outcome["error"]) and outcome["error"].split(":")[0] == error.split(":")[0]
    if errors := [parts[1] for parts in printed if parts[0] == "raises"]:
        # The script goes on after an error, so each of its four calls prints a line.
        return len(printed) == 4 and ("but also raises" not in example["reason"] or errors[0] in example["reason"])
    if printed and printed[0][0] == "expected:":
        return exported_answer_differs(outcome)
    if "expected" not in example:
        return bool(printed)
    if "infers_other_shape" in finding["causes"]:
        declared = [parts[1] for parts in printed if parts[0] == "declared"]
        return bool(declared) and declared[0] not in (example["expected"]["shape"], printed[0][1])
    if by_differences := [parts[1] for parts in printed if parts[0].startswith("by finite differences")]:
        gradient = printed[0][2]
        if np.allclose(gradient, by_differences[0], rtol=0.01, atol=0.002):
            return False
    if erratic(finding):
        return not all(is_answer(answer, example["expected"]) for answer in printed)
    return bool(printed) and is_answer(printed[0], example["actual"])


def outcome_of(script, scratch):
    """The arguments of each `print`, the error that ended it if any did, and the status of its own new process."""
    (scratch / "script.py").write_text(script)
    log = scratch / "printed.jsonl"
    log.write_text("")
    command = [sys.executable, "-I", Path(__file__).with_name("run_script.py"), "script.py", log]
    status = subprocess.run(command, cwd=scratch, env=BARE_ENVIRONMENT, capture_output=True).returncode
    messages = [json.loads(line) for line in log.read_text().splitlines()]
    return {
        "printed": [message["printed"] for message in messages if "printed" in message],
        "error": next((message["error"] for message in messages if "error" in message), None),
        "status": status,
    }


def unconfirmed(findings, scratch):
    """What the script did, for each finding whose script does not show its fault."""
    outcomes = ((finding, outcome_of(finding["example"]["script"], scratch)) for finding in findings)
    return {finding["id"]: outcome for finding, outcome in outcomes if not shows(finding, outcome)}
