import random
from collections import Counter

import pytest
from reference.drawing import assert_follows_definition, draw_case

from conformance.ops.operation import PARAMETERS
from conformance.reference.compute import compute


@pytest.mark.parametrize("op", PARAMETERS)
@pytest.mark.parametrize("count", [600, pytest.param(20_000, marks=pytest.mark.accept)])
def test_random_cases_follow_the_definition(op, count):
    rng = random.Random(op)
    kinds = Counter(assert_follows_definition(compute, *draw_case(rng, op)) for _ in range(count))
    assert kinds["values"] > count / 2
    assert kinds["empty"] and kinds["invalid"]
