"""Pooling in PyTorch. Every form takes channels first, with or without the batch axis."""

from collections.abc import Iterator
from typing import Any

from conformance.adapters import Api, Flag, Input, NotInvolved, Number, PerAxis
from conformance.frameworks.beyond import NEGATIVE_NORM
from conformance.frameworks.spellings import INT_FIRST, SYMMETRIC, Forms, Parameters, sizes_given

_CEIL_MODE: Parameters = {"ceil_mode": Flag("ceil_mode", default=False)}
_RETURN_INDICES: Parameters = {"return_indices": Flag("indices", on="plane", default=False)}
_ALWAYS_INDEXED: Parameters = {"return_indices": NotInvolved(default=False)}


def _function(name: str, op: str, n: int, parameters: Parameters, **more: Any) -> Api:
    parameters = {"input": Input(), **parameters}
    return Api(f"torch.nn.functional.{name}", op, parameters, spatial=n, ranks=(n + 1, n + 2), **more)


def _layer(name: str, op: str, n: int, parameters: Parameters, **more: Any) -> Api:
    return Api(f"torch.nn.{name}", op, parameters, applied={"input": Input()}, spatial=n, ranks=(n + 1, n + 2), **more)


def _window(kernel_forms: Forms = INT_FIRST) -> Parameters:
    return {
        "kernel_size": PerAxis("kernel", forms=kernel_forms),
        "stride": PerAxis("stride", forms=INT_FIRST, default=None, none_means="kernel"),
    }


def _max_pool(n: int) -> Iterator[Api]:
    window = _window() | {"padding": SYMMETRIC, "dilation": PerAxis("dilation", forms=INT_FIRST, default=1)}
    yield _function(f"max_pool{n}d", "max_pool", n, window | _CEIL_MODE | _RETURN_INDICES)
    yield _layer(f"MaxPool{n}d", "max_pool", n, window | _RETURN_INDICES | _CEIL_MODE)
    indexed = window | _CEIL_MODE | _ALWAYS_INDEXED
    yield _function(f"max_pool{n}d_with_indices", "max_pool", n, indexed, fixed={"indices": "plane"})


def _avg_pool(n: int) -> Iterator[Api]:
    parameters = _window() | {"padding": SYMMETRIC} | _CEIL_MODE
    parameters["count_include_pad"] = Flag("count_include_pad", default=True)
    if n > 1:
        parameters["divisor_override"] = Number("divisor", default=None, unset=(None,))
    yield _function(f"avg_pool{n}d", "avg_pool", n, parameters)
    yield _layer(f"AvgPool{n}d", "avg_pool", n, parameters)


def _lp_pool(n: int) -> Iterator[Api]:
    parameters = {"norm_type": Number("p"), **_window(("int",) if n == 1 else ("int", "spatial")), **_CEIL_MODE}
    yield _function(f"lp_pool{n}d", "lp_pool", n, parameters, beyond=[NEGATIVE_NORM])
    yield _layer(f"LPPool{n}d", "lp_pool", n, parameters, beyond=[NEGATIVE_NORM])


def _adaptive_pool(n: int) -> Iterator[Api]:
    size: Parameters = {"output_size": PerAxis("output_size", forms=("int", "spatial"))}
    average, maximum, rules = "adaptive_avg_pool", "adaptive_max_pool", [sizes_given] if n == 1 else []
    yield _function(f"{average}{n}d", average, n, size, rules=rules)
    yield _layer(f"AdaptiveAvgPool{n}d", average, n, size, rules=rules)
    yield _function(f"{maximum}{n}d", maximum, n, size | _RETURN_INDICES, rules=rules)
    yield _layer(f"AdaptiveMaxPool{n}d", maximum, n, size | _RETURN_INDICES, rules=rules)
    indexed = size | _ALWAYS_INDEXED
    yield _function(f"{maximum}{n}d_with_indices", maximum, n, indexed, fixed={"indices": "plane"}, rules=rules)


# The highest rank comes last, so that a batched reading of an input is preferred to an unbatched one.
APIS = [api for family in (_max_pool, _avg_pool, _lp_pool, _adaptive_pool) for n in (1, 2, 3) for api in family(n)]
