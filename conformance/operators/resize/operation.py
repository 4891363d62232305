"""A resize's geometry: a `ResizedAxis` for each spatial axis."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Self

from conformance.core.dtypes import Pairs, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, NONE, Provenance, Reach
from conformance.operators.resize import params
from conformance.operators.resize.axis import BEFORE_START, HALF, ResizedAxis, blend
from conformance.operators.resize.placement import Rules, as_fraction
from conformance.operators.spatial import SpatialOperation

_LARGEST_SCALE = 2.0**31
_LONGEST_PERIOD = 10
_EXACT_SCALES = {Fraction(2) ** power for power in range(-8, 9)}
_SMALL_SIZES, _RARE_SIZES = range(1, 17), range(1, 2049)
"""Where to look for sizes at which conventions part."""
_SEARCHED_CELLS = 1 << 12
"""No longer output is tried there."""


@dataclass(frozen=True, kw_only=True)
class Resize(SpatialOperation):
    has_windows = True

    size: Annotated[Shape | None, params.SIZE]
    scale: Annotated[tuple[float, ...] | None, params.SCALE]
    mode: Annotated[str, params.MODE]
    coordinates: Annotated[str, params.COORDINATES]
    rounding: Annotated[str, params.ROUNDING]
    cubic_a: Annotated[float, params.CUBIC_A]
    exclude_outside: Annotated[bool, params.EXCLUDE_OUTSIDE]
    antialias: Annotated[bool, params.ANTIALIAS]
    aspect: Annotated[str, params.ASPECT]
    recomputed: Annotated[bool, params.RECOMPUTED]

    def canonical(self) -> Self:
        """What has no bearing on its mode is at its default."""
        unused = {
            "nearest": ("cubic_a", "exclude_outside", "antialias"),
            "linear": ("rounding", "cubic_a", *(() if self.antialias else ("exclude_outside",))),
            "cubic": ("rounding",),
        }
        defaults = {name: params.DEFAULT_METHOD[name] for name in unused[self.mode]}
        aspect = self.aspect if self.size and len(self.size) > 1 else "stretch"
        return self.but(
            **defaults, aspect=aspect, recomputed=self.recomputed and (not self.size or aspect != "stretch")
        )

    @property
    def rounds(self) -> bool:
        return self.mode != "nearest"

    @property
    def has_own_scale(self) -> bool:
        """Whether its coordinates use a scale that need not be the ratio of the two sizes."""
        is_whole = self.scale and all(scale % 1 == 0 for scale in self.scale)
        return not (self.recomputed or is_whole or (self.size and self.aspect == "stretch"))

    @property
    def uses_own_scale(self) -> bool:
        """Corners are aligned whatever the scale, which then only widens a filter."""
        return self.has_own_scale and (self.antialias or self.coordinates != "align_corners")

    @property
    def moving_axes(self) -> Sequence[int]:
        """With a size all count as moving, because some calls then spell the output's whole shape."""
        return range(self.rank) if self.size else self.axes

    @property
    def is_planewise(self) -> bool:
        return True

    @property
    def reach(self) -> list[Reach]:
        if self.scale is None or not all(0 < scale < _LARGEST_SCALE for scale in self.scale):
            return [Reach(window=1, period=1, ample=3) for _ in self.axes]
        periods = (as_fraction(scale).denominator for scale in self.scale)
        return [Reach(window=1, period=period if period <= _LONGEST_PERIOD else 1, ample=3) for period in periods]

    def rules(self, conventions: Set[str]) -> Rules:
        rules = Rules(**self.geometry_steps(conventions))
        return replace(rules, recomputes=True) if self.recomputed else rules

    def resized(self, shape: Shape, conventions: Set[str] = NONE) -> tuple[ResizedAxis, ...]:
        """The geometry of each of `axes`."""
        return _resized(self, self.full_shape(shape), self.rules(conventions))

    def placed(self, size: int, length: int, scale: Fraction, rules: Rules) -> ResizedAxis:
        if length and not size:
            raise InvalidCase(f"an axis of no cells cannot be resized to {length}")
        is_copied = rules.same_length_copies and length == size
        is_doubled = rules.doubled_length_ignores_scale and length == 2 * size
        if length and (rules.recomputes or is_copied or is_doubled):
            scale = Fraction(length, size)
        method = {name: getattr(self, name) for name in params.DEFAULT_METHOD}
        if rules.uncentred and self.mode == "nearest" and "half_pixel" in self.coordinates:
            method |= {"coordinates": "asymmetric", "rounding": "floor"}
        if rules.shifts_corners and self.antialias and self.coordinates == "align_corners" and min(size, length) > 1:
            method["coordinates"], scale = "half_pixel", Fraction(length - 1, size - 1)
        if rules.lone_output_at_start and length == 1:
            method["coordinates"] = "asymmetric"
        elif (
            rules.lone_output_before_start and length == 1 and self.mode == "cubic" and "half_pixel" in self.coordinates
        ):
            method["coordinates"] = BEFORE_START
        if rules.takes_left_cell and self.mode == "linear":
            method |= {"mode": "nearest", "rounding": "floor"}
        if rules.halves_to_even and method["rounding"].startswith("round"):
            method["rounding"] = "round_prefer_even"
        axis = ResizedAxis(size=size, length=length, scale=scale or Fraction(1), **method)
        if self.mode == "cubic" and rules.cubic_steps and not self.antialias:
            return replace(axis, arithmetic="product", steps=rules.cubic_steps)
        is_of_sizes = axis.line[0] * length == size
        if self.mode != "nearest" or (rules.arithmetic == "reciprocal" and not is_of_sizes):
            return axis
        return replace(axis, arithmetic=rules.arithmetic)

    def extents(self, sizes: Shape, rules: Rules) -> list[tuple[int, Fraction]]:
        """Each axis's length and scale."""
        if self.scale is not None:
            if wrong := [scale for scale in self.scale if not 0 < scale < _LARGEST_SCALE]:
                raise InvalidCase(f"scale must be above 0 and below 2**31, not {wrong[0]}")
            each = zip(sizes, self.scale, strict=True)
            return [(rules.length_of(size, scale), as_fraction(scale)) for size, scale in each]
        assert self.size is not None
        if min(self.size) < 0:
            raise InvalidCase(f"size must not be negative, but is {min(self.size)}")
        scales = [Fraction(length, max(size, 1)) for size, length in zip(sizes, self.size, strict=True)]
        if self.aspect == "stretch" or 0 in sizes:
            return list(zip(self.size, scales, strict=True))
        common = min(scales) if self.aspect == "not_larger" else max(scales)
        return [(math.floor(size * common + HALF), common) for size in sizes]

    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        sizes = list(self.full_shape(shape))
        sizes[self.axes.start : self.axes.stop] = (axis.length for axis in self.resized(shape, conventions))
        return tuple(sizes[self.missing_axes :])

    def widths(self, shape: Shape) -> Pairs:
        return ((0, 0),) * len(self.axes)

    def largest_window(self, shape: Shape) -> int:
        return math.prod(max(2 * axis.radius, 1) for axis in self.resized(shape))

    def reads(self, shape: Shape, output: Shape) -> int:
        return math.prod(output) * self.largest_window(shape)

    def provenance(self, shape: Shape, at: Shape) -> Provenance | None:
        cells: list[Sequence[int]] = [[position] for position in (0,) * self.missing_axes + tuple(at)]
        for number, axis in zip(self.axes, self.resized(shape), strict=True):
            if (output := cells[number][0]) >= axis.length:
                return None
            table = blend(axis)
            cells[number] = sorted(set(table.cells[table.starts[output] : table.starts[output + 1]].tolist()))
        return Provenance([[0, 0] for _ in shape], cells[self.missing_axes :])

    def larger_shape(self, shape: Shape) -> Shape:
        """With a size it is the same one, because some calls then spell the output's whole shape."""
        sizes = list(self.full_shape(shape))
        for axis, reach in zip(self.axes, self.reach, strict=True):
            sizes[axis] += 0 if self.size else _LONGEST_PERIOD // reach.period * reach.period
        return tuple(sizes[self.missing_axes :])

    def telling_sizes(self, entry: int) -> Sequence[int]:
        """Those at which it turns from growing to shrinking, and the least at which any two conventions part."""
        if self.size:
            near = [self.size[entry] + step for step in (-1, 0, 1)] + [2 * self.size[entry], 3 * self.size[entry] + 1]
        else:
            near = [math.ceil(outputs / self.scale[entry]) for outputs in (1, 2, 5)] if self.scale else []
        alone = {name: entries[entry : entry + 1] for name, entries in self.lists().items()}
        return sorted(
            {*near, *_parting_sizes(self.but(rank=3, layout=FIRST, missing_axes=0, **alone).canonical())} - {0}
        )

    def dedicated(self) -> dict[str, Any]:
        """An API has only some methods, and may take only a size or only a scale."""
        extent = {name: self.parameters[name].idle for name in self.lists()}
        return {name: getattr(self, name) for name in params.DEFAULT_METHOD} | {"size": None, "scale": None} | extent

    def in_case_terms(self, shape: Shape) -> Self:
        try:
            return self._to_its_size(shape) if self.recomputed else self
        except InvalidCase:
            return self.but(recomputed=False)  # Its scale gives no size, and is as invalid in a case.

    def _to_its_size(self, shape: Shape) -> Self:
        lengths = tuple(axis.length for axis in self.resized(shape))
        return self.but(size=lengths, scale=None, aspect="stretch", recomputed=False)

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        return iter(_equivalents(self, tuple(shape)))  # type: ignore[arg-type]

    def respellings(self, shape: Shape) -> Iterator[Self]:
        """Other parameters that may give the same answer at this shape."""
        ratios = [Fraction(axis.length, max(axis.size, 1)) for axis in self.resized(shape)]
        scales = tuple(int(ratio) if ratio.denominator == 1 else float(ratio) for ratio in ratios)
        by_scale = self.but(size=None, scale=scales, aspect="stretch", recomputed=False)
        # A scale that is no short binary fraction would bring a rounding of its own.
        is_plain = all(ratio and _SEARCHED_CELLS % ratio.denominator == 0 for ratio in ratios)
        extents = (self, self.but(recomputed=not self.recomputed), self._to_its_size(shape), *[by_scale] * is_plain)
        for sized in dict.fromkeys(one.canonical() for one in extents):
            yield from sized.other_methods()

    def other_methods(self) -> Iterator[Self]:
        """Itself, and then all others of its mode."""
        flags = dict.fromkeys(("antialias", "exclude_outside"), (False, True))
        options = {"coordinates": params.COORDINATE_RULES, **(flags if self.rounds else {"rounding": params.ROUNDINGS})}
        levels = {name: dict.fromkeys((getattr(self, name), *values)) for name, values in options.items()}
        every = (self.but(**dict(zip(levels, one, strict=True))) for one in itertools.product(*levels.values()))
        return iter(dict.fromkeys(one.canonical() for one in every))

    def is_equivalent(self, other: Self, shape: Shape) -> bool:
        try:
            mine, theirs = self.resized(shape), other.resized(shape)
        except InvalidCase:
            return other == self
        return len(mine) == len(theirs) and all(a.essence == b.essence for a, b in zip(mine, theirs, strict=True))

    def comparable(self) -> Self:
        plain = self.canonical()
        if plain.scale and all(scale >= 1 for scale in plain.scale):
            plain = plain.but(antialias=False).canonical()
        as_given = plain.but(recomputed=False)
        return plain if as_given.uses_own_scale else as_given

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        """What a mode's name means in other frameworks."""
        yield from (self.but(**method) for method in params.namesakes(self.mode) if self.but(**method) != self)

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        axes = self.resized(shape) if valid else ()
        return {
            **super().traits(shape, valid=valid),
            "a scale": self.scale is not None,
            "a scale that gives no whole length": any(axis.size * axis.scale != axis.length for axis in axes),
            "an axis that shrinks": any(axis.length < axis.size for axis in axes),
            "an axis that keeps its length": any(axis.length == axis.size > 1 for axis in axes),
            "an output of one cell": any(axis.length == 1 < axis.size for axis in axes),
        }


