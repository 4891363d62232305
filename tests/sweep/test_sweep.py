import importlib.util
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
import yaml
from distributed import Client, LocalCluster
from fakes.harness import COMMAND, ROOT, conformance, environment, installed, records

from conformance.casefile.load import load_cases
from conformance.judge.routed import judge_for
from conformance.programs import catalog
from conformance.report.screen import as_text
from conformance.sweep import calls, grid, pairs
from conformance.sweep.ledger import Ledger
from conformance.sweep.search import SweepCoverage, locally, search
from conformance.sweep.summary import document
from conformance.sweep.units import Outcome
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

FAKES = ROOT / "tests/fakes"
PLANTED = {
    *("16th channel", "ceil stride", "nan", "uint8 sign", "large window", "negative divisor", "dilated batch"),
    *("wide wrap", "crop and fill", "crash"),
}


def start(target, rounds, out, *more):
    command = [sys.executable, FAKES / "sweep_rounds.py", str(rounds), "-t", target, "--out", out, *more]
    return subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True)


def calls_made(sweep):
    printed = sweep.communicate(timeout=1200)[0]
    assert sweep.returncode == 0
    return int(re.search(r"from ([0-9,]+) calls", printed)[1].replace(",", ""))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    out = tmp_path_factory.mktemp("planted")
    calls_made(start("subtle:mode=planted", 32, out))
    return out


def test_each_of_ten_faults_planted_together_gets_a_finding_of_its_own(planted, monkeypatch):
    monkeypatch.setenv("SUBTLE", "survive")
    spec = importlib.util.spec_from_file_location("subtlelib", FAKES / "subtlelib.py")
    library = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(library)
    monkeypatch.setitem(sys.modules, "subtlelib", library)
    findings, alone = records(planted, "finding"), set()
    for finding in findings:
        library.fired.clear()
        exec(finding["example"]["script"].replace("os.environ['SUBTLE'] = '1'", ""), {})
        assert library.fired, finding["id"]
        alone |= library.fired if len(library.fired) == 1 else set()
    assert alone == PLANTED
    assert len(findings) <= 25


def test_a_finding_names_the_condition_that_sets_it_off(planted):
    conditions = [finding.get("condition", "") for finding in records(planted, "finding")]
    assert any("ceil_mode" in words and "stride above kernel" in words for words in conditions)
    assert any("16 or more channels" in words for words in conditions)


def test_findings_are_native_cases_that_give_the_same_verdicts_again(planted, tmp_path):
    assert all("call" in case for case in yaml.safe_load((planted / "findings.yaml").read_text())["cases"])
    done = conformance("run", planted / "findings.yaml", "-tsubtle:mode=planted", "--out", tmp_path)
    assert done.returncode == 0, done.stderr

    def verdicts(folder):
        return {(r["case"], r["target"], r["verdict"], *r["causes"]) for r in records(folder, "result")}

    assert verdicts(tmp_path) == verdicts(planted)
    assert {path.stem for path in (planted / "findings").iterdir()} == {f["id"] for f in records(planted, "finding")}


@pytest.mark.accept
def test_a_correct_framework_gives_no_finding(tmp_path):
    assert calls_made(start("subtle", 16, tmp_path)) > 1000
    assert not records(tmp_path, "finding")


@pytest.mark.accept
def test_a_baseline_hides_known_faults(planted, tmp_path):
    known = tmp_path / "known.toml"
    assert (
        conformance("baseline", planted / "findings.yaml", "-tsubtle:mode=planted", "--baseline", known).returncode == 0
    )
    printed = start("subtle:mode=planted", 2, tmp_path, "--baseline", known).communicate()[0]
    assert int(re.search(r"([0-9]+) findings hidden", printed)[1]) > 1
    assert not records(tmp_path, "finding")


def test_a_sweep_removes_the_last_ones_reports_and_keeps_the_users_files_beside_them(planted, tmp_path):
    shutil.copytree(planted, tmp_path, dirs_exist_ok=True)
    report = next((tmp_path / "findings").iterdir()).read_text()
    own = {"notes-backup.md": "Mine.", "sent-in-270101.md": "Mine too.", "to-tracker-edited.md": report}
    for name, words in own.items():
        (tmp_path / "findings" / name).write_text(words)
    calls_made(start("subtle", 1, tmp_path))
    assert {path.name: path.read_text() for path in (tmp_path / "findings").iterdir()} == own


def test_an_interrupted_sweep_keeps_its_findings(tmp_path):
    sweep = subprocess.Popen(
        [*COMMAND, "sweep", "-tsubtle:mode=planted", "--budget", "600", "--out", tmp_path],
        env=environment(),
    )
    while not (tmp_path / "findings.yaml").exists():
        assert sweep.poll() is None
        time.sleep(0.05)
    sweep.send_signal(signal.SIGINT)
    assert sweep.wait(60) == 3
    kept = {case["id"] for case in yaml.safe_load((tmp_path / "findings.yaml").read_text())["cases"]}
    assert kept
    assert kept == {finding["id"] for finding in records(tmp_path, "finding")}
    assert not records(tmp_path, "end")


