"""An operator with its parameters, in one canonical form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.errors import InvalidCase, suggestion

Pairs: TypeAlias = tuple[tuple[int, int], ...]

FIRST, LAST = "channels_first", "channels_last"
LAYOUTS = dict.fromkeys((FIRST, "NCW", "NCL", "NCHW", "NCDHW"), FIRST) | dict.fromkeys(
    (LAST, "NWC", "NLC", "NHWC", "NDHWC"), LAST
)
PADDINGS = ("valid", "same", "same_lower")
PAD_MODES = ("constant", "reflect", "symmetric", "edge", "wrap")
NUMBERINGS = ("plane", "image", "tensor", "tensor_transposed")

_GEOMETRY = ("kernel", "stride", "dilation", "padding", "ceil_mode")
# The first parameter of each operator is its only required one.
PARAMETERS = {
    "max_pool": (*_GEOMETRY, "indices"),
    "avg_pool": (*_GEOMETRY, "count_include_pad", "divisor"),
    "lp_pool": (*_GEOMETRY, "p"),
    "adaptive_max_pool": ("output_size", "indices"),
    "adaptive_avg_pool": ("output_size",),
    "pad": ("pads", "mode", "value"),
}
WINDOWED = ("max_pool", "avg_pool", "lp_pool")
ADAPTIVE = ("adaptive_max_pool", "adaptive_avg_pool")
MAXIMA = ("max_pool", "adaptive_max_pool")
AVERAGES = ("avg_pool", "adaptive_avg_pool")


class Output(NamedTuple):
    values: Array
    indices: Array | None = None


@dataclass(frozen=True, slots=True)
class Operation:
    """Well formed, but not always valid: `stride=(0,)` can be held, so that frameworks can be asked about it.

    Per-axis tuples cover the spatial axes, or every axis when the window also moves over batch or channels.
    Parameters of other operators keep their defaults.
    """

    op: str
    rank: int
    """Axes of the input, `missing_axes` included."""
    layout: str = FIRST
    kernel: Shape = ()
    stride: Shape = ()
    dilation: Shape = ()
    padding: str | Pairs = "valid"
    ceil_mode: bool = False
    indices: str | None = None
    count_include_pad: bool = False
    divisor: int | None = None
    p: float = 2
    output_size: tuple[int | None, ...] = ()
    pads: Pairs = ()
    mode: str = "constant"
    value: float = 0
    missing_axes: int = 0
    """Leading axes of length 1 that input and output leave out, as in an unbatched native call."""
    keepdims: bool = True
    """False where a native global pool drops its spatial axes."""

    @property
    def spatial_axes(self) -> range:
        return range(2, self.rank) if self.layout == FIRST else range(1, self.rank - 1)

    @property
    def channel_axis(self) -> int:
        return 1 if self.layout == FIRST else self.rank - 1

    @property
    def axes(self) -> range:
        """The axes that the per-axis tuples describe."""
        return range(self.rank) if self.op == "pad" or len(self.kernel) == self.rank else self.spatial_axes

    @property
    def dropped_axes(self) -> set[int]:
        """The axes that the output leaves out."""
        return {*range(self.missing_axes), *(() if self.keepdims else self.spatial_axes)}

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

    def plain(self) -> "Operation":
        """The same operation on an input and output that have all their axes."""
        return replace(self, missing_axes=0, keepdims=True) if self.missing_axes or not self.keepdims else self

    def params(self) -> dict[str, Any]:
        """Every parameter of the operator, as a case file spells it."""
        spelt = {name: _lists(getattr(self, name)) for name in PARAMETERS[self.op]}
        return spelt | {"indices": self.indices or False} if "indices" in spelt else spelt


def resolve(op: str, params: Mapping[str, Any], rank: int, layout: str = FIRST) -> Operation:
    """Fill in defaults and spell everything per axis. Raises `InvalidCase` where the parameters do not fit the rank."""
    names = PARAMETERS[_one_of("op", op, tuple(PARAMETERS))]
    for name in params:
        if name not in names:
            raise InvalidCase(f'unknown parameter "{name}" for {op}.{suggestion(name, names)}')
    if names[0] not in params:
        raise InvalidCase(f"{op} needs {names[0]}")
    if op == "pad":
        mode = _one_of("mode", params.get("mode", "constant"), PAD_MODES)
        value = _number("value", params.get("value", 0))
        pads = _pairs("pads", params["pads"], rank)
        return Operation(op, rank, pads=pads, mode=mode, value=value if mode == "constant" else 0)
    if not 3 <= rank <= 5:
        raise InvalidCase(f"{op} needs a batch axis, a channel axis and 1 to 3 spatial axes, but the input has {rank}")
    layout = LAYOUTS[_one_of("layout", layout, tuple(LAYOUTS))]
    indices = _numbering(params.get("indices"))
    if op in ADAPTIVE:
        sizes = _spread("output_size", params["output_size"], rank - 2)
        output_size = tuple(None if size is None else _integer("output_size", size) for size in sizes)
        return Operation(op, rank, layout, output_size=output_size, indices=indices)
    kernel, stride, divisor = params["kernel"], params.get("stride"), params.get("divisor")
    count = rank if _is_list(kernel) and len(kernel) == rank else rank - 2
    operation = Operation(
        op,
        rank,
        layout,
        kernel=_integers("kernel", kernel, count),
        stride=_integers("stride", kernel if stride is None else stride, count),
        dilation=_integers("dilation", params.get("dilation", 1), count),
        padding=_padding(params.get("padding", "valid"), count),
        ceil_mode=_flag("ceil_mode", params.get("ceil_mode", False)),
        indices=indices,
        count_include_pad=_flag("count_include_pad", params.get("count_include_pad", False)),
        divisor=None if divisor is None else _integer("divisor", divisor),
        p=_number("p", params.get("p", 2)),
    )
    return _spatial_only(operation) if count == rank else operation


def _spatial_only(operation: Operation) -> Operation:
    """Drop the batch and channel entries of a full-length window that leaves those axes alone."""
    kernel, stride, dilation, padding = operation.kernel, operation.stride, operation.dilation, operation.padding
    for axis in (0, operation.channel_axis):
        padded = not isinstance(padding, str) and padding[axis] != (0, 0)
        if padded or (kernel[axis], stride[axis], dilation[axis]) != (1, 1, 1):
            return operation
    keep = slice(operation.spatial_axes.start, operation.spatial_axes.stop)
    padding = padding if isinstance(padding, str) else padding[keep]
    return replace(operation, kernel=kernel[keep], stride=stride[keep], dilation=dilation[keep], padding=padding)


def _lists(value: Any) -> Any:
    return [_lists(item) for item in value] if isinstance(value, tuple) else value


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _one_of(name: str, value: Any, known: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in known:
        raise InvalidCase(f"{name} must be one of {', '.join(known)}, not {value!r}.{suggestion(value, known)}")
    return value


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidCase(f"{name} must be true or false, not {value!r}")
    return bool(value)


def _integer(name: str, value: Any) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise InvalidCase(f"{name} takes whole numbers, not {value!r}")
    return int(value)


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InvalidCase(f"{name} must be a number, not {value!r}")
    return int(value) if isinstance(value, Integral) else float(value)


def _numbering(value: Any) -> str | None:
    if value is None or isinstance(value, bool):
        return "plane" if value else None
    return _one_of("indices", value, NUMBERINGS)


def _spread(name: str, value: Any, count: int) -> tuple[Any, ...]:
    if not _is_list(value):
        return (value,) * count
    if len(value) != count:
        raise InvalidCase(f"{name} needs one entry for each of {count} axes, but has {len(value)}")
    return tuple(value)


def _integers(name: str, value: Any, count: int) -> Shape:
    return tuple(_integer(name, item) for item in _spread(name, value, count))


def _pairs(name: str, value: Any, count: int) -> Pairs:
    if not _is_list(value) or not all(_is_list(pair) and len(pair) == 2 for pair in value):
        raise InvalidCase(f"{name} needs a [begin, end] pair for each axis, not {value!r}")
    return tuple((_integer(name, begin), _integer(name, end)) for begin, end in _spread(name, value, count))


def _padding(value: Any, count: int) -> str | Pairs:
    if isinstance(value, str):
        return _one_of("padding", value, PADDINGS)
    entries = _spread("padding", value, count)
    return _pairs("padding", [entry if _is_list(entry) else (entry, entry) for entry in entries], count)
