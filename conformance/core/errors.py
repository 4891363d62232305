"""The three ways in which things go wrong, and how a message offers a way out."""

import difflib
import re
from collections.abc import Iterable


class InvalidCase(ValueError):
    """The operation has no answer under the definition."""


class BadInput(Exception):
    """The user's files or arguments are wrong, and nothing was run (exit 2)."""


class RunError(Exception):
    """The run could not be completed (exit 3)."""


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence to append to a message about a mistyped word; empty when nothing is close."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(str(word).casefold()[:200], by_folded, n=1)
    return f' Did you mean "{by_folded[close[0]]}"?' if close else ""


def error_kind(words: str, limit: int = 300) -> str:
    """The start of an error's words without its numbers, so that refusals of one kind compare equal."""
    return re.sub(r"0x[0-9a-f]+|[-0-9.,\[\]() ]+", " ", words)[:limit]
