"""Printing to a terminal or a CI log. Everything printed is a `Text`, so rich never reads markup in it."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from conformance.render import text

_SECONDS_BETWEEN_LINES = 30


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit with 1, which here means that a check failed.
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """Prints text as it is. A log or a pipe gets more width than rich would assume."""
    plain = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = max(plain.width, 120)
    return plain


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each name on standard error; in a log, a line as each one completes, and now and then before."""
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
            elif done == total or time.monotonic() > next_line[name]:
                next_line.pop(name, None)
                errors.print(f"{text.line(name)}: {done} of {total} done")

        yield advance


def styled(words: str, style: str = "") -> Text:
    return Text(text.line(words), style)


def put(console: Console, content: RenderableType, indent: int = 0) -> None:
    """Without the trailing spaces that rich pads lines with."""
    for segments in console.render_lines(Padding(content, (0, 0, 0, indent)), pad=False):
        row = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        row.rstrip()
        console.print(row, soft_wrap=True)


def verbatim(console: Console, lines: str, style: str = "") -> None:
    """Never wrapped, so that it can be copied."""
    console.print(Text(text.visible(lines), style), soft_wrap=True)


def put_pairs(console: Console, pairs: Iterable[tuple[Text, Text]], width: int | None = None, style: str = "") -> None:
    """Indented: labels of that width and style, and beside each its text, folded to fit."""
    table = Table.grid(Column(width=width, style=style, no_wrap=True), Column(overflow="fold"), padding=(0, 0, 0, 2))
    for pair in pairs:
        table.add_row(*pair)
    put(console, table, indent=2)
