"""A mapping page. `--format json` prints it, so keys may be added but never renamed or removed.

In every sentence, backticks mark code.
"""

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


class Described(msgspec.Struct, frozen=True, kw_only=True):
    """One of the two APIs."""

    api: str
    framework: str
    version: str | None
    """None where no installed version has the API."""
    device: str
    signature: str
    sentence: str
    inputs: list[str]
    """The parameters of a layer's second call."""
    defaults: list[Default]
    drift: list[str]
    prelude: str
    """The imports and definitions with which its scripts begin."""
    faults: list[str]
    """Of the installation, which a reader of the examples would meet too."""


class Advice(msgspec.Struct, frozen=True, kw_only=True):
    """A row of "You wrote / Write / Why"."""

    wrote: str
    write: str
    why: str
    call: str
    """The source's call in full."""
    shape: list[int]
    code: str
    """Holds its imports and defines `ported`. Empty where no port was found."""
    holds_for: str
    """As for a port, among the sizes that a usual window fits."""
    reason: str = ""
    """Why no port could be verified, where the source gives no numbers to hold one against."""
    topics: list[str]
    """What sets the two calls apart. Nothing, where the same arguments serve."""
    example: int | None = None
    """Counted from 1."""
    is_in_example: bool = False
    """Whether the port is too long for `write`, which points to the example."""
    kinds: list[str] = []
    """The topics, in words that are the same on every page."""
    outline: list[str] = []
    """The call and its port without their numbers: the same for the 1-D, 2-D and 3-D forms of an API."""


class PageRow(Row, frozen=True, omit_defaults=False):
    """A row of the table of parameters, with what running the two APIs added to it."""

    kinds: list[str]
    examples: list[int]
    """The numbers of those that show its differences."""
    displaced_by: str = ""
    """The target's other parameter that stands in this one's place."""


class Snippet(msgspec.Struct, frozen=True, kw_only=True):
    call: str
    script: str
    """Stands alone. What each `print` gave follows it as comments."""
    printed: str | None
    outcome: str = ""
    """What the mistaken call does in place of giving an answer."""


class PageExample(msgspec.Struct, frozen=True, kw_only=True):
    """One small input through both APIs: the difference, then its cure."""

    title: str
    kind: str = ""
    sentence: str
    calls: int
    """How many of the usual calls meet this difference."""
    input: str
    source: Snippet
    target: Snippet


class Pitfall(msgspec.Struct, frozen=True, kw_only=True):
    """A difference that changes the answer to a usual call, and raises no error."""

    topic: str
    kind: str
    """The same for one trap on several pages."""
    sentence: str
    cure: str
    is_of_a_default: bool = False
    parameters: list[str]
    """The two APIs' parameters that it concerns."""


class WeightsAdvice(msgspec.Struct, frozen=True, kw_only=True):
    """What every call in `advice` needs done with the source's weights."""

    name: str
    shapes: tuple[list[int], list[int]]
    """For the first call, in the source and in the target."""
    arranging: list[str]
    """The statements that lead from one to the other."""
    loading: list[str]
    """The statements that give them to a `layer`."""


class GradientDifference(msgspec.Struct, frozen=True, kw_only=True):
    sentence: str
    wrote: list[str]
    """The rows of `advice` whose port has it."""
    is_silent: bool
    example: PageExample | None
    code: str = ""
    """For the first of those rows, a port that has the source's gradient too. Empty where none was found."""
    write: str = ""
    """That port as one expression, transposes included, if it fits a cell."""


class Gradients(msgspec.Struct, frozen=True, kw_only=True):
    """With respect to the input."""

    compared: list[str] = []
    """The rows of `advice` for which the source has one."""
    differences: list[GradientDifference] = []
    not_compared: str = ""
    """Why none was."""


class Page(msgspec.Struct, frozen=True, kw_only=True):
    source: str
    target: str
    headline: Headline
    verified: bool
    """Whether both sides ran."""
    summary: str
    """What goes wrong, and what to do."""
    trouble: str = ""
    """In a few words, the worst that the same arguments give. Empty if they give the same numbers."""
    remedy: str = ""
    """The second half of the summary: what to do."""
    remedy_is_a_port: bool = False
    """Whether that takes more than an argument."""
    sides: tuple[Described, Described]
    rows: list[PageRow]
    advice: list[Advice] = []
    around: list[str] = []
    """The statements before and after each call in `advice`, where all of them need the same."""
    weights: WeightsAdvice | None = None
    pitfalls: list[Pitfall] = []
    differences: list[PageExample] = []
    example: PageExample | None = None
    """The first of `differences`."""
    gradients: Gradients | None = None
    rarities: list[str] = []
    rarity_kinds: list[str] = []
    """For each of those, words that are the same for the 1-D, 2-D and 3-D forms of an API."""
    settings: list[str] = []
    """How an answer depends on the environment."""
    others: list[str] = []
    """The other APIs of the target's framework that could serve."""
    compared: int = 0
    agreed: int = 0
    """How many usual calls ran, and for how many the target's call of the same meaning gave the same answer."""
    unspellable: list[str] = []
    """The usual calls whose meaning no call to the target has."""


class Guide(msgspec.Struct, frozen=True, kw_only=True):
    source: str
    target: str
    pages: list[Page]
    """One for each API of the source that has a counterpart."""
    unmatched: list[str]
    """The others."""
