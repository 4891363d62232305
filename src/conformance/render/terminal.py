"""Summaries for a terminal or a CI log. Everything printed is a `Text`, so rich never reads markup in it."""

from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from conformance.render import grids, overview, text, upgrade
from conformance.render.overview import Overview, Tally, Weight
from conformance.results.records import Example
from conformance.results.store import REFERENCE, Results

_MAX_GROUPS = 14
_KIND_STYLES = {"regressed": "red", "missing": "red", "fixed": "green", "noted": "dim"}


def _text(words: str, style: str = "") -> Text:
    return Text(text.line(words), style)


def _print(console: Console, content: RenderableType, indent: int = 0) -> None:
    """Without the trailing spaces that rich pads lines with."""
    for segments in console.render_lines(Padding(content, (0, 0, 0, indent)), pad=False):
        row = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        row.rstrip()
        console.print(row, soft_wrap=True)


def _verbatim(console: Console, lines: str, style: str = "") -> None:
    """Never wrapped, so that it can be copied."""
    console.print(Text(text.visible(lines), style), soft_wrap=True)


def summary(results: Results, console: Console) -> None:
    if upgrade.applies(results):
        changes(results, console)
        return
    view = overview.arrange(results)
    _print(console, Text.assemble(_text(view.headline, "bold"), (f" ({overview.extent(results)})", "dim")))
    _warn(results, console)
    if view.ops:
        console.print()
        _matrix(view, results, console)
    _causes(view, console)


def _warn(results: Results, console: Console) -> None:
    if reason := overview.shortfall(results):
        _print(console, _text(f"Unfinished: {reason}.", "bold yellow"))


def _score(tally: Tally, via: str) -> Text:
    verdicts = getattr(tally, via)
    missed = {verdict for verdict, count in verdicts.items() if count} - set(overview.PASSING)
    style = "dim" if not tally.tried(via) else "green" if not missed else "yellow" if missed == {"rejected"} else "red"
    return Text(tally.score(via) or "-", style)


def _matrix(view: Overview, results: Results, console: Console) -> None:
    labels = [Text(""), Text(""), *map(_text, view.ops), Text("by recipe", "dim"), Text("unsupported", "dim")]
    columns = [
        [
            Text(text.line(name, 24), "bold"),
            Text(
                text.line(results.targets[name].version.partition("+")[0], 14) if name in results.targets else "", "dim"
            ),
            *(_score(view.tallies[op, name], "direct") for op in view.ops),
            _score(view.totals[name], "recipe"),
            Text(str(view.totals[name].unsupported or "-"), "dim"),
        ]
        for name in view.targets
    ]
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
        _print(console, table)
    _print(console, Text("Matches out of the calls made; operators count direct calls only.", "dim"))


def _width(column: list[Text]) -> int:
    return max(cell_len(cell.plain) for cell in column)


def _causes(view: Overview, console: Console) -> None:
    # Every weight gets its turn, so that a long list of one kind cannot hide a crash.
    turns = {
        id(group): place / (3 if weight <= Weight.ERRATIC else 1)
        for weight, groups in groupby(view.groups, lambda group: group.weight)
        for place, group in enumerate(groups)
    }
    shown = sorted(turns, key=turns.__getitem__)[:_MAX_GROUPS]
    names = {group.name for group in view.groups}
    width = max((cell_len(text.line(group.name, 32)) for group in view.groups if id(group) in shown), default=0)
    for weight, members in groupby(view.groups, lambda group: group.weight):
        groups = list(members)
        console.print()
        _print(console, Text(weight.heading, "bold red" if weight <= Weight.ERRATIC else "bold"))
        table = Table.grid(padding=(0, 0, 0, 2))
        table.add_column(width=width, no_wrap=True)
        table.add_column(overflow="fold")
        for group in (group for group in groups if id(group) in shown):
            if weight == Weight.EXPECTATION:
                for result in [result for difference in group.differences for result in difference.results][:10]:
                    table.add_row(_text(group.name, "cyan"), _text(f"{result.case}: {result.reason}"))
                continue
            everyone = len(group.targets) == len(view.targets) > 3
            who = _text(f"{'every target' if everyone else ', '.join(group.targets)} ({group.count:,})")
            words = [who, _text(group.sentence, "dim")]
            if others := [cause for cause in group.companions if cause not in names]:
                words.append(_text(f"(with {text.listed(others, 2)})", "cyan"))
            table.add_row(_text(group.name, "cyan"), Text(" ").join(words))
        _print(console, table, 2)
        if hidden := [group.name for group in groups if id(group) not in shown]:
            _print(console, _text(f"also {text.listed(hidden, 4)}", "dim"), 2)
    if view.targets == [REFERENCE]:
        console.print()
        _print(console, Text("No framework was compared. `conformance doctor` says how to install one.", "dim"))


