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


Prose = str | Link | Span | tuple[Span, ...]
"""Backticks in a `str` mark code, so words that a user or a framework chose belong in spans."""


@dataclass(frozen=True)
class Heading:
    words: Prose
    level: int = 2


@dataclass(frozen=True)
class Code:
    source: str
    language: str = "python"


@dataclass(frozen=True)
class Table:
    head: Sequence[Prose]
    rows: Sequence[Sequence[Prose]]


@dataclass(frozen=True)
class Notice:
    title: str
    words: str


Block = Prose | Heading | Code | Table | Notice
"""An empty string is left out."""


def quoted(words: str, limit: int = 2000, kind: Literal["text", "code", "sentence"] = "text") -> Span:
    return Span(text.line(words, limit), kind)


def in_brackets(names: Sequence[str], limit: int = 2000) -> tuple[Span, ...]:
    """Such as " (`a`, `b`)", to follow other words; nothing where there is no name."""
    separated = [span for name in names for span in (Span(", "), quoted(name, limit, "code"))][1:]
    return (Span(" ("), *separated, Span(")")) if names else ()


def _spans(prose: Prose) -> Iterator[Span]:
    if isinstance(prose, str | Link):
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
        return f"[{words}]({prose.page}.md)" if isinstance(prose, Link) else words

    def block(one: Block) -> str:
        match one:
            case Heading():
                return f"{'#' * one.level} {line(one.words)}"
            case Code():
                return markdown.fenced(one.source, one.language)
            case Table():
                rows = (map(line, one.head), ["---"] * len(one.head), *(map(line, row) for row in one.rows))
                return "\n".join(f"| {' | '.join(row)} |" for row in rows)
            case Notice():
                return f"> **{line(one.title)}:** {line(one.words)}"
        return line(one)

    return "\n\n".join(filter(None, map(block, blocks))) + "\n"


def as_html(blocks: Sequence[Block]) -> str:
    def line(prose: Prose) -> Markup:
        code = Markup("<code>{}</code>").format
        spell: dict[str, Callable[[str], Markup]] = {"text": escape, "code": code, "sentence": html.prose}
        words = Markup().join(spell[span.kind](span.words) for span in _spans(prose))
        return Markup('<a href="{}.html">{}</a>').format(prose.page, words) if isinstance(prose, Link) else words

    heading = next(block for block in blocks if isinstance(block, Heading))
    title = "".join(span.words for span in _spans(heading.words))
    kinds = [(type(block).__name__, block) for block in blocks if block]
    return html.environment().get_template("document.html").render(title=title, blocks=kinds, prose=line)


def print_to(console: Console, blocks: Sequence[Block]) -> None:
    def line(prose: Prose, style: str = "") -> Text:
        parts = ((span.words, "cyan" if span.kind == "code" else "") for span in _spans(prose))
        return Text.assemble(*parts, style=style)

    for block in filter(None, blocks):
        match block:
            case Heading():
                console.print(line(block.words, "bold underline" if block.level < 3 else "bold"))
            case Code():
                console.print(Text(text.visible(block.source)), soft_wrap=True)
            case Table():
                grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                for name in block.head:
                    grid.add_column(line(name), overflow="fold")
                for row in block.rows:
                    grid.add_row(*map(line, row))
                console.print(grid)
            case Notice():
                console.print(line(f"{block.title}: {block.words}", "bold yellow"))
            case _:
                console.print(line(block))
        console.print()
