"""Markdown that keeps text as text, and the summary for pull requests and CI."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from conformance.operators import PARAMS
from conformance.render import grids, overview, text, upgrade
from conformance.render.overview import Overview, Tally
from conformance.results.records import Finding
from conformance.results.store import Results

# GitHub refuses a step summary of more than 1 MiB, and nobody reads that much.
_MAX_GROUPS, _MAX_ROWS = 40, 10
_MARKUP = re.compile(
    r"[\\`*|~$#]|^\[|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\."
)
_TERM = re.compile(rf"\\`({'|'.join([*PARAMS, *PARAMS['padding'].words])})\\`")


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


def prose(words: str) -> str:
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
            blocks.append(f"### {prose(text.capitalised(group.sentence))} ({code(group.name)})")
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
        blocks.append(f"## {text.capitalised(group.label)}: {who}{prose(group.sentence)}{causes}")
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
