import itertools

import numpy as np
import pytest
from gate.recorded import (
    API,
    baseline,
    overwrites,
    result,
    run,
    wrong_average,
    wrong_declaration,
    wrong_max,
    wrong_shape,
)
from msgspec.structs import replace
from shorthands import problem

from conformance.comparing.answers import compare as compare_answers
from conformance.core.errors import RunError
from conformance.core.problem import Output
from conformance.gate import compare
from conformance.gate.baseline import ERRATIC, MATCH, Baseline, Entry, entry_of
from conformance.gate.baseline_file import baseline_text
from conformance.gate.repeats import Repeats
from conformance.judge.run import require_comparisons
from conformance.operators import resolve
from conformance.results.changes import Evidence
from conformance.results.records import ParameterRecord, Probed, Tensor
from conformance.results.store import Results

KEY = ("fw", "a", API)
ERRATICS = [result("crash"), result("unstable"), result("unstable", causes=["invents_values"])]
INVENTED = wrong_max(causes=["invents_values"])
REFERENCE = result(target="reference", api="", values=[1.0, 3.0])


def kinds(old, new, **more):
    return [(change.kind, change.fails) for change in compare.changes(old, new, **more)]


def accepts(values, *, steady=True):
    evidence = Evidence(0, digest=str(values)) if steady else None
    return result("differs", causes=["accepts_invalid"], values=values, evidence=evidence)


def predicted(cause, digest):
    """A large average with these bits, all of whose cells the cause accounts for."""
    average = wrong_average(causes=[cause])
    return replace(average, evidence=replace(average.evidence, digest=digest))


def repeats(*results):
    return Repeats({KEY: list(map(entry_of, results))})


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (result(), wrong_max(), "regressed"),
        (result(), result("rejected"), "regressed"),
        (result(), result("timeout"), "regressed"),
        (result(), result("crash"), "regressed"),
        (result(), accepts([1.0]), "regressed"),
        (result(), wrong_declaration(), "regressed"),
        (result(), result("unsupported"), "missing"),
        (wrong_declaration(), wrong_max(), "regressed"),
        (wrong_max(), result("unstable"), "regressed"),
        (wrong_max(), result(), "fixed"),
        (wrong_max(), wrong_declaration(), "changed"),
        (result("rejected"), result(), "fixed"),
        (wrong_declaration(), result(), "fixed"),
        (wrong_max(), result("rejected"), "changed"),
        (result("rejected"), wrong_max(), "changed"),
        (wrong_max(), wrong_max(8.0, "d2"), "changed"),
        (wrong_max(), wrong_max(digest="differs further on"), "changed"),
        (wrong_max(), wrong_max(dtype="float64"), "changed"),
        (wrong_declaration(), wrong_declaration([None, 2]), "changed"),
        (wrong_average(), wrong_average(first=2.00001), "changed"),
        (wrong_average(), wrong_average(total=100.03), "changed"),
        (wrong_average(), wrong_average(total="nan"), "changed"),
        (wrong_average(), wrong_average(count=6), "changed"),
        (accepts([1.0]), accepts([1.0, 2.0]), "changed"),
        (accepts([1.0]), accepts([2.0]), "changed"),
        (INVENTED, wrong_max(-9.0, "d2", causes=["invents_values"]), "changed"),
        (result("crash"), INVENTED, "changed"),
        (result("timeout"), INVENTED, "changed"),
        (result("crash"), result("rejected"), "changed"),
        (result("crash"), result(), "fixed"),
        (result(), overwrites(), "regressed"),
        (wrong_declaration(), overwrites(), "regressed"),
        (wrong_max(), wrong_max(causes=["modifies_input"]), "regressed"),
        (wrong_max(causes=["modifies_input"]), wrong_max(), "changed"),
        (overwrites(), result(), "fixed"),
        (predicted("ceil_divides_by_kernel", "d1"), predicted("as_if divisor=9", "d2"), "changed"),
        (predicted("narrow_rounding", "d1"), predicted("narrow_rounding", "d2"), "changed"),
        (predicted("sum_overflows", "d1"), predicted("sum_overflows", "d2"), "changed"),
    ],
)
def test_every_change_of_behaviour_fails_unless_its_kind_is_allowed(old, new, kind):
    old, new = baseline(old), baseline(new)
    others = {"regressed", "fixed", "changed", "new", "missing", "edited"} - {kind}
    assert kinds(old, new, allowed=others) == [(kind, True)]
    assert kinds(old, new, allowed={kind}) == [(kind, False)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (result("rejected", reason="ValueError: no"), result("rejected", reason="TypeError: never")),
        (wrong_max(), wrong_max(causes=["a_cause_from_a_later_release"])),
        (wrong_average(), wrong_average(first=2.0000015, total=100.015)),
        (wrong_average(count=50_000), wrong_average(count=50_002)),
        (wrong_average(first=3.000002), wrong_average(first=3.000002, count=9)),
        (wrong_average(first="nan", total="nan"), wrong_average(first="nan", total="nan")),
        (result(values=[1.0]), result(values=[1.0000001])),
        (accepts([1e30], steady=False), accepts([-7.0])),
        (predicted("ceil_divides_by_kernel", "d1"), predicted("ceil_divides_by_kernel", "d2")),
        (predicted("ceil_divides_by_kernel", "d1"), predicted("a_cause_from_a_later_release", "d1")),
        *itertools.permutations([*ERRATICS, result("timeout")], 2),
    ],
)
def test_noise_is_no_change_and_leaves_the_file_as_it_was(old, new):
    old, new = baseline(old), baseline(new)
    assert compare.changes(old, new) == []
    assert baseline_text(compare.updated(old, new, Repeats())) == baseline_text(old)


