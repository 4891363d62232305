"""The terminal, Markdown and JUnit, each read back as its audience would."""

import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import junitparser
import msgspec
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from msgspec.structs import replace
from report import samples
from rich.console import Console

from conformance.cli import main
from conformance.gate import reports
from conformance.report import against, brief, explanation, html, junit, summary, text
from conformance.report.markdown import as_markdown
from conformance.report.screen import print_to
from conformance.results.records import Finding, RunRecord
from conformance.results.store import Results
from conformance.sweep.bug_report import bug_report


def printed(view, *arguments, width=400, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    print_to(console, list(view(*arguments)))
    return console.file.getvalue()


def test_the_summary_of_seven_targets_and_many_causes_fits_a_screen_and_still_shows_the_crash():
    records = [samples.case("a"), samples.result("a", "target0", "crash", api="fragile")]
    for name in (f"target{number}" for number in range(7)):
        records += [samples.result("a", name, "differs", [f"cause{n}"], api=str(n)) for n in range(60)]
    lines = printed(brief.document, Results(records), width=100).splitlines()
    assert len(lines) <= 45
    assert max(map(len, lines)) <= 100
    assert any("kills the process" in line for line in lines)


def test_a_narrow_terminal_loses_no_target():
    records = [samples.case("a"), *(samples.result("a", f"target{number}") for number in range(9))]
    shown = printed(brief.document, Results(records), width=50)
    assert (re.findall(r"target(\d)", shown), shown.count("1/1")) == (list("012345678"), 9)


def test_a_log_gets_no_escape_codes_and_no_color_is_respected(monkeypatch):
    results, colour = Results(samples.run()), r"\x1b\[[0-9;]*3[0-7]m"
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b" not in printed(brief.document, results, force_terminal=False)
    assert re.search(colour, printed(brief.document, results, force_terminal=True, color_system="standard"))
    monkeypatch.setenv("NO_COLOR", "1")
    assert not re.search(colour, printed(brief.document, results, force_terminal=True, color_system="standard"))


def test_an_example_shows_its_window_divisor_cause_and_an_unwrapped_script():
    shown = printed(explanation.example_blocks, samples.overhang(), ["ceil_divides_by_kernel"], width=30)
    assert "1  2 [3][~]" in shown
    assert samples.SCRIPT in shown
    for words in ("divides by 1", "Counts the ceil overhang", "values[0, 0, 1], expected 3, got 1.5"):
        assert words in " ".join(shown.split())


@pytest.mark.parametrize(
    "render",
    [lambda results: as_markdown(reports.document(results)), lambda results: printed(reports.on_one_screen, results)],
)
def test_an_upgrade_leads_with_the_failing_change_and_its_three_sides(render):
    shown = render(Results(samples.upgrade())).replace("\\", "")
    order = ["1 change fails", "now counts the ceil overhang", "[1.5, 3]", "[1.5, 1.5]", "[1.5, 3.0]", "optional"]
    assert sorted(order, key=shown.index) == order


@pytest.mark.parametrize(
    "render", [lambda r: as_markdown(summary.document(r)), junit.document, lambda r: printed(brief.document, r)]
)
def test_an_unfinished_run_says_so(render):
    assert "stopped before its end" in render(Results(samples.run()[:-1]))
    assert "stopped before its end" not in render(Results(samples.run()))


def test_an_unfinished_gate_never_says_that_nothing_changed():
    assert "Nothing changed" not in as_markdown(reports.document(Results(samples.upgrade()[:-3])))


def hostile_finding():
    results = Results(samples.hostile())
    return results.findings[0], results.targets[samples.HOSTILE]


def test_hostile_text_stays_text_in_a_terminal():
    for shown in (
        printed(reports.on_one_screen, Results(samples.hostile("check"))),
        printed(brief.document, Results(samples.hostile())),
        printed(explanation.example_blocks, hostile_finding()[0].example, [samples.HOSTILE]),
    ):
        assert samples.SHOWN in shown
        assert "\x1b" not in shown


@pytest.mark.parametrize(
    "source",
    [
        as_markdown(summary.document(Results(samples.hostile()))),
        as_markdown(reports.document(Results(samples.hostile("check")))),
        bug_report(*hostile_finding()),
    ],
    ids=["run", "check", "bug"],
)
def test_hostile_text_stays_text_in_markdown(source):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} <= {"text", "code_inline"}
    assert "html_block" not in {token.type for token in tokens}
    texts = ["".join(child.content for child in children) for children in inline]
    assert sum(text.count(samples.SHOWN) for text in texts) == sum(text.count("</script>") for text in texts) > 3


