"""What a case's own numbers hide: lost precision, a bias, and gradients by the weights, on the real frameworks."""

from dataclasses import replace

import numpy as np
import pytest
from fakes.harness import run
from porting.random_ports import FRAMEWORKS

from conformance.casefile.build import gradients_of, neutral_case
from conformance.casefile.case import CaseInput
from conformance.casefile.load import load_cases
from conformance.judge.routed import judge_for
from conformance.operators import resolve
from conformance.programs.program import Program
from conformance.workers import planning
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

BIASED = """
- id: conv
  op: conv
  input: {values: [[[1, 2, 3, 4]]]}
  weights: {values: [[[100, 10, 1]], [[1, 0, 0]]]}
  bias: {values: [0.5, -7]}
  expect: {values: [[[123.5, 234.5], [-6, -5]]]}
- id: transposed
  op: conv_transpose
  input: {values: [[[1, 10]]]}
  weights: {values: [[[1, 2]]]}
  bias: {values: [0.5]}
  params: {stride: 3}
  expect: {values: [[[1.5, 2.5, 0.5, 10.5, 20.5]]]}
"""
BY_EACH = """
defaults:
  op: conv
  input: {values: [[[1, 2, 3]]]}
  weights: {values: [[[1, 10]]]}
  bias: {values: [4]}
  dy: {values: [[[1, 2]]]}
cases:
  - {id: input, expect: {values: [[[1, 12, 20]]]}}
  - {id: weights, wrt: weights, expect: {values: [[[5, 8]]]}}
  - {id: bias, wrt: bias, expect: {values: [3]}}
"""
ROUNDING_CONV = """
import conformance.reference, ml_dtypes

def rounding(function, x, w, **params):
    return function({x}, {w}, **params)
"""


def results(session, case):
    judge = judge_for(session)
    programs = [one for one in planning.programs_for(session, case) if isinstance(one, Program)]
    return [judge.record(case, judge.judge_fully(case, program)) for program in programs]


def with_dialect(name, **changes):
    target = parse_target(name)
    dialect = replace(target.framework.dialect(target.options), **changes)
    return session_for(replace(target, framework=replace(target.framework, dialect=lambda options: dialect)))


def test_the_reference_adds_a_bias_and_differentiates_by_each_operand(tmp_path):
    for cases in (BIASED, BY_EACH):
        done, found = run(tmp_path, cases, "-t", "reference")
        assert (done.returncode, {result["verdict"] for result in found.values()}) == (0, {"match"}), done.stderr


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_every_framework_is_given_the_bias_and_those_that_train_give_each_gradient(framework, tmp_path):
    (tmp_path / "biased.yaml").write_text(BIASED)
    (tmp_path / "by_each.yaml").write_text(BY_EACH)
    with session_for(parse_target(framework)) as session:
        found = {case.id: {one.verdict for one in results(session, case)} for case in load_cases([tmp_path])}
    found = {name: verdicts - {"unsupported"} for name, verdicts in found.items()}
    assert found.pop("conv") == {"match"}
    assert "match" in found.pop("transposed")
    if framework not in ("onnxruntime", "tvm"):
        assert found == {"input": {"match"}, "weights": {"match"}, "bias": {"match"}}


@pytest.mark.parametrize("channels", [1, 2048])
@pytest.mark.parametrize(
    ("x", "w", "reason"),
    [
        ("x", "w.astype('float16').astype('float32')", "rounds the weights to "),
        ("x.astype(ml_dtypes.bfloat16).astype('float32')", "w", "rounds the input to bfloat16"),
        ("(x.view('uint32') >> 13 << 13).view('float32')", "w", "truncates the input to TF32"),
    ],
)
def test_an_operand_of_lower_precision_is_named_at_any_width(x, w, reason, channels):
    changes = {
        "imports": ROUNDING_CONV.format(x=x, w=w),
        "statement": lambda call: f"rounding({call.api}, {call.arguments})",
    }
    operation = resolve("conv", {"kernel": 3, "out_channels": 4}, 4)
    with with_dialect("x=reference", **changes) as session:
        [result] = results(session, neutral_case("a", operation, CaseInput((1, channels, 6, 6))))
    assert (result.verdict, result.causes) == ("differs", ["lower_precision"])
    assert reason in result.reason


def test_without_onednn_pytorchs_bfloat16_weight_gradient_stops_at_256():
    ones = CaseInput((600, 1, 1, 1), "bfloat16", values=np.ones((600, 1, 1, 1), "bfloat16"))
    forward = neutral_case("a", resolve("conv", {"kernel": 1, "out_channels": 1}, 4), ones)
    case = gradients_of(forward)[1]
    with with_dialect("torch", setup="torch.backends.mkldnn.enabled = False") as session:
        found = results(session, replace(case, others={**case.others, "dy": ones}))
    assert {(result.verdict, *result.output.values) for result in found} == {("differs", 256)}
