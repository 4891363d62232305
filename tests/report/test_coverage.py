"""No verdict reads or exits as an all-clear for a layer that was not compared."""

import junitparser
import pytest
from msgspec.structs import replace
from report import samples

from conformance.api.runs import passes
from conformance.gate import reports
from conformance.report import against, brief, html, summary
from conformance.report.markdown import as_markdown
from conformance.report.screen import as_text
from conformance.results.ownership import REPORT
from conformance.results.records import End, RunRecord
from conformance.results.store import Results


def model(source="match", target="match", *, case=None, **run):
    """Two layers on alpha and beta. Both answer `stem`, and the arguments are their verdicts on `head`."""
    verdicts = {
        ("stem", "alpha"): "match",
        ("stem", "beta"): "match",
        ("head", "alpha"): source,
        ("head", "beta"): target,
    }
    return Results(
        [
            replace(RunRecord(1, "0", targets=["alpha", "beta"]), **run),
            samples.case("stem", origin=["net.py:3"]),
            samples.case("head", origin=["net.py:4"], **case or {}),
            *(
                samples.result(*key, verdict, output=samples.tensor(1.0) if verdict == "match" else None)
                for key, verdict in verdicts.items()
            ),
            End(4),
        ]
    )


@pytest.mark.parametrize(
    ("source", "target", "case", "is_clear"),
    [
        ("match", "match", {}, True),
        ("match", "unsupported", {}, False),
        ("unsupported", "match", {}, False),
        ("timeout", "match", {}, False),
        ("unsupported", "unsupported", {"unsupported": "out of scope"}, False),
        ("rejected", "rejected", {}, True),
        ("unsupported", "unsupported", {"invalid": "stride must be positive"}, True),
    ],
)
def test_against_a_source_the_exit_the_headline_and_junit_say_the_same(source, target, case, is_clear):
    results = model(source, target, case=case, against="alpha")
    assert (passes(results, strict=True), passes(results, strict=False)) == (is_clear, True)
    for shown in (as_markdown(against.document(results)), html.page(results)):
        assert ("but 1 case could not be compared" in shown) is not is_clear
    assert junitparser.JUnitXml.fromstring(against.junit_xml(results).encode()).failures == (not is_clear)


@pytest.mark.parametrize("view", [brief.document, summary.document, reports.on_one_screen, reports.document])
def test_a_layer_that_a_target_has_no_call_for_is_named_and_not_counted_as_covered(view):
    shown = " ".join(as_text(view(model(target="unsupported"))).split())
    assert "but 1 case could not be compared" in shown[:60]
    assert "has no call for it: head (beta)." in shown
    assert "Covered: 1 layer," in shown and "Not covered: 1 that could not be compared." in shown


def test_a_gate_that_passes_says_first_and_last_that_layers_are_left_out():
    results = model(command="check", left_out=["roi: ROI pooling is out of scope."])
    headline = "Nothing changed, but some of the model's layers are left out"
    markdown, page = as_markdown(reports.document(results)), reports.page(results).replace("&#39;", "'")
    for shown in (" ".join(as_text(reports.on_one_screen(results)).split()), markdown, page):
        assert headline in shown and "Not covered: what is left out." in shown
    assert REPORT.is_ours(markdown)
    assert '<skipped type="left_out" message="roi: ROI' in reports.junit_xml(results)


def test_agreement_with_a_source_does_not_speak_for_layers_that_are_left_out():
    shown = as_markdown(against.document(model(against="alpha", left_out=["roi: out of scope."])))
    assert "but some of the model's layers are left out" in shown.splitlines()[0]
