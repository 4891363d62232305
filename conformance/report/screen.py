"""Documents and progress on a terminal or in a CI log. Rich is never given markup to read."""

import contextlib
import io
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from conformance.report import text
from conformance.report.document import (
    Block,
    Bullets,
    Code,
    Figure,
    Fold,
    Heading,
    Notice,
    Pairs,
    Prose,
    Section,
    Strong,
    Table,
    Tone,
    quoted,
    spans_of,
)

_SECONDS_BETWEEN_LINES, _QUICK_SECONDS = 30, 10
_WIDE = 120
"""Columns. A log or a string gets this many, and a narrower terminal loses a table's minor columns."""
_STYLES: dict[Tone, str] = {
    "plain": "",
    "good": "green",
    "warning": "yellow",
    "bad": "red",
    "quiet": "dim",
    "name": "cyan",
    "strong": "bold",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit with 1, which here means that a check failed.
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """Prints text as it is. A log or a pipe gets more width than rich would assume."""
    plain = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = max(plain.width, _WIDE)
    return plain


@contextlib.contextmanager
def progress_bars(*, quiet_when_quick: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each name on standard error; in a log, a line as each one completes, and now and then before.

    With `quiet_when_quick`, a log gets no line in the first seconds.
    """
    quiet_until = time.monotonic() + _QUICK_SECONDS * quiet_when_quick
    next_line = defaultdict[str, float](lambda: time.monotonic() + _SECONDS_BETWEEN_LINES)
    errors, tasks, lock = console(stderr=True), dict[str, TaskID](), threading.Lock()
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bars:

        def advance(name: str, done: int, total: int) -> None:
            if not bars.disable:
                with lock:
                    if name not in tasks:
                        tasks[name] = bars.add_task(text.line(name), total=total)
                    bars.update(tasks[name], completed=done, total=total)
            elif (done == total or time.monotonic() > next_line[name]) and time.monotonic() >= quiet_until:
                next_line.pop(name, None)
                errors.print(f"{text.line(name)}: {done} of {total} done")

        yield advance


def show(blocks: Sequence[Block]) -> None:
    print_to(console(), blocks)


def as_text(blocks: Sequence[Block]) -> str:
    """What a terminal without colours would show."""
    file = io.StringIO()
    print_to(Console(file=file, width=_WIDE, color_system=None, force_jupyter=False), blocks)
    return file.getvalue().rstrip("\n")


def print_to(console: Console, blocks: Sequence[Block]) -> None:
    for number, block in enumerate(filter(None, blocks)):
        if number:
            console.print()
        _print(console, block, indent=0)


def _print(console: Console, block: Block, indent: int) -> None:
    match block:
        case Heading():
            _put(console, _line(block.words, "bold underline" if block.level in (2, 3) else "bold"), indent)
        case Code():
            code = Text.assemble(*((span.words, _STYLES[span.tone]) for span in block.spans))
            for line in code.split("\n"):
                console.print(Text(" " * indent if line else "") + line, soft_wrap=True)
        case Table():
            for grid in _figures(block, console.width - indent) if block.label_columns else [_prose(block, console)]:
                _put(console, grid, indent)
        case Bullets():
            _put(console, _beside(Pairs([("-", item) for item in block.items]), gap=1), indent)
        case Pairs():
            _put(console, _beside(block, gap=2), indent)
        case Section():
            if block.title:
                _put(console, _line(block.title, "" if indent else "bold"), indent)
            for inner in filter(None, block.blocks):
                _print(console, inner, indent + 2 * block.is_indented)
        case Fold() if block.on_terminal:
            _put(console, Text(" ").join([_line(quoted(block.title)), _line(block.on_terminal)]), indent)
        case Fold():
            print_to(console, [Heading(block.title), *block.blocks])
        case Figure():
            pass
        case Notice():
            _put(console, _line(quoted(f"{block.title}: {block.words}"), "bold yellow"), indent)
        case _:
            _put(console, _line(block), indent)


def _line(prose: Prose, style: str = "") -> Text:
    parts = ((span.words, _STYLES["name" if span.kind == "code" else span.tone]) for span in spans_of(prose))
    return Text.assemble(*parts, style="bold" if isinstance(prose, Strong) else style)


def _put(console: Console, content: RenderableType, indent: int) -> None:
    """Without the trailing spaces that rich pads lines with."""
    for segments in console.render_lines(Padding(content, (0, 0, 0, indent)), pad=False):
        row = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        row.rstrip()
        console.print(row, soft_wrap=True)


def _beside(pairs: Pairs, gap: int) -> Grid:
    grid = Grid.grid(Column(width=pairs.width, no_wrap=True), Column(overflow="fold"), padding=(0, 0, 0, gap))
    for pair in pairs.rows:
        grid.add_row(*map(_line, pair))
    return grid


def _prose(table: Table, console: Console) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    first = table.minor_columns if console.width < _WIDE else 0
    for name in table.head[first:]:
        grid.add_column(_line(name), overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_line, row[first:]))
    return grid


def _figures(table: Table, width: int) -> Iterator[Grid]:
    """Columns that do not fit the width go into a further table, with the labels again."""

    def room(columns: Sequence[Sequence[Text]]) -> int:
        return sum(2 + max(cell.cell_len for cell in column) for column in columns) - 2

    rows = [[_line(name, "bold") for name in table.head], *(list(map(_line, row)) for row in table.rows)]
    columns = list(zip(*rows, strict=True))
    labels, figures = columns[: table.label_columns], columns[table.label_columns :]
    while figures:
        shown = [figures.pop(0)]
        while figures and room([*labels, *shown, figures[0]]) <= width:
            shown.append(figures.pop(0))
        kinds = [*(Column(no_wrap=True) for _ in labels), *(Column(justify="right", no_wrap=True) for _ in shown)]
        grid = Grid.grid(*kinds, padding=(0, 0, 0, 2))
        for row in zip(*labels, *shown, strict=True):
            grid.add_row(*row)
        yield grid
