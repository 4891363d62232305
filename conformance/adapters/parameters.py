"""The kinds of parameter that an API is declared with. Each reads a native value and can write one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal

from conformance.adapters.call import X, literal
from conformance.adapters.meaning import Meaning
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST
from conformance.core.param import REQUIRED
from conformance.operators import PARAMS


@dataclass
class Draft:
    """A call's meaning while its arguments are read. Parameters that choose `op` or `layout` are read first."""

    shape: Shape
    dtype: str
    rank: int
    """Axes of the input, those that an unbatched call leaves out included."""
    spatial: int
    """How many axes the API pools or pads."""
    neutral: dict[str, Any] = field(default_factory=dict)
    """The operator's parameters, and `op`, `layout` and `keepdims`. Per-axis lists may be spatial or full length."""

    @property
    def layout(self) -> str:
        return str(self.neutral.get("layout", FIRST))

    @property
    def channels(self) -> int:
        return ((1,) * (self.rank - len(self.shape)) + self.shape)[1 if self.layout == FIRST else -1]

    @property
    def sizes(self) -> list[int]:
        """The input's, along the spatial axes."""
        return self.spatial_part((1,) * (self.rank - len(self.shape)) + self.shape)

    def spatial_part(self, entries: Sequence[Any]) -> list[Any]:
        """Of a list for the spatial axes, or for all axes."""
        if len(entries) != self.rank:
            return list(entries)
        return list(entries[2:] if self.layout == FIRST else entries[1:-1])

    def per_axis(self, name: str, default: int) -> list[int]:
        """A parameter that has been read, such as `stride`, with a whole number for each spatial axis."""
        value = self.neutral.get(name, default)
        entries = self.spatial_part(value) if isinstance(value, list | tuple) else [value] * self.spatial
        require(all(type(entry) is int for entry in entries), f"used with whole numbers for the {name}")
        return entries


