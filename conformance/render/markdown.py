"""Markdown that keeps text as text."""

import re

from conformance.operators import PARAMS
from conformance.render import text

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
