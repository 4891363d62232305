import pytest
from msgspec.structs import replace
from report.samples import case, result, target, tensor

from conformance.comparing.pairs import Answers, pair_records
from conformance.results.changes import Evidence
from conformance.results.records import Tensor
from conformance.results.store import Results

LARGE = Tensor([1, 1, 1000], "float32")


def side(verdict="match", causes=(), output=LARGE, **more):
    return lambda name: result("a", name, verdict, causes, output=output, **more)


def differs(*causes, **more):
    return side("differs", causes, **more)


def pair(source, other, op="avg_pool"):
    (found,) = pair_records(Results([case("a", op), source("alpha"), other("beta")]), "alpha")
    return found.agrees, found.causes


@pytest.mark.parametrize(
    ("source", "other", "expected"),
    [
        (side(), side(), (True, [])),
        (differs("lp_without_abs"), differs("lp_without_abs"), (True, [])),
        (side(), differs("infers_other_shape"), (True, [])),
        (differs(evidence=Evidence(1, digest="d")), differs(evidence=Evidence(1, digest="d")), (True, [])),
        (differs(output=tensor(1.0)), differs(output=tensor(1.0000001)), (True, [])),
        (side(), differs("ceil_divides_by_kernel"), (False, ["ceil_divides_by_kernel"])),
        (differs("lp_without_abs", "a"), differs("lp_without_abs", "b"), (False, ["a", "b"])),
        (side(), differs("other_dtype", output=replace(LARGE, dtype="float64")), (False, ["other_dtype"])),
        (differs(output=tensor(1.0)), differs(output=tensor(1.001)), (False, [])),
        (differs(), differs(), (False, [])),
        (differs("sum_overflows"), differs("sum_overflows"), (False, ["sum_overflows"])),
        (side(output=tensor(1.0)), differs(output=tensor(1.0), evidence=Evidence(1, probe="whole")), (False, [])),
        (side(output=tensor(1.0)), side("unstable", output=tensor(1.0)), (False, [])),
        (side(), side("rejected", output=None), (None, [])),
        (side("crash", output=None), side(), (None, [])),
        (side(output=None), side(output=None), (None, [])),
    ],
)
def test_two_answers_agree_only_where_the_records_show_it(source, other, expected):
    assert pair(source, other) == expected


def test_an_overwritten_input_does_not_explain_a_wrong_answer():
    right = differs("modifies_input", evidence=Evidence(0))
    wrong, otherwise_wrong = (differs("modifies_input", evidence=Evidence(5, digest=digest)) for digest in "ab")
    assert pair(right, side())[0] is True
    assert pair(wrong, wrong)[0] is True
    assert pair(wrong, side())[0] is False
    assert pair(wrong, otherwise_wrong)[0] is False


def test_a_maximum_is_allowed_no_rounding_and_its_indices_count():
    assert pair(differs(output=tensor(1.0)), differs(output=tensor(1.0000001)), "max_pool")[0] is False
    first, last = (differs(output=replace(tensor(1.0), indices=[index])) for index in (0, 1))
    assert pair(first, last, "max_pool")[0] is False


def test_the_source_answers_with_the_case_s_own_call_and_the_target_with_its_first_api_that_exists():
    records = [
        case("a", call="alpha.removed(x)"),
        result("a", "alpha", "unsupported", api="removed"),
        result("a", "alpha", api="successor", output=LARGE),
        result("a", "beta", output=LARGE),
        result("a", "beta", "differs", api="second", output=LARGE),
    ]
    assert [found.agrees for found in pair_records(Results(records), "alpha")] == [None]
    assert [found.agrees for found in pair_records(Results(records), "beta")] == [True]


def test_a_case_that_a_target_never_ran_still_has_its_pair():
    (found,) = pair_records(Results([target("alpha"), target("beta"), case("a")]), "alpha")
    assert (found.case, found.target, found.agrees) == ("a", "beta", None)


@pytest.mark.parametrize(
    ("source", "other", "fails"),
    [
        (side(), side("rejected", output=None), True),
        (differs("accepts_invalid"), side(output=None), True),
        (side(), differs("modifies_input", nature="fault"), True),
        (side("rejected", output=None), side("crash", output=None, nature="fault"), True),
        (side(), side("unsupported", output=None), False),
        (side("rejected", output=None), side(), False),
        (*[side("crash", output=None, nature="fault")] * 2, False),
    ],
)
def test_a_target_fails_where_a_model_would_notice_the_move(source, other, fails):
    (pairing,) = Answers(Results([case("a"), source("alpha"), other("beta")])).pairings("alpha", "beta")
    assert pairing.fails is fails
