"""An operator's parameters, and all that follows from them and a shape. Each operator has a subclass of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from conformance.core.dtypes import Pairs, Shape
from conformance.core.errors import InvalidCase, suggestion
from conformance.core.operand import Operand
from conformance.core.param import REQUIRED, Param, one_of

if TYPE_CHECKING:
    from conformance.core.convention import Convention
    from conformance.core.operator import Operator

FIRST, LAST = "channels_first", "channels_last"
LAYOUTS = dict.fromkeys((FIRST, "NCW", "NCL", "NCHW", "NCDHW"), FIRST) | dict.fromkeys(
    (LAST, "NWC", "NLC", "NHWC", "NDHWC"), LAST
)
NONE: frozenset[str] = frozenset()
"""No conventions: the definition itself."""


class Provenance(NamedTuple):
    """Where one output cell comes from, along each axis of the input."""

    padding: list[list[int]]
    cells: list[Sequence[int]]
    divisor: int | None = None


@dataclass(frozen=True, kw_only=True)
class Operation(ABC):
    """Well formed, but not always valid: `stride=(0,)` can be held, so that frameworks can be asked about it.

    A subclass adds a field for each parameter, annotated with its `Param`.
    """

    operator: ClassVar["Operator"]
    """Set when the operator is registered, as are `op` (its name) and `parameters`."""
    op: ClassVar[str]
    parameters: ClassVar[dict[str, Param]]
    has_channels: ClassVar[bool]
    """Whether the input is a batch axis, a channel axis and 1 to 3 spatial axes. Otherwise the layout means nothing."""
    has_windows: ClassVar[bool]
    """Whether an output is made from a window of cells. Otherwise it is a copy of one cell at most."""
    is_chain: ClassVar[bool] = False
    """Whether it is several operations, each of which is quantised by itself."""

    rank: int
    """Axes of the input, `missing_axes` included."""
    layout: str = FIRST
    missing_axes: int = 0
    """Leading axes of length 1 that input and output leave out, as in an unbatched native call."""
    keepdims: bool = True
    """False where a native global pool drops its spatial axes."""

    @classmethod
    def of(cls, params: Mapping[str, Any], rank: int, layout: str = FIRST) -> Self:
        """Fills in defaults and spells lists out. Raises `InvalidCase` where the parameters do not fit the rank."""
        for name in params:
            if name not in cls.parameters:
                raise InvalidCase(f'unknown parameter "{name}" for {cls.op}.{suggestion(name, cls.parameters)}')
        given = {name: params.get(name, param.default) for name, param in cls.parameters.items()}
        for name, value in given.items():
            if value is REQUIRED:
                raise InvalidCase(f"{cls.op} needs {name}")
            if (other := cls.parameters[name].alternative) and (value is None) == (given[other] is None):
                raise InvalidCase(f"{cls.op} needs either {name} or {other}{'' if value is None else ', but not both'}")
        if cls.has_channels and not 3 <= rank <= 5:
            raise InvalidCase(
                f"{cls.op} needs a batch axis, a channel axis and 1 to 3 spatial axes, but the input has {rank}"
            )
        layout = LAYOUTS[one_of("layout", layout, LAYOUTS)] if cls.has_channels else FIRST
        axes, values = cls.entries(given, rank), dict[str, Any]()
        for name, param in cls.parameters.items():
            follows = param.default_from and given[name] is None
            values[name] = values[param.default_from] if follows else param.read(given[name], axes)
        return cls(rank=rank, layout=layout, **values).canonical()

    @classmethod
    def entries(cls, params: Mapping[str, Any], rank: int) -> int:
        """How many axes the per-axis lists among these parameters describe."""
        return rank - 2 if cls.has_channels else rank

    def canonical(self) -> Self:
        """The one form that is stored, where there are several."""
        return self

    def params(self) -> dict[str, Any]:
        """Every parameter that a case file has, as it spells it."""
        return {name: param.spelt(getattr(self, name)) for name, param in self.parameters.items() if param.in_cases}

    def in_case_terms(self, shape: Shape) -> Self:
        """An operation that is equal at this shape, and needs none of the parameters that only native calls have."""
        return self

    def options(self) -> dict[str, Any]:
        """The parameters that have a default of their own and depart from it, as a case file spells them."""
        return {
            name: param.spelt(value)
            for name, param in self.parameters.items()
            if param.has_default and not param.is_default(value := getattr(self, name), len(self.axes))
        }

    def dedicated(self) -> dict[str, Any]:
        """Those of its parameters that an API which spells it may be unable to change."""
        return {name: value for name, value in self.params().items() if self.parameters[name].dedicated}

    def lists(self) -> dict[str, tuple[Any, ...]]:
        """The parameters that have an entry for each of `axes`."""
        return {name: value for name in self.parameters if isinstance(value := getattr(self, name), tuple)}

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    @property
    def operands(self) -> tuple[Operand, ...]:
        """Those that it takes beside the input."""
        return tuple(one for one in self.operator.operands if not one.flag or getattr(self, one.flag))

    @property
    def rounds(self) -> bool:
        """Whether its output is computed from cells. Otherwise it holds copies of them, and must be exact."""
        return self.operator.error_bound is not None

    def followed(self, conventions: Set[str]) -> list["Convention"]:
        """Those of the named conventions that concern this operator."""
        return [known for known in self.operator.conventions if known.name in conventions] if conventions else []

    def geometry_steps(self, conventions: Set[str]) -> dict[str, Any]:
        return {name: step for known in self.followed(conventions) for name, step in known.geometry.items()}

    def validate(self, shape: Shape, dtype: str, conventions: Set[str] = NONE) -> Shape:
        """The output's shape, or `InvalidCase` with the reason why there is no output."""
        if len(shape) + self.missing_axes != self.rank:
            raise InvalidCase(f"the input needs {self.rank - self.missing_axes} axes, but has {len(shape)}")
        if reason := self.operator.why_invalid(self, dtype):
            raise InvalidCase(reason)
        return self.output_shape(shape, conventions)

    @property
    def spatial_axes(self) -> range:
        return range(2, self.rank) if self.layout == FIRST else range(1, self.rank - 1)

    @property
    def channel_axis(self) -> int:
        return 1 if self.layout == FIRST else self.rank - 1

    @property
    def dropped_axes(self) -> set[int]:
        """The axes that the output leaves out."""
        return {*range(self.missing_axes), *(() if self.keepdims else self.spatial_axes)}

    @property
    def open_axes(self) -> list[int]:
        """The input's axes that people leave open in an export: the batch, and the spatial sizes."""
        axes = self.spatial_axes if self.has_channels else self.moving_axes
        return [axis - self.missing_axes for axis in dict.fromkeys((0, *axes)) if axis >= self.missing_axes]

    @property
    def other_layout(self) -> str:
        return LAST if self.layout == FIRST else FIRST

    @property
    def transposes(self) -> tuple[Shape, Shape]:
        """The orders of axes that lead to the other layout, and back."""
        to_last, to_first = (0, *range(2, self.rank), 1), (0, self.rank - 1, *range(1, self.rank - 1))
        return (to_last, to_first) if self.layout == FIRST else (to_first, to_last)

    def full_shape(self, shape: Shape) -> Shape:
        return (1,) * self.missing_axes + tuple(shape)

    def with_all_axes(self) -> Self:
        """The same operation on an input and output that leave out no axis."""
        return replace(self, missing_axes=0, keepdims=True) if self.missing_axes or not self.keepdims else self

    def reads(self, shape: Shape, output: Shape) -> int:
        """About how many cells are read to compute the output. Allocates nothing."""
        sizes = self.full_shape(shape)
        window = (min(reach.window, sizes[axis]) for axis, reach in zip(self.axes, self.reach, strict=True))
        return math.prod(output) * math.prod(window)

    def telling_sizes(self, entry: int) -> Sequence[int]:
        """Sizes of one of `axes` at which a call can go wrong in a way that those within its `reach` do not show."""
        return ()

    @property
    @abstractmethod
    def axes(self) -> range:
        """The axes that the per-axis lists describe."""

    @property
    @abstractmethod
    def moving_axes(self) -> Sequence[int]:
        """The axes along which an output may come from another position than its own."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """`values`, and `indices` where they are asked for."""

    @property
    @abstractmethod
    def is_planewise(self) -> bool:
        """Whether a channel's answer is the same wherever the channel lies, as an index into the tensor is not."""

    @property
    @abstractmethod
    def reach(self) -> list["Reach"]:
        """An entry for each of `axes`."""

    @abstractmethod
    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        """Raises `InvalidCase` for impossible geometry. Allocates nothing."""

    @abstractmethod
    def widths(self, shape: Shape) -> Pairs:
        """The padding at this shape, for each of `axes`."""

    @abstractmethod
    def largest_window(self, shape: Shape) -> int:
        """The most input cells behind one output."""

    @abstractmethod
    def provenance(self, shape: Shape, at: Shape) -> Provenance | None:
        """For the output cell at that position, which need not exist."""

    @abstractmethod
    def larger_shape(self, shape: Shape) -> Shape:
        """Another shape, on which a fault that shows on this one should show too."""

    @abstractmethod
    def equivalents(self, shape: Shape) -> Iterator[Self]:
        """Other parameters that give the same answer at this shape, those likelier to hold at other shapes first."""

    def is_equivalent(self, other: Self, shape: Shape) -> bool:
        """Whether an equivalent that was found at one shape is also one at this shape."""
        return other == self or other in self.equivalents(shape)

    @abstractmethod
    def comparable(self) -> Self:
        """Equal for two operations that mean the same at every shape."""

    @abstractmethod
    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        """What people write for it by mistake."""

    @abstractmethod
    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        """Which unusual features its geometry has. Each reads on from "only with"."""


class Reach(NamedTuple):
    """How the geometry along one axis depends on the axis's size."""

    window: int
    """The cells of a window, where the parameters fix them."""
    period: int
    """Sizes that are this far apart end alike."""
    ample: int
    """A size that shows both borders and some of the middle."""
