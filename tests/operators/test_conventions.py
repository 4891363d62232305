import numpy as np
import pytest

from conformance.comparing.conventions import applicable
from conformance.core.dtypes import numpy_dtype
from conformance.core.operation import FIRST
from conformance.core.problem import Output, Problem
from conformance.core.quantization import Quantization
from conformance.judge.hypotheses import Hypothesis, Trial
from conformance.operators import CONVENTIONS, resolve


def answers(problem):
    return [problem.answer()] if problem.is_gradient else [problem.answer(), problem.defined_answer()]


@pytest.mark.parametrize("convention", CONVENTIONS.values(), ids=lambda known: known.name)
def test_a_conventions_witness_shows_it(convention):
    witness = convention.witness

    def tensor(row, dtype):
        return np.array([[row]] if witness.layout == FIRST else [row], dtype)

    dtype = numpy_dtype(witness.dtype)
    operands = {name: tensor(row, dtype) for name, row in {"x": witness.row, **witness.operands}.items()}
    operation = resolve(witness.op, witness.params, operands["x"].ndim, witness.layout)
    grids = witness.quantized and Quantization.of(**witness.quantized)
    plain, part = Problem(operation, operands, quantized=grids), operation.outputs[-1]
    defined, departed = (
        tensor(row, dtype if part == "values" else "int64") for row in (witness.defined, witness.departed)
    )
    assert convention in applicable(plain)
    for answer in answers(plain):
        np.testing.assert_array_equal(getattr(answer, part), defined)

    trial = Trial(plain, Output(departed) if part == "values" else Output(plain.answer().values, departed))
    assert not trial.fits(Hypothesis())
    if convention.excuse:
        assert trial.fits(Hypothesis(excuses=(convention.name,)))
    else:
        following = plain.under([convention.name])
        for answer in answers(following):
            np.testing.assert_array_equal(getattr(answer, part), departed)
