"""The operators themselves: `tf.raw_ops`, and the C++ class that builds the same MaxPool."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters import (
    REQUIRED,
    Api,
    Choice,
    Draft,
    Input,
    Meaning,
    NotInvolved,
    Parameter,
    PerAxis,
    Spelling,
    Symbol,
)
from conformance.frameworks.spellings import LAST
from conformance.frameworks.tensorflow.kinds import (
    ALGORITHMS,
    PACKED_CHANNELS,
    Algorithm,
    Fill,
    PoolPadding,
    data_format,
    pads_only_spatial_axes,
)
from conformance.frameworks.tensorflow.nn import INCLUDE_BATCH, INDEX_DTYPE, PADDINGS

_ALGORITHM = Algorithm.of("padding", ALGORITHMS)
_WINDOW: dict[str, Parameter] = {
    "ksize": PerAxis("kernel", forms=("full",), container=list),
    "strides": PerAxis("stride", forms=("full",), container=list),
    "padding": _ALGORITHM,
}
_MAX_POOL: dict[str, Parameter] = {
    "input": Input(),
    **_WINDOW,
    "padding": Algorithm({**_ALGORITHM.options, "EXPLICIT": {}}),
    "explicit_paddings": PoolPadding("padding", [Spelling("flat", "all")], container=list, default=[]),
    "data_format": data_format(2),
}


@dataclass(frozen=True)
class _Scope(NotInvolved):
    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return Symbol("scope")


def _widths_go_with_explicit(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    agree = (arguments["padding"] == "EXPLICIT") == bool(arguments["explicit_paddings"])
    return None if agree else "explicit_paddings and padding='EXPLICIT' go together"


def _spatial_window(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return "ksize and strides must be 1 for batch and channels" if len(meaning.kernel) == meaning.rank else None


def raw_op(name: str, op: str, parameters: Mapping[str, Parameter], **more: Any) -> Api:
    by_keyword = {key: replace(kind, keyword_only=True) for key, kind in {**parameters, "name": NotInvolved()}.items()}
    return Api(f"tf.raw_ops.{name}", op, by_keyword, **more)


_MAX_POOL_RULES = [_widths_go_with_explicit, pads_only_spatial_axes]
_VOLUME = {"input": Input(), **_WINDOW, "data_format": data_format(3)}
_EXCLUSIVE = {"count_include_pad": False}
_PAD = {"input": Input(), "paddings": PADDINGS}

APIS = [
    raw_op("MaxPool", "max_pool", _MAX_POOL, spatial=2, rules=_MAX_POOL_RULES, beyond=[PACKED_CHANNELS]),
    raw_op(
        "MaxPoolV2",
        "max_pool",
        {"input": Input(), **_WINDOW, "data_format": data_format(2)},
        spatial=2,
        beyond=[PACKED_CHANNELS],
    ),
    raw_op("MaxPool3D", "max_pool", _VOLUME, spatial=3, rules=[_spatial_window]),
    raw_op(
        "MaxPoolWithArgmax",
        "max_pool",
        {
            "input": Input(),
            **_WINDOW,
            "Targmax": NotInvolved(default=INDEX_DTYPE),
            "include_batch_in_index": INCLUDE_BATCH,
        },
        spatial=2,
        fixed={"layout": LAST},
    ),
    raw_op(
        "AvgPool", "avg_pool", {"value": Input(), **_WINDOW, "data_format": data_format(2)}, spatial=2, fixed=_EXCLUSIVE
    ),
    raw_op("AvgPool3D", "avg_pool", _VOLUME, spatial=3, fixed=_EXCLUSIVE, rules=[_spatial_window]),
    raw_op("Pad", "pad", _PAD, fixed={"mode": "constant", "value": 0}),
    raw_op("PadV2", "pad", {**_PAD, "constant_values": Fill("value")}, fixed={"mode": "constant"}),
    raw_op("MirrorPad", "pad", {**_PAD, "mode": Choice.of("mode", {"REFLECT": "reflect", "SYMMETRIC": "symmetric"})}),
]
CPP_MAX_POOL = Api(
    "tensorflow::ops::MaxPool",
    "max_pool",
    {
        "scope": _Scope(default=REQUIRED),
        **{name: replace(kind, keyword_only=kind.default is not REQUIRED) for name, kind in _MAX_POOL.items()},
    },
    spatial=2,
    rules=_MAX_POOL_RULES,
    modes=("cpp",),
)
