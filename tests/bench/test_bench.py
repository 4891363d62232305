from dataclasses import replace

import pytest
from click.testing import CliRunner

from conformance.bench.run import Benchmark, Measurement, Timing, benchmark, choose_peers
from conformance.bench.table import document
from conformance.bench.workloads import workloads
from conformance.cli import main
from conformance.core.operation import FIRST
from conformance.core.problem import Problem
from conformance.report.markdown import as_markdown


def shrunken(*positions):
    def small(workload):
        first = workload.operation.layout == FIRST
        spatial = [14] * (len(workload.shape) - 2)
        return replace(workload, shape=(1, 3, *spatial) if first else (1, *spatial, 3))

    return [small(list(workloads("cpu"))[position]) for position in positions]


@pytest.fixture
def quick(monkeypatch):
    chosen = shrunken(0)
    monkeypatch.setattr("conformance.bench.workloads.workloads", lambda _: chosen)
    monkeypatch.setattr("conformance.cli.bench._SECONDS", 0)


def test_a_gpu_gets_32_times_the_batch():
    on_cpu, on_gpu = list(workloads("cpu")), list(workloads("cuda"))
    assert [workload.shape for workload in on_cpu[:2]] == [(8, 64, 112, 112), (8, 112, 112, 64)]
    assert [workload.shape for workload in on_gpu] == [(32 * w.shape[0], *w.shape[1:]) for w in on_cpu[: len(on_gpu)]]
    assert sum(workload.backward for workload in on_gpu) == 4


@pytest.mark.accept
def test_every_default_peer_is_timed_and_agrees_with_the_reference():
    backward = [number for number, workload in enumerate(workloads("cpu")) if workload.backward]
    result = benchmark(
        shrunken(0, 1, 8, 11, backward[0], backward[-1]), choose_peers([], "cpu"), "cpu", 0, lambda _: None
    )
    everyone = {"onnxruntime", "tensorflow", "torch", "jax"}
    stem, last, indexed, pad, max_backward, average_backward = (set(row.peers) for row in result.rows)
    assert stem == pad == set(result.versions) == everyone
    assert last == max_backward == average_backward == everyone - {"onnxruntime"}
    assert indexed >= {"onnxruntime", "torch"}
    assert not result.disagreements
    assert all(row.ratio > 0 and row.copy.seconds > 0 for row in result.rows)


def test_an_answer_that_differs_gets_no_time_and_fails_the_command(quick, monkeypatch):
    monkeypatch.setattr(
        "conformance.bench.run.Problem", lambda operation, operands: Problem(operation, {"x": operands["x"] + 1})
    )
    result = CliRunner().invoke(main, ["bench", "-t", "onnxruntime"])
    assert result.exit_code == 1
    assert "onnxruntime differs from the CPU reference on max 3, stride 2" in result.stderr
    assert "no ratio" in result.stdout


def test_the_reference_can_be_timed_alone(quick):
    result = CliRunner().invoke(main, ["bench", "-t", "reference"])
    assert result.exit_code == 0
    assert "| max 3, stride 2 | first" in result.stdout


def test_the_ratio_is_to_the_fastest_peer_that_agrees():
    peers = {
        "wrong": Timing(False, [0.001] * 3),
        "fast": Timing(True, [0.001, 0.0036, 0.004, 0.0044, 0.9]),
        "slow": Timing(True, [0.009] * 3),
    }
    first, second = shrunken(0, 1)
    rows = [
        Measurement(first, Timing(True, [0.0018, 0.002, 0.0022]), 7_000_000, Timing(True, [0.001] * 3), peers),
        Measurement(second, Timing(True, [0.0005] * 3), 7_000_000, Timing(True, [0.0001] * 3), peers),
    ]
    lines = as_markdown(document(Benchmark(rows, dict.fromkeys([*peers, "absent"], "1"), 2), "cpu")).splitlines()
    cells = [cell.strip() for cell in lines[2].split("|")[3:-1]]
    assert cells == ["7", "2.00 ±5%", "differs", "4.00 ±10%", "9.00 ±0%", "-", "2.00", "50%"]
    assert lines[-1] == "Geometric mean 4.00, lowest 2.00."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "tvm"], "cannot time tvm"),
        (["-t", "torch:device=cuda"], "the benchmark is for --device cpu"),
        (["-t", "torch", "-t", "torch"], "two targets are named"),
    ],
)
def test_a_peer_that_cannot_be_timed_fairly_is_bad_input(arguments, message):
    result = CliRunner().invoke(main, ["bench", *arguments])
    assert result.exit_code == 2
    assert message in result.stderr


def test_cuda_without_a_gpu_exits_3(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = CliRunner().invoke(main, ["bench", "--device", "cuda"])
    assert result.exit_code == 3
    assert "cupy" in result.stderr or "no GPU" in result.stderr
