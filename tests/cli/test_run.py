import json
import subprocess
import sys

import pytest
from fakes.harness import COMMAND, conformance, environment, records, run

from conformance.cli import _COMMANDS

CASES = "{id: a, op: max_pool, input: {values: [[[1, 2, 3]]]}, params: {kernel: 3}, expect: {values: [[[%s]]]}}"


@pytest.mark.parametrize(
    ("expected", "arguments", "code"),
    [
        (3, ["-treference"], 0),
        (2, ["-treference"], 1),
        (3, ["-tfake:mode=garbage"], 0),
        (3, ["-tfake:mode=garbage", "--strict"], 1),
        (3, ["-tfake", "--strict"], 0),
        ("three", ["-tfake"], 2),
        (3, ["-tfake", "--shard", "0/2"], 2),
        (3, ["-tfake:device=cuda"], 2),
        (3, ["-ttorch:device=cuda"], 3),
    ],
)
def test_the_exit_status_says_how_the_run_went(tmp_path, expected, arguments, code):
    done, _ = run(tmp_path, CASES % expected, *arguments, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr


def test_results_are_strict_json_from_run_to_end_and_a_log_has_no_escapes(tmp_path):
    done, _ = run(
        tmp_path, "{id: '[b]x', op: max_pool, input: {values: [[[.nan, -.inf]]]}, params: {kernel: 1}}", "-tfake"
    )
    lines = (tmp_path / "out/results.jsonl").read_text().splitlines()
    found = [json.loads(line, parse_constant=pytest.fail) for line in lines]
    assert (found[0]["type"], found[0]["format"], found[-1]["type"]) == ("run", 1, "end")
    assert [record["output"]["values"] for record in found if record["type"] == "result"] == [["nan", "-inf"]] * 2
    assert "\x1b" not in done.stdout + done.stderr


def test_a_second_keyword_does_not_drop_the_failing_case_that_the_first_selects(tmp_path):
    cases = [(CASES % value).replace("id: a", f"id: {name}") for name, value in (("bad", 2), ("good", 3), ("other", 3))]
    done, _ = run(tmp_path, "\n---\n".join(cases), "-treference", "-k", "bad", "-k", "good")
    found = map(json.loads, (tmp_path / "out/results.jsonl").read_text().splitlines())
    assert [record["id"] for record in found if record["type"] == "case"] == ["bad", "good"]
    assert done.returncode == 1


def test_shards_and_workers_together_run_each_case_once(tmp_path):
    cases = "{id: a, op: max_pool, input: {shape: [1, 1, 9]}, matrix: {params.kernel: [1, 2, 3, 4, 5, 6, 7]}}"
    seen = []
    for shard in ("1/2", "2/2"):
        run(tmp_path, cases, "-tfake", "--jobs", "2", "--shard", shard)
        seen.append([result["case"] for result in records(tmp_path / "out", "result") if result["target"] == "fake"])
    assert all(seen)
    assert sorted(seen[0] + seen[1]) == [f"a[params.kernel={kernel}]" for kernel in range(1, 8)]


def test_a_closed_pipe_ends_clearly_and_keeps_the_report(tmp_path):
    (tmp_path / "case.yaml").write_text(CASES % 3)
    command = [*COMMAND, "run", "case.yaml", "-treference", "--out", "out"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as done:
        done.stdout.close()
        errors = done.stderr.read().decode()
    assert (done.returncode, "pipe was closed" in errors, "Traceback" in errors) == (3, True, False)
    assert records(tmp_path / "out", "end")


def test_help_imports_neither_numba_nor_a_framework():
    printed = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "conformance", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in printed.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "numpy", "torch", "tensorflow", "mindspore", "paddle", "tvm", "jax", "onnxruntime"}


@pytest.mark.parametrize("name", _COMMANDS)
def test_every_command_has_an_example_in_its_help(name):
    assert f"  conformance {name}" in conformance(name, "--help").stdout.partition("Example")[2]


def test_doctor_shows_versions_and_faults():
    done = conformance("doctor", "-tgood=fake", "-tbad=fake:mode=no_start")
    assert done.returncode == 3
    assert "good 1.0: 2 APIs; devices: cpu" in done.stdout
    assert "bad cannot start: ImportError: libfake.so" in done.stdout


def test_an_id_that_the_terminal_cannot_spell_is_escaped(tmp_path):
    case = "{id: 池化, op: max_pool, input: {shape: [1, 1, 4]}, params: {kernel: 2}, expect: {shape: [1]}}"
    done, results = run(tmp_path, case, "-treference", PYTHONIOENCODING="ascii")
    assert done.returncode == 1, done.stderr
    assert r"\u6c60\u5316" in done.stdout
    assert list(results) == [("池化", "reference")]


def test_a_run_with_bad_input_does_not_leave_the_earlier_page_as_its_own(tmp_path):
    case = "{id: a, op: max_pool, input: {values: [[[1, 2, 3]]]}, params: {kernel: 3}}"
    assert run(tmp_path, case, "-tfake")[0].returncode == 0
    green = (tmp_path / "out/index.html").read_text()
    assert run(tmp_path, case.replace("kernel", "ksize"), "-tfake")[0].returncode == 2
    assert not (tmp_path / "out/index.html").exists()
    assert (tmp_path / "out/index.html.earlier").read_text() == green
    assert run(tmp_path, case, "-tfake")[0].returncode == 0
    assert not (tmp_path / "out/index.html.earlier").exists()


def test_help_groups_the_commands_by_what_people_come_for():
    sections = conformance("--help").stdout.split("\n\n")
    listed = {lines[0]: [line.split()[0] for line in lines[1:]] for lines in map(str.splitlines, sections)}
    assert listed["Gate an upgrade:"] == ["baseline", "check", "diff"]
    assert "port" in listed["Port a model:"]


@pytest.mark.parametrize(("command", "option"), [("run", "--timeout"), ("sweep", "--budget")])
def test_a_time_that_is_not_a_number_is_refused(command, option):
    done = conformance(command, option, "nan")
    assert done.returncode == 2
    assert "nan is not a number of seconds" in done.stderr


@pytest.mark.accept
def test_doctor_has_no_complaint_about_our_declarations_on_the_pinned_versions():
    done = conformance("doctor", PYTHONPATH="")  # Without the fake frameworks.
    assert done.returncode == 0, done.stdout
    assert "signature:" not in done.stdout
