"""`jax.lax.reduce_window`, as far as it pools: a max, or a sum, which is an average with a divisor of 1."""

import math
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

COMPUTATIONS: dict[Symbol, dict[str, Any]] = {
    Symbol("jax.lax.max"): {"op": "max_pool"},
    Symbol("jax.lax.add"): {"op": "avg_pool", "divisor": 1},
}


@dataclass(frozen=True)
class _Identity(Parameter):
    """The one initial value that leaves the reduction a plain max or sum."""

    form = "the reduction's identity"

    def lift(self, value: Any, draft: Draft) -> None:
        identity = self._of(draft)
        require(value == identity, f"{literal(identity)} for the call to be a pooling of {draft.dtype}")

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return self._of(draft)

    def _of(self, draft: Draft) -> float:
        if draft.neutral["op"] != "max_pool":
            return 0
        return int(np.iinfo(draft.dtype).min) if "int" in draft.dtype else -math.inf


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
    )
]
