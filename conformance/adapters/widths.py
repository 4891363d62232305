"""The many ways of spelling a `[begin, end]` pair per axis, for pooling's `padding` and pad's `pads`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from conformance.adapters.meaning import Meaning
from conformance.adapters.parameters import Draft, Parameter, require, widen
from conformance.core.operation import FIRST
from conformance.core.param import REQUIRED

Pair = tuple[int, int]


@dataclass(frozen=True)
class Spelling:
    """One way to write widths."""

    order: Literal["int", "symmetric", "pairs", "flat", "flat_reversed", "begins_ends"]
    axes: Literal["spatial", "all", "trailing"] = "spatial"
    """`trailing` covers as many of the last axes as it has entries for."""

    def __str__(self) -> str:
        axis = {"spatial": "spatial axis", "all": "axis", "trailing": "trailing axis"}[self.axes]
        return {
            "int": "an integer",
            "symmetric": f"one width per {axis}",
            "pairs": f"a (begin, end) pair per {axis}",
            "flat": f"a flat list of (begin, end) per {axis} (first axis first)",
            "flat_reversed": f"a flat list of (begin, end) per {axis} (last axis first)",
            "begins_ends": f"every {axis}'s begin, then every end",
        }[self.order]

    def read(self, value: Any, draft: Draft) -> list[Pair] | None:
        """A pair for every axis of the draft's rank, or None if the value is not spelt this way."""
        count = draft.spatial if self.axes == "spatial" else len(draft.shape)
        pairs = self._pairs(value, count)
        if pairs is None or len(pairs) > count or (len(pairs) < count and self.axes != "trailing"):
            return None
        channels = [(0, 0)] if self.axes == "spatial" and draft.layout != FIRST else []
        return [(0, 0)] * (draft.rank - len(pairs) - len(channels)) + pairs + channels

    def _pairs(self, value: Any, count: int) -> list[Pair] | None:
        if self.order == "int" or not isinstance(value, list | tuple):
            return [(value, value)] * count if self.order == "int" and type(value) is int else None
        if self.order == "pairs":
            fits = all(_integers(pair) and len(pair) == 2 for pair in value)
            return [(begin, end) for begin, end in value] if fits else None
        if not _integers(value) or (self.order != "symmetric" and len(value) % 2):
            return None
        if self.order == "symmetric":
            return [(width, width) for width in value]
        half = len(value) // 2
        begins, ends = (value[:half], value[half:]) if self.order == "begins_ends" else (value[::2], value[1::2])
        return list(zip(begins, ends, strict=True))[:: -1 if self.order == "flat_reversed" else 1]

    def write(self, pairs: list[Pair], draft: Draft, container: type) -> Any:
        """The nearest spelling of a pair per axis. It may lose something: read it back to see."""
        pairs = pairs[draft.rank - len(draft.shape) :]
        if self.axes == "spatial":
            stop = len(pairs) - (draft.layout != FIRST)
            pairs = pairs[max(stop - draft.spatial, 0) : stop]
        while self.axes == "trailing" and len(pairs) > 1 and pairs[0] == (0, 0):
            pairs = pairs[1:]
        match self.order:
            case "int":
                return pairs[0][0] if pairs else 0
            case "symmetric":
                return container(begin for begin, _ in pairs)
            case "pairs":
                return container(map(container, pairs))
            case "begins_ends":
                return container(pair[side] for side in (0, 1) for pair in pairs)
        return container(width for pair in pairs[:: 1 if self.order == "flat" else -1] for width in pair)


@dataclass(frozen=True)
class Widths(Parameter):
    turn = 3

    neutral: Literal["padding", "pads"]
    spellings: Sequence[Spelling]
    """Tried in order, to read and to write."""
    _: KW_ONLY
    words: Mapping[str, str] = field(default_factory=dict)
    """Strings that it also takes, such as `{"SAME": "same"}`."""
    any_case: bool = False
    single: bool = False
    """A list of one integer stands for that integer."""
    crops: bool = False
    """Positive numbers remove cells."""
    container: type = tuple
    applies: Callable[[Spelling, Draft], bool] = lambda spelling, draft: True
    """For an API whose reading of the widths depends on its other arguments, which are read before it."""

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    @property
    def form(self) -> str:
        return " or ".join([*map(repr, sorted(self.words)), *sorted(set(map(str, self.spellings)))])

    def lift(self, value: Any, draft: Draft) -> None:
        for word, meaning in self.words.items():
            if word == value or (self.any_case and isinstance(value, str) and word.lower() == value.lower()):
                draft.neutral[self.neutral] = meaning
                return
        if value is None and self.default is None:
            return
        pairs = self._read(value, draft)
        require(pairs is not None, self.form)
        # Zeros say nothing, so that they leave alone what a `pad_mode` or `auto_pad` beside them says.
        if self.neutral == "pads" or any(map(any, pairs or ())):
            draft.neutral[self.neutral] = self._signed(pairs or [])

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        wanted = getattr(meaning, self.neutral)
        if isinstance(wanted, str):
            word = next((word for word, meaning in self.words.items() if meaning == wanted), None)
            if wanted != "valid" or self.default is not REQUIRED or word:
                return self.default if word is None or (wanted == "valid" and self.default == 0) else word
            wanted = [(0, 0)] * meaning.rank
        pairs = self._signed(widen(wanted, meaning.rank, meaning.layout, (0, 0)))
        for spelling in self.spellings:
            value = spelling.write(pairs, draft, self.container)
            if self.applies(spelling, draft) and self._read(value, draft) == pairs:
                return value
        return self.default

    def explain(self, value: Any) -> str:
        return "no padding" if value is None else ""

    def _read(self, value: Any, draft: Draft) -> list[Pair] | None:
        if self.single and _integers(value) and len(value) == 1:
            value = value[0]
        readings = (spelling.read(value, draft) for spelling in self.spellings if self.applies(spelling, draft))
        return next((pairs for pairs in readings if pairs is not None), None)

    def _signed(self, pairs: list[Pair]) -> list[Pair]:
        return [(-begin, -end) for begin, end in pairs] if self.crops else pairs


def _integers(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(type(item) is int for item in value)
