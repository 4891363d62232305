"""A run on one screen. `summary` tells more, for a pull request or a notebook."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from conformance.operators.causes import LOWER_PRECISION
from conformance.report import comparison, coverage, overview, routes, text
from conformance.report.additions import Addition
from conformance.report.document import (
    Block,
    Heading,
    Notice,
    Pairs,
    Prose,
    Section,
    Span,
    Table,
    Tone,
    labelled,
    quoted,
    spaced,
    together,
    toned,
)
from conformance.report.overview import Difference, Group, Overview, Tally
from conformance.report.weights import Weight
from conformance.results.findings import plainest
from conformance.results.records import PASSING
from conformance.results.store import REFERENCE, Results

MAX_GROUPS = 14
_ADDITIONS_IN_FULL = 4
_MISSED_EXPECTATIONS = 10
_BROKEN_CALLS, _NODES = 5, 3


def document(results: Results) -> list[Block]:
    view = overview.arrange(results)
    return [
        opening(results, quoted(view.headline), overview.extent(results)),
        missed_expectations(results),
        *_causes(view),
        _broken_by_routes(view, results),
        _matrix(view, results) if view.ops else "",
        remarks([coverage.without_calls(results), *coverage.remarks(results), _next_step(view)]),
    ]


def opening(results: Results, headline: Span, counts: str) -> Block:
    reason = overview.shortfall(results)
    heading = Heading(spaced(headline, toned(counts and f"({counts})", "quiet")), 1)
    return together(heading, Notice("Unfinished", f"{reason}.") if reason else "")


def remarks(lines: Iterable[str]) -> Block:
    return together(*map(quoted, filter(None, lines)))


def missed_expectations(results: Results) -> Block:
    missed = overview.missed_expectations(results)
    shown = [quoted(f"{result.case}: {result.reason}") for result in missed[:_MISSED_EXPECTATIONS]]
    rest = [toned(f"and {len(missed) - len(shown):,} more", "quiet")] if missed[len(shown) :] else []
    return Section(toned(Weight.EXPECTATION.heading, "bad"), [*shown, *rest]) if missed else ""


def _next_step(view: Overview) -> str:
    if view.targets == [REFERENCE]:
        return "No framework was compared. `conformance doctor` says how to install one."
    if view.compared_with != routes.THE_REFERENCE:
        return f"These are held to {view.compared_with}." if view.groups else ""
    if len(frameworks := [name for name in view.targets if name != REFERENCE]) > 1 and (view.groups or view.additions):
        return f"These are held to the reference. To hold them to one of their own, add --against {frameworks[0]}."
    return ""


def _score(tally: Tally, via: str) -> Span:
    missed = {verdict for verdict, count in getattr(tally, via).items() if count} - set(PASSING)
    tone: Tone = "good" if not missed else "warning" if missed == {"rejected"} else "bad"
    return toned(tally.score(via) or "-", tone if tally.tried(via) else "quiet")


def _matrix(view: Overview, results: Results) -> Block:
    names = view.targets
    versions = {name: target.version.partition("+")[0] for name, target in results.targets.items()}
    rows: list[Sequence[Prose]] = [
        ["", *(toned(versions.get(name, ""), "quiet", 14) for name in names)],
        *([quoted(op), *(_score(view.tallies[op, name], "direct") for name in names)] for op in view.ops),
        [toned("by recipe", "quiet"), *(_score(view.totals[name], "recipe") for name in names)],
        [toned("unsupported", "quiet"), *(toned(str(view.totals[name].unsupported or "-"), "quiet") for name in names)],
    ]
    table = Table(["", *(quoted(name, text.NAME_LENGTH) for name in names)], rows, label_columns=1)
    return together(table, toned(overview.MATRIX_KEY, "quiet"))


def _causes(view: Overview) -> Iterator[Block]:
    tiers = {weight: list(groups) for weight, groups in groupby(view.groups, lambda group: group.weight)}
    tiers.pop(Weight.EXPECTATION, None)
    # Weights take turns, so that a long list of one kind cannot hide another. The pressing ones show five a turn.
    turns = {
        group.name: place / (5 if weight.is_pressing else 1)
        for weight, groups in tiers.items()
        for place, group in enumerate(groups)
    }
    shown = sorted(turns, key=turns.__getitem__)[:MAX_GROUPS]
    names = (*shown, *(addition.parameter for addition in view.additions))
    width = max((len(text.line(name, 32)) for name in names), default=0)
    for weight in Weight:
        if weight == Weight.RARE and view.additions:
            yield Section(toned(overview.ADDITIONS, "bad"), list(_additions(view.additions, width)))
        if groups := tiers.get(weight):
            lines = Pairs([(toned(g.name, "name"), _line(g, view)) for g in groups if g.name in shown], width)
            hidden = text.listed((group.name for group in groups if group.name not in shown), 3)
            title = toned(weight.heading, "bad" if weight.is_pressing else "plain")
            yield Section(title, [lines, hidden and toned(f"also {hidden}", "quiet")])


def _line(group: Group, view: Overview) -> Prose:
    def some(count: int) -> str:
        return "" if count == group.counts.total() else f"{count:,} "

    names, warnings = [name for name in view.targets if name in group.counts], []
    who = "every target" if len(names) == len(view.targets) > 3 else ", ".join(names)
    if count := group.contradicting.total():
        whose = "its docs" if len(names) == 1 else f"the docs of {text.listed(group.contradicting)}"
        warnings.append(f"{some(count)}against {whose}")
    if blame := routes.blame(difference.finding for difference in group.differences):
        warnings.append(blame)
    if count := sum(result.fails_without_route for one in group.differences for result in one.results):
        warnings.append(f"{some(count)}without the route too")
    counted = quoted(f"{who} ({group.counts.total():,})")
    return spaced(counted, toned(group.sentence, "quiet"), *(toned(f"[{one}]", "warning") for one in warnings))


def _broken_by_routes(view: Overview, results: Results) -> Block:
    """One call for each of the weightiest findings that have a step to blame."""
    blamed = [difference for difference in view.differences if difference.finding.blame and difference.results]
    # Lowered precision is one matter of a target's settings, on however many operators.
    rounding = [one for one in blamed if one.finding.causes == [LOWER_PRECISION.name]]
    first = {one.finding.target: one for one in reversed(rounding)}
    blamed = [one for one in blamed if one not in rounding or first[one.finding.target] is one]
    blocks = [_broken_call(difference, results) for difference in blamed[:_BROKEN_CALLS]]
    if rest := blamed[_BROKEN_CALLS:]:
        blocks.append(toned(f"and {text.counted(len(rest), 'more finding')} in the report", "quiet"))
    return Section("Where a route breaks", blocks) if blamed else ""


def _broken_call(difference: Difference, results: Results) -> Block:
    result = plainest(difference.results, results.cases)
    others = [name for name in dict.fromkeys(one.case for one in difference.results) if name != result.case]
    where = toned(f"{text.listed([result.case, *others], 3)} on {result.target}", "name")
    nodes = [("exported", node) for node in routes.nodes(result.exported, _NODES)]
    # Where there is a model, the evidence for the blame follows a runtime's own words.
    said = result.reason.splitlines()
    if result.exported and len(said) > 2:
        said = [f"{said[0]} ...", said[-1]]
    reasons = said if result.exported else [result.reason] if said else []
    return Section(
        spaced(where, toned(f"[{routes.blame([result])}]", "warning")),
        [labelled([("call", text.line(result.call, 400)), *nodes]), *(toned(one, "quiet", 300) for one in reasons)],
        level=3,
    )


def _additions(additions: list[Addition], width: int) -> Iterator[Block]:
    if len(additions) > _ADDITIONS_IN_FULL:
        by_parameter = groupby(additions, lambda addition: addition.parameter)
        yield Pairs([(toned(name, "name"), _arguments(members)) for name, members in by_parameter], width)
        return
    by_target = sorted(additions, key=lambda addition: addition.target)
    for example, alike in groupby(by_target, lambda addition: addition.example):
        members = list(alike)
        needed, cases = [one.in_general for one in members], dict.fromkeys(c for one in members for c in one.cases)
        lines = [
            ("for", f"{text.line(example.call)}  # on {comparison.given(example.case)}"),
            ("write", comparison.written(example.result)),
        ]
        title = quoted(f"{example.result.target} needs {text.listed(needed)} in {text.listed(cases, 3)}")
        yield Section(title, [labelled(lines, best=["write"])], level=3)


def _arguments(additions: Iterable[Addition]) -> Span:
    """Such as "stride=... (torch, paddle); strides=... (tvm)"."""
    targets = defaultdict(list)
    for addition in additions:
        targets[addition.in_general].append(addition.target)
    return quoted("; ".join(f"{argument} ({', '.join(names)})" for argument, names in targets.items()))
