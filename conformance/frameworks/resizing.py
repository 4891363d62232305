"""The kinds of parameter that resizing APIs share, and the methods that their words stand for."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

from conformance.adapters import Choice, Draft, Meaning, Parameter, PerAxis, require
from conformance.frameworks.beyond import Beyond, whole_numbers
from conformance.frameworks.spellings import FIRST, LAST, Parameters

FLOOR = {"mode": "nearest", "coordinates": "asymmetric", "rounding": "floor"}
CENTRE = {"mode": "nearest", "coordinates": "half_pixel", "rounding": "round_prefer_ceil"}
LINEAR = {"mode": "linear", "coordinates": "half_pixel"}
CUBIC = {"mode": "cubic", "coordinates": "half_pixel", "cubic_a": -0.75, "exclude_outside": False}
_KEYS_FILTER = {"cubic_a": -0.5, "exclude_outside": True}
KEYS = CUBIC | _KEYS_FILTER
"""The cubic of image libraries."""
AREA = {"op": "adaptive_avg_pool"}
TORCH_FILTERS: dict[str, Mapping[str, Any]] = {
    "nearest": FLOOR,
    "nearest-exact": CENTRE,
    **dict.fromkeys(("linear", "bilinear", "trilinear"), LINEAR),
    "bicubic": CUBIC,
    "area": AREA,
}
COORDINATES = ("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "align_corners", "asymmetric")
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
ASPECTS = ("stretch", "not_larger", "not_smaller")
"""ONNX's words, which are ours too."""
TORCH_RANKS = {"linear": [3], "bilinear": [4], "bicubic": [4], "trilinear": [5]}


def words(neutral: str, *own: str) -> Choice:
    """For a parameter whose words are the neutral ones. The first is its default."""
    return Choice.of(neutral, {word: word for word in own}, default=own[0])


@dataclass(frozen=True)
class Extent(PerAxis):
    """`size` or `scale`. None leaves it to the other."""

    _: KW_ONLY
    number: type | None = None
    """The only type that it takes, where a scale must be an `int` or a `float`."""

    @property
    def form(self) -> str:
        return super().form.replace("an integer", "a number") if self.neutral == "scale" else super().form

    def lift(self, value: Any, draft: Draft) -> None:
        if value is None and self.default is None:
            return
        super().lift([value] * draft.spatial if type(value) is float and "int" in self.forms else value, draft)
        entries = value if isinstance(value, list | tuple) else [value]
        wanted = (self.number,) if self.number else (int, float) if self.neutral == "scale" else (int,)
        require(all(type(one) in wanted for one in entries), f"of the type {' or '.join(t.__name__ for t in wanted)}")

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        if (entries := getattr(meaning, self.neutral)) is None:
            return self.default
        spelt = tuple(map(self.number, entries)) if self.number else entries
        return super().lower(meaning.but(**{self.neutral: spelt}), draft)

    def explain(self, value: Any) -> str:
        return f"from the {'scale' if self.neutral == 'size' else 'size'}" if value is None else ""


@dataclass(frozen=True)
class Side(Parameter):
    """One axis's entry of `size` or `scale`. The axes are declared in their order."""

    neutral: str
    entry: int
    form = "a number for one axis"

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    def lift(self, value: Any, draft: Draft) -> None:
        require(type(value) in (int, float), self.form)
        draft.neutral[self.neutral] = [*draft.neutral.get(self.neutral, ()), value]

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        entries = getattr(meaning, self.neutral) or ()
        return entries[self.entry] if self.entry < len(entries) else self.default


