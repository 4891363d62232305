"""The one model of what we show: headings, prose, code and tables.

`screen` prints it on a terminal, `markdown` writes it as Markdown, and `web` as a page or a notebook's cell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from conformance.report import text

SpanKind = Literal["text", "code", "sentence"]
Tone = Literal["plain", "good", "warning", "bad", "quiet", "name", "strong"]
"""What a colour would say. The words must say it too: logs and Markdown have no colours."""


@dataclass(frozen=True)
class Span:
    """A piece of a line. A `sentence` is ours but may quote a user, so only its parameters' names are code."""

    words: str
    kind: SpanKind = "text"
    tone: Tone = "plain"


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
    """Never wrapped, so that it can be copied."""

    source: str | Sequence[Span]
    """Spans give its parts their tones."""
    language: str = "python"
    title: str = ""
    """In HTML, code with a title has a button that copies it."""

    @property
    def spans(self) -> list[Span]:
        parts = [Span(self.source)] if isinstance(self.source, str) else self.source
        return [Span(text.visible(span.words), tone=span.tone) for span in parts]

    @property
    def plain(self) -> str:
        return "".join(span.words for span in self.spans)


@dataclass(frozen=True)
class Table:
    head: Sequence[Prose]
    rows: Sequence[Sequence[Prose]]
    minor_columns: int = 0
    """How many of the first columns a phone or a narrow terminal leaves out."""
    label_columns: int = 0
    """If any, the other columns hold figures. These line up on the right, and are never broken."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Prose]


@dataclass(frozen=True)
class Pairs:
    """Labels, each with its words beside it."""

    rows: Sequence[tuple[Prose, Prose]]
    width: int | None = None
    """Of the labels on a terminal, so that several lists line up."""


@dataclass(frozen=True)
class Notice:
    title: str
    words: str


@dataclass(frozen=True)
class Section:
    """Blocks that belong together. A terminal shows them without gaps, under the title if there is one."""

    title: Prose
    blocks: Sequence["Block"]
    level: int = 2
    is_indented: bool = True


@dataclass(frozen=True)
class Fold:
    """Closed until the reader opens it. A terminal shows it under its title."""

    title: str
    blocks: Sequence["Block"]
    on_terminal: Prose = ""
    """If given, a terminal shows only this after the title. It must say how to see the blocks."""


@dataclass(frozen=True)
class Figure:
    """Only HTML shows it, so the words around it must stand without it."""

    svg: Markup
    caption: str


Block = Prose | Heading | Code | Table | Bullets | Pairs | Notice | Section | Fold | Figure
"""An empty string is left out."""


def quoted(words: str, limit: int = 2000, kind: SpanKind = "text") -> Span:
    return Span(text.line(words, limit), kind)


def toned(words: str, tone: Tone, limit: int = 2000) -> Span:
    return Span(text.line(words, limit), tone=tone)


def spaced(*spans: Span) -> tuple[Span, ...]:
    """One line of those that have words."""
    return tuple(part for span in spans if span.words for part in (Span(" "), span))[1:]


def in_brackets(names: Sequence[str], limit: int = 2000) -> tuple[Span, ...]:
    """Such as " (`a`, `b`)", to follow other words; nothing where there is no name."""
    separated = [span for name in names for span in (Span(", "), quoted(name, limit, "code"))][1:]
    return (Span(" ("), *separated, Span(")")) if names else ()


def together(*blocks: Block) -> Block:
    return Section("", blocks, is_indented=False) if any(blocks) else ""


def labelled(lines: Sequence[tuple[str, str]], best: Sequence[str] = ()) -> Code:
    """Lines of code in a column beside their labels. Those labelled as one of `best` are the ones to write."""
    shown = [(text.line(label, text.NAME_LENGTH), text.line(words)) for label, words in lines]
    width = max(len(label) for label, _ in shown)
    rows = (Span(f"{label:{width}}  {words}\n", tone="good" if label in best else "plain") for label, words in shown)
    return Code(list(rows), "text")


def spans_of(prose: Prose) -> Iterator[Span]:
    if isinstance(prose, str | Link | Strong):
        parts = text.line(prose if isinstance(prose, str) else prose.words, 4000).split("`")
        yield from (Span(part, "code" if number % 2 else "text") for number, part in enumerate(parts))
    else:
        yield from prose if isinstance(prose, tuple) else [prose]


def plain(prose: Prose) -> str:
    return "".join(span.words for span in spans_of(prose))


def flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    """For the forms that do not indent: each section as a heading and its blocks. Empty blocks are left out."""
    for block in filter(None, blocks):
        if isinstance(block, Section):
            yield from [Heading(block.title, block.level)] if block.title else []
            yield from flattened(block.blocks)
        else:
            yield block
