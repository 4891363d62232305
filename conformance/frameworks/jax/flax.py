"""Flax's pooling and convolution, in `linen` and in `nnx`. Channels come last."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters import (
    Api,
    Draft,
    Flag,
    Input,
    Loading,
    Meaning,
    NotInvolved,
    Number,
    Parameter,
    PerAxis,
    Spelling,
    Symbol,
    Widths,
    require,
)
from conformance.frameworks.beyond import Beyond, many_axes, one_of, when
from conformance.frameworks.convolving import GROUPS, InChannels, Shape, extents
from conformance.frameworks.jax.convolution import (
    PAIRS,
    InputDilation,
    SpreadPadding,
    TransposeKernel,
    spread_needs_widths,
    spreads_and_more,
)
from conformance.frameworks.spellings import LAST, Forms, Parameters

RNGS = Symbol("rngs")
_WORDS = {"VALID": "valid", "SAME": "same", "SAME_LOWER": "same_lower"}
_MODES = {"REFLECT": "reflect", "CIRCULAR": "wrap"}
_SPELLINGS = [*PAIRS, Spelling("int"), Spelling("symmetric")]
_FORMS: Forms = ("spatial", "int")
_AS_PARAMETERS = {
    "linen": Loading(
        'layer = layer.bind({"params": {"kernel": w}})', 'layer = layer.bind({"params": {"kernel": w, "bias": b}})'
    ),
    "nnx": Loading(
        "layer.kernel = flax.nnx.Param(w)", "layer.bias = flax.nnx.Param(b)", building="flax.nnx.eval_shape(lambda: {})"
    ),
}
_LOADING = {module: replace(loading, traced=loading) for module, loading in _AS_PARAMETERS.items()}


@dataclass(frozen=True)
class _KernelSize(PerAxis):
    """An integer stands for one axis, and not for all."""

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift((value,) if type(value) is int else value, draft)


@dataclass(frozen=True)
class _Padding(Widths):
    """REFLECT and CIRCULAR pad for a stride of 1, whatever the stride."""

    @property
    def means(self) -> tuple[str, ...]:
        return ("padding", "padding_mode")

    @property
    def form(self) -> str:
        return " or ".join([*map(repr, _MODES), super().form])

    def lift(self, value: Any, draft: Draft) -> None:
        require(value != "CAUSAL" or draft.spatial == 1, "something else for more than one axis")
        if isinstance(value, str) and value in _MODES:
            halves = [((extent - 1) // 2, extent // 2) for extent in extents(draft)]
            draft.neutral.update(padding=halves, padding_mode=_MODES[value])
        else:
            super().lift(value, draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        word = next((word for word, mode in _MODES.items() if mode == meaning.padding_mode), None)
        return word or super().lower(meaning, draft)


@dataclass(frozen=True)
class _Rngs(Parameter):
    """The generator from which an `nnx` layer draws its initial weights, which we then replace."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return RNGS


def _other_batch_axes(window: str) -> Beyond:
    """Flax takes any number of batch axes, and our operators exactly one. `window` names the kernel's parameter."""

    def rule(arguments: Mapping[str, Any], shape: Shape, dtype: str) -> str | None:
        given = arguments[window]
        count = len(shape) - 1 - (len(given) if isinstance(given, list | tuple) else 1)
        return f"{count} batch axes" if count == 0 or count > 1 else None

    return rule


def _not_involved(*names: str, **defaults: str) -> Parameters:
    """Those in `names` default to None, and those in `defaults` to the object that is named."""
    with_defaults = {name: NotInvolved(default=Symbol(text)) for name, text in defaults.items()}
    return {**{name: NotInvolved() for name in names}, **with_defaults}


def _pools(module: str) -> Iterator[Api]:
    window: Parameters = {
        "inputs": Input(),
        "window_shape": PerAxis("kernel", forms=("spatial",)),
        "strides": PerAxis("stride", forms=("spatial",), default=None, none_means=1),
        "padding": Widths("padding", PAIRS, words=_WORDS, any_case=True, default="VALID"),
    }
    more: dict[str, Any] = {"fixed": {"layout": LAST}, "beyond": [many_axes, _other_batch_axes("window_shape")]}
    yield Api(f"flax.{module}.max_pool", "max_pool", window, **more)
    yield Api(
        f"flax.{module}.avg_pool",
        "avg_pool",
        window | {"count_include_pad": Flag("count_include_pad", default=True)},
        **more,
    )


def _layer(module: str, name: str, op: str, strides: int | None, own: Parameters, *beyond: Beyond) -> Api:
    sizes: Parameters = {"features": Number("out_channels")}
    if module == "nnx":
        sizes = {"in_features": InChannels(), "out_features": Number("out_channels")}
        own = {**own, **_not_involved("preferred_element_type"), "rngs": _Rngs(wrap="flax.nnx.Rngs(0)")}
        own = {name: replace(kind, keyword_only=True) for name, kind in own.items()}
    else:
        own = own | (_not_involved("name") if op == "conv" else _not_involved("preferred_element_type", "name"))
    window = {
        "kernel_size": _KernelSize("kernel", forms=("spatial",)),
        "strides": PerAxis("stride", forms=_FORMS, default=strides, none_means=1),
    }
    return Api(
        f"flax.{module}.{name}",
        op,
        sizes | window | own,
        applied={"inputs": Input()},
        fixed={"layout": LAST, "weight_order": "KIO"},
        loading=_LOADING[module],
        beyond=[many_axes, _other_batch_axes("kernel_size"), when("mask", lambda mask: mask is not None), *beyond],
    )


def _convolutions(module: str) -> Iterator[Api]:
    variables: Parameters = {
        "use_bias": Flag("bias", default=True),
        **_not_involved("mask", "dtype", param_dtype="float32"),
        **_not_involved("precision", kernel_init="init", bias_init="zeros"),
    }
    forward: Parameters = {
        "padding": _Padding("padding", _SPELLINGS, words=_WORDS | {"CAUSAL": "causal"}, default="SAME"),
        "input_dilation": InputDilation(default=1),
        "kernel_dilation": PerAxis("dilation", forms=_FORMS, default=1, none_means=1),
        "feature_group_count": GROUPS,
    }
    spread = spreads_and_more("input_dilation", "strides", "feature_group_count")
    yield replace(_layer(module, "Conv", "conv", 1, forward | variables, spread), rules=[spread_needs_widths])
    transposed: Parameters = {
        "padding": SpreadPadding("padding", _SPELLINGS, words={"VALID": "valid", "SAME": "same"}, default="SAME"),
        "kernel_dilation": PerAxis("dilation", forms=_FORMS, default=None, none_means=1),
        **variables,
        "transpose_kernel": TransposeKernel(),
    }
    yield _layer(module, "ConvTranspose", "conv_transpose", None, transposed, one_of("padding", "CIRCULAR"))


APIS = [
    *(replace(api, imports="import flax.linen") for api in (*_pools("linen"), *_convolutions("linen"))),
    *(replace(api, imports="import flax.nnx") for api in _convolutions("nnx")),
]
