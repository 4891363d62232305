import json
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
from fakes.harness import COMMAND, environment, installed, records, run
from shorthands import observe

from conformance.adapters import Options
from conformance.core.problem import Problem
from conformance.judge.answers import observed
from conformance.operators import resolve
from conformance.programs import catalog
from conformance.programs.direct import direct_programs
from conformance.workers import patience
from conformance.workers.observing import Observer
from conformance.workers.replies import Request
from conformance.workers.starting import session_for
from conformance.workers.supervisor import Death, Supervisor
from conformance.workers.targets import Target

CASES = """
defaults: {op: max_pool, input: {shape: [1, 2, 8]}}
cases:
  - {id: before, params: {kernel: 2}}
  - {id: trouble, params: {kernel: 3}}
  - {id: after, params: {kernel: 4}}
"""
VERDICTS = {
    "crash": "crash",
    "exit": "crash",
    "hang": "timeout",
    "flood": "match",
    "litter": "match",
    "error": "rejected",
    "broken": "rejected",
    "doomed": "crash",
    "varies": "unstable",
    "varies_by_process": "unstable",
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    (folder / "tmp").mkdir()
    targets = [f"-t{fault}=fake:mode={fault}" for fault in VERDICTS]
    return folder, *run(folder, CASES, *targets, "--timeout", "3", TMPDIR=str(folder / "tmp"))


@pytest.mark.parametrize(("fault", "verdict"), VERDICTS.items())
def test_a_fault_costs_one_case(faulty, fault, verdict):
    _, done, results = faulty
    assert done.returncode == 0, done.stderr
    assert [results[case, fault]["verdict"] for case in ("before", "trouble", "after")] == ["match", verdict, "match"]


def test_a_fault_in_a_call_that_was_sent_ahead_costs_only_that_case(tmp_path):
    kernels = [2] * 30 + [3] + [4] * 30 + [3]
    cases = [{"id": str(n), "op": "max_pool", "input": {"shape": [1, 2, 8], "seed": n}, "params": {"kernel": kernel}}
             for n, kernel in enumerate(kernels)]  # fmt: skip
    faults = ["crash", "hang", "error", "broken", "doomed", "varies"]
    done, results = run(tmp_path, json.dumps(cases), *(f"-t{f}=fake:mode={f}" for f in faults), "--timeout", "2")
    assert done.returncode == 0, done.stderr
    for fault in faults:
        verdicts = [results[case["id"], fault]["verdict"] for case in cases]
        assert verdicts == [VERDICTS[fault] if kernel == 3 else "match" for kernel in kernels], fault


@pytest.fixture
def fake():
    with installed():
        yield catalog.framework("fake")


def test_a_hang_is_given_the_whole_timeout_once(fake, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patience, "LEAST_SECONDS", 0.3)
    monkeypatch.setattr(patience, "_SLOWEST_TIMES", 0)
    x = np.float32([[[1, 3, 2]]])
    hanging, sound = (
        next(
            direct_programs(
                fake.by_name["fakelib.max_pool1d"], resolve("max_pool", {"kernel": k}, 3), x.shape, "float32"
            )
        )
        for k in (3, 2)
    )
    waits, receive = [], Supervisor.receive

    def noting(supervisor, seconds=0):
        reply = receive(supervisor, seconds)
        waits.extend([seconds] if isinstance(reply, Death) else [])
        return reply

    monkeypatch.setattr(Supervisor, "receive", noting)
    with session_for(Target("fake", fake, Options(mode="hang")), 3) as session:
        observer = Observer(session)
        seen = [observed(observer, one, Problem(one.meaning, {"x": x})) for one in (sound, hanging, hanging, sound)]
    assert [one.outcome for one in seen] == ["answered", "timeout", "timeout", "answered"]
    assert waits == [0.3, 3, 0.3]
    assert seen[2].reason == "no answer in 0.3 s, after another call of it gave none in 3 s"


def test_a_call_between_two_of_a_batch_takes_no_reply_from_it(fake):
    x = np.float32([[[1, 3, 2]]])
    api = fake.by_name["fakelib.max_pool1d"]
    dying, sound = (
        next(direct_programs(api, resolve("max_pool", {"kernel": k}, 3), x.shape, "float32")) for k in (3, 2)
    )
    batch = [Request(dying if number == 40 else sound, {"x": x + number}) for number in range(80)]
    with session_for(Target("fake", fake, Options(mode="crash"))) as session:
        for number, reply in enumerate(session.run_all(batch)):
            assert reply.death if number == 40 else reply.output.values.tolist() == [[[3 + number]]]
            if number % 11 == 0:
                inner = session.run_all([Request(sound, {"x": -x})] * 3)
                assert next(inner).output.values.tolist() == [[[-1]]]
                inner.close()
            if number % 7 == 0:
                assert observe(session, sound, -x, clean=number % 2 == 0).output.values.tolist() == [[[-1]]]


def test_a_crash_says_how_the_process_died(faulty):
    results = faulty[2]
    assert "SIGSEGV" in results["trouble", "crash"]["reason"]
    assert "status 7" in results["trouble", "exit"]["reason"]


def test_workers_leave_no_file_and_print_nothing(faulty):
    folder, done, _ = faulty
    assert sorted(path.name for path in folder.iterdir()) == ["cases.yaml", "out", "tmp"]
    assert not list((folder / "tmp").iterdir())
    assert len(done.stdout + done.stderr) < 10_000


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("no_start", "libfake.so"),
        ("dies_at_start", "illegal instruction"),
        ("killed", "lack of memory"),
        ("refuses_all", "no value was compared"),
    ],
)
def test_a_target_that_cannot_do_its_work_is_an_error(tmp_path, fault, words):
    done, _ = run(tmp_path, CASES, f"-tfake:mode={fault}")
    assert done.returncode == 3
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_run_keeps_its_results_and_leaves_no_process(tmp_path, sent):
    (tmp_path / "cases.yaml").write_text(CASES)
    (tmp_path / "tmp").mkdir()

    def has_the_first_result():
        return '"case":"before","target":"fake"' in (tmp_path / "out/results.jsonl").read_text()

    main = subprocess.Popen(
        [*COMMAND, "run", "cases.yaml", "-tfake:mode=hang", "--out", "out"],
        cwd=tmp_path,
        env=environment(TMPDIR=str(tmp_path / "tmp")),
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_until(lambda: list(tmp_path.glob("tmp/*/hanging")))
    wait_until(lambda: (tmp_path / "out/results.jsonl").exists() and has_the_first_result())
    family = psutil.Process(main.pid).children(recursive=True)
    assert len(family) == 4
    main.send_signal(sent)
    assert main.wait(60) == (-sent if sent == signal.SIGKILL else 3)
    wait_until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family))
    assert not list((tmp_path / "tmp").iterdir())
    assert ("before", "fake") in {(result["case"], result["target"]) for result in records(tmp_path / "out", "result")}
    assert not records(tmp_path / "out", "end")
    assert (tmp_path / "out/index.html").exists() == (sent != signal.SIGKILL)
    assert ("the results so far are kept in out" in main.communicate()[1]) == (sent != signal.SIGKILL)
