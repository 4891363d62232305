"""The phrases that the parts of a mapping page share."""

from collections.abc import Iterable, Sequence
from typing import Any

from conformance.adapters.call import literal
from conformance.adapters.widths import Spelling
from conformance.core.operation import FIRST
from conformance.report import text
from conformance.report.omissions import FLAG_EFFECTS

NO_DIFFERENCE = "-"
LONGEST_CELL = 160
LONGEST_CODE = 135
"""In a cell, where a few words may follow it."""

PLAINER_TRAITS = {"uneven windows": "input sizes that are not multiples of the output size"}


def cell(clauses: Iterable[str], most: int = 3) -> str:
    """As many of the clauses as a table's cell holds, from the first on."""
    kept: list[str] = []
    for clause in dict.fromkeys(filter(None, clauses)):
        if not kept or (len(kept) < most and len("; ".join([*kept, clause])) <= LONGEST_CELL):
            kept.append(clause)
    return text.capitalised("; ".join(kept))


def to_write(code: str, example: int | None, *, is_limited: bool) -> str:
    """The cell for a port. Without `code`, it is too long for one."""
    elsewhere = f"As in example {example}" if example else "Several calls: ask `conformance port`"
    return (code or elsewhere) + (", at some sizes only" if is_limited else "")


def argument(name: str, value: Any) -> str:
    return f"`{name}={literal(value)}`"


def word_is(word: Any, name: str, value: Any, *, same_name: bool) -> str:
    """Such as "`'SAME'` is `pad_mode='same'`"."""
    return f"`{literal(word)}` is " + (f"`{literal(value)}`" if same_name else argument(name, value))


def needs(name: str, companion: tuple[str, Any]) -> str:
    return f"`{name}` needs {argument(*companion)}"


def flag_defaults(neutral: str, does: str, does_not: str) -> str:
    return f"by default {does} {FLAG_EFFECTS[neutral]}, and {does_not} does not"


def defaults(names: tuple[str, str], values: tuple[str, str], labels: tuple[str, str]) -> str:
    second = "" if names[0] == names[1] else f"`{names[1]}` "
    return f"`{names[0]}` defaults to {values[0]} in {labels[0]}, and {second}to {values[1]} in {labels[1]}"


def widths_form(spelling: Spelling) -> str:
    axis = "spatial axis" if spelling.axes == "spatial" else "axis"
    return {
        "int": "one number",
        "symmetric": f"one number for each {axis}",
        "pairs": f"a pair for each {axis}",
        "flat": "one flat list, first axis first",
        "flat_reversed": "one flat list, last axis first",
        "begins_ends": "all the begins, then all the ends",
    }[spelling.order]


def layout_name(layout: str, rank: int) -> str:
    spatial = "DHW"[-(rank - 2) :]
    return f"NC{spatial}" if layout == FIRST else f"N{spatial}C"


def short_name(api: str) -> str:
    return api.replace("::", ".").rpartition(".")[2]


def sizes(shape: Iterable[int]) -> str:
    return " x ".join(map(str, shape))


def device(name: str) -> str:
    return "CPU" if name == "cpu" else "GPU"


def series(clauses: Sequence[str]) -> str:
    """Such as "a, b, and c". The last comma stays, as a clause may hold an "and" of its own."""
    return ", and ".join(filter(None, (", ".join(clauses[:-1]), *clauses[-1:])))


def either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