@pytest.mark.parametrize("new", [result(), result("rejected"), wrong_max()])
def test_an_erratic_entry_that_gives_something_else_is_only_noted(new):
    assert kinds(baseline(result("unstable")), baseline(new)) == [("noted", False)]


def test_an_erratic_entry_that_no_longer_runs_is_lost_coverage():
    assert kinds(baseline(result("crash")), baseline(result("unsupported"))) == [("missing", True)]


def test_refusals_that_now_count_as_unsupported_are_noted_once_but_a_lost_answer_fails():
    now = baseline(*(result("unsupported", case=name) for name in "abc"))
    assert kinds(baseline(*(result("rejected", case=name) for name in "abc")), now) == [("noted", False)]
    was = baseline(result("rejected", case="a"), result("rejected", case="b"), result(case="c"))
    assert kinds(was, now) == [("noted", False), ("missing", True)]


def test_a_change_counts_only_if_no_fresh_process_gives_the_old_result():
    old, new = baseline(result()), baseline(wrong_max())
    assert compare.moved(old, new) == [KEY]
    assert kinds(old, new, repeats=repeats(wrong_max(), result("unstable"))) == [("regressed", True)]
    assert kinds(old, new, repeats=repeats(wrong_max(), result())) == [("noted", False)]


def test_a_crash_that_gives_way_to_answers_that_vary_is_only_noted():
    old, new = baseline(result("crash")), baseline(wrong_max())
    assert kinds(old, new, repeats=repeats(wrong_max(7.0, "d2"), wrong_max())) == [("noted", False)]
    assert kinds(old, new, repeats=repeats(wrong_max(), wrong_max())) == [("changed", True)]


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        (
            wrong_shape([1.0, 3.0, 5.0]),
            wrong_declaration(),
            "now gives the right answer, but declares another shape than it computes",
        ),
        (wrong_shape([1.0, 3.0, 5.0]), result(), "now gives the right shape"),
        (wrong_shape([1.0, 3.0, 5.0]), wrong_max(), "now gives the right shape, but wrong values"),
        (wrong_shape([1.0, 3.0, 5.0]), wrong_shape([1.0]), "now gives 1 output where there should be 2"),
        (wrong_declaration(), wrong_shape([1.0, 3.0, 5.0]), "now gives 3 outputs where there should be 2"),
        (result(), wrong_shape([1.0]), "now gives 1 output where there should be 2"),
        (
            result(),
            replace(wrong_max(), output=Tensor([2, 1], "float32")),
            "now gives the shape [2, 1] where it should be [2]",
        ),
        (result(), wrong_max(), "now gives wrong values"),
        (result("rejected"), result(), "no longer raises"),
        (wrong_declaration(), wrong_declaration([4]), "now declares another wrong shape"),
        (wrong_max(), wrong_max(dtype="float64"), "now gives another dtype"),
        (wrong_max(), wrong_max(8.0, "d2"), "now gives other wrong values"),
        (wrong_max(causes=["modifies_input"]), wrong_max(), "no longer overwrites its input, but is still wrong"),
        (
            wrong_max(causes=["modifies_input"]),
            overwrites(),
            "now gives the right answer, but still overwrites its input",
        ),
        (result("crash"), INVENTED, "no longer crashes, but returns numbers that are not in the input"),
    ],
)
def test_a_change_says_what_was_mended_and_what_remains(old, new, summary):
    [change] = compare.changes(baseline(old), baseline(new), Results([new, REFERENCE]))
    assert change.summary == summary


