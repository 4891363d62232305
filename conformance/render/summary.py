"""A run in brief, as a document for a pull request or a CI job."""

from itertools import groupby

from conformance.render import grids, overview, text
from conformance.render.document import Block, Heading, Notice, Prose, Span, Table, as_markdown, in_brackets, quoted
from conformance.render.overview import Overview, Tally
from conformance.results.records import Finding
from conformance.results.store import Results

# GitHub refuses a step summary of more than 1 MiB, and nobody reads that much.
MAX_GROUPS, MAX_ROWS = 40, 10


def markdown(results: Results) -> str:
    view = overview.arrange(results)
    return as_markdown(
        [*opening(results, view, view.headline, overview.extent(results)), *matrix(view), *_causes(view)]
    )


def opening(results: Results, view: Overview, headline: str, counts: str) -> list[Block]:
    reason = overview.shortfall(results)
    versions = (f"{t.name} {t.version} ({text.setting(t)})" for t in results.targets.values() if t.name in view.targets)
    facts = ". ".join(filter(None, (counts, "; ".join(versions))))
    return [Heading(quoted(headline), 1), Notice("Unfinished", f"{reason}.") if reason else "", quoted(facts)]


def matrix(view: Overview) -> list[Block]:
    rows: list[list[Prose]] = [
        [quoted(op, kind="code"), *(_cell(view.tallies[op, name]) for name in view.targets)] for op in view.ops
    ]
    key = "Matches out of the direct calls made. Recipes are counted apart, and unsupported is no pass."
    return [Heading("Operators by targets"), Table(["Operator", *map(quoted, view.targets)], rows), key] if rows else []


def more(count: int, noun: str) -> str:
    return f"The HTML report has {text.counted(count, f'more {noun}')}." if count > 0 else ""


def _cell(tally: Tally) -> str:
    recipes = tally.score("recipe") and f"{tally.score('recipe')} by recipe"
    unsupported = f"{tally.unsupported} unsupported" if tally.unsupported else ""
    return ", ".join(filter(None, (tally.score("direct"), recipes, unsupported))) or "-"


def _causes(view: Overview) -> list[Block]:
    blocks: list[Block] = []
    head = ["Target", "Operator", "Results", "Smallest case", "What happens"]
    for weight, groups in groupby(view.groups[:MAX_GROUPS], lambda group: group.weight):
        blocks.append(Heading(weight.heading))
        for group in groups:
            blocks += [
                Heading((quoted(text.capitalised(group.sentence), kind="sentence"), *in_brackets([group.name])), 3),
                Table(head, [_row(difference.finding) for difference in group.differences[:MAX_ROWS]]),
                more(len(group.differences) - MAX_ROWS, "finding"),
            ]
    return [*blocks, more(len(view.groups) - MAX_GROUPS, "cause")]


def _row(finding: Finding) -> list[Prose]:
    example = finding.example
    outcome = (grids.contrast(example) or example.reason) if example else ""
    return [
        quoted(finding.target, 100),
        (quoted(finding.op, 100, "code"), Span(" by recipe" if finding.via == "recipe" else "")),
        f"{finding.count:,}",
        (quoted(example.case.id, 200), Span(": "), quoted(example.call, 300, "code")) if example else "",
        (quoted(outcome, 300), *in_brackets(finding.causes, 100)),
    ]
