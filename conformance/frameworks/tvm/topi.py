"""`tvm.topi.nn`, the tensor expressions that Relax's operators are lowered to."""

from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Flag,
    Input,
    Meaning,
    NotInvolved,
    Number,
    Parameter,
    PerAxis,
    Spelling,
    Widths,
    require,
)
from conformance.frameworks.tvm.layouts import layout, other_layout

_WINDOWED = {"max": "max_pool", "avg": "avg_pool"}
_ADAPTIVE = {"max": "adaptive_max_pool", "avg": "adaptive_avg_pool"}


@dataclass(frozen=True)
class _PadSide(Parameter):
    """`pad_before` (0), which also stands for an omitted `pad_after` (1)."""

    side: int
    means = ("pads",)
    form = "one width per axis"

    def lift(self, value: Any, draft: Draft) -> None:
        if self.side == 0 or value is not None:
            require(isinstance(value, list | tuple) and len(value) == draft.rank, self.form)
            begins = [begin for begin, _ in draft.neutral["pads"]] if self.side else value
            draft.neutral["pads"] = list(zip(begins, value, strict=True))

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return [pair[self.side] for pair in meaning.pads]

    def explain(self, value: Any) -> str:
        return "the same as pad_before" if value is None else ""


@dataclass(frozen=True)
class _RequiredOutputSize(PerAxis):
    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, list | tuple) and None not in value, self.form)
        super().lift(value, draft)


def _pool(rank: int) -> Api:
    return Api(
        f"tvm.topi.nn.pool{rank}d",
        tuple(_WINDOWED.values()),
        {
            "data": Input(),
            **{name: PerAxis(name, forms=("spatial",)) for name in ("kernel", "stride", "dilation")},
            "padding": Widths("padding", [Spelling("begins_ends")]),
            "pool_type": Choice.of("op", _WINDOWED),
            "ceil_mode": Flag("ceil_mode", default=False),
            "layout": layout(rank),
            "count_include_pad": Flag("count_include_pad", default=True),
        },
        spatial=rank,
        beyond=[other_layout(rank)],
    )


def _adaptive(name: str, rank: int, **fixed: Any) -> Api:
    size = {} if fixed else {"output_size": _RequiredOutputSize("output_size", forms=("spatial",))}
    parameters = {"data": Input(), **size, "pool_type": Choice.of("op", _ADAPTIVE), "layout": layout(rank)}
    return Api(
        f"tvm.topi.nn.{name}",
        tuple(_ADAPTIVE.values()),
        parameters,
        spatial=rank,
        fixed=fixed,
        beyond=[other_layout(rank)],
    )


def _pad(function: str, own: dict[str, Parameter], **fixed: Any) -> Api:
    parameters = {"data": Input(), "pad_before": _PadSide(0), "pad_after": _PadSide(1, default=None), **own}
    return Api(f"tvm.topi.nn.{function}", "pad", parameters, fixed=fixed)


_MIRRORS = Choice.of("mode", {"SYMMETRIC": "symmetric", "REFLECT": "reflect"}, default="SYMMETRIC")

APIS = [
    *map(_pool, (1, 2, 3)),
    _adaptive("adaptive_pool1d", 1),
    _adaptive("adaptive_pool", 2),
    _adaptive("adaptive_pool3d", 3),
    _adaptive("global_pool", 2, output_size=1),
    _pad(
        "pad",
        {"pad_value": Number("value", default=0.0), "name": NotInvolved(default="PadInput"), "attrs": NotInvolved()},
    ),
    _pad("reflect_pad", {"name": NotInvolved(default="ReflectPadInput")}, mode="reflect"),
    _pad("replicate_pad", {"name": NotInvolved(default="ReplicatePadInput")}, mode="edge"),
    _pad("circular_pad", {"name": NotInvolved(default="CircularPadInput")}, mode="wrap"),
    _pad("mirror_pad", {"mode": _MIRRORS, "name": NotInvolved(default="MirrorPadInput")}),
]
