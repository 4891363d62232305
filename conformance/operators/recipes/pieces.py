"""What recipes are written in: needs that are still to be met, and glue.

The idioms that a dialect may offer, each an expression on the framework's own tensors:

    transpose {x} {axes}      index {x} {index}      reshape {x} {shape}      cast {x} {dtype}      ones_like {x}
    flip {x} {axes}      scatter {x} {indices} {size} {dtype} (a vector of so many zeros, with x at the indices)
    take {x} {indices} {axis} (or {colons}, one ":, " for each axis before it)
    max, sum, argmax {x} {axis}      max_over, sum_over {x} {axes}      abs, nan_to_zero {x}
    floor, round {x} (halves go to the even number)      clip {x} {low} {high}
    power, add, multiply, divide, floor_divide, remainder {x} {y}
    zeros {size} {like} (a vector, in the dtype and on the device of another tensor)
    concatenate {parts} {axis}      channels_last {x} (the same numbers, stored with the channels last)
    size {x} {axis}      arange {size}      where {condition} {x} {fill} (an export follows these three at any size)
    add_bias {x} {index} {shape} (adds `b`, which either of the two lines up with the channels)
    constant {values} {dtype} (from a list or a NumPy array)      scalar {value} {dtype} (for the {y} of arithmetic)

`setup_64_bit` is a statement that a program needs before it can compute in float64 or int64. `setup_32_bit` undoes
it, so that every other call is made as users make it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeAlias, cast

from conformance.core.dtypes import Pairs, Shape
from conformance.core.operation import NONE, Operation
from conformance.core.windows import Adaptive, Sliding, Windows, windows
from conformance.operators.convolution import Convolution
from conformance.operators.pad.operation import Pad

MIRRORED_END = "divisor_mirrors_begin_padding"
OVERSIZED = "oversized_kernel_pools"
SHAPING = frozenset(
    {"ceil_keeps_empty_window", "same_ignores_dilation", "same_pads_negatively", MIRRORED_END, OVERSIZED}
)
"""The conventions that move windows or padding, and that explicit padding replaces."""
STAND_IN = 1_000_003
"""The first of the numbers that stand for expressions while a call is lowered."""
Widths: TypeAlias = tuple[int | str, int | str]
"""The padding of one axis. A string is source that works the width out."""


@dataclass(frozen=True)
class Glue:
    """One of the dialect's idioms: `into = idiom(x=of, **fields)`.

    Fields are written into the template as they are. A field or an `of` that is itself glue stands for its expression.
    """

    idiom: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    into: str = "x"
    of: "str | Glue" = "x"


@dataclass(frozen=True)
class Need:
    """An operation on `x` and any further operand.

    Two needs are equal when the same code would meet both, whatever their shapes.
    """

    operation: Any
    """Of one of the types that the recipe is listed for."""
    shape: Shape = field(compare=False)
    dtype: str
    conventions: frozenset[str] = NONE
    exact: bool = True
    """Whether only code that rounds as one call would, and treats NaN and -inf as defined, will do."""
    expressions: tuple[str, ...] = ()
    """Source for the numbers from `STAND_IN` up in the operation, which are only known once the code runs."""

    def but(self, shape: Shape | None = None, **changes: Any) -> "Need":
        return replace(self, operation=replace(self.operation, **changes), shape=self.shape if shape is None else shape)

    def by(self, kind: type[Operation], **changes: Any) -> "Need":
        """The need of another operator: with the parameters that both have, and the others at their defaults."""
        defaults = {
            name: param.read(param.default, len(self.operation.axes))
            for name, param in kind.parameters.items()
            if param.has_default
        }
        shared = {
            one.name: getattr(self.operation, one.name) for one in fields(kind) if hasattr(self.operation, one.name)
        }
        return replace(self, operation=kind(**defaults | shared | changes))

    @property
    def divisor(self) -> int | None:
        return getattr(self.operation, "divisor", None)

    @property
    def is_wide_float(self) -> bool:
        return self.dtype in ("float32", "float64")

    def without(self, *conventions: str) -> "Need":
        return replace(self, conventions=self.conventions.difference(conventions))

    def padding(self, pads: Sequence[tuple[int, int]], value: float = 0) -> "Need":
        """A constant pad of the same input. `pads` covers `operation.axes`."""
        by_axis = dict(zip(self.operation.axes, pads, strict=True))
        every = tuple(by_axis.get(axis, (0, 0)) for axis in range(len(self.shape)))
        pad = Pad(rank=len(self.shape), layout=self.operation.layout, pads=every, value=value)
        return replace(self, operation=pad, conventions=NONE)

    def padding_by(self, pads: Sequence[Widths], value: float = 0) -> "Need":
        """Like `padding`, with widths that may be known only once the code runs."""
        sources = tuple(width for pair in pads for width in pair if isinstance(width, str))

        def number(width: int | str) -> int:
            return STAND_IN + sources.index(width) if isinstance(width, str) else width

        return replace(self.padding([(number(begin), number(end)) for begin, end in pads], value), expressions=sources)

    def floored(self, padding: Pairs, **changes: Any) -> "Need":
        """The same windows, stated by explicit padding alone."""
        stated = padding if any(map(any, padding)) else "valid"
        return self.but(padding=stated, ceil_mode=False, **changes).without(*SHAPING)

    @property
    def result_shape(self) -> Shape:
        return cast(Shape, self.operation.output_shape(self.shape, self.conventions))

    @property
    def geometry(self) -> list[Sliding | Adaptive]:
        """An entry for each of `operation.axes`."""
        if isinstance(self.operation, Convolution):
            return [*self.operation.sliding(self.shape, self.conventions)]
        every = self.operation.geometry(self.shape, self.conventions)
        return [every[axis] for axis in self.operation.axes]

    @property
    def sliding(self) -> list[Sliding]:
        return [axis for axis in self.geometry if isinstance(axis, Sliding)]

    @property
    def tables(self) -> list[Windows]:
        return [windows(axis) for axis in self.geometry]

    @property
    def has_empty_window(self) -> bool:
        return not all(table.count.all() for table in self.tables)


@dataclass(frozen=True)
class Definition:
    """Opens a local function of `x`, which the next `END` closes."""

    name: str


END = Definition("")
Piece: TypeAlias = Need | Glue | Definition
Recipes: TypeAlias = Iterator[list[Piece]]


def let(name: str, source: str) -> Glue:
    """Plain Python on shapes and index tables, never on the data."""
    return Glue("source", {"source": source}, into=name)


def constant(values: object, dtype: str = "int64") -> Glue:
    return Glue("constant", {"values": values, "dtype": dtype})


def scalar(value: object, dtype: str) -> Glue:
    return Glue("scalar", {"value": value, "dtype": dtype})


def update(name: str, idiom: str, **fields: Any) -> Glue:
    return Glue(idiom, fields, into=name, of=name)


def take(of: str | Glue, indices: str | Glue, axis: int, into: str = "x") -> Glue:
    return Glue("take", {"indices": indices, "axis": axis, "colons": ":, " * axis}, into, of)


@dataclass(frozen=True)
class UnitAxes:
    """An index that adds or drops axes of length 1. It prints as the text between the brackets."""

    axes: tuple[int, ...]
    """Counted in the tensor that has them."""
    adds: bool

    def __str__(self) -> str:
        entry = "None" if self.adds else "0"
        return ", ".join(entry if axis in self.axes else ":" for axis in range(max(self.axes) + 1))

    @property
    def glue(self) -> Glue:
        return Glue("index", {"index": self})


def adding_bias(operation: Operation) -> Glue:
    """Adds `b` along the channels of the operation's output."""
    after = operation.rank - 1 - operation.channel_axis
    index = f"[{UnitAxes(tuple(range(1, after + 1)), adds=True)}]" if after else ""
    return Glue("add_bias", {"index": index, "shape": (-1, *[1] * after)})


def sliced(slices: dict[int, str], name: str = "x") -> Glue:
    return update(name, "index", index=", ".join(slices.get(axis, ":") for axis in range(max(slices) + 1)))


def looked_up(table: str) -> Glue:
    """Replaces each index by that entry of a NumPy array, counted in row-major order."""
    return take(constant(f"{table}.ravel()"), "indices", 0, into="indices")


def along(axis: int, rank: int) -> Shape:
    """The shape that lays a vector along one axis."""
    return (-1, *[1] * (rank - 1 - axis))


def spatial_shape(operation: Operation) -> str:
    axes = operation.spatial_axes
    return f"tuple(x.shape)[{axes.start}:{'' if axes.stop == operation.rank else -1}]"


def per_axis_names(stem: str, operation: Operation) -> list[str]:
    """A variable for each of `operation.axes`, such as `pad_h` and `pad_w`."""
    if operation.axes != operation.spatial_axes:
        return [f"{stem}_{axis}" for axis in operation.axes]
    return [f"{stem}_{letter}" for letter in "dhw"[-len(operation.axes) :]]
