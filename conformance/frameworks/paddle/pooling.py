"""Paddle's pooling, as functions and as layers."""

from collections.abc import Iterator, Mapping
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Flag,
    Input,
    Meaning,
    NotInvolved,
    Number,
    Parameter,
    PerAxis,
)
from conformance.frameworks.paddle.formats import PADDING, data_format
from conformance.frameworks.spellings import sizes_given

_CEIL_MODE = Flag("ceil_mode", default=False)
_DIVISOR = Number("divisor", default=None, unset=(None,))
_KERNEL = PerAxis("kernel", container=list)
_STRIDE = PerAxis("stride", container=list, default=None, none_means="kernel")
_WINDOW = {"kernel_size": _KERNEL, "stride": _STRIDE, "padding": PADDING}


def _spatial_padding(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return "only spatial axes can be pooled or padded" if len(meaning.kernel) == meaning.rank else None


def _mask_needs_channels_first(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return "return_mask needs channels first" if meaning.indices and meaning.channel_axis != 1 else None


def _mask_needs_max(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    both = arguments["require_index"] and arguments["pool_type"] == "avg"
    return "require_index cannot be set when pool_type is 'avg'" if both else None


def _format(rank: int) -> dict[str, Parameter]:
    return {"data_format": data_format(rank)} if rank > 1 else {}


def _max_pool(rank: int) -> dict[str, Parameter]:
    mask = Flag("indices", on="plane", default=False)
    return {**_WINDOW, "return_mask": mask, "ceil_mode": _CEIL_MODE, **_format(rank)}


def _avg_pool(rank: int) -> dict[str, Parameter]:
    exclusive = Flag("count_include_pad", inverted=True, default=True)
    if rank == 1:
        return {**_WINDOW, "exclusive": exclusive, "ceil_mode": _CEIL_MODE}
    return {**_WINDOW, "ceil_mode": _CEIL_MODE, "exclusive": exclusive, "divisor_override": _DIVISOR, **_format(rank)}


def _lp_pool(rank: int) -> dict[str, Parameter]:
    return {"norm_type": Number("p"), **_WINDOW, "ceil_mode": _CEIL_MODE, "data_format": data_format(rank)}


def _adaptive_max_pool(rank: int) -> dict[str, Parameter]:
    return {
        "output_size": PerAxis("output_size", forms=("int", "spatial"), container=list),
        "return_mask": Flag("indices", on="plane", default=False, aliases=("return_indices",)),
    }


def _adaptive_avg_pool(rank: int) -> dict[str, Parameter]:
    size = PerAxis("output_size", forms=("int", "spatial") if rank > 1 else ("int",), container=list)
    return {"output_size": size, **_format(rank)}


def _families(*, layers: bool) -> Iterator[Api]:
    for op, layer, parameters, ranks, rules in (
        ("max_pool", "MaxPool", _max_pool, (1, 2, 3), [_spatial_padding, _mask_needs_channels_first]),
        ("avg_pool", "AvgPool", _avg_pool, (1, 2, 3), [_spatial_padding]),
        ("lp_pool", "LPPool", _lp_pool, (1, 2), [_spatial_padding]),
        ("adaptive_max_pool", "AdaptiveMaxPool", _adaptive_max_pool, (1, 2, 3), []),
        ("adaptive_avg_pool", "AdaptiveAvgPool", _adaptive_avg_pool, (1, 2, 3), []),
    ):
        x = {"x": Input(aliases=() if op in ("max_pool", "avg_pool") else ("input",))}
        for rank in ranks:
            yield Api(
                f"paddle.nn.{layer}{rank}D" if layers else f"paddle.nn.functional.{op}{rank}d",
                op,
                {**({} if layers else x), **parameters(rank), "name": NotInvolved()},
                applied=x if layers else None,
                spatial=rank,
                rules=[*rules, sizes_given] if rank == 1 else rules,
            )


def _pytorch_compatible(rank: int) -> Api:
    parameters = {
        **_WINDOW,
        "ceil_mode": _CEIL_MODE,
        "count_include_pad": Flag("count_include_pad", default=True),
        **({"divisor_override": _DIVISOR} if rank > 1 else {}),
    }
    name = f"paddle.compat.nn.AvgPool{rank}D"
    return Api(name, "avg_pool", parameters, applied={"input": Input()}, spatial=rank, rules=[_spatial_padding])


FUNCTIONS = list(_families(layers=False))
LAYERS = [*_families(layers=True), *map(_pytorch_compatible, (1, 2, 3))]
REMOVED = Api(
    "paddle.fluid.layers.adaptive_pool2d",
    ("adaptive_max_pool", "adaptive_avg_pool"),
    {
        "input": Input(),
        "pool_size": PerAxis("output_size", container=list),
        "pool_type": Choice.of("op", {"max": "adaptive_max_pool", "avg": "adaptive_avg_pool"}, default="max"),
        "require_index": Flag("indices", on="plane", default=False),
        "name": NotInvolved(),
    },
    spatial=2,
    rules=[_mask_needs_max, sizes_given],
    replaced_by=("paddle.nn.functional.adaptive_max_pool2d", "paddle.nn.functional.adaptive_avg_pool2d"),
)