@dataclass(frozen=True)
class Filter(Choice):
    """A word for a whole method, some of which a later `Switch` may change. `AREA` is read, and never written."""

    turn = 2

    _: KW_ONLY
    ranks: Mapping[Any, Collection[int]] = field(default_factory=dict)
    """For the words that serve only inputs of some ranks."""

    @property
    def means(self) -> tuple[str, ...]:
        return tuple(name for name in super().means if name != "op")

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        word = value.lower() if self.any_case and isinstance(value, str) else value
        require(self._serves(word, draft), f"a word for an input of {draft.rank} axes")
        if draft.neutral.get("op") == AREA["op"]:
            size, scale = draft.neutral.get("size"), draft.neutral.get("scale")
            require((size is None) != (scale is None), "given either a size or a scale")
            draft.neutral["output_size"] = _scaled(draft, scale) if size is None else size

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        def agreement(word: Any) -> int:
            return sum(getattr(meaning, name) == value for name, value in self.options[word].items())

        words = (word for word, method in self.options.items() if method.get("mode") == meaning.mode)
        return max((word for word in words if self._serves(word, draft)), key=agreement, default=self.default)

    def _serves(self, word: Any, draft: Draft) -> bool:
        return draft.rank in self.ranks.get(word, [draft.rank])


def _scaled(draft: Draft, scale: Any) -> list[int]:
    scales = scale if isinstance(scale, list | tuple) else [scale] * draft.spatial
    require(all(0 < one < 2**31 for one in scales), "given a scale above 0")
    return [int(size * one) for size, one in zip(draft.sizes, scales, strict=True)]


