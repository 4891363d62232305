"""Which of Paddle's real faults the ledger files together."""

import math

import pytest

from conformance.casefile.load import load_cases
from conformance.judge.routed import judge_for
from conformance.programs.program import Program
from conformance.sweep.ledger import Ledger
from conformance.sweep.suspects import Key, Suspect, faults
from conformance.sweep.traits import traits
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

F = "paddle.nn.functional"
SAME = "padding='SAME', return_mask=True"


@pytest.fixture(scope="module")
def judge():
    with session_for(parse_target("paddle")) as session:
        yield judge_for(session)


@pytest.fixture
def filed(judge, tmp_path):
    """The APIs of each finding, after the calls have been examined one after the other."""

    def examine(*calls, invalid=False):
        expect = ", expect: {error: true}" if invalid else ""
        entries = (
            f'- {{id: c{n}, call: "{F}.{call}", input: {{shape: {shape}}}{expect}}}'
            for n, (call, shape) in enumerate(calls)
        )
        (tmp_path / "cases.yaml").write_text("\n".join(["version: 1", "cases:", *entries]))
        ledger = Ledger(judge, lambda found: None)
        for case in load_cases([tmp_path / "cases.yaml"]):
            [(fault, by_symptom)] = faults(case, judge.judge(case, Program.of(case.call, case.operation)))
            key = Key(fault, traits(case), case.call.api) if by_symptom else Key(fault)
            ledger.add({key: Suspect(traits(case), 1, {case.call.api}, [((0,), case)])})
            ledger.examine(math.inf)
        return [[api.removeprefix(f"{F}.") for api in finding.apis] for finding in ledger.findings()]

    return examine


@pytest.mark.parametrize("order", [1, -1])
def test_a_fault_of_every_rank_is_one_finding(filed, order):
    calls = [(f"max_pool1d(x, 3, 2, {SAME})", [1, 1, 5]), (f"max_pool2d(x, 3, 2, {SAME})", [1, 1, 5, 5])]
    [apis] = filed(*calls[::order])
    assert sorted(apis) == ["max_pool1d", "max_pool2d"]


def test_a_swapped_setting_that_runs_into_another_fault_is_nothing_new(filed):
    """`SAME` is dropped, and then a window that does not fit is pooled."""
    alone, together = (f"max_pool1d(x, 3, 2, {SAME})", [1, 1, 5]), (f"max_pool2d(x, 2, 2, {SAME})", [1, 1, 3, 1])
    assert filed(alone, together) == [["max_pool1d", "max_pool2d"]]


def test_two_faults_of_one_api_are_two_findings(filed):
    swapped, empty = (
        (f"max_pool1d(x, 3, 2, {SAME})", [1, 1, 5]),
        ("max_pool1d(x, 1, 1, 1, return_mask=True)", [1, 1, 0]),
    )
    assert filed(swapped, empty) == [["max_pool1d"], ["max_pool1d"]]


def test_one_mistake_that_kills_two_operators_is_one_finding(filed):
    calls = [(f"adaptive_{kind}_pool2d(x, -1)", [1, 1, 1, 1]) for kind in ("avg", "max")]
    assert filed(*calls, invalid=True) == [["adaptive_avg_pool2d", "adaptive_max_pool2d"]]


def test_two_mistakes_that_kill_the_process_are_two_findings(filed):
    calls = [("adaptive_max_pool2d(x, -1)", [1, 1, 1, 1]), ("zeropad2d(x, [-2, 0, -2, 0])", [1, 1, 1, 1])]
    assert filed(*calls, invalid=True) == [["adaptive_max_pool2d"], ["zeropad2d"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_check_that_every_pad_mode_lacks_is_one_finding(filed, order):
    calls = [("pad(x, [-2, 0, -2, 0], 'circular')", [1, 1, 1, 1]), ("zeropad2d(x, [-2, 0, -2, 0])", [1, 1, 1, 1])]
    [apis] = filed(*calls[::order], invalid=True)
    assert sorted(apis) == ["pad", "zeropad2d"]
