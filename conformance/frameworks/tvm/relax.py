"""`tvm.relax.op.nn`, the graph-level operators."""

from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Flag,
    Input,
    NotInvolved,
    Number,
    PerAxis,
    Spelling,
    Widths,
    require,
)
from conformance.frameworks.spellings import TORCH_MODES, Forms
from conformance.frameworks.tvm.layouts import layout, other_layout

_FORMS: Forms = ("spatial", "int", "single")


@dataclass(frozen=True)
class _OutputSize(PerAxis):
    def lift(self, value: Any, draft: Draft) -> None:
        require(not isinstance(value, list | tuple) or None not in value, self.form)
        super().lift([None] * draft.spatial if value is None else value, draft)

    def explain(self, value: Any) -> str:
        return "the input's size" if value is None else ""


@dataclass(frozen=True)
class SameLayout(NotInvolved):
    """`out_layout`. The neutral operators do not transpose, and TVM cannot compile one that does."""

    def lift(self, value: Any, draft: Draft) -> None:
        names = [name for name, means in layout(draft.spatial).options.items() if means["layout"] == draft.layout]
        require(value in (None, *names), "None or the same as layout")


def _pool(kind: str, rank: int) -> Api:
    ones = (1,) * rank
    inclusive = Flag("count_include_pad", default=rank != 2) if kind == "avg" else NotInvolved(default=False)
    spellings = [Spelling("symmetric"), Spelling("begins_ends"), Spelling("int")]
    return Api(
        f"tvm.relax.op.nn.{kind}_pool{rank}d",
        f"{kind}_pool",
        {
            "data": Input(),
            "pool_size": PerAxis("kernel", forms=_FORMS, default=ones),
            "strides": PerAxis("stride", forms=_FORMS, default=ones),
            "padding": Widths("padding", spellings, single=True, default=(0,) * max(rank, 2)),
            "dilation": PerAxis("dilation", forms=_FORMS, default=ones),
            "ceil_mode": Flag("ceil_mode", default=False),
            "count_include_pad": inclusive,
            "layout": layout(rank),
            "out_layout": SameLayout(),
        },
        spatial=rank,
        beyond=[other_layout(rank)],
    )


def _adaptive(rank: int) -> Api:
    return Api(
        f"tvm.relax.op.nn.adaptive_avg_pool{rank}d",
        "adaptive_avg_pool",
        {
            "data": Input(),
            "output_size": _OutputSize("output_size", forms=_FORMS, default=None),
            "layout": layout(rank),
            "out_layout": SameLayout(),
        },
        spatial=rank,
        beyond=[other_layout(rank)],
    )


APIS = [
    *(_pool(kind, rank) for kind in ("max", "avg") for rank in (1, 2, 3)),
    *map(_adaptive, (1, 2, 3)),
    Api(
        "tvm.relax.op.nn.pad",
        "pad",
        {
            "data": Input(),
            "pad_width": Widths("pads", [Spelling("flat", "all")], container=list),
            "pad_mode": Choice.of("mode", TORCH_MODES, default="constant"),
            "pad_value": Number("value", default=0.0),
        },
    ),
]
