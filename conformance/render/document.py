"""A plain document of headings, prose, code and tables, in each of our formats. Backticks in prose mark code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape
from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from conformance.render import html, markdown, text


@dataclass(frozen=True)
class Heading:
    words: str
    level: int = 2


@dataclass(frozen=True)
class Code:
    source: str
    language: str = "python"


@dataclass(frozen=True)
class Link:
    words: str
    page: str
    """A file's name beside this one, without its ending."""


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str | Link]]


Block = str | Heading | Code | Table


def _spans(words: str, plain: Callable[[str], str], code: Callable[[str], str]) -> str:
    parts = text.line(words, 4000).split("`")
    return "".join((code if number % 2 else plain)(part) for number, part in enumerate(parts))


def as_markdown(blocks: Sequence[Block]) -> str:
    def plain(part: str) -> str:
        return " " * part.startswith(" ") + markdown.escape(part) + " " * (part.endswith(" ") and not part.isspace())

    def prose(words: str | Link) -> str:
        if isinstance(words, Link):
            return f"[{prose(words.words)}]({words.page}.md)"
        return "-" if words == "-" else _spans(words, plain, markdown.code)

    def block(one: Block) -> str:
        match one:
            case Heading():
                return f"{'#' * one.level} {prose(one.words)}"
            case Code():
                return markdown.fenced(one.source, one.language)
            case Table():
                return markdown.table([prose(cell) for cell in one.head], ([*map(prose, row)] for row in one.rows))
        return prose(one)

    return "\n\n".join(map(block, blocks)) + "\n"


def as_html(blocks: Sequence[Block]) -> str:
    def prose(words: str | Link) -> Markup:
        if isinstance(words, Link):
            return Markup('<a href="{}.html">{}</a>').format(words.page, prose(words.words))
        return Markup(_spans(words, lambda part: str(escape(part)), lambda part: f"<code>{escape(part)}</code>"))

    title = next(block.words.replace("`", "") for block in blocks if isinstance(block, Heading))
    kinds = [(type(block).__name__, block) for block in blocks]
    return html.environment().get_template("document.html").render(title=title, blocks=kinds, prose=prose)


def print_to(console: Console, blocks: Sequence[Block]) -> None:
    def prose(words: str | Link, style: str = "") -> Text:
        parts = text.line(words.words if isinstance(words, Link) else words, 4000).split("`")
        return Text.assemble(*((part, "cyan" if number % 2 else "") for number, part in enumerate(parts)), style=style)

    for block in blocks:
        match block:
            case Heading():
                console.print(prose(block.words, "bold underline" if block.level < 3 else "bold"))
            case Code():
                console.print(Text(text.visible(block.source)), soft_wrap=True)
            case Table():
                grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                for name in block.head:
                    grid.add_column(prose(name), overflow="fold")
                for row in block.rows:
                    grid.add_row(*map(prose, row))
                console.print(grid)
            case _:
                console.print(prose(block))
        console.print()
