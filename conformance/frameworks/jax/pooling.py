"""`jax.lax.reduce_window`, as far as it pools: a max, or a sum, which is an average with a divisor of 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from conformance.adapters import Api, Choice, Input, PerAxis, Spelling, Widths
from conformance.adapters.call import Call, Symbol, literal
from conformance.adapters.parameters import Draft, Parameter, require
from conformance.core.dtypes import Shape, lowest
from conformance.core.operation import FIRST, LAST, Operation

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

    def lower(self, operation: Operation, draft: Draft) -> Any:
        return self._of(draft)

    def _of(self, draft: Draft) -> float:
        return lowest(draft.dtype) if draft.neutral["op"] == "max_pool" else 0


@dataclass(frozen=True)
class _NoBaseDilation(Parameter):
    form = "None or all ones"

    def lift(self, value: Any, draft: Draft) -> None:
        ones = [1] * len(draft.shape)
        require(value in (None, ones, tuple(ones)), f"{self.form} for the call to be a pooling")


class _AnyLayout(Api):
    """An API whose lists cover every axis, so that only the window tells which axis holds the channels."""

    @cached_property
    def _by_layout(self) -> dict[str, Api]:
        plain = Api(self.name, self.op, self.parameters, ranks=self.ranks)
        return {layout: replace(plain, fixed={"layout": layout}) for layout in (FIRST, LAST)}

    def lift(self, call: Call, shape: Shape, dtype: str) -> Operation:
        readings = (api.lift(call, shape, dtype) for api in self._by_layout.values())
        return min(readings, key=lambda operation: len(operation.kernel))

    def lower(self, operation: Operation, shape: Shape, dtype: str) -> Call:
        return self._by_layout[operation.layout].lower(operation, shape, dtype)


APIS = [
    _AnyLayout(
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
    )
]