def changes(results: Results, console: Console) -> None:
    style = "bold green" if upgrade.passes(results) else "bold red"
    kinds = f" ({upgrade.kinds(results)})" if results.changes else ""
    _print(console, Text.assemble(_text(upgrade.headline(results), style), (kinds, "dim")))
    _warn(results, console)
    groups = upgrade.groups(results)
    for group in groups[:_MAX_GROUPS]:
        first = group.first
        causes = _text(f"({', '.join(first.causes)})", "cyan") if first.causes else Text()
        title = _text(f"{first.target}: {group.sentence}" if first.target else group.sentence)
        console.print()
        _print(
            console,
            Text(" ").join([Text(group.label, f"bold {_KIND_STYLES.get(first.kind, 'yellow')}"), title, causes]),
        )
        table = Table.grid(padding=(0, 0, 0, 2))
        table.add_column(style="dim", no_wrap=True)
        table.add_column(overflow="fold")
        rows = {"in": " on ".join(filter(None, (first.case, first.api)))}
        if first.kind != "noted" or not first.case:
            rows |= {"old": first.old, "new": first.new, "reference": first.reference, "reason": first.comment}
        rows["also in"] = text.listed(group.places[1:], 4)
        for label, value in rows.items():
            if value:
                table.add_row(Text(label), Text(text.line(value, 400)))
        if table.row_count:
            _print(console, table, 2)
    if rest := sum(len(group.changes) for group in groups[_MAX_GROUPS:]):
        console.print()
        _print(console, Text(f"The report has {text.counted(rest, 'more change')}.", "dim"))


def example(example: Example, causes: Sequence[str], console: Console) -> None:
    """One call in full: what went in, what came out, why, and a script that shows it again."""
    _verbatim(console, example.call, "bold")
    if example.case.invalid:
        _print(console, _text(f"The case is invalid: {example.case.invalid}"), 2)
    contrast = grids.contrast(example)
    if causes or contrast or example.wrong:
        names = _text(f" ({', '.join(causes)})", "cyan") if causes else Text()
        why = text.capitalised(overview.sentence("differs", list(causes)))
        _print(console, Text.assemble(_text(why, "red"), " ", names), 2)
    if example.reason:
        _print(console, Text(text.visible(text.clipped(example.reason, 2000))), 2)
    planes = grids.input_planes(example)
    _tensor(console, f"input {grids.described(example.input)}", planes, 6, "[]")
    if caption := grids.caption(example):
        boxes = [box for plane in planes for box in plane.boxes]
        keys = ["[ ] window"] if any(box.marked for box in boxes) else []
        keys += [
            f"{sign} {place}"
            for sign, place in ((".", "padding"), ("~", "beyond"))
            if any(b.place == place for b in boxes)
        ]
        _print(console, Text.assemble(_text(caption), ("  " + "  ".join(keys), "dim")), 2)
    compared = {comparison.of: comparison for comparison in grids.comparisons(example)}
    for side, tensor in (("expected", example.expected), ("actual", example.actual)):
        if tensor:
            values, indices = compared.get("values"), compared.get("indices")
            title = f"{side} {grids.described(tensor)}"
            _tensor(console, title, getattr(values, side, []), max(6, values.digits if values else 0), "<>")
            if indices:
                _tensor(console, f"{side} indices", getattr(indices, side), 6, "<>")
    for cell in grids.wrong_cells(example)[:1]:
        digits = text.digits_apart([(cell.expected, cell.actual)], 6)
        numbers = f"expected {text.number(cell.expected, digits)}, got {text.number(cell.actual, digits)}"
        console.print()
        _print(console, _text(f"First differing cell: {cell.of}{text.shape(cell.at)}, {numbers}"))
    if example.script:
        console.print()
        _print(console, Text("# To reproduce it:", "dim"))
        _verbatim(console, example.script.rstrip())


def _tensor(console: Console, title: str, planes: list[grids.Plane], digits: int, marks: str) -> None:
    console.print()
    _print(console, _text(title, "bold"))
    for plane in planes:
        if plane.label:
            _print(console, _text(plane.label, "dim"), 2)
        for row in grids.drawn(plane, digits, marks):
            drawn = Text(f"  {row}")
            drawn.highlight_regex(r"\[.*?\]", "bold cyan")
            drawn.highlight_regex(r"<.*?>", "bold red")
            console.print(drawn, soft_wrap=True)
