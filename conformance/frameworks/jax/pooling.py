"""`jax.lax.reduce_window`, as far as it pools: a max, or a sum, which is an average with a divisor of 1."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Input,
    Meaning,
    Parameter,
    PerAxis,
    Spelling,
    Symbol,
    Widths,
    literal,
    require,
)
from conformance.frameworks import beyond

COMPUTATIONS: dict[Symbol, dict[str, Any]] = {
    Symbol("jax.lax.max"): {"op": "max_pool"},
    Symbol("jax.lax.add"): {"op": "avg_pool", "divisor": 1},
}
OTHER_COMPUTATIONS = [Symbol(f"jax.lax.{name}") for name in ("min", "mul", "bitwise_and", "bitwise_or")]


def _identity(op: str, dtype: str) -> float:
    if op != "max_pool":
        return 0
    return int(np.iinfo(dtype).min) if "int" in dtype else -math.inf


def _other_start(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    start, computation = arguments["init_value"], arguments["computation"]
    if type(start) not in (int, float) or computation not in list(COMPUTATIONS):
        return None
    if "int" in dtype and not np.iinfo(dtype).min <= start <= np.iinfo(dtype).max:
        return None
    identity = _identity(COMPUTATIONS[computation]["op"], dtype)
    return None if start == identity else f"init_value={literal(start)} (a pool starts at {literal(identity)})"


def _spreads_input(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
    steps = arguments["base_dilation"]
    is_valid = beyond.whole_numbers(steps) and len(steps) == len(shape) and min(steps, default=1) >= 1
    return f"base_dilation={literal(steps)}" if is_valid and max(steps, default=1) > 1 else None


@dataclass(frozen=True)
class _Identity(Parameter):
    """The one initial value that leaves the reduction a plain max or sum."""

    form = "the reduction's identity"

    def lift(self, value: Any, draft: Draft) -> None:
        identity = _identity(draft.neutral["op"], draft.dtype)
        require(value == identity, f"{literal(identity)} for the call to be a pooling of {draft.dtype}")

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return _identity(draft.neutral["op"], draft.dtype)


@dataclass(frozen=True)
class _NoBaseDilation(Parameter):
    form = "None or all ones"

    def lift(self, value: Any, draft: Draft) -> None:
        ones = [1] * len(draft.shape)
        require(value in (None, ones, tuple(ones)), f"{self.form} for the call to be a pooling")


APIS = [
    Api(
        "jax.lax.reduce_window",
        ("max_pool", "avg_pool"),
        {
            "operand": Input(),
            "init_value": _Identity(wrap="np.array({}, x.dtype)"),
            "computation": Choice(COMPUTATIONS),
            "window_dimensions": PerAxis("kernel", forms=("full",)),
            "window_strides": PerAxis("stride", forms=("full",), default=None, none_means=1),
            "padding": Widths(
                "padding",
                [Spelling("pairs", "all")],
                words={"VALID": "valid", "SAME": "same", "SAME_LOWER": "same_lower"},
                any_case=True,
                default="VALID",
            ),
            "base_dilation": _NoBaseDilation(default=None),
            "window_dilation": PerAxis("dilation", forms=("full",), default=None, none_means=1),
        },
        ranks=range(1, 6),
        any_layout=True,
        beyond=[beyond.one_of("computation", *OTHER_COMPUTATIONS), _other_start, _spreads_input, beyond.many_axes],
    )
]