@lru_cache(maxsize=1024)
def _resized(resize: Resize, shape: Shape, rules: Rules) -> tuple[ResizedAxis, ...]:
    sizes = shape[resize.axes.start : resize.axes.stop]
    extents = resize.extents(shape[2:] if rules.scales_wrong_axes and resize.recomputed else sizes, rules)
    if rules.same_shape_copies and tuple(length for length, _ in extents) == sizes:
        rules = replace(rules, same_length_copies=True)
    each = zip(sizes, extents, strict=True)
    return tuple(resize.placed(size, length, scale, rules) for size, (length, scale) in each)


@lru_cache(maxsize=256)
def _equivalents(resize: Resize, shape: Shape) -> list[Resize]:
    return [
        one for one in dict.fromkeys(resize.respellings(shape)) if one != resize and resize.is_equivalent(one, shape)
    ]


@lru_cache(maxsize=256)
def _parting_sizes(resize: Resize) -> list[int]:
    """For a resize of one axis. Rounding moves a length or a pick at rare sizes, which follow no period."""
    every = [Rules(), *(Rules(**known.geometry) for known in resize.operator.conventions if known.geometry)]
    rounding = [
        rules for rules in every if rules.length == "float32" or (rules.arithmetic != "exact" and not resize.rounds)
    ]
    is_exact = resize.scale and (as_fraction(resize.scale[0]) in _EXACT_SCALES)
    rare = [] if is_exact or (resize.size and resize.rounds) else _separating(resize, [Rules(), *rounding], _RARE_SIZES)
    return [*_separating(resize, every, _SMALL_SIZES), *rare]


def _separating(resize: Resize, variants: Sequence[Rules], sizes: range) -> list[int]:
    """The least sizes that tell apart all of the variants which any of them does."""
    found, kinds = [], [0] * len(variants)
    for size in sizes:
        if len(set(kinds)) == len(kinds) or resize.extents((size,), Rules())[0][0] > _SEARCHED_CELLS:
            break
        each = (replace(rules, recomputes=rules.recomputes or resize.recomputed) for rules in variants)
        pairs = [
            (kind, _resized(resize, (1, 1, size), rules)[0].essence) for kind, rules in zip(kinds, each, strict=True)
        ]
        if len(set(pairs)) > len(set(kinds)):
            found.append(size)
            kinds = list(map(pairs.index, pairs))
    return found
