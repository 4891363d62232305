"""A document of headings, prose, code and tables, and how it is written on a terminal, as Markdown and as HTML."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup, escape
from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from conformance.render import html, markdown, text


@dataclass(frozen=True)
class Span:
    """A piece of a line. A `sentence` is ours but may quote a user, so only its parameters' names are code."""

    words: str
    kind: Literal["text", "code", "sentence"] = "text"


@dataclass(frozen=True)
class Link:
    words: str
    page: str
    """A file's name beside this one, without its ending."""


@dataclass(frozen=True)
class Strong:
    words: str


Prose = str | Link | Strong | Span | tuple[Span, ...]
"""Backticks in a `str` mark code, so words that a user or a framework chose belong in spans."""


@dataclass(frozen=True)
class Heading:
    words: Prose
    level: int = 2


@dataclass(frozen=True)
class Code:
    source: str
    language: str = "python"
    title: str = ""
    """In HTML, code with a title has a button that copies it."""


@dataclass(frozen=True)
class Table:
    head: Sequence[Prose]
    rows: Sequence[Sequence[Prose]]
    minor_columns: int = 0
    """How many of the first columns a phone or a narrow terminal leaves out."""
    stacks: bool = False
    """On a phone, each row becomes a few lines, with each cell under its column's name."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Prose]


@dataclass(frozen=True)
class Notice:
    title: str
    words: str


@dataclass(frozen=True)
class Fold:
    """Closed until the reader opens it. A terminal shows it under its title."""

    title: str
    blocks: Sequence["Block"]


Block = Prose | Heading | Code | Table | Bullets | Notice | Fold
"""An empty string is left out."""

_WIDE_TERMINAL = 120


def quoted(words: str, limit: int = 2000, kind: Literal["text", "code", "sentence"] = "text") -> Span:
    return Span(text.line(words, limit), kind)


def in_brackets(names: Sequence[str], limit: int = 2000) -> tuple[Span, ...]:
    """Such as " (`a`, `b`)", to follow other words; nothing where there is no name."""
    separated = [span for name in names for span in (Span(", "), quoted(name, limit, "code"))][1:]
    return (Span(" ("), *separated, Span(")")) if names else ()


def _spans(prose: Prose) -> Iterator[Span]:
    if isinstance(prose, str | Link | Strong):
        parts = text.line(prose if isinstance(prose, str) else prose.words, 4000).split("`")
        yield from (Span(part, "code" if number % 2 else "text") for number, part in enumerate(parts))
    else:
        yield from prose if isinstance(prose, tuple) else [prose]


def as_markdown(blocks: Sequence[Block]) -> str:
    def spaced(words: str) -> str:
        """Escaping strips the spaces that part a span from its neighbours."""
        before, after = words.startswith(" "), words.endswith(" ") and not words.isspace()
        return f"{' ' if before else ''}{markdown.escape(words)}{' ' if after else ''}"

    def line(prose: Prose) -> str:
        if prose == "-":
            return "-"
        spell: dict[str, Callable[[str], str]] = {"text": spaced, "code": markdown.code, "sentence": markdown.prose}
        words = "".join(spell[span.kind](span.words) for span in _spans(prose))
        if isinstance(prose, Link):
            return f"[{words}]({prose.page}.md)"
        return f"**{words}**" if isinstance(prose, Strong) else words

    def block(one: Block) -> str:
        match one:
            case Heading():
                return f"{'#' * one.level} {line(one.words)}"
            case Code():
                return markdown.fenced(one.source, one.language)
            case Table():
                rows = (map(line, one.head), ["---"] * len(one.head), *(map(line, row) for row in one.rows))
                return "\n".join(f"| {' | '.join(row)} |" for row in rows)
            case Bullets():
                return "\n".join(f"- {line(item)}" for item in one.items)
            case Fold():
                summary = escape(text.line(one.title))
                return f"<details>\n<summary>{summary}</summary>\n\n{as_markdown(one.blocks)}\n</details>"
            case Notice():
                return f"> **{line(one.title)}:** {line(one.words)}"
        return line(one)

    return "\n\n".join(filter(None, map(block, blocks))) + "\n"


def as_html(blocks: Sequence[Block]) -> str:
    def line(prose: Prose) -> Markup:
        code = Markup("<code>{}</code>").format
        spell: dict[str, Callable[[str], Markup]] = {"text": escape, "code": code, "sentence": html.prose}
        words = Markup().join(spell[span.kind](span.words) for span in _spans(prose))
        if isinstance(prose, Link):
            return Markup('<a href="{}.html">{}</a>').format(prose.page, words)
        return Markup("<strong>{}</strong>").format(words) if isinstance(prose, Strong) else words

    def plain(prose: Prose) -> str:
        return "".join(span.words for span in _spans(prose))

    title = next(plain(block.words) for block in blocks if isinstance(block, Heading))
    template = html.environment().get_template("document.html")
    return template.render(title=title, blocks=blocks, kind=lambda block: type(block).__name__, prose=line, plain=plain)


def print_to(console: Console, blocks: Sequence[Block]) -> None:
    def line(prose: Prose, style: str = "") -> Text:
        parts = ((span.words, "cyan" if span.kind == "code" else "") for span in _spans(prose))
        return Text.assemble(*parts, style="bold" if isinstance(prose, Strong) else style)

    for block in filter(None, blocks):
        match block:
            case Heading():
                console.print(line(block.words, "bold underline" if block.level < 3 else "bold"))
            case Code():
                console.print(Text(text.visible(block.source)), soft_wrap=True)
            case Table():
                grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                first = block.minor_columns if console.width < _WIDE_TERMINAL else 0
                for name in block.head[first:]:
                    grid.add_column(line(name), overflow="fold")
                for row in block.rows:
                    grid.add_row(*map(line, row[first:]))
                console.print(grid)
            case Bullets():
                grid = Grid.grid(padding=(0, 1))
                grid.add_column()
                grid.add_column(overflow="fold")
                for item in block.items:
                    grid.add_row("-", line(item))
                console.print(grid)
            case Fold():
                print_to(console, [Heading(block.title), *block.blocks])
                continue
            case Notice():
                console.print(line(f"{block.title}: {block.words}", "bold yellow"))
            case _:
                console.print(line(block))
        console.print()
