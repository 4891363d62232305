import numpy as np
import pytest

from conformance.core.dtypes import numpy_dtype
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import Hypothesis, Trial, applicable
from conformance.operators import CONVENTIONS, resolve


def answers(problem):
    return [problem.answer()] if problem.is_gradient else [problem.answer(), problem.defined_answer()]


@pytest.mark.parametrize("convention", CONVENTIONS.values(), ids=lambda known: known.name)
def test_a_conventions_witness_shows_it(convention):
    witness = convention.witness
    operation, dtype = resolve(witness.op, witness.params, 3), numpy_dtype(witness.dtype)
    operands = {name: np.array([[row]], dtype) for name, row in {"x": witness.row, **witness.operands}.items()}
    plain, part = Problem(operation, operands), operation.outputs[-1]
    defined, departed = (
        np.array([[row]], dtype if part == "values" else "int64") for row in (witness.defined, witness.departed)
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