@pytest.mark.accept
def test_a_cluster_gives_the_same_findings_although_a_worker_is_killed(tmp_path):
    made = calls_made(start("subtle:mode=planted", 3, tmp_path / "local"))
    # No dashboard, and the scheduler's own HTTP port on loopback too.
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with installed(), LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        sweep = start("subtle:mode=planted", 3, tmp_path / "spread", "--scheduler", cluster.scheduler_address)
        while not (busy := [address for address, tasks in client.processing().items() if tasks]):
            assert sweep.poll() is None
            time.sleep(0.01)
        (nanny,) = [worker for worker in cluster.workers.values() if worker.worker_address == busy[0]]
        os.kill(nanny.pid, signal.SIGKILL)
        assert calls_made(sweep) == made
    assert records(tmp_path / "spread", "finding") == records(tmp_path / "local", "finding") != []


def test_every_sweep_tries_a_word_that_the_api_does_not_define():
    (case,) = calls.misworded(catalog.find_api("tvm.relax.op.nn.pad")[1])
    assert "pad_mode='unknown'" in str(case.call)
    assert case.invalid


def test_the_page_of_findings_links_a_report_for_every_found_case_but_conventions_and_repeats():
    cases = load_cases([ROOT / "cases/found"])
    linked = re.findall(r"\]\(findings/(.+?)\.md\)", (ROOT / "reports/findings.md").read_text())
    unlinked = [case.id for case in cases if {"convention", "repeat"} & set(case.tags)]
    assert sorted(linked) == sorted(
        case.id for case in cases if case.id not in unlinked or "broken-promise" in case.tags
    )
    assert sorted(linked) == sorted(path.stem for path in (ROOT / "reports/findings").iterdir())


def test_no_bug_report_shows_the_same_as_expected_and_as_actual():
    for path in (ROOT / "reports/findings").iterdir():
        sides = path.read_text().partition("## Expected")[2].split("## Actual")
        expected, actual = (re.search(r"```text\n.*?```|\S.*?$", side, re.S | re.M)[0] for side in sides)
        assert expected != actual, path.name


def test_only_the_findings_under_other_settings_change_a_setting():
    sections = (ROOT / "reports/findings.md").read_text().split("\n## ")
    changing = re.compile(r"TF_ENABLE_ONEDNN_OPTS'\] =|\.engine =|\"f32\"")
    for section in sections:
        for name in re.findall(r"\]\((findings/.+?)\)", section):
            is_changed = bool(changing.search((ROOT / "reports" / name).read_text()))
            assert is_changed == section.startswith("Under other settings"), name


def test_the_grid_is_complete_up_to_the_bound_that_it_claims():
    # Sizes 1 and 2, five widths at each end, five modes.
    total = 2 * 5 * 5 * 5
    points = grid.span(("pad",), 3, 0, total)
    assert len({(size, *params["pads"], params["mode"]) for _, size, params in points}) == total
    assert all(size <= 2 and max(map(abs, params["pads"])) <= 2 for _, size, params in points)
    assert [grid.bound_reached(("pad",), 3, done) for done in (total - 1, total)] == [1, 2]


@pytest.mark.parametrize("start", [0, pairs.ROWS])
def test_each_run_of_rows_has_every_pair_of_values_of_any_two_factors(start):
    rows = [pairs.Combination("seed", start + number) for number in range(pairs.ROWS)]
    columns = [[row.pick(factor, range(17)) for row in rows] for factor in pairs.FACTORS]
    assert {len(set(zip(*two, strict=True))) for two in itertools.combinations(columns, 2)} == {17 * 17}


def test_drawn_calls_pair_every_dtype_layout_and_channel_count_with_ceil_mode():
    api = catalog.find_api("tvm.relax.op.nn.max_pool1d")[1]
    cases = [case for number in range(pairs.ROWS) if (case := calls.drawn(api, 0, number)) and case.operation]
    options = [
        (case.input.dtype, op.layout, op.ceil_mode, case.input.shape[op.channel_axis] >= 16)
        for case in cases
        for op in [case.operation]
    ]
    counts = [len({(option[i], option[j]) for option in options}) for i, j in itertools.combinations(range(4), 2)]
    assert counts == [8 * 2] * 3 + [2 * 2] * 3


def test_a_slow_api_leaves_time_for_the_others_and_finishes_its_plain_calls_after_the_first_round(monkeypatch):
    made = []

    def run_unit(judge, unit, seconds):
        made.append(unit)
        return Outcome(unit, calls=1, answered=1, complete=unit.api != slow or not unit.plain or seconds > 400)

    monkeypatch.setattr("conformance.sweep.search.run_unit", run_unit)
    with session_for(parse_target("onnxruntime")) as session:
        judge, coverage, slow = judge_for(session), SweepCoverage(), session.apis[0].name
        search(judge, Ledger(judge, lambda found: None), locally(judge), 0, time.monotonic() + 600, coverage, rounds=1)
        assert coverage.plain == len(session.apis)
    assert [(unit.plain, unit.number) for unit in made if unit.api == slow][:3] == [(True, 0), (False, 0), (True, 0)]


def test_apis_that_the_time_never_reached_are_not_said_to_have_answered_nothing():
    def only_the_first(units, deadline):
        return [Outcome(unit, calls=1, answered=1) if unit.api == first else Outcome(unit) for unit in units]

    with session_for(parse_target("reference")) as session:
        judge, coverage, first = judge_for(session), SweepCoverage(), session.apis[0].name
        search(judge, Ledger(judge, print), only_the_first, 0, time.monotonic() + 600, coverage, rounds=0)
        others = len(session.apis) - 1
    summary = as_text(list(document({"reference": coverage}, [])))
    assert "answered none" not in summary
    assert f"The time ran out before {others} more of the APIs were called" in summary
