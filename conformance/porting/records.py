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
    needs: list[str] = []
    """Arguments that the port adds and this call lacks, such as `count_include_pad=False`."""


class Shorter(msgspec.Struct, frozen=True):
    """Plainer code, which fails only on inputs that are about as small as a window."""

    code: str
    api: str
    holds_for: str


class Port(msgspec.Struct, frozen=True, kw_only=True):
    code: str
    """Holds its imports and defines `ported(x)`, `ported(x, w)` or `ported(x, indices)`. Empty if nothing was found."""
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
    holds_for: str
    """`all`, or a sentence with the sizes that the code is limited to."""
    holds_at: list[list[int]] = []
    fails_at: list[list[int]] = []
    """The input shapes that were tried, the given one first."""
    shorter: Shorter | None = None
    weights: str = ""
    """How a convolution's weights are rearranged."""
    conventions: list[str] = []
    """The source's departures from the definition, which the code reproduces."""
    still_differs: list[str] = []
    settings: list[str] = []
    """Where an answer depends on an environment variable or a warm-up, which the code leaves out."""
    traps: list[Trap] = []
    notes: list[str] = []