def test_old_new_and_reference_stand_side_by_side():
    new = result("rejected", reason="ValueError: too wide\nand a trace")
    [change] = compare.changes(baseline(wrong_max()), baseline(new), Results([new, REFERENCE]))
    assert (change.old, change.new, change.reference) == ("[1, 9]", "raises: ValueError: too wide", "[1, 3]")
    [change] = compare.changes(baseline(result()), baseline(wrong_average()))
    assert (change.old, change.reference) == ("3 at [0, 0]", "3 at [0, 0]")
    assert change.new.startswith("2 at [0, 0] (5 wrong)")


def test_answers_that_part_beyond_the_kept_cells_still_look_different():
    [change] = compare.changes(baseline(wrong_average()), baseline(wrong_average(total=200.0)))
    assert change.old != change.new


def test_a_fix_names_the_old_cause_and_carries_the_persons_reason():
    old = baseline(wrong_max(causes=["nan_ignored"]))
    old = old.with_entries([(KEY, replace(old.entry(KEY), reason="reported upstream"))])
    [change] = compare.changes(old, baseline(result()))
    assert (change.causes, change.comment) == (["nan_ignored"], "reported upstream")


def test_an_edited_case_is_not_blamed_on_the_framework():
    [change] = compare.changes(baseline(result()), baseline(wrong_max(), digest="1"))
    assert (change.kind, change.target, change.fails) == ("edited", "", True)


def test_cases_that_come_or_go_fail():
    assert kinds(baseline(result()), baseline(result(case="b"))) == [("missing", True), ("new", True)]


@pytest.mark.parametrize("setting", ["cpu", "device", "mode", "version"])
def test_another_setting_is_pointed_out_and_passes(setting):
    [change] = compare.changes(baseline(result()), baseline(result(), **{setting: "other"}))
    assert not change.fails and setting in change.summary.lower() and "other" in change.summary


@pytest.mark.parametrize(
    ("setting", "fails"), [({}, True), ({"cpu": "B"}, False), ({"cpu": "B", "version": "2.0"}, True)]
)
def test_another_processor_excuses_a_change_on_nan_unless_the_version_is_new_too(setting, fails):
    was, now = (result(probes={"NaN": Probed("differs", [], digest)}) for digest in ("a", "b"))
    assert any(change.fails for change in compare.changes(baseline(was), baseline(now, **setting))) == fails


def test_an_api_is_new_only_if_the_old_version_was_seen_to_lack_it():
    new = baseline(result(), wrong_max(api="fw.more"), apis=[API, "fw.more"])
    assert kinds(baseline(result()), new) == [("noted", False)]
    assert kinds(baseline(result(), lacks=["fw.more"]), new) == [("noted", False), ("new", True)]