def junit_outcomes(results):
    render = reports.junit_xml if reports.applies(results) else junit.document
    suites = junitparser.JUnitXml.fromstring(render(results).encode())
    return {test.name: [type(outcome).__name__ for outcome in test.result] for suite in suites for test in suite}


@pytest.mark.parametrize("command", ["run", "check"])
def test_hostile_text_stays_text_in_junit(command):
    assert junit_outcomes(Results(samples.hostile(command)))[f"{samples.SHOWN} ({samples.SHOWN})"] == ["Failure"]


def test_junit_fails_differences_and_skips_the_unsupported():
    assert {name: found for name, found in junit_outcomes(Results(samples.run())).items() if found} == {
        "bytes (alpha.pool)": ["Failure"],
        "nan (alpha.pool)": ["Failure"],
        "edge (beta.avg_pool)": ["Failure"],
        "argmax (beta.pool)": ["Skipped"],
    }


JENKINS_ALLOWS = {
    "testsuites": ({"name", "time", "tests", "failures", "errors"}, {"testsuite"}),
    "testsuite": ({"name", "time", "tests", "failures", "errors", "skipped"}, {"properties", "testcase"}),
    "properties": (set(), {"property"}),
    "property": ({"name", "value"}, set()),
    "testcase": ({"name", "classname", "time"}, {"failure", "error", "skipped", "system-out"}),
    **dict.fromkeys(("failure", "error", "skipped"), ({"type", "message"}, set())),
    "system-out": (set(), set()),
}
"""Some of the attributes and children that junit-10.xsd allows each element."""


@pytest.mark.parametrize(
    "xml",
    [
        junit.document(Results(samples.run()[:-1])),
        reports.junit_xml(Results(samples.upgrade())),
        against.junit_xml(Results(samples.hostile_port())),
    ],
    ids=["unfinished run", "gate", "against"],
)
def test_junit_holds_nothing_that_jenkins_s_schema_forbids(xml):
    root = ElementTree.fromstring(xml)
    for element in root.iter():
        attributes, children = JENKINS_ALLOWS[element.tag]
        assert element.attrib.keys() <= attributes and {child.tag for child in element} <= children
    assert all(suite.attrib.keys() >= {"name", "tests", "failures", "errors"} for suite in root)


def test_junit_for_a_gate_fails_only_the_failing_changes():
    outcomes = junit_outcomes(Results(samples.upgrade()))
    assert [name for name, found in outcomes.items() if "Failure" in found] == ["edge (beta.avg_pool)"]


def test_a_bug_report_has_versions_script_expected_and_actual():
    source = bug_report(samples.finding(), samples.target("beta", "2.5"))
    script, expected, actual = (token.content for token in MarkdownIt().parse(source) if token.type == "fence")
    assert "beta: 2.5" in source
    assert script == samples.SCRIPT
    assert (expected.split()[-1], actual.split()[-1]) == ("3>", "<1.5>")


def stored(path, records):
    path.write_bytes(b"".join(msgspec.json.encode(record) + b"\n" for record in records))
    return str(path)


@pytest.mark.parametrize(("name", "start"), [("r.html", "<!doctype"), ("r.md", "# "), ("r.xml", "<?xml")])
def test_report_takes_its_format_from_the_file_s_name(tmp_path, name, start):
    source = stored(tmp_path / "results.jsonl", samples.run())
    assert CliRunner().invoke(main, ["report", source, "--out", str(tmp_path / "new" / name)]).exit_code == 0
    assert (tmp_path / "new" / name).read_text("utf-8").startswith(start)


def test_report_marks_a_missing_shard_and_exits_3(tmp_path):
    first, *rest = samples.run()
    source = stored(tmp_path / "results.jsonl", [replace(first, shard=[1, 2]), *rest])
    outcome = CliRunner().invoke(main, ["report", source, "--format", "markdown"])
    assert outcome.exit_code == 3
    assert "shard 2 of 2 is missing" in outcome.stdout


def test_report_never_overwrites_the_results(tmp_path):
    source = stored(tmp_path / "results.jsonl", samples.run())
    assert CliRunner().invoke(main, ["report", str(tmp_path), "--out", source]).exit_code == 2
    assert (tmp_path / "results.jsonl").read_text().startswith('{"type":"run"')


