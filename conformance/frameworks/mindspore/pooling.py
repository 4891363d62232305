"""Pooling in MindSpore. `nn` and most of `ops` default to a stride of 1; `mint` follows PyTorch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from conformance.adapters import (
    REQUIRED,
    Api,
    Choice,
    Draft,
    Flag,
    Meaning,
    NotInvolved,
    Number,
    PerAxis,
    Spelling,
    Symbol,
    Widths,
)
from conformance.frameworks.beyond import NEGATIVE_NORM
from conformance.frameworks.mindspore.forms import function, layer, primitive
from conformance.frameworks.spellings import FIRST, INT_FIRST, LAST, SYMMETRIC, Forms, Parameters, Rule, sizes_given

_INT: Forms = ("int",)
_TUPLE: Forms = ("int", "spatial")

_BOTH_SIDES = Widths("padding", [Spelling("int"), Spelling("flat")], default=0)
_DILATION: Parameters = {"dilation": PerAxis("dilation", forms=INT_FIRST, default=1)}
_CEIL_MODE: Parameters = {"ceil_mode": Flag("ceil_mode", default=False)}
_RETURN_INDICES: Parameters = {"return_indices": Flag("indices", on="plane", default=False)}
_INCLUDE_PAD: Parameters = {"count_include_pad": Flag("count_include_pad", default=True)}
_DIVISOR_OR_NONE: Parameters = {"divisor_override": Number("divisor", default=None, unset=(None,))}
_DIVISOR_OR_ZERO: Parameters = {"divisor_override": Number("divisor", default=0, unset=(0,))}
_FORMAT_2D: Parameters = {"data_format": Choice.of("layout", {"NCHW": FIRST, "NHWC": LAST}, default="NCHW")}
_FORMAT_3D: Parameters = {"data_format": Choice.of("layout", {"NCDHW": FIRST}, default="NCDHW")}
_ARGMAX_TYPE: Parameters = {"argmax_type": NotInvolved(default=Symbol("mindspore.int64"))}


@dataclass(frozen=True)
class _PoolPadMode(Choice):
    """`valid`, `same`, or `pad`, which hands over to the widths and alone allows dilation, indices and ceil mode."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        special = meaning.ceil_mode or meaning.indices or set(meaning.dilation) != {1}
        return "pad" if special and meaning.padding == "valid" else super().lower(meaning, draft)


