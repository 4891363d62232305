import json
import subprocess
import sys

import pytest
from fakes.harness import conformance

STEM = ("port", "nn.MaxPool2d(3, 2, 1)", "--from", "torch", "--to", "onnxruntime", "--shape", "1,1,4,4")


def test_the_whole_terminal_output_is_a_program_that_defines_the_port():
    done = conformance(*STEM)
    assert done.returncode == 0, done.stderr
    assert "# Holds at every size tried: 1x1x4x4, " in done.stdout
    use = "print(ported(np.arange(16, dtype='float32').reshape(1, 1, 4, 4)).ravel().tolist())"
    ran = subprocess.run([sys.executable, "-c", done.stdout + use], capture_output=True, text=True)
    assert ran.stdout == "[5.0, 7.0, 13.0, 15.0]\n", ran.stderr


def test_an_unverified_port_exits_1_and_its_json_says_why():
    done = conformance("port", "onnx.Pad(x, pads=[9, 0], mode='reflect')", *STEM[4:6], "--shape=3", "--format=json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verified"], found["verified_against"]) == (1, False, "framework")
    assert "refuses the call" in found["reason"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--to", "onnxruntme"), 'Did you mean "onnxruntime"'),
        (("--shape", "1,3,h,w"), "is not a list of sizes"),
        (("--shape", "1,3,99999,999999"), "too large"),
        (("--dtype", "float"), "unknown dtype"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(arguments, message):
    done = conformance(*STEM, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