@pytest.mark.parametrize(("form", "unneeded"), [("markdown", "adapters|reference|workers"), ("html", "workers")])
def test_report_loads_no_kernel_or_framework(tmp_path, form, unneeded):
    """The page holds the targets' answers to each other, and reads the cases again to know their rounding."""
    source = stored(tmp_path / "results.jsonl", [r for r in samples.run() if not isinstance(r, Finding)])
    command = [sys.executable, "-X", "importtime", "-m", "conformance", "report", source, "--format", form]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "conformance.report.html" in imported
    assert not re.search(rf"numba|conformance\.({unneeded})", imported)


def test_the_summary_opens_with_faults_then_ordinary_calls_then_defaults_and_ends_with_the_counts():
    shown = printed(brief.document, Results([*samples.port(), samples.result("wide", "beta", "crash", api="b")]))
    order = [
        "kills the process",
        "ceil overhang",
        "beta needs exclusive=False",
        "refuses a valid",
        "calls that matched",
    ]
    assert sorted(order, key=shown.index) == order


def test_hostile_text_stays_text_against_a_target():
    results = Results(samples.hostile_port())
    shown = printed(against.document, results)
    assert (samples.SHOWN in shown, "\x1b" in shown) == (True, False)
    tokens = MarkdownIt("commonmark").enable(["table"]).parse(as_markdown(against.document(results)))
    assert {child.type for token in tokens for child in token.children or ()} <= {"text", "code_inline"}
    assert "html_block" not in {token.type for token in tokens}
    (suite,) = junitparser.JUnitXml.fromstring(against.junit_xml(results).encode())
    assert (suite.tests, suite.failures) == (4, 2)


def pair_of(source, target, *more):
    """One case, to which the two targets give other answers."""
    wrong = samples.result("a", target, "differs", ["ceil_divides_by_kernel"], api="pool", output=samples.tensor(2.0))
    run = RunRecord(1, "0.1.0", targets=[source, target], against=source)
    right = samples.result("a", source, output=samples.tensor(1.0))
    return Results([run, samples.target(source), samples.target(target), samples.case("a"), right, wrong, *more])


def test_targets_whose_long_names_differ_only_at_the_end_are_named_in_full():
    names = [f"tensorflow+tf2onnx+onnxruntime-{version}" for version in ("1.20.0", "1.21.0")]
    results = pair_of(*names)
    for shown in (printed(against.document, results), as_markdown(against.document(results))):
        assert re.findall(r"(?m)^ *(tensorflow\S+)  +\S+\.pool\(x\)$", shown) == names
    assert re.search(rf"(?m)^ +{re.escape(names[0])} +{re.escape(names[1])}$", printed(brief.document, results))


def test_every_format_against_a_target_shows_an_expectation_that_the_reference_misses():
    results = pair_of("alpha", "beta", samples.result("a", "reference", "differs", reason="expected 7, got 1"))
    for shown in (
        printed(against.document, results),
        as_markdown(against.document(results)),
        against.junit_xml(results),
    ):
        assert "expected 7, got 1" in shown


def test_a_bug_report_names_the_runtime_whose_version_it_gives():
    target = msgspec.structs.replace(samples.target("onnxruntime", "2026.5"), name="onnx+openvino", route="openvino")
    source = bug_report(samples.finding(), target)
    assert "- onnx+openvino: 2026.5" in source
    assert "onnxruntime: " not in source


def test_the_page_and_the_markdown_put_silent_differences_before_added_arguments():
    results = Results(samples.port())
    for shown in (html.page(results).partition('id="overview"')[2], as_markdown(summary.document(results))):
        assert shown.index("Silently different on ordinary calls") < shown.index("only with an added argument")


def test_an_error_that_is_cut_against_a_target_says_so_and_can_be_read_whole():
    error = "RuntimeError:\n" + "a long way round, " * 150 + "and at last the reason"
    answer = samples.result("a", "alpha", output=samples.tensor(1.0))
    run = RunRecord(1, "0", targets=["alpha", "beta"], against="alpha")
    results = Results([run, samples.case("a"), answer, samples.result("a", "beta", "rejected", reason=error)])
    assert "RuntimeError: ... The HTML report has the whole error." in " ".join(
        printed(against.document, results).split()
    )
    assert error in against.junit_xml(results)
    assert html.page(results).count("and at last the reason") == 3  # The pair, the finding and the list of results.


def test_a_line_that_is_cut_says_so_even_if_it_was_mostly_spaces():
    assert text.line("first" + "\n " * 100 + "last", 20) == "first ..."
