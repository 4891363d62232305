"""What `conformance port` finds. `--format json` prints it, so keys may be added but never renamed or removed."""

from collections.abc import Sequence
from typing import Literal

import msgspec

Obvious = Literal["right", "wrong", "none"]
Gradient = Literal["agrees", "differs", "unchecked"]


class Trap(msgspec.Struct, frozen=True):
    """A translation that looks right and is not."""

    call: str
    why: str
    effect: str
    fails_at: list[list[int]]
    holds_at: list[list[int]]
    needs: list[str] = []
    """Arguments that the port adds and this call lacks, such as `count_include_pad=False`."""
    refused: bool = False
    """Whether it raises an error. Otherwise it is wrong silently."""
    is_of_bias: bool = False
    """Whether all that is wrong is that it has a bias and the source none, or the reverse."""


class Shorter(msgspec.Struct, frozen=True):
    """Plainer code, which fails only on inputs that are about as small as a window."""

    code: str
    api: str
    holds_for: str
    steps: list[str] = []


class PortRecord(msgspec.Struct, frozen=True, kw_only=True):
    code: str
    """Holds its imports and defines `ported(x)`, `ported(x, w)` or `ported(x, indices)`. Empty if nothing was found."""
    layer: str = ""
    """Holds its imports and defines `ported_layer()`, for a layer or a graph. `code` then uses that."""
    steps: list[str] = []
    """The statements that do the work, or the one layer that does it."""
    changes: list[str] = []
    """Why arguments were added, changed or dropped."""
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
    source_erratic_at: list[list[int]] = []
    """The shapes at which the source gives garbage, as when it reads beside its input. `holds_for` leaves them out."""
    shorter: Shorter | None = None
    weights: str = ""
    """How a convolution's weights are rearranged."""
    conventions: list[str] = []
    """The source's departures from the definition, which the code reproduces."""
    gradient: Gradient = "unchecked"
    """By the input, and by any weights and bias."""
    gradient_note: str = ""
    """Where it agrees, how it differs, or why it was not checked. A difference is in `still_differs` too."""
    still_differs: list[str] = []
    differs_with: list[str] = []
    """The kinds of special input that `still_differs` speaks of, such as `NaN`."""
    settings: list[str] = []
    """Where an answer depends on an environment variable or a warm-up, and what the code does about it."""
    obvious: Obvious = "none"
    """Whether the translations that people try first are right. `none` where the target invites none."""
    traps: list[Trap] = []
    notes: list[str] = []


class CasePort(PortRecord, frozen=True, kw_only=True):
    """The port of one case of a file."""

    case: str
    origin: list[str]
    """Where the user's program or model makes the call."""
    layers: list[str]
    """The names in the model of the layers that the case stands for."""

    lacks: str = ""
    """What the model's layer does beside the call that was ported."""

    @property
    def is_usable(self) -> bool:
        """Whether there is a verified layer for its call."""
        return self.verified and bool(self.layer)


class ModelPortRecord(msgspec.Struct, frozen=True):
    ports: list[CasePort]
    """In the file's order."""
    module: str
    """Source with a function that builds each layer."""
    left_out: list[str] = []
    """As the case file says."""

    @property
    def verified(self) -> bool:
        """Whether the ports do all that the model's layers of our kinds do."""
        return is_whole_model(self.ports, self.left_out)


def is_whole_model(ports: Sequence[CasePort], left_out: Sequence[str]) -> bool:
    return all(port.is_usable for port in ports) and not gaps_of(ports, left_out)


def gaps_of(ports: Sequence[CasePort], left_out: Sequence[str]) -> list[str]:
    """A phrase for layers that the case file left out, and one for usable ports that do only a part of their layer."""
    gaps = ["some of its layers are left out"] if left_out else []
    if incomplete := sum(bool(port.lacks) for port in ports if port.is_usable):
        gaps.append(f"{incomplete:,} {'layer lacks' if incomplete == 1 else 'layers lack'} a part that you must add")
    return gaps