@dataclass(frozen=True)
class Parameter:
    """The base of every kind. `lower` need not check its work: each lowered call is lifted again and compared."""

    turn: ClassVar[int] = 1
    """Kinds of a later turn are read later, and so can use what the others have put in the draft."""

    _: KW_ONLY
    default: Any = REQUIRED
    keyword_only: bool = False
    removed: bool = False
    """Recent versions lack it. It is still read, but never written."""
    lost_default: bool = False
    """Recent versions require it. A call that leaves it out is still read, with `default`."""
    aliases: tuple[str, ...] = ()
    """Other keywords that it is accepted under."""
    wrap: str = "{}"
    """What the framework needs around the literal when the call runs, such as `mindspore.Tensor({})`."""

    @property
    def means(self) -> tuple[str, ...]:
        """The neutral names that it decides or helps to decide. Mapping tables pair parameters by these."""
        return ()

    @property
    def form(self) -> str:
        """How values are spelt, in words. Two parameters whose forms differ are marked `form_differs`."""
        return ""

    def lift(self, value: Any, draft: Draft) -> None:
        """Add the value's meaning to the draft, or raise `InvalidCase` ("must be ...") if it has none."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        """The value that best spells the operation; `self.default` where there is none."""
        return self.default

    def explain(self, value: Any) -> str:
        """What a default means where it does not speak for itself, such as "the kernel size"."""
        return ""


@dataclass(frozen=True)
class Input(Parameter):
    @property
    def means(self) -> tuple[str, ...]:
        return ("input",)

    def lift(self, value: Any, draft: Draft) -> None:
        require(value == X, "x")

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return X


@dataclass(frozen=True)
class NotInvolved(Parameter):
    """Has no bearing on the result, like `name`."""

    default: Any = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Flag(Parameter):
    neutral: str
    _: KW_ONLY
    inverted: bool = False
    on: Any = True
    """The neutral value when it is set, such as "image" for `indices`."""
    spelt: type = bool

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    @property
    def form(self) -> str:
        return ("True or False" if self.spelt is bool else "1 or 0") + ("" if self.on is True else f", by {self.on}")

    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, int) and value in (0, 1), self.form)
        draft.neutral[self.neutral] = self.on if bool(value) != self.inverted else False

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return self.spelt(bool(getattr(meaning, self.neutral)) != self.inverted)


@dataclass(frozen=True)
class Number(Parameter):
    """`divisor`, `p`, `value`, `groups` or `out_channels`."""

    neutral: str
    _: KW_ONLY
    unset: tuple[Any, ...] = ()
    """Values that leave the neutral default in force."""
    spelt: Callable[[Any], Any] = lambda value: value

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    @property
    def form(self) -> str:
        return "a number"

    def lift(self, value: Any, draft: Draft) -> None:
        if value not in self.unset:
            require(type(value) in (int, float), self.form)
            draft.neutral[self.neutral] = value

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        value = getattr(meaning, self.neutral)
        idle = value is None or (self.neutral == "value" and value == 0 and self.default in (*self.unset, 0))
        return self.default if idle else self.spelt(value)

    def explain(self, value: Any) -> str:
        return {"divisor": "the window's size", "value": "0"}.get(self.neutral, "") if value in self.unset else ""


@dataclass(frozen=True)
class Choice(Parameter):
    """One of a few values, each standing for some neutral settings. The first that fits is the one written."""

    options: Mapping[Any, Mapping[str, Any]]
    _: KW_ONLY
    any_case: bool = False

    @classmethod
    def of(cls, neutral: str, options: Mapping[Any, Any], **more: Any) -> "Choice":
        """`Choice.of("mode", {"replicate": "edge", ...})`"""
        return cls({value: {neutral: meaning} for value, meaning in options.items()}, **more)

    @property
    def means(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for settings in self.options.values() for name in settings))

    @property
    def form(self) -> str:
        return "one of " + ", ".join(sorted(map(literal, self.options)))

    def lift(self, value: Any, draft: Draft) -> None:
        for option, settings in self.options.items():
            if option == value or (self.any_case and isinstance(value, str) and str(option).lower() == value.lower()):
                draft.neutral.update(settings)
                return
        require(False, self.form)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        for option, settings in self.options.items():
            if all(getattr(meaning, name) == value for name, value in settings.items()):
                return option
        return self.default

    def explain(self, value: Any) -> str:
        meanings = [str(meaning).replace("_", " ") for meaning in self.options.get(value, {}).values()]
        return ", ".join(meanings) if value is None else ""


@dataclass(frozen=True)
class PerAxis(Parameter):
    """`kernel`, `stride`, `dilation`, `output_size` or `output_padding`."""

    neutral: str
    _: KW_ONLY
    forms: Sequence[Literal["spatial", "full", "int", "single"]] = ("spatial", "int")
    """A list over the spatial axes or over all axes, an integer, a list of one for all. The first is written."""
    none_means: Literal["kernel", 0, 1] | None = None
    container: type = tuple

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    @property
    def form(self) -> str:
        words = {"int": "an integer", "spatial": "one per spatial axis", "full": "one per axis of the input"}
        return " or ".join(text for form, text in words.items() if form in self.forms)

    def lift(self, value: Any, draft: Draft) -> None:
        if self.none_means is not None and value in (None, (), []):
            value = None if self.none_means == "kernel" else self.none_means
        elif not isinstance(value, list | tuple):
            require("int" in self.forms and type(value) is int, self.form)
        elif "full" in self.forms and len(value) == len(draft.shape):
            value = [1] * (draft.rank - len(value)) + list(value)
        elif "single" in self.forms and len(value) == 1:
            value = value[0]
        else:
            require("spatial" in self.forms and len(value) == draft.spatial, self.form)
        draft.neutral[self.neutral] = value

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        entries, param = getattr(meaning, self.neutral), meaning.parameters.get(self.neutral, PARAMS[self.neutral])
        if not param.always_written and set(entries) <= {param.idle} and self.default is not REQUIRED:
            return self.default
        if len(entries) == meaning.rank or self.forms[0] == "full":
            return self.container(widen(entries, meaning.rank, meaning.layout, 1)[meaning.missing_axes :])
        uniform = len(set(entries)) == 1 and entries[0] is not None
        return entries[0] if self.forms[0] == "int" and uniform else self.container(entries)

    def explain(self, value: Any) -> str:
        if self.none_means is None or value not in (None, (), []):
            return ""
        return "the kernel size" if self.none_means == "kernel" else f"{self.none_means} on every axis"


def require(condition: bool, form: str) -> None:
    if not condition:
        raise InvalidCase(f"must be {form}")


def widen(entries: Sequence[Any], rank: int, layout: str, idle: Any) -> list[Any]:
    """A list over the spatial axes as a list over all axes."""
    if len(entries) == rank:
        return list(entries)
    return [idle, idle, *entries] if layout == FIRST else [idle, *entries, idle]
