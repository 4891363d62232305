import math
from dataclasses import replace

import pytest
from click.testing import CliRunner

from conformance.bench.run import Benchmark, Measurement, Timing, benchmark, choose_peers
from conformance.bench.table import document
from conformance.bench.workloads import workloads
from conformance.cli import main
from conformance.core.operation import FIRST
from conformance.core.problem import Problem
from conformance.operators import OPERATORS
from conformance.report.markdown import as_markdown


def shrunken(*names):
    """Of each name, every layout."""

    def small(workload):
        first, channels = workload.operation.layout == FIRST, getattr(workload.operation, "groups", 3)
        spatial = [14] * (len(workload.shape) - 2)
        return replace(workload, shape=(1, channels, *spatial) if first else (1, *spatial, channels))

    usual = [workload for workload in workloads("cpu") if workload.family != "One small call"]
    return [small(workload) for name in names for workload in usual if workload.name == name]


STEM = "max 3, stride 2"


@pytest.fixture
def quick(monkeypatch):
    chosen = shrunken(STEM)[:1]
    monkeypatch.setattr("conformance.bench.workloads.workloads", lambda *_: chosen)
    monkeypatch.setattr("conformance.cli.bench._SECONDS", 0)


def test_a_gpu_gets_32_times_the_batch():
    on_cpu, on_gpu = list(workloads("cpu")), list(workloads("cuda"))
    assert [workload.shape for workload in on_cpu[:2]] == [(8, 64, 112, 112), (8, 112, 112, 64)]
    larger = [replace(workload, shape=(32 * workload.shape[0], *workload.shape[1:])) for workload in on_cpu]
    assert len(on_gpu) > 0.9 * len(on_cpu)
    assert all(workload in larger for workload in on_gpu)


def test_every_operator_is_timed_forward_and_backward():
    timed = {(workload.operation.op, workload.wrt) for workload in workloads("cpu")}
    assert timed == {(op, wrt) for op in OPERATORS for wrt in (None, *OPERATORS[op].gradients) if wrt != "b"}


@pytest.mark.parametrize("seed", range(20))
def test_a_seed_draws_other_shapes_that_are_valid_and_about_as_large(seed):
    listed, drawn = list(workloads("cpu")), list(workloads("cpu", seed))
    assert drawn == list(workloads("cpu", seed))
    assert sum(own.shape != other.shape for own, other in zip(listed, drawn, strict=True)) > 0.9 * len(listed)
    for own, other in zip(listed, drawn, strict=True):
        assert min(other.operation.validate(other.shape, other.dtype)) > 0
        assert 0.1 < math.prod(other.shape) / math.prod(own.shape) <= 16


@pytest.mark.accept
def test_every_default_peer_is_timed_and_agrees_with_the_reference():
    names = "max 3 with indices", "reflect pad 3", "max 3, stride 2, backward", "depthwise 3, weights' gradient"
    result = benchmark(shrunken(STEM, *names), choose_peers([], "cpu"), "cpu", 0, lambda _: None)
    everyone = {"onnxruntime", "tensorflow", "torch", "jax"}
    stem, last, indexed, pad, max_backward, _, _, by_weights = (set(row.peers) for row in result.rows)
    assert stem == pad == set(result.versions) == everyone
    assert last == max_backward == by_weights == everyone - {"onnxruntime"}
    assert indexed >= {"onnxruntime", "torch"}
    assert not result.disagreements
    assert all(row.ratio > 0 and row.copy.seconds > 0 for row in result.rows)


def test_an_answer_that_differs_gets_no_time_and_fails_the_command(quick, monkeypatch):
    answer = Problem.answer
    monkeypatch.setattr(Problem, "answer", lambda problem: answer(problem.holding({"x": problem.x + 1})))
    result = CliRunner().invoke(main, ["bench", "-t", "onnxruntime"])
    assert result.exit_code == 1
    assert "onnxruntime differs from the CPU reference on max 3, stride 2" in result.stderr
    assert "no ratio" in result.stdout


def test_the_reference_can_be_timed_alone(quick):
    result = CliRunner().invoke(main, ["bench", "-t", "reference"])
    assert result.exit_code == 0
    assert "| max 3, stride 2 | 1x3x14x14 | first" in result.stdout


def test_the_ratio_is_to_the_fastest_peer_that_agrees():
    peers = {
        "wrong": Timing(False, [0.001] * 3),
        "fast": Timing(True, [0.001, 0.0036, 0.004, 0.0044, 0.9]),
        "slow": Timing(True, [0.009] * 3),
    }
    first, second = shrunken(STEM)
    rows = [
        Measurement(first, Timing(True, [0.0018, 0.002, 0.0022]), 7_000_000, Timing(True, [0.001] * 3), peers),
        Measurement(second, Timing(True, [0.0005] * 3), 7_000_000, Timing(True, [0.0001] * 3), peers),
    ]
    lines = as_markdown(document(Benchmark(rows, dict.fromkeys([*peers, "absent"], "1"), 2), "cpu")).splitlines()
    cells = [cell.strip() for cell in lines[2].split("|")[4:-1]]
    assert cells == ["7", "2.00 ±5%", "differs", "4.00 ±10%", "9.00 ±0%", "-", "2.00", "50%"]
    assert [cell.strip() for cell in lines[-1].split("|")[1:-1]] == ["Usual pools and pads", "2", "4.00", "2.00"]


def test_a_reference_whose_answer_differs_gets_no_ratio():
    wrong, right = Timing(False, [0.001] * 3), Timing(True, [0.009] * 3)
    row = Measurement(shrunken(STEM)[0], wrong, 7_000_000, right, {"torch": right})
    lines = as_markdown(document(Benchmark([row], {"torch": "1"}, 2), "cuda")).splitlines()
    assert [cell.strip() for cell in lines[2].split("|")[5:-1]] == ["differs", "9.00 ±0%", "-", "-"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "tvm"], "cannot time tvm"),
        (["-t", "torch:device=cuda"], "the benchmark is for --device cpu"),
        (["-k", "softmax"], 'no workload has "softmax"'),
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
