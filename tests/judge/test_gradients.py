"""Verdicts on gradients: planted faults in a copy of the reference, and the real frameworks' known answers."""

import random
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from fakes.harness import conformance, records, run
from kernels.drawing import draw_case

from conformance.casefile.build import gradients_of, neutral_case
from conformance.casefile.case import CaseInput
from conformance.core.dtypes import FLOATS, numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.frameworks.reference import FRAMEWORK
from conformance.judge import adjoint
from conformance.judge.hypotheses import Trial
from conformance.judge.routed import judge_for
from conformance.operators import OPERATORS, resolve
from conformance.programs.program import Program
from conformance.workers import planning
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

PLANTED = """
import conformance.reference

def planted(function, x, **params):
    is_backward = not isinstance(x, np.ndarray)
    y = function(x, **params, conventions={backward} if is_backward else {forward})
    return y if is_backward else y * {scale}
"""
GRADIENT = """
def gradient(function, x, dy):
    dx = conformance.reference.vjp(function, x, dy=dy)
    return {change}
"""
CEIL_AVERAGE = ("avg_pool", {"kernel": 2, "ceil_mode": True, "count_include_pad": True})
MAX = ("max_pool", {"kernel": 2, "padding": 1, "ceil_mode": True})
BY_KERNEL, KEEPS = ["ceil_divides_by_kernel"], ["ceil_keeps_empty_window"]


def judged(call, fill="random", forward=(), backward=(), scale=1, change="dx"):
    dialect = replace(
        FRAMEWORK.dialect(parse_target("x=reference").options),
        imports=PLANTED.format(forward=forward, backward=backward, scale=scale),
        gradient=GRADIENT.format(change=change),
        statement=lambda call: f"planted({call.api}, {call.arguments})",
    )
    target = replace(parse_target("x=reference"), framework=replace(FRAMEWORK, dialect=lambda options: dialect))
    (case,) = gradients_of(neutral_case("a", resolve(*call, 3), CaseInput((1, 3, 5), fill=fill)))
    with session_for(target) as session:
        [program] = planning.programs_for(session, case)
        result = judge_for(session).record(case, judge_for(session).judge(case, program))
    return result.verdict, result.causes, result.backward


@pytest.mark.parametrize(
    ("call", "fault", "expected"),
    [
        (CEIL_AVERAGE, {"forward": BY_KERNEL, "backward": BY_KERNEL}, ("differs", BY_KERNEL, False)),
        (CEIL_AVERAGE, {"backward": BY_KERNEL}, ("differs", ["not_adjoint"], True)),
        # The gradient is the reference's, which is the wrong one for this forward pass.
        (CEIL_AVERAGE, {"forward": BY_KERNEL}, ("differs", ["not_adjoint"], True)),
        (CEIL_AVERAGE, {"backward": BY_KERNEL, "fill": 0}, ("differs", ["not_adjoint"], True)),
        (CEIL_AVERAGE, {"scale": 3, "change": "3 * dx"}, ("differs", [], False)),
        (MAX, {"change": "np.roll(dx, 1, axis=1)"}, ("differs", ["not_adjoint"], True)),
        # dy is extended with a zero for the further window.
        (MAX, {"forward": KEEPS, "backward": KEEPS}, ("match", [], False)),
        (MAX, {"backward": ["ties_last"], "fill": 5}, ("differs", ["ties_last"], True)),
        # So large a block is new from the system, and holds zeros unless it is littered.
        (MAX, {"change": "dx + np.empty(1 << 24, 'float32')[-1]"}, ("unstable", [], True)),
        (MAX, {"change": "None"}, ("unsupported", [], False)),
        (MAX, {"change": "dx.nothing"}, ("rejected", [], True)),
    ],
)
def test_a_planted_fault_gets_its_cause(call, fault, expected):
    assert judged(call, **fault) == expected