@dataclass(frozen=True)
class OptionalFlag(Flag):
    """A flag whose default, None, means off."""

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(False if value is None else value, draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return super().lower(meaning, draft) or None

    def explain(self, value: Any) -> str:
        return "off" if value is None else ""


def _pad_mode(default: str = "valid", *, explicit: bool = True) -> Parameters:
    options = {default: {"padding": "valid"}, "same": {"padding": "same"}}
    if explicit:
        return {"pad_mode": _PoolPadMode(options | {"pad": {}}, any_case=True, default=default)}
    return {"pad_mode": Choice(options, any_case=True, default=default)}


def needs_pad_mode(*names: str) -> Rule:
    def rule(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
        used = [name for name in names if _differs_from(arguments[name], 1 if name == "dilation" else 0)]
        return f"{used[0]} needs pad_mode='pad'" if used and arguments["pad_mode"].lower() != "pad" else None

    return rule


def _differs_from(value: Any, default: int) -> bool:
    return any(entry not in (default, None) for entry in (value if isinstance(value, list | tuple) else [value]))


def _plain_when_channels_last(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    if meaning.layout == FIRST:
        return None
    plain = arguments.get("count_include_pad", True) and meaning.divisor is None and not meaning.ceil_mode
    if plain and arguments["pad_mode"].lower() != "pad" and not meaning.missing_axes:
        return None
    return "data_format='NHWC' is only for a batched input, pad_mode 'valid' or 'same', and default options"


def _unit_window(forms: Forms, stride: str = "stride", none_means: Literal["kernel"] | None = None) -> Parameters:
    return {
        "kernel_size": PerAxis("kernel", forms=forms, default=1),
        stride: PerAxis("stride", forms=forms, default=1, none_means=none_means),
    }


def _tiling_window(forms: Forms = _TUPLE, stride: str = "stride", kernel: Any = REQUIRED) -> Parameters:
    return {
        "kernel_size": PerAxis("kernel", forms=forms, default=kernel),
        stride: PerAxis("stride", forms=forms, default=None, none_means="kernel"),
    }


def _batched_or_not(n: int) -> dict[str, Any]:
    return {"spatial": n, "ranks": (n + 1, n + 2)}


def _functions() -> Iterator[Api]:
    window = _tiling_window() | {"padding": SYMMETRIC} | _DILATION
    yield function("ops.max_pool2d", "max_pool", "x", window | _RETURN_INDICES | _CEIL_MODE, spatial=2)
    yield function("ops.max_pool3d", "max_pool", "x", window | _CEIL_MODE | _RETURN_INDICES, spatial=3)
    for n in (1, 2, 3):
        parameters = _unit_window(_TUPLE) | {"padding": SYMMETRIC if n == 1 else _BOTH_SIDES}
        parameters |= _CEIL_MODE | _INCLUDE_PAD | (_DIVISOR_OR_ZERO if n > 1 else {})
        yield function(f"ops.avg_pool{n}d", "avg_pool", "input_x", parameters, spatial=n)


def _layers(n: int) -> Iterator[Api]:
    window = _unit_window(_INT if n == 1 else INT_FIRST, none_means="kernel" if n == 3 else None)
    window |= _pad_mode() | {"padding": SYMMETRIC}
    data_format, rules = (_FORMAT_2D, [_plain_when_channels_last]) if n == 2 else ({}, [])
    yield layer(
        f"nn.MaxPool{n}d",
        "max_pool",
        "x",
        window | _DILATION | _RETURN_INDICES | _CEIL_MODE | data_format,
        rules=[needs_pad_mode("padding", "dilation", "return_indices", "ceil_mode"), *rules],
        **_batched_or_not(n),
    )
    yield layer(
        f"nn.AvgPool{n}d",
        "avg_pool",
        "x",
        window | _CEIL_MODE | _INCLUDE_PAD | (_DIVISOR_OR_NONE if n > 1 else {}) | data_format,
        rules=[needs_pad_mode("padding"), *rules],
        **_batched_or_not(n),
    )


def _lp_pool(n: int) -> Iterator[Api]:
    parameters = {"norm_type": Number("p"), **_tiling_window(_INT if n == 1 else _TUPLE), **_CEIL_MODE}
    inputs = _batched_or_not(1) if n == 1 else {"spatial": 2}
    yield function(f"ops.lp_pool{n}d", "lp_pool", "x", parameters, beyond=[NEGATIVE_NORM], **inputs)
    yield layer(f"nn.LPPool{n}d", "lp_pool", "x", parameters, beyond=[NEGATIVE_NORM], **inputs)


def _output_size(n: int) -> Parameters:
    return {"output_size": PerAxis("output_size", forms=_INT if n == 1 else _TUPLE)}


def _adaptive_pool(n: int) -> Iterator[Api]:
    size, inputs = _output_size(n), {"spatial": 1} if n == 1 else _batched_or_not(n)
    indexed = size if n == 1 else size | _RETURN_INDICES
    yield function(f"ops.adaptive_avg_pool{n}d", "adaptive_avg_pool", "input", size, **inputs)
    yield layer(f"nn.AdaptiveAvgPool{n}d", "adaptive_avg_pool", "input", size, **inputs)
    yield function(f"ops.adaptive_max_pool{n}d", "adaptive_max_pool", "input", indexed, **inputs)
    yield layer(f"nn.AdaptiveMaxPool{n}d", "adaptive_max_pool", "x" if n == 1 else "input", indexed, **inputs)


def _windowed_primitives() -> Iterator[Api]:
    window = _unit_window(_TUPLE, "strides")
    plain = window | _pad_mode(explicit=False) | _FORMAT_2D
    yield primitive("MaxPool", "max_pool", "x", plain, spatial=2)
    yield primitive("AvgPool", "avg_pool", "x", plain | _pad_mode("VALID", explicit=False), spatial=2)
    yield primitive(
        "MaxPool3D",
        "max_pool",
        "x",
        window
        | _pad_mode("VALID")
        | {"pad_list": _BOTH_SIDES, "ceil_mode": OptionalFlag("ceil_mode", default=None)}
        | _FORMAT_3D,
        spatial=3,
        rules=[needs_pad_mode("pad_list", "ceil_mode")],
    )
    yield primitive(
        "AvgPool3D",
        "avg_pool",
        "x",
        window | _pad_mode() | {"pad": _BOTH_SIDES} | _CEIL_MODE | _INCLUDE_PAD | _DIVISOR_OR_ZERO | _FORMAT_3D,
        spatial=3,
        rules=[needs_pad_mode("pad")],
    )
    yield primitive(
        "MaxPoolWithArgmaxV2",
        "max_pool",
        "x",
        _tiling_window(stride="strides")
        | {"pads": SYMMETRIC, "dilation": PerAxis("dilation", forms=_TUPLE, default=(1, 1))}
        | _CEIL_MODE
        | _ARGMAX_TYPE,
        spatial=2,
        fixed={"indices": "plane"},
    )
    yield primitive(
        "MaxPool3DWithArgmax",
        "max_pool",
        "x",
        {
            "ksize": PerAxis("kernel", forms=_TUPLE),
            "strides": PerAxis("stride", forms=_TUPLE),
            "pads": Widths("padding", SYMMETRIC.spellings),
            "dilation": PerAxis("dilation", forms=_TUPLE, default=(1, 1, 1)),
        }
        | _CEIL_MODE
        | _FORMAT_3D
        | _ARGMAX_TYPE,
        spatial=3,
        fixed={"indices": "plane"},
    )
    yield primitive("MaxPoolWithArgmax", "max_pool", "x", plain, spatial=2, fixed={"indices": "image"})


def _adaptive_primitives() -> Iterator[Api]:
    indexed: dict[str, Any] = {"fixed": {"indices": "plane"}, "rules": [sizes_given]}
    average, maximum = "adaptive_avg_pool", "adaptive_max_pool"
    yield primitive("AdaptiveAvgPool2D", average, "input_x", _output_size(2), **_batched_or_not(2))
    yield primitive("AdaptiveAvgPool3D", average, "x", _output_size(3), **_batched_or_not(3))
    pair: Parameters = {"output_size": PerAxis("output_size", forms=("spatial",))}
    yield primitive("AdaptiveMaxPool2D", maximum, "input", pair, **indexed, **_batched_or_not(2))
    tensor: Parameters = {
        "output_size": PerAxis("output_size", forms=("spatial",), wrap="mindspore.Tensor({}, mindspore.int32)")
    }
    yield primitive("AdaptiveMaxPool3D", maximum, "x", {}, tensor, **indexed, **_batched_or_not(3))


def _mint(n: int) -> Iterator[Api]:
    def both(name: str, layer_name: str, op: str, parameters: Parameters) -> Iterator[Api]:
        yield function(f"mint.nn.functional.{name}{n}d", op, "input", parameters, **_batched_or_not(n))
        yield layer(f"mint.nn.{layer_name}{n}d", op, "input", parameters, **_batched_or_not(n))

    average = _tiling_window() | {"padding": SYMMETRIC} | _CEIL_MODE | _INCLUDE_PAD
    yield from both("avg_pool", "AvgPool", "avg_pool", average | (_DIVISOR_OR_NONE if n > 1 else {}))
    yield from both("adaptive_avg_pool", "AdaptiveAvgPool", "adaptive_avg_pool", _output_size(n))
    if n < 3:
        yield from both("adaptive_max_pool", "AdaptiveMaxPool", "adaptive_max_pool", _output_size(n) | _RETURN_INDICES)


def _mint_max_pool() -> Iterator[Api]:
    spacing = {"padding": SYMMETRIC} | _DILATION
    parameters = _tiling_window() | spacing | _CEIL_MODE | _RETURN_INDICES
    yield function("mint.nn.functional.max_pool2d", "max_pool", "input", parameters, **_batched_or_not(2))
    parameters = _tiling_window(INT_FIRST, kernel=1) | spacing | _RETURN_INDICES | _CEIL_MODE
    yield layer("mint.nn.MaxPool2d", "max_pool", "input", parameters, **_batched_or_not(2))


APIS = [
    *_functions(),
    *(api for n in (1, 2, 3) for api in (*_layers(n), *_adaptive_pool(n))),
    *_lp_pool(1),
    *_lp_pool(2),
    *_windowed_primitives(),
    *_adaptive_primitives(),
]
MINT = [*_mint_max_pool(), *(api for n in (1, 2, 3) for api in _mint(n))]
