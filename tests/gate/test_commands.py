"""`baseline`, `check` and `diff` on a framework whose faults we choose."""

import contextlib
import os
import shutil
import signal
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from fakes.harness import environment, installed, records

from conformance.cli import main

CASES = """
- {id: stem, op: max_pool, input: {shape: [1, 2, 9]}, params: {kernel: 3, stride: 2}}
- {id: tail, op: max_pool, input: {values: [[[1, 2, 3]]]}, params: {kernel: 2, stride: 2, padding: 1, ceil_mode: true}}
- {id: mean, op: avg_pool, input: {shape: [1, 8, 4000]}, params: {kernel: 2, stride: 2}}
"""
GATE = ("cases.yaml", "--baseline", "baseline.toml")


@pytest.fixture(scope="module", autouse=True)
def fake_framework():
    handler = signal.getsignal(signal.SIGTERM)
    with installed():
        yield
    signal.signal(signal.SIGTERM, handler)


def conformance(*arguments, cwd, **env):
    """In this process, which saves importing Numba forty times."""
    with contextlib.chdir(cwd):
        return CliRunner().invoke(main, arguments, env=environment(**{"GITHUB_STEP_SUMMARY": None} | env))


def record(folder, fault="none"):
    done = conformance("baseline", *GATE, "-t", "fake", cwd=folder, FAKE_FAULT=fault)
    assert done.exit_code == 0, done.stderr
    return (folder / "baseline.toml").read_text()


def check(folder, fault="none", *more, target="fake", **env):
    return conformance("check", *GATE, "-t", target, "--out", "out", *more, cwd=folder, FAKE_FAULT=fault, **env)


