"""The summary of a run, for a terminal or a CI log."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from conformance.render import comparison, overview, routes, text
from conformance.render.additions import Addition
from conformance.render.overview import Group, Overview, Tally
from conformance.render.screen import put, put_pairs, styled, verbatim
from conformance.render.weights import Weight
from conformance.results.findings import plainest
from conformance.results.records import PASSING, WITHOUT_THE_ROUTE
from conformance.results.store import REFERENCE, Results

MAX_GROUPS = 14
_ADDITIONS_IN_FULL = 4
_MISSED_EXPECTATIONS = 10
_BROKEN_CALLS, _NODES = 5, 3


def summary(results: Results, console: Console) -> None:
    view = overview.arrange(results)
    opening(results, styled(view.headline, "bold"), overview.extent(results), console)
    missed_expectations(results, console)
    _causes(view, console)
    _broken_by_routes(view, results, console)
    if view.ops:
        console.print()
        _matrix(view, results, console)
    remarks([*overview.remarks(results), _next_step(view)], console)


def _next_step(view: Overview) -> str:
    if view.targets == [REFERENCE]:
        return "No framework was compared. `conformance doctor` says how to install one."
    if view.yardstick != routes.THE_REFERENCE:
        return f"These are held to {view.yardstick}." if view.groups else ""
    if len(frameworks := [name for name in view.targets if name != REFERENCE]) > 1 and (view.groups or view.additions):
        return f"These are held to the reference. To hold them to one of their own, add --against {frameworks[0]}."
    return ""


def remarks(lines: Iterable[str], console: Console) -> None:
    if said := list(filter(None, lines)):
        console.print()
    for line in said:
        put(console, styled(line))


def missed_expectations(results: Results, console: Console) -> None:
    if missed := overview.missed_expectations(results):
        console.print()
        put(console, Text(Weight.EXPECTATION.heading, "bold red"))
        for result in missed[:_MISSED_EXPECTATIONS]:
            put(console, styled(f"{result.case}: {result.reason}"), indent=2)
        if rest := missed[_MISSED_EXPECTATIONS:]:
            put(console, Text(f"and {len(rest):,} more", "dim"), indent=2)


def opening(results: Results, headline: Text, counts: str, console: Console) -> None:
    put(console, Text.assemble(headline, (f" ({counts})" if counts else "", "dim")))
    if reason := overview.shortfall(results):
        put(console, styled(f"Unfinished: {reason}.", "bold yellow"))


def _score(tally: Tally, via: str) -> Text:
    verdicts = getattr(tally, via)
    missed = {verdict for verdict, count in verdicts.items() if count} - set(PASSING)
    style = "dim" if not tally.tried(via) else "green" if not missed else "yellow" if missed == {"rejected"} else "red"
    return Text(tally.score(via) or "-", style)


def _matrix(view: Overview, results: Results, console: Console) -> None:
    labels = [Text(""), Text(""), *map(styled, view.ops), Text("by recipe", "dim"), Text("unsupported", "dim")]
    versions = {name: target.version.partition("+")[0] for name, target in results.targets.items()}
    columns = [
        [
            Text(text.line(name, text.NAME_LENGTH), "bold"),
            Text(text.line(versions.get(name, ""), 14), "dim"),
            *(_score(view.tallies[op, name], "direct") for op in view.ops),
            _score(view.totals[name], "recipe"),
            Text(str(view.totals[name].unsupported or "-"), "dim"),
        ]
        for name in view.targets
    ]
    # Targets that do not fit the width go into a further table.
    while columns:
        table = Table.grid(padding=(0, 0, 0, 2))
        table.add_column(no_wrap=True)
        used, shown = _width(labels), list[list[Text]]()
        while columns and (not shown or used + 2 + _width(columns[0]) <= console.width):
            used += 2 + _width(columns[0])
            shown.append(columns.pop(0))
            table.add_column(justify="right", no_wrap=True)
        for row in zip(labels, *shown, strict=True):
            table.add_row(*row)
        put(console, table)
    put(console, Text("Matches out of the calls made; operators count direct calls only.", "dim"))


def _width(column: list[Text]) -> int:
    return max(cell_len(cell.plain) for cell in column)


def _causes(view: Overview, console: Console) -> None:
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
    width = max((cell_len(text.line(name, 32)) for name in names), default=0)
    for weight in Weight:
        if weight == Weight.ORDINARY:
            _additions(view.additions, width, console)
        if groups := tiers.get(weight):
            console.print()
            put(console, Text(weight.heading, "bold red" if weight.is_pressing else "bold"))
            put_pairs(console, ((styled(g.name, "cyan"), _line(g, view)) for g in groups if g.name in shown), width)
            if hidden := [group.name for group in groups if group.name not in shown]:
                put(console, styled(f"also {text.listed(hidden, 3)}", "dim"), indent=2)


def _line(group: Group, view: Overview) -> Text:
    names = [name for name in view.targets if name in group.counts]
    who = "every target" if len(names) == len(view.targets) > 3 else ", ".join(names)
    words = [styled(f"{who} ({group.counts.total():,})"), styled(group.sentence, "dim")]
    if count := group.contradicting.total():
        whose = "its docs" if len(names) == 1 else f"the docs of {text.listed(group.contradicting)}"
        words.append(styled(f"[{'' if count == group.counts.total() else f'{count:,} '}against {whose}]", "yellow"))
    if blame := routes.blame(difference.finding for difference in group.differences):
        words.append(styled(f"[{blame}]", "yellow"))
    if count := sum(result.reason.startswith(WITHOUT_THE_ROUTE) for one in group.differences for result in one.results):
        words.append(
            styled(f"[{'' if count == group.counts.total() else f'{count:,} '}without the route too]", "yellow")
        )
    return Text(" ").join(words)


def _broken_by_routes(view: Overview, results: Results, console: Console) -> None:
    """One call for each of the weightiest findings that have a step to blame."""
    blamed = [difference for difference in view.differences if difference.finding.blame and difference.results]
    if blamed:
        console.print()
        put(console, Text("Where a route breaks", "bold"))
    for difference in blamed[:_BROKEN_CALLS]:
        result = plainest(difference.results, results.cases)
        others = [name for name in dict.fromkeys(one.case for one in difference.results) if name != result.case]
        where = f"{text.listed([result.case, *others], 3)} on {result.target}"
        put(console, Text(" ").join([styled(where, "cyan"), styled(f"[{routes.blame([result])}]", "yellow")]), indent=2)
        verbatim(console, f"    call      {text.line(result.call, 400)}")
        for node in routes.nodes(result.exported, _NODES):
            verbatim(console, f"    exported  {node}")
        # Where there is a model, the evidence for the blame follows a runtime's own words.
        said = result.reason.splitlines()
        for words in dict.fromkeys([*said[:1], *said[-1:]] if result.exported else [result.reason] if said else []):
            put(console, Text(text.line(words, 300), "dim"), indent=4)
    if rest := blamed[_BROKEN_CALLS:]:
        put(console, Text(f"and {text.counted(len(rest), 'more finding')} in the report", "dim"), indent=2)


def _additions(additions: list[Addition], width: int, console: Console) -> None:
    if not additions:
        return
    console.print()
    put(console, Text(overview.ADDITIONS, "bold red"))
    if len(additions) > _ADDITIONS_IN_FULL:
        by_parameter = groupby(additions, lambda addition: addition.parameter)
        put_pairs(console, ((styled(name, "cyan"), _arguments(members)) for name, members in by_parameter), width)
        return
    by_target = sorted(additions, key=lambda addition: addition.target)
    for example, alike in groupby(by_target, lambda addition: addition.example):
        members = list(alike)
        needed, cases = [one.in_general for one in members], dict.fromkeys(c for one in members for c in one.cases)
        put(console, styled(f"{example.result.target} needs {text.listed(needed)} in {text.listed(cases, 3)}"), 2)
        verbatim(console, f"    for    {text.line(example.call)}  # on {text.line(comparison.given(example.case))}")
        verbatim(console, f"    write  {text.line(comparison.written(example.result))}", "green")


def _arguments(additions: Iterable[Addition]) -> Text:
    """Such as "stride=... (torch, paddle); strides=... (tvm)"."""
    targets = defaultdict(list)
    for addition in additions:
        targets[addition.in_general].append(addition.target)
    return styled("; ".join(f"{argument} ({', '.join(names)})" for argument, names in targets.items()))
