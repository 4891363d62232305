"""A neutral parameter: how it is spelt, and the other values that shrinking, explaining and sampling try."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from conformance.core.dtypes import Pairs, Shape
from conformance.core.errors import InvalidCase, suggestion


class _Required:
    def __repr__(self) -> str:
        return "REQUIRED"


REQUIRED: Any = _Required()
"""Stands in place of the default of a parameter that has none."""


@dataclass(frozen=True)
class Draw:
    """What a parameter draws its value from, for one random call."""

    rng: random.Random
    shape: Shape
    spatial: Sequence[int]
    dtype: str
    chosen: Mapping[str, Any]
    """The parameters drawn so far."""
    pick: Callable[[Sequence[Any]], Any]
    """One of up to 17 levels. Over many calls, each meets each level of every other parameter."""
    pick_also: Callable[[Sequence[Any]], Any]
    """Likewise, for a second choice. Only one parameter of an operator may make one."""

    def sometimes(self, levels: Sequence[Any], times: int) -> list[Any]:
        """A list of one level in so many of every 17 calls, and otherwise an empty list."""
        return list(self.pick([[]] * (17 - times) + [[levels[n % len(levels)]] for n in range(times)]))

    def per_axis(self, *entries: Any) -> list[Any]:
        return [self.rng.choice(entries) for _ in self.spatial]


@dataclass(frozen=True, kw_only=True, eq=False)
class Param:
    name: str
    description: str
    """For the case file's schema."""
    spelling: Literal[
        "per_axis", "factors", "lengths", "padding", "pairs", "flag", "word", "word_or_flag", "whole", "number"
    ]
    words: tuple[str, ...] = ()
    default: Any = REQUIRED
    """As a case file spells it."""
    default_from: str = ""
    """The parameter whose value a null stands for."""
    alternative: str = ""
    """The parameter that may be given in its place. Just one of the two is, and the other is None."""
    idle: Any = None
    """Makes it a list with an entry per axis: this is the entry that leaves an axis of one cell alone."""
    dedicated: tuple[Any, ...] = ()
    """Values that some APIs always have. No other parameter can make up for a wrong one."""
    always_written: bool = False
    """Calls spell it even at the API's default, so that a version with another default does not change a case."""
    essential: bool = False
    """Nobody who ports a call would leave it to the target's default."""
    trait: str = ""
    """Reads on from "only with", for a value other than the default, which `{}` stands for."""
    simpler: Callable[[Any], Iterable[Any]]
    """For shrinking: plainer values, or plainer entries of a list, the boldest first."""
    others: Callable[[Any, Shape], Iterable[Any]]
    """For `as_if`: values that a framework may use in its place, given the operation and the input's shape."""
    levels: Callable[[int], Iterable[Any]]
    """For the sweep's grid: every value, or entry, up to a bound, with the largest last."""
    draw: Callable[[Draw], Iterable[Any]]
    """For the sweep's random calls: values to try in turn, until the API can spell one."""
    hardest: Callable[[str], Iterable[Any]] = lambda dtype: ()
    """For the sweep's first round: values of a dtype that a detour through another type would change."""
    impossible: Any = None
    """A value that makes a case invalid, if there is one."""
    in_cases: bool = True
    """False for one that only native calls spell: a case leaves it to an operand's shape, or to its default."""

    @property
    def is_per_axis(self) -> bool:
        return self.idle is not None

    def read(self, value: Any, axes: int) -> Any:
        """The value in its one canonical form, with an entry for each of so many axes. Raises `InvalidCase`."""
        match self.spelling:
            case _ if self.alternative and value is None:
                return None
            case "per_axis":
                return tuple(map(self._whole, self._spread(value, axes)))
            case "factors":
                return tuple(map(self._number, self._spread(value, axes)))
            case "lengths":
                return tuple(None if entry is None else self._whole(entry) for entry in self._spread(value, axes))
            case "padding" if not isinstance(value, str):
                return self._pairs([one if is_list(one) else (one, one) for one in self._spread(value, axes)], axes)
            case "pairs":
                return self._pairs(value, axes)
            case "word_or_flag" if value is None or isinstance(value, bool):
                return self.words[0] if value else None
            case "whole":
                return None if value is None else self._whole(value)
            case "flag":
                self._require(isinstance(value, bool | np.bool_), "must be true or false", value)
                return bool(value)
            case "number":
                return self._number(value)
        return one_of(self.name, value, self.words)

    def settings(self, value: Any) -> dict[str, Any]:
        """What one of its `levels` or draws sets. That is a mapping where other parameters must change with it."""
        return dict(value) if isinstance(value, Mapping) else {self.name: value}

    def spelt(self, value: Any) -> Any:
        """A canonical value as a case file spells it."""
        if isinstance(value, tuple):
            return [list(entry) if isinstance(entry, tuple) else entry for entry in value]
        if self.spelling == "word_or_flag" and not value:
            return False
        return value

    @property
    def has_default(self) -> bool:
        """False also where the default follows another parameter."""
        return self.default is not REQUIRED and not self.default_from

    def is_default(self, value: Any, axes: int) -> bool:
        return self.has_default and value == self.read(self.default, axes)

    def _require(self, condition: bool, wanted: str, value: Any) -> None:
        if not condition:
            raise InvalidCase(f"{self.name} {wanted}, not {value!r}")

    def _whole(self, value: Any) -> int:
        if type(value) is not int:
            self._require(isinstance(value, Integral) and not isinstance(value, bool), "takes whole numbers", value)
        return int(value)

    def _number(self, value: Any) -> float:
        self._require(isinstance(value, Real) and not isinstance(value, bool), "must be a number", value)
        return int(value) if isinstance(value, Integral) else float(value)

    def _spread(self, value: Any, axes: int) -> tuple[Any, ...]:
        if is_list(value) and len(value) != axes:
            raise InvalidCase(f"{self.name} needs one entry for each of {axes} axes, but has {len(value)}")
        return tuple(value) if is_list(value) else (value,) * axes

    def _pairs(self, value: Any, axes: int) -> Pairs:
        paired = is_list(value) and all(is_list(pair) and len(pair) == 2 for pair in value)
        self._require(paired, "needs a [begin, end] pair for each axis", value)
        return tuple((self._whole(begin), self._whole(end)) for begin, end in self._spread(value, axes))


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def one_of(name: str, value: Any, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise InvalidCase(f"{name} must be one of {', '.join(known)}, not {value!r}.{suggestion(value, known)}")
    return value


def smaller_counts(count: int | None) -> list[int]:
    return list(dict.fromkeys((1, count // 2, count - 1))) if count and count > 1 else []


def narrower_pairs(pair: tuple[int, int]) -> list[tuple[int, int]]:
    """For shrinking: the pair with either width or both at 0, or one step nearer to 0."""
    begin, end = pair
    less_begin, less_end = (width - int(np.sign(width)) for width in pair)
    pairs = [(0, 0), (0, end), (begin, 0), (less_begin, less_end), (less_begin, end), (begin, less_end)]
    return list(dict.fromkeys(pairs))


def misread_pairs(pairs: Pairs) -> Iterator[Pairs]:
    """With the sides swapped, with either side used for both, and with the axes reversed."""
    for begin, end in ((1, 0), (0, 0), (1, 1)):
        yield tuple((pair[begin], pair[end]) for pair in pairs)
    yield pairs[::-1]


def native_only(name: str, description: str, **fields: Any) -> Param:
    """A parameter that case files do not have. Unless `fields` say otherwise, no other value of it is ever tried."""
    untried: dict[str, Any] = dict.fromkeys(("simpler", "others", "levels", "draw"), lambda *_: ())
    return Param(name=name, description=description, in_cases=False, **(untried | fields))
