import itertools
import json
import os
import signal
import subprocess
import sys

import pytest
from report import samples

from conformance.core.errors import RunError
from conformance.results.files import ResultsWriter, replace_atomically
from conformance.results.reading import read_results

EARLIER = "an earlier run\n"
# The kernel's limit on a file's size makes a real write fail part-way, as a full disk does.
CHILD = """
import os, resource, signal, sys
from pathlib import Path
from conformance.core.errors import RunError
from conformance.results.files import ResultsWriter, replace_atomically
from conformance.results.records import CaseRecord, Result, RunRecord
folder, what = Path(sys.argv[1]), sys.argv[2]
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
if what == "read-only":
    folder.chmod(0o555)
    if os.geteuid() == 0:
        os.seteuid(65534)
try:
    if what == "report":
        replace_atomically(folder / "index.html", "x" * 5000)
    with ResultsWriter(folder) as writer:
        writer.write(RunRecord(1, "0"))
        writer.write(CaseRecord("a", "pad", {}, {}, "d"))
        for n in range(1000):
            writer.write(Result("a", "t", f"api{n}", "", "direct", "match", []))
            if what == "kill" and n == 2:
                os.kill(os.getpid(), signal.SIGKILL)
except RunError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "results.jsonl").write_text(EARLIER)
    (tmp_path / "index.html").write_text(EARLIER)
    return tmp_path


def write(folder, records, then=None):
    with ResultsWriter(folder) as writer:
        for record in records:
            writer.write(record)
        if then:
            raise then


def child(folder, what):
    return subprocess.run([sys.executable, "-B", "-c", CHILD, folder, what], capture_output=True, text=True)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != ".lock"}


def test_a_finished_run_replaces_the_earlier_one_and_leaves_nothing_else(folder):
    write(folder, samples.run())
    assert set(contents(folder)) == {"results.jsonl", "index.html"}
    assert read_results([folder]).findings == [samples.finding()]


def test_lines_are_strict_json_whatever_the_numbers_and_text(tmp_path):
    odd = samples.case("a", "pad", params={"value": float("-inf")}, expect={"values": [[float("nan")]]})
    write(tmp_path, [samples.run()[0], odd, samples.result("a", "t", "rejected", reason="lone \ud800\nhalf")])
    lines = (tmp_path / "results.jsonl").read_text("utf-8").splitlines()
    _, case, result = (json.loads(line, parse_constant=pytest.fail) for line in lines)
    assert (case["params"], case["expect"]) == ({"value": "-inf"}, {"values": [["nan"]]})
    assert result["reason"] == "lone ?\nhalf"


def test_a_second_run_into_a_folder_is_refused_until_the_first_has_left(tmp_path):
    with ResultsWriter(tmp_path) as first:
        for record in samples.run():
            first.write(record)
        with pytest.raises(RunError, match="another run is writing"):
            write(tmp_path, samples.hostile())
    assert set(read_results([tmp_path]).targets) == {"alpha", "beta"}
    write(tmp_path, samples.hostile())


@pytest.mark.parametrize("stop", [RunError("cannot start"), KeyboardInterrupt()])
def test_a_run_that_stops_before_any_result_keeps_the_earlier_ones_but_they_do_not_pass_for_its_own(tmp_path, stop):
    write(tmp_path, samples.run())
    earlier = (tmp_path / "results.jsonl").read_text()
    with pytest.raises(type(stop)):
        write(tmp_path, samples.run()[:3], stop)
    assert (tmp_path / "results.jsonl").read_text() == earlier
    assert read_results([tmp_path]).unfinished == f"the last run into {tmp_path} failed, and left earlier results"
    write(tmp_path, samples.run())
    assert (read_results([tmp_path]).unfinished, set(contents(tmp_path))) == (None, {"results.jsonl"})


@pytest.mark.parametrize("stops", list(itertools.product([KeyboardInterrupt(), RunError("cannot start")], repeat=3)))
def test_no_series_of_unfinished_runs_loses_the_last_complete_results(tmp_path, stops):
    write(tmp_path, samples.run())
    complete = (tmp_path / "results.jsonl").read_text()
    for stop in stops:
        with pytest.raises(type(stop)):
            write(tmp_path, samples.run()[:9], stop)
        assert complete in contents(tmp_path).values()
        assert read_results([tmp_path]).unfinished


def test_another_tools_junit_file_is_left_alone(folder):
    (folder / "junit.xml").write_text('<testsuites name="pytest tests"/>')
    write(folder, samples.run())
    assert set(contents(folder)) == {"results.jsonl", "index.html", "junit.xml"}


def test_a_run_that_fails_midway_restores_the_earlier_results_and_keeps_its_own_beside_them(folder):
    with pytest.raises(RunError):
        write(folder, samples.run()[:9], RunError("a second target cannot start"))
    assert (folder / "results.jsonl").read_text() == EARLIER
    assert len(read_results([folder / "results.jsonl.failed"]).results) == 2


def test_ctrl_c_keeps_the_finished_results_without_an_end(folder):
    with pytest.raises(KeyboardInterrupt):
        write(folder, samples.run()[:9], KeyboardInterrupt())
    kept = read_results([folder])
    assert (len(kept.results), kept.unfinished) == (2, "the run stopped before its end")
    assert (folder / "results.jsonl.earlier").read_text() == EARLIER


def test_a_killed_run_keeps_its_results_and_frees_the_folder(folder):
    assert child(folder, "kill").returncode == -signal.SIGKILL
    kept = read_results([folder])
    assert (len(kept.results), kept.interrupted) == (3, True)
    write(folder, samples.run())
    assert set(contents(folder)) == {"results.jsonl", "index.html"}


@pytest.mark.parametrize("what", ["results", "report", "read-only"])
def test_a_full_disk_or_a_read_only_folder_ends_clearly_and_damages_nothing(folder, what):
    assert child(folder, what).stderr.startswith(f"cannot write {folder}")
    marker = {"results.jsonl.failed": ""} if what == "results" else {}
    assert contents(folder) == {"results.jsonl": EARLIER, "index.html": EARLIER, **marker}


def test_a_folder_that_cannot_be_made_is_named(folder):
    with pytest.raises(RunError, match=r"cannot write .*index\.html/out"):
        write(folder / "index.html" / "out", samples.run())


def test_replacing_a_file_keeps_its_mode_and_a_link_to_it(folder):
    (folder / "index.html").chmod(0o640)
    (folder / "link").symlink_to("index.html")
    replace_atomically(folder / "link", "池")
    assert (folder / "link").is_symlink()
    assert ((folder / "index.html").read_text("utf-8"), (folder / "index.html").stat().st_mode & 0o777) == ("池", 0o640)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        replace_atomically(tmp_path / "pipe", "through")
        assert reader.read() == "through"