def changes(folder):
    return [(change["kind"], change.get("case"), change["fails"]) for change in records(folder / "out", "change")]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A sound baseline, a sound run, and a faulty run in two shards."""
    folder = tmp_path_factory.mktemp("gate")
    (folder / "cases.yaml").write_text(CASES)
    record(folder)
    conformance("run", "cases.yaml", "-t", "fake", "--out", "sound", cwd=folder)
    for part in (1, 2):
        arguments = ("-t", "fake", "--shard", f"{part}/2", "--out", f"shards/{part}")
        conformance("run", "cases.yaml", *arguments, cwd=folder, FAKE_FAULT="keeps_window")
    return folder


@pytest.fixture
def folder(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "gate")


def test_a_regression_fails_and_is_told_in_every_report(folder):
    (folder / "step.md").write_text("An earlier step\n")
    done = check(folder, "keeps_window", GITHUB_STEP_SUMMARY=str(folder / "step.md"))
    assert (done.exit_code, changes(folder)) == (1, [("regressed", "tail", True)])
    assert "[1, 3, -3.402823e+38]" in done.stdout and "ceil_keeps_empty_window" in done.stdout
    failed = [test for test in ElementTree.parse(folder / "out/junit.xml").iter("testcase") if test.findall("failure")]
    assert [test.get("name") for test in failed] == ["tail (fakelib.max_pool1d)"]
    summary = (folder / "out/summary.md").read_text()
    assert "tail" in summary and "tail" in (folder / "out/index.html").read_text()
    assert (folder / "step.md").read_text() == f"An earlier step\n\n{summary}"


def test_a_fix_fails_until_it_is_allowed_and_a_reason_outlives_updates(folder):
    text = record(folder, "keeps_window").replace('"differs",', '"differs", reason = "reported",')
    (folder / "baseline.toml").write_text(text)
    assert record(folder, "keeps_window") == text
    assert check(folder).exit_code == 1
    assert (check(folder, "none", "--allow", "fixed,new").exit_code, changes(folder)) == (
        0,
        [("fixed", "tail", False)],
    )
    assert '{ verdict = "match", reason = "reported" }' in record(folder)


def test_rounding_within_tolerance_passes(folder):
    assert (check(folder, "divides_first").exit_code, changes(folder)) == (0, [])


def test_garbage_is_one_entry_until_it_turns_into_a_steady_fault(folder):
    text = record(folder, "varies_by_process")
    assert 'fake.stem."fakelib.max_pool1d" = { verdict = "erratic" }' in text
    assert (check(folder, "varies").exit_code, changes(folder)) == (0, [])
    assert (check(folder, "crash").exit_code, changes(folder)) == (1, [("changed", "stem", True)])
    assert (check(folder, "garbage").exit_code, changes(folder)) == (1, [("changed", "stem", True)])
    assert (check(folder).exit_code, changes(folder)) == (0, [("noted", "stem", False)])


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("through_float16", "negated_float16", "changed"),
        ("crash", "through_float16", "changed"),
        ("crash", "none", "fixed"),
        ("none", "overwrites", "regressed"),
        ("none", "reads_beside", "regressed"),
    ],
)
def test_a_steady_fault_passes_while_it_stays_and_fails_when_it_changes(folder, before, after, kind):
    assert "erratic" not in record(folder, before)
    assert (check(folder, before).exit_code, changes(folder)) == (0, [])
    assert (check(folder, after).exit_code, changes(folder)) == (1, [(kind, "stem", True)])


def test_an_answer_from_unused_memory_is_erratic_though_every_fresh_process_gives_it(folder):
    assert 'fake.stem."fakelib.max_pool1d" = { verdict = "erratic" }' in record(folder, "uninitialised")


def test_a_fault_that_needs_an_earlier_call_fails_and_is_then_replayed_whatever_the_order(folder):
    later = "- {id: later, op: max_pool, input: {shape: [1, 2, 9]}, params: {kernel: 3, stride: 1}}\n"
    (folder / "cases.yaml").write_text(CASES + later)
    record(folder)
    assert (check(folder, "stale_cache").exit_code, changes(folder)) == (1, [("regressed", "later", True)])
    assert 'after = [["stem", "fakelib.max_pool1d"]]' in record(folder, "stale_cache")
    assert (check(folder, "stale_cache").exit_code, changes(folder)) == (0, [])
    assert (check(folder).exit_code, changes(folder)) == (1, [("fixed", "later", True)])
    assert (check(folder, "stale_cache", "--jobs", "2").exit_code, changes(folder)) == (0, [("noted", "later", False)])


def test_the_reports_say_what_to_do_and_their_commands_work(folder):
    done = check(folder, "keeps_window")
    accept = "conformance baseline cases.yaml --baseline baseline.toml -t fake"
    explain = "conformance explain cases.yaml -k tail -t fake"
    page, summary = ((folder / "out" / name).read_text() for name in ("index.html", "summary.md"))
    assert all(command in report for command in (accept, explain) for report in (done.stdout, page, summary))
    changed = page.partition('id="changes"')[2].partition("</section>")[0]
    for words in ("fakelib.max_pool1d(x, kernel=2", "float32 [1, 1, 3]: 1, 2, 3", "Something is worse than it was"):
        assert words in changed
    assert "ceil_keeps_empty_window" in conformance(*explain.split()[1:], cwd=folder, FAKE_FAULT="keeps_window").stdout
    conformance(*accept.split()[1:], cwd=folder, FAKE_FAULT="keeps_window")
    assert check(folder, "keeps_window").exit_code == 0


@pytest.mark.parametrize(
    ("fault", "damaged", "why"),
    [("no_start", "", "libfake.so"), ("killed", "", "lack of memory"), ("none", "baseline.toml", "damaged")],
)
def test_a_check_that_fails_leaves_no_report_that_looks_like_a_pass(folder, fault, damaged, why):
    assert check(folder).exit_code == 0
    complete = (folder / "out/results.jsonl").read_text()
    if damaged:
        (folder / damaged).write_text("?")
    for _ in range(2):
        assert check(folder, fault).exit_code in (2, 3)
        assert ElementTree.parse(folder / "out/junit.xml").getroot().get("errors") == "1"
        assert why in (folder / "out/summary.md").read_text()
        assert not any(
            "Nothing changed" in (folder / "out" / name).read_text() for name in ("summary.md", "index.html")
        )
    assert (folder / "out/results.jsonl").read_text() == complete
    assert conformance("diff", "sound", "out", "--out", "diff", cwd=folder).exit_code == 3


@pytest.mark.parametrize(("cases", "fault"), [("cases.yaml", "no_start"), ("absent.yaml", "none")])
def test_diff_concludes_nothing_from_shards_whose_reruns_failed(folder, cases, fault):
    assert conformance("diff", "shards", "shards", "--out", "out", cwd=folder).exit_code == 0
    for part in (1, 2):
        arguments = ("-t", "fake", "--shard", f"{part}/2", "--out", f"shards/{part}")
        assert conformance("run", cases, *arguments, cwd=folder, FAKE_FAULT=fault).exit_code in (2, 3)
    done = conformance("diff", "baseline.toml", "shards", "--allow", "regressed", "--out", "out", cwd=folder)
    assert done.exit_code == 3 and "the last run into shards/1 failed" in done.stderr
    assert "did not finish" in (folder / "out/summary.md").read_text()


def test_diff_advises_no_option_that_it_lacks(folder):
    conformance("run", "cases.yaml", "-t", "other=fake", "--out", "other", cwd=folder)
    done = conformance("diff", "baseline.toml", "other", cwd=folder)
    assert done.exit_code == 3 and "lacks fake" in done.stderr and "-t" not in done.stderr


def test_a_change_that_fresh_workers_do_not_show_is_only_noted(folder):
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nmkdir "{folder}/once" && export FAKE_FAULT=crash\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    done = check(folder, target=f"fake:python={python}")
    assert (done.exit_code, changes(folder)) == (0, [("noted", "stem", False)])


def test_an_edited_case_and_another_mode_are_told_as_such(folder):
    (folder / "cases.yaml").write_text(CASES.replace("[1, 2, 3]", "[1, 2, 4]"))
    done = check(folder, target="fake:mode=keeps_window")
    assert (done.exit_code, changes(folder)) == (1, [("edited", "tail", True), ("noted", None, False)])
    assert "the mode was none, and is now keeps_window" in done.stdout


def test_a_target_that_is_left_out_or_compares_nothing_exits_3(folder):
    left_out = check(folder, target="other=fake")
    assert left_out.exit_code == 3 and "lacks fake" in left_out.stderr
    silent = check(folder, "refuses_all", "--allow", "regressed,missing")
    assert silent.exit_code == 3 and "nothing was compared on fake" in silent.stderr
    assert ElementTree.parse(folder / "out/junit.xml").getroot().get("failures") == "1"


@pytest.mark.parametrize("command", ["baseline", "check"])
@pytest.mark.parametrize(("old", "new"), [("format = 1", "format = 2"), ("[end]", "")])
def test_a_newer_or_damaged_baseline_exits_2_and_is_left_alone(folder, command, old, new):
    file = folder / "baseline.toml"
    file.write_text(text := file.read_text().replace(old, new))
    done = conformance(command, *GATE, "-t", "fake", cwd=folder)
    assert (done.exit_code, file.read_text()) == (2, text) and "baseline.toml" in done.stderr


@pytest.mark.parametrize(("fault", "expect", "code"), [("killed", "", 3), ("refuses_all", "", 3), ("none", "[9]", 1)])
def test_a_run_that_fails_leaves_the_baseline_alone(folder, fault, expect, code):
    before = (folder / "baseline.toml").read_text()
    (folder / "cases.yaml").write_text(
        CASES.replace("stem,", f"stem, expect: {{shape: {expect}}},") if expect else CASES
    )
    done = conformance("baseline", *GATE, "-t", "fake", cwd=folder, FAKE_FAULT=fault)
    assert (done.exit_code, (folder / "baseline.toml").read_text()) == (code, before)


def test_an_unknown_kind_is_bad_usage(folder):
    done = check(folder, "none", "--allow", "fixd")
    assert done.exit_code == 2 and 'Did you mean "fixed"?' in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("baseline.toml", "sound/results.jsonl", []),
        ("sound", "shards", [("regressed", "tail", True)]),
        ("shards", "baseline.toml", [("fixed", "tail", True)]),
    ],
)
def test_diff_takes_runs_shards_and_baselines(folder, old, new, found):
    done = conformance("diff", old, new, "--out", "out", cwd=folder)
    assert (done.exit_code, changes(folder)) == (len(found), found)


def test_diff_tells_a_baseline_from_a_run_when_both_were_saved_on_windows(folder):
    for name in ("baseline.toml", "sound/results.jsonl"):
        (folder / name).write_text((folder / name).read_text("utf-8"), "utf-8-sig")
    done = conformance("diff", "baseline.toml", "sound/results.jsonl", "--out", "out", cwd=folder)
    assert (done.exit_code, changes(folder)) == (0, [])


def test_report_shows_a_stored_check_as_the_check_did(folder):
    check(folder, "keeps_window")
    for name in ("summary.md", "junit.xml", "index.html"):
        conformance("report", "out", "--out", name, cwd=folder)
        assert (folder / name).read_text("utf-8") == (folder / "out" / name).read_text("utf-8")


def test_diff_reads_a_baseline_from_a_pipe(folder):
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb"):
        with os.fdopen(writer, "wb") as pipe:
            pipe.write((folder / "baseline.toml").read_bytes())
        done = conformance("diff", f"/dev/fd/{reader}", "shards", "--out", "out", cwd=folder)
    assert (done.exit_code, changes(folder)) == (1, [("regressed", "tail", True)])


def test_diff_concludes_nothing_from_a_missing_shard_or_an_unfinished_run(folder):
    done = conformance("diff", "sound", "shards/1", "--allow", "missing,regressed", cwd=folder)
    assert done.exit_code == 3 and "shard 2 of 2 is missing" in done.stderr
    file = folder / "sound/results.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    done = conformance("diff", "baseline.toml", "sound", cwd=folder)
    assert done.exit_code == 3 and "stopped before its end" in done.stderr


def test_diff_never_replaces_a_run_that_it_reads(folder):
    before = (folder / "sound/results.jsonl").read_bytes()
    assert conformance("diff", "sound/results.jsonl", "shards", "--out", "sound", cwd=folder).exit_code == 1
    assert (folder / "sound/results.jsonl").read_bytes() == before


def test_a_long_error_reaches_every_report_of_the_gate_whole(folder):
    check(folder, "refuses_at_length")
    error = f"RuntimeError: {'a long way round, ' * 150}\nand at last the reason"
    assert {change["error"] for change in records(folder / "out", "change") if "error" in change} == {error}
    for name in ("summary.md", "index.html", "junit.xml"):
        assert error in (folder / "out" / name).read_text()
