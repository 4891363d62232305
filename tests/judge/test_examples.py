"""The stand-alone scripts of findings."""

import subprocess
import sys

from conformance.casefile.fills import operands_of
from conformance.casefile.load import load_cases
from conformance.judge.examples import script
from conformance.programs.program import Program
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

UNPOOLING = """
id: unpooling
call: "torch.nn.functional.max_unpool1d(x, indices, 2)"
input: {values: [[[5]]]}
indices: {values: [[[1]]]}
"""


def test_a_script_that_repeats_an_unpooling_keeps_its_indices(tmp_path):
    (tmp_path / "case.yaml").write_text(UNPOOLING)
    (case,) = load_cases([tmp_path / "case.yaml"])
    with session_for(parse_target("torch")) as session:
        source = script(session, Program.of(case.call, case.operation), operands_of(case), None, repeat=True)
    printed = subprocess.check_output([sys.executable, "-c", source], text=True)
    assert printed.splitlines() == ["torch.float32 (1, 1, 2) [[[0.0, 5.0]]]"] * 4
