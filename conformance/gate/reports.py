"""The changes that `check` and `diff` found: on a terminal, and as Markdown, HTML and JUnit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import resources
from pathlib import Path

from conformance.gate import advice, grouping
from conformance.gate.advice import Step
from conformance.gate.grouping import ChangeGroup, Chapter
from conformance.report import brief, coverage, html, junit, overview, summary, text
from conformance.report.ci_files import write_for_ci
from conformance.report.document import (
    Block,
    Code,
    Fold,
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
from conformance.results.records import PASSING, Result, TargetRecord
from conformance.results.store import REFERENCE, Results
from conformance.results.tensors import input_of

_KIND_TONES: dict[str, Tone] = {"regressed": "bad", "missing": "bad", "fixed": "good", "noted": "quiet"}
_COLUMNS = {"Case": "case", "API": "api", "Old": "old", "New": "new", "Reference": "reference", "Reason": "comment"}
_SIDE_LENGTH = 300
"""Of an old or a new answer. Each report has a way to see the rest of an error that is longer."""


def applies(results: Results) -> bool:
    """Whether these are the results of a gate, and not of a plain run."""
    return bool(results.changes) or any(run.command in ("check", "diff") for run in results.runs)


def _passes(results: Results) -> bool:
    return not shortfall(results) and not any(change.fails for change in results.changes)


def _headline(results: Results) -> str:
    if failing := sum(change.fails for change in results.changes):
        return f"{text.counted(failing, 'change')} fail{'s' if failing == 1 else ''} the gate"
    if shortfall(results):
        return "The comparison is incomplete"
    caveat = coverage.caveat(len(coverage.uncompared(results)), results.left_out)
    return ("No change fails the gate" if results.changes else "Nothing changed") + caveat


def _coverage(results: Results) -> Block:
    """What the verdict does and does not speak for."""
    return brief.remarks(
        [coverage.without_calls(results), *coverage.inexpressible(results), *coverage.of_a_model(results)]
    )


def _surroundings(results: Results) -> list[str]:
    """For each target, what has changed in what ran, such as "onnxruntime 1.17.3 to 1.32.0, opset 20 to 28"."""
    lines = []
    for name in results.target_names:
        moved = {change.setting: change for change in results.changes if change.setting and change.target == name}
        if moved:
            lines.append(_moved(name, moved, results.targets.get(name)))
        elif target := results.targets.get(name):
            lines.append(f"On {name} {target.version} ({text.setting(target)})")
    return lines


def _moved(name: str, changes: dict[str, Change], now: TargetRecord | None) -> str:
    """`changes` are by their setting. A diff of two baselines has no record of the target."""
    steps = {setting: f"{change.old} to {change.new}" for setting, change in changes.items()}
    parts = [f"{name} {steps.pop('version', now.version if now else '')}".strip()]
    parts += [f"{setting} {step}" for setting, step in steps.items()]
    parts += [f"both at opset {now.opset}"] if now and now.opset and "opset" not in steps else []
    return ", ".join(parts)


def _failing(chapters: Sequence[Chapter]) -> list[Change]:
    return [change for one in chapters for group in one.groups for change in group.changes if change.fails]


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
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in advice.MEANINGS if counts[kind])


def _is_cut(change: Change) -> bool:
    """Whether its new side shows only a part of its error."""
    return bool(change.error) and ("\n" in change.error or len(change.new) > _SIDE_LENGTH)


def _unshown(results: Results, shown: Sequence[Chapter]) -> int:
    return len(results.changes) - sum(chapter.count for chapter in shown)


def write_summaries(results: Results, out: Path) -> None:
    """The page is written with the results."""
    write_for_ci(out, junit_xml(results), document(results))


def page(results: Results) -> str:
    source = (resources.files("conformance.gate") / "templates" / "report.html").read_text("utf-8")
    chapters = grouping.chapters(results)
    return html.page(
        results,
        html.environment().from_string(source),
        headline=_headline(results),
        passes=_passes(results),
        surroundings=_surroundings(results),
        tiers=list(grouping.by_tier(chapters)),
        steps=advice.steps(results, _failing(chapters)),
        meanings=advice.MEANINGS,
        explaining=partial(advice.explaining, results),
        calls={(result.target, result.case, result.api): result.call for result in results.results},
        inputs=partial(_input, results),
        is_cut=_is_cut,
        side_length=_SIDE_LENGTH,
    )


def document(results: Results) -> list[Block]:
    chapters = grouping.chapters(results)
    shown = grouping.first_groups(chapters, summary.MAX_GROUPS)
    facts = ". ".join(filter(None, (*_surroundings(results), _counts(results))))
    blocks: list[Block] = [brief.opening(results, quoted(_headline(results)), ""), quoted(facts)]
    for title, members in grouping.by_tier(shown):
        blocks.append(Heading(title) if title else "")
        for chapter in members:
            for group in chapter.groups:
                blocks += _in_full(results, chapter, group, level=3 if title else 2)
    blocks.append(summary.more(_unshown(results, shown), "change"))
    if steps := advice.steps(results, _failing(chapters)):
        blocks.append(Heading("What to do"))
        blocks += [block for words, command in steps for block in (quoted(words), command and Code(command, "sh"))]
    return [*blocks, *summary.matrix(overview.arrange(results)), _coverage(results)]


def _in_full(results: Results, chapter: Chapter, group: ChangeGroup, level: int) -> Iterator[Block]:
    first, shown = group.first, group.changes[: summary.MAX_ROWS]
    who = (quoted(first.target), Span(": ")) if first.target else ()
    what = (quoted(group.summary, kind="sentence"), *in_brackets(group.causes))
    yield Heading((Span(f"{text.capitalised(chapter.label)}: "), *who, *what), level)
    yield quoted(group.why, kind="sentence") if group.why else ""
    used = {title: key for title, key in _COLUMNS.items() if any(getattr(change, key) for change in shown)}
    if used and not first.setting:
        rows = [[quoted(getattr(change, key), _SIDE_LENGTH) for key in used.values()] for change in shown]
        yield Table(list(used), rows)
    yield summary.more(len(group.changes) - len(shown), "change")
    if errors := dict.fromkeys(change.error for change in shown if _is_cut(change)):
        yield Fold("The whole error", [Code(error, "text") for error in errors])
    if first.fails and (command := advice.explaining(results, first)):
        yield Code(command, "sh")


def on_one_screen(results: Results) -> list[Block]:
    """Each group by its first change."""
    headline, chapters = toned(_headline(results), "good" if _passes(results) else "bad"), grouping.chapters(results)
    shown = grouping.first_groups(chapters, brief.MAX_GROUPS)
    around = _surroundings(results) if results.changes else []
    blocks = [together(brief.opening(results, headline, _counts(results)), *map(quoted, around))]
    for title, members in grouping.by_tier(shown):
        blocks.append(Heading(title) if title else "")
        blocks += [_in_brief(chapter, group) for chapter in members for group in chapter.groups]
    if unshown := _unshown(results, shown):
        blocks.append(toned(f"The report has {text.counted(unshown, 'more change')}.", "quiet"))
    blocks.append(_what_to_do(results, _failing(chapters)))
    return [*blocks, _coverage(results)]


def _what_to_do(results: Results, failing: Sequence[Change]) -> Block:
    look = next(filter(None, (advice.explaining(results, change) for change in failing)), "")
    steps = [*([Step("To see the first case in full:", look)] if look else []), *advice.steps(results, failing)]
    lines: list[Block] = []
    for words, command in steps:
        lines += [quoted(words), command and Code([Span(f"  {text.line(command, 4000)}", tone="name")])]
    return Section("What to do", lines) if steps else ""


def _in_brief(chapter: Chapter, group: ChangeGroup) -> Block:
    first, count = group.first, len(group.changes)
    title = spaced(
        toned(chapter.label, _KIND_TONES.get(first.kind, "warning")),
        quoted(f"{first.target}: {group.summary}" if first.target else group.summary),
        toned(f"({', '.join(group.causes)})" if group.causes else "", "name"),
        toned(f"[{count:,} changes]" if count > 1 else "", "quiet"),
    )
    rows = {"why": group.why, "in": " on ".join(filter(None, (first.case, first.api)))}
    rows["here"] = first.summary if first.summary != group.summary else ""
    if not first.setting and (first.kind != "noted" or not first.case):
        rows |= {"old": first.old, "new": text.line(first.new, _SIDE_LENGTH)}
        rows[""] = "The report has the whole error." if _is_cut(first) else ""
        rows |= {"reference": first.reference, "reason": first.comment}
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
        sides |= {"the whole error": change.error if _is_cut(change) else ""}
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
