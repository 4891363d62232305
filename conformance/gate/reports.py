"""The changes that `check` and `diff` found: on a terminal, and as Markdown, HTML and JUnit."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path

from conformance.gate import advice
from conformance.report import brief, html, junit, overview, summary, text
from conformance.report.ci_files import write_for_ci
from conformance.report.document import (
    Block,
    Code,
    Heading,
    Pairs,
    Section,
    Span,
    Table,
    Tone,
    in_brackets,
    quoted,
    spaced,
    together,
    toned,
)
from conformance.report.junit import JunitTest
from conformance.report.overview import shortfall
from conformance.results.changes import Change
from conformance.results.records import PASSING, Result
from conformance.results.store import REFERENCE, Results
from conformance.results.tensors import input_of

_KIND_TONES: dict[str, Tone] = {"regressed": "bad", "missing": "bad", "fixed": "good", "noted": "quiet"}
_COLUMNS = {"Case": "case", "API": "api", "Old": "old", "New": "new", "Reference": "reference", "Reason": "comment"}
_WORST_FIRST = list(advice.MEANINGS)


@dataclass(frozen=True)
class ChangeGroup:
    """Changes of one kind and target that share their summary."""

    changes: list[Change]

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def label(self) -> str:
        return self.first.kind if self.first.fails or self.first.kind == "noted" else f"{self.first.kind}, allowed"

    @property
    def places(self) -> list[str]:
        """The cases that it touches, or else the APIs."""
        return list(dict.fromkeys(filter(None, (change.case or change.api for change in self.changes))))


def applies(results: Results) -> bool:
    """Whether these are the results of a gate, and not of a plain run."""
    return bool(results.changes) or any(run.command in ("check", "diff") for run in results.runs)


def _groups(results: Results) -> list[ChangeGroup]:
    """Those that fail the gate come first."""
    alike: dict[tuple[bool, int, str, str], list[Change]] = defaultdict(list)
    for change in results.changes:
        alike[not change.fails, _WORST_FIRST.index(change.kind), change.target, change.summary].append(change)
    return [ChangeGroup(alike[key]) for key in sorted(alike)]


def _passes(results: Results) -> bool:
    return not shortfall(results) and not any(change.fails for change in results.changes)


def _headline(results: Results) -> str:
    if failing := sum(change.fails for change in results.changes):
        return f"{text.counted(failing, 'change')} fail{'s' if failing == 1 else ''} the gate"
    if shortfall(results):
        return "The comparison is incomplete"
    return "No change fails the gate" if results.changes else "Nothing changed"


def _steps(results: Results) -> list[tuple[str, str]]:
    """How to accept the changes: sentences, each with its command if it has one."""
    if not (kinds := advice.acceptable(results.changes)) or shortfall(results):
        return []
    steps = [("If these changes are what you want, compare with the new run from now on.", "")]
    if command := advice.accepting(advice.invocation_of(results)):
        steps = [("If these changes are what you want, record them and commit the baseline:", command)]
    if command and any(change.kind == "missing" and change.fails and not change.target for change in results.changes):
        steps.append(("If the cases that were not run are gone for good, remove them from it:", f"{command} --prune"))
    if "fixed" in kinds:
        steps.append(("A fix fails too, as it changes a model's numbers. To let fixes pass, use --allow fixed.", ""))
    return steps


def _input(results: Results, change: Change) -> str:
    """Such as "float32 [1, 1, 3]: 1, 2, 3"."""
    if (case := results.cases.get(change.case)) is None:
        return ""
    given = input_of(case)
    source = case.input.get("file") or case.input.get("fill", "random")
    numbers = ", ".join(map(text.number, given.values[:16])) if given.values else str(source)
    return f"{given.dtype} {text.shape(given.shape)}: {numbers}{', ...' if len(given.values or ()) > 16 else ''}"


def _counts(results: Results) -> str:
    """Such as "2 regressed, 1 noted"."""
    counts = Counter[str](change.kind for change in results.changes)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in _WORST_FIRST if counts[kind])


def _left_out(groups: list[ChangeGroup], shown: int) -> int:
    return sum(len(group.changes) for group in groups[shown:])


def write_summaries(results: Results, out: Path) -> None:
    """The page is written with the results."""
    write_for_ci(out, junit_xml(results), document(results))


def page(results: Results) -> str:
    source = (resources.files("conformance.gate") / "templates" / "report.html").read_text("utf-8")
    return html.page(
        results,
        html.environment().from_string(source),
        headline=_headline(results),
        passes=_passes(results),
        counts=_counts(results),
        steps=_steps(results),
        meanings={
            kind: words for kind, words in advice.MEANINGS.items() if any(c.kind == kind for c in results.changes)
        },
        explaining=partial(advice.explaining, advice.invocation_of(results)),
        calls={(result.target, result.case, result.api): result.call for result in results.results},
        inputs=partial(_input, results),
        all_groups=_groups(results),
    )


def document(results: Results) -> list[Block]:
    view, groups = overview.arrange(results), _groups(results)
    blocks: list[Block] = [*summary.opening(results, _headline(results), _counts(results))]
    for words, command in _steps(results):
        blocks += [words, Code(command, "sh") if command else ""]
    for group in groups[: summary.MAX_GROUPS]:
        first, shown = group.first, group.changes[: summary.MAX_ROWS]
        who = (quoted(first.target), Span(": ")) if first.target else ()
        what = (quoted(first.summary, kind="sentence"), *in_brackets(first.causes))
        blocks.append(Heading((Span(f"{text.capitalised(group.label)}: "), *who, *what)))
        if used := {title: key for title, key in _COLUMNS.items() if any(getattr(change, key) for change in shown)}:
            rows = [[quoted(getattr(change, key), 300) for key in used.values()] for change in shown]
            blocks.append(Table(list(used), rows))
        blocks.append(summary.more(len(group.changes) - len(shown), "change"))
        if first.fails and (command := advice.explaining(advice.invocation_of(results), first)):
            blocks.append(Code(command, "sh"))
    blocks.append(summary.more(_left_out(groups, summary.MAX_GROUPS), "change"))
    return [*blocks, *summary.matrix(view), *map(quoted, overview.coverage(results))]


def on_one_screen(results: Results) -> list[Block]:
    """Each group by its first change."""
    headline, groups = toned(_headline(results), "good" if _passes(results) else "bad"), _groups(results)
    blocks = [brief.opening(results, headline, _counts(results)), *map(_in_brief, groups[: brief.MAX_GROUPS])]
    if rest := _left_out(groups, brief.MAX_GROUPS):
        blocks.append(toned(f"The report has {text.counted(rest, 'more change')}.", "quiet"))
    failing = (group.first for group in groups if group.first.fails)
    look = next(filter(None, (advice.explaining(advice.invocation_of(results), change) for change in failing)), "")
    for words, command in [*([("To see the first case in full:", look)] if look else []), *_steps(results)]:
        blocks.append(together(quoted(words), command and Code([Span(f"  {text.line(command, 4000)}", tone="name")])))
    return [*blocks, brief.remarks(overview.coverage(results))]


def _in_brief(group: ChangeGroup) -> Block:
    first = group.first
    title = spaced(
        toned(group.label, _KIND_TONES.get(first.kind, "warning")),
        quoted(f"{first.target}: {first.summary}" if first.target else first.summary),
        toned(f"({', '.join(first.causes)})" if first.causes else "", "name"),
    )
    rows = {"in": " on ".join(filter(None, (first.case, first.api)))}
    if first.kind != "noted" or not first.case:
        rows |= {"old": first.old, "new": first.new, "reference": first.reference, "reason": first.comment}
    rows["also in"] = text.listed(group.places[1:], 4)
    return Section(
        title, [Pairs([(toned(name, "quiet"), quoted(value, 400)) for name, value in rows.items() if value])]
    )


def junit_xml(results: Results) -> str:
    """Only the changes that fail the gate are failures."""
    changed = defaultdict(list)
    for change in sorted(results.changes, key=lambda change: not change.fails):
        changed[change.target, change.case, change.api].append(change)
    tests = [_changed(changes) for changes in changed.values()]
    tests += [_unchanged(r) for r in results.results if (r.target, r.case, r.api) not in changed]
    if not tests and not shortfall(results):
        tests = [JunitTest("conformance", "nothing changed")]
    return junit.document(results, tests)


def _changed(changes: list[Change]) -> JunitTest:
    first, lines = changes[0], []
    for change in changes:
        sides = {"causes": ", ".join(change.causes), "old": change.old, "new": change.new}
        sides |= {"reference": change.reference, "reason in the baseline": change.comment}
        lines += [f"{change.kind}: {change.summary}", *(f"{key}: {value}" for key, value in sides.items() if value)]
    name, body = junit.name_of(first.case, first.api) or "the target", "\n".join(lines)
    return JunitTest(
        first.target, name, "failure" if first.fails else None, kind=first.kind, message=lines[0], body=body
    )


def _unchanged(result: Result) -> JunitTest:
    test = junit.of_result(result)
    if result.verdict in PASSING or result.target == REFERENCE:
        return test
    return JunitTest(test.suite, test.name, body=f"Unchanged: {test.message}")
