"""A run in brief, as a document for a pull request or a CI job."""

from conformance.report import brief, comparison, coverage, grids, legend, overview, routes, text
from conformance.report.document import Block, Heading, Pairs, Prose, Section, Span, Table, in_brackets, quoted
from conformance.report.overview import Difference, Overview, Tally
from conformance.report.weights import Weight
from conformance.results.store import REFERENCE, Results

# GitHub refuses a step summary of more than 1 MiB, and nobody reads that much.
MAX_GROUPS, MAX_ROWS = 40, 10


def document(results: Results) -> list[Block]:
    view = overview.arrange(results)
    facts = ". ".join(filter(None, (overview.extent(results), versions(results))))
    return [
        brief.opening(results, quoted(view.headline), ""),
        quoted(facts),
        *_causes(view),
        *matrix(view),
        brief.remarks([coverage.without_calls(results), *coverage.remarks(results)]),
    ]


def versions(results: Results) -> str:
    """Of the frameworks, or of the reference where it ran alone."""
    targets = list(results.targets.values())
    shown = [target for target in targets if target.name != REFERENCE] or targets
    return "; ".join(f"{target.name} {target.version} ({text.setting(target)})" for target in shown)


def matrix(view: Overview) -> list[Block]:
    rows: list[list[Prose]] = [
        [quoted(op, kind="code"), *(_cell(view.tallies[op, name]) for name in view.targets)] for op in view.ops
    ]
    key = f"{overview.MATRIX_KEY} Recipes are counted apart, and unsupported is no pass."
    return [Heading("Operators by targets"), Table(["Operator", *map(quoted, view.targets)], rows), key] if rows else []


def more(count: int, noun: str) -> str:
    return f"The HTML report has {text.counted(count, f'more {noun}')}." if count > 0 else ""


def _cell(tally: Tally) -> str:
    recipes = tally.score("recipe") and f"{tally.score('recipe')} by recipe"
    unsupported = f"{tally.unsupported} unsupported" if tally.unsupported else ""
    return ", ".join(filter(None, (tally.score("direct"), recipes, unsupported))) or "-"


def _causes(view: Overview) -> list[Block]:
    blocks: list[Block] = []
    head = ["Target", "Operator", "Nature", "Results", "Smallest case", "What happens"]
    tiers, room = view.tiers, MAX_GROUPS
    for weight in Weight:
        blocks += _additions(view) if weight == Weight.RARE else []
        tier = tiers.get(weight, [])[:room]
        room -= len(tier)
        blocks += [Heading(weight.heading)] if tier else []
        for group in tier:
            blocks += [
                Heading((quoted(text.capitalised(group.sentence), kind="sentence"), *in_brackets([group.name])), 3),
                Table(head, [_row(difference) for difference in group.differences[:MAX_ROWS]]),
                more(len(group.differences) - MAX_ROWS, "finding"),
            ]
    seen = {nature for difference in view.differences for nature in difference.natures}
    natures = Pairs([(f"`{nature}`", meaning) for nature, meaning in legend.NATURES.items() if nature in seen])
    blocks.append(more(sum(map(len, tiers.values())) - MAX_GROUPS, "cause"))
    return [*blocks, Section("What the natures mean", [natures]) if seen else ""]


def _additions(view: Overview) -> list[Block]:
    rows: list[list[Prose]] = [
        [
            quoted(addition.target, 100),
            quoted(addition.argument, 100, "code"),
            f"{len(addition.cases):,}",
            quoted(addition.example.call, 300, "code"),
            quoted(comparison.written(addition.example.result), 300, "code"),
        ]
        for addition in view.additions[:MAX_GROUPS]
    ]
    return [Heading(overview.ADDITIONS), Table(["Target", "Needs", "Cases", "For", "Write"], rows)] if rows else []


def _row(difference: Difference) -> list[Prose]:
    finding = difference.finding
    example = finding.example
    outcome = (grids.contrast(example) or example.reason) if example else ""
    blamed = [routes.blame([finding])] if finding.blame else []
    return [
        quoted(finding.target, 100),
        (quoted(finding.op, 100, "code"), Span(" by recipe" if finding.via == "recipe" else "")),
        quoted("; ".join([", ".join(difference.natures) or "-", *difference.contradicts, *blamed]), 400),
        f"{finding.count:,}",
        (quoted(example.case.id, 200), Span(": "), quoted(example.call, 300, "code")) if example else "",
        (quoted(outcome, 300), *in_brackets(finding.causes, 100)),
    ]
