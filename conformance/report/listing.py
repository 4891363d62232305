"""Every result of a run, and the scripts of the calls that are shown, packed for the page to search and list."""

import base64
import gzip

import msgspec
from markupsafe import Markup

from conformance.operators import CONVENTIONS
from conformance.report import grids, text
from conformance.report.call_scripts import CallScripts
from conformance.report.overview import Group, Overview
from conformance.results.records import PASSING, VERDICTS, CaseRecord, Result, Tensor
from conformance.results.store import Results
from conformance.results.tensors import input_of

WITHOUT_KERNEL = "no kernel"
_PLAIN_BYTES, _MAX_BYTES = 1_000_000, 4_800_000
_MAX_NUMBERS = 12
_LONGEST_TEXT = 10_000
"""More than the longest error that a run stores."""
_DEFAULT_INPUT = ("shape", "dtype", "values")


def packed(results: Results, view: Overview, scripts: CallScripts) -> tuple[str, Markup]:
    """The encoding (`json`, or `gzip` in base 64) and the data. In a huge run matches lose their detail, then all."""
    for detailed in (VERDICTS, [verdict for verdict in VERDICTS if verdict not in PASSING], []):
        data = msgspec.json.encode(_tables(results, view, set(detailed)) | scripts.tables())
        if len(data) <= _PLAIN_BYTES:
            # With no "<" in it, nothing can end the script element early.
            return "json", Markup(data.decode().replace("<", "\\u003c"))
        if len(data := base64.b64encode(gzip.compress(data, 6, mtime=0))) <= _MAX_BYTES:
            break
    return "gzip", Markup(data.decode())


def _tables(results: Results, view: Overview, detailed: set[str]) -> dict[str, object]:
    """What `report.js` unpacks: rows of positions in one list of strings, since most strings repeat."""
    strings: dict[str, int] = {"": 0}

    def at(words: str) -> int:
        return strings.setdefault(words, len(strings))

    described = {result.case for result in results.results if result.verdict in detailed}
    cases = [
        [at(case.id), at(case.op), [at(tag) for tag in case.tags]]
        + ([at(spelt(case)), at(case.note)] if case.id in described else [0, 0])
        for case in results.cases.values()
    ]
    numbers = {name: number for number, name in enumerate(results.cases)}
    findings = {id(result): number for number, d in enumerate(view.differences) for result in d.results}
    rows = []
    for result in results.results:
        row = [numbers[result.case], findings.get(id(result), -1)]
        row += map(at, (result.target, result.api, result.via, verdict_of(result), result.nature or ""))
        row.append(at(", ".join(result.causes)))
        if result.verdict in detailed:
            row += map(at, (result.call, result.reason, _answer(result), ", ".join(result.needs.values())))
        rows.append(row)
    groups = {group.name: group for group in view.groups}
    # For each finding: the names that the overview counts it under, and the headings by which a search finds it.
    headings = [
        [list(map(at, d.weights)), [at(_heading(groups[name])) for name in d.weights]] for d in view.differences
    ]
    words = [text.line(string, _LONGEST_TEXT) for string in strings]
    return {"strings": words, "cases": cases, "findings": headings, "results": rows}


def verdict_of(result: Result) -> str:
    """The page keeps calls to an API with no kernel out of its count of the unsupported."""
    return WITHOUT_KERNEL if result.lacks_kernel else result.verdict


def _heading(group: Group) -> str:
    topic = CONVENTIONS[group.name].topic if group.name in CONVENTIONS else None
    return " ".join([group.weight.heading, group.sentence.replace("`", ""), *(topic[::2] if topic else ())])


def spelt(case: CaseRecord) -> str:
    """A case's operator, parameters and input on one line."""
    given = input_of(case)
    params = ", ".join(f"{name}={value}" for name, value in case.params.items())
    others = "".join(f", {key} {value}" for key, value in case.input.items() if key not in _DEFAULT_INPUT)
    invalid = f". Invalid: {case.invalid}" if case.invalid else ""
    gradient = f"the gradient of the {case.wrt} of " if case.is_gradient else ""
    return f"{gradient}{case.op}({params}) on {grids.described(given)}{others}{invalid}"


def numbers(tensor: Tensor) -> str:
    """A tensor on one line, with its numbers if they are few."""
    words = grids.described(tensor)
    for title, cells in ((":", tensor.values), ("; indices", tensor.indices)):
        if cells and len(cells) <= _MAX_NUMBERS:
            words += f"{title} {' '.join(map(text.number, cells))}"
    return words


def _answer(result: Result) -> str:
    parts = [numbers(result.output)] if result.output else []
    if result.verdict != "match" and (evidence := result.evidence):
        if evidence.expected_shape is not None:
            parts.append(f"Expected the shape {text.shape(evidence.expected_shape)}")
        for cell in evidence.cells[:1]:
            count, (expected, actual) = text.counted(evidence.count, "wrong cell"), text.numbers_apart(cell)
            parts.append(f"{count}, first {cell.of}{text.shape(cell.at)}: {actual}, expected {expected}")
    if result.blame:
        parts.append(f"Blame: {result.blame}")
    return ". ".join(parts)
