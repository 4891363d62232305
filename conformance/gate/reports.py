"""The changes that `check` and `diff` found: on a terminal, and as Markdown, HTML and JUnit."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from rich.console import Console
from rich.text import Text

from conformance.operators.causes import sentence
from conformance.render import html, junit, overview, summary, terminal, text
from conformance.render.document import Block, Heading, Span, Table, as_markdown, in_brackets, quoted
from conformance.render.junit import JunitTest
from conformance.render.overview import shortfall
from conformance.render.screen import put, put_pairs, styled
from conformance.results.changes import Change
from conformance.results.files import replace_atomically
from conformance.results.records import PASSING, Result
from conformance.results.store import REFERENCE, Results

_KIND_STYLES = {"regressed": "red", "missing": "red", "fixed": "green", "noted": "dim"}
_COLUMNS = {"Case": "case", "API": "api", "Old": "old", "New": "new", "Reference": "reference", "Reason": "comment"}
_WORST_FIRST = ("regressed", "changed", "missing", "fixed", "new", "edited", "noted")


@dataclass(frozen=True)
class ChangeGroup:
    """Changes of one kind and target that share their causes or, lacking any, their summary."""

    changes: list[Change]

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def label(self) -> str:
        return self.first.kind if self.first.fails or self.first.kind == "noted" else f"{self.first.kind}, allowed"

    @property
    def sentence(self) -> str:
        """Reads on from the target's name."""
        if not self.first.causes:
            return self.first.summary
        words = sentence(self.first.causes)
        if self.first.kind == "fixed":
            return f"no longer {words.replace('; ', '; no longer ')}"
        return f"now {words}" if self.first.kind == "regressed" else words

    @property
    def places(self) -> list[str]:
        """The cases that it touches, or else the APIs."""
        return list(dict.fromkeys(filter(None, (change.case or change.api for change in self.changes))))


def applies(results: Results) -> bool:
    """Whether these are the results of a gate, and not of a plain run."""
    return bool(results.changes) or any(run.command in ("check", "diff") for run in results.runs)


def _groups(results: Results) -> list[ChangeGroup]:
    """Those that fail the gate come first."""
    alike: dict[tuple[bool, int, str, tuple[str, ...]], list[Change]] = defaultdict(list)
    for change in results.changes:
        cause = tuple(change.causes) or (change.summary,)
        alike[not change.fails, _WORST_FIRST.index(change.kind), change.target, cause].append(change)
    return [ChangeGroup(alike[key]) for key in sorted(alike)]


def _passes(results: Results) -> bool:
    return not shortfall(results) and not any(change.fails for change in results.changes)


def _headline(results: Results) -> str:
    if failing := sum(change.fails for change in results.changes):
        return f"{text.counted(failing, 'change')} fail{'s' if failing == 1 else ''} the gate"
    if shortfall(results):
        return "The comparison is incomplete"
    return "No change fails the gate" if results.changes else "Nothing changed"


def _advice(results: Results) -> str:
    """Empty unless a fix fails the gate, which surprises people."""
    if any(change.fails and change.kind == "fixed" for change in results.changes):
        return "A fix fails too, as it changes a model's numbers. To let fixes pass, use --allow fixed."
    return ""


def _counts(results: Results) -> str:
    """Such as "2 regressed, 1 noted"."""
    counts = Counter[str](change.kind for change in results.changes)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in _WORST_FIRST if counts[kind])


def _left_out(groups: list[ChangeGroup], shown: int) -> int:
    return sum(len(group.changes) for group in groups[shown:])


def write_summaries(results: Results, out: Path) -> None:
    """Those that CI systems read. The page is written with the results."""
    brief = markdown(results)
    replace_atomically(out / "junit.xml", junit_xml(results))
    replace_atomically(out / "summary.md", brief)
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"\n{brief}")


def page(results: Results) -> str:
    source = (resources.files("conformance.gate") / "templates" / "report.html").read_text("utf-8")
    return html.page(
        results,
        html.environment().from_string(source),
        headline=_headline(results),
        passes=_passes(results),
        counts=_counts(results),
        advice=_advice(results),
        all_groups=_groups(results),
    )


def markdown(results: Results) -> str:
    view, groups = overview.arrange(results), _groups(results)
    blocks: list[Block] = [*summary.opening(results, view, _headline(results), _counts(results)), _advice(results)]
    for group in groups[: summary.MAX_GROUPS]:
        first, shown = group.first, group.changes[: summary.MAX_ROWS]
        who = (quoted(first.target), Span(": ")) if first.target else ()
        what = (quoted(group.sentence, kind="sentence"), *in_brackets(first.causes))
        blocks.append(Heading((Span(f"{text.capitalised(group.label)}: "), *who, *what)))
        if used := {title: key for title, key in _COLUMNS.items() if any(getattr(change, key) for change in shown)}:
            rows = [[quoted(getattr(change, key), 300) for key in used.values()] for change in shown]
            blocks.append(Table(list(used), rows))
        blocks.append(summary.more(len(group.changes) - len(shown), "change"))
    return as_markdown([*blocks, summary.more(_left_out(groups, summary.MAX_GROUPS), "change"), *summary.matrix(view)])


def show(results: Results, console: Console) -> None:
    """Each group by its first change."""
    headline = styled(_headline(results), "bold green" if _passes(results) else "bold red")
    terminal.opening(results, headline, _counts(results), console)
    groups = _groups(results)
    for group in groups[: terminal.MAX_GROUPS]:
        first = group.first
        label = Text(group.label, f"bold {_KIND_STYLES.get(first.kind, 'yellow')}")
        title = styled(f"{first.target}: {group.sentence}" if first.target else group.sentence)
        causes = styled(f"({', '.join(first.causes)})", "cyan") if first.causes else Text()
        console.print()
        put(console, Text(" ").join([label, title, causes]))
        rows = {"in": " on ".join(filter(None, (first.case, first.api)))}
        if first.kind != "noted" or not first.case:
            rows |= {"old": first.old, "new": first.new, "reference": first.reference, "reason": first.comment}
        rows["also in"] = text.listed(group.places[1:], 4)
        if pairs := [(Text(name), Text(text.line(value, 400))) for name, value in rows.items() if value]:
            put_pairs(console, pairs, style="dim")
    if rest := _left_out(groups, terminal.MAX_GROUPS):
        console.print()
        put(console, Text(f"The report has {text.counted(rest, 'more change')}.", "dim"))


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