def test_a_new_api_that_no_case_runs_on_is_only_noted():
    new = baseline(result(), apis=[API, "fw.more"])
    assert kinds(baseline(result(), lacks=["fw.more"]), new) == [("noted", False)]


def test_a_call_that_the_old_version_did_not_support_is_new():
    assert kinds(baseline(result("unsupported")), baseline(result())) == [("new", True)]


def test_a_removed_api_fails_and_names_the_cases_that_used_it():
    old = baseline(result(), result(api="fw.more"), apis=[API, "fw.more"])
    found = compare.changes(old, baseline(result(), lacks=["fw.more"]))
    assert [(c.kind, c.case, c.api, c.fails) for c in found] == [
        ("missing", "", "fw.more", True),
        ("missing", "a", "fw.more", True),
    ]


def test_a_call_that_we_stop_making_is_noted_while_the_case_still_runs():
    apis = [API, "fw.more"]
    old = baseline(result(), result(api="fw.more"), apis=apis)
    assert kinds(old, baseline(result(), apis=apis)) == [("noted", False)]
    assert kinds(old, baseline(result("unsupported", api=""), apis=apis)) == [("missing", True)] * 2


def test_a_direct_call_may_take_a_recipes_place_but_not_the_reverse():
    recipe, direct = baseline(result(api="recipe:pad_first")), baseline(result())
    assert set(kinds(recipe, direct)) == {("noted", False)}
    assert ("missing", True) in kinds(direct, baseline(result(api="recipe:pad_first"), result("unsupported")))


def test_a_missed_expectation_fails_whatever_is_allowed():
    missed = replace(REFERENCE, verdict="differs", reason="shape [2], expected [3]")
    assert kinds(baseline(result()), baseline(result()), run=Results([missed]), allowed={"regressed"}) == [
        ("regressed", True)
    ]


def test_a_target_that_did_not_run_is_an_error_and_one_that_is_added_is_new():
    with_target, without = baseline(result()), Baseline({"a": "0"}, {}, {}, {})
    with pytest.raises(RunError, match="lacks fw"):
        compare.changes(with_target, without, allowed={"missing"})
    assert kinds(without, with_target) == [("new", True)]


def test_an_answer_that_varies_is_a_finding_for_a_run_but_gives_a_gate_no_numbers_to_hold():
    varying = run(result("unstable", values=[1.0]))
    require_comparisons(varying, ["fw"], {"fw"})
    with pytest.raises(RunError, match="nothing was compared on fw"):
        compare.require_compared(varying)


@pytest.mark.parametrize("verdict", ["rejected", "unsupported", "crash"])
def test_a_target_that_gave_no_answer_compared_nothing(verdict):
    require_comparisons(run(result(verdict), result(case="b")), ["fw"], {"fw"})
    with pytest.raises(RunError, match="no value was compared for fw"):
        require_comparisons(run(result(verdict)), ["fw"], {"fw"})
    compare.require_compared(run(result(verdict), result(case="b")))
    with pytest.raises(RunError, match="nothing was compared on fw"):
        compare.require_compared(run(result(verdict)))


def test_an_answer_that_wanders_between_processes_is_stored_as_erratic():
    new = baseline(wrong_max())
    assert compare.doubtful(None, new) == [KEY]
    assert compare.updated(None, new, repeats(wrong_max(7.0, "d2"))).entry(KEY) == ERRATIC
    assert compare.updated(None, new, repeats(wrong_max())) == new


@pytest.mark.parametrize(
    ("first", "second"),
    [(accepts([1.0]), accepts([2.0])), (predicted("narrow_rounding", "d1"), predicted("narrow_rounding", "d2"))],
)
def test_bits_that_vary_between_processes_are_left_out_and_the_rest_is_still_gated(first, second):
    new = baseline(first)
    assert compare.doubtful(None, new) == [KEY]
    stored = compare.updated(None, new, repeats(second))
    assert (stored.entry(KEY).verdict, stored.entry(KEY).digest) == ("differs", None)
    assert kinds(stored, baseline(second)) == []
    assert kinds(stored, baseline(replace(second, output=replace(second.output, shape=[7])))) == [("changed", True)]


