"""The report as one self-contained page."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

import jinja2
from markupsafe import Markup, escape

from conformance.comparing.pairs import Answers
from conformance.report import (
    behaviours,
    comparison,
    coverage,
    figures,
    grids,
    legend,
    listing,
    mappings,
    overview,
    routes,
    text,
)
from conformance.report.call_scripts import CallScripts
from conformance.report.comparison import TargetComparison
from conformance.report.omissions import omission
from conformance.report.outcomes import discrepancy, whole_error
from conformance.report.overview import Difference, Overview
from conformance.results.changes import Evidence
from conformance.results.records import NATURES, VERDICTS, Finding
from conformance.results.store import Results

# With the listing's own limit, these keep a page under 10 MB whatever the run holds.
_FIGURE_BYTES, _FINDING_BYTES, _COMPARISON_BYTES = 1_700_000, 2_200_000, 2_000_000
_MAX_TAGS = 500


@cache
def environment() -> jinja2.Environment:
    """Escapes every value, and spells out its control characters. Pages extend `base.html`."""
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("conformance.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: text.visible(value) if type(value) is str else value,
    )
    found.filters |= {
        "prose": prose,
        "name": breakable,
        "line": text.line,
        "openable": openable,
        "counted": text.counted,
        "thousands": "{:,}".format,
    }
    found.globals |= {"text": text, "grids": grids, "figures": figures, "listing": listing, "comparison": comparison}
    found.globals |= {"routes": routes, "legend": legend, "mappings": mappings, "omission": omission}
    found.globals |= {"whole_error": whole_error, "discrepancy": discrepancy}
    return found


def prose(words: str) -> Markup:
    """One of our own sentences, in which backticks mark code."""
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text.line(words))))
    return Markup(marked.replace(" -inf", ' <span class="whole">-inf</span>'))


def breakable(name: str) -> Markup:
    """A dotted name that a narrow column may break between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[._])", text.line(name, 600)))


def openable(words: str, limit: int) -> Markup:
    """On one line. Where that cuts something, the reader can open it to see the whole."""
    if (short := text.line(words, limit)) == text.line(words, 10 * len(words) + limit):
        return escape(short)
    whole = '<details class="long"><summary>{}</summary><pre class="error" tabindex="0">{}</pre></details>'
    return Markup(whole).format(short, text.visible(words))


def page(results: Results, template: str | jinja2.Template = "report.html", **variables: object) -> str:
    """The report's HTML. Another `template` must extend `report.html`, and is given the `variables` too."""
    view = overview.arrange(results)
    anchors = _anchors(view)
    tags = Counter(tag for case in results.cases.values() for tag in case.tags)
    cards = _cards(results, view, anchors)
    # Where the page draws the fault of a result.
    pictures = {
        id(result): anchor
        for d in view.differences
        if (anchor := anchors[id(d.finding)]) in cards
        for result in d.results
    }
    answers, scripts = Answers(results), CallScripts(results)
    held = comparison.compare(results, results.against, answers) if results.against else []
    report = environment().get_template(template)
    return report.render(
        results=results,
        view=view,
        coverage=coverage,
        overview=overview,
        anchor=lambda finding: anchors[id(finding)],
        cards=cards,
        held=held,
        comparisons=_comparisons(results, answers, held, pictures, scripts),
        conventions=behaviours.rows(results, view),
        is_finding=lambda evidence: isinstance(evidence, Finding),
        verdicts=[*VERDICTS, *([listing.WITHOUT_KERNEL] if coverage.without_kernels(results) else [])],
        natures=NATURES,
        tags=sorted(tag for tag, _ in tags.most_common(_MAX_TAGS)),
        scripts=scripts,
        packed=lambda: listing.packed(results, view, scripts),
        max_mappings=mappings.MAX_MAPPINGS,
        **variables,
    )


def _comparisons(
    results: Results, answers: Answers, held: list[TargetComparison], pictures: dict[int, str], scripts: CallScripts
) -> Iterator[Markup]:
    """From each target to each other, those from the source of `--against` first, for as long as there is room."""
    template, used = environment().get_template("comparison.html"), 0
    links = mappings.MappingLinks(results)
    others = (comparison.compare(results, name, answers) for name in results.target_names if name != results.against)
    for one in itertools.chain(held, itertools.chain.from_iterable(others)):
        if used > _COMPARISON_BYTES:
            return
        shown = template.render(
            one=one,
            links=links,
            scripts=scripts,
            is_held=one.source == results.against,
            is_only=len(held) == 1,
            picture=lambda result: pictures.get(id(result)),
        )
        used += len(shown.encode())
        yield Markup(shown)


def _anchors(view: Overview) -> dict[int, str]:
    """An element id for each finding, by its identity: a stored id may be anything, and may repeat."""
    anchors, used = {}, Counter[str]()
    for difference in view.differences:
        name = "finding-" + re.sub(r"[^A-Za-z0-9_.-]+", "-", difference.finding.id)[:160]
        used[name] += 1
        anchors[id(difference.finding)] = name if used[name] == 1 else f"{name}~{used[name]}"
    return anchors


def _cards(results: Results, view: Overview, anchors: dict[int, str]) -> dict[str, Markup]:
    """By anchor. In a huge run some lose their figures or are left out; each cause's first ones have priority."""
    template = environment().get_template("finding.html")
    numbers = {id(difference): number for number, difference in enumerate(view.differences)}
    places = {id(difference): place for group in view.groups for place, difference in enumerate(group.filed)}
    cards, used = {}, 0
    for difference in sorted(view.differences, key=lambda difference: places[id(difference)]):
        if used > _FINDING_BYTES:
            break
        anchor = anchors[id(difference.finding)]
        card = template.render(
            difference=difference,
            api=overview.leading_api(difference.finding),
            anchor=anchor,
            number=numbers[id(difference)],
            target=results.targets.get(difference.finding.target),
            evidence=_evidence(difference),
            drawn=used < _FIGURE_BYTES,
        )
        cards[anchor] = Markup(card)
        used += len(card.encode())
    return cards


def _evidence(difference: Difference) -> Evidence | None:
    """That of the example, where it is one of the run's own results rather than a shrunken case."""
    example = difference.finding.example
    for result in difference.results:
        if example and (result.case, result.call, result.output) == (example.case.id, example.call, example.actual):
            return result.evidence
    return None
