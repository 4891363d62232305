"""The summary of a run, for a terminal or a CI log."""

from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from conformance.render import overview, text
from conformance.render.overview import Group, Overview, Tally, Weight
from conformance.render.screen import put, put_pairs, styled
from conformance.results.records import PASSING
from conformance.results.store import REFERENCE, Results

MAX_GROUPS = 14


def summary(results: Results, console: Console) -> None:
    view = overview.arrange(results)
    opening(results, styled(view.headline, "bold"), overview.extent(results), console)
    if view.ops:
        console.print()
        _matrix(view, results, console)
    _causes(view, console)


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
            Text(text.line(name, 24), "bold"),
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
    # Weights take turns, so that a long list of one kind cannot hide a crash. The serious ones show three a turn.
    turns = {
        id(group): place / (3 if weight <= Weight.ERRATIC else 1)
        for weight, groups in groupby(view.groups, lambda group: group.weight)
        for place, group in enumerate(groups)
    }
    shown = sorted(turns, key=turns.__getitem__)[:MAX_GROUPS]
    width = max((cell_len(text.line(group.name, 32)) for group in view.groups if id(group) in shown), default=0)
    for weight, members in groupby(view.groups, lambda group: group.weight):
        groups = list(members)
        console.print()
        put(console, Text(weight.heading, "bold red" if weight <= Weight.ERRATIC else "bold"))
        listed = [group for group in groups if id(group) in shown]
        put_pairs(console, ((styled(g.name, "cyan"), line) for g in listed for line in _lines(g, view)), width)
        if hidden := [group.name for group in groups if id(group) not in shown]:
            put(console, styled(f"also {text.listed(hidden, 4)}", "dim"), indent=2)
    if view.targets == [REFERENCE]:
        console.print()
        put(console, Text("No framework was compared. `conformance doctor` says how to install one.", "dim"))


def _lines(group: Group, view: Overview) -> list[Text]:
    if group.weight == Weight.EXPECTATION:
        missed = [result for difference in group.differences for result in difference.results]
        return [styled(f"{result.case}: {result.reason}") for result in missed[:10]]
    who = "every target" if len(group.targets) == len(view.targets) > 3 else ", ".join(group.targets)
    words = [styled(f"{who} ({group.count:,})"), styled(group.sentence, "dim")]
    if others := [cause for cause in group.companions if all(cause != other.name for other in view.groups)]:
        words.append(styled(f"(with {text.listed(others, 2)})", "cyan"))
    return [Text(" ").join(words)]
