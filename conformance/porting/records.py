"""What `conformance port` finds. `--format json` prints it, so keys may be added but never renamed or removed."""

from typing import Literal

import msgspec


class Trap(msgspec.Struct, frozen=True):
    """A translation that looks right and is not."""

    call: str
    why: str
    effect: str
    fails_at: list[list[int]]
    holds_at: list[list[int]]


class Port(msgspec.Struct, frozen=True, kw_only=True):
    code: str
    """Holds its imports and defines `ported(x)`. Where it is not verified it follows the definition, or is empty."""
    verified: bool
    verified_against: Literal["framework", "reference"]
    reason: str = ""
    """Why it is not verified."""
    call: str
    source: str
    target: str
    """Each a framework's name with its version."""
    api: str = ""
    """The target's API, or `recipe:NAME`."""
    shape: list[int]
    dtype: str
    holds_at: list[list[int]] = []
    fails_at: list[list[int]] = []
    """The input shapes that were tried, the given one first."""
    conventions: list[str] = []
    """The source's departures from the definition, which the code reproduces."""
    still_differs: list[str] = []
    traps: list[Trap] = []
    notes: list[str] = []
