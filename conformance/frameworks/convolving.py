"""Kinds of parameter, and limits, that the convolutions and unpoolings of several frameworks share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from conformance.adapters import (
    Api,
    Bias,
    Choice,
    Draft,
    Flag,
    Indices,
    Input,
    Loading,
    Meaning,
    Number,
    Parameter,
    PerAxis,
    Weights,
    Widths,
    require,
)
from conformance.frameworks.beyond import whole_numbers
from conformance.frameworks.spellings import INT_FIRST, SYMMETRIC, Parameters

Shape = tuple[int, ...]

GROUPS = Number("groups", default=1)
AS_ATTRIBUTES = Loading("del layer.weight\nlayer.weight = w", "del layer.bias\nlayer.bias = b")
"""Plain tensors in place of a layer's parameters, which would begin a gradient's path anew."""
PADDING_MODES = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@dataclass(frozen=True)
class InChannels(Parameter):
    means = ("in_channels",)
    form = "a number"

    def lift(self, value: Any, draft: Draft) -> None:
        require(type(value) is int and value == draft.channels, f"the input's {draft.channels} channels")

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return draft.channels


@dataclass(frozen=True)
class Unwritten(Choice):
    """Read, but never written: another parameter says the same, or rearranging the operands is more reliable."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return self.default


@dataclass(frozen=True)
class TransposedSize(Parameter):
    """`output_size`, which picks one of the lengths that a forward convolution maps to the input's."""

    turn = 4
    means = ("output_padding",)
    form = "one per spatial axis"
    default: Any = field(default=None, kw_only=True)

    def lift(self, value: Any, draft: Draft) -> None:
        if value is None:
            return
        lengths = read_lengths([value] * draft.spatial if type(value) is int else value, draft, self.form)
        padding = draft.neutral.get("padding", "valid")
        if padding == "same":
            shortest = [size * stride for size, stride in zip(draft.sizes, draft.per_axis("stride", 1), strict=True)]
        else:
            crops = [(0, 0)] * draft.spatial if padding == "valid" else draft.spatial_part(padding)
            shortest = [length - sum(pair) for length, pair in zip(uncropped(draft), crops, strict=True)]
        extra = [length - least for length, least in zip(lengths, shortest, strict=True)]
        require(min(extra) >= 0, f"at least {shortest}")
        draft.neutral["output_padding"] = extra

    def explain(self, value: Any) -> str:
        return "from the output padding" if value is None else ""


@dataclass(frozen=True)
class UnpooledSize(Parameter):
    means = ("output_size",)
    form = "one per spatial axis, or one per axis of the output"
    default: Any = field(default=None, kw_only=True)

    def lift(self, value: Any, draft: Draft) -> None:
        draft.neutral["output_size"] = None if value in (None, (), []) else read_lengths(value, draft, self.form)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return self.default if None in meaning.output_size else meaning.output_size

    def explain(self, value: Any) -> str:
        return "the smallest that the pool could have had" if value is None else ""


def read_lengths(value: Any, draft: Draft, form: str) -> list[int]:
    """The spatial part of an output's shape, which may also have the other axes."""
    require(whole_numbers(value) and len(value) in (draft.spatial, len(draft.shape)), form)
    if len(value) == draft.spatial:
        return list(value)
    return draft.spatial_part([1] * (draft.rank - len(value)) + [*value])


def extents(draft: Draft) -> list[int]:
    each = zip(draft.per_axis("kernel", 1), draft.per_axis("dilation", 1), strict=True)
    return [(kernel - 1) * dilation + 1 for kernel, dilation in each]


def uncropped(draft: Draft) -> list[int]:
    """A transposed convolution's lengths without padding of either kind."""
    each = zip(draft.sizes, draft.per_axis("stride", 1), extents(draft), strict=True)
    return [(size - 1) * stride + extent for size, stride, extent in each]


