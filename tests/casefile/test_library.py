import numpy as np
import pytest

from conformance.casefile.fills import problem_of
from conformance.casefile.load import built_in_cases, load_cases
from conformance.core.dtypes import DTYPES
from conformance.core.operation import FIRST, LAST
from conformance.kernels.task import PAD_MODES
from conformance.operators import OPERATORS

TOPICS = sorted(built_in_cases().glob("*.yaml"))


@pytest.fixture(scope="module")
def library():
    return load_cases(TOPICS)


def test_the_topics_hold_at_least_500_cases_and_all_are_built_in(library):
    assert len(library) >= 500
    assert {case.id for case in library} <= {case.id for case in load_cases([])}


def test_every_case_says_why_it_is_there(library):
    assert [case.id for case in library if not case.note and "guides.yaml" not in case.origin] == []


def test_exactly_the_cases_that_expect_an_error_are_invalid(library):
    assert [case.id for case in library if bool(case.invalid) != bool(case.expect and case.expect.error)] == []


def test_neutral_cases_cover_every_operator_rank_layout_mode_and_dtype(library):
    valid = [case for case in library if case.call is None and not case.links and not case.invalid]
    pools = {(case.op, len(case.input.shape), case.input.layout) for case in valid if case.op != "pad"}
    assert pools == {(op, n, layout) for op in OPERATORS if op != "pad" for n in (3, 4, 5) for layout in (FIRST, LAST)}
    pads = {(case.operation.mode, len(case.input.shape)) for case in valid if case.op == "pad"}
    assert pads >= {(mode, rank) for mode in PAD_MODES for rank in (3, 4, 5)}
    assert {case.input.dtype for case in valid} == set(DTYPES)


@pytest.mark.parametrize("path", TOPICS, ids=lambda path: path.stem)
def test_the_slow_definition_gives_every_expected_answer(path):
    cases = [case for case in load_cases([path]) if case.expect]
    assert cases
    for case in (case for case in cases if not case.invalid):
        problem = problem_of(case)
        # A gradient has no plain loops: property tests hold it to those of its forward pass.
        values, indices = problem.answer() if problem.is_gradient else problem.defined_answer()
        if case.expect.shape is not None:
            assert values.shape == case.expect.shape, case.id
        if case.expect.values is not None:
            np.testing.assert_array_equal(values, case.expect.values, err_msg=case.id, strict=True)
        if case.expect.indices is not None:
            np.testing.assert_array_equal(indices, case.expect.indices, err_msg=case.id, strict=True)
