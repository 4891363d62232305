import random

import numpy as np
import pytest
from kernels.drawing import draw_case

from conformance.casefile.build import neutral_case
from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise, problem_of
from conformance.judge.hypotheses import Hypothesis
from conformance.judge.shrink import descend
from conformance.judge.simpler import simpler
from conformance.operators import OPERATORS, resolve


def shows(convention):
    return lambda case: (
        None if case.invalid else Hypothesis((convention,)).shows(problem_of(case), problem_of(case).answer())
    )


def test_a_large_case_shrinks_to_one_axis_and_drops_the_options_that_its_fault_does_not_need():
    params = {"kernel": 2, "padding": 1, "ceil_mode": True, "count_include_pad": True, "divisor": 3}
    case = neutral_case("a", resolve("avg_pool", params, 4, "channels_last"), CaseInput((2, 9, 11, 3), "float64"))
    smallest = descend(case, shows("ceil_keeps_empty_window"), 500)[-1]
    assert (smallest.input.shape, smallest.input.dtype, smallest.operation.layout) == (
        (1, 1, 1, 1),
        "float32",
        "channels_first",
    )
    assert smallest.operation.ceil_mode
    assert not {"divisor", "count_include_pad"} & smallest.operation.options().keys()


def test_shrinking_keeps_the_nan_that_a_fault_needs_and_makes_the_other_numbers_whole():
    x = np.float32([[[0.3, -1.7, 2.2, 0.9, np.nan, 5.5, 0.1, 0.2]]])
    case = neutral_case("a", resolve("max_pool", {"kernel": 2}, 3), CaseInput(x.shape, values=x))
    smallest = materialise(descend(case, shows("nan_ignored"), 500)[-1].input)
    assert np.isnan(smallest).sum() == 1
    assert smallest.size <= 2
    assert (smallest[~np.isnan(smallest)] % 1 == 0).all()


def test_a_candidate_that_cannot_be_tried_costs_nothing_and_any_other_costs_one():
    case, outcomes = neutral_case("a", resolve("max_pool", {"kernel": 3}, 4), CaseInput((2, 3, 9, 9))), []

    def holds(candidate):
        if candidate.input.shape == case.input.shape and candidate.operation == case.operation:
            return None  # Only its numbers are plainer, which is tried after the budget is spent.
        outcomes.append(None if len(outcomes) % 2 else False)
        return outcomes[-1]

    assert descend(case, holds, 3) == [case]
    assert outcomes == [False, None, False, None, False]


@pytest.mark.parametrize("op", OPERATORS)
def test_following_simpler_cases_never_leads_back_to_one(op):
    rng = random.Random(op)
    for _ in range(40):
        operation, x, _ = draw_case(rng, op)
        seen = set()
        while candidates := list(simpler(operation, x)):
            key = repr(operation), x.shape, x.dtype
            assert key not in seen
            seen.add(key)
            operation, x = rng.choice(candidates)
