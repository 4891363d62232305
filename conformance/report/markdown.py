"""Documents as Markdown, in which text stays text."""

import re
from collections.abc import Callable, Sequence

import markupsafe

from conformance.operators import PARAMS
from conformance.report import text
from conformance.report.document import (
    Block,
    Bullets,
    Code,
    Figure,
    Fold,
    Heading,
    Link,
    Notice,
    Pairs,
    Prose,
    Section,
    Strong,
    Table,
    flattened,
    spans_of,
)

_MARKUP = re.compile(
    r"[\\`*|~$#]|^\[|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\."
)
_TERM = re.compile(rf"\\`({'|'.join([*PARAMS, *PARAMS['padding'].words])})\\`")


def escape(words: str, limit: int = 2000) -> str:
    """Text that stays text, on one line, in a paragraph or a table cell."""
    safe = _MARKUP.sub(r"\\\g<0>", text.line(words, limit))
    return safe.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def code(words: str, limit: int = 2000) -> str:
    """A code span, or plain text where a table cell could not hold the span."""
    words = text.line(words, limit)
    return f"`{words}`" if words and not re.search(r"[`|<]", words) else escape(words)


def fenced(source: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", source))])
    return f"{fence}{language}\n{text.visible(source).rstrip()}\n{fence}"


def prose(words: str) -> str:
    """A sentence in which backticks may mark a parameter or a kind of padding."""
    return _TERM.sub(r"`\1`", escape(words))


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, flattened(blocks)))) + "\n"


def _block(block: Block) -> str:
    assert not isinstance(block, Section)
    match block:
        case Heading():
            return f"{'#' * block.level} {_line(block.words)}"
        case Code():
            return fenced(block.plain, block.language)
        case Table():
            return _table(block)
        case Bullets():
            return "\n".join(f"- {_line(item)}" for item in block.items)
        case Pairs():
            return "\n".join(f"- {_line(label)}: {_line(words)}" for label, words in block.rows)
        case Fold():
            summary = markupsafe.escape(text.line(block.title))
            return f"<details>\n<summary>{summary}</summary>\n\n{as_markdown(block.blocks)}\n</details>"
        case Figure():
            return ""
        case Notice():
            return f"> **{_line(block.title)}:** {_line(block.words)}"
    return _line(block)


def _table(table: Table) -> str:
    """One of figures is padded, so that it reads as well where nothing renders it."""
    rows, rule = [list(map(_line, row)) for row in (table.head, *table.rows)], ["---"] * len(table.head)
    if labels := table.label_columns:
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rule = ["-" * (width - 1) + ("-" if place < labels else ":") for place, width in enumerate(widths)]
        rows = [[f"{cell:{'<' if i < labels else '>'}{widths[i]}}" for i, cell in enumerate(row)] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def _line(words: Prose) -> str:
    if words == "-":
        return "-"
    spell: dict[str, Callable[[str], str]] = {"text": _with_its_spaces, "code": code, "sentence": prose}
    line = "".join(spell[span.kind](span.words) for span in spans_of(words))
    if isinstance(words, Link):
        return f"[{line}]({words.page}.md)"
    return f"**{line}**" if isinstance(words, Strong) else line


def _with_its_spaces(words: str) -> str:
    """Escaping strips the spaces that part a span from its neighbours."""
    before, after = words.startswith(" "), words.endswith(" ") and not words.isspace()
    return f"{' ' if before else ''}{escape(words)}{' ' if after else ''}"