def test_an_erratic_entry_stays_until_the_framework_is_another():
    old = baseline(result("unstable"))
    assert compare.updated(old, baseline(result()), Repeats()).entry(KEY) == ERRATIC
    assert compare.updated(old, baseline(result(), version="2.0"), Repeats()).entry(KEY) == MATCH


@pytest.mark.parametrize("digest", ["0", "edited"])
def test_a_reason_survives_an_update_that_changes_its_entry(digest):
    old = baseline(result()).with_entries([(KEY, Entry("rejected", "no kernel"))])
    assert compare.updated(old, baseline(wrong_max(), digest=digest), Repeats()).entry(KEY).reason == "no kernel"


def signature(text):
    """`~` marks a name that only our declaration knows."""
    parameters, keyword_only = [], False
    for part in text.split("; "):
        name, optional, default = part.lstrip("~").partition("=")
        keyword_only |= part == "*"
        if part != "*":
            origin = "documented" if part.startswith("~") else "signature"
            parameters.append(ParameterRecord(name, default if optional else None, keyword_only, origin))
    return baseline(result(), parameters=parameters)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("x; k=1; name=None", "x; k=1; left=True; name=None", [("regressed", "left is inserted before name")]),
        ("x; a=1; b=2", "x; b=2; a=1", [("regressed", "the parameters are in another order")]),
        ("x; a=1; b=2", "x; b=2", [("regressed", "the parameter a is gone")]),
        ("x; *; a=1", "x", [("regressed", "the parameter a is gone")]),
        ("x; a=1", "x; *; a=1", [("regressed", "a must now be given by keyword")]),
        ("x; a=(2, 2)", "x; a", [("regressed", "a has lost its default")]),
        ("x", "x; a", [("regressed", "the new parameter a is required")]),
        ("x; a=1", "x; a=2", [("changed", "a has another default")]),
        ("x; a=None", "x; a='None'", [("changed", "a has another default")]),
        ("x; a", "x; a=1", [("noted", "a now has a default")]),
        ("x; a=1", "x; a=1; b=2", [("noted", "b is a new optional parameter")]),
        ("x; *; b=1", "x; *; a=2; b=1", [("noted", "a is a new optional parameter")]),
        ("x; *; a=1; b=2", "x; *; b=2; a=1", []),
        ("x; *; a=1", "x; a=1", []),
        ("x; a=0; b=(2, 2)", "x; a=0.0; b=[2, 2]", []),
        ("x; a=<object at 0x7f01>", "x; a=<object at 0x7fe2>", []),
        ("x; *; ~a=1", "x; *; ~a=2; ~b", []),
        ("~x; ~a=1", "input; a=2", []),
    ],
)
def test_a_signature_fails_where_a_caller_would_notice(old, new, expected):
    found = compare.changes(signature(old), signature(new))
    assert [(change.kind, change.summary) for change in found] == expected
    assert all(change.fails == (change.kind != "noted") for change in found)


@pytest.mark.parametrize("op", ["max_pool", "avg_pool"])
def test_one_bit_shows_at_the_end_of_a_large_wrong_answer_that_nothing_predicts(op):
    x = np.random.default_rng(0).uniform(1, 2, (1, 4, 500_000)).astype("float32")
    operation, right = resolve(op, {"kernel": 1}, 3, "channels_first"), Output(x, None)

    def stored(y):
        evidence = compare_answers(problem(operation, x), right, Output(y, None)).evidence
        return baseline(result("differs", shape=list(y.shape), evidence=evidence))

    old = x.copy()
    old[0, 0, :20] = 0
    new = old.copy()
    new[0, -1, -1] = np.nextafter(new[0, -1, -1], np.float32(9))
    assert kinds(stored(old), stored(new)) == [("changed", True)]
    assert kinds(stored(old), stored(old.copy())) == []