@dataclass(frozen=True)
class Switch(Choice):
    """Changes the method where it is on. Its first setting is what it is for, and the others come with that."""

    turn = 3

    _: KW_ONLY
    matters: Callable[[Mapping[str, Any]], bool] = lambda neutral: True
    """Given what the other arguments have said. Elsewhere it is ignored."""

    @classmethod
    def to(cls, settings: Mapping[str, Any], *, default: Any = False, spelt: type = bool, **more: Any) -> "Switch":
        unset: dict[Any, Mapping[str, Any]] = {None: {}} if default is None else {}
        return cls({spelt(True): settings, spelt(False): {}, **unset}, default=default, **more)

    @property
    def means(self) -> tuple[str, ...]:
        return super().means[:1]

    def lift(self, value: Any, draft: Draft) -> None:
        require(any(value == option for option in self.options), self.form)
        if self.matters(draft.neutral):
            super().lift(value, draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        (on, settings), (off, _), *_ = self.options.items()
        if not self.matters(draft.neutral):
            return self.default
        if getattr(meaning, self.means[0]) == settings[self.means[0]]:
            return on
        return off if self.default else self.default


def blends(neutral: Mapping[str, Any]) -> bool:
    return neutral.get("mode") != "nearest"


CORNERS = {"coordinates": "align_corners", "rounding": "round_prefer_ceil", "cubic_a": -0.75, "exclude_outside": False}
ALIGN_CORNERS = Switch.to(CORNERS)
ANTIALIAS = {"antialias": True, **_KEYS_FILTER}
RECOMPUTE = Switch.to({"recomputed": True}, default=None)
AS_IN_TENSORFLOW_1: Parameters = {
    "align_corners": ALIGN_CORNERS,
    "half_pixel_centers": Switch.to({"coordinates": "half_pixel", "rounding": "round_prefer_ceil", **_KEYS_FILTER}),
}
"""For a kernel of one mode, whose `fixed` has that mode and `UNCENTRED`."""
UNCENTRED = {"coordinates": "asymmetric", "rounding": "floor"}


def one_alignment(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    both = arguments["align_corners"] and arguments["half_pixel_centers"]
    return "align_corners and half_pixel_centers cannot both be set" if both else None


def corners_need_a_blend(*unset: Any) -> Callable[[Mapping[str, Any], Meaning], str | None]:
    """The rule that for a mode which does not interpolate, `align_corners` is one of `unset`."""

    def rule(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
        stray = arguments["align_corners"] not in unset and (meaning.op != "resize" or meaning.mode == "nearest")
        return f"align_corners has no meaning with mode {arguments['mode']!r}" if stray else None

    return rule


def recomputes_a_scale(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    stray = arguments.get("recompute_scale_factor") and arguments["size"] is not None
    return "recompute_scale_factor has no meaning with a size" if stray else None


def antialiases_images(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    stray = arguments.get("antialias") and str(arguments["mode"]).lower() not in ("bilinear", "bicubic")
    return "antialias needs mode 'bilinear' or 'bicubic'" if stray else None


def uneven_area(method: str, lengths: Callable[[Mapping[str, Any], tuple[int, ...]], Sequence[Any]]) -> Beyond:
    """The rule for a filter that weighs each cell by how much of it an output covers.

    That is an adaptive average only where one length divides the other. `lengths` gives pairs of the two.
    """

    def rule(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
        if str(arguments[method]).lower() not in ("area", "3"):
            return None
        pairs = (pair for pair in lengths(arguments, shape) if whole_numbers(pair) and min(pair) > 0)
        is_uneven = any(max(pair) % min(pair) for pair in pairs)
        return f"{method}={arguments[method]!r} between sizes that do not divide" if is_uneven else None

    return rule


def arrangement(changed: Sequence[bool], preferred: str = FIRST) -> tuple[int, str] | None:
    """A rank and a layout in which these axes are all spatial, if need be with leading axes that the input lacks."""
    for rank in range(max(len(changed), 3), 6):
        full = [*[False] * (rank - len(changed)), *changed]
        for layout in (preferred, LAST if preferred == FIRST else FIRST):
            if not full[0] and not full[1 if layout == FIRST else -1]:
                return rank, layout
    return None


@dataclass(frozen=True)
class WholeExtent(Parameter):
    """`size` or `scale` with an entry for every axis, in an API of `any_layout`. The axes that change are spatial.

    Where an earlier parameter has put `axes` in the draft, the entries are for just those.
    """

    form: ClassVar[str] = "one per axis of the input"

    neutral: str
    _: KW_ONLY
    container: type = tuple

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    def entries(self, value: Any, shape: Sequence[int], axes: Sequence[int] | None) -> list[Any] | None:
        """One for every axis. None if the value is no such list."""
        axes = range(len(shape)) if axes is None else axes
        if not isinstance(value, list | tuple) or len(value) != len(axes):
            return None
        if not all(type(entry) is int or (type(entry) is float and self.neutral == "scale") for entry in value):
            return None
        given = dict(zip(axes, value, strict=True))
        return [given.get(axis, idle) for axis, idle in enumerate(self._idle(shape))]

    def changed(self, entries: Sequence[Any], shape: Sequence[int]) -> list[bool]:
        return [entry != idle for entry, idle in zip(entries, self._idle(shape), strict=True)]

    def _idle(self, shape: Sequence[int]) -> list[int]:
        return list(shape) if self.neutral == "size" else [1] * len(shape)

    def lift(self, value: Any, draft: Draft) -> None:
        if self.default is None and value in (None, (), []):
            return
        axes = draft.neutral.get("axes")
        entries = self.entries(value, draft.shape, axes)
        require(entries is not None, self.form)
        assert entries is not None
        named = [axis in (axes or ()) for axis in range(len(entries))]
        # Naming every axis says nothing about the layout.
        found = arrangement(named, draft.layout) if any(named) and not all(named) else None
        found = found or arrangement(self.changed(entries, draft.shape), draft.layout)
        require(found is not None, "for three spatial axes at most")
        assert found
        draft.rank, draft.neutral["layout"] = found
        draft.spatial = draft.rank - 2
        draft.neutral[self.neutral] = draft.spatial_part([*[1] * (draft.rank - len(entries)), *entries])

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        if (entries := getattr(meaning, self.neutral)) is None:
            return self.default
        every = self._idle(meaning.full_shape(draft.shape))
        every[meaning.axes.start : meaning.axes.stop] = entries
        every = every[meaning.missing_axes :]
        return self.container(every[axis] for axis in draft.neutral.get("axes", range(len(every))))

    def other_axes(self, value: Any, shape: Sequence[int], axes: Sequence[int] | None = None) -> str | None:
        """For a rule of `Api.beyond`."""
        entries = self.entries(value, shape, axes)
        is_beyond = entries is not None and arrangement(self.changed(entries, shape)) is None
        return "a resize of more than three axes, or of axes that lie apart" if is_beyond else None
