"""JUnit XML: a suite for each target, and a test for each result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from conformance.report import overview, routes
from conformance.report.text import line, number, shape, visible
from conformance.results.records import Result
from conformance.results.store import Results

Outcome = Literal["failure", "error", "skipped"]


@dataclass(frozen=True)
class JunitTest:
    suite: str
    name: str
    outcome: Outcome | None = None
    kind: str = ""
    message: str = ""
    body: str = ""


def document(results: Results, tests: Iterable[JunitTest] | None = None) -> str:
    """Without `tests` there is one for each result, and every difference fails."""
    tests = list(map(of_result, results.results) if tests is None else tests)
    if reason := overview.shortfall(results):
        tests.insert(0, JunitTest("conformance", "the run is complete", "error", kind="unfinished", message=reason))
    tests += [JunitTest("left out", words, "skipped", kind="left_out", message=words) for words in results.left_out]
    suites = defaultdict(list)
    for test in tests:
        suites[test.suite].append(test)
    root = ElementTree.Element("testsuites", _counts(tests), name="conformance")
    del root.attrib["skipped"]  # Jenkins's junit-10.xsd allows it on a suite only.
    for name, members in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(members), name=line(name))
        if target := results.targets.get(name):
            properties = ElementTree.SubElement(suite, "properties")
            facts = {key: getattr(target, key) for key in ("framework", "version", "device", "mode")}
            facts |= {"route": target.route, **target.packages} if target.route else {}
            for key, value in facts.items():
                ElementTree.SubElement(properties, "property", name=line(key), value=line(value))
        suite.extend([_element(test) for test in members])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _counts(tests: Sequence[JunitTest]) -> dict[str, str]:
    outcomes = Counter(test.outcome for test in tests)
    counts = {"failures": outcomes["failure"], "errors": outcomes["error"], "skipped": outcomes["skipped"]}
    return {key: str(count) for key, count in {"tests": len(tests), **counts}.items()}


def _element(test: JunitTest) -> ElementTree.Element:
    element = ElementTree.Element("testcase", classname=line(test.suite), name=line(test.name))
    if test.outcome:
        outcome = ElementTree.SubElement(element, test.outcome, type=test.kind, message=line(test.message))
        outcome.text = visible(test.body) or None
    elif test.body:
        ElementTree.SubElement(element, "system-out").text = visible(test.body)
    return element


def name_of(case: str, api: str) -> str:
    return f"{case} ({api})" if case and api else case or api


def of_result(result: Result) -> JunitTest:
    name = name_of(result.case, result.api)
    if result.verdict == "match":
        return JunitTest(result.target, name)
    if result.verdict == "unsupported":
        return JunitTest(result.target, name, "skipped", kind=result.verdict, message=result.reason)
    lines = [result.call, f"causes: {', '.join(result.causes)}" if result.causes else "", result.reason]
    lines += [f"nature: {result.nature}" if result.nature else "", result.contradicts, routes.blame([result])]
    lines += [f"exported: {node}" for node in routes.nodes(result.exported)]
    if evidence := result.evidence:
        if evidence.expected_shape is not None and result.output:
            lines.append(f"shape: expected {shape(evidence.expected_shape)}, got {shape(result.output.shape)}")
        for cell in evidence.cells:
            expected, actual = number(cell.expected, 17), number(cell.actual, 17)
            lines.append(f"{cell.of}{shape(cell.at)}: expected {expected}, got {actual}")
    return JunitTest(
        result.target,
        name,
        "error" if result.verdict in ("crash", "timeout") else "failure",
        kind=result.verdict,
        message=f"{result.target} {overview.sentence(result.verdict, result.causes, result.target)}",
        body="\n".join(filter(None, lines)),
    )
