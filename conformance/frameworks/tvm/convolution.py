"""Convolution in TVM: Relax's operators, and the tensor expressions that they are lowered to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Input,
    Meaning,
    Number,
    Parameter,
    PerAxis,
    Spelling,
    Weights,
    Widths,
    require,
)
from conformance.frameworks.convolving import GROUPS, Unwritten, output_padding_below
from conformance.frameworks.spellings import Forms, Parameters
from conformance.frameworks.tvm.layouts import layout
from conformance.frameworks.tvm.relax import SameLayout

_FORMS: Forms = ("spatial", "int", "single")
_SPELLINGS = [Spelling("symmetric"), Spelling("begins_ends"), Spelling("int")]
_WORDS = {"VALID": "valid", "SAME": "same"}


@dataclass(frozen=True)
class _OutDtype(Parameter):
    means = ("dtype",)
    form = "the input's dtype"

    def lift(self, value: Any, draft: Draft) -> None:
        require(value in (None, draft.dtype), self.form)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return None if self.default is None else draft.dtype


def _kernel_layouts(rank: int, *orders: str) -> dict[str, str]:
    """TVM's names, such as OIHW, for our orders of the weights, such as OIK."""
    return {order.replace("K", "DHW"[-rank:]): order for order in orders}


def _relax(rank: int) -> Iterator[Api]:
    def usual(entry: int) -> Any:
        return entry if rank == 1 else (entry,) * rank

    start: Parameters = {
        "strides": PerAxis("stride", forms=_FORMS, default=usual(1)),
        "padding": Widths("padding", _SPELLINGS, single=True, default=usual(0)),
    }
    middle: Parameters = {
        "dilation": PerAxis("dilation", forms=_FORMS, default=usual(1)),
        "groups": GROUPS,
        "data_layout": layout(rank),
    }
    end: Parameters = {"out_layout": SameLayout(), "out_dtype": _OutDtype(default=None)}
    orders = _kernel_layouts(rank, "OIK", "KIO", "OKI", "KOI")
    stored = {"kernel_layout": Choice.of("weight_order", orders, default=next(iter(orders)))}
    yield Api(
        f"tvm.relax.op.nn.conv{rank}d",
        "conv",
        {"data": Input(), "weight": Weights("OIK"), **start, **middle, **stored, **end},
        spatial=rank,
    )
    orders = _kernel_layouts(rank, "IOK", "OIK", "KIO", "KOI")
    stored = {"kernel_layout": Unwritten.of("weight_order", orders, default=next(iter(orders)))}
    extra = {"output_padding": PerAxis("output_padding", forms=_FORMS, default=usual(0))}
    yield Api(
        f"tvm.relax.op.nn.conv{rank}d_transpose",
        "conv_transpose",
        {"data": Input(), "weight": Weights("IOK"), **start, **extra, **middle, **stored, **end},
        spatial=rank,
        limits=[output_padding_below("stride")],
    )


def _topi() -> Iterator[Api]:
    stride, dilation = PerAxis("stride", forms=("spatial", "int")), PerAxis("dilation", forms=("spatial", "int"))
    padding = Widths("padding", [Spelling("begins_ends"), Spelling("int"), Spelling("symmetric")], words=_WORDS)
    start: Parameters = {
        "Input": Input(),
        "Filter": Weights("OIK"),
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
    }
    end: Parameters = {"out_dtype": _OutDtype(default=None)}
    yield Api("tvm.topi.nn.conv2d_nchw", "conv", start | end, spatial=2)
    yield Api("tvm.topi.nn.conv3d_ncdhw", "conv", start | {"groups": Number("groups")} | end, spatial=3)
    yield Api(
        "tvm.topi.nn.conv2d_transpose_nchw",
        "conv_transpose",
        {
            "Input": Input(),
            "Filter": Weights("IOK"),
            "strides": PerAxis("stride", forms=("spatial",)),
            "padding": padding,
            "out_dtype": _OutDtype(),
            "output_padding": PerAxis("output_padding", forms=("spatial",)),
        },
        spatial=2,
        limits=[output_padding_below("stride")],
    )


APIS = [*(api for rank in (1, 2, 3) for api in _relax(rank)), *_topi()]