@pytest.mark.parametrize("op", OPERATORS)
def test_the_step_tells_a_right_gradient_from_a_halved_one(op):
    rng, numbers, verdicts = random.Random(op), np.random.default_rng(0), []
    for _ in range(60):
        operation, x, _ = draw_case(rng, op)
        cells = numbers.integers(-3, 4, x.shape) if rng.random() < 0.5 else numbers.normal(size=x.shape)
        problem = Problem.generated(operation, np.asarray(cells).astype(numpy_dtype(rng.choice(FLOATS)))).backward()
        try:
            y, right = problem.forward.answer(), problem.answer().values
        except InvalidCase:
            continue
        session = SimpleNamespace(output=lambda program, operands: Problem(program.meaning, operands).answer())
        program = Program("", (), operation, gradient=True)
        assert adjoint.contradiction(session, program, Trial(problem, Output(right), forward=y)) is None, problem
        if right.any() and right.itemsize > 2:
            verdicts.append(adjoint.contradiction(session, program, Trial(problem, Output(right / 2), forward=y)))
    assert sum(map(bool, verdicts)) > len(verdicts) * 0.7


KNOWN = """
cases:
  - {id: torch, call: "torch.nn.functional.max_pool1d(x, 4)", input: {values: [[[1, 5, 5, 5]]]}, dy: true}
  - id: tensorflow
    call: tf.nn.max_pool3d(x, (1, 2, 2), 1, 'VALID')
    input: {values: [[[[[1], [5]], [[5], [5]]]]]}
    dy: true
  - {id: paddle, call: "paddle.nn.functional.lp_pool1d(x, 2.0, 2)", input: {values: [[[0, 0, 0, 3]]]}, dy: {fill: 1}}
  - id: tvm
    call: tvm.relax.op.nn.avg_pool2d(x, (1, 2), (1, 2), (0, 0, 0, 0), ceil_mode=True, count_include_pad=True)
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    dy: true
  - {id: mindspore, call: "mindspore.numpy.pad(x, (0, 1), 'reflect')", input: {values: [1, 2]}, dy: true}
  - {id: jax, call: "jax.numpy.pad(x, (0, 1), 'reflect')", input: {values: [1, 2]}, dy: true}
"""


@pytest.mark.parametrize(
    ("target", "gradient", "causes", "nature"),
    [
        ("torch", [0, 1, 0, 0], [], None),
        ("tensorflow", [0, 1, 1, 1], ["ties_all"], "convention"),
        ("paddle", ["nan", "nan", 0, 1], ["zero_norm_pays_nan"], "convention"),
        pytest.param("tvm", [0.5, 0.5, 1, 1, 1.5], ["not_adjoint"], "fault", marks=pytest.mark.accept),
        ("mindspore", [1, 2], ["not_adjoint"], "fault"),
        ("jax", [4, 2], [], None),
    ],
)
def test_a_framework_gives_the_gradient_that_a_bare_script_shows(tmp_path, target, gradient, causes, nature):
    done, results = run(tmp_path, KNOWN, "-t", target, "-k", target)
    result = results[target, target]
    assert (result["output"]["values"], result["causes"], result.get("nature")) == (gradient, causes, nature), done
    if target == "tvm":
        [finding] = records(tmp_path / "out", "finding")
        printed = subprocess.check_output([sys.executable, "-c", finding["example"]["script"]], text=True)
        assert printed.splitlines()[-1].endswith(str([[[finding["example"]["expected"]["values"]]]]))


def test_a_forward_convention_is_one_finding_with_the_gradient_that_follows_from_it(tmp_path):
    case = "{id: a, call: 'torch.nn.functional.lp_pool1d(x, 1, 2)', input: {values: [[[-1, 3]]]}}"
    _, results = run(tmp_path, case, "-t", "torch", "-t", "onnxruntime", "--gradients")
    assert results["a[gradient]", "torch"]["causes"] == results["a", "torch"]["causes"] == ["lp_without_abs"]
    assert results["a[gradient]", "onnxruntime"]["verdict"] == "unsupported"
    [finding] = [one for one in records(tmp_path / "out", "finding") if one["target"] == "torch"]
    assert (finding["cases"], finding["example"]["case"]["id"]) == (["a", "a[gradient]"], "a")


def test_the_gate_holds_gradients_that_a_baseline_has(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "{id: a, op: adaptive_max_pool, params: {output_size: 1}, input: {values: [[[5, 5]]]}}"
    )
    gate = ["a.yaml", "--baseline", "b.toml", "-t", "torch"]
    assert conformance("baseline", *gate, "--gradients", cwd=tmp_path).returncode == 0
    assert conformance("check", *gate, "--gradients", cwd=tmp_path).returncode == 0
    without = conformance("check", *gate, cwd=tmp_path)
    assert (without.returncode, "a[gradient]" in without.stdout) == (1, True)