def crop_to(draft: Draft, lengths: Sequence[int], *, odd_first: bool = False) -> None:
    """Gives a transposed convolution these lengths: by cropping both ends alike, or by zeros at the end."""
    each = zip(uncropped(draft), draft.per_axis("output_padding", 0), lengths, strict=True)
    totals = [full + extra - length for full, extra, length in each]
    begins = [max(total + odd_first, 0) // 2 for total in totals]
    ends = [full - begin - length for full, begin, length in zip(uncropped(draft), begins, lengths, strict=True)]
    draft.neutral["padding"] = [(begin, max(end, 0)) for begin, end in zip(begins, ends, strict=True)]
    draft.neutral["output_padding"] = [max(-end, 0) for end in ends]


def leaves_gaps(meaning: Meaning) -> bool:
    """Whether a transposed convolution's kernel is shorter than its stride, so that `valid` has two readings."""
    return any(extent < stride for extent, stride in zip(meaning.extents, meaning.stride, strict=True))


def output_padding_below(*steps: str) -> Callable[[Mapping[str, Any], Meaning, Shape], str | None]:
    """The limit that output padding is less than one of `stride` and `dilation`."""

    def limit(arguments: Mapping[str, Any], meaning: Meaning, shape: Shape) -> str | None:
        each = zip(meaning.output_padding, *(getattr(meaning, name) for name in steps), strict=True)
        fits = all(extra < max(bounds) for extra, *bounds in each)
        return None if fits else f"needs output padding below the {' or the '.join(steps)}"

    return limit


def size_near_default(arguments: Mapping[str, Any], meaning: Meaning, shape: Shape) -> str | None:
    each = zip(meaning.lengths(shape), meaning.default_lengths(shape), meaning.stride, strict=True)
    near = all(abs(length - default) < stride for length, default, stride in each)
    return None if near else "needs an output size within a stride of the default"


def unpool_window(container: type = tuple) -> Parameters:
    return {
        "kernel_size": PerAxis("kernel", forms=INT_FIRST, container=container),
        "stride": PerAxis("stride", forms=INT_FIRST, container=container, default=None, none_means="kernel"),
        "padding": SYMMETRIC,
    }


def steps(*names: str) -> Parameters:
    """`stride`, `dilation` and `output_padding` under those names, each an integer or one per axis."""
    return {name: PerAxis(name, forms=INT_FIRST, default=0 if name == "output_padding" else 1) for name in names}


def _same_needs_unit_stride(arguments: Mapping[str, Any], meaning: Meaning, shape: Shape) -> str | None:
    return "takes padding='same' only with a stride of 1" if meaning.pads_same and max(meaning.stride) > 1 else None


def like_torch(module: str, n: int, loading: Loading, placement: Parameters) -> Iterator[Api]:
    """PyTorch's functions and layers for so many axes, under `module`. `placement` ends each constructor."""
    ranks: dict[str, Any] = {"spatial": n, "ranks": (n + 1, n + 2)}
    padding = {
        "padding": Widths(
            "padding", SYMMETRIC.spellings, words={"valid": "valid", "same": "same"}, single=True, default=0
        )
    }
    window = {**steps("stride"), **padding, **steps("dilation"), "groups": GROUPS}
    spread = {**steps("stride"), "padding": SYMMETRIC, **steps("output_padding"), "groups": GROUPS}
    sizes = {
        "in_channels": InChannels(),
        "out_channels": Number("out_channels"),
        "kernel_size": PerAxis("kernel", forms=INT_FIRST),
    }
    bias, limits = {"bias": Flag("bias", default=True)}, [output_padding_below("stride", "dilation")]
    yield Api(
        f"{module}.functional.conv{n}d",
        "conv",
        {"input": Input(), "weight": Weights("OIK"), "bias": Bias(), **window},
        limits=[_same_needs_unit_stride],
        **ranks,
    )
    yield Api(
        f"{module}.Conv{n}d",
        "conv",
        sizes | window | bias | {"padding_mode": Choice.of("padding_mode", PADDING_MODES, default="zeros")} | placement,
        applied={"input": Input()},
        loading=loading,
        limits=[_same_needs_unit_stride],
        **ranks,
    )
    yield Api(
        f"{module}.functional.conv_transpose{n}d",
        "conv_transpose",
        {"input": Input(), "weight": Weights("IOK"), "bias": Bias(), **spread, **steps("dilation")},
        limits=limits,
        **ranks,
    )
    yield Api(
        f"{module}.ConvTranspose{n}d",
        "conv_transpose",
        sizes
        | spread
        | bias
        | steps("dilation")
        | {"padding_mode": Choice({"zeros": {}}, default="zeros")}
        | placement,
        applied={"input": Input(), "output_size": TransposedSize()},
        loading=loading,
        limits=limits,
        **ranks,
    )
    yield from unpooling(f"{module}.functional.max_unpool{n}d", f"{module}.MaxUnpool{n}d", n, "input")


def unpooling(function: str, layer: str, n: int, first: str) -> Iterator[Api]:
    """A max unpooling as PyTorch declares it. `first` is the name of the input's parameter."""
    operands: Parameters = {first: Input(), "indices": Indices()}
    size: Parameters = {"output_size": UnpooledSize()}
    more: dict[str, Any] = {"spatial": n, "ranks": (n + 1, n + 2), "limits": [size_near_default]}
    yield Api(function, "max_unpool", operands | unpool_window() | size, **more)
    yield Api(layer, "max_unpool", unpool_window(), applied=operands | size, **more)
