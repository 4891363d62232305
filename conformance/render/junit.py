"""JUnit XML: a suite for each target, and a test for each result or change."""

from collections import defaultdict
from xml.etree import ElementTree

from conformance.render import overview, upgrade
from conformance.render.text import line, number, shape, visible
from conformance.results.records import Change, Result
from conformance.results.store import REFERENCE, Results

_OUTCOMES = {"match": None, "unsupported": "skipped", "crash": "error", "timeout": "error"}


def document(results: Results) -> str:
    """For a run every difference fails. For `check` and `diff` only the changes that fail the gate do."""
    suites: dict[str, list[ElementTree.Element]] = defaultdict(list)
    if reason := overview.shortfall(results):
        suites["conformance"].append(_test("conformance", "the run is complete", "error", "unfinished", reason))
    gate = upgrade.applies(results)
    changed: dict[tuple[str, str, str], list[Change]] = defaultdict(list)
    for change in sorted(results.changes, key=lambda change: not change.fails):
        changed[change.target, change.case, change.api].append(change)
    for (target, _, _), changes in changed.items():
        suites[target].append(_changed(changes))
    for result in results.results:
        if (result.target, result.case, result.api) not in changed:
            suites[result.target].append(_result(result, gate))
    if gate and not suites:
        suites["conformance"].append(_test("conformance", "nothing changed"))
    root = ElementTree.Element("testsuites", _counts([test for tests in suites.values() for test in tests]))
    root.set("name", "conformance")
    for name, tests in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(tests), name=line(name))
        if target_record := results.targets.get(name):
            properties = ElementTree.SubElement(suite, "properties")
            for key in ("framework", "version", "device", "mode"):
                ElementTree.SubElement(properties, "property", name=key, value=line(getattr(target_record, key)))
        suite.extend(tests)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _counts(tests: list[ElementTree.Element]) -> dict[str, str]:
    tags = [child.tag for test in tests for child in test]
    counts = {"failures": tags.count("failure"), "errors": tags.count("error"), "skipped": tags.count("skipped")}
    return {key: str(count) for key, count in {"tests": len(tests), **counts}.items()}


def _test(
    target: str, name: str, outcome: str | None = None, kind: str = "", message: str = "", body: str = ""
) -> ElementTree.Element:
    test = ElementTree.Element("testcase", classname=line(target), name=line(name))
    if outcome:
        ElementTree.SubElement(test, outcome, type=kind, message=line(message)).text = visible(body) or None
    elif body:
        ElementTree.SubElement(test, "system-out").text = visible(body)
    return test


def _name(case: str, api: str) -> str:
    return f"{case} ({api})" if case and api else case or api


def _result(result: Result, gate: bool) -> ElementTree.Element:
    name, outcome = _name(result.case, result.api), _OUTCOMES.get(result.verdict, "failure")
    if outcome is None:
        return _test(result.target, name)
    if outcome == "skipped":
        return _test(result.target, name, outcome, result.verdict, result.reason)
    message = f"{result.target} {overview.sentence(result.verdict, result.causes, result.target)}"
    if gate and result.target != REFERENCE:
        return _test(result.target, name, body=f"Unchanged: {message}")
    lines = [result.call, result.causes and f"causes: {', '.join(result.causes)}", result.reason]
    if evidence := result.evidence:
        if evidence.expected_shape is not None and result.output:
            lines.append(f"shape: expected {shape(evidence.expected_shape)}, got {shape(result.output.shape)}")
        for cell in evidence.cells:
            lines.append(
                f"{cell.of}{shape(cell.at)}: expected {number(cell.expected, 17)}, got {number(cell.actual, 17)}"
            )
    return _test(result.target, name, outcome, result.verdict, message, "\n".join(str(item) for item in lines if item))


def _changed(changes: list[Change]) -> ElementTree.Element:
    first, lines = changes[0], []
    for change in changes:
        sides = {"causes": ", ".join(change.causes), "old": change.old, "new": change.new}
        sides |= {"reference": change.reference, "reason in the baseline": change.comment}
        lines += [f"{change.kind}: {change.summary}", *(f"{key}: {value}" for key, value in sides.items() if value)]
    name, outcome = _name(first.case, first.api) or "the target", "failure" if first.fails else None
    return _test(first.target, name, outcome, first.kind, lines[0], "\n".join(lines))
