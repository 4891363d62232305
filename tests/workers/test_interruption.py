"""A computation of the reference that would take hours can be stopped, in whichever thread it runs."""

import signal
import subprocess
import time

import psutil
import pytest
from fakes.harness import COMMAND, conformance, environment

# Only the general kernel takes so large a p.
HOURS = "{id: hours, op: lp_pool, params: {p: 2000, kernel: 1000, stride: 1}, input: {shape: [1, 1, 1998, 1998]}}"


@pytest.mark.parametrize(("sent", "target"), [(signal.SIGINT, "reference"), (signal.SIGTERM, "onnxruntime")])
def test_a_signal_stops_the_reference(tmp_path, sent, target):
    (tmp_path / "c.yaml").write_text(HOURS)
    command = [*COMMAND, "run", "c.yaml", "-t", target, "--timeout", "86400"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            # Starting up takes less than this, so the kernel is then at work.
            while process.poll() is None and psutil.Process(process.pid).cpu_times().user < 5:
                time.sleep(0.1)
            process.send_signal(sent)
            _, printed = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, printed.splitlines()[-1]) == (3, "Error: interrupted")


@pytest.mark.parametrize("command", [("run", "-t", "onnxruntime"), ("explain", "-k", "hours", "-t", "reference")])
def test_the_timeout_stops_the_reference_and_names_the_case(tmp_path, command):
    (tmp_path / "c.yaml").write_text(HOURS)
    done = conformance(*command, "c.yaml", "--timeout", "2", cwd=tmp_path)
    assert done.returncode == 3
    assert "hours: the reference gave no answer in 2 s" in done.stderr
