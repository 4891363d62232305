"""Printing to a terminal or a CI log. Everything printed is a `Text`, so rich never reads markup in it."""

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from conformance.render import text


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
