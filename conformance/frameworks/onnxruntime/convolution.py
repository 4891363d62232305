"""ONNX's Conv, ConvTranspose and MaxUnpool."""

from dataclasses import dataclass
from typing import Any

from conformance.adapters import Api, Bias, Draft, Indices, Input, Meaning, Parameter, Weights, require
from conformance.frameworks.beyond import many_axes
from conformance.frameworks.convolving import GROUPS, UnpooledSize, crop_to, output_padding_below, read_lengths
from conformance.frameworks.onnxruntime.operators import AUTO_PAD, PADS, as_keywords, one_padding, per_axis


@dataclass(frozen=True)
class _KernelShape(Parameter):
    turn = 3
    means = ("kernel",)
    form = "one per spatial axis"

    def lift(self, value: Any, draft: Draft) -> None:
        kernel = draft.per_axis("kernel", 1)
        require(value in (None, kernel, tuple(kernel)), f"the weights' own {kernel}")

    def explain(self, value: Any) -> str:
        return "the weights' own" if value is None else ""


@dataclass(frozen=True)
class _OutputLengths(Parameter):
    """`output_shape`, which overrides `pads`. SAME fixes the lengths too, so output padding adds nothing to them."""

    turn = 4
    means = ("padding", "output_padding")
    form = "one per spatial axis"

    def lift(self, value: Any, draft: Draft) -> None:
        padding = draft.neutral.get("padding")
        if value is None and padding in ("same", "same_lower") and any(draft.per_axis("output_padding", 0)):
            value = [size * stride for size, stride in zip(draft.sizes, draft.per_axis("stride", 1), strict=True)]
        if value is not None:
            crop_to(draft, read_lengths(value, draft, self.form), odd_first=padding != "same")

    def explain(self, value: Any) -> str:
        return "from the padding" if value is None else ""


@dataclass(frozen=True)
class _WholeShape(UnpooledSize):
    form = "one per axis of the output"

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        require(
            value is None or list(value[: -draft.spatial]) == list(draft.shape[:2]),
            f"{self.form}, starting as the input does",
        )

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return None if None in meaning.output_size else [*draft.shape[:2], *meaning.output_size]


_STRIDES = per_axis("stride", default=None, none_means=1)


def _convolution(name: str, op: str, order: str, limits: Any = (), **own: Parameter) -> Api:
    attributes = {
        "auto_pad": AUTO_PAD,
        "dilations": per_axis("dilation", default=None, none_means=1),
        "group": GROUPS,
        "kernel_shape": _KernelShape(default=None),
        **own,
        "pads": PADS,
        "strides": _STRIDES,
    }
    parameters = {"X": Input(), "W": Weights(order), "B": Bias(), **as_keywords(**attributes)}
    return Api(name, op, parameters, rules=[one_padding], limits=limits, beyond=[many_axes])


APIS = [
    _convolution("onnx.Conv", "conv", "OIK"),
    _convolution(
        "onnx.ConvTranspose",
        "conv_transpose",
        "IOK",
        [output_padding_below("stride", "dilation")],
        output_padding=per_axis("output_padding", default=None, none_means=0),
        output_shape=_OutputLengths(default=None),
    ),
    Api(
        "onnx.MaxUnpool",
        "max_unpool",
        {
            "X": Input(),
            "I": Indices("tensor"),
            **as_keywords(output_shape=_WholeShape(), kernel_shape=per_axis("kernel"), pads=PADS, strides=_STRIDES),
        },
        beyond=[many_axes],
    ),
]
