import numpy as np
import pytest

from conformance.casefile.fills import problem_of
from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record, dump_cases
from conformance.comparing.answers import agrees
from conformance.core.errors import BadInput
from conformance.core.problem import Output

PAD, CONV, POOL = "torch.nn.ZeroPad1d(1)(x)", "torch.nn.functional.conv1d(x, w, b)", "torch.nn.MaxPool1d(2)(x)"
LAYER = "torch.nn.Conv1d(1, 1, 2, bias=False)(x)"


def loaded(tmp_path, calls, more=""):
    (tmp_path / "a.yaml").write_text(f"{{id: a, calls: {calls}, {more or 'input: {shape: [1, 1, 8]}'}}}")
    return load_cases([tmp_path / "a.yaml"])[0]


def test_weights_and_bias_are_the_first_convolutions_and_a_later_one_has_its_own(tmp_path):
    operands = "input: {values: [[[1, 2, 3]]]}, weights: {values: [[[10, 1]]]}, bias: {values: [100]}"
    case = loaded(tmp_path, [PAD, CONV, LAYER], operands)
    # 101 112 123 130, and then the weights 1 2.
    assert (
        problem_of(case).answer().values.tolist()
        == problem_of(case).defined_answer().values.tolist()
        == [[[325, 358, 383]]]
    )
    (tmp_path / "b.yaml").write_text(dump_cases([case]))
    assert case_record(load_cases([tmp_path / "b.yaml"])[0]).digest == case_record(case).digest


def test_another_call_is_another_case(tmp_path):
    assert len({case_record(loaded(tmp_path, calls)).digest for calls in ([PAD, POOL], [POOL, PAD], [PAD, PAD])}) == 3


def test_the_rounding_of_one_call_is_carried_through_the_next_and_an_offset_is_not(tmp_path):
    case = loaded(tmp_path, ["torch.nn.AvgPool1d(64, 1)(x)", POOL], "input: {shape: [1, 1, 191]}")
    problem = problem_of(case)
    sums = np.lib.stride_tricks.sliding_window_view(problem.x, 64, -1).cumsum(-1, dtype="float32")[..., -1]
    y = (sums / np.float32(64)).reshape(1, 1, -1, 2).max(-1)
    assert not np.array_equal(y, problem.answer().values)
    assert agrees(problem, problem.answer(), Output(y))
    assert not agrees(problem, problem.answer(), Output(y + np.float32(1e-4)))


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([PAD], "2 to 4 calls, not 1"),
        ([PAD] * 5, "2 to 4 calls, not 5"),
        ([PAD, "paddle.nn.MaxPool1D(2)(x)"], "not those of PyTorch and Paddle"),
        ([PAD, "torch.nn.MaxPool1d(20, 1)(x)"], r"call 2, on shape \[1, 1, 10\]"),
        ([PAD, CONV], "call 2 needs weights"),
        ([LAYER, CONV], "call 2 needs to be a layer"),
        (["torch.nn.MaxPool1d(2, return_indices=True)(x)", PAD], "call 1 gives indices"),
    ],
)
def test_a_chain_that_cannot_run_is_refused_with_the_reason(tmp_path, calls, words):
    with pytest.raises(BadInput, match=words):
        loaded(tmp_path, calls)
