"""Users' text made safe to show, and the small pieces of wording that every format shares."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from conformance.results.changes import WrongCell
from conformance.results.parts import Cell
from conformance.results.records import TargetRecord

NAME_LENGTH = 100
"""A target's name is shown whole up to this length. Routes often differ only in their last step."""
_SUSPECT = re.compile(r"[^\n\t -~]")


def visible(text: str) -> str:
    """Spells out control characters, so that none can steer a terminal, break XML or reorder what is shown."""
    return _SUSPECT.sub(lambda found: _spelt(found[0]), text.replace("\r\n", "\n"))


def _spelt(character: str) -> str:
    harmless = character.isprintable() or unicodedata.category(character) == "Zs"
    return character if harmless else repr(character)[1:-1]


def line(text: str, limit: int = 2000) -> str:
    """`visible`, on one line and of bounded length."""
    if text.isprintable():
        return clipped(text.strip(), limit)
    return clipped(re.sub(r"\s*[\n\t]\s*", " ", visible(clipped(text.strip(), 2 * limit))), limit)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], limit: int = 8) -> str:
    """Such as "a, b and 3 more"."""
    items = list(names)
    if len(items) > limit:
        items[limit:] = [f"{len(items) - limit:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def shape(sizes: Sequence[int | None]) -> str:
    return f"[{', '.join('?' if size is None else str(size) for size in sizes)}]"


def number(cell: Cell, digits: int = 6) -> str:
    if not isinstance(cell, float):
        return line(str(cell), 24)
    spelt = f"{cell:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", spelt) if "e" in spelt else spelt


def digits_apart(pairs: Iterable[tuple[Cell, Cell]], least: int = 4) -> int:
    """The fewest significant digits at which no two different numbers of a pair look alike."""
    unequal = [(a, b) for a, b in pairs if a != b]
    return next((n for n in range(least, 17) if all(number(a, n) != number(b, n) for a, b in unequal)), 17)


def numbers_apart(cell: WrongCell, least: int = 4) -> tuple[str, str]:
    """The expected number and the actual one, with enough digits to look different."""
    digits = digits_apart([(cell.expected, cell.actual)], least)
    return number(cell.expected, digits), number(cell.actual, digits)


def setting(target: TargetRecord) -> str:
    """Such as "cpu, eager, opset 19", and for a route the versions of its packages."""
    packages = (f"{name} {version}" for name, version in target.packages.items())
    opset = f"opset {target.opset}" if target.opset else ""
    return ", ".join(filter(None, (target.device, target.mode, opset, *packages)))
