"""A baseline that an earlier release wrote, against a run of today's."""

from gate.recorded import API, baseline, overwrites, result, wrong_average, wrong_max
from msgspec.structs import replace

from conformance.gate.compare import changes, updated
from conformance.gate.repeats import Repeats
from conformance.gate.revisions import migrated
from conformance.results.records import CaseRecord

INFINITE_NORM = CaseRecord("a", "lp_pool", {"p": "inf"}, {}, "0", invalid="p must be finite")
ORDINARY = CaseRecord("b", "max_pool", {}, {}, "0")


def first_release(*results):
    return migrated(baseline(*results, revision=1), [INFINITE_NORM, ORDINARY])


def test_a_redefined_case_is_noted_with_the_command_and_every_other_is_enforced():
    old = first_release(result("match", case="a"), result("match", case="b"))
    found = changes(old, baseline(wrong_max(case="a"), wrong_max(case="b")), refresh="record it")
    assert {(change.case, change.kind) for change in found} == {("a", "noted"), ("b", "regressed"), ("", "noted")}
    assert found[-2].summary.endswith("To record it anew: record it")
    assert found[-1].summary.endswith("a change that only a probe shows cannot be seen. To refresh it: record it")


def test_a_fault_that_only_a_newer_probe_sees_is_noted_but_not_against_a_baseline_that_had_the_probe():
    new = baseline(replace(overwrites(), case="b"))
    assert [change.kind for change in changes(first_release(result(case="b")), new) if change.case] == ["noted"]
    assert [change.kind for change in changes(migrated(baseline(result(case="b")), [ORDINARY]), new)] == ["regressed"]


def test_an_entry_that_holds_less_than_today_is_still_compared():
    found = changes(first_release(wrong_average(case="b")), baseline(wrong_average(2.5, case="b")))
    assert [change.kind for change in found] == ["changed", "noted", "noted"]


def test_recording_anew_keeps_the_reason_of_a_redefined_case():
    old = first_release(wrong_max(case="a"))
    old = old.with_entries((key, replace(entry, reason="accepted")) for key, entry in old.entries())
    assert updated(old, baseline(result(case="a")), Repeats()).entry(("fw", "a", API)).reason == "accepted"
