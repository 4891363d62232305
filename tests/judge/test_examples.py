"""The stand-alone scripts of findings."""

import subprocess
import sys

from conformance.casefile.fills import operands_of
from conformance.casefile.load import load_cases
from conformance.judge.examples import as_first_seen
from conformance.judge.routed import judge_for
from conformance.judge.run import smallest_example
from conformance.operators.causes import NOT_ADJOINT
from conformance.programs.program import Program
from conformance.results.records import Result, Tensor
from conformance.workers.planning import programs_for
from conformance.workers.scripts import call_script
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

UNPOOLING = """
id: unpooling
call: "torch.nn.functional.max_unpool1d(x, indices, 2)"
input: {values: [[[5]]]}
indices: {values: [[[1]]]}
"""
MAX = "{id: max, op: max_pool, input: {values: [[[1, 2]]]}, params: {kernel: 2}}"
NEAR_TIE = "{id: near, op: max_pool, input: {values: [[[1, 1.0000001]]]}, params: {kernel: 2}, dy: true}"
FAILS_ONCE = """
def run(x, plain=run, errors=[ValueError("late")]):
    if errors:
        raise errors.pop()
    return plain(x)
"""


def test_a_script_that_repeats_an_unpooling_keeps_its_indices(tmp_path):
    (tmp_path / "case.yaml").write_text(UNPOOLING)
    (case,) = load_cases([tmp_path / "case.yaml"])
    with session_for(parse_target("torch")) as session:
        source = call_script(session, Program.of(case.call, case.operation), operands_of(case), repeat=True)
    printed = subprocess.check_output([sys.executable, "-c", source], text=True)
    assert printed.splitlines() == ["torch.float32 (1, 1, 2) [[[0.0, 5.0]]]"] * 4


def test_a_script_that_repeats_a_call_goes_on_after_an_error(tmp_path):
    (tmp_path / "case.yaml").write_text(MAX)
    (case,) = load_cases([tmp_path / "case.yaml"])
    with session_for(parse_target("reference")) as session:
        program = next(iter(programs_for(session, case)))
        source = call_script(session, program, operands_of(case), repeat=True)
    printed = subprocess.check_output([sys.executable, "-c", source.replace("for _ in", FAILS_ONCE + "for _ in")])
    assert printed.decode().splitlines() == ["raises ValueError late", *["float32 (1, 1, 1) [[[2.0]]]"] * 3]


def test_finite_differences_tell_two_cells_that_nearly_tie_apart(tmp_path):
    (tmp_path / "case.yaml").write_text(NEAR_TIE)
    (case,) = load_cases([tmp_path / "case.yaml"])
    with session_for(parse_target("torch")) as session:
        program = next(iter(programs_for(session, case)))
        source = call_script(session, program, operands_of(case), causes=[NOT_ADJOINT])
    printed = subprocess.check_output([sys.executable, "-c", source], text=True)
    assert printed.splitlines()[-1] == "by finite differences of the forward pass: [[[0.0, 1.0]]]"


def test_a_fault_that_does_not_show_again_still_has_its_numbers_and_a_script(tmp_path):
    (tmp_path / "case.yaml").write_text(MAX)
    (case,) = load_cases([tmp_path / "case.yaml"])
    with session_for(parse_target("reference")) as session:
        judge, program = judge_for(session), next(iter(programs_for(session, case)))
        wrong = Tensor([1, 1, 1], "float32", [7.0])
        seen = Result(case.id, "reference", program.api, "", "direct", "unstable", [], output=wrong)
        assert smallest_example(judge, case, seen) is None
        shown = as_first_seen(judge, case, seen)
    assert (shown.expected.values, shown.actual.values) == ([2.0], [7.0])
    assert subprocess.check_output([sys.executable, "-c", shown.script], text=True).count("[[[2.0]]]") == 4
