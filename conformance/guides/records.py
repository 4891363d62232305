"""A mapping page: what was declared and what was measured for one pair of APIs."""

from typing import Literal

import msgspec

from conformance.results.records import Row

Headline = Literal["drop_in", "needs_renaming", "needs_other_arguments", "needs_recipe", "no_equivalent"]


class Default(msgspec.Struct, frozen=True):
    name: str
    value: str
    meaning: str
    origin: str
    confirmed: bool | None
    """Whether leaving it out gave what passing it gives, and what it is said to mean. None if no such call ran."""


class Described(msgspec.Struct, frozen=True):
    api: str
    framework: str
    version: str | None
    """None where no installed version has the API."""
    signature: str
    sentence: str
    defaults: list[Default]
    drift: list[str]


class Snippet(msgspec.Struct, frozen=True):
    call: str
    script: str
    printed: str | None
    """None where it does not run to its end."""
    outcome: str = ""
    """What happens instead."""


class Comparison(msgspec.Struct, frozen=True):
    """One input through both APIs."""

    sentence: str
    calls: int
    """How many of the measured calls behaved like this."""
    input: str
    source: Snippet
    target: Snippet


class Page(msgspec.Struct, frozen=True):
    source: str
    target: str
    rows: list[Row]
    headline: Headline
    verified: bool
    """Whether both sides ran."""
    sides: tuple[Described, Described]
    compared: int = 0
    agreed: int = 0
    unspellable: list[str] = []
    """What the source can express and the target cannot."""
    example: Comparison | None = None
    differences: list[Comparison] = []
