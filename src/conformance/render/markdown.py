"""Markdown for pull requests, CI summaries and bug trackers."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from conformance.ops.operation import PADDINGS, PARAMETERS
from conformance.render import grids, overview, text, upgrade
from conformance.render.overview import Overview, Tally
from conformance.results.records import Example, Finding, Target
from conformance.results.store import Results

# GitHub refuses a step summary of more than 1 MiB, and nobody reads that much.
_MAX_GROUPS, _MAX_ROWS = 40, 10
_MARKUP = re.compile(
    r"[\\`*|~$#]|^\[|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\."
)
_TERM = re.compile(rf"\\`({'|'.join(dict.fromkeys(chain(PADDINGS, *PARAMETERS.values())))})\\`")


def escape(words: str, limit: int = 2000) -> str:
    """Text that stays text, on one line, in a paragraph or a table cell."""
    safe = _MARKUP.sub(r"\\\g<0>", text.line(words, limit))
    return safe.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def code(words: str, limit: int = 2000) -> str:
    """A code span, or plain text where a table cell could not hold the span."""
    words = text.line(words, limit)
    return f"`{words}`" if words and not re.search(r"[`|<]", words) else escape(words)


def fenced(source: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", source))])
    return f"{fence}{language}\n{text.visible(source).rstrip()}\n{fence}"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _prose(words: str) -> str:
    """A sentence in which backticks may mark a parameter or a kind of padding."""
    return _TERM.sub(r"`\1`", escape(words))


def summary(results: Results) -> str:
    view, gate = overview.arrange(results), upgrade.applies(results)
    blocks = [f"# {escape(upgrade.headline(results) if gate else view.headline)}"]
    if reason := overview.shortfall(results):
        blocks.append(f"> **Unfinished:** {reason}.")
    versions = (f"{t.name} {t.version} ({text.setting(t)})" for t in results.targets.values() if t.name in view.targets)
    facts = (upgrade.kinds(results) if gate else overview.extent(results), "; ".join(versions))
    blocks.append(escape(". ".join(filter(None, facts))))
    if gate:
        blocks += [upgrade.advice(results), *_changes(results)]
    if view.ops:
        blocks += ["## Operators by targets", _matrix(view)]
        blocks.append("Matches out of the direct calls made. Recipes are counted apart, and unsupported is no pass.")
    if not gate:
        blocks += _causes(view)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cell(tally: Tally) -> str:
    recipes = tally.score("recipe") and f"{tally.score('recipe')} by recipe"
    unsupported = f"{tally.unsupported} unsupported" if tally.unsupported else ""
    return ", ".join(filter(None, (tally.score("direct"), recipes, unsupported))) or "-"


def _matrix(view: Overview) -> str:
    rows = ([code(op), *(_cell(view.tallies[op, name]) for name in view.targets)] for op in view.ops)
    return table(["Operator", *map(escape, view.targets)], rows)


def _causes(view: Overview) -> list[str]:
    blocks = []
    for weight, groups in groupby(view.groups[:_MAX_GROUPS], lambda group: group.weight):
        blocks.append(f"## {weight.heading}")
        for group in groups:
            blocks.append(f"### {_prose(text.capitalised(group.sentence))} ({code(group.name)})")
            head = ["Target", "Operator", "Results", "Smallest case", "What happens"]
            blocks.append(table(head, (_finding(difference.finding) for difference in group.differences[:_MAX_ROWS])))
            blocks.append(_more(len(group.differences) - _MAX_ROWS, "finding"))
    return [*blocks, _more(len(view.groups) - _MAX_GROUPS, "cause")]


def _finding(finding: Finding) -> list[str]:
    example, route = finding.example, " by recipe" if finding.via == "recipe" else ""
    case = f"{escape(example.case.id, 200)}: {code(example.call, 300)}" if example else ""
    outcome = escape(grids.contrast(example) or example.reason, 300) if example else ""
    causes = f" ({', '.join(code(cause, 100) for cause in finding.causes)})" if finding.causes else ""
    return [escape(finding.target, 100), code(finding.op, 100) + route, f"{finding.count:,}", case, outcome + causes]


def _more(count: int, noun: str) -> str:
    return f"The HTML report has {text.counted(count, f'more {noun}')}." if count > 0 else ""


def _changes(results: Results) -> list[str]:
    blocks, groups = [], upgrade.groups(results)
    for group in groups[:_MAX_GROUPS]:
        first = group.first
        causes = f" ({', '.join(map(code, first.causes))})" if first.causes else ""
        who = f"{escape(first.target)}: " if first.target else ""
        blocks.append(f"## {text.capitalised(group.label)}: {who}{_prose(group.sentence)}{causes}")
        shown = group.changes[:_MAX_ROWS]
        fields = {
            "Case": "case",
            "API": "api",
            "Old": "old",
            "New": "new",
            "Reference": "reference",
            "Reason": "comment",
        }
        if used := {title: name for title, name in fields.items() if any(getattr(change, name) for change in shown)}:
            blocks.append(table(list(used), ([escape(getattr(c, name), 300) for name in used.values()] for c in shown)))
        blocks.append(_more(len(group.changes) - _MAX_ROWS, "change"))
    return [*blocks, _more(sum(len(group.changes) for group in groups[_MAX_GROUPS:]), "change")]


def bug_report(finding: Finding, target: Target) -> str:
    """Ready to paste into the framework's tracker; it needs nothing of this package to be understood."""
    example = finding.example
    api = overview.leading_api(finding)
    blocks = [f"# {code(api or finding.op)} {_prose(overview.sentence(finding.verdict, finding.causes))}"]
    if finding.condition:
        blocks.append(f"Seen {escape(finding.condition)}.")
    if others := [code(other) for other in finding.apis if other != api]:
        blocks.append(f"The same happens with {text.listed(others)}.")
    versions = {target.framework: f"{target.version} ({text.setting(target)})", "NumPy": target.numpy}
    versions |= {"Python": target.python, "CPU": target.cpu}
    blocks += [
        "## Versions",
        "\n".join(f"- {escape(name)}: {escape(value)}" for name, value in versions.items() if value),
    ]
    if example:
        blocks += ["## To reproduce", fenced(example.script or example.call, "python")]
        blocks += ["## Expected", *_side(example, "expected"), escape(grids.caption(example))]
        blocks += ["## Actual", *_side(example, "actual")]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _side(example: Example, side: str) -> list[str]:
    tensor = getattr(example, side)
    error = fenced(text.clipped(example.reason, 4000), "text") if side == "actual" and example.reason else ""
    if tensor is None:
        if side == "expected":
            return [escape(f"An error: {example.case.invalid}" if example.case.invalid else "An answer.")]
        return [error or "No answer."]
    lines = [grids.described(tensor)]
    for comparison in grids.comparisons(example, limit=16):
        lines += ["indices:"] if comparison.of == "indices" else []
        for plane in getattr(comparison, side):
            lines += [*filter(None, [plane.label]), *grids.drawn(plane, max(6, comparison.digits), "<>")]
    marks = "Cells that differ are marked `<...>`." if side == "actual" and any("<" in row for row in lines) else ""
    return [fenced("\n".join(lines), "text"), marks, error]
