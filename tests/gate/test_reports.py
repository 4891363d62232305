"""How a gate's changes are arranged and worded, in each form."""

import pytest
from msgspec.structs import replace
from report import samples

from conformance.gate import advice, grouping, reports
from conformance.report.markdown import as_markdown
from conformance.report.screen import as_text
from conformance.results.changes import Change, Invocation, KeptOpset
from conformance.results.ownership import REPORT
from conformance.results.records import RunRecord
from conformance.results.store import Results

UPGRADE = Results(samples.large_upgrade())


def on_the_terminal(results):
    return as_text(reports.on_one_screen(results))


def in_markdown(results):
    return as_markdown(reports.document(results))


@pytest.mark.parametrize("render", [on_the_terminal, in_markdown, reports.page])
def test_a_gate_opens_with_what_changed_around_it_then_models_layers_and_ends_with_what_to_do(render):
    shown = " ".join(render(UPGRADE).split())
    order = ["15 changes fail", "beta 2.4 to 2.5, opset 20 to 28", "In layers of real models", "no longer raises"]
    order += ["now raises", "now gives a wrong shape", "go back to beta 2.4 and opset 20"]
    assert sorted(order, key=shown.index) == order


def test_changes_are_grouped_by_their_error_or_their_topic_and_ordinary_cases_come_first():
    found = [
        (one.kind, group.summary, len(group.changes)) for one in grouping.chapters(UPGRADE) for group in one.groups
    ]
    assert found[:4] == [
        ("fixed", "no longer raises", 1),
        ("regressed", "now raises", 11),
        ("regressed", "now raises", 1),
        ("changed", "now gives a wrong shape", 2),
    ]


def test_one_cause_is_one_group_under_a_heading_that_is_true_of_all_its_changes():
    changes = [
        Change("regressed", "beta", f"now gives {count} outputs", True, name, causes=[f"as_if stride=[{count}]"])
        for name, count in (("a", 2), ("b", 3))
    ]
    [chapter] = grouping.chapters(Results(changes))
    [group] = chapter.groups
    assert (group.summary, group.causes) == ("now behaves as if `stride` had another value", ["as_if stride"])


def test_no_form_cuts_an_error_without_a_way_to_see_the_rest():
    assert "at last the reason" not in on_the_terminal(UPGRADE)
    assert on_the_terminal(UPGRADE).count("The report has the whole error.") == 1
    for render in (in_markdown, reports.page, reports.junit_xml):
        assert samples.LONG_ERROR in render(UPGRADE)


def test_many_regressions_do_not_push_a_fix_off_the_screen():
    many = [Change("regressed", "beta", f"fault {letter * 3}", True, api="pool") for letter in "abcdefghijklmnopqrst"]
    shown = on_the_terminal(Results([*many, Change("fixed", "beta", "no longer crashes", True, api="pool")]))
    assert "no longer crashes" in shown and "The report has 7 more changes." in shown


@pytest.mark.parametrize(
    ("kept", "opset_of_case", "target"),
    [
        (KeptOpset("beta"), None, "beta:opset=20"),
        (KeptOpset("beta:mode=slow"), None, "beta:mode=slow,opset=20"),
        (KeptOpset("beta"), 12, "beta"),
        (KeptOpset("beta", for_every_case=True), 12, "beta:opset=20"),
    ],
)
def test_explain_is_told_the_opset_at_which_the_gate_ran_the_case(kept, opset_of_case, target):
    given = Invocation(["cases.yaml"], ["beta"], "baseline.toml", kept_opsets={"beta": kept})
    run = RunRecord(1, "0", invocation=given)
    results = Results([run, replace(samples.target("beta"), opset=20), samples.case("a", opset=opset_of_case)])
    command = advice.explaining(results, Change("regressed", "beta", "now raises", True, "a"))
    assert command == f"conformance explain cases.yaml -k a -t {target}"


def test_a_gate_s_summary_is_known_as_ours_so_that_report_may_replace_it():
    assert REPORT.is_ours(in_markdown(UPGRADE))
